import type { ListView, Row } from "../protocol";
import type { Line, Page } from "./pages";

const SIGNS: Partial<Record<Row["state"], string>> = { done: "✓", error: "✗", warning: "!" };

/**
 * A list that never changes is to be read, and a tree would cut its lines, if its rows offer nothing to do or if
 * it leads to a decision about a task.
 */
export function isReport({ refresh, rows, actions, data }: ListView): boolean {
  const isStill = (row: Row): boolean => row.actions.length === 0 && row.children.every(isStill);
  return !refresh && rows.length > 0 && (rows.every(isStill) || Boolean(actions.length && data?.task));
}

export function reportPage({ title, subtitle, rows, actions, data }: ListView): Page {
  const heading = { text: `${title}${subtitle ? `: ${subtitle}` : ""}\n`, actions };
  const lines = [heading, ...rows.flatMap((row) => linesOf(row, ""))];
  return { title, language: "parallel-text", lines, task: data?.task };
}

function linesOf({ state, label, detail, location, actions, children }: Row, indent: string): Line[] {
  const text = `${indent}${SIGNS[state] ?? "·"} ${label}  ${detail}`.trimEnd();
  return [
    { text, location, actions: actions.length ? actions : undefined },
    ...children.flatMap((child) => linesOf(child, `${indent}  `)),
  ];
}
