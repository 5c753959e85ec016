import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

/** The workspace folders that lie in one checkout, or one that lies in none. */
export type Members = [vscode.WorkspaceFolder, ...vscode.WorkspaceFolder[]];

/** Agents work in a whole checkout, so its folders have one team, one approval mode and one connection. */
export function byCheckout(): Members[] {
  const groups = new Map<string, Members>();
  for (const folder of vscode.workspace.workspaceFolders ?? []) {
    if (folder.uri.scheme !== "file") continue;
    const root = checkoutOf(folder.uri.fsPath) ?? folder.uri.fsPath;
    const known = groups.get(root);
    groups.set(root, known ? [...known, folder] : [folder]);
  }
  return [...groups.values()];
}

export function isAmong(members: Members, { uri }: vscode.WorkspaceFolder): boolean {
  return members.some((member) => member.uri.toString() === uri.toString());
}

function checkoutOf(folder: string): string | undefined {
  if (existsSync(path.join(folder, ".git"))) return folder;
  const parent = path.dirname(folder);
  return parent === folder ? undefined : checkoutOf(parent);
}
