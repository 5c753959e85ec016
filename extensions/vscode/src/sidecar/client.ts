import type { ChildProcess } from "node:child_process";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { version } from "../../package.json";
import { deliverBeforeSave } from "../buffers/delivery";
import { notify, withoutIcons } from "../notify";
import type { Action, ClientOptions } from "../protocol";
import { Refresher } from "../refresher";
import { isAmong, type Members } from "./checkouts";

export const RUN = "parallel.run";
const LENS_MILLISECONDS = 300;
const OPTIONS: Partial<ClientOptions> = {
  name: "VS Code",
  version,
  views: true,
  steps: true,
  terminals: true,
  apply: true,
  sweeps: true,
  timeline: true,
  events: false,
};

/** One connection's standard LSP: sync, diagnostics, lenses, hovers and code actions. It is never restarted. */
export class Client extends lsp.LanguageClient {
  constructor(
    relay: ChildProcess,
    members: Members,
    log: vscode.LogOutputChannel,
    secrets: Record<string, string>,
  ) {
    super("parallel", "Parallel", () => Promise.resolve(relay), {
      workspaceFolder: members[0],
      // The tree may reach above the folder, and the sidecar passes over what is outside it.
      documentSelector: [{ scheme: "file" }],
      initializationOptions: { ...OPTIONS, secrets },
      initializationFailedHandler: () => false,
      outputChannel: log,
      // Any workspace can turn the library's trace on, and keys pass through this connection.
      traceOutputChannel: { ...log, append: () => {}, appendLine: () => {} },
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      middleware: servingOnly(members),
      errorHandler: {
        error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
        // Only the relay's exit code tells a crash from /shutdown.
        closed: () => ({ action: lsp.CloseAction.DoNotRestart, handled: true }),
      },
    });
    this.onNotification(lsp.ShowMessageNotification.type, ({ type, message }) => {
      void notify(
        type === lsp.MessageType.Error ? "error" : type === lsp.MessageType.Warning ? "warning" : "info",
        message,
      );
    });
  }

  async begin(): Promise<void> {
    await this.start();
    // The library's own handler, set during the start, passes on up to fifty requests a second.
    const lenses = new Refresher(LENS_MILLISECONDS, () => {
      for (const document of vscode.window.visibleTextEditors.map(({ document }) => document))
        this.getFeature(lsp.CodeLensRequest.method).getProvider(document)?.onDidChangeCodeLensEmitter.fire();
    });
    this.onRequest(lsp.CodeLensRefreshRequest.type, () => void lenses.refresh());
  }

  /** Diagnostics for a change on disk arrive before VS Code reloads the file, which drags their squiggles away. */
  redrawDiagnostics(uri: vscode.Uri): void {
    const shown = this.diagnostics?.get(uri);
    if (shown?.length) this.diagnostics?.set(uri, shown);
  }

  /** Each client would register `parallel.run` with VS Code, and the second would fail. */
  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    if ("registrationType" in feature && feature.registrationType.method === lsp.ExecuteCommandRequest.method)
      return;
    super.registerFeature(feature);
  }

  /** Only logs: whoever made the failed request tells the user, once and as plain text. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** One folder can lie in another's tree. Each file must still be one buffer to the sidecar, and be drawn on once. */
function servingOnly(members: Members): lsp.Middleware {
  const own = members[0].uri.toString();
  const owns = ({ uri }: { uri: vscode.Uri }) =>
    isAmong(members, vscode.workspace.getWorkspaceFolder(uri) ?? members[0]);
  const address = (command: vscode.Command | undefined) => {
    if (command?.command !== RUN) return;
    const [line, extra] = command.arguments as [string, { input?: string }?];
    const action: Action = { title: command.title, command: line, input: extra?.input };
    command.title = withoutIcons(command.title);
    command.arguments = [action, own];
  };
  return {
    didOpen: (document, next) => (owns(document) ? next(document) : Promise.resolve()),
    async willSaveWaitUntil(event, next) {
      if (owns(event.document)) await deliverBeforeSave(event.document, () => next(event));
      return [];
    },
    handleDiagnostics: (uri, diagnostics, next) => next(uri, owns({ uri }) ? diagnostics : []),
    provideHover: (document, position, token, next) =>
      owns(document) ? next(document, position, token) : undefined,
    async provideCodeLenses(document, token, next) {
      const lenses = owns(document) ? await next(document, token) : [];
      for (const { command } of lenses ?? []) address(command);
      return lenses;
    },
    async provideCodeActions(document, range, context, token, next) {
      const actions = owns(document) ? await next(document, range, context, token) : [];
      for (const action of actions ?? []) if (action instanceof vscode.CodeAction) address(action.command);
      return actions;
    },
  };
}
