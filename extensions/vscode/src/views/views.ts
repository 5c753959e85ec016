import * as vscode from "vscode";
import { Drafts } from "../comments/drafts";
import { Threads } from "../comments/threads";
import { goTo, openFolder } from "../file/places";
import { GraphPanels } from "../graph/panel";
import { notify, reporting, unlinked, withoutIcons } from "../notify";
import type { Action, MessageView, View } from "../protocol";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import { TimelinePanel } from "../timeline/panel";
import { TourPanel } from "../tour/panel";
import { ListTree } from "../trees/list";
import { isTaskBoard, TaskTree } from "../trees/tasks";
import { TEAM_LISTS } from "../trees/team";
import { registerPassage, showCanvas } from "./canvas";
import { showDiff } from "./diff";
import { showDocument } from "./document";
import { Forms } from "./forms";
import { Pages } from "./pages";
import { Prompts } from "./prompt";
import { QrPanel } from "./qr";
import { isReport, reportPage } from "./report";
import { DiffEditor } from "./sides";
import { type Answer, converse } from "./step";
import { Streams } from "./streams";
import { markUncovered } from "./uncovered";

const BRIEF_MILLISECONDS = 5000;
/** As many characters as a notification without buttons shows. */
const BRIEF_LENGTH = 60;

/** Runs command lines, and hands each answer to what draws its shape. */
export class Views implements vscode.Disposable {
  private readonly pages = new Pages();
  private readonly forms = new Forms();
  private readonly qr = new QrPanel();
  private readonly diffEditor = new DiffEditor();
  private readonly streams: Streams;
  private readonly threads: Threads;
  private readonly tour: TourPanel;
  private readonly graphs: GraphPanels;
  private readonly prompts: Prompts;
  private readonly list: ListTree;
  private readonly tasks: TaskTree;
  private readonly timeline: TimelinePanel;
  private readonly parts: vscode.Disposable;

  constructor(folders: Folders, extension: vscode.Uri) {
    const act = (folder: Folder, action: Action) => this.act(folder, action);
    this.streams = new Streams(folders);
    this.threads = new Threads(folders, this.streams, (folder, action) => this.attempt(folder, action));
    this.tour = new TourPanel(folders, extension, this.streams, act);
    this.graphs = new GraphPanels(folders, extension, act);
    this.prompts = new Prompts(folders, this.pages);
    this.list = new ListTree(folders, this.pages);
    this.tasks = new TaskTree(folders);
    this.timeline = new TimelinePanel(folders, extension, act);
    const { pages, diffEditor, streams, threads, tour, prompts, list, timeline } = this;
    const drafts = new Drafts(folders, pages, (folder, action) => this.attempt(folder, action));
    const marks = markUncovered(pages);
    this.parts = vscode.Disposable.from(
      pages,
      this.forms,
      this.qr,
      diffEditor,
      streams,
      threads,
      tour,
      this.graphs,
      prompts,
      list,
      this.tasks,
      timeline,
      drafts,
      marks,
      registerPassage(folders, (folder, line) => this.run(folder, line)),
    );
  }

  /** Never rejects: a failure becomes a notification. */
  run(folder: Folder, line: string): Promise<void> {
    return reporting(async () => this.draw(folder, await this.conclude(folder, await send(folder, line))));
  }

  /** Runs a button or a lens. Its effect is in plain sight, so its success gets no notification. */
  async act(folder: Folder, action: Action): Promise<void> {
    await this.attempt(folder, action);
  }

  dispose(): void {
    this.parts.dispose();
  }

  /** Resolves to whether the sidecar took the command. */
  private async attempt(folder: Folder, { command, input }: Action): Promise<boolean> {
    let isTaken = false;
    await reporting(async () => {
      const text = input
        ? await vscode.window.showInputBox({ prompt: unlinked(input), ignoreFocusOut: true })
        : "";
      if (text === undefined) return;
      const first = await send(folder, `${command} ${text}`.trim());
      const view = await this.conclude(folder, first);
      isTaken = view?.kind !== "message" || view.level !== "error";
      // What a dialog ends with is more than a receipt: the wizard may say that the environment overrides it.
      return isReceipt(first) ? mention(first.text) : this.draw(folder, view);
    });
    return isTaken;
  }

  /** The view that a command ends with, after any dialog. Nothing, if the user cancels that. */
  private async conclude(folder: Folder, first: View): Promise<Answer | undefined> {
    const last = first.kind === "step" ? await converse(folder, first, this.forms) : first;
    // Not all that a command changes, such as a setting, is part of the team's state.
    this.list.refresh(folder);
    if (last?.kind === "message") {
      for (const task of tasksEndedBy(last)) await this.pages.closeThoseAbout(folder, task);
      this.pages.refresh(folder);
    }
    return last;
  }

  private async draw(folder: Folder, view: Answer | undefined): Promise<void> {
    switch (view?.kind) {
      case undefined:
        return;
      case "message":
        return this.showMessage(folder, view);
      case "list": {
        if (view.graph) return this.graphs.show(folder, view);
        if (isReport(view)) return this.pages.show(folder, reportPage(view));
        if (isTaskBoard(view)) return this.tasks.show(folder, view);
        const name = TEAM_LISTS.find((found) => view.refresh === `/${found}`);
        return name ? vscode.commands.executeCommand(`parallel.${name}.focus`) : this.list.show(folder, view);
      }
      case "document":
        if (view.file) return showCanvas(view.file);
        if (view.qr) return this.qr.show(view, view.qr, (action) => this.act(folder, action));
        return view.thread
          ? this.threads.show(folder, view, view.thread)
          : showDocument(this.pages, this.streams, folder, view);
      case "diff":
        return view.sides ? this.diffEditor.show(view.sides) : showDiff(this.pages, folder, view);
      case "prompt":
        return this.prompts.show(folder, view);
      case "timeline":
        return this.timeline.show(folder, view);
      case "tour":
        return this.tour.show(folder, view);
      default:
        throw new Error("The sidecar answered with a view that this extension is too old to draw.");
    }
  }

  private async showMessage(folder: Folder, view: MessageView): Promise<void> {
    const { text, location, clipboard } = view;
    if (view.folder) await openFolder(view.folder);
    if (clipboard !== undefined) await vscode.env.clipboard.writeText(clipboard);
    // The status bar shows its progress, and a notification would outlast it.
    if (view.data?.errand !== undefined) return mention(text);
    if (!location) return void this.tell(folder, view);
    await goTo(location);
    mention(text);
  }

  /** A notification runs lines together, and is cut to one line unless it has a button. */
  private async tell(folder: Folder, { level, text }: MessageView): Promise<void> {
    // An error that has a button would stay until it is closed.
    const isCut = text.includes("\n") || (text.length > BRIEF_LENGTH && level !== "error");
    const buttons = isCut ? ["Full Text"] : [];
    if (await notify(level, text.replace(/(?<=\w)\n(?=[A-Z/])/g, ". "), ...buttons))
      await this.pages.show(folder, { title: "Message", language: "parallel-text", lines: [{ text }] });
  }
}

function send(folder: Folder, line: string): Thenable<View> {
  const waiting = { location: vscode.ProgressLocation.Window, title: "Parallel" };
  return vscode.window.withProgress(waiting, () => folder.run(line));
}

/** One, or an arena's. */
function tasksEndedBy({ data }: MessageView): unknown[] {
  if (data?.ending) return [data.task];
  return Array.isArray(data?.ended) ? data.ended : [];
}

function isReceipt(view: View): view is MessageView & { level: "info" } {
  if (view.kind !== "message") return false;
  const { level, text, location, clipboard, folder, data } = view;
  // A task's end says what was merged or kept, and what was left undone.
  return level === "info" && !location && !clipboard && !folder && !data?.ending && !text.includes("\n");
}

function mention(text: string): void {
  vscode.window.setStatusBarMessage(withoutIcons(text), BRIEF_MILLISECONDS);
}
