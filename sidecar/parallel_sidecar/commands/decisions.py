"""Commands for what waits on the human: prompts, conflicts and the approval mode."""

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.events import PromptOpened
from parallel_sidecar.protocol.text import visible
from parallel_sidecar.protocol.views import Action, ListView, MessageView, PromptView, Row, View

_OWN_WORDS = {
    "question": ("Something else…", "Your answer"),
    "plan": ("Ask for changes…", "What should change?"),
    "deck": ("Answer with a remark…", "One of the options and your remark, or your answer"),
}


def prompt_view(prompt: PromptOpened) -> PromptView:
    actions = [Action(title=option, command=f"/answer {prompt.seq} {option}") for option in prompt.options]
    if prompt.topic in _OWN_WORDS:
        title, label = _OWN_WORDS[prompt.topic]
        actions.append(Action(title=title, command=f"/answer {prompt.seq}", input=label))
    if prompt.topic == "plan":
        actions.append(Action(title="Walk me through it", command=f"/understand plan {prompt.agent}"))
    return PromptView(
        id=prompt.seq,
        agent=prompt.agent,
        topic=prompt.topic,
        title=prompt.title,
        body=visible(prompt.body),
        actions=actions,
        recommended=prompt.recommended,
        deadline=prompt.deadline,
    )


async def prompts(caller: Caller, number: int | None) -> View:
    waiting = {seq: prompt_view(prompt) for seq, prompt in caller.board.prompts.items()}
    if number is not None:
        if number not in waiting:
            raise ParallelError(f"Prompt {number} is not open; it may have been answered.")
        return waiting[number]
    data = {"prompts": [view.as_json() for view in waiting.values()]}
    return ListView(
        title="Needs you",
        rows=prompt_rows(caller),
        empty="Nothing waits for you.",
        refresh="/prompts",
        data=data,
    )


def prompt_rows(caller: Caller) -> list[Row]:
    return [
        Row(
            id=f"prompt/{view.id}",
            label=f"#{view.id} {view.title}",
            detail=" | ".join(action.title for action in view.actions if not action.input),
            state="waiting",
            agent=view.agent or None,
            actions=[Action(title="Show", command=f"/prompts {view.id}"), *view.actions],
            children=[
                Row(id=f"prompt/{view.id}/{n}", label=line) for n, line in enumerate(view.body.split("\n"))
            ],
        )
        for view in map(prompt_view, caller.board.prompts.values())
    ]


async def answer(caller: Caller, number: int, text: str) -> View:
    if not caller.seat.attended:
        raise ParallelError("A headless run cannot answer prompts.")
    return MessageView(
        text=f"Answered: {await caller.workspace.team.prompts.answer(number, text, caller.seat)}"
    )


async def waiting(caller: Caller) -> View:
    prompts = caller.board.prompts
    if not prompts:
        return MessageView(text="Nothing waits for you.")
    caller.last_prompt = next((number for number in prompts if number > caller.last_prompt), min(prompts))
    return prompt_view(prompts[caller.last_prompt])


async def sound(caller: Caller, choice: str | None) -> View:
    if choice and choice.lower() not in ("on", "off"):
        raise ParallelError(f'/sound takes on or off, not "{choice}".')
    enabled = choice.lower() == "on" if choice else not caller.settings().sound_enabled
    caller.save_for_good("soundEnabled", enabled)
    if enabled:
        caller.workspace.attention.ring(caller.seat.env)
    text = "Sound is on: it rings when an agent waits for you." if enabled else "Sound is off."
    return MessageView(text=text, data={"soundEnabled": enabled})


def _open_prompts(caller: Caller) -> dict[str, str]:
    return {str(seq): prompt.title for seq, prompt in caller.board.prompts.items()}


def _options(caller: Caller) -> dict[str, str]:
    return {option: prompt.title for prompt in caller.board.prompts.values() for option in prompt.options}


COMMANDS = (
    Command(
        "prompts",
        "List What Needs Me",
        "List the approvals, questions and plans that wait for you, or show one",
        prompts,
        (Argument("number", "number", "Which prompt", choices=_open_prompts, asked=False),),
    ),
    Command(
        "answer",
        "Answer a Prompt",
        "Answer a prompt with one of its options",
        answer,
        (
            Argument("number", "number", "Which prompt", required=True, choices=_open_prompts),
            Argument("text", "text", "An option, such as allow or deny", required=True, choices=_options),
        ),
        details="A question or a plan also takes your own words. The first answer from any client wins.",
    ),
    Command("waiting", "Go to What Waits", "Show the next approval, question or plan that waits", waiting),
    Command(
        "sound",
        "Toggle Sound",
        "Ring when an agent starts to wait for you",
        sound,
        (Argument("on|off", "choice", "On or off", choices=fixed(on="Ring", off="Stay quiet")),),
        details="Without an argument it toggles. The choice is saved.",
    ),
)
