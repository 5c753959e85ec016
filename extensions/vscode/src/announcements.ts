import * as vscode from "vscode";
import { offer } from "./notify";
import type { Action, AgentSummary, PromptView, TeamState } from "./protocol";
import { isOn } from "./settings";
import type { Folder } from "./sidecar/folder";
import type { Folders } from "./sidecar/folders";
import type { Views } from "./views/views";

/** Notifies of new prompts, and of agents that finish or fail. */
export function announce(folders: Folders, views: Views): vscode.Disposable {
  const connected = new Set<Folder>();
  // Folders of one repository share a sidecar, so the same news can come several times.
  const told = new Set<string>();
  const isNews = (key: string) => !told.has(key) && Boolean(told.add(key));

  return folders.onState((folder) => {
    const { state } = folder;
    if (!state) return void connected.delete(folder);
    const where = folders.all.length > 1 ? `${folder.name}: ` : "";
    for (const prompt of state.prompts) {
      if (isNews(promptKey(prompt, state))) void announcePrompt(views, folder, where, prompt);
    }
    for (const agent of state.agents.filter(hasEnded)) {
      // What had ended before the connection began is history.
      if (isNews(`ended ${agent.startedAt} ${agent.endedAt}`) && connected.has(folder) && !agent.announced) {
        void announceEnd(views, folder, where, agent);
      }
    }
    connected.add(folder);
  });
}

function hasEnded({ state }: AgentSummary): boolean {
  return state === "done" || state === "error";
}

/** A prompt's number is unique only in its sidecar. */
function promptKey(prompt: PromptView, state: TeamState): string {
  return `prompt ${prompt.id} ${state.agents.find(({ alias }) => alias === prompt.agent)?.startedAt}`;
}

async function announcePrompt(
  views: Views,
  folder: Folder,
  where: string,
  prompt: PromptView,
): Promise<void> {
  // A notification cuts long text and joins lines, and nobody should approve what they could not read.
  const fits = prompt.body.length <= 200 && !prompt.body.includes("\n");
  const show = { title: "Show", command: `/prompts ${prompt.id}` };
  const actions = fits && prompt.actions.length <= 3 ? [...prompt.actions, show] : [show];
  const fallback = prompt.deadline ? ` (Unanswered, it takes “${prompt.recommended}”.)` : "";
  const text = where + prompt.title + (fits ? `: ${prompt.body}` : "") + fallback;
  const action = await offer("warning", text, actions);
  if (action) await views.act(folder, action);
}

async function announceEnd(views: Views, folder: Folder, where: string, agent: AgentSummary): Promise<void> {
  if (agent.state === "done" && !isOn("notifyWhenFinished")) return;
  const said = (what: string) =>
    `${where}${agent.label} has ${what}${agent.detail ? `: ${agent.detail}` : "."}`;
  const timeline = { title: "Timeline", command: `/timeline ${agent.alias}` };
  const pressed = await (agent.state === "done"
    ? offer(agent.verified === false ? "warning" : "info", said(finished(agent)), [timeline, resultOf(agent)])
    : offer("error", said("failed"), [timeline, { title: "Resume", command: `/resume ${agent.alias}` }]));
  if (pressed) await views.run(folder, pressed.command);
}

function finished({ verified }: AgentSummary): string {
  if (verified === undefined) return "finished";
  return verified ? "finished, verified" : "finished, not verified";
}

/** A reviewer and a lead change no file themselves. */
function resultOf({ alias, role }: AgentSummary): Action {
  if (role === "reviewer") return { title: "Report", command: `/rating ${alias}` };
  return { title: "Diff", command: `/diff ${role === "lead" ? "all" : alias}` };
}
