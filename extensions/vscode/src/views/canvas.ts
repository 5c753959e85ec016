import * as vscode from "vscode";
import { reporting } from "../notify";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";

/** What `webview/passage.ts` gives the preview's context menu. */
interface Selected {
  parallelPassage: string;
  parallelFile: string;
  parallelLine: number;
}

export async function showCanvas(file: string): Promise<void> {
  await vscode.commands.executeCommand("markdown.showLockedPreviewToSide", vscode.Uri.file(file));
}

export function registerPassage(
  folders: Folders,
  run: (folder: Folder, line: string) => Promise<void>,
): vscode.Disposable {
  return vscode.commands.registerCommand("parallel.preview.passage", (selected: Selected) =>
    reporting(async () => {
      // A document can forge these, with an attribute of its own. It must not supply the question too.
      const uri = vscode.Uri.parse(selected.parallelFile);
      if (/:\d/.test(uri.fsPath)) throw new Error("Select the passage in the file's text instead.");
      const place = `${uri.fsPath}:${Number(selected.parallelLine)}`;
      const folder = folders.at(uri) ?? (await folders.choose());
      if (folder)
        await run(folder, `/passage ${place} --shown=${JSON.stringify(String(selected.parallelPassage))}`);
    }),
  );
}
