// Asks for some text. What was typed stays until the sidecar has taken it.

import { button, element, part } from "./elements.js";
import { cause } from "./sidecar.js";

const dialog = part("dialog", HTMLDialogElement);

/**
 * @param {string} verb
 * @param {HTMLElement[]} fields
 * @param {() => unknown} submit
 */
export function ask(verb, fields, submit) {
  const problem = Object.assign(element("p", "error"), { role: "alert" });
  const confirm = element("button", "main", verb);
  const cancel = button("Cancel", () => dialog.close());
  const form = element("form", "", ...fields, problem, element("div", "actions", cancel, confirm));
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      await submit();
      dialog.close();
    } catch (error) {
      problem.textContent = cause(error);
    }
    confirm.disabled = false;
  };
  dialog.replaceChildren(form);
  dialog.showModal();
}
