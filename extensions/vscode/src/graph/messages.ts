import type { ListView } from "../protocol";

export interface ToGraph {
  view: ListView;
}

/** The page names what the user chose. It never sends a command line. */
export type FromGraph =
  | { kind: "loaded" }
  /** Without a row, the action is the view's. */
  | { kind: "choose"; row?: string; title: string }
  | { kind: "drop"; row: string; onto: string };
