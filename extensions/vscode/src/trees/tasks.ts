import * as vscode from "vscode";
import { unlinked } from "../notify";
import type { ListView } from "../protocol";
import { Refresher } from "../refresher";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import { REFRESH_MILLISECONDS, Rows } from "./rows";

const ALL = "/tasks";

export function isTaskBoard({ refresh }: ListView): boolean {
  return refresh?.split(" ")[0] === ALL;
}

/** The task board, under the filter that it was last asked for with. */
export class TaskTree implements vscode.Disposable {
  private readonly rows = new Rows();
  private readonly tree = vscode.window.createTreeView("parallel.tasks", { treeDataProvider: this.rows });
  private readonly refresher = new Refresher(REFRESH_MILLISECONDS, () => this.draw());
  private readonly registrations: vscode.Disposable;
  private line = ALL;
  private asked: Folder | undefined;

  constructor(private readonly folders: Folders) {
    const events: vscode.Event<unknown>[] = [folders.onState, this.tree.onDidChangeVisibility];
    this.registrations = vscode.Disposable.from(
      this.tree,
      ...events.map((on) => on(() => this.refresher.refresh())),
    );
  }

  async show(folder: Folder, { refresh = ALL }: ListView): Promise<void> {
    [this.asked, this.line] = [folder, refresh];
    void this.refresher.refresh();
    await vscode.commands.executeCommand("setContext", "parallel.hasTaskFilter", refresh !== ALL);
    await vscode.commands.executeCommand("parallel.tasks.focus");
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async draw(): Promise<void> {
    if (!this.tree.visible) return;
    // Any sidecar knows the tasks of all, but only its own can be finished through it.
    const connected = this.folders.all.filter(({ state }) => state);
    const folder = connected.find((one) => one === this.asked) ?? connected[0];
    const view = await folder?.fetch(this.line);
    const list = view?.kind === "list" ? view : undefined;
    this.tree.message = list?.subtitle && unlinked(list.subtitle);
    this.rows.set(folder && list ? list.rows.map((row) => ({ folder, row })) : []);
  }
}
