// Generated from docs/protocol.schema.json by `npm run generate`.

export type AnyShape =
  | Accounted
  | Action
  | AgentStarted
  | AgentSummary
  | ApplyParams
  | ApplyResult
  | ArenaBegun
  | ArgumentInfo
  | Attachment
  | AutocommitSet
  | BabysitPushed
  | BabysitStuck
  | BabysitSwitched
  | BabysitTried
  | BaseChanged
  | Brief
  | BriefSet
  | Briefed
  | CallParams
  | Card
  | CardFollowed
  | CardSet
  | CardStarted
  | ChangedDefinition
  | CheckRan
  | Checked
  | Choice
  | Claimed
  | CleanParams
  | Cleared
  | ClientOptions
  | ClosingFailed
  | CommandInfo
  | Commands
  | CommentAdded
  | CommentsClosed
  | CommitMade
  | Compacted
  | Comparison
  | CompleteParams
  | Completion
  | Completions
  | ConflictClosed
  | ConflictOpened
  | Connected
  | ContenderMeasured
  | ContenderRated
  | ContractSet
  | DefinitionsChanged
  | Diagram
  | DiffFile
  | DiffHunk
  | DiffView
  | DocumentParams
  | DocumentPiece
  | DocumentView
  | DoubtsAccepted
  | Edge
  | Entrant
  | Entry
  | ErrandSummary
  | EventParams
  | FileChanged
  | FileSettled
  | Finding
  | FindingsClosed
  | FolderLost
  | Graph
  | Highlight
  | HunkKept
  | Input
  | LineEdit
  | ListView
  | Location
  | LooseEndsSet
  | MapChanged
  | Mark
  | Marks
  | MergeBegun
  | MessageView
  | Node
  | NotePosted
  | PlanApproved
  | Post
  | Problem
  | ProblemsParams
  | PromptClosed
  | PromptOpened
  | PromptView
  | Pruned
  | PullRequestDrafted
  | PullRequestSeen
  | PullRequestTakenIn
  | Quote
  | Rated
  | Ready
  | Redone
  | Ref
  | Remark
  | Replied
  | Reveal
  | ReviewBegun
  | ReviewedFile
  | Row
  | Score
  | ScriptRan
  | Secret
  | SentBack
  | ServerDetails
  | SessionEntered
  | SessionSaved
  | Sides
  | Span
  | Spent
  | StateChanged
  | StatusSet
  | Steered
  | Step
  | StepView
  | StepsSet
  | Stop
  | Stored
  | Streamed
  | Subject
  | TaskRenamed
  | TaskSeen
  | TaskShelved
  | TaskStarted
  | TasksApproved
  | TeamState
  | TeamTask
  | Terminal
  | Thread1
  | ThreadAnswered
  | ThreadOpened
  | TimelineUpdate
  | TimelineView
  | Told
  | ToolCall
  | ToolFinished
  | ToolResult
  | ToolStarted
  | Tools
  | ToolsParams
  | Tour
  | TourMade
  | TourMoved
  | TourSaved
  | TourView
  | Undone
  | Usage
  | Verified
  | Warned
  | WorktreeAdded
  | WorktreeClosed
  | WorktreeRemoved
  | WorktreeRestored
  | View;
/**
 * @minItems 5
 * @maxItems 6
 */
export type Span =
  [unknown, unknown, unknown, unknown, unknown] | [unknown, unknown, unknown, unknown, unknown, unknown];
export type View =
  MessageView | ListView | DocumentView | DiffView | PromptView | StepView | TimelineView | TourView;

export interface Accounted {
  accounted: boolean;
}
export interface Action {
  title: string;
  /**
   * A command line for `parallel.run`.
   */
  command: string;
  /**
   * If present, ask for a text with this label, and add it to the command line after a space.
   */
  input?: string;
}
export interface AgentStarted {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "agent-started";
  name: string;
  tree: string;
  mode: "task" | "ask" | "plan";
  task: string;
  /**
   * What goes along with the task: a selection, a problem, an issue, skills, a specialist's role.
   */
  context: string;
  model: string;
  /**
   * Whether the human chose the model for this agent. If not, it follows the settings when continued.
   */
  pinned: boolean;
  effort: string;
  images: Attachment[];
  /**
   * Such as `reviewer`. An agent with a role stands apart: its only news is contracts and notes to it.
   */
  role: string;
  /**
   * The optional tools that were on when it started.
   */
  extraTools: string[];
  /**
   * Only an external agent has one.
   */
  level?: "guarded" | "watched";
  /**
   * The agent that started it with `create_task`.
   */
  parent: string;
}
export interface Attachment {
  name: string;
  mediaType: string;
  /**
   * Its SHA-256.
   */
  content: string;
  /**
   * The one that the human agreed to send it to. No other gets it.
   */
  server: string;
}
export interface AgentSummary {
  alias: string;
  name: string;
  label: string;
  /**
   * Such as `reviewer`, for an agent that stands apart from the team.
   */
  role?: string;
  state: "working" | "waiting" | "paused" | "done" | "error" | "stopped";
  /**
   * From 0 to 5; the client picks the hue.
   */
  colour: number;
  task: string;
  /**
   * What it is doing or, once it has ended, its result. Both are cut to one line.
   */
  detail: string;
  /**
   * Model, steps, context used and cost.
   */
  headline: string;
  /**
   * Once it has ended, if there was anything to check.
   */
  verified?: boolean;
  startedAt: number;
  endedAt?: number;
  /**
   * Its end needs no notice, since `parallel/ready` tells of the review or tour that it worked for.
   */
  announced: boolean;
  /**
   * Absolute paths of files and folders.
   */
  claims: string[];
}
export interface ApplyParams {
  uri: string;
  /**
   * Of the buffer's lines in UTF-8, joined by LF, without a final line end.
   */
  sha256: string;
  /**
   * In order, never adjacent, and all in the lines as they are before the first.
   */
  edits: LineEdit[];
  /**
   * The buffer is clean but has not reloaded by itself, so the client must bring it up to date.
   */
  force: boolean;
}
export interface LineEdit {
  start: number;
  end: number;
  lines: string[];
}
export interface ApplyResult {
  outcome: "applied" | "reloading" | "refused";
}
export interface ArenaBegun {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "arena-begun";
  arena: number;
  prompt: string;
  entrants: Entrant[];
}
export interface Entrant {
  /**
   * Its worktree's name.
   */
  task: string;
  tree: string;
  model: string;
}
export interface ArgumentInfo {
  name: string;
  kind: "text" | "agent" | "choice" | "place" | "number";
  required: boolean;
  /**
   * Whether a menu should ask for it. If not, it is for those who type the command.
   */
  asked: boolean;
  help: string;
}
export interface AutocommitSet {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "autocommit-set";
  enabled: boolean;
}
export interface BabysitPushed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "babysit-pushed";
}
export interface BabysitStuck {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "babysit-stuck";
  problem: string;
}
export interface BabysitSwitched {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "babysit-switched";
  isOn: boolean;
}
export interface BabysitTried {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "babysit-tried";
  head: string;
  /**
   * The agent that got the logs or the conflicts. Empty if the base merged cleanly.
   */
  fixer: string;
}
export interface BaseChanged {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "base-changed";
  base: string;
}
export interface Brief {
  goal: string;
  step: string;
  needs: string;
}
/**
 * With neither field, the agent's brief is withdrawn.
 */
export interface BriefSet {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "brief-set";
  brief?: Brief;
  problem: string;
}
/**
 * The start of a conversation.
 */
export interface Briefed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "briefed";
  system: string;
  text: string;
  /**
   * How many of the human's messages the text passes on.
   */
  steering: number;
}
export interface CallParams {
  name: string;
  arguments: {
    [k: string]: unknown;
  };
  /**
   * The name to join under.
   */
  client: string;
}
export interface Card {
  title: string;
  /**
   * Its role in the tour, in a word or two.
   */
  label: string;
  tone: "neutral" | "important" | "risk" | "uncertainty" | "mechanical";
  form?: "takeaway" | "comparison" | "flow";
  /**
   * What the card answers, if it is an answer.
   */
  question: string;
  /**
   * What might be asked next.
   */
  questions: string[];
  diagram?: Diagram;
  comparison?: Comparison;
  /**
   * Markdown, as are the notes. All else is one line of text.
   */
  body: string;
  points: string[];
  notes: string;
  /**
   * A quotation from the subject.
   */
  source: string;
  why: string;
  refs: Ref[];
  authors: string[];
  children: Card[];
}
export interface Diagram {
  kind: "text" | "mermaid";
  source: string;
}
export interface Comparison {
  /**
   * @minItems 2
   * @maxItems 2
   */
  headers: [unknown, unknown];
  rows: [unknown, unknown][];
}
export interface Ref {
  /**
   * Relative to the tree.
   */
  path: string;
  /**
   * From one.
   */
  line?: number;
  endLine?: number;
  quote?: Quote;
}
/**
 * Some lines as they were when they were shown.
 */
export interface Quote {
  /**
   * Zero-based.
   */
  start: number;
  /**
   * Each line after a space or `+`, with the removed ones among them after `-`.
   */
  marked: string[];
  before: string[];
  /**
   * The neighbours tell lines apart that occur more than once.
   */
  after: string[];
}
/**
 * The file has caught up with the task.
 */
export interface CardFollowed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "card-followed";
  alias: string;
  stage: "doing" | "review" | "done" | "dropped";
  /**
   * When the task last finished.
   */
  since: number;
}
/**
 * An answer was begun or finished.
 */
export interface CardSet {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "card-set";
  tour: number;
  card: number[];
  content: Card;
}
export interface CardStarted {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "card-started";
  /**
   * The agent that was started. It is not `agent`, since the card may outlast that one's events.
   */
  alias: string;
  worktree: string;
  /**
   * The one that holds the file.
   */
  tree: string;
  /**
   * Finds the card until it is marked.
   */
  key: string;
  /**
   * The card's mark, if its branch does not tell it from others.
   */
  blockId: string;
  /**
   * Empty if another card has it too. This and the next find a card that has lost its mark.
   */
  title: string;
  /**
   * A hash of its description and checklist.
   */
  body: string;
  column: string;
  /**
   * The agent that the card followed until now.
   */
  replaces: string;
}
export interface ChangedDefinition {
  /**
   * The definition, in a form that only the sidecar reads.
   */
  was: string;
  /**
   * Empty if it is not worth telling.
   */
  summary: string;
  /**
   * A guess.
   */
  renamedTo: string;
}
export interface CheckRan {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "check-ran";
  tree: string;
  command: string;
  passed: boolean;
  output: string;
  /**
   * Whose changes the scratch copy lacked, or `nobody`, if it did not run in the tree.
   */
  without: string;
}
/**
 * A command that the human picked was run for a reviewer.
 */
export interface Checked {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "checked";
  command: string;
  passed: boolean;
  ending: string;
  output: string;
}
export interface Choice {
  value: string;
  title: string;
  detail: string;
}
export interface Claimed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "claimed";
  tree: string;
  paths: string[];
}
export interface CleanParams {
  uri: string;
  version: number;
}
export interface Cleared {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "cleared";
  agents: string[];
}
/**
 * The `initializationOptions`. A client that sends none gets everything through standard LSP.
 */
export interface ClientOptions {
  /**
   * The client draws views and prompts itself.
   */
  views?: boolean;
  /**
   * The client answers `parallel/apply`, sends `parallel/clean`, and draws `parallel/marks`.
   */
  apply?: boolean;
  /**
   * The editor reloads a file as one edit, which displaces a cursor that lies between two changes.
   */
  sweeps?: boolean;
  /**
   * Send `parallel/event`.
   */
  events?: boolean;
  /**
   * Send `parallel/timeline`.
   */
  timeline?: boolean;
  /**
   * A short-lived client: it shares its approval mode with the others of its kind.
   */
  terminal?: boolean;
  /**
   * No human will answer, and the client's agents stop when it leaves.
   */
  headless?: boolean;
  /**
   * The agents that this client starts run commands without asking.
   */
  yolo?: boolean;
  /**
   * The client draws `step` views.
   */
  steps?: boolean;
  /**
   * The client stays open in a terminal, and is offered the commands that only make sense there.
   */
  hub?: boolean;
  /**
   * The client opens a terminal on `parallel/terminal`.
   */
  terminals?: boolean;
  /**
   * If present, the client answers `parallel/secret`, and these are the keys that it holds, by base URL.
   */
  secrets?: {
    [k: string]: string;
  };
  /**
   * For `/doctor`: what the client is, and the release of Parallel that it came from.
   */
  name?: string;
  version?: string;
}
export interface ClosingFailed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "closing-failed";
  /**
   * Empty once that has been dealt with.
   */
  problem: string;
}
export interface CommandInfo {
  name: string;
  aliases: string[];
  title: string;
  summary: string;
  usage: string;
  arguments: ArgumentInfo[];
  group: string;
  hubOnly: boolean;
}
export interface Commands {
  commands: CommandInfo[];
}
/**
 * The human's remark on some lines, which waits to be sent. The event's `seq` is its number.
 */
export interface CommentAdded {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "comment-added";
  tree: string;
  path: string;
  quote: Quote;
  text: string;
  /**
   * The agents that wrote the lines.
   */
  to: string[];
}
/**
 * They were sent or dropped.
 */
export interface CommentsClosed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "comments-closed";
  comments: number[];
}
export interface CommitMade {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "commit-made";
  commit: string;
  files: string[];
  /**
   * What the agent had left undone at that time.
   */
  looseEnds: string[];
}
/**
 * `text` replaces the conversation, but for its last exchange, whose results are cut to `clip`.
 */
export interface Compacted {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "compacted";
  text: string;
  clip: number;
  usage: Usage;
}
export interface Usage {
  /**
   * All of the prompt, cached or not.
   */
  tokensIn: number;
  tokensCached: number;
  /**
   * The part of the prompt that was written to the provider's cache, where that has its own price.
   */
  tokensWritten: number;
  tokensOut: number;
  cost?: number;
}
export interface CompleteParams {
  /**
   * The command line up to the cursor.
   */
  line: string;
}
export interface Completion {
  /**
   * Replaces the line's last word.
   */
  text: string;
  detail: string;
}
export interface Completions {
  items: Completion[];
  /**
   * The line holds a provider's key, so it belongs in no history.
   */
  hasKey: boolean;
}
export interface ConflictClosed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "conflict-closed";
  conflict: number;
  outcome: string;
}
/**
 * A change was not applied. The event's `seq` is the conflict's number.
 */
export interface ConflictOpened {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "conflict-opened";
  tree: string;
  path: string;
  cause: "stale" | "deleted" | "unsaved" | "typed-over" | "wiped";
  step: number;
  start: number;
  end: number;
  /**
   * Whose lines were in the way.
   */
  others: string[];
  /**
   * The content that the change was made from.
   */
  base?: string;
  /**
   * What it would have left; absent for a deletion. For `wiped`, the content with the lines back.
   */
  refused?: string;
  /**
   * For `wiped`, the `seq` of the change that did it.
   */
  change: number;
}
/**
 * An external agent's program is ready, or has turned out to be less guarded than was thought.
 */
export interface Connected {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "connected";
  level: "guarded" | "watched";
  /**
   * The program's own name for the conversation, with which it can be continued.
   */
  session: string;
}
/**
 * Its work as it stands, committed or not, is the difference between two commits.
 */
export interface ContenderMeasured {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "contender-measured";
  task: string;
  base: string;
  commit: string;
  /**
   * The id of that commit's tree.
   */
  content: string;
  files: number;
  added: number;
  removed: number;
  /**
   * Its worktree has been removed.
   */
  isFinal: boolean;
}
export interface ContenderRated {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "contender-rated";
  task: string;
  stars: number;
}
/**
 * Without a text it is removed. An empty `agent` or `check_by` is the human.
 */
export interface ContractSet {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "contract-set";
  tree: string;
  name: string;
  text: string;
  check: string;
  checkBy: string;
  paths: string[];
}
/**
 * A file lost some definitions, or they take other parameters. It follows the change by a moment.
 */
export interface DefinitionsChanged {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "definitions-changed";
  tree: string;
  path: string;
  author: string;
  isDeleted: boolean;
  changes: ChangedDefinition[];
}
export interface DiffFile {
  path: string;
  file: string;
  status: "added" | "changed" | "deleted" | "renamed";
  oldPath?: string;
  /**
   * `file:first-last@shown` is a place in this diff, on the new side or, for a deleted file, the old.
   */
  shown: string;
  /**
   * Such as "82% covered".
   */
  coverage?: string;
  hunks: DiffHunk[];
  /**
   * Why hunks are missing: the file is binary, secret or too large.
   */
  note: string;
  /**
   * For a client with a diff editor of its own.
   */
  actions: Action[];
}
export interface DiffHunk {
  header: string;
  /**
   * The first changed line in today's file, zero-based.
   */
  line: number;
  authors: string[];
  /**
   * Each starts with a space, `+` or `-`.
   */
  lines: string[];
  kept: boolean;
  /**
   * The added lines that no test ran, as indexes of `lines`.
   */
  uncovered: number[];
  actions: Action[];
}
export interface DiffView {
  /**
   * The facts behind the view, as `prl COMMAND --json` prints them.
   */
  data?: {
    [k: string]: unknown;
  };
  kind: "diff";
  title: string;
  files: DiffFile[];
  warnings: string[];
  sides?: Sides;
  /**
   * What to show in place of no files.
   */
  empty: string;
  actions: Action[];
  /**
   * The command line to run again after an action.
   */
  refresh?: string;
}
/**
 * Two whole texts of one file, for an editor's own diff.
 */
export interface Sides {
  file: string;
  line: number;
  left: string;
  leftTitle: string;
  /**
   * If absent, the file itself.
   */
  right?: string;
  rightTitle: string;
}
export interface DocumentParams {
  uri: string;
}
export interface DocumentPiece {
  stream: string;
  text: string;
  done: boolean;
  error?: string;
}
export interface DocumentView {
  /**
   * The facts behind the view, as `prl COMMAND --json` prints them.
   */
  data?: {
    [k: string]: unknown;
  };
  kind: "document";
  title: string;
  markdown: string;
  /**
   * If present, the rest arrives in `parallel/document` notifications with this id.
   */
  stream?: string;
  thread?: Thread;
  /**
   * The Markdown file that this shows. An editor opens its own live view of that instead.
   */
  file?: string;
  /**
   * The command line to run again after `parallel/state`, for a client that has no such view.
   */
  refresh?: string;
  /**
   * A QR code to draw above the text, black on white: lines of spaces, half blocks and full blocks.
   */
  qr?: string[];
  actions: Action[];
}
/**
 * The same text, in parts, for a client that can draw it at its lines.
 */
export interface Thread {
  /**
   * A later view with the same id replaces this one.
   */
  id: string;
  location: Location;
  /**
   * The line after the last.
   */
  end: number;
  /**
   * Who wrote the lines, and for what.
   */
  about: string;
  /**
   * A stream adds to the last.
   */
  posts: Post[];
  /**
   * Add a space and a follow-up question, and run it.
   */
  reply: string;
}
export interface Location {
  /**
   * An absolute path.
   */
  file: string;
  /**
   * Zero-based.
   */
  line: number;
}
export interface Post {
  by: "human" | "model";
  markdown: string;
}
/**
 * The human takes its work as it stands, in spite of these.
 */
export interface DoubtsAccepted {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "doubts-accepted";
  doubts: string[];
}
/**
 * A relation between two nodes, beside that of parent and child.
 */
export interface Edge {
  source: string;
  target: string;
  kind: "supports" | "challenges" | "fits";
}
/**
 * One item of a timeline. A later entry with the same id replaces it in place.
 */
export interface Entry {
  id: string;
  at: number;
  agent: string;
  kind:
    | "task"
    | "human"
    | "text"
    | "reasoning"
    | "tool"
    | "command"
    | "note"
    | "checklist"
    | "diff"
    | "warning"
    | "prompt"
    | "result"
    | "raw";
  title: string;
  body: string;
  state: "plain" | "working" | "waiting" | "paused" | "done" | "error" | "stopped" | "pending" | "warning";
  /**
   * Whether the body starts out hidden.
   */
  folded: boolean;
  location?: Location;
  /**
   * `append` adds `body` to the entry's body, and creates the entry if it is new.
   */
  update: "replace" | "append" | "remove";
}
export interface ErrandSummary {
  title: string;
  progress: string;
  /**
   * A command line.
   */
  cancel: string;
}
export interface EventParams {
  event:
    | AgentStarted
    | StateChanged
    | PlanApproved
    | Steered
    | Briefed
    | Told
    | Replied
    | Spent
    | ToolStarted
    | ToolFinished
    | Compacted
    | Connected
    | Warned
    | StatusSet
    | StepsSet
    | Claimed
    | NotePosted
    | FileChanged
    | DefinitionsChanged
    | FileSettled
    | FolderLost
    | HunkKept
    | ConflictOpened
    | ConflictClosed
    | PromptOpened
    | PromptClosed
    | Cleared
    | Undone
    | Redone
    | CommitMade
    | AutocommitSet
    | SessionEntered
    | SessionSaved
    | Pruned
    | CommentAdded
    | CommentsClosed
    | ThreadOpened
    | ThreadAnswered
    | TourMade
    | CardSet
    | TourMoved
    | TourSaved
    | LooseEndsSet
    | BriefSet
    | Checked
    | ReviewBegun
    | Rated
    | FindingsClosed
    | ContractSet
    | CheckRan
    | SentBack
    | Verified
    | TasksApproved
    | TaskStarted
    | WorktreeAdded
    | WorktreeRestored
    | DoubtsAccepted
    | BaseChanged
    | ScriptRan
    | MergeBegun
    | WorktreeClosed
    | WorktreeRemoved
    | ClosingFailed
    | PullRequestSeen
    | PullRequestDrafted
    | PullRequestTakenIn
    | BabysitSwitched
    | BabysitTried
    | BabysitPushed
    | BabysitStuck
    | TaskSeen
    | TaskShelved
    | TaskRenamed
    | CardStarted
    | CardFollowed
    | ArenaBegun
    | ContenderMeasured
    | ContenderRated
    | MapChanged
    | Streamed;
}
export interface StateChanged {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "state-changed";
  state: "working" | "waiting" | "paused" | "done" | "error" | "stopped";
  /**
   * What it waits for or, in a final state, its result.
   */
  detail: string;
  looseEnds: string[];
  /**
   * The sidecar ended under it, and the human has not yet said whether to restore it.
   */
  interrupted: boolean;
}
export interface PlanApproved {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "plan-approved";
}
/**
 * The human sent the agent a message.
 */
export interface Steered {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "steered";
  text: string;
  /**
   * Set if not the human sent it, but the agent that started this one.
   */
  by: string;
  images: Attachment[];
}
/**
 * Text was added to a conversation, as a user message or at the end of the last tool result.
 */
export interface Told {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "told";
  place: "message" | "result";
  text: string;
  steering: number;
}
export interface Replied {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "replied";
  step: number;
  model: string;
  text: string;
  reasoning: string;
  calls: ToolCall[];
  opaque: {
    [k: string]: unknown;
  };
  /**
   * The server that the opaque fields came from, and the only one that gets them back.
   */
  origin: string;
  usage: Usage;
  /**
   * A step of an external agent, whose usage comes with the end of its turn.
   */
  isMidway: boolean;
}
export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
  opaque: {
    [k: string]: unknown;
  };
}
/**
 * A model call that was no agent's step.
 */
export interface Spent {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "spent";
  purpose: string;
  model: string;
  usage: Usage;
}
export interface ToolStarted {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "tool-started";
  step: number;
  index: number;
  name: string;
  title: string;
  /**
   * The file that it reads, from `line` on.
   */
  path?: string;
  line: number;
}
export interface ToolFinished {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "tool-finished";
  step: number;
  index: number;
  name: string;
  title: string;
  ok: boolean;
  result: string;
}
export interface Warned {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "warned";
  text: string;
}
export interface StatusSet {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "status-set";
  status: string;
}
export interface StepsSet {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "steps-set";
  steps: Step[];
}
export interface Step {
  text: string;
  status: "pending" | "active" | "done";
}
export interface NotePosted {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "note-posted";
  /**
   * An alias, `all` or `user`.
   */
  to: string;
  text: string;
}
export interface FileChanged {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "file-changed";
  tree: string;
  path: string;
  author: "agent" | "human" | "program";
  step: number;
  /**
   * The SHA-256 of the content; absent where there was no file.
   */
  before?: string;
  after?: string;
  /**
   * Old start, old end, new start and new end, as zero-based, half-open lines.
   */
  hunks: [unknown, unknown, unknown, unknown][];
  merged: boolean;
  movedFrom?: string;
  /**
   * The agents whose commands were running, if the change bypassed the guard.
   */
  during: string[];
  /**
   * The step of each of those.
   */
  steps: {
    [k: string]: number;
  };
  /**
   * The permissions of a deleted file, if they were known.
   */
  mode?: number;
  /**
   * Whose lines it removed, in the old content.
   */
  displaced: Span[];
  /**
   * Lines that the change only brought back or reformatted, with the authors that they keep.
   */
  credits: Span[];
}
/**
 * The file was committed as it stands, so its lines need no author any more.
 */
export interface FileSettled {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "file-settled";
  tree: string;
  path: string;
  /**
   * That commit was taken back.
   */
  undone: boolean;
}
/**
 * A linked worktree's folder was deleted or moved. Its files went too, whoever seemed to delete them.
 */
export interface FolderLost {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "folder-lost";
  tree: string;
}
/**
 * The human has reviewed these lines.
 */
export interface HunkKept {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "hunk-kept";
  tree: string;
  path: string;
  start: number;
  end: number;
}
/**
 * Something needs the human. The event's `seq` is the prompt's number.
 */
export interface PromptOpened {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "prompt-opened";
  topic: "approval" | "question" | "plan" | "branch" | "conflict" | "restore" | "checks" | "deck";
  title: string;
  body: string;
  options: string[];
  recommended?: string;
  deadline?: number;
}
export interface PromptClosed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "prompt-closed";
  prompt: number;
  answer?: string;
}
export interface Undone {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "undone";
  tree: string;
  /**
   * The agent's changes that were taken back whole.
   */
  changes: number[];
  /**
   * The changes that did it.
   */
  made: number[];
  paths: string[];
}
export interface Redone {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "redone";
  undo: number;
  made: number[];
  paths: string[];
}
export interface SessionEntered {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "session-entered";
  session: number;
}
export interface SessionSaved {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "session-saved";
  name: string;
}
/**
 * These agents' events are about to be deleted.
 */
export interface Pruned {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "pruned";
  agents: string[];
}
export interface ThreadOpened {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "thread-opened";
  thread: number;
  tree: string;
  path: string;
  quote: Quote;
  authors: string[];
  /**
   * For the human.
   */
  about: string;
  /**
   * For the model: all that is known of how the lines were written.
   */
  record: string;
}
export interface ThreadAnswered {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "thread-answered";
  thread: number;
  question: string;
  answer: string;
}
export interface TourMade {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "tour-made";
  tour: number;
  tree: string;
  content: Tour;
  /**
   * What the model was shown, which questions about the cards draw on.
   */
  material: string;
}
export interface Tour {
  kind: "change" | "plan" | "file" | "document" | "agent" | "thinking";
  subject: string;
  /**
   * The file that it explains, if any.
   */
  source: string;
  omitted: string[];
  /**
   * What follows `/tour` or `/understand` to make it again.
   */
  command: string;
  /**
   * Of what it was made from.
   */
  fingerprint: string;
  cards: Card[];
}
export interface TourMoved {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "tour-moved";
  tour: number;
  card: number[];
}
export interface TourSaved {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "tour-saved";
  tour: number;
  file: string;
  /**
   * Its SHA-256.
   */
  content: string;
}
export interface LooseEndsSet {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "loose-ends-set";
  looseEnds: string[];
}
export interface ReviewBegun {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "review-begun";
  subject: Subject;
  files: {
    [k: string]: ReviewedFile;
  };
  omitted: string[];
  /**
   * What the reviewer is shown.
   */
  material: string;
}
/**
 * The change that is rated.
 */
export interface Subject {
  tree: string;
  /**
   * `uncommitted`, `branch` or an agent's alias.
   */
  scope: string;
  title: string;
  fingerprint: string;
}
export interface ReviewedFile {
  /**
   * The SHA-256 of the text that the diff's line numbers refer to.
   */
  content?: string;
  /**
   * Zero-based, half-open lines, and the agents that wrote there.
   */
  hunks: [unknown, unknown, unknown][];
}
/**
 * A reviewer's report, or an agent's rating of its own work.
 */
export interface Rated {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "rated";
  origin: "reviewer" | "self";
  subject: Subject;
  scores: Score[];
  findings: Finding[];
  verdict?: "APPROVE" | "REVISE" | "BLOCK";
  summary: string;
  risks: string[];
  /**
   * The tests and files that deserve the human's time.
   */
  attention: Remark[];
  omitted: string[];
}
export interface Score {
  label: string;
  score: number;
  why: string;
}
export interface Finding {
  text: string;
  path?: string;
  quote?: Quote1;
  /**
   * It named a place that does not exist, and that was dropped.
   */
  misplaced: boolean;
  /**
   * Its rater's alias and a number that is never used again, such as a3.1.
   */
  name: string;
  kind: "gap" | "extra" | "risk";
  /**
   * The agents that answer for it.
   */
  to: string[];
}
/**
 * Some lines as they were when they were shown.
 */
export interface Quote1 {
  /**
   * Zero-based.
   */
  start: number;
  /**
   * Each line after a space or `+`, with the removed ones among them after `-`.
   */
  marked: string[];
  before: string[];
  /**
   * The neighbours tell lines apart that occur more than once.
   */
  after: string[];
}
export interface Remark {
  text: string;
  path?: string;
  quote?: Quote2;
  /**
   * It named a place that does not exist, and that was dropped.
   */
  misplaced: boolean;
}
/**
 * Some lines as they were when they were shown.
 */
export interface Quote2 {
  /**
   * Zero-based.
   */
  start: number;
  /**
   * Each line after a space or `+`, with the removed ones among them after `-`.
   */
  marked: string[];
  before: string[];
  /**
   * The neighbours tell lines apart that occur more than once.
   */
  after: string[];
}
export interface FindingsClosed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "findings-closed";
  findings: string[];
  outcome: string;
}
/**
 * A check kept the agent from finishing.
 */
export interface SentBack {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "sent-back";
  /**
   * Since the human was last asked.
   */
  tries: number;
}
export interface Verified {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "verified";
  /**
   * Absent if there was no check to run.
   */
  ok?: boolean;
  text: string;
  /**
   * The human let it finish with failing checks.
   */
  accepted: boolean;
}
export interface TasksApproved {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "tasks-approved";
  tasks: TeamTask[];
}
export interface TeamTask {
  name: string;
  task: string;
  claims: string[];
  dependsOn: string[];
  worktree: boolean;
  /**
   * Its agent, once it has started.
   */
  alias: string;
  problem: string;
}
/**
 * `agent` is the lead.
 */
export interface TaskStarted {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "task-started";
  name: string;
  child: string;
  problem: string;
}
export interface WorktreeAdded {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "worktree-added";
  tree: string;
  /**
   * The main tree.
   */
  root: string;
  branch: string;
  /**
   * The branch that it merges into.
   */
  base: string;
  /**
   * The commit that it began at.
   */
  start: string;
  title: string;
  /**
   * If not, it was imported, and its folder and branch are never removed.
   */
  isOurs: boolean;
  /**
   * The ignored files that came in from the main tree.
   */
  brought: {
    [k: string]: "symlink" | "copy" | "skip";
  };
}
/**
 * Its folder had been deleted by hand.
 */
export interface WorktreeRestored {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "worktree-restored";
  remarks: string[];
  /**
   * What had to be guessed, or is missing.
   */
  doubts: string[];
}
export interface ScriptRan {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "script-ran";
  script: "setup" | "teardown";
  /**
   * Empty if it succeeded.
   */
  problem: string;
  output: string;
}
/**
 * The base branch is about to move. After a crash, this tells half-written files from work.
 */
export interface MergeBegun {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "merge-begun";
  before: string;
  after: string;
  /**
   * The task's commit that `after` holds.
   */
  tip: string;
  ending: "merged" | "squashed" | "discarded";
}
/**
 * Its work is merged or put away. The folder is removed next.
 */
export interface WorktreeClosed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "worktree-closed";
  tree: string;
  ending: "merged" | "squashed" | "discarded";
  /**
   * Where the base branch stood after the merge.
   */
  commit: string;
  /**
   * The folder stays, since it was imported.
   */
  isKept: boolean;
}
export interface WorktreeRemoved {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "worktree-removed";
}
/**
 * It was opened or linked, or GitHub now says something else of it.
 */
export interface PullRequestSeen {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "pull-request-seen";
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  isDraft: boolean;
  checks: "none" | "pending" | "passing" | "failing";
  hasConflicts: boolean;
  changesRequested: boolean;
  isMergeable: boolean;
  title: string;
  /**
   * Its latest commit.
   */
  head: string;
  /**
   * The branch on GitHub that it merges into.
   */
  base: string;
  mergeCommit: string;
}
/**
 * A title and a body that have not been published.
 */
export interface PullRequestDrafted {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "pull-request-drafted";
  by: "agent" | "human";
  title: string;
  body: string;
}
/**
 * The task goes on after its pull request was merged, and its branch now has that merge.
 */
export interface PullRequestTakenIn {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  /**
   * The task's name, which is never given out again.
   */
  worktree: string;
  kind: "pull-request-taken-in";
}
/**
 * The human has looked at the task's result.
 */
export interface TaskSeen {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "task-seen";
  task: string;
}
export interface TaskShelved {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "task-shelved";
  task: string;
  how: "snoozed" | "minimized" | "restored";
  /**
   * When a snooze ends by itself.
   */
  until?: number;
}
export interface TaskRenamed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "task-renamed";
  task: string;
  title: string;
}
/**
 * It is announced, not stored.
 */
export interface MapChanged {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "map-changed";
  /**
   * Whose reasoning graph. Empty for the mind map.
   */
  alias: string;
}
/**
 * A piece of a reply or of a command's output. It is announced, not stored.
 */
export interface Streamed {
  seq: number;
  /**
   * Seconds since the Unix epoch.
   */
  at: number;
  /**
   * The alias of the agent that it concerns, or empty.
   */
  agent: string;
  kind: "streamed";
  step: number;
  /**
   * `reset` withdraws the text and reasoning of a reply that was abandoned.
   */
  channel: "text" | "reasoning" | "output" | "reset";
  index: number;
  text: string;
}
/**
 * Makes a list a graph, or an outline that folds. A row that is no node is a note about its parent.
 */
export interface Graph {
  nodes: Node[];
  edges: Edge[];
  /**
   * For each key, the title of an action: the row's, its node's or the view's.
   */
  keys: {
    [k: string]: string;
  };
}
export interface Node {
  /**
   * Its row's.
   */
  id: string;
  /**
   * Such as idea, goal or decision.
   */
  kind: string;
  caption: string;
}
export interface Highlight {
  /**
   * `path:first-last`.
   */
  label: string;
  location?: Location1;
  /**
   * The line after the last. It equals the location's line if a whole file is meant.
   */
  end: number;
  /**
   * The lines when the tour was made, each after a space, `+` or `-`. Show them if there is no location.
   */
  captured: string[];
}
/**
 * Where the lines are now. Absent if the code has moved on.
 */
export interface Location1 {
  /**
   * An absolute path.
   */
  file: string;
  /**
   * Zero-based.
   */
  line: number;
}
export interface Input {
  label: string;
  /**
   * What the field starts with.
   */
  value: string;
  /**
   * The text is a page, such as a description. Its line ends are sent as they are.
   */
  multiline: boolean;
  /**
   * Hide the text as it is typed, and keep it out of every history and log.
   */
  secret: boolean;
}
export interface ListView {
  /**
   * The facts behind the view, as `prl COMMAND --json` prints them.
   */
  data?: {
    [k: string]: unknown;
  };
  kind: "list";
  title: string;
  subtitle?: string;
  rows: Row[];
  /**
   * What to show in place of no rows.
   */
  empty: string;
  /**
   * The command line to run again after `parallel/state`, to keep the list live.
   */
  refresh?: string;
  /**
   * The rows report a fault, so `prl` exits with 1.
   */
  failed?: boolean;
  /**
   * For the list as a whole.
   */
  actions: Action[];
  graph?: Graph;
}
export interface Row {
  /**
   * Unique in its view, and stable across refreshes.
   */
  id: string;
  label: string;
  detail: string;
  state: "plain" | "working" | "waiting" | "paused" | "done" | "error" | "stopped" | "pending" | "warning";
  agent?: string;
  location?: Location;
  actions: Action[];
  children: Row[];
}
export interface Mark {
  start: number;
  end: number;
  agent: string;
  colour: number;
  /**
   * Lines were deleted before `start`, which is itself unchanged.
   */
  deleted: boolean;
}
export interface Marks {
  uri: string;
  version: number;
  marks: Mark[];
}
export interface MessageView {
  /**
   * The facts behind the view, as `prl COMMAND --json` prints them.
   */
  data?: {
    [k: string]: unknown;
  };
  kind: "message";
  level: "info" | "warning" | "error";
  text: string;
  location?: Location2;
  /**
   * What the user asked to copy.
   */
  clipboard?: string;
  /**
   * The folder that the user asked to work in: the hub moves there, and an editor opens it.
   */
  folder?: string;
  /**
   * The hub should close.
   */
  quit?: boolean;
}
/**
 * Where the user asked to go.
 */
export interface Location2 {
  /**
   * An absolute path.
   */
  file: string;
  /**
   * Zero-based.
   */
  line: number;
}
export interface Problem {
  line: number;
  /**
   * What it marks on that line.
   */
  text: string;
  message: string;
  source: string;
}
export interface ProblemsParams {
  uri: string;
  problems: Problem[];
}
export interface PromptView {
  /**
   * The facts behind the view, as `prl COMMAND --json` prints them.
   */
  data?: {
    [k: string]: unknown;
  };
  kind: "prompt";
  id: number;
  agent: string;
  topic: "approval" | "question" | "plan" | "branch" | "conflict" | "restore" | "checks" | "deck";
  title: string;
  /**
   * The whole command, plan or question.
   */
  body: string;
  actions: Action[];
  recommended?: string;
  /**
   * When the recommended option is taken, in seconds since the Unix epoch.
   */
  deadline?: number;
}
export interface Ready {
  level: "info" | "warning" | "error";
  text: string;
  actions: Action[];
}
export interface Reveal {
  agent: string;
  location: Location;
}
export interface Secret {
  baseUrl: string;
  key: string;
}
/**
 * `capabilities.experimental.parallel` in the answer to `initialize`.
 */
export interface ServerDetails {
  protocol: number;
  root: string;
}
/**
 * One question of a dialog that this client began. Nobody else sees it, and it is not stored.
 */
export interface StepView {
  /**
   * The facts behind the view, as `prl COMMAND --json` prints them.
   */
  data?: {
    [k: string]: unknown;
  };
  kind: "step";
  title: string;
  body: string;
  /**
   * What was wrong with the last answer.
   */
  problem?: string;
  /**
   * The first is the default.
   */
  choices: Choice[];
  input?: Input1;
  /**
   * Add a space and the choice's value or the text, which may be empty, and run it.
   */
  command: string;
}
/**
 * Alone, a text field. Beside choices, the way to answer with something that is not listed.
 */
export interface Input1 {
  label: string;
  /**
   * What the field starts with.
   */
  value: string;
  /**
   * The text is a page, such as a description. Its line ends are sent as they are.
   */
  multiline: boolean;
  /**
   * Hide the text as it is typed, and keep it out of every history and log.
   */
  secret: boolean;
}
/**
 * A line of a tour's outline.
 */
export interface Stop {
  /**
   * Such as 3, or 3.1 for an answer.
   */
  number: string;
  title: string;
  tone: "neutral" | "important" | "risk" | "uncertainty" | "mechanical";
  depth: number;
  current: boolean;
  command: string;
}
export interface Stored {
  stored: boolean;
}
export interface TeamState {
  agents: AgentSummary[];
  prompts: PromptView[];
  /**
   * The tours and answers that are being written.
   */
  errands: ErrandSummary[];
  /**
   * How many wait to be sent.
   */
  comments: number;
  working: number;
  waiting: number;
  /**
   * The agent that this client follows.
   */
  following?: string;
  /**
   * The agent that this client's plain text goes to.
   */
  focus?: string;
  /**
   * For a status line; empty when there is nothing to say.
   */
  text: string;
  /**
   * The same without the errands, for a client that shows those apart.
   */
  counts: string;
}
export interface Terminal {
  title: string;
  /**
   * A program and its arguments, not a line for a shell.
   */
  command: string[];
  folder: string;
  /**
   * The user asked for it just now.
   */
  focus: boolean;
}
/**
 * A conversation about some lines, to be drawn beside them.
 */
export interface Thread1 {
  /**
   * A later view with the same id replaces this one.
   */
  id: string;
  location: Location;
  /**
   * The line after the last.
   */
  end: number;
  /**
   * Who wrote the lines, and for what.
   */
  about: string;
  /**
   * A stream adds to the last.
   */
  posts: Post[];
  /**
   * Add a space and a follow-up question, and run it.
   */
  reply: string;
}
export interface TimelineUpdate {
  entries: Entry[];
}
export interface TimelineView {
  /**
   * The facts behind the view, as `prl COMMAND --json` prints them.
   */
  data?: {
    [k: string]: unknown;
  };
  kind: "timeline";
  title: string;
  /**
   * Absent for the whole team.
   */
  agent?: string;
  raw: boolean;
  entries: Entry[];
}
export interface ToolResult {
  text: string;
  ok: boolean;
}
export interface Tools {
  /**
   * Each has a name, a description and the JSON schema of its `parameters`.
   */
  tools: {
    [k: string]: unknown;
  }[];
  instructions: string;
}
/**
 * Sent in place of `initialize`, it opens a session that can only call tools.
 */
export interface ToolsParams {
  /**
   * That of an agent which the sidecar started. Without one, the first call joins the team.
   */
  ticket: string;
  yolo: boolean;
}
/**
 * One card of a tour. Every move is a command that answers with the next such view.
 */
export interface TourView {
  /**
   * The facts behind the view, as `prl COMMAND --json` prints them.
   */
  data?: {
    [k: string]: unknown;
  };
  kind: "tour";
  id: string;
  title: string;
  /**
   * Such as "2 of 6".
   */
  progress: string;
  outline: Stop[];
  heading: string;
  label: string;
  tone: "neutral" | "important" | "risk" | "uncertainty" | "mechanical";
  authors: string[];
  markdown: string;
  /**
   * Markdown that starts out folded.
   */
  notes: string;
  /**
   * If present, the rest of `markdown` arrives in `parallel/document` notifications with this id.
   */
  stream?: string;
  /**
   * The editor goes to the first.
   */
  highlights: Highlight[];
  /**
   * Command lines for those of next, previous, first, last, up and down that lead somewhere.
   */
  moves: {
    [k: string]: string;
  };
  actions: Action[];
  warnings: string[];
}
