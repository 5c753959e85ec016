import type { ToGraph } from "../graph/messages";
import type { Action, ListView, Node, Row } from "../protocol";
import { drawLines } from "./lines";
import { button, element, host, part } from "./page";

const MARKS: Partial<Record<Row["state"], string>> = {
  working: "●",
  waiting: "?",
  paused: "‖",
  done: "✓",
  error: "✗",
  stopped: "■",
  pending: "○",
  warning: "!",
};
const ZOOM = { least: 0.2, most: 2, step: 1.2, readable: 0.7 };

/** A node, and where it is in the tree. */
interface Place {
  row: Row;
  node: Node;
  parent?: Place;
  children: Place[];
}

const [bar, field, sheet, about] = [part("bar"), part("field"), part("sheet"), part("about")];
const folded = new Set<string>();
const boxes = new Map<string, HTMLElement>();
let view: ListView | undefined;
let places = new Map<string, Place>();
let tops: Place[] = [];
let selected: string | undefined;
let dragged: string | undefined;
let zoom = 1;
/** Until the user zooms, the graph shrinks to fit as it grows. */
let isZoomed = false;
/** What is added next is the user's doing, and gets selected. */
let expectsNew = false;

window.addEventListener("message", ({ data }: MessageEvent<ToGraph>) => {
  const before = places;
  view = data.view;
  places = new Map();
  tops = placed(view.rows, new Map(view.graph?.nodes.map((node) => [node.id, node])));
  const added = expectsNew ? [...places.keys()].find((id) => !before.has(id)) : undefined;
  let kept = before.get(selected ?? "");
  while (kept && !places.has(kept.row.id)) kept = kept.parent;
  selected = added ?? kept?.row.id ?? tops[0]?.row.id;
  for (let above = current()?.parent; above; above = above.parent) folded.delete(above.row.id);
  draw();
  if (added) select(added);
  expectsNew &&= !added;
});
window.addEventListener("keydown", press);
window.addEventListener("resize", () => isZoomed || fit(ZOOM.readable));
window.addEventListener("focus", () => document.activeElement === document.body && focusBox());
field.addEventListener("wheel", (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomBy(ZOOM.step ** -Math.sign(event.deltaY));
});
field.addEventListener("pointermove", ({ buttons, target, movementX, movementY }) => {
  if (buttons === 1 && !(target as Element).closest(".node")) field.scrollBy(-movementX, -movementY);
});
host.postMessage({ kind: "loaded" });

function placed(rows: Row[], nodes: Map<string, Node>, parent?: Place): Place[] {
  return rows.flatMap((row) => {
    const node = nodes.get(row.id);
    if (!node) return [];
    const place: Place = { row, node, parent, children: [] };
    places.set(row.id, place);
    place.children = placed(row.children, nodes, place);
    return [place];
  });
}

function current(): Place | undefined {
  return places.get(selected ?? "");
}

function draw(): void {
  if (!view) return;
  const focused = document.activeElement;
  const pressed = focused instanceof HTMLButtonElement ? focused.textContent : undefined;
  bar.replaceChildren(
    element("span", "quiet", view.subtitle ?? ""),
    ...view.actions.map((action) => actionButton(action)),
    localButton("−", "Zoom out (-)", () => zoomBy(1 / ZOOM.step)),
    localButton("+", "Zoom in (+)", () => zoomBy(ZOOM.step)),
    localButton("Fit", "Show all (0)", showAll),
  );
  boxes.clear();
  const tree = element("div", "branches", ...tops.map((top) => branch(top, 1)));
  Object.assign(tree, { role: "tree", ariaLabel: view.title });
  sheet.replaceChildren(tops.length ? tree : element("p", "quiet", view.empty));
  const branches = [...places.values()].flatMap(({ row, parent }): [string, string][] =>
    parent ? [[parent.row.id, row.id]] : [],
  );
  // A relation that leads into a folded branch ends at that.
  const edges = (view.graph?.edges ?? []).map((edge) => ({
    ...edge,
    source: nearestShown(edge.source),
    target: nearestShown(edge.target),
  }));
  sheet.prepend(drawLines(boxes, branches, edges));
  markSelection();
  if (!isZoomed) fit(ZOOM.readable);
  if (!document.hasFocus()) return;
  const again = [...document.querySelectorAll("button")].find(({ textContent }) => textContent === pressed);
  if (again) again.focus();
  else focusBox();
}

function branch({ row, node, children }: Place, level: number): HTMLElement {
  const isOpen = !folded.has(row.id);
  const mark = MARKS[row.state];
  const box = element(
    "div",
    "node",
    element("div", "title", ...(mark ? [element("span", "mark", mark)] : []), row.label),
    ...(node.caption ? [element("div", "caption", node.caption)] : []),
  );
  Object.assign(box, { role: "treeitem", ariaLevel: String(level), draggable: true });
  Object.assign(box.dataset, { kind: node.kind, state: row.state });
  if (children.length) {
    const knob = element("span", "knob", isOpen ? "−" : String(children.length));
    knob.ariaHidden = "true";
    knob.addEventListener("click", (event) => {
      event.stopPropagation();
      fold(row.id, isOpen);
    });
    box.append(knob);
    box.ariaExpanded = String(isOpen);
  }
  box.addEventListener("click", () => select(row.id));
  box.addEventListener("dblclick", () => take("c") || take("r"));
  box.addEventListener("dragstart", () => (dragged = row.id));
  box.addEventListener("dragend", () => (dragged = undefined));
  box.addEventListener("dragover", (event) => dragged && dragged !== row.id && event.preventDefault());
  box.addEventListener(
    "drop",
    () => dragged && host.postMessage({ kind: "drop", row: dragged, onto: row.id }),
  );
  boxes.set(row.id, box);
  const below = isOpen ? children.map((child) => branch(child, level + 1)) : [];
  return element("div", "fork", box, ...(below.length ? [element("div", "branches", ...below)] : []));
}

function nearestShown(id: string): string {
  const parent = places.get(id)?.parent;
  return boxes.has(id) || !parent ? id : nearestShown(parent.row.id);
}

/** Also fills the pane below with the selected node's notes and actions. */
function markSelection(): void {
  for (const [id, box] of boxes) {
    box.ariaSelected = String(id === selected);
    box.tabIndex = id === selected ? 0 : -1;
  }
  for (const line of sheet.querySelectorAll<SVGElement>(".relation"))
    line.classList.toggle("near", [line.dataset.source, line.dataset.target].includes(selected));
  const row = current()?.row;
  about.hidden = !row;
  if (!row) return;
  const notes = row.children.filter(({ id }) => !places.has(id));
  about.replaceChildren(
    element("h2", "", row.label, element("span", "quiet", row.detail)),
    ...notes.map(({ id, label, detail, actions }) =>
      element(
        "p",
        "",
        label,
        element("span", "quiet", detail),
        ...actions.map((action) => actionButton(action, id, "link")),
      ),
    ),
    element("div", "actions", ...row.actions.map((action) => actionButton(action, row.id))),
  );
}

function actionButton({ title, input }: Action, row?: string, look = "secondary"): HTMLButtonElement {
  const made = button(look, title, { kind: "choose", row, title });
  made.addEventListener("click", () => (expectsNew = Boolean(input)));
  const key = Object.entries(view?.graph?.keys ?? {}).find(([, bound]) => bound === title)?.[0];
  if (key && look !== "link") made.title = `Key: ${key}`;
  return made;
}

function localButton(text: string, hint: string, does: () => void): HTMLButtonElement {
  const made = element("button", "secondary", text);
  made.title = made.ariaLabel = hint;
  made.addEventListener("click", does);
  return made;
}

function select(id: string | undefined): void {
  selected = id ?? selected;
  markSelection();
  if (document.hasFocus()) focusBox();
  boxes.get(selected ?? "")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function focusBox(): void {
  boxes.get(selected ?? "")?.focus({ preventScroll: true });
}

function fold(id: string, isFolded: boolean): void {
  if (isFolded) folded.add(id);
  else folded.delete(id);
  selected = id;
  draw();
}

/** Runs the action that the sidecar has bound to a key. Returns whether there is one. */
function take(key: string): boolean {
  const [title, row] = [view?.graph?.keys[key], current()?.row];
  const own = row?.actions.find((action) => action.title === title);
  const action = own ?? view?.actions.find((offered) => offered.title === title);
  if (!action) return false;
  expectsNew = Boolean(action.input) || key === "u";
  host.postMessage({ kind: "choose", row: own && row?.id, title: action.title });
  return true;
}

function press(event: KeyboardEvent): void {
  const [place, order] = [current(), [...boxes.keys()]];
  const isOnButton = event.target instanceof HTMLButtonElement;
  if (event.ctrlKey || event.metaKey || event.altKey || (isOnButton && [" ", "Enter"].includes(event.key)))
    return;
  const id = place?.row.id ?? "";
  const canFold = Boolean(place?.children.length);
  const keys: Record<string, () => unknown> = {
    ArrowDown: () => select(order[order.indexOf(id) + 1]),
    ArrowUp: () => select(order[order.indexOf(id) - 1]),
    ArrowLeft: () => select(place?.parent?.row.id),
    ArrowRight: () => (folded.has(id) ? fold(id, false) : select(place?.children[0]?.row.id)),
    Home: () => select(order[0]),
    End: () => select(order.at(-1)),
    " ": () => canFold && fold(id, !folded.has(id)),
    Enter: () => about.querySelector<HTMLElement>(".actions button")?.focus(),
    Escape: focusBox,
    F2: () => take("r"),
    Delete: () => take("d"),
    "+": () => zoomBy(ZOOM.step),
    "=": () => zoomBy(ZOOM.step),
    "-": () => zoomBy(1 / ZOOM.step),
    "0": showAll,
  };
  const own = keys[event.key];
  own?.();
  if (own || take(event.key)) event.preventDefault();
}

function zoomBy(factor: number): void {
  isZoomed = true;
  zoomTo(zoom * factor, ZOOM.least, ZOOM.most);
}

function showAll(): void {
  isZoomed = true;
  fit(ZOOM.least);
}

function fit(least: number): void {
  const room = Math.min(field.clientWidth / sheet.offsetWidth, field.clientHeight / sheet.offsetHeight);
  zoomTo(room * 0.98, least, 1);
}

function zoomTo(wanted: number, least: number, most: number): void {
  zoom = Math.min(Math.max(wanted || 1, least), most);
  sheet.style.transform = `scale(${zoom})`;
}
