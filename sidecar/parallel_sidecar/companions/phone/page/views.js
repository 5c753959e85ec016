// Lists, diffs and messages.

import { button, element, mark, patch } from "./elements.js";

/** @import { Action, DiffFile, DiffView, ListView, Row, View } from "protocol" */
/** @typedef {(action: Action) => unknown} Take */

/**
 * @param {View} view
 * @param {Take} take
 */
export function drawView(view, take) {
  if (view.kind === "list") return list(view, take);
  if (view.kind === "diff") return diff(view, take);
  return [element("p", "empty", view.kind === "message" ? view.text : "A phone cannot show this.")];
}

/**
 * @param {Action[]} actions
 * @param {Take} take
 */
export function buttons(actions, take) {
  return element("div", "actions", ...actions.map((action) => button(action.title, () => take(action))));
}

/**
 * @param {ListView} view
 * @param {Take} take
 */
function list({ title, subtitle, rows, empty, actions }, take) {
  const drawn = rows.map((one) =>
    one.children.length && !one.actions.length && one.state === "plain"
      ? element(
          "section",
          "",
          element("h2", "", one.label, " ", element("span", "dim", one.detail)),
          ...one.children.map((child) => row(child, "card", take)),
        )
      : row(one, "card", take),
  );
  return [
    element("div", "heading", element("h1", "", title), buttons(actions, take)),
    element("p", "dim", subtitle ?? ""),
    ...(drawn.length ? drawn : [element("p", "empty", empty)]),
  ];
}

/**
 * @param {Row} row
 * @param {string} look
 * @param {Take} take
 * @returns {HTMLElement}
 */
function row({ state, label, detail, actions, children }, look, take) {
  return element(
    "div",
    look,
    element("div", "label", mark(state), label),
    element("div", "dim", detail),
    buttons(actions, take),
    ...children.map((child) => row(child, "child", take)),
  );
}

/**
 * @param {DiffView} view
 * @param {Take} take
 */
function diff({ title, warnings, files, empty, actions, refresh }, take) {
  const reload = refresh ? [{ title: "Reload", command: refresh }] : [];
  return [
    element("div", "heading", element("h1", "", title), buttons([...reload, ...actions], take)),
    ...warnings.map((text) => element("p", "warning", text)),
    ...(files.length ? files.map(file) : [element("p", "empty", empty)]),
  ];
}

/** @param {DiffFile} file */
function file({ path, oldPath, status, note, coverage, hunks }) {
  const facts = [oldPath ? `renamed from ${oldPath}` : status, note, coverage].filter(Boolean).join(", ");
  const drawn = element(
    "details",
    "card file",
    element("summary", "", element("b", "", path), " ", element("span", "dim", facts)),
    ...hunks.map((hunk) => patch([`${hunk.header} ${hunk.authors.join(", ")}`, ...hunk.lines])),
  );
  drawn.open = true;
  return drawn;
}
