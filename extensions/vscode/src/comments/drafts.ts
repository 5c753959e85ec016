import * as vscode from "vscode";
import { placeIn } from "../file/places";
import { notify } from "../notify";
import type { Action } from "../protocol";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import type { Pages } from "../views/pages";

/** The comment gutter of files and diffs. What is typed there becomes a review comment or a question. */
export class Drafts implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController("parallel.draft", "Parallel");
  private readonly registrations: vscode.Disposable;
  private connected = "";

  constructor(
    private readonly folders: Folders,
    private readonly pages: Pages,
    private readonly attempt: (folder: Folder, action: Action) => Promise<boolean>,
  ) {
    this.controller.options = {
      prompt: "Comment or ask…",
      placeHolder: "A comment for the agent that wrote this, or a question",
    };
    this.registrations = vscode.Disposable.from(
      this.controller,
      folders.onState(() => this.offerGutter()),
      ...["comment", "explain"].map((verb) =>
        vscode.commands.registerCommand(`parallel.draft.${verb}`, (reply: vscode.CommentReply) =>
          this.submit(verb, reply),
        ),
      ),
      vscode.commands.registerCommand("parallel.draft.discard", (thread: vscode.CommentThread) =>
        thread.dispose(),
      ),
    );
  }

  dispose(): void {
    this.registrations.dispose();
  }

  /** The gutter takes room in every file, so a folder has it only while it is connected. */
  private offerGutter(): void {
    const connected = this.folders.all.flatMap(({ id, state }) => (state ? id : [])).join(" ");
    if (connected === this.connected) return;
    this.connected = connected;
    // Setting the provider is what makes VS Code ask again.
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: (document) => this.ranges(document),
    };
  }

  private ranges({ uri, lineCount }: vscode.TextDocument): vscode.Range[] {
    if (uri.scheme === "file")
      return this.folders.at(uri)?.state ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [];
    const hunks: vscode.Range[] = [];
    let isInHunk = false;
    for (const { range, source } of this.pages.placed(uri)) {
      if (source) hunks.push(isInHunk ? range.union(hunks.pop() ?? range) : range);
      isInHunk = Boolean(source);
    }
    return hunks;
  }

  private async submit(verb: string, { thread, text }: vscode.CommentReply): Promise<void> {
    const { uri, range } = thread;
    const folder = this.pages.folderOf(uri) ?? this.folders.at(uri);
    const place = range && (uri.scheme === "file" ? placeIn(uri, range) : this.placeInDiff(uri, range));
    if (!folder || !place) void notify("error", "Those lines are no longer there.");
    else if (await this.attempt(folder, { title: verb, command: `/${verb} ${place} ${text}` }))
      return thread.dispose();
    if (text) thread.comments = [notTaken(text)];
  }

  /** A selection that runs on into another file ends with the first. */
  private placeInDiff(uri: vscode.Uri, { start, end }: vscode.Range): string | undefined {
    const sources = this.pages
      .placed(uri)
      .flatMap(({ range, source }) =>
        source && range.start.line >= start.line && range.start.line <= end.line ? source : [],
      );
    const [first] = sources;
    const last = sources.findLast(({ file }) => file === first?.file);
    return first && last && `${first.file}:${first.number}-${last.number}@${first.shown}`;
  }
}

/** VS Code empties the box whatever happens, and the user should not have to type it all again. */
export function notTaken(text: string): vscode.Comment {
  return { author: { name: "You" }, label: "not taken", body: text, mode: vscode.CommentMode.Preview };
}
