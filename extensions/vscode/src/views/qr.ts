import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { inertHtml } from "../markdown";
import type { Action, DocumentView } from "../protocol";

const STYLE = `
  body { max-width: 40em; line-height: 1.5; }
  svg { display: block; width: min(280px, 100%); margin: 16px 0; background: #fff; }
  code { overflow-wrap: anywhere; }
  button { margin: 4px 8px 4px 0; padding: 6px 12px; border: 1px solid var(--vscode-button-border, transparent);
    border-radius: 2px; color: var(--vscode-button-foreground); background: var(--vscode-button-background);
    font: inherit; cursor: pointer; }`;
const SCRIPT = `
  const editor = acquireVsCodeApi();
  window.onmessage = ({ data: titles }) =>
    document.querySelector("nav").replaceChildren(...titles.map((textContent, index) =>
      Object.assign(document.createElement("button"), { textContent, onclick: () => editor.postMessage(index) })));
  editor.postMessage("ready");`;

/** A document with a QR code. In a text editor, the space between lines would cut the code apart. */
export class QrPanel implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;

  show({ title, markdown, actions }: DocumentView, code: string[], act: (action: Action) => unknown): void {
    this.dispose();
    const options = { enableScripts: true, localResourceRoots: [] };
    const panel = vscode.window.createWebviewPanel("parallel.qr", title, vscode.ViewColumn.Active, options);
    this.panel = panel;
    panel.webview.onDidReceiveMessage((message: number | "ready") => {
      if (message === "ready") return panel.webview.postMessage(actions.map((action) => action.title));
      const action = actions[message];
      // The action may void the code. One that asks first may be cancelled.
      if (!action?.input) panel.dispose();
      return action && act(action);
    });
    const nonce = randomUUID();
    const policy = `default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
    panel.webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <style nonce="${nonce}">${STYLE}</style>
  </head>
  <body>${picture(code)}${inertHtml(markdown)}<nav></nav><script nonce="${nonce}">${SCRIPT}</script></body>
</html>`;
  }

  dispose(): void {
    this.panel?.dispose();
  }
}

function picture(code: string[]): string {
  const rows = code.flatMap((line) => ["▀█", "▄█"].map((dark) => [...line].map((one) => dark.includes(one))));
  const squares = rows.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")));
  const side = (code[0]?.length ?? 0) + 4;
  return `<svg role="img" aria-label="QR code" viewBox="-2 -2 ${side} ${side}" shape-rendering="crispEdges">
    <path d="${squares.join("")}"/></svg>`;
}
