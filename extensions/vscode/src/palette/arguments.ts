import * as vscode from "vscode";
import { cursorPlace } from "../file/places";
import { withoutIcons } from "../notify";
import type { ArgumentInfo, CommandInfo } from "../protocol";
import type { Folder } from "../sidecar/folder";

/** Builds a command line by asking for each argument in turn. Resolves to nothing if the user cancels. */
export async function askForArguments(
  folder: Folder,
  command: CommandInfo,
  line = `/${command.name}`,
): Promise<string | undefined> {
  for (const argument of command.arguments) {
    if (!argument.asked) break;
    const value = await askFor(folder, line, command.title, argument);
    if (value === undefined) return undefined;
    // Arguments go by position, so none can follow one that is left out.
    if (!value) break;
    line += ` ${value}`;
  }
  return line;
}

async function askFor(
  folder: Folder,
  line: string,
  title: string,
  argument: ArgumentInfo,
): Promise<string | undefined> {
  if (argument.kind === "place") return argument.required ? requiredPlace() : (cursorPlace() ?? "");
  if (argument.kind === "text") return askForText(title, argument);
  const choices = await folder.complete(`${line} `);
  // With nothing to choose from, the sidecar's answer says what is missing.
  if (choices.length === 0) return "";
  // For typing, an agent is offered under its name too, with its alias as the detail. A menu needs it once.
  const once = choices.filter(
    ({ detail }) => !choices.some(({ text }) => text === detail && /^a\d+$/.test(text)),
  );
  const items = once.map(({ text, detail }) => ({
    label: withoutIcons(text),
    description: withoutIcons(detail ?? ""),
    value: text,
  }));
  // A menu names the agent or the task outright: Enter on a default must not undo or commit somebody's work unseen.
  if (!argument.required && argument.kind !== "agent" && argument.name !== "task")
    items.unshift({ label: withoutIcons(line), description: "Without an argument", value: "" });
  const options = { title, placeHolder: argument.help, matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.value;
}

async function askForText(title: string, { help, required }: ArgumentInfo): Promise<string | undefined> {
  const text = await vscode.window.showInputBox({
    title,
    placeHolder: help,
    prompt: required ? undefined : "This may be left empty.",
    ignoreFocusOut: true,
    validateInput: (value) => (required && !value.trim() ? "Type something, or press Escape." : undefined),
  });
  return text?.trim();
}

export function requiredPlace(): string {
  const place = cursorPlace();
  if (!place) throw new Error("Put the cursor in a file first.");
  return place;
}
