import * as vscode from "vscode";
import { agentColour } from "../colours";
import { lineStart } from "../file/places";
import type { Action, Row } from "../protocol";
import { RUN } from "../sidecar/client";
import type { Folder } from "../sidecar/folder";

export const REFRESH_MILLISECONDS = 300;
/** The id of the row that holds a list's own actions. */
export const MENU = "/actions";
/** Commands that only show something, in the order in which a click prefers them. */
const SHOWING = ["show-task", "timeline", "prompts", "walk", "rating", "diff"];
const ICONS: Record<Row["state"], [icon: string, colour?: string]> = {
  // A row without an icon would not line up with its siblings.
  plain: ["circle-small", "disabledForeground"],
  working: ["pulse", "charts.blue"],
  waiting: ["bell-dot", "list.warningForeground"],
  paused: ["debug-pause"],
  done: ["pass", "testing.iconPassed"],
  error: ["error", "list.errorForeground"],
  stopped: ["debug-stop", "disabledForeground"],
  pending: ["circle-large-outline"],
  warning: ["warning", "list.warningForeground"],
};

export interface Node {
  folder: Folder;
  row: Row;
}

/** Draws the rows of list views as a tree. */
export class Rows implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<void>();
  private roots: Node[] = [];
  private drawn = "";
  readonly onDidChangeTreeData = this.changed.event;

  /** `readInFull` is the click of a row that leads nowhere else. */
  constructor(private readonly readInFull?: vscode.Command) {}

  set(roots: Node[]): void {
    // A redraw closes hovers, and most changes of state leave the rows as they are.
    const next = JSON.stringify(roots.map(({ folder, row }) => [folder.id, row]));
    if (next === this.drawn) return;
    [this.roots, this.drawn] = [roots, next];
    this.changed.fire();
  }

  getChildren(parent?: Node): Node[] {
    return parent?.row.children.map((row) => ({ folder: parent.folder, row })) ?? this.roots;
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const { folder, row } = node;
    const { None, Expanded } = vscode.TreeItemCollapsibleState;
    const item = new vscode.TreeItem(row.label, row.children.length ? Expanded : None);
    item.id = `${folder.id} ${row.id}`;
    item.description = row.detail;
    item.tooltip = `${row.label}\n${row.detail}`.trim();
    item.iconPath = iconOf(node);
    item.contextValue = row.actions.length ? `parallel ${row.actions.map(verbOf).join(" ")} ` : undefined;
    item.command = clickOn(node) ?? (row.children.length ? undefined : this.readInFull);
    return item;
  }
}

/** The name of the command that an action runs. */
export function verbOf({ command }: Action): string {
  return /\w[\w-]*/.exec(command)?.[0] ?? "";
}

function iconOf({ folder, row }: Node): vscode.ThemeIcon {
  const author = folder.state?.agents.find(({ alias }) => alias === row.agent);
  if (author && (row.state === "plain" || row.state === "working"))
    return new vscode.ThemeIcon(
      row.state === "plain" ? "circle-filled" : ICONS.working[0],
      agentColour(author.colour),
    );
  if (row.state === "plain" && row.location) return new vscode.ThemeIcon("file");
  // A later sidecar may know more states.
  const [icon, colour] = ICONS[row.state] ?? ICONS.plain;
  return new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined);
}

/** A click only ever shows something. */
function clickOn(node: Node): vscode.Command | undefined {
  const { folder, row } = node;
  const { location, actions } = row;
  if (location) {
    const target = [vscode.Uri.file(location.file), { selection: lineStart(location.line) }];
    return { title: "Open", command: "vscode.open", arguments: target };
  }
  const [action] = SHOWING.flatMap((verb) => actions.filter((found) => verbOf(found) === verb));
  if (action && row.id !== MENU) return { title: action.title, command: RUN, arguments: [action, folder.id] };
  return actions.length && !row.children.length
    ? { title: "Actions", command: "parallel.rowActions", arguments: [node] }
    : undefined;
}
