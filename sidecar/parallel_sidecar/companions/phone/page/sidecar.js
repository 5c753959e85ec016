// The calls to the sidecar, and the secrets that they carry.

/** @import { Entry, MessageView, PromptView, View } from "protocol" */
/**
 * @typedef {{ workspace: string, paired: boolean, reading: string[] }} About
 * @typedef {{ counts: string, prompts: PromptView[] }} State
 * @typedef {{ about?: About, state?: State, view?: View, entries?: Entry[] }} News
 */

const DEVICE = "parallel.device";
const LINK = "parallel.link";
/** The sidecar sends something at least twice in this time. */
const SILENCE_MILLISECONDS = 50_000;

export class Refused extends Error {
  /**
   * @param {number} status
   * @param {string} text
   */
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/** Takes the token out of the address bar, from where it would be shared with a picture or a bookmark. */
export function takeToken() {
  const token = /^#([\w-]+)/.exec(location.hash)?.[1];
  if (!token) return;
  localStorage.setItem(LINK, token);
  history.replaceState(history.state, "", location.pathname);
}

/** Returns whether there was a device's secret to forget. */
export function unpair() {
  const wasPaired = localStorage.getItem(DEVICE) !== null;
  localStorage.removeItem(DEVICE);
  return wasPaired;
}

/**
 * @param {string} pin
 * @param {string} name
 */
export async function pair(pin, name) {
  /** @type {{ secret: string }} */
  const { secret } = await (await call("pair", { pin, name })).json();
  localStorage.setItem(DEVICE, secret);
}

/**
 * Resolves to the sidecar's receipt.
 * @param {string} line
 */
export async function act(line) {
  /** @type {MessageView} */
  const view = await (await call("act", { line })).json();
  if (view.level === "error") throw new Refused(200, view.text);
  return view.text;
}

/**
 * Settles when the stream ends.
 * @param {string} line
 * @param {AbortController} stream
 * @param {(news: News) => void} hear
 */
export async function watch(line, stream, hear) {
  const { body } = await call("watch", { line }, stream.signal);
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  while (reader) {
    const silence = setTimeout(() => stream.abort(), SILENCE_MILLISECONDS);
    const { value } = await reader.read().finally(() => clearTimeout(silence));
    if (value === undefined || stream.signal.aborted) return;
    const messages = (unread + value).split("\n\n");
    unread = messages.pop() ?? "";
    for (const message of messages) hear(JSON.parse(message.slice("data: ".length)));
  }
}

/** @param {unknown} error */
export function cause(error) {
  return error instanceof Refused ? error.message : "The sidecar cannot be reached.";
}

/**
 * @param {string} name
 * @param {object} fields
 * @param {AbortSignal} [signal]
 */
async function call(name, fields, signal) {
  const secret = localStorage.getItem(DEVICE) ?? localStorage.getItem(LINK) ?? "";
  const headers = { Authorization: `Bearer ${secret}`, "Content-Type": "application/json" };
  const body = JSON.stringify(fields);
  const response = await fetch(`api/${name}`, { method: "POST", headers, body, signal });
  if (response.ok) return response;
  // These come from a tunnel, with a page of its own.
  if (response.status >= 500) throw new Error(response.statusText);
  const text = response.status === 413 ? "That is longer than 64 KiB, the limit." : await response.text();
  throw new Refused(response.status, text);
}
