import * as vscode from "vscode";
import type { Folder } from "../sidecar/folder";

/** The command line for a part of the task board: typed words, a lane, or this workspace. */
export async function askForFilter(folder: Folder): Promise<string | undefined> {
  const flags = (await folder.complete("/tasks ")).map(({ text, detail }) => ({ label: detail, text }));
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { text?: string }>();
  picker.title = "Filter Tasks";
  picker.placeholder = "Words in a task's name, text, branch, state or workspace";
  picker.items = [
    { label: "Use the typed words", description: "Without any, all tasks", alwaysShow: true },
    ...flags,
  ];
  try {
    return await new Promise((resolve) => {
      picker.onDidAccept(() => resolve(`/tasks ${picker.selectedItems[0]?.text ?? picker.value}`.trim()));
      picker.onDidHide(() => resolve(undefined));
      picker.show();
    });
  } finally {
    picker.dispose();
  }
}
