// All text enters the page here, as text.

const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/**
 * Spells out control characters, so that nothing can hide in a command that waits for approval.
 * @param {string} text
 */
export function visible(text) {
  const spelled = (/** @type {string} */ found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(CONTROL, spelled);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {(Node | string | false | undefined)[]} children
 */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  for (const child of children) if (child) made.append(typeof child === "string" ? visible(child) : child);
  return made;
}

/**
 * @param {string} title
 * @param {() => unknown} press It cannot be pressed again until this has settled.
 */
export function button(title, press) {
  const made = element("button", "", title);
  made.type = "button";
  made.onclick = async () => {
    made.disabled = true;
    await press();
    made.disabled = false;
  };
  return made;
}

/**
 * A part of index.html.
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function part(selector, kind) {
  const found = document.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`The page has no ${selector}.`);
  return found;
}

/**
 * A model's Markdown: code and strong text are set off, and all else stays as it was written.
 * @param {string} markdown
 */
export function prose(markdown) {
  const blocks = markdown.split(/^ *```.*$/m).map((block) => block.replace(/^\n+/, "").trimEnd());
  const drawn = blocks.map(
    (block, n) => block && (n % 2 ? element("pre", "", block) : element("p", "", ...spans(block))),
  );
  return element("div", "prose", ...drawn);
}

/** @param {string} text */
function spans(text) {
  return text.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((piece, n) => {
    if (n % 2 === 0) return piece;
    return piece[0] === "`" ? element("code", "", piece.slice(1, -1)) : element("b", "", piece.slice(2, -2));
  });
}

/** @param {string[]} lines Each begins with a space, `+`, `-` or `@`. */
export function patch(lines) {
  /** @type {Record<string, string>} */
  const looks = { "+": "added", "-": "removed", "@": "dim" };
  return element("div", "patch", ...lines.map((line) => element("div", looks[line[0] ?? ""] ?? "", line)));
}

/** @param {string} state */
export function mark(state) {
  /** @type {Record<string, string>} */
  const marks = {
    working: "●",
    waiting: "?",
    paused: "‖",
    done: "✓",
    error: "✗",
    stopped: "■",
    pending: "○",
    warning: "!",
  };
  if (!marks[state]) return undefined;
  return Object.assign(element("span", `mark ${state}`, marks[state]), { role: "img", ariaLabel: state });
}
