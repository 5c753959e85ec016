import * as vscode from "vscode";
import { countdown } from "../clock";
import type { PromptView } from "../protocol";
import type { Folder } from "../sidecar/folder";
import type { Folders } from "../sidecar/folders";
import type { Page, Pages } from "./pages";

interface Shown {
  folder: Folder;
  view: PromptView;
  page: Page;
  ticks?: NodeJS.Timeout;
}

/** Draws a prompt's whole body under its actions, and takes those away once any client has answered. */
export class Prompts implements vscode.Disposable {
  private readonly waiting = new Set<Shown>();
  private readonly watch: vscode.Disposable;

  constructor(
    folders: Folders,
    private readonly pages: Pages,
  ) {
    this.watch = folders.onState((folder) => this.closeAnswered(folder));
  }

  show(folder: Folder, view: PromptView): Promise<void> {
    const language = view.topic === "plan" ? "parallel-document" : "parallel-text";
    const page: Page = { title: view.title, key: `prompt ${view.id}`, language, lines: [] };
    const shown: Shown = { folder, view, page };
    const draw = () => this.draw(shown, { text: view.title, actions: view.actions }, advice(view));
    draw();
    if (view.deadline) shown.ticks = setInterval(draw, 1000);
    this.waiting.add(shown);
    return this.pages.show(folder, shown.page);
  }

  dispose(): void {
    this.watch.dispose();
    for (const { ticks } of this.waiting) clearInterval(ticks);
  }

  private closeAnswered(folder: Folder): void {
    for (const shown of this.waiting) {
      if (shown.folder !== folder || folder.state?.prompts.some(({ id }) => id === shown.view.id)) continue;
      this.waiting.delete(shown);
      clearInterval(shown.ticks);
      this.draw(shown, { text: `This prompt is closed.\n\n${shown.view.title}` }, "");
    }
  }

  private draw({ folder, view, page }: Shown, heading: Page["lines"][number], footing: string): void {
    page.lines = [heading, { text: `\n${view.body}\n\n${footing}`.trimEnd() }];
    this.pages.redraw(folder, page);
  }
}

function advice({ recommended, deadline }: PromptView): string {
  if (!recommended) return "";
  return `Recommended: ${recommended}${deadline ? ` (taken in ${countdown(deadline)} unless you answer)` : ""}`;
}
