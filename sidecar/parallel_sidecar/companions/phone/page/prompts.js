// The questions, plans and approvals that wait.

import { element, mark } from "./elements.js";
import { buttons } from "./views.js";

/** @import { PromptView } from "protocol" */
/** @import { Take } from "./views.js" */

/** A finger on its way to one prompt must not land on the one that took its place. */
const SETTLING_MILLISECONDS = 600;

/**
 * @param {HTMLElement} place
 * @param {PromptView[]} prompts
 * @param {Take} take
 */
export function drawPrompts(place, prompts, take) {
  const shown = JSON.stringify(prompts);
  if (place.dataset.shown === shown) return;
  place.dataset.shown = shown;
  const cards = element("fieldset", "", ...prompts.map((prompt) => card(prompt, take)));
  cards.disabled = true;
  setTimeout(() => (cards.disabled = false), SETTLING_MILLISECONDS);
  place.replaceChildren(cards);
}

/**
 * The body is never read as Markdown, which could hide a part of it.
 * @param {PromptView} prompt
 * @param {Take} take
 */
function card({ title, topic, body, recommended, deadline, actions }, take) {
  const taken = deadline && `, taken at ${new Date(deadline * 1000).toLocaleTimeString()} if nobody answers`;
  return element(
    "article",
    "card asking",
    element("div", "label", mark("waiting"), title),
    element(topic === "approval" ? "pre" : "p", "", body),
    recommended ? element("p", "dim", `Recommended: ${recommended}${taken || ""}`) : undefined,
    actions.length ? buttons(actions, take) : element("p", "dim", "Pair this device to answer."),
  );
}
