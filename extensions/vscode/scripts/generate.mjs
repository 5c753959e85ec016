// Writes what derives from the sidecar: the protocol's types and the palette's entries. Also the rows' buttons.
// With --check it writes nothing, and fails if either is stale.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";
import { format, resolveConfig } from "prettier";

const PREFIX = "parallel.command.";
const ROW = "parallel.row.";
const ICONS = {
  task: "$(add)",
  timeline: "$(history)",
  diff: "$(diff-multiple)",
  tour: "$(map)",
  next: "$(arrow-down)",
  tasks: "$(clear-all)",
  "next-task": "$(bell-dot)",
  previous: "$(arrow-up)",
};

process.chdir(`${import.meta.dirname}/..`);
const outputs = { "src/protocol.ts": await types(), "package.json": manifest() };
for (const [filepath, raw] of Object.entries(outputs)) {
  const text = await format(raw, { ...(await resolveConfig(filepath)), filepath });
  if (existsSync(filepath) && readFileSync(filepath, "utf8") === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`${filepath} is stale. Run \`npm run generate\`.`);
    process.exitCode = 1;
  } else {
    writeFileSync(filepath, text);
  }
}

function types() {
  const { $defs } = read("../../docs/protocol.schema.json");
  // The compiler emits only what the root refers to.
  const anyOf = Object.keys($defs).map((name) => ({ $ref: `#/$defs/${name}` }));
  return compile({ $defs, anyOf }, "AnyShape", {
    additionalProperties: false,
    bannerComment: "// Generated from docs/protocol.schema.json by `npm run generate`.",
    format: false,
  });
}

function manifest() {
  const found = read("package.json");
  const { commands, menus } = found.contributes;
  const handwritten = (items) => items.filter(({ command }) => !command.startsWith(ROW));
  const buttons = read("src/trees/buttons.json").map((button) => ({ ...button, command: ROW + button.verb }));
  const generated = read("commands.json").map(({ name, title }) => ({
    command: PREFIX + name,
    category: "Parallel",
    title,
    icon: ICONS[name],
  }));
  found.contributes.commands = [
    ...handwritten(commands).filter(({ command }) => !command.startsWith(PREFIX)),
    ...buttons.map(({ command, title, icon }) => ({ command, title, icon: `$(${icon})` })),
    ...generated,
  ];
  menus.commandPalette = [
    ...handwritten(menus.commandPalette),
    ...buttons.map(({ command }) => ({ command, when: "false" })),
  ];
  menus["view/item/context"] = [
    ...handwritten(menus["view/item/context"]),
    ...buttons.flatMap(({ command, verb, inline }, order) =>
      (inline ? ["inline", "actions"] : ["actions"]).map((group) => ({
        command,
        when: `viewItem =~ /^parallel.* ${verb} /`,
        group: `${group}@${order}`,
      })),
    ),
  ];
  return JSON.stringify(found, null, 2);
}

function read(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}
