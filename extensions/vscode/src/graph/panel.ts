import * as vscode from "vscode";
import { framed } from "../frame";
import type { Action, ListView, Row } from "../protocol";
import { Refresher } from "../refresher";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import { REFRESH_MILLISECONDS } from "../trees/rows";
import type { FromGraph, ToGraph } from "./messages";

const BODY =
  '<header id="bar"></header><main id="field"><div id="sheet"></div></main><footer id="about"></footer>';

type Act = (folder: Folder, action: Action) => Promise<void>;

/** The lists that have a graph, each in a tab of its own. */
export class GraphPanels implements vscode.Disposable {
  private readonly open = new Map<string, GraphPanel>();
  private readonly listening: vscode.Disposable;

  constructor(
    folders: Folders,
    private readonly extension: vscode.Uri,
    private readonly act: Act,
  ) {
    this.listening = folders.onState((changed) => {
      for (const graph of this.open.values()) {
        if (!folders.all.includes(graph.folder)) graph.panel.dispose();
        else if (graph.folder === changed) graph.refresh();
      }
    });
  }

  show(folder: Folder, view: ListView): void {
    const key = `${folder.id} ${view.refresh}`;
    const known = this.open.get(key);
    if (known) return known.panel.reveal();
    const graph = new GraphPanel(folder, view, this.extension, this.act);
    this.open.set(key, graph);
    graph.panel.onDidDispose(() => this.open.delete(key));
  }

  dispose(): void {
    for (const { panel } of this.open.values()) panel.dispose();
    this.listening.dispose();
  }
}

class GraphPanel {
  readonly panel: vscode.WebviewPanel;
  private readonly live = new Refresher(REFRESH_MILLISECONDS, () => this.fetch());
  private drawn = "";
  private isClosed = false;

  constructor(
    readonly folder: Folder,
    private view: ListView,
    extension: vscode.Uri,
    private readonly act: Act,
  ) {
    const { all, activeTabGroup } = vscode.window.tabGroups;
    const other = all.find(({ isActive }) => !isActive)?.viewColumn;
    const showsFile = activeTabGroup.activeTab?.input instanceof vscode.TabInputText;
    const column = showsFile ? (other ?? vscode.ViewColumn.Beside) : vscode.ViewColumn.Active;
    this.panel = vscode.window.createWebviewPanel("parallel.graph", view.title, column, {
      enableScripts: true,
      enableForms: false,
      enableFindWidget: true,
      retainContextWhenHidden: true,
      localResourceRoots: [],
    });
    this.panel.webview.onDidReceiveMessage((message: FromGraph) => this.hear(message));
    this.panel.onDidChangeViewState(() => this.refresh());
    this.panel.onDidDispose(() => (this.isClosed = true));
    this.panel.webview.html = framed(extension, "graph", BODY);
  }

  refresh(): void {
    if (!this.isClosed && this.panel.visible) void this.live.refresh();
  }

  private async fetch(): Promise<void> {
    const next = await this.folder.fetch(this.view.refresh ?? "");
    if (next?.kind === "list") this.view = next;
    else if (next?.kind === "message") this.view = { ...this.view, rows: [], actions: [], empty: next.text };
    this.draw();
  }

  private draw(): void {
    const view = { ...this.view, data: undefined };
    const drawn = JSON.stringify(view);
    if (this.isClosed || drawn === this.drawn) return;
    this.drawn = drawn;
    void this.panel.webview.postMessage({ view } satisfies ToGraph);
  }

  private async hear(message: FromGraph): Promise<void> {
    if (message.kind === "loaded") {
      this.drawn = "";
      return this.draw();
    }
    const rows = flattened(this.view.rows);
    const owner = message.row === undefined ? this.view : rows.find(({ id }) => id === message.row);
    const title = message.kind === "drop" ? this.view.graph?.keys.m : message.title;
    const action = owner?.actions.find((offered) => offered.title === title);
    if (!action) return;
    if (message.kind === "choose") await this.act(this.folder, action);
    else if (rows.some(({ id }) => id === message.onto))
      await this.act(this.folder, { ...action, command: `${action.command} "${message.onto}"` });
    this.refresh();
  }
}

function flattened(rows: Row[]): Row[] {
  return rows.flatMap((row) => [row, ...flattened(row.children)]);
}
