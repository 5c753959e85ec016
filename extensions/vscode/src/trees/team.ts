import * as vscode from "vscode";
import type { Row } from "../protocol";
import { Refresher } from "../refresher";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import { type Node, REFRESH_MILLISECONDS, Rows } from "./rows";

/** The commands whose list has a permanent tree, which is the view `parallel.<name>`. */
export const TEAM_LISTS = ["agents", "board", "changes"];

/** One command's live list, for all connected folders. */
export class TeamTree implements vscode.Disposable {
  private readonly rows = new Rows();
  private readonly tree: vscode.TreeView<Node>;
  private readonly refresher = new Refresher(REFRESH_MILLISECONDS, () => this.draw());
  private readonly watch: vscode.Disposable;

  constructor(
    private readonly folders: Folders,
    private readonly name: string,
  ) {
    const options = { treeDataProvider: this.rows, showCollapseAll: true };
    this.tree = vscode.window.createTreeView(`parallel.${name}`, options);
    const events: vscode.Event<unknown>[] = [folders.onState, this.tree.onDidChangeVisibility];
    // The team's state tells neither that hunks have moved in a buffer, nor that tests wrote a coverage report.
    if (name === "changes")
      events.push(
        folders.onMarks,
        vscode.window.onDidEndTerminalShellExecution,
        vscode.window.onDidChangeWindowState,
      );
    this.watch = vscode.Disposable.from(this.tree, ...events.map((on) => on(() => this.refresher.refresh())));
  }

  dispose(): void {
    this.watch.dispose();
  }

  private async draw(): Promise<void> {
    const { all } = this.folders;
    if (this.name === "agents") {
      const value = all.reduce((sum, { state }) => sum + (state?.prompts.length ?? 0), 0);
      if (value !== (this.tree.badge?.value ?? 0))
        this.tree.badge = { value, tooltip: value ? `${value} waiting for you` : "" };
    }
    if (this.tree.visible) this.rows.set((await Promise.all(all.map((found) => this.nodesOf(found)))).flat());
  }

  private async nodesOf(folder: Folder): Promise<Node[]> {
    const view = await folder.fetch(`/${this.name}`);
    const children = view?.kind === "list" ? view.rows : [];
    if (this.folders.all.length === 1 || children.length === 0)
      return children.map((row) => ({ folder, row }));
    const row: Row = { id: "", label: folder.name, detail: "", state: "plain", actions: [], children };
    return [{ folder, row }];
  }
}
