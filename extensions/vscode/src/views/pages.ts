import * as vscode from "vscode";
import { withoutIcons } from "../notify";
import type { Action, Location } from "../protocol";
import type { Refresher } from "../refresher";
import { RUN } from "../sidecar/client";
import type { Folder } from "../sidecar/folder";

const SCHEME = "parallel";
/** The editor lays out room for every line of lenses, on the screen or not. */
export const MAX_LENS_LINES = 500;
const REMINDERS = 3;
const REMINDER_MILLISECONDS = 1000;

export interface Line {
  /** May hold line breaks. */
  text: string;
  /** Makes the text's first line a link. */
  location?: Location;
  /** Drawn as lenses above it. */
  actions?: Action[];
  /** For a line of a diff: its place there, counted from one. */
  source?: { file: string; shown: string; number: number };
  isUncovered?: boolean;
}

type Placed = Line & { range: vscode.Range };

export interface Page {
  title: string;
  /** Tells pages of one title apart. Without it, a new page replaces the old. */
  key?: string;
  /** Not `markdown`, whose editor makes links of `command:` targets and previews remote images. */
  language: "parallel-document" | "parallel-text" | "diff";
  /** Replaced whole, never changed in place. */
  lines: Line[];
  /** Brings the page up to date after a command. */
  live?: Refresher;
  /** It closes when this task ends, or it would go on offering to merge it. */
  task?: unknown;
}

/** Read-only editors. What they hold is text, whoever wrote it. */
export class Pages implements vscode.Disposable {
  private readonly open = new Map<string, { folder: Folder; page: Page }>();
  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly actionsChanged = new vscode.EventEmitter<void>();
  private readonly layouts = new WeakMap<Line[], Placed[]>();
  /** The pages whose latest lenses VS Code has not asked for. */
  private readonly unasked = new Set<string>();
  private reminder: NodeJS.Timeout | undefined;
  readonly onRedraw = this.actionsChanged.event;
  private readonly registrations = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.textChanged.event,
      provideTextDocumentContent: (uri) => this.text(uri),
    }),
    vscode.languages.registerCodeLensProvider(
      { scheme: SCHEME },
      {
        onDidChangeCodeLenses: this.actionsChanged.event,
        provideCodeLenses: ({ uri }) => this.lenses(uri),
      },
    ),
    vscode.commands.registerCommand("parallel.lineActions", () => this.pickAction()),
    vscode.languages.registerDocumentLinkProvider(
      { scheme: SCHEME },
      { provideDocumentLinks: ({ uri }) => this.links(uri) },
    ),
    // A change of language also fires this, for a document that stays open.
    vscode.workspace.onDidCloseTextDocument(
      ({ uri, isClosed }) => isClosed && this.open.delete(uri.toString()),
    ),
  );

  async show(folder: Folder, page: Page): Promise<void> {
    const uri = uriOf(folder, page);
    this.open.set(uri.toString(), { folder, page });
    const document = await vscode.workspace.openTextDocument(uri);
    await vscode.languages.setTextDocumentLanguage(document, page.language);
    // The page may have been open with older text, or have changed while it opened.
    this.redraw(folder, page);
    await vscode.window.showTextDocument(document, { viewColumn: column(), preview: !page.task });
    this.remind(REMINDERS);
  }

  /** Call after changing a page that was shown. */
  redraw(folder: Folder, page: Page): void {
    const uri = uriOf(folder, page);
    this.unasked.add(uri.toString());
    this.textChanged.fire(uri);
    this.actionsChanged.fire();
    this.remind(REMINDERS);
  }

  /** Updates the folder's pages that have a tab. */
  refresh(folder: Folder): void {
    for (const { page } of this.tabsOf(folder)) void page.live?.refresh();
  }

  async closeThoseAbout(folder: Folder, task: unknown): Promise<void> {
    const ended = this.tabsOf(folder).filter(({ page }) => task && page.task === task);
    await vscode.window.tabGroups.close(ended.map(({ tab }) => tab));
  }

  folderOf(uri: vscode.Uri): Folder | undefined {
    return this.open.get(uri.toString())?.folder;
  }

  /** Each text with the range of its first line. */
  placed(uri: vscode.Uri): Placed[] {
    const lines = this.open.get(uri.toString())?.page.lines ?? [];
    const placed = this.layouts.get(lines) ?? layOut(lines);
    this.layouts.set(lines, placed);
    return placed;
  }

  dispose(): void {
    clearTimeout(this.reminder);
    this.registrations.dispose();
  }

  private tabsOf(folder: Folder): { tab: vscode.Tab; page: Page }[] {
    return vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .flatMap((tab) => {
        const shown =
          tab.input instanceof vscode.TabInputText ? this.open.get(tab.input.uri.toString()) : undefined;
        return shown?.folder === folder ? [{ tab, page: shown.page }] : [];
      });
  }

  /** An editor that loses the focus just before it would ask for lenses goes without, or keeps the old. */
  private remind(times: number): void {
    clearTimeout(this.reminder);
    this.reminder = setTimeout(() => {
      const isOwed = ({ document }: vscode.TextEditor) => this.unasked.has(document.uri.toString());
      if (times === 0 || !vscode.window.visibleTextEditors.some(isOwed)) return;
      this.actionsChanged.fire();
      this.remind(times - 1);
    }, REMINDER_MILLISECONDS);
  }

  private text(uri: vscode.Uri): string {
    const lines = this.open.get(uri.toString())?.page.lines;
    return lines?.map(({ text }) => text).join("\n") ?? "Run the command again to see this page.";
  }

  private lenses(uri: vscode.Uri): vscode.CodeLens[] {
    this.unasked.delete(uri.toString());
    return this.placed(uri)
      .filter(({ actions }) => actions?.length)
      .slice(0, MAX_LENS_LINES)
      .flatMap(({ range, actions = [] }) =>
        actions.map((action) => new vscode.CodeLens(range, this.command(uri, action))),
      );
  }

  /** The lenses for the keyboard, and for the hunks that have none. */
  private async pickAction(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return;
    const { uri } = editor.document;
    const above = this.placed(uri).filter(({ range }) => range.start.line <= editor.selection.active.line);
    // A file without actions must not offer those of the hunk above it.
    const actions = above.findLast((line) => line.actions)?.actions ?? [];
    const items = actions.map((action) => ({ label: withoutIcons(action.title), action }));
    const picked = await vscode.window.showQuickPick(items, {
      placeHolder: items.length ? "Actions" : "Nothing to do here",
    });
    if (picked) await vscode.commands.executeCommand(RUN, picked.action, this.folderOf(uri)?.id);
  }

  private command(uri: vscode.Uri, action: Action): vscode.Command {
    return { title: withoutIcons(action.title), command: RUN, arguments: [action, this.folderOf(uri)?.id] };
  }

  private links(uri: vscode.Uri): vscode.DocumentLink[] {
    return this.placed(uri).flatMap(({ range, location }) => {
      if (!location || range.isEmpty) return [];
      return new vscode.DocumentLink(
        range,
        vscode.Uri.file(location.file).with({ fragment: `L${location.line + 1}` }),
      );
    });
  }
}

function layOut(lines: Line[]): Placed[] {
  let at = 0;
  return lines.map((line) => {
    const parts = line.text.split(/\r\n?|\n/);
    const range = new vscode.Range(at, 0, at, parts[0]?.length ?? 0);
    at += parts.length;
    return { ...line, range };
  });
}

function uriOf(folder: Folder, { title, key = "" }: Page): vscode.Uri {
  // A tab shows only what follows the last slash, so the title's own become look-alikes.
  const path = `/${title.replaceAll("/", "\u2215")}`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: `${folder.id} ${key}` });
}

/** Pages share one group beside the user's files. */
function column(): vscode.ViewColumn {
  const shown = vscode.window.visibleTextEditors.find(({ document }) => document.uri.scheme === SCHEME);
  const isInFile = vscode.window.activeTextEditor;
  return shown?.viewColumn ?? (isInFile ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active);
}
