import * as vscode from "vscode";
import { Cursors } from "../buffers/cursors";
import { notify, withoutIcons } from "../notify";
import { byCheckout, isAmong } from "./checkouts";
import { Folder } from "./folder";
import { News } from "./news";
import { watchSockets } from "./sockets";

/** The window's folders, as they come and go, and the news from all their sidecars. */
export class Folders {
  private readonly news = new News();
  private readonly cursors = new Cursors();
  private byMembers = new Map<string, Folder>();
  private readonly watch: vscode.Disposable;

  /** Also fires when a connection ends. */
  readonly onState = this.news.state.event;
  readonly onPiece = this.news.piece.event;
  readonly onTimeline = this.news.timeline.event;
  readonly onMarks = this.news.marks.event;
  readonly onReveal = this.news.reveal.event;
  readonly onTerminal = this.news.terminal.event;
  readonly onReady = this.news.ready.event;
  readonly onRing = this.news.ring.event;

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly secrets: vscode.SecretStorage,
  ) {
    this.regroup();
    const changes = vscode.workspace.onDidChangeWorkspaceFolders(() => {
      this.regroup();
      this.attachToRunning();
    });
    const sockets = watchSockets(log, () => this.attachToRunning());
    this.watch = vscode.Disposable.from(changes, sockets, this.cursors);
  }

  get all(): Folder[] {
    return [...this.byMembers.values()];
  }

  attachToRunning(): void {
    for (const folder of this.all) void folder.attachIfRunning();
  }

  /** The folder that holds a file. */
  at(uri: vscode.Uri): Folder | undefined {
    const folder = vscode.workspace.getWorkspaceFolder(uri);
    return folder && this.all.find(({ members }) => isAmong(members, folder));
  }

  /** The folder that a command is meant for: the only one, the active file's, or the user's pick. */
  async choose(): Promise<Folder | undefined> {
    if (this.all.length === 0) void notify("error", "Open a folder first: agents work in one.");
    if (this.all.length <= 1) return this.all[0];
    const active = vscode.window.activeTextEditor?.document.uri;
    const holder = active && this.at(active);
    if (holder) return holder;
    const items = this.all.map((folder) => ({ label: withoutIcons(folder.name), folder }));
    return (await vscode.window.showQuickPick(items, { placeHolder: "In which folder?" }))?.folder;
  }

  async close(): Promise<void> {
    this.watch.dispose();
    await Promise.all(this.all.map((folder) => folder.close()));
  }

  private regroup(): void {
    const before = this.byMembers;
    this.byMembers = new Map(
      byCheckout().map((members) => {
        const key = members
          .map(({ uri }) => uri.toString())
          .sort()
          .join(" ");
        return [key, before.get(key) ?? new Folder(members, this.log, this.news, this.cursors, this.secrets)];
      }),
    );
    for (const [key, folder] of before) if (!this.byMembers.has(key)) void folder.close();
  }
}
