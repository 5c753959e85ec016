import type { Edge } from "../protocol";

const SVG = "http://www.w3.org/2000/svg";
/** How far from a box's middle a relation meets it, which keeps it clear of the branch. */
const ASIDE = 9;

/** The lines between a graph's boxes, which the browser has laid out. */
export function drawLines(boxes: Map<string, HTMLElement>, branches: [string, string][], edges: Edge[]) {
  const drawing = shape("svg", { "aria-hidden": "true" });
  for (const [parent, child] of branches) {
    const [from, to] = [boxes.get(parent), boxes.get(child)];
    if (from && to)
      drawing.append(shape("path", { class: "branch", d: curve(right(from), left(to), 24, -24) }));
  }
  for (const { source, target, kind } of edges) {
    const [from, to] = [boxes.get(source), boxes.get(target)];
    if (!from || !to || from === to) continue;
    const group = shape("g", { class: `relation ${kind}`, "data-source": source, "data-target": target });
    group.append(...relation(from, to, kind));
    drawing.append(group);
  }
  return drawing;
}

interface Point {
  x: number;
  y: number;
}

/** Between the sides that face each other or, within a column, in an arc on the right. */
function relation(from: HTMLElement, to: HTMLElement, kind: string): SVGElement[] {
  const [leadsRight, leadsLeft] = [right(from).x < left(to).x, right(to).x < left(from).x];
  const [start, end] = [leadsLeft ? left(from) : right(from), leadsRight ? left(to) : right(to)];
  const down = end.y >= start.y ? ASIDE : -ASIDE;
  const isArc = !leadsLeft && !leadsRight;
  start.y += isArc ? down : ASIDE;
  end.y += isArc ? -down : ASIDE;
  const bend = isArc ? Math.min(44 + Math.abs(end.y - start.y) / 8, 90) : 36;
  const [out, back] = [leadsLeft ? -bend : bend, leadsRight ? -bend : bend];
  const tail = Math.sign(back) * 8;
  const label = shape("text", {
    x: String((start.x + end.x) / 2 + (3 * (out + back)) / 8),
    y: String((start.y + end.y) / 2 + 3),
  });
  label.textContent = kind;
  return [
    shape("path", { d: curve(start, end, out, back) }),
    shape("path", { class: "head", d: `M${end.x} ${end.y}l${tail} -4v8z` }),
    label,
  ];
}

function curve(start: Point, end: Point, out: number, back: number): string {
  return `M${start.x} ${start.y}C${start.x + out} ${start.y} ${end.x + back} ${end.y} ${end.x} ${end.y}`;
}

function left(box: HTMLElement): Point {
  return { x: box.offsetLeft, y: box.offsetTop + box.offsetHeight / 2 };
}

function right(box: HTMLElement): Point {
  return { x: box.offsetLeft + box.offsetWidth, y: left(box).y };
}

function shape(tag: string, attributes: Record<string, string>): SVGElement {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}
