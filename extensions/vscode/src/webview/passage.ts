// Runs in VS Code's own Markdown preview, whose selection an extension cannot see. It hands the selected lines to
// the context menu.

document.addEventListener("contextmenu", describeSelection, true);

function describeSelection(): void {
  const selection = getSelection();
  const range = selection && !selection.isCollapsed ? selection.getRangeAt(0) : undefined;
  const blocks = [...document.querySelectorAll<HTMLElement>(".code-line[data-line]")];
  const chosen = blocks.filter(
    (block) => range && !block.querySelector(".code-line") && holdsPart(block, range),
  );
  const [first, last] = [chosen[0], chosen.at(-1)];
  const settings = document.getElementById("vscode-markdown-preview-data")?.dataset.settings;
  if (!first || !last || !settings) return void delete document.documentElement.dataset.vscodeContext;
  const next = blocks.map(lineOf).find((line) => line > lineOf(last));
  document.documentElement.dataset.vscodeContext = JSON.stringify({
    parallelPassage: (JSON.parse(settings) as { source: string }).source,
    parallelLines: [lineOf(first) + 1, next ?? lineOf(last) + 1],
  });
}

/** A selection of a whole paragraph ends at the start of the next. */
function holdsPart(block: HTMLElement, selected: Range): boolean {
  const part = new Range();
  part.selectNodeContents(block);
  if (!selected.intersectsNode(block)) return false;
  if (block.contains(selected.startContainer)) part.setStart(selected.startContainer, selected.startOffset);
  if (block.contains(selected.endContainer)) part.setEnd(selected.endContainer, selected.endOffset);
  return part.toString().trim() !== "";
}

function lineOf(block: HTMLElement): number {
  return Number(block.dataset.line);
}

export {};
