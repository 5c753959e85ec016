import type { DiffFile, DiffHunk, DiffView } from "../protocol";
import { Refresher } from "../refresher";
import type { Folder } from "../sidecar/folder";
import { type Line, MAX_LENS_LINES, type Page, type Pages } from "./pages";

const REFRESH_MILLISECONDS = 300;

/** A unified diff whose hunk headers name their authors and link to the file. */
export function showDiff(pages: Pages, folder: Folder, view: DiffView): Promise<void> {
  const page: Page = { title: view.title, language: "diff", lines: linesOf(view) };
  const { refresh } = view;
  if (refresh)
    page.live = new Refresher(REFRESH_MILLISECONDS, async () => {
      const next = await folder.fetch(refresh);
      if (next?.kind !== "diff") return;
      page.lines = linesOf(next);
      pages.redraw(folder, page);
    });
  return pages.show(folder, page);
}

function linesOf({ title, files, warnings, actions, empty }: DiffView): Line[] {
  const body = files.length ? files.flatMap(fileLines) : [{ text: empty }];
  const notes = [...warnings];
  if (body.filter((line) => line.actions?.length).length >= MAX_LENS_LINES)
    notes.push("Only the first hunks have lenses. In any hunk, the context menu has Actions Here.");
  return [
    { text: `# ${title}` },
    ...notes.map((note) => ({ text: `# ${note}` })),
    // Lenses above the first line stay out of sight when the cursor goes to the top.
    { text: "", actions },
    ...body,
  ];
}

function fileLines(changed: DiffFile): Line[] {
  const { path, oldPath, status, hunks, note, coverage, actions } = changed;
  const notes = [oldPath && `Renamed from ${oldPath}`, coverage, note].filter(Boolean);
  return [
    { text: `--- ${status === "added" ? "/dev/null" : `a/${oldPath ?? path}`}`, actions },
    { text: `+++ ${status === "deleted" ? "/dev/null" : `b/${path}`}` },
    ...notes.map((text) => ({ text: `# ${text}` })),
    ...hunks.flatMap((hunk) => hunkLines(changed, hunk)),
    { text: "" },
  ];
}

function hunkLines({ file, status, shown }: DiffFile, hunk: DiffHunk): Line[] {
  const { header, authors, line, lines, actions, kept } = hunk;
  const isDeleted = status === "deleted";
  const uncovered = new Set(hunk.uncovered);
  const [old = 0, , start = 0, size = 0] = header.match(/\d+/g)?.map(Number) ?? [];
  // As the sidecar counts: a removed line has the number of the line after it, unless the whole file is gone.
  let number = isDeleted ? old : start + Number(size === 0);
  return [
    {
      text: `${header} ${authors.join(", ")}${kept ? " · kept" : ""}`,
      location: isDeleted ? undefined : { file, line },
      actions,
    },
    ...lines.map((text, index) => {
      // Only a diff that the sidecar remembers takes comments.
      const source = shown ? { file, shown, number } : undefined;
      if (isDeleted || !text.startsWith("-")) number++;
      return { text: text.replace(/\r$/, ""), source, isUncovered: uncovered.has(index) };
    }),
  ];
}
