import { spawn } from "node:child_process";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import type { Cursors } from "../buffers/cursors";
import { deliver } from "../buffers/delivery";
import { watchUnmodified } from "../buffers/unmodified";
import { forwardProblems } from "../file/problems";
import { storedKeys } from "../keys";
import { messageOf, notify, reporting } from "../notify";
import type * as wire from "../protocol";
import type { Members } from "./checkouts";
import { Client, RUN } from "./client";
import type { News } from "./news";
import { findProgram, isServed } from "./program";
import { compareReleases, Mismatch } from "./release";

const CRASHED = 1;
const RECONNECTIONS = 3;
const CRASH_MEMORY_MILLISECONDS = 180_000;

/** A checkout's workspace folders and their connection, which is made on first use or when a sidecar serves it. */
export class Folder {
  /** Absent while there is no connection. */
  state: wire.TeamState | undefined;
  private connection: Promise<Client> | undefined;
  private crashes: number[] = [];
  private looks = 0;
  private warned: string | undefined;
  private isClosed = false;

  constructor(
    readonly members: Members,
    private readonly log: vscode.LogOutputChannel,
    private readonly news: News,
    private readonly cursors: Cursors,
    private readonly secrets: vscode.SecretStorage,
  ) {}

  get name(): string {
    return this.members.map(({ name }) => name).join(", ");
  }

  get id(): string {
    return this.members[0].uri.toString();
  }

  async run(line: string, ...remarks: object[]): Promise<wire.View> {
    const client = await this.connect();
    return (await client.sendRequest(lsp.ExecuteCommandRequest.type, {
      command: RUN,
      arguments: [line, ...remarks],
    })) as wire.View;
  }

  /** For a view that keeps itself live, which must not start the sidecar that has just left. */
  async fetch(line: string): Promise<wire.View | undefined> {
    return this.state && this.run(line, { refresh: true }).catch(() => undefined);
  }

  async complete(line: string): Promise<wire.Completion[]> {
    const client = await this.connect();
    return (await client.sendRequest<wire.Completions>("parallel/complete", { line })).items;
  }

  /** Each look starts a process, so the calls that come during one share the next. */
  async attachIfRunning(): Promise<void> {
    if (this.looks++) return;
    try {
      for (let done = 0; done < this.looks && !this.connection;) {
        done = this.looks;
        if (await isServed(findProgram(), this.members[0].uri.fsPath)) await this.connect();
      }
    } catch (error) {
      // The user asked for nothing, but must know if agents are at work that cannot see unsaved text.
      if (error instanceof Mismatch) this.warnOnce(error.message);
      this.log.info(`${this.name}: ${messageOf(error)}`);
    } finally {
      this.looks = 0;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    try {
      await (await this.connection)?.dispose();
    } catch (error) {
      this.log.warn(`${this.name}: ${messageOf(error)}`);
    }
  }

  private connect(): Promise<Client> {
    if (this.isClosed) return Promise.reject(new Error(`${this.name} has left the workspace.`));
    if (this.connection) return this.connection;
    const forget = () => {
      if (this.connection !== connection) return;
      this.connection = undefined;
      this.setState(undefined);
    };
    const connection: Promise<Client> = this.start(forget);
    connection.catch(forget);
    return (this.connection = connection);
  }

  private async start(onEnd: () => void): Promise<Client> {
    const program = findProgram();
    this.log.info(`${this.name}: connecting through ${program}`);
    const keys = await storedKeys(this.secrets);
    const relay = spawn(program, { cwd: this.members[0].uri.fsPath });
    relay.on("error", (error) => this.log.error(error));
    const exit = new Promise<number | null>((resolve) => relay.on("close", resolve));
    const client = new Client(relay, this.members, this.log, keys);
    this.listen(client);
    try {
      await client.begin().catch((error: unknown) => {
        throw new Error(`${program} did not start: ${messageOf(error)}`, { cause: error });
      });
      this.warnOnce(compareReleases(client.initializeResult));
    } catch (error) {
      relay.kill();
      throw error;
    }
    const unmodified = watchUnmodified(({ uri, version }) => {
      client.redrawDiagnostics(uri);
      const params: wire.CleanParams = { uri: uri.toString(), version };
      client.sendNotification("parallel/clean", params).catch((error) => this.log.debug(messageOf(error)));
    });
    const problems = vscode.Disposable.from(...this.members.map((one) => forwardProblems(client, one)));
    void exit.then((code) => {
      unmodified.dispose();
      problems.dispose();
      onEnd();
      if (this.isClosed) return;
      // After a quiet end, a successor may have announced itself while this connection was still up.
      void (code === CRASHED || code === null ? this.recover() : this.attachIfRunning());
    });
    return client;
  }

  private listen(client: Client): void {
    const { news } = this;
    client.onRequest("parallel/apply", (params: wire.ApplyParams) => deliver(params, this.cursors));
    client.onRequest("parallel/secret", async ({ baseUrl, key }: wire.Secret): Promise<wire.Stored> => {
      await this.secrets.store(baseUrl, key);
      return { stored: true };
    });
    client.onNotification("parallel/terminal", (terminal: wire.Terminal) => news.terminal.fire(terminal));
    client.onNotification("parallel/state", (state: wire.TeamState) => this.setState(state));
    client.onNotification("parallel/document", (piece: wire.DocumentPiece) => news.piece.fire(piece));
    client.onNotification("parallel/marks", (marks: wire.Marks) =>
      news.marks.fire({ ...marks, folder: this }),
    );
    client.onNotification("parallel/reveal", (reveal: wire.Reveal) => news.reveal.fire(reveal));
    client.onNotification("parallel/ready", (ready: wire.Ready) =>
      news.ready.fire({ ...ready, folder: this }),
    );
    client.onNotification("parallel/ring", () => news.ring.fire());
    client.onNotification("parallel/timeline", (update: wire.TimelineUpdate) =>
      news.timeline.fire({ ...update, folder: this }),
    );
  }

  private async recover(): Promise<void> {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((at) => now - at < CRASH_MEMORY_MILLISECONDS), now];
    this.log.warn(`${this.name}: the sidecar crashed`);
    if (this.crashes.length > RECONNECTIONS) {
      const text = `The sidecar of ${this.name} keeps crashing. Its log is in ~/.parallel/workspaces.`;
      if (!(await notify("error", text, "Reconnect"))) return;
      this.crashes = [];
    }
    await reporting(async () => void (await this.connect()));
  }

  private warnOnce(text: string | undefined): void {
    if (text && text !== this.warned) void notify("warning", text);
    this.warned = text;
  }

  private setState(state: wire.TeamState | undefined): void {
    this.state = state;
    this.news.state.fire(this);
  }
}
