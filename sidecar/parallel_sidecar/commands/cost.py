"""What the model calls have cost."""

from typing import Any

from parallel_sidecar.commands.command import Argument, Caller, Command, fixed
from parallel_sidecar.config.endpoint import AGENT, GUEST
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.text import count
from parallel_sidecar.protocol.views import ListView, Row, View
from parallel_sidecar.team.board import Board
from parallel_sidecar.team.spending import Spending


def ledger(board: Board, sessions: set[int]) -> list[tuple[str, str, Spending]]:
    """Who spent, on which model, and how much. Cleared agents count, since their money is gone too."""
    spenders = [(m.alias, m.spending) for m in board.members.values() if m.session in sessions]
    spenders += [errand for number in sorted(sessions) for errand in board.sessions[number].errands.items()]
    return [(who, model, spent) for who, by_model in spenders for model, spent in by_model.items()]


def total(board: Board, sessions: set[int]) -> Spending:
    return sum((spent for _, _, spent in ledger(board, sessions)), Spending())


async def cost(caller: Caller, scope: str | None) -> View:
    if scope and scope.lower() != "all":
        raise ParallelError(f'/cost does not take "{scope[:60]}". Usage: /cost [all]')
    board = caller.board
    sessions = set(board.sessions) if scope else {board.session}
    spenders: dict[str, dict[str, Spending]] = {}
    models: dict[str, Spending] = {}
    for who, model, spent in ledger(board, sessions):
        own = spenders.setdefault(who, {})
        own[model] = own.get(model, Spending()) + spent
        models[model] = models.get(model, Spending()) + spent
    everything = total(board, sessions)
    sums = {who: sum(own.values(), Spending()) for who, own in spenders.items()}
    by_agent = [_row(f"agent/{who}", board.label(who), spent) for who, spent in sums.items()]
    for row, (who, own) in zip(by_agent, spenders.items(), strict=True):
        row.agent = who if who in board.members else None
        row.children = [
            _row(f"{row.id}/{model}", model, spent) for model, spent in own.items() if len(own) > 1
        ]
    rows = [
        _row("total", "Total", everything),
        Row(id="agents", label="By agent", children=by_agent),
        Row(
            id="models",
            label="By model",
            children=[_row(f"model/{m}", m, spent) for m, spent in models.items()],
        ),
    ]
    if everything.unpriced:
        advice = (
            "Add prices to the provider in config.json. A server that counts no tokens has no cost either."
        )
        if all(
            model.startswith((f"{AGENT}:", f"{GUEST}:")) for model, spent in models.items() if spent.unpriced
        ):
            advice = "An external agent's cost is known only if it reports one."
        label = f"No price for {count(everything.unpriced, 'call')}."
        rows.append(Row(id="unpriced", label=label, detail=advice, state="warning"))
    data = {
        "total": _facts(everything),
        "agents": [
            {
                "alias": who,
                "name": board.members[who].name,
                **_facts(spent),
                "models": _by_model(spenders[who]),
            }
            for who, spent in sums.items()
            if who in board.members
        ],
        "other": [
            {"purpose": who, **_facts(spent)} for who, spent in sums.items() if who not in board.members
        ],
        "models": _by_model(models),
    }
    return ListView(
        title="Cost of all sessions" if scope else "Cost",
        rows=rows if everything.calls else [],
        empty="No model has been called yet.",
        refresh="/cost all" if scope else "/cost",
        data=data,
    )


def _row(name: str, label: str, spent: Spending) -> Row:
    rate = "" if spent.cache_hit_rate is None else f" ({spent.cache_hit_rate:.0%})"
    tokens = f"{spent.tokens_in:,} in, {spent.tokens_cached:,} cached{rate}, {spent.tokens_out:,} out"
    return Row(id=name, label=label, detail=f"{spent.money} · {tokens} · {count(spent.calls, 'call')}")


def _by_model(models: dict[str, Spending]) -> list[dict[str, Any]]:
    return [{"model": model, **_facts(spent)} for model, spent in models.items()]


def _facts(spent: Spending) -> dict[str, Any]:
    return {
        "calls": spent.calls,
        "tokensIn": spent.tokens_in,
        "tokensCached": spent.tokens_cached,
        "tokensOut": spent.tokens_out,
        "cacheHitRate": spent.cache_hit_rate,
        "cost": spent.cost,
        "knownCost": spent.dollars,
        "unpricedCalls": spent.unpriced,
    }


COMMANDS = (
    Command(
        "cost",
        "Show Cost",
        "Show tokens, cache hits and money, by agent and by model",
        cost,
        (Argument("all", "choice", "Which sessions", choices=fixed(all="Every session"), asked=False),),
        details="It covers this session, or with `all` every one of the workspace.",
    ),
)
