import * as vscode from "vscode";
import { goTo } from "../file/places";
import { framed } from "../frame";
import { reporting } from "../notify";
import type { Action, Entry, TeamState, TimelineView } from "../protocol";
import { Refresher } from "../refresher";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import { BODY } from "./html";
import type { FromPage, ToPage } from "./messages";

const POST_MILLISECONDS = 80;
const REFETCH_MILLISECONDS = 1000;

interface Subject {
  folder: Folder;
  /** An alias, or `all`. */
  agent: string;
  raw: boolean;
}

/** The one timeline webview. It holds the entries; this passes them on, and runs what the user does there. */
export class TimelinePanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private subject: Subject | undefined;
  private outbox: ToPage[] = [];
  private isListening = false;
  private readonly poster = new Refresher(POST_MILLISECONDS, () => this.flush());
  private roster: string | undefined;
  private readonly refetcher = new Refresher(REFETCH_MILLISECONDS, () => this.refetch());
  private readonly watch: vscode.Disposable;

  constructor(
    folders: Folders,
    private readonly extension: vscode.Uri,
    private readonly act: (folder: Folder, action: Action) => Promise<void>,
  ) {
    this.watch = vscode.Disposable.from(
      folders.onTimeline(({ folder, entries }) => folder === this.subject?.folder && this.add(entries)),
      folders.onState((folder) => folder === this.subject?.folder && this.stateChanged(folder)),
      folders.onRing(() => this.post({ kind: "ring" })),
    );
  }

  /** Must follow the sidecar's answer with no wait, or the entries that come next would be missed. */
  show(folder: Folder, view: TimelineView): void {
    this.panel?.reveal();
    this.panel ??= this.open();
    this.panel.title = `Timeline: ${view.title}`;
    this.subject = { folder, agent: view.agent ?? "all", raw: view.raw };
    this.roster = rosterOf(folder.state);
    this.post({ kind: "state", state: folder.state });
    this.post({ kind: "timeline", view, isSame: false });
  }

  dispose(): void {
    this.watch.dispose();
    this.panel?.dispose();
  }

  private open(): vscode.WebviewPanel {
    const column = vscode.window.tabGroups.activeTabGroup.activeTab ? "Beside" : "Active";
    const panel = vscode.window.createWebviewPanel(
      "parallel.timeline",
      "Timeline",
      vscode.ViewColumn[column],
      {
        enableScripts: true,
        enableForms: false,
        enableFindWidget: true,
        retainContextWhenHidden: true,
        localResourceRoots: [],
      },
    );
    [this.outbox, this.isListening] = [[], false];
    panel.webview.onDidReceiveMessage((message: FromPage) => reporting(() => this.hear(message)));
    panel.onDidDispose(() => (this.panel = this.subject = undefined));
    panel.webview.html = framed(this.extension, "timeline", BODY);
    return panel;
  }

  private async hear(message: FromPage): Promise<void> {
    if (!this.subject) return;
    const { folder, agent } = this.subject;
    switch (message.kind) {
      case "ready":
        return this.pageLoaded(folder);
      case "choose":
        return this.act(folder, { title: "Timeline", command: lineFor(message) });
      case "steer":
        return this.act(folder, { title: "Send", command: `/send ${agent} ${message.text}` });
      case "answer": {
        const action = folder.state?.prompts.find(({ id }) => id === message.prompt)?.actions[message.action];
        return action && this.act(folder, action);
      }
      case "open":
        return goTo(message.location);
    }
  }

  private pageLoaded(folder: Folder): void {
    const isFirstLoad = !this.isListening;
    this.isListening = true;
    if (isFirstLoad) return this.flush();
    // The page has lost its entries, as when its tab moves to another window.
    this.post({ kind: "state", state: folder.state });
    void this.refetcher.refresh();
  }

  private add(all: Entry[]): void {
    // Raw entries are not pushed.
    if (this.subject?.raw) return void this.refetcher.refresh();
    const entries = all.filter(({ agent }) => [agent, "all"].includes(this.subject?.agent ?? ""));
    if (entries.length) this.post({ kind: "entries", entries });
  }

  private stateChanged({ state }: Folder): void {
    this.post({ kind: "state", state });
    const roster = rosterOf(state);
    // No entries are pushed for what comes and goes with a session, or happened without a connection.
    if (state && (roster !== this.roster || this.subject?.raw)) void this.refetcher.refresh();
    this.roster = roster;
  }

  private async refetch(): Promise<void> {
    const { subject } = this;
    const view = await subject?.folder.fetch(lineFor(subject));
    if (view?.kind === "timeline" && subject === this.subject)
      this.post({ kind: "timeline", view, isSame: true });
  }

  private post(message: ToPage): void {
    if (!this.panel) return;
    this.outbox.push(message);
    void this.poster.refresh();
  }

  private flush(): void {
    if (this.isListening && this.outbox.length) void this.panel?.webview.postMessage(this.outbox.splice(0));
  }
}

function rosterOf(state: TeamState | undefined): string | undefined {
  return state?.agents
    .map(({ alias }) => alias)
    .sort()
    .join();
}

function lineFor({ agent, raw }: { agent: string; raw: boolean }): string {
  return `/timeline ${agent}${raw ? " raw" : ""}`;
}
