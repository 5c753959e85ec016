import * as vscode from "vscode";
import { agentColour, COLOURS, OWN_COLOURS, ownColour } from "../colours";
import type { Marks } from "../protocol";
import { Refresher } from "../refresher";
import { isOn, onToggle } from "../settings";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";

const REDRAW_MILLISECONDS = 300;
const BAR = '<rect x="11" y="-4" width="3" height="24"/>';
const WEDGE = '<path d="M10 0l5 3.5-5 3.5z"/>';

/** Marks agents' hunks in the gutter and the overview ruler, in their author's colour. */
export class GutterMarks implements vscode.Disposable {
  private readonly byUri = new Map<string, Marks & { folder: Folder }>();
  private readonly refresher = new Refresher(REDRAW_MILLISECONDS, () => this.draw());
  private styles = styles();
  private readonly watch: vscode.Disposable;

  constructor(folders: Folders) {
    this.watch = vscode.Disposable.from(
      folders.onMarks((marks) => {
        this.byUri.set(marks.uri, marks);
        void this.refresher.refresh();
      }),
      folders.onState((folder) => folder.state ?? this.forget(folder)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.byUri.delete(uri.toString())),
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
      onToggle("gutterMarks", () => this.draw()),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration(OWN_COLOURS) && this.restyle(),
      ),
    );
  }

  dispose(): void {
    this.watch.dispose();
    for (const { type } of this.styles) type.dispose();
  }

  private restyle(): void {
    for (const { type } of this.styles) type.dispose();
    this.styles = styles();
    this.draw();
  }

  private forget(left: Folder): void {
    for (const [uri, { folder }] of this.byUri) if (folder === left) this.byUri.delete(uri);
    this.draw();
  }

  private draw(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const sent = isOn("gutterMarks") ? this.byUri.get(editor.document.uri.toString()) : undefined;
      // Newer marks follow, and until then the editor moves the old ones with the text.
      if (sent?.marks.length && sent.version !== editor.document.version) continue;
      const marks = sent?.marks ?? [];
      for (const { colour, deleted, type } of this.styles) {
        const own = marks.filter((mark) => mark.colour === colour && mark.deleted === deleted);
        editor.setDecorations(
          type,
          own.map(({ start, end }) => new vscode.Range(start, 0, end - 1, 0)),
        );
      }
    }
  }
}

function styles(): { colour: number; deleted: boolean; type: vscode.TextEditorDecorationType }[] {
  return COLOURS.flatMap((_, colour) =>
    [false, true].map((deleted) => ({ colour, deleted, type: decoration(colour, deleted) })),
  );
}

function decoration(colour: number, deleted: boolean): vscode.TextEditorDecorationType {
  // The gutter takes only an image, which cannot refer to a theme colour.
  const image = (theme: "light" | "dark") => {
    const hue = COLOURS[colour];
    const fill = hue && (ownColour(hue.id) ?? hue.defaults[theme]);
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="${fill}">${deleted ? WEDGE : BAR}</svg>`;
    const gutterIconPath = vscode.Uri.parse(
      `data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}`,
    );
    return { gutterIconPath, gutterIconSize: "cover" };
  };
  return vscode.window.createTextEditorDecorationType({
    light: image("light"),
    dark: image("dark"),
    overviewRulerColor: agentColour(colour),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  });
}
