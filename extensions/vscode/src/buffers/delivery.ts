import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { ApplyParams, ApplyResult, LineEdit } from "../protocol";
import type { Cursors } from "./cursors";
import { hashOf, rowsOf, textEdit } from "./lines";
import { looksUnmodified } from "./unmodified";

// Without metadata VS Code first minimises an edit in a worker, and a key pressed meanwhile misplaces it.
const UNCHANGED = { needsConfirmation: false, label: "Change on disk" };
const PAUSE_MILLISECONDS = 400;
// VS Code stops calling a listener that has four times kept a save waiting for 1.5 s.
const SAVE_MILLISECONDS = 1300;

/** Answers `parallel/apply`. */
export async function deliver(params: ApplyParams, cursors: Cursors): Promise<ApplyResult> {
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === params.uri);
  const rows = document && rowsOf(document);
  if (!document || !rows || hashOf(rows) !== params.sha256) return { outcome: "refused" };
  if (looksUnmodified(document) && shouldReload(document, params, cursors)) return { outcome: "reloading" };
  const { version } = document;
  const edits = params.edits.map((edit) => textEdit(rows, edit));
  // Such a cursor has to be put back in a second step, which is safe only while no keys are coming.
  if (draggedAlong(document, edits).length) await sleep(PAUSE_MILLISECONDS);
  return { outcome: (await apply(document, version, edits)) ? "applied" : "refused" };
}

/** Makes the edits that a save is owed. VS Code would make them itself, but with no regard for typing. */
export async function deliverBeforeSave(
  document: vscode.TextDocument,
  ask: () => Thenable<vscode.TextEdit[]>,
): Promise<void> {
  const { version } = document;
  const late = sleep(SAVE_MILLISECONDS, undefined);
  const edits = await Promise.race([ask(), late]);
  // Whatever does not land, the sidecar puts back after the save.
  if (edits?.length) await Promise.race([apply(document, version, edits), late]);
}

/** An edit would leave the document modified, which is only worth it for one that is in use. */
function shouldReload(
  document: vscode.TextDocument,
  { force, edits }: ApplyParams,
  cursors: Cursors,
): boolean {
  if (editorsOf(document).length === 0) return true;
  // Autosave makes a document unmodified between two words, and a reload can displace the cursor.
  const autoSaves = vscode.workspace.getConfiguration("files", document).get("autoSave") === "afterDelay";
  return !force && !(cursors.isTypingIn(document) && (autoSaves || surroundsCursor(document, edits)));
}

function surroundsCursor(document: vscode.TextDocument, edits: LineEdit[]): boolean {
  const [first, last] = [edits[0], edits.at(-1)];
  if (!first || !last || first === last) return false;
  return editorsOf(document)
    .flatMap(({ selections }) => selections)
    .some(({ active }) => first.start <= active.line && active.line < last.end);
}

/** VS Code refuses the edits if a key has been pressed since this version. */
async function apply(
  document: vscode.TextDocument,
  version: number,
  edits: vscode.TextEdit[],
): Promise<boolean> {
  if (document.version !== version || document.isClosed) return false;
  const dragged = draggedAlong(document, edits);
  const edit = new vscode.WorkspaceEdit();
  for (const { range, newText } of edits) edit.replace(document.uri, range, newText, UNCHANGED);
  if (!(await vscode.workspace.applyEdit(edit))) return false;
  for (const { editor, appended } of document.version === version + 1 ? dragged : []) {
    const { end } = document.lineAt(document.lineCount - 1 - appended).range;
    editor.selection = new vscode.Selection(end, end);
  }
  return true;
}

/** The editors whose cursor ends a file to which lines are appended: VS Code moves it to the new end. */
function draggedAlong(document: vscode.TextDocument, edits: vscode.TextEdit[]) {
  const { end } = document.lineAt(document.lineCount - 1).range;
  const last = edits.at(-1);
  if (!last?.range.start.isEqual(end) || !/^\r?\n/.test(last.newText)) return [];
  const appended = last.newText.split("\n").length - 1;
  return editorsOf(document)
    .filter(({ selection }) => selection.start.isEqual(end) && end.character > 0)
    .map((editor) => ({ editor, appended }));
}

function editorsOf(document: vscode.TextDocument): vscode.TextEditor[] {
  return vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
}
