"""Single algorithms and parsers. Each case takes a size, prepares its input, and returns the work."""

import contextlib
import json
import random
from functools import partial

from parallel_sidecar.commands.assignment import read_request
from parallel_sidecar.config.endpoint import Endpoint
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.models.anthropic import Messages
from parallel_sidecar.models.completions import ChatCompletions
from parallel_sidecar.models.exchange import Prompt, Quirks
from parallel_sidecar.models.responses import Responses
from parallel_sidecar.protocol.outside_json import read_json
from parallel_sidecar.protocol.text import without_escapes
from parallel_sidecar.review import coverage_formats, tour_file
from parallel_sidecar.shell.git_effects import git_effects
from parallel_sidecar.symbols import reading
from parallel_sidecar.symbols.fitting import misfits
from parallel_sidecar.tree.buffers import Buffer
from parallel_sidecar.tree.hunks import diff, merge
from parallel_sidecar.tree.replace import not_found, replace_loosely
from parallel_sidecar.tree.text import as_bytes, as_text
from tests.symbols.conftest import InMemory

TOUR = "---\nparallel-code-tour: 1\n---\n## A card\n"


def lines(size, kinds=None):
    chance = random.Random(0)
    return [f"line {chance.randrange(kinds) if kinds else n}" for n in range(size)]


def edited(old, every, start=0):
    return [f"new {start}" if n % every == start else line for n, line in enumerate(old)]


def diffing(size, kinds=None, every=20):
    return partial(diff, old := lines(size, kinds), edited(old, every))


def shuffled(size, kinds=None):
    return partial(diff, old := lines(size, kinds), random.Random(1).sample(old, size))


def merging(size, kinds=None):
    return partial(merge, base := lines(size, kinds), edited(base, 100), edited(base, 100, 50))


def misquoted(size):
    text, quoted = "  }\n" * size, "}\n" * (size // 10) + "x"
    return lambda: replace_loosely(text, quoted, "") or not_found(text, quoted)


def latin(size, end):
    content = f"caf\xe9 = 0;{end}same;{end}".encode("latin-1") * size
    return partial(as_bytes, as_text(content).replace("= 0", "= 1"), content)


def latin_buffer(size):
    text = [f"caf\xe9 {n}" for n in range(size)]
    return partial(Buffer, "a.txt", edited(text, 2), "\n".join(text).encode("latin-1"))


def repeated(work, unit, start="", end=""):
    return lambda size: partial(work, start + unit * (size // len(unit)) + end)


def shell(line):
    return git_effects(line, {})


def tour(text):
    with contextlib.suppress(ParallelError):
        tour_file.write(tour_file.read(text.encode()))


def coverage(text):
    return coverage_formats.parse(text.encode())


def outline(size, suffix, unit):
    content = "".join(unit.replace("#", str(n)) for n in range(size)).encode()
    return lambda: (reading._outline.cache_clear(), reading.outline_of(f"a{suffix}", content))


def drift(size, changed):
    def defined(form):
        return "".join(form.replace("#", str(n)) + ": pass\n" for n in range(size))

    uses = "import a\n" + "".join(f"a.f{n}(1)\n" for n in range(size))
    files = InMemory({"a.py": defined(changed), "b.py": uses})
    earlier = {"a.py": reading.outline_of("a.py", defined("def f#(x)").encode()).definitions}
    assert len(misfits("b.py", files, earlier)) == size
    return partial(misfits, "b.py", files, earlier)


def streaming(size, wire, piece, first=(), last=()):
    def read():
        exchange = wire(Prompt(Endpoint(base_url="http://127.0.0.1", model="m"), [], [], Quirks()), ignore)
        for event in events:
            exchange.take(read_json(event))
        return exchange.reply()

    events = [json.dumps(event) for event in (*first, *[piece] * size, *last)]
    return read


def ignore(*_):
    pass


def chat(**delta):
    return {"choices": [{"delta": delta}]}


def call(arguments):
    return chat(tool_calls=[{"index": 0, "function": {"name": "write_file", "arguments": arguments}}])


CHAT = {"wire": ChatCompletions}
ANTHROPIC = {
    "wire": Messages,
    "first": [{"type": "content_block_start", "index": 0, "content_block": {"type": "text"}}],
    "piece": {"type": "content_block_delta", "index": 0, "delta": {"text": "word "}},
    "last": [{"type": "message_delta", "delta": {"stop_reason": "end_turn"}}],
}
RESPONSES = {
    "wire": Responses,
    "piece": {"type": "response.output_text.delta", "delta": "word "},
    "last": [{"type": "response.completed", "response": {"output": []}}],
}
DETAIL = chat(reasoning_details=[{"type": "reasoning.text", "text": "word "}])
COBERTURA = '<coverage><class filename="a"><lines>', "</lines></class></coverage>"

# A row of the table: its usual size, the unit of that, and its cases. The row shows the one that grows most.
ROWS = {
    "Diff, distinct lines": (10_000, "lines", [diffing, shuffled]),
    "Diff, repetitive lines": (
        10_000,
        "lines",
        [
            *(partial(diffing, kinds=kinds, every=every) for kinds in (1, 2, 50) for every in (20, 1000)),
            partial(shuffled, kinds=2),
        ],
    ),
    "Merge, distinct lines": (10_000, "lines", [merging]),
    "Merge, repetitive lines": (10_000, "lines", [partial(merging, kinds=kinds) for kinds in (1, 2, 50)]),
    "An edit that misquotes a repetitive file": (10_000, "lines", [misquoted]),
    "A file that is not UTF-8, also as one line": (
        10_000,
        "changes",
        [partial(latin, end="\n"), partial(latin, end=""), latin_buffer],
    ),
    "Shell parser": (
        10_000,
        "characters",
        [
            *(repeated(shell, unit, end="git stash") for unit in ("ls -l; ", "ls && ", "ls | ", "cd a; ")),
            *(repeated(shell, unit) for unit in ("a=$a$a; ", "$(", "git ", "'a' ", '"$a', "git stash; ")),
            *(repeated(shell, unit) for unit in ("sudo ", "env a=1 ", "eval ", "{ ", "<<a ", "`", "\\\n")),
            repeated(shell, "text\n", "cat <<END\n", "END\n"),
        ],
    ),
    "Tour file, read and written": (
        20_000,
        "characters",
        [
            repeated(tour, unit, TOUR)
            for unit in (
                "Some text.\n",
                "`a` ",
                "`",
                "\\",
                "```\n",
                "- a\n",
                "| a ",
                "* ",
                " ",
                "&a",
                "tests ",
            )
        ],
    ),
    "Model stream, three formats": (
        5000,
        "pieces",
        [
            partial(streaming, **CHAT, piece=chat(content="word ")),
            partial(streaming, **CHAT, piece=DETAIL),
            partial(streaming, **CHAT, first=[call('{"content": "')], piece=call("{a}"), last=[call('"}')]),
            partial(streaming, **ANTHROPIC),
            partial(streaming, **RESPONSES),
        ],
    ),
    "Command output": (
        100_000,
        "characters",
        [repeated(without_escapes, unit) for unit in ("\x1b[31mred\n", "\x1b]a", "\x1b[1")],
    ),
    "Coverage report": (
        500_000,
        "characters",
        [
            repeated(coverage, "DA:1,1\n", "SF:a\n", "end_of_record\n"),
            repeated(coverage, '<line number="1" hits="1"/>', *COBERTURA),
        ],
    ),
    "Symbols, for drift and the repo map": (
        500,
        "definitions",
        [
            partial(outline, suffix=".py", unit="def f#(a):\n    return f0(a)\n"),
            partial(outline, suffix=".py", unit="def f(a):\n    return f(a)\n"),
            partial(outline, suffix=".ts", unit="export function f#(a) { return f0(a) }\n"),
            partial(outline, suffix=".go", unit="func F#(a int) int { return F0(a) }\n"),
            partial(outline, suffix=".rs", unit="pub fn f#(a: u8) -> u8 { f0(a) }\n"),
            partial(outline, suffix=".java", unit="class C# { int f(int a) { return f(a); } }\n"),
        ],
    ),
    "Drift, with every definition changed": (
        200,
        "uses",
        [partial(drift, changed=form) for form in ("def f#(x, y)", "def g#(x)")],
    ),
    "A task's line": (
        20_000,
        "characters",
        [repeated(read_request, one) for one in ("--yes ", "--image a ")],
    ),
}
