import * as vscode from "vscode";
import { unlinked, withoutIcons } from "../notify";
import type { Input, StepView, View } from "../protocol";
import type { Folder } from "../sidecar/folder";
import type { Forms } from "./forms";

export type Answer = Exclude<View, StepView>;
type Box = vscode.InputBox | vscode.QuickPick<Item>;

interface Item extends vscode.QuickPickItem {
  /** Absent from the item that stands for an answer which is not listed. */
  value?: string;
  /** A line of the step's body, which answers nothing. */
  isText?: boolean;
}

/** As many characters as a row shows. */
const ROW = /\S.{0,74}(?=\s|$)|\S{75}/g;

/** Asks a dialog's questions in turn. Resolves to the view that ends it, or to nothing if the user cancels. */
export async function converse(folder: Folder, first: StepView, forms: Forms): Promise<Answer | undefined> {
  const dialog = new Dialog(forms);
  try {
    let view: View = first;
    while (view.kind === "step") {
      const answer = await dialog.ask(view);
      if (answer === undefined) return undefined;
      view = await folder.run(`${view.command} ${answer}`);
    }
    return view;
  } finally {
    dialog.close();
  }
}

/** A box stays, busy, until the next replaces it, so that keys typed meanwhile do not land in a file. */
class Dialog {
  private box: Box | undefined;
  private isCancelled = false;

  constructor(private readonly forms: Forms) {}

  async ask(step: StepView): Promise<string | undefined> {
    const { choices, input } = step;
    if (this.isCancelled) return undefined;
    if (input && choices.length === 0) return this.type(step, input);
    const picker = vscode.window.createQuickPick<Item>();
    const items: Item[] = choices.map(({ title, detail, value }) => ({
      label: withoutIcons(title),
      description: withoutIcons(detail),
      value,
    }));
    // A quick pick cannot hide what is typed, so a secret gets a box of its own.
    const takesText = input && !input.secret;
    if (input) {
      const description = takesText ? "Use the text typed above" : "Type it, hidden";
      items.push({ label: `${withoutIcons(input.label)}…`, description, alwaysShow: true });
    }
    // Typed text would match such rows, and take the place of the item that sends it.
    const [body, rows] = takesText ? [step.body, []] : layOut(step.body);
    picker.items = [...items, ...rows];
    picker.placeholder = takesText ? "Pick one, or type another" : "Pick one";
    picker.prompt = explanation({ ...step, body });
    const isAnswered = () => picker.selectedItems.some(({ isText }) => !isText);
    if (!(await this.show(picker, step, isAnswered))) return undefined;
    const value = picker.selectedItems[0]?.value;
    if (value !== undefined || !input) return value;
    return (takesText && picker.value.trim()) || this.type(step, input);
  }

  close(): void {
    const { box } = this;
    this.box = undefined;
    box?.dispose();
  }

  private async type(step: StepView, input: Input): Promise<string | undefined> {
    const { label, value, secret, multiline } = input;
    if (multiline) {
      this.close();
      return this.forms.ask(step, input);
    }
    const field = vscode.window.createInputBox();
    field.placeholder = label;
    field.value = value;
    field.password = secret;
    // The placeholder is out of sight while the field has a text.
    const about = [value && `${label}.`, step.body].filter(Boolean).join(" ");
    field.prompt = explanation({ ...step, body: step.body && about }) ?? plain(label);
    // This takes the prompt's place. An error would look like a refusal of what is being typed now.
    if (step.problem)
      field.validationMessage = {
        message: field.prompt,
        severity: vscode.InputBoxValidationSeverity.Warning,
      };
    return (await this.show(field, step, () => true)) ? field.value.trim() : undefined;
  }

  /** Resolves to whether the user has answered. */
  private show(box: Box, { title }: StepView, isAnswered: () => boolean): Promise<boolean> {
    const previous = this.box;
    this.box = box;
    box.title = withoutIcons(title);
    // The user may have to fetch a key from another window.
    box.ignoreFocusOut = true;
    return new Promise((resolve) => {
      box.onDidAccept(() => {
        if (!isAnswered()) return;
        box.busy = true;
        box.enabled = false;
        resolve(true);
      });
      box.onDidHide(() => {
        if (this.box === box) this.isCancelled = true;
        resolve(false);
      });
      box.show();
      previous?.dispose();
    });
  }
}

/** The line under the field joins lines, so it gets the first, and the others become rows under the choices. */
function layOut(body: string): [lead: string, rows: Item[]] {
  const lines = body.trim().split(/\r?\n/);
  const lead = lines.length > 1 && body.startsWith("- ") ? "" : (lines.shift() ?? "");
  const rows = lines.flatMap((line) => {
    const indent = /^\s{0,16}/.exec(line)?.[0] ?? "";
    return (line.match(ROW) ?? []).map((part, index) => ({
      label: "",
      description: withoutIcons(indent + (index ? "    " : "") + part),
      isText: true,
    }));
  });
  return [lead, rows.length ? [{ label: "", kind: vscode.QuickPickItemKind.Separator }, ...rows] : []];
}

/** For the line under the field, which is the only part of a box that wraps. */
function explanation({ problem, body }: StepView): string | undefined {
  return [problem && `$(warning) ${plain(problem)}`, plain(body)].filter(Boolean).join(" ") || undefined;
}

function plain(text: string): string {
  return withoutIcons(unlinked(text));
}
