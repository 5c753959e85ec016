import * as vscode from "vscode";
import { contributes } from "../package.json";

/** The sidecar numbers agents' colours from 0, and the manifest gives each number a hue. */
export const COLOURS = contributes.colors.filter(({ id }) => id.startsWith("parallel.agent"));

export const OWN_COLOURS = "workbench.colorCustomizations";

export function agentColour(colour: number): vscode.ThemeColor {
  return new vscode.ThemeColor(`parallel.agent${(colour % COLOURS.length) + 1}`);
}

/** The user's own value for a colour. For images, since no API resolves a theme colour. */
export function ownColour(id: string): string | undefined {
  const own = vscode.workspace.getConfiguration().get<Record<string, unknown>>(OWN_COLOURS)?.[id];
  return typeof own === "string" && /^#[\da-f]{3,8}$/i.test(own) ? own : undefined;
}
