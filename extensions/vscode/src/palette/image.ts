import * as vscode from "vscode";
import type { Folder } from "../sidecar/folder";

const CLIPBOARD = "The clipboard's image";

/** Asks which image goes along with a task. Resolves to the value of `--image=`. */
export async function askForImage(folder: Folder, title: string): Promise<string | undefined> {
  const source = await vscode.window.showQuickPick(["A file…", CLIPBOARD], {
    title,
    placeHolder: "Which image?",
  });
  if (!source || source === CLIPBOARD) return source && "clipboard";
  const filters = { Images: ["png", "jpg", "jpeg", "gif", "webp"] };
  const options = { title, filters, openLabel: "Attach", defaultUri: vscode.Uri.parse(folder.id) };
  const [file] = (await vscode.window.showOpenDialog(options)) ?? [];
  // The line has no escape for one, and what followed it would be read as flags, such as `--yes`.
  if (file?.fsPath.includes('"')) throw new Error("An image's path cannot hold a double quote. Rename it.");
  return file && `"${file.fsPath}"`;
}
