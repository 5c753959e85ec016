"""What in an idea's files breaks the protocol, each at its line."""

from collections.abc import Iterator

from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.deliberation.files.signoffs import Fault
from parallel_sidecar.deliberation.files.tracks import TRACKS
from parallel_sidecar.deliberation.files.triage import triage


def faults_of(idea: Idea) -> list[Fault]:
    return list(dict.fromkeys(_faults(idea)))


def _faults(idea: Idea) -> Iterator[Fault]:
    prompt, consensuses = idea.prompt, set[str]()
    if prompt.field("track").lower() not in ("", *TRACKS):
        yield Fault(prompt.path, prompt.line_of("track"), f"The track is one of: {', '.join(TRACKS)}.")
    for stage in (idea.design, idea.review):
        found = triage(idea, stage)
        consensuses |= {found.document.path} if found.document else set()
        yield from found.faults
        for number in stage.rounds:
            for agent, document in stage.files(number).items():
                if objection := idea.objection_to(stage, agent, document):
                    yield Fault(document.path, 0, f"This file does not count. {objection}")
    for path in idea.changed_files:
        if path not in consensuses:
            yield Fault(path, 0, f"This is not as it was filed. /deck continue {idea.slug} can restore it.")
