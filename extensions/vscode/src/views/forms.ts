import * as vscode from "vscode";
import { withoutIcons } from "../notify";
import type { Input, StepView } from "../protocol";

const SCHEME = "parallel-form";

interface Form {
  step: StepView;
  label: string;
  content: Uint8Array;
  mtime: number;
  end: (text: string | undefined) => void;
}

/** Editors for the steps whose answer is a page. Their text is in memory, and only Send answers. */
export class Forms implements vscode.Disposable {
  private readonly open = new Map<string, Form>();
  private count = 0;
  private readonly registrations = vscode.Disposable.from(
    vscode.workspace.registerFileSystemProvider(SCHEME, this.files(), { isCaseSensitive: true }),
    vscode.languages.registerCodeLensProvider(
      { scheme: SCHEME },
      { provideCodeLenses: ({ uri }) => this.lenses(uri) },
    ),
    vscode.commands.registerCommand("parallel.form.send", (uri?: vscode.Uri) => this.close(uri, true)),
    vscode.commands.registerCommand("parallel.form.cancel", (uri?: vscode.Uri) => this.close(uri, false)),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed)
        if (input instanceof vscode.TabInputText && tabsOf(input.uri).length === 0)
          this.open.get(input.uri.toString())?.end(undefined);
    }),
  );

  /** Resolves to the text, or to nothing if the user cancels or closes the tab. */
  async ask(step: StepView, { label, value }: Input): Promise<string | undefined> {
    const path = `/${Date.now()}-${++this.count}/${step.title.replaceAll("/", "\u2215")}`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path });
    const answer = new Promise<string | undefined>((end) =>
      this.open.set(uri.toString(), { step, label, content: Buffer.from(value), mtime: Date.now(), end }),
    );
    try {
      const document = await vscode.workspace.openTextDocument(uri);
      await vscode.languages.setTextDocumentLanguage(document, "parallel-document");
      await vscode.window.showTextDocument(document, { preview: false });
      return await answer;
    } finally {
      this.open.delete(uri.toString());
    }
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async close(given: vscode.Uri | undefined, isSent: boolean): Promise<void> {
    const uri = given ?? vscode.window.activeTextEditor?.document.uri;
    const form = uri && this.open.get(uri.toString());
    if (!form) return;
    const document = await vscode.workspace.openTextDocument(uri);
    const { end } = form;
    const text = isSent ? document.getText().replaceAll("\r\n", "\n") : undefined;
    form.end = () => {};
    // Closing an unsaved tab would ask a question.
    await document.save();
    await vscode.window.tabGroups.close(tabsOf(uri));
    end(text);
  }

  private lenses(uri: vscode.Uri): vscode.CodeLens[] {
    const form = this.open.get(uri.toString());
    if (!form) return [];
    const about = [form.label, form.step.problem ?? form.step.body].filter(Boolean).join(": ");
    return [
      { title: "$(check) Send", command: "parallel.form.send", arguments: [uri] },
      { title: "Cancel", command: "parallel.form.cancel", arguments: [uri] },
      { title: withoutIcons(about), command: "" },
    ].map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }

  private files(): vscode.FileSystemProvider {
    const at = (uri: vscode.Uri): Form => {
      const form = this.open.get(uri.toString());
      if (!form) throw vscode.FileSystemError.FileNotFound(uri);
      return form;
    };
    const refuse = (uri: vscode.Uri): never => {
      throw vscode.FileSystemError.NoPermissions(uri);
    };
    return {
      onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
      watch: () => vscode.Disposable.from(),
      stat: (uri) => ({
        type: vscode.FileType.File,
        ctime: 0,
        mtime: at(uri).mtime,
        size: at(uri).content.length,
      }),
      readFile: (uri) => at(uri).content,
      writeFile: (uri, content) => void Object.assign(at(uri), { content, mtime: Date.now() }),
      readDirectory: () => [],
      createDirectory: () => {},
      delete: refuse,
      rename: refuse,
    };
  }
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}
