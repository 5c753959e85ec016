import type { ListView, Row } from "../protocol";
import type { Line, Page } from "./pages";

const SIGNS: Partial<Record<Row["state"], string>> = { done: "✓", error: "✗", warning: "!" };

/** A list that never changes and offers nothing to do is only for reading, and a tree would cut its lines. */
export function isReport({ refresh, rows }: ListView): boolean {
  const isStill = (row: Row): boolean => row.actions.length === 0 && row.children.every(isStill);
  return !refresh && rows.length > 0 && rows.every(isStill);
}

export function reportPage({ title, subtitle, rows, actions }: ListView): Page {
  const heading = { text: `${title}${subtitle ? `: ${subtitle}` : ""}\n`, actions };
  return { title, language: "parallel-text", lines: [heading, ...rows.flatMap((row) => linesOf(row, ""))] };
}

function linesOf({ state, label, detail, location, children }: Row, indent: string): Line[] {
  const text = `${indent}${SIGNS[state] ?? "·"} ${label}  ${detail}`.trimEnd();
  return [{ text, location }, ...children.flatMap((child) => linesOf(child, `${indent}  `))];
}
