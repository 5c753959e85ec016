// Runs in VS Code's own Markdown preview, whose selection an extension cannot see, and hands that to the
// context menu. The preview's line numbers go stale as the file changes, so the text is what counts.

document.addEventListener("contextmenu", describeSelection, true);

function describeSelection(): void {
  const selection = getSelection();
  const text = selection?.toString().trim();
  const settings = document.getElementById("vscode-markdown-preview-data")?.dataset.settings;
  if (!text || !settings) return void delete document.documentElement.dataset.vscodeContext;
  const block = selection?.anchorNode?.parentElement?.closest<HTMLElement>("[data-line]");
  document.documentElement.dataset.vscodeContext = JSON.stringify({
    parallelPassage: text,
    parallelFile: (JSON.parse(settings) as { source: string }).source,
    parallelLine: Number(block?.dataset.line ?? 0) + 1,
  });
}

export {};
