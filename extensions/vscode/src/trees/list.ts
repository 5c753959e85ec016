import * as vscode from "vscode";
import { unlinked } from "../notify";
import type { ListView, Row } from "../protocol";
import { Refresher } from "../refresher";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import type { Pages } from "../views/pages";
import { reportPage } from "../views/report";
import { MENU, REFRESH_MILLISECONDS, Rows } from "./rows";

/** Shows the last list that a command answered with, if that has no tree of its own. */
export class ListTree implements vscode.Disposable {
  private readonly rows = new Rows({ title: "Open List as Text", command: "parallel.listAsText" });
  private readonly tree = vscode.window.createTreeView("parallel.list", { treeDataProvider: this.rows });
  private readonly registrations: vscode.Disposable;
  private shown: { folder: Folder; view: ListView; live?: Refresher } | undefined;

  constructor(folders: Folders, pages: Pages) {
    this.registrations = vscode.Disposable.from(
      this.tree,
      folders.onState((folder) => this.refresh(folder)),
      // The state that tells of a write comes before the editor has reloaded the file, whose lines rows name.
      folders.onMarks(({ folder, uri }) => isTypedIn(uri) || this.refresh(folder)),
      vscode.commands.registerCommand("parallel.closeList", () => this.close()),
      vscode.commands.registerCommand(
        "parallel.listAsText",
        () => this.shown && pages.show(this.shown.folder, reportPage(this.shown.view)),
      ),
    );
  }

  async show(folder: Folder, view: ListView): Promise<void> {
    const shown: typeof this.shown = (this.shown = { folder, view });
    const { refresh } = view;
    if (refresh) {
      shown.live = new Refresher(REFRESH_MILLISECONDS, async () => {
        const next = await folder.fetch(refresh);
        const gone = { ...view, rows: [], empty: "This list is no longer available." };
        shown.view = next?.kind === "list" ? next : gone;
        if (this.shown === shown) this.draw(folder, shown.view);
      });
    }
    this.draw(folder, view);
    await vscode.commands.executeCommand("setContext", "parallel.hasList", true);
    await vscode.commands.executeCommand("parallel.list.focus");
  }

  refresh(folder: Folder): void {
    if (folder === this.shown?.folder) void this.shown.live?.refresh();
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async close(): Promise<void> {
    this.shown = undefined;
    await vscode.commands.executeCommand("setContext", "parallel.hasList", false);
  }

  private draw(folder: Folder, { title, subtitle, rows, empty, actions }: ListView): void {
    this.tree.title = title;
    this.tree.message =
      unlinked([subtitle, rows.length ? "" : empty].filter(Boolean).join("\n")) || undefined;
    // A view's title can only have the buttons that the manifest names.
    const detail = actions.map((action) => action.title).join(" · ");
    const menu: Row = { id: MENU, label: "Actions…", detail, state: "plain", actions, children: [] };
    this.rows.set((actions.length ? [menu, ...rows] : rows).map((row) => ({ folder, row })));
  }
}

function isTypedIn(uri: string): boolean {
  return vscode.workspace.textDocuments.some(
    (document) => document.isDirty && document.uri.toString() === uri,
  );
}
