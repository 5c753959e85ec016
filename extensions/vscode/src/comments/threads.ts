import * as vscode from "vscode";
import { reveal } from "../file/places";
import { inertMarkdown } from "../markdown";
import type { Action, DocumentView, Post, Thread } from "../protocol";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import { verbOf } from "../trees/rows";
import type { Streams } from "../views/streams";
import { notTaken } from "./drafts";

/** The manifest has a button for each of these commands. */
const VERBS = ["followup", "deeper", "rework"];

interface Shown {
  folder: Folder;
  id: string;
  actions: Action[];
}

/** Draws Ask's conversations as comment threads at their lines. */
export class Threads implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController("parallel.thread", "Parallel: Ask");
  private readonly shown = new Map<vscode.CommentThread, Shown>();
  private readonly registrations: vscode.Disposable;

  constructor(
    folders: Folders,
    private readonly streams: Streams,
    private readonly attempt: (folder: Folder, action: Action) => Promise<boolean>,
  ) {
    this.controller.options = {
      prompt: "Follow up…",
      placeHolder: "A question, or an instruction for the author",
    };
    this.registrations = vscode.Disposable.from(
      this.controller,
      ...VERBS.map((verb) =>
        vscode.commands.registerCommand(
          `parallel.thread.${verb}`,
          (from: vscode.CommentReply | vscode.CommentThread) =>
            this.press(verb, "thread" in from ? from : { thread: from, text: "" }),
        ),
      ),
      vscode.commands.registerCommand("parallel.thread.close", (widget: vscode.CommentThread) =>
        this.close(widget),
      ),
      folders.onState(() => {
        for (const [widget, { folder }] of this.shown) if (!folders.all.includes(folder)) this.close(widget);
      }),
    );
  }

  async show(folder: Folder, { stream, actions }: DocumentView, thread: Thread): Promise<void> {
    const { id, location, end, about, posts, reply } = thread;
    const range = new vscode.Range(location.line, 0, Math.max(end - 1, location.line), 0);
    const [known] = [...this.shown].find(([, one]) => one.folder === folder && one.id === id) ?? [];
    const widget = known ?? this.controller.createCommentThread(vscode.Uri.file(location.file), range, []);
    const shown = {
      folder,
      id,
      actions: [{ title: "Follow up", command: reply, input: "Your question" }, ...actions],
    };
    this.shown.set(widget, shown);
    widget.range = range;
    widget.label = about.replaceAll("\n", " · ");
    widget.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    widget.comments = posts.map(commentOf);
    const last = widget.comments.at(-1);
    if (stream && last)
      this.streams.follow(folder, stream, (text) => {
        if (this.shown.get(widget) !== shown) return;
        last.body = inertMarkdown(posts.at(-1)?.markdown + text);
        widget.comments = [...widget.comments];
      });
    await bringIntoView(widget.uri, range.end.line);
  }

  dispose(): void {
    this.registrations.dispose();
  }

  /** What is in the reply box answers the action's question. */
  private async press(verb: string, { thread, text }: vscode.CommentReply): Promise<void> {
    const shown = this.shown.get(thread);
    const action = shown?.actions.find((found) => verbOf(found) === verb);
    if (!shown || !action) return;
    const { title, command, input } = action;
    if (!input || !text.trim()) return void (await this.attempt(shown.folder, action));
    if (!(await this.attempt(shown.folder, { title, command: `${command} ${text}` })))
      thread.comments = [...thread.comments, notTaken(text)];
  }

  private close(widget: vscode.CommentThread): void {
    this.shown.delete(widget);
    widget.dispose();
  }
}

function commentOf({ by, markdown }: Post): vscode.Comment {
  const author = { name: by === "human" ? "You" : "Parallel" };
  return { author, body: inertMarkdown(markdown), mode: vscode.CommentMode.Preview };
}

/** The thread hangs below the line, and needs room there. */
async function bringIntoView(uri: vscode.Uri, line: number): Promise<void> {
  const editor = vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === uri.toString(),
  );
  if (!editor) return reveal({ file: uri.fsPath, line });
  editor.revealRange(
    new vscode.Range(line, 0, line + 1, 0),
    vscode.TextEditorRevealType.InCenterIfOutsideViewport,
  );
}
