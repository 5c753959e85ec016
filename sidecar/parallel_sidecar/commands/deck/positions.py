"""`/deck positions`: what the participants of a round say, heading by heading or two side by side."""

import itertools

from parallel_sidecar.commands.command import Caller
from parallel_sidecar.commands.deck.flags import split_flags
from parallel_sidecar.commands.deck.naming import idea_meant, idea_names
from parallel_sidecar.commands.deck.verbs import Verb
from parallel_sidecar.deliberation.files.document import Document, quoted, words_of
from parallel_sidecar.deliberation.files.idea import Idea, Stage
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, DiffView, DocumentView, Sides, View
from parallel_sidecar.review import inert
from parallel_sidecar.review.changes import file_from_texts

MAX_PAIRS = 10


def positions_action(idea: Idea, stage: Stage, number: int) -> list[Action]:
    action = Action(title="Compare positions", command=_command(idea, stage, number))
    return [action] * (len(idea.filed(stage, number)) > 1)


async def positions(caller: Caller, text: str) -> View:
    flags, rest = split_flags(text, ("review",), ("round",))
    names = rest.lower().replace(",", " ").split()
    is_named = len(names) in (1, 3) or (names and names[0] in map(str.lower, idea_names(caller)))
    idea = idea_meant(caller, names.pop(0) if is_named else None)
    stage = idea.review if "review" in flags else idea.design
    rounds = {str(number): number for number in stage.rounds if idea.filed(stage, number)}
    if not rounds:
        raise ParallelError(f"No participant of {idea.slug} has filed its {stage.name} yet.")
    if not (number := rounds.get(flags.get("round", str(max(rounds.values()))).lstrip("0"))):
        raise ParallelError(f"--round is one of: {', '.join(rounds)}.")
    filed = idea.filed(stage, number)
    if names and (len(set(names)) != 2 or len(names) != 2 or not filed.keys() >= set(names)):
        raise ParallelError(visible(f"Name two of those that filed in round {number}: {', '.join(filed)}."))
    title = f"{idea.slug}: {'review' if stage.is_review else 'round'} {number}"
    if len(names or filed) == 2:
        return _side_by_side(caller, title, {name: filed[name] for name in names or filed})
    return DocumentView(
        title=title,
        markdown=visible(caller.workspace.journal.keys.hide(_by_heading(filed))),
        actions=[
            Action(title=f"{a} beside {b}", command=_command(idea, stage, number, a, b))
            for a, b in itertools.islice(itertools.combinations(filed, 2), MAX_PAIRS)
        ],
        data={"idea": idea.slug, "round": number, "files": {name: one.path for name, one in filed.items()}},
    )


def _command(idea: Idea, stage: Stage, number: int, *pair: str) -> str:
    return " ".join(
        ["/deck positions", idea.slug, *pair, f"--round={number}", *["--review"] * stage.is_review]
    )


def _by_heading(filed: dict[str, Document]) -> str:
    headings: dict[str, list[str]] = {}
    for agent, document in filed.items():
        for section in document.sections:
            if section.level == 2:
                parts = headings.setdefault(words_of(section.title), [f"## {inert.escape(section.title)}"])
                parts += [f"**{inert.escape(agent)}**", quoted(document.text_of(section))]
    return "\n\n".join(itertools.chain(*headings.values()))


def _side_by_side(caller: Caller, title: str, pair: dict[str, Document]) -> DiffView:
    (left_name, right_name), (first, _) = pair, pair.values()
    hide = caller.workspace.journal.keys.hide
    left, right = (hide("\n".join(one.lines[one.body_start :]).strip()) for one in pair.values())
    sides = Sides(
        file=str(caller.tree.root / f"{first.path.rpartition('/')[0]}.md"),
        line=0,
        left=f"{left}\n",
        left_title=left_name,
        right=f"{right}\n",
        right_title=right_name,
    )
    file = file_from_texts(caller.tree, first.path, left.split("\n"), right.split("\n"), None, str)
    return DiffView(
        title=f"{title}, {left_name} (-) and {right_name} (+)",
        files=[file] * (left != right),
        sides=sides,
        empty="They say the same.",
        data={"files": {name: one.path for name, one in pair.items()}},
    )


VERBS = {"positions": Verb("Compare what the participants say", positions)}
