import type { FromGraph } from "../graph/messages";
import type { FromPage } from "../timeline/messages";
import type { FromCard } from "../tour/messages";

type Message = FromPage | FromCard | FromGraph;

declare function acquireVsCodeApi(): { postMessage(message: Message): void };

export const host = acquireVsCodeApi();

export function part<Kind extends HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Strings become text nodes. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function button(className: string, text: string, message: Message): HTMLButtonElement {
  const made = element("button", className, text);
  made.addEventListener("click", () => host.postMessage(message));
  return made;
}
