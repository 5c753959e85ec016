import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import * as vscode from "vscode";

/** A webview's fixed frame, which may load nothing. No text from a model or a repository is ever part of it. */
export function framed(extension: vscode.Uri, name: "timeline" | "tour" | "graph", body: string): string {
  const nonce = randomUUID();
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'`;
  const read = (kind: string) =>
    readFileSync(vscode.Uri.joinPath(extension, "dist", `${name}.${kind}`).fsPath, "utf8");
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <style nonce="${nonce}">${read("css")}</style>
  </head>
  <body>
    ${body}
    <script nonce="${nonce}">${read("js")}</script>
  </body>
</html>`;
}
