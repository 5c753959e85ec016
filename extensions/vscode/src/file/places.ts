import * as vscode from "vscode";
import type { Location } from "../protocol";

/** The selection as `path:line` or `path:first-last`, if the cursor is in a file. */
export function cursorPlace(): string | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor?.document.uri.scheme === "file" ? placeIn(editor.document.uri, editor.selection) : undefined;
}

export function placeIn(uri: vscode.Uri, { start, end }: vscode.Range): string {
  // A selection of whole lines ends at the start of the next.
  const last = end.character === 0 && end.line > start.line ? end.line - 1 : end.line;
  return `${uri.fsPath}:${start.line + 1}${last > start.line ? `-${last + 1}` : ""}`;
}

export async function goTo({ file, line }: Location): Promise<void> {
  const options = { selection: lineStart(line), viewColumn: fileColumn() };
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), options);
}

/** In a new window, unless this one has it. VS Code turns to a window that has it open already. */
export async function openFolder(folder: string): Promise<void> {
  const uri = vscode.Uri.file(folder);
  if (vscode.workspace.workspaceFolders?.some((open) => open.uri.fsPath === uri.fsPath)) return;
  await vscode.commands.executeCommand("vscode.openFolder", uri, { forceNewWindow: true });
}

/** Scrolls a line into view, and leaves the focus and the cursor alone. */
export async function reveal({ file, line }: Location): Promise<void> {
  const options = { preserveFocus: true, preview: true, viewColumn: fileColumn() };
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(file), options);
  editor.revealRange(lineStart(line), vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

export function lineStart(line: number): vscode.Range {
  return new vscode.Range(line, 0, line, 0);
}

/** Where the user's files are, so that one does not cover the timeline or the page that led to it. */
export function fileColumn(): vscode.ViewColumn {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const holdsFile = ({ activeTab }: vscode.TabGroup) =>
    !activeTab ||
    activeTab.input instanceof vscode.TabInputTextDiff ||
    (activeTab.input instanceof vscode.TabInputText && activeTab.input.uri.scheme === "file");
  const group = [activeTabGroup, ...all].find(holdsFile) ?? all.find(({ isActive }) => !isActive);
  return group?.viewColumn ?? vscode.ViewColumn.Beside;
}
