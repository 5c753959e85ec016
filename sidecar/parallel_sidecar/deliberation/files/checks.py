"""The commands that an idea's implementation must pass."""

from parallel_sidecar.deliberation.files.idea import Idea
from parallel_sidecar.errors import ParallelError

MAX_CHECKS, MAX_CHARS = 50, 20_000


def checks_of(idea: Idea) -> dict[str, str]:
    """By name. `checks` is one command, or a list of `{name, command}`."""
    import yaml

    raw = idea.prompt.raw_field("checks")
    if not raw.strip():
        return {}
    if "\n" not in raw and raw.strip()[0] not in "[\"'":
        return {"checks": raw.strip()}  # A plain command often holds what YAML would trip over.
    try:
        is_small = len(raw) <= MAX_CHARS and sum(map(raw.count, "[{")) <= 4 * MAX_CHECKS
        found = yaml.load(f"checks:{raw}", yaml.BaseLoader)["checks"] if is_small else None
    except (yaml.YAMLError, RecursionError):
        found = None
    listed = found if isinstance(found, list) else [found]
    commands = [one.get("command") if isinstance(one, dict) else one for one in listed]
    if len(listed) > MAX_CHECKS or not all(isinstance(one, str) and one.strip() for one in commands):
        raise ParallelError(
            f"{idea.prompt.path}: checks is one command, or a list of up to {MAX_CHECKS} with a name "
            "and a command."
        )
    names = [one.get("name") if isinstance(one, dict) else None for one in listed]
    return {
        f"{number}. {name if isinstance(name, str) else 'check'}": str(command).strip()
        for number, (name, command) in enumerate(zip(names, commands, strict=True), 1)
    }
