// A timeline, which changes entry by entry.

import { element, mark, patch, prose } from "./elements.js";

/** @import { Entry, TimelineView } from "protocol" */

const KEPT_ENTRIES = 600;
/** Of an entry that is still streaming. */
const KEPT_CHARACTERS = 100_000;

export class Timeline {
  /** @type {Map<string, { entry: Entry, node: HTMLElement }>} */
  #shown = new Map();
  /** @type {Map<string, boolean>} What the reader has folded or unfolded. */
  #isOpen = new Map();
  #log = element("div", "log");

  /** @param {TimelineView} view */
  constructor(view) {
    this.agent = view.agent;
    this.nodes = [element("div", "heading", element("h1", "", view.title)), this.#log];
    this.add(view.entries);
  }

  /** @param {Entry[]} entries */
  add(entries) {
    for (const entry of entries) {
      if (entry.update === "remove") this.#remove(entry.id);
      else this.#put(entry);
    }
    for (const id of [...this.#shown.keys()].slice(0, -KEPT_ENTRIES)) this.#remove(id);
  }

  /** @param {Entry} next */
  #put(next) {
    const old = this.#shown.get(next.id);
    const entry =
      old && next.update === "append"
        ? { ...old.entry, body: (old.entry.body + next.body).slice(-KEPT_CHARACTERS) }
        : next;
    const node = this.#draw(entry);
    if (old) old.node.replaceWith(node);
    else this.#log.append(node);
    this.#shown.set(entry.id, { entry, node });
  }

  /** @param {string} id */
  #remove(id) {
    this.#shown.get(id)?.node.remove();
    this.#shown.delete(id);
  }

  /** @param {Entry} entry */
  #draw(entry) {
    const { id, agent, kind, state, title } = entry;
    const heading = [!this.agent && element("span", "agent", agent), mark(state), title];
    const drawn = entry.body.trim() && body(entry);
    if (!title || !drawn) return element("div", `entry ${kind}`, element("div", "title", ...heading), drawn);
    const summary = element("summary", "title", ...heading);
    const node = element("details", `entry ${kind}`, summary, drawn);
    // The whole of an open prompt is below, with its answers.
    node.open = this.#isOpen.get(id) ?? (!entry.folded && kind !== "prompt");
    summary.onclick = () => void this.#isOpen.set(id, !node.open);
    return node;
  }
}

/** @param {Entry} entry */
function body({ kind, body }) {
  if (kind === "diff") return patch(body.trimEnd().split("\n"));
  if (kind === "text" || kind === "result") return prose(body);
  return element(kind === "command" || kind === "tool" ? "pre" : "p", "", body.trimEnd());
}
