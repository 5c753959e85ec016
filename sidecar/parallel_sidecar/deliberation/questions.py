"""An idea's questions for the human: a note in the inbox, and a prompt in "Needs you" while it is open."""

import contextlib
from collections.abc import Callable

from parallel_sidecar.deliberation.files.deck import INBOX, Deck
from parallel_sidecar.deliberation.files.document import Document, Value, compose, quoted
from parallel_sidecar.deliberation.files.idea import DIRECTION, Idea
from parallel_sidecar.deliberation.files.log import TOOL, today
from parallel_sidecar.deliberation.plan import next_step, phase_of
from parallel_sidecar.deliberation.scribe import Scribe
from parallel_sidecar.deliberation.steps import Question
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.isolation.surroundings import Surroundings
from parallel_sidecar.protocol.events import PromptOpened
from parallel_sidecar.protocol.text import clip, visible
from parallel_sidecar.team.seat import Seat
from parallel_sidecar.tree.tree import Tree

MAX_ANSWER_CHARS = 20_000


class Questions:
    def __init__(self, around: Surroundings, go_on: Callable[[Tree, str, Seat], None]) -> None:
        self._prompts, self._go_on = around.team.prompts, go_on
        self.open: dict[tuple[str, str], int] = {}
        """The numbers of the prompts, by tree and idea."""

    async def put(self, scribe: Scribe, question: Question) -> None:
        idea = scribe.read()
        if not idea.note(question.topic):
            note = _note(idea, question)
            await scribe.write_loosely(note.path, lambda _: note)
            scribe.log("question.asked", topic=question.topic)
        self._show(scribe, question)

    async def answer(self, scribe: Scribe, text: str, topic: str = "") -> Question:
        """Records the answer to the idea's open question. With `topic`, only if it is still that one."""
        idea = scribe.read()
        question = next_step(idea)
        if not isinstance(question, Question) or topic not in ("", question.topic):
            raise ParallelError(
                f"{idea.slug} is not asking that now. /deck continue {idea.slug} says what is next."
            )
        if not (choice := question.chosen(text)) or len(text) > MAX_ANSWER_CHARS:
            raise ParallelError(
                f"Begin with one of: {', '.join(question.options)}."
                if not choice
                else "The answer is too long."
            )
        said = choice + text.strip()[len(choice) :]
        note = idea.note(question.topic) or _note(idea, question)
        answered = note.with_section(DIRECTION, quoted(said)).with_fields({"answered": today()})
        await scribe.write_loosely(note.path, lambda _: answered)
        self.withdraw(scribe.tree.id, scribe.slug)
        return question

    def withdraw(self, tree: str, slug: str) -> None:
        self._prompts.withdraw(self.open.pop((tree, slug), 0))

    def reopen(self, tree: Tree) -> None:
        """Those that were waiting when the last sidecar ended."""
        deck = Deck(tree.disk)
        if not (tree.git.checkout and tree.git.checkout.git_dir != tree.git.checkout.common_dir):
            for slug, runs in deck.runs.items():
                if slug in deck.slugs and any(
                    (r.get("tool"), r.get("status")) == (TOOL, "waiting") for r in runs.values()
                ):
                    with contextlib.suppress(ParallelError):
                        if isinstance(step := next_step(Idea(deck, slug)), Question):
                            self._show(Scribe(tree, slug), step)

    def _show(self, scribe: Scribe, question: Question) -> None:
        async def decide(text: str, seat: Seat) -> None:
            try:
                await self.answer(scribe, text, question.topic)
            finally:  # After a bad answer, this asks again.
                self._go_on(scribe.tree, scribe.slug, seat)

        self.withdraw(scribe.tree.id, scribe.slug)
        prompt = PromptOpened(
            topic="deck",
            title=visible(f"{scribe.slug}: {question.title}"),
            body=clip(question.body, 8000),
            options=list(question.options),
        )
        self.open[scribe.tree.id, scribe.slug] = self._prompts.open(prompt, decide)


def _note(idea: Idea, question: Question) -> Document:
    fields: dict[str, Value] = {
        "from": question.asker,
        "to": "user",
        "idea": idea.slug,
        "phase": phase_of(idea),
    }
    options = f"Answer with one of: {', '.join(question.options)}.\n" * bool(question.options)
    how = (
        f"{options}Use `/deck answer {idea.slug} …`. Or write your answer here under a line "
        f"`## {DIRECTION}`, and run `/deck continue {idea.slug} --auto`."
    )
    text = compose(
        fields | {"blocking": "yes", "date": today()},
        f"## {question.title}\n\n{quoted(question.body)}\n\n{how}",
    )
    return Document(f"{INBOX}/{question.asker}-to-user_{idea.slug}_{question.topic}.md", text)
