import * as vscode from "vscode";
import { countdown } from "./clock";
import { withoutIcons } from "./notify";
import type { TeamState } from "./protocol";
import { RUN } from "./sidecar/client";
import type { Folders } from "./sidecar/folders";

/** Counts the agents that work and wait, and leads to the next that waits. */
export class StatusItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("team", vscode.StatusBarAlignment.Left);
  private readonly watch: vscode.Disposable;
  private drawn = "";
  private tick: NodeJS.Timeout | undefined;

  constructor(private readonly folders: Folders) {
    this.item.name = "Parallel";
    this.item.tooltip = "Parallel: go to what waits";
    this.watch = vscode.Disposable.from(
      folders.onState(() => this.draw()),
      // An extension cannot play a sound, except in a webview.
      folders.onRing(() => vscode.window.setStatusBarMessage("$(unmute) Parallel rings", 3000)),
    );
  }

  dispose(): void {
    clearTimeout(this.tick);
    this.watch.dispose();
    this.item.dispose();
  }

  private draw(): void {
    clearTimeout(this.tick);
    const connected = this.folders.all.filter(({ state }) => state);
    if (connected.length === 0) {
      this.drawn = "";
      return this.item.hide();
    }
    const states = connected.flatMap(({ state }) => state ?? []);
    const waiting = connected.find(({ state }) => state?.prompts.length);
    const deadlines = states.flatMap(({ prompts }) => prompts.flatMap(({ deadline }) => deadline ?? []));
    const following = states.find((state) => state.following)?.following;
    const parts = [
      counts(states) || "Parallel",
      deadlines.length > 0 && `default answer in ${countdown(Math.min(...deadlines))}`,
      following && `following ${following}`,
    ];
    if (deadlines.length) this.tick = setTimeout(() => this.draw(), 1000);
    const text = `$(${waiting ? "bell-dot" : "organization"}) ${withoutIcons(parts.filter(Boolean).join(" · "))}`;
    const target = (waiting ?? connected[0])?.id;
    if (this.drawn === text + target) return;
    this.drawn = text + target;
    this.item.text = text;
    this.item.backgroundColor = waiting && new vscode.ThemeColor("statusBarItem.warningBackground");
    this.item.command = { title: "Go", command: RUN, arguments: ["/waiting", target] };
    this.item.show();
  }
}

/** Worktrees of one repository share a team, which counts once. */
function counts(states: TeamState[]): string {
  const teams = new Map(states.map((state) => [state.agents[0]?.startedAt, state.counts]));
  return [...teams.values()].filter(Boolean).join(" | ");
}
