"""What can be set. A field's docstring is what `/settings` says about it."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)
from pydantic_core import PydanticCustomError

from parallel_sidecar.config.presets import WireFormat, preset_named
from parallel_sidecar.protocol.events import Bringing, Level
from parallel_sidecar.protocol.text import well_formed
from parallel_sidecar.protocol.wire import Wire

LANGUAGES = {"en": "English", "zh": "Chinese (中文)", "es": "Spanish (Español)", "fr": "French (Français)"}
PROMPT = "{prompt}"
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")


def _matching(pattern: str, meaning: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise PydanticCustomError("pattern", "Input should be {meaning}", {"meaning": meaning})
        return text

    return AfterValidator(check)


def _language(value: object) -> object:
    """zh-CN is zh."""
    return re.split("[-_]", value.strip().lower())[0] or None if isinstance(value, str) else value


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: one for key, one in value.items() if one is not None}
    return [one for one in value if one is not None] if isinstance(value, list) else value


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Trimmed = Annotated[
    str, BeforeValidator(lambda value: well_formed(value).strip() if isinstance(value, str) else value)
]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Effort = Annotated[str, AnyCase, _matching("|".join(EFFORTS), f"one of {', '.join(EFFORTS)}")]
Variable = Annotated[str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "the name of a variable")]
Text = Annotated[str, _matching(r"[^\0]*", "text without a NUL")]


class Section(Wire):
    """Unknown keys are passed over: other programs share the file."""

    # `/settings` offers the fields that have a description.
    @model_validator(mode="before")
    @classmethod
    def _known_keys_in_any_case(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        spelled = {field.alias.lower(): field.alias for field in cls.model_fields.values() if field.alias}
        found: dict[str, Any] = {}
        for key, value in data.items():
            name = spelled.get(key.strip().lower()) or str(key)
            if value is None:
                continue
            if found.setdefault(name, value) is not value and found[name] != value:
                raise PydanticCustomError("twice", "{key} is given twice, with two values", {"key": name})
        return found


class Price(Section):
    """Dollars a million tokens."""

    input: Dollars
    output: Dollars
    cache_hit: Dollars | None = None
    cache_write: Dollars | None = None


class Provider(Section):
    name: Trimmed = ""
    base_url: Trimmed = ""
    api_key: Trimmed = Field("", repr=False)
    requires_api_key: bool | None = None
    models: Annotated[list[Trimmed], BeforeValidator(_without_nulls)] = []
    default_model: Trimmed = ""
    api: Annotated[WireFormat | None, AnyCase] = None
    prices: Annotated[dict[str, Price], BeforeValidator(_without_nulls)] = {}
    context_window: PositiveInt | None = None
    max_concurrent: PositiveInt | None = None

    @property
    def id(self) -> str:
        """The name as one word, which `provider:model` needs."""
        preset = preset_named(self.name)
        return preset.name if preset else re.sub(r"[\s:]+", "-", self.name.lower())

    @property
    def url(self) -> str:
        """A preset's name is enough."""
        preset = preset_named(self.name)
        return tidy_url(self.base_url or (preset.base_urls[0] if preset else ""))


def tidy_url(url: str) -> str:
    return url.strip().rstrip("/").removesuffix("/chat/completions")


def _prompt_stands_alone(word: str) -> str:
    """Inside a longer word, such as the script of `sh -c`, a prompt could be run as code."""
    if PROMPT in word and not re.fullmatch(r"(--?[\w-]+=)?\{prompt\}", word):
        raise PydanticCustomError("prompt", "The prompt should be a whole argument, or follow --flag=")
    return word


def _by_lower_case(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    found = {name.strip().lower(): one for name, one in value.items() if one is not None}
    if len(found) < len(_without_nulls(value)):
        raise PydanticCustomError("twice", "Two names differ only in letter case")
    return found


Words = list[Annotated[Text, AfterValidator(_prompt_stands_alone)]]
AgentId = Annotated[str, _matching(r"(?!all$)[a-z][\w.-]{0,23}", "one word of up to 24 letters, but not all")]


class ExternalAgent(Section):
    """Without a command, it adds to the preset of its name."""

    command: Words = []
    args: Words = []
    env: Annotated[dict[Variable, Text], BeforeValidator(_without_nulls)] = Field({}, repr=False)
    keys: list[Variable] = []
    level: Annotated[Level | None, AnyCase] = None


class TimeTracking(Section):
    address: Trimmed = ""
    token: Trimmed = Field("", repr=False)


class UserSettings(Section):
    """`~/.parallel/config.json`."""

    language: Annotated[Literal["en", "zh", "es", "fr"] | None, BeforeValidator(_language)] = None
    """What agents answer in"""
    default_provider: Trimmed = ""
    """The provider for new agents"""
    providers: list[Provider] = []
    external_agents: Annotated[dict[AgentId, ExternalAgent], BeforeValidator(_by_lower_case)] = {}
    default_agent: Annotated[Trimmed, AnyCase] = ""
    """The external agent that takes new tasks in place of a model"""
    agent_silence_seconds: PositiveInt = 900
    """How long an external agent may give no sign of life"""
    orchestration: bool = False
    """Let agents start and prompt other agents"""
    review_model: Trimmed = ""
    """The [provider:]model for Ask, tours and reviews"""
    self_ratings: bool = False
    """Let agents rate their own work"""
    share_map: bool = False
    """Let agents read the mind map and add to it"""
    record_reasoning: bool = False
    """Have agents record their reasoning as a graph"""
    briefs: bool = False
    """Keep three sentences about each agent"""
    brief_model: Trimmed = ""
    """The [provider:]model that writes them"""
    reasoning_effort: dict[str, Effort] = {}
    """How hard a model reasons"""
    approval_mode: Annotated[Literal["ask", "auto-safe", "auto", "yolo"], AnyCase] = "ask"
    """Which commands run without asking"""
    stale_writes: Annotated[Literal["merge", "refuse"], AnyCase] = "merge"
    """What happens to a write when others changed other lines"""
    sandbox: Annotated[Literal["off", "workspace"], AnyCase] = "off"
    """Whether commands can write outside the tree"""
    max_steps_per_agent: PositiveInt = 200
    """Model calls before an agent stops"""
    max_tokens_per_agent: PositiveInt = 20_000_000
    """Tokens before an agent stops"""
    max_cost_per_agent: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Dollars before an agent stops"""
    max_team_agents: PositiveInt = 3
    """How many agents that one agent started run at once"""
    max_team_tokens: PositiveInt = 40_000_000
    """Tokens before a lead and its agents stop"""
    max_team_cost: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Dollars before a lead and its agents stop"""
    question_seconds: NonNegativeInt = 120
    """Until a question takes its recommended option; 0 is never"""
    pull_request_seconds: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 30
    """How often gh is asked about a pull request whose checks are running"""
    sound_enabled: bool = False
    """Ring when an agent waits for you"""
    attach_agents: bool = False
    """Open a terminal for each new agent"""
    history_days: PositiveInt = 30
    """How long finished agents are kept"""
    history_megabytes: PositiveInt = 512
    """How large the journal may grow"""
    preview_browser: Trimmed = ""
    """The Chromium for /preview and /screenshots, if it is not found"""
    time_tracking: TimeTracking | None = None
    recent_folders: list[str] = []


class WorkspaceSettings(Section):
    verify_command: Text = ""
    """What must pass before an agent finishes"""
    checks: dict[str, Text] = {}
    """A command that must pass after changes to one file or folder"""
    check_seconds: PositiveInt = 600
    """How long each check of a review may take"""
    base_branch: Annotated[Trimmed, _matching(r"(?!-)[^\s\0]*", "the name of a branch")] = ""
    """What this branch's work is compared with"""
    coverage_report: Text = ""
    """The coverage report, if it is not in a usual place"""
    env: dict[Variable, Text] = Field({}, repr=False)
    """An extra variable for agents' commands"""
    agreed_specialists: list[str] = []
    worktree_files: dict[str, Annotated[Bringing, AnyCase]] = {}
    """How an ignored file or folder comes into a new worktree"""
    worktree_setup: Text = ""
    """A script that runs once in each new worktree"""
    worktree_teardown: Text = ""
    """A script that runs before a worktree is removed"""
    preview_hosts: Annotated[
        Trimmed, _matching(r"(?:(?:\*\.)?[A-Za-z0-9][A-Za-z0-9.-]*+[ ,]*+)*+", "host names, without https://")
    ] = ""
    """Other hosts that a previewed page may load from"""
    preview_seconds: PositiveInt = 120
    """How long a server for /screenshots may take to listen"""
    agreed_containers: list[str] = []
    self_landing: bool = False
    """Let an agent's children merge their worktrees once verified"""


class Settings(WorkspaceSettings, UserSettings):
    """All that is in force. A session can set any of it."""

    model: Trimmed = ""
    """The model for new agents, as [provider:]model"""
