import * as vscode from "vscode";
import type { Folder } from "../sidecar/folder";

const WORDS = "Words…";

/** The command line for a part of the task board. */
export async function askForFilter(folder: Folder): Promise<string | undefined> {
  const title = "Filter Tasks";
  const flags = (await folder.complete("/tasks ")).map(({ text, detail }) => ({ label: detail, text }));
  const picked = await vscode.window.showQuickPick([{ label: WORDS, text: "" }, ...flags], { title });
  const placeHolder = "In a task's name, text, branch, state or workspace";
  const text =
    picked &&
    (picked.text || (await vscode.window.showInputBox({ title, placeHolder, ignoreFocusOut: true })));
  return text && `/tasks ${text}`;
}
