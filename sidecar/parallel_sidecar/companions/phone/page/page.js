// Shows one view at a time, and keeps it live.

import { element, part, visible } from "./elements.js";
import { ask } from "./form.js";
import { drawPrompts } from "./prompts.js";
import * as sidecar from "./sidecar.js";
import { Timeline } from "./timeline.js";
import { drawView } from "./views.js";

/** @import { Action, View } from "protocol" */

const RETRY_MILLISECONDS = 2000;
const NOTICE_MILLISECONDS = 4000;
const NEAR_THE_END_PIXELS = 80;

const main = part("main", HTMLElement);
const place = part("#view", HTMLElement);
const prompts = part("#prompts", HTMLElement);
const status = part("#status", HTMLElement);
const notice = part("#notice", HTMLElement);
const tabs = part("nav", HTMLElement);
const composer = part("#composer", HTMLFormElement);
const message = part("#message", HTMLTextAreaElement);
const send = part("#composer button", HTMLButtonElement);
const pair = part("#pair", HTMLButtonElement);

/** @type {sidecar.About | undefined} */
let about;
/** @type {sidecar.State} */
let state = { counts: "", prompts: [] };
/** @type {Timeline | undefined} */
let timeline;
/** @type {AbortController | undefined} */
let stream;
let line = "";
let noticeTimer = 0;
/** @type {Map<string, string>} What was typed and not sent, by its recipient. */
const drafts = new Map();

function start() {
  for (const tab of tabs.querySelectorAll("button")) tab.onclick = () => go(tab.dataset.line ?? "");
  pair.onclick = askForPin;
  composer.onsubmit = (event) => (event.preventDefault(), sendMessage());
  message.oninput = () => drafts.set(recipient(), message.value);
  notice.onclick = () => (notice.hidden = true);
  // A phone drops the connections of a page that is out of sight, often without telling it.
  document.onvisibilitychange = () => (document.hidden ? hangUp() : connect());
  window.onpopstate = arrive;
  arrive();
}

/** The line is never taken from the address, so a link cannot choose it. */
function arrive() {
  sidecar.takeToken();
  show(typeof history.state === "string" ? history.state : "/tasks");
}

/** @param {string} next */
function go(next) {
  if (next !== line) history.pushState(next, "");
  show(next);
}

/** @param {string} next */
function show(next) {
  line = next;
  clear("Loading…");
  for (const tab of tabs.querySelectorAll("button"))
    tab.ariaCurrent = tab.dataset.line === line.split(" ")[0] ? "page" : null;
  void connect();
}

/** @param {string} text */
function clear(text) {
  timeline = undefined;
  composer.hidden = true;
  place.replaceChildren(element("p", "empty", text));
  drawPrompts(prompts, [], take);
}

function hangUp() {
  stream?.abort();
  stream = undefined;
}

async function connect() {
  hangUp();
  const own = (stream = new AbortController());
  /** @type {unknown} */
  const failure = await sidecar.watch(line, own, hear).catch((error) => error);
  if (own !== stream) return;
  if (failure instanceof sidecar.Refused && failure.status !== 429) return shutOut(failure);
  status.textContent = failure instanceof sidecar.Refused ? failure.message : "Not connected. Trying again…";
  status.className = "error";
  // A stream that was ended on purpose is asked for again at once, to learn why.
  setTimeout(() => own === stream && connect(), failure ? RETRY_MILLISECONDS : RETRY_MILLISECONDS / 10);
}

/** @param {sidecar.Refused} refusal */
function shutOut({ status: code, message: text }) {
  clear(text);
  if (code !== 401) return;
  tabs.hidden = pair.hidden = true;
  status.textContent = "";
  if (!sidecar.unpair()) return;
  tell("This device is no longer paired.", "error");
  void connect();
}

/** @param {sidecar.News} news */
function hear(news) {
  const wasAtTheEnd = main.scrollHeight - main.scrollTop - main.clientHeight < NEAR_THE_END_PIXELS;
  about = news.about ?? about;
  state = news.state ?? state;
  if (news.view) draw(news.view);
  if (news.entries) timeline?.add(news.entries);
  if (!news.about) drawWaiting();
  drawFrame();
  if (timeline && (wasAtTheEnd || news.view)) main.scrollTop = main.scrollHeight;
}

/** @param {View} view */
function draw(view) {
  timeline = view.kind === "timeline" ? new Timeline(view) : undefined;
  composer.hidden = !timeline || !about?.paired;
  message.placeholder = message.ariaLabel = `Message to ${timeline?.agent ?? "all at work"}`;
  message.value = drafts.get(recipient()) ?? "";
  if (line.startsWith("/prompts")) place.replaceChildren();
  else place.replaceChildren(...(timeline?.nodes ?? drawView(view, take)));
}

function drawWaiting() {
  const isTheirTab = line.startsWith("/prompts");
  const here = state.prompts.filter(
    ({ agent }) => isTheirTab || (timeline && (timeline.agent ?? agent) === agent),
  );
  drawPrompts(prompts, here, take);
  if (isTheirTab) place.replaceChildren(here.length ? "" : element("p", "empty", "Nothing waits for you."));
}

function drawFrame() {
  const name = visible(about?.workspace ?? "");
  const waiting = state.prompts.length;
  part("#workspace", HTMLElement).textContent = name;
  part("#waiting", HTMLElement).textContent = waiting ? String(waiting) : "";
  document.title = `${waiting ? `(${waiting}) ` : ""}${name} · Parallel`;
  status.textContent = [state.counts, !about?.paired && "read only"].filter(Boolean).join(" · ");
  status.className = "";
  tabs.hidden = false;
  pair.hidden = Boolean(about?.paired);
}

/** @param {Action} action */
async function take({ command, input }) {
  const isReading = about?.reading.includes(command.slice(1).split(" ")[0] ?? "");
  const run = async (/** @type {string} */ whole) => (isReading ? go(whole) : tell(await sidecar.act(whole)));
  if (!input) return run(command).catch(complain);
  const field = Object.assign(element("textarea", ""), { rows: 4, required: true });
  const fields = [element("label", "", input, field)];
  ask(isReading ? "Show" : "Send", fields, () => run(`${command} ${field.value.trim()}`));
}

function recipient() {
  return timeline?.agent ?? "all";
}

async function sendMessage() {
  const [to, text] = [recipient(), message.value];
  send.disabled = true;
  try {
    tell(await sidecar.act(`/send ${to} ${text}`));
    if (drafts.get(to) === text) drafts.delete(to);
    message.value = drafts.get(recipient()) ?? "";
  } catch (error) {
    complain(error);
  }
  send.disabled = false;
}

function askForPin() {
  const pin = element("input", "");
  Object.assign(pin, { inputMode: "numeric", autocomplete: "one-time-code", required: true });
  const name = Object.assign(element("input", ""), { value: "Phone", maxLength: 40 });
  const fields = [
    element("p", "", "Run ", element("code", "", "/phone pair"), " in your editor, and type what it shows."),
    element("label", "", "PIN", pin),
    element("label", "", "Name of this device", name),
  ];
  ask("Pair", fields, async () => {
    await sidecar.pair(pin.value, name.value);
    void connect();
  });
}

/** @param {unknown} error */
function complain(error) {
  tell(sidecar.cause(error), "error");
}

/**
 * A failure stays until it is pressed.
 * @param {string} text
 */
function tell(text, look = "") {
  Object.assign(notice, { textContent: visible(text), className: look, hidden: false });
  clearTimeout(noticeTimer);
  if (!look) noticeTimer = setTimeout(() => (notice.hidden = true), NOTICE_MILLISECONDS);
}

start();
