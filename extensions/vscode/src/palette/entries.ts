import * as vscode from "vscode";
import table from "../../commands.json";
import { reporting } from "../notify";
import type { CommandInfo } from "../protocol";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import type { Views } from "../views/views";
import { askForArguments, requiredPlace } from "./arguments";
import { askForFilter } from "./filter";
import { askForImage } from "./image";
import { askForLine } from "./line";

const COMMANDS = table as CommandInfo[];

/** One entry for each command of the sidecar's table, some for their common forms, and one for any command line. */
export function registerPalette(folders: Folders, views: Views): vscode.Disposable {
  const entry = (id: string, ask: (folder: Folder) => Promise<string | undefined>) =>
    vscode.commands.registerCommand(id, () =>
      reporting(async () => {
        const folder = await folders.choose();
        const line = folder && (await ask(folder));
        if (folder && line) await views.run(folder, line);
      }),
    );
  // A menu passes its file. From the palette, the active one is meant.
  const onFile = (verb: string) =>
    vscode.commands.registerCommand(`parallel.file.${verb}`, (given?: vscode.Uri) =>
      reporting(async () => {
        const uri = given ?? vscode.window.activeTextEditor?.document.uri;
        if (uri?.scheme !== "file") throw new Error("Open a file first.");
        const folder = folders.at(uri) ?? (await folders.choose());
        if (folder) await views.run(folder, `/${verb} ${uri.fsPath}`);
      }),
    );
  return vscode.Disposable.from(
    onFile("understand"),
    onFile("walk"),
    onFile("canvas"),
    entry("parallel.runCommand", askForLine),
    entry("parallel.filterTasks", askForFilter),
    ...COMMANDS.filter(({ name }) => name === "task" || name === "ask").map((command) =>
      entry(`parallel.selection.${command.name}`, (folder) =>
        askForArguments(folder, command, `/${command.name} --at=${requiredPlace()}`),
      ),
    ),
    ...COMMANDS.filter(({ name }) => name === "task").map((command) =>
      entry("parallel.worktreeTask", (folder) =>
        askForArguments(folder, { ...command, title: "New Task in a Worktree" }, "/task --worktree"),
      ),
    ),
    ...COMMANDS.map((command) =>
      entry(`parallel.command.${command.name}`, (folder) => askForCommand(folder, command)),
    ),
  );
}

async function askForCommand(folder: Folder, command: CommandInfo): Promise<string | undefined> {
  if (command.name === "issue") {
    // Every other number is picked from the sidecar's list.
    const typed = command.arguments.map((argument) => ({ ...argument, kind: "text" as const }));
    return askForArguments(folder, { ...command, arguments: typed });
  }
  if (command.name === "image") {
    const image = await askForImage(folder, command.title);
    const task = COMMANDS.find(({ name }) => name === "task");
    return image && task && askForArguments(folder, { ...task, title: command.title }, `/image ${image}`);
  }
  return askForArguments(folder, command);
}
