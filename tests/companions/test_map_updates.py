"""The rules of an update, over seeded histories of a human and an agent."""

import random

import pytest

from parallel_sidecar.companions.maps import updates
from parallel_sidecar.companions.maps.document import Chart
from parallel_sidecar.companions.maps.updates import Operation, restored, updated
from parallel_sidecar.errors import ParallelError

KINDS = ("goal", "option")
RECORDS, RELATIONS = [f"n{n}" for n in range(14)], [f"r{n}" for n in range(8)]


def change(chart, *operations, by_human=False):
    parsed = [Operation.model_validate(one) for one in operations]
    return updated(chart, chart.revision, parsed, by_human=by_human, kinds=KINDS)


def insert(name, parent=None, **fields):
    return {"op": "insert", "id": name, "parent": parent, "title": name, "kind": "goal"} | fields


def relate(name, source, target, kind="supports"):
    return {"op": "insert", "id": name, "source": source, "target": target, "kind": kind}


def any_operation(dice, chart):
    def record():
        return dice.choice([one.id for one in chart.records] * 8 + RECORDS)

    def maybe(value):
        return dice.choice([value, value, None])

    title, relation = f"Title {dice.randrange(40)}", dice.choice(RELATIONS)
    before = dice.choice([None, None, None, record()])
    fields = {
        "title": title,
        "detail": title,
        "status": "done",
        "kind": "option",
        "confidence": dice.random(),
    }
    return dice.choice(
        [
            *[insert(dice.choice(RECORDS), maybe(record()), title=title, before=before)] * 4,
            *[relate(relation, record(), record(), dice.choice(["supports", "supports", "fits"]))] * 3,
            {"op": "update", "id": record(), **dict(dice.sample(list(fields.items()), 2))},
            {"op": "update", "id": relation, "target": record(), "rationale": title},
            *[{"op": "move", "id": record(), "parent": maybe(record()), "before": before}] * 2,
            {"op": "remove", "id": dice.choice([record(), relation])},
        ]
    )


def assert_sound(chart):
    parents = {one.id: one.parent for one in chart.records}
    assert len({*parents, *(one.id for one in chart.relations)}) == len(chart.records + chart.relations)
    for name in parents:
        for _ in parents:
            name = name and parents[name]
        assert name is None
    assert all(one.source in parents and one.target in parents for one in chart.relations)
    support = {(one.source, one.target) for one in chart.relations if one.kind == "supports"}
    for _ in RELATIONS:
        support = {(source, target) for source, target in support if any(target == s for s, _ in support)}
    assert not support


def what_the_human_set(chart):
    fields = {(one.id, name, getattr(one, name)) for one in chart.records for name in one.user_edited}
    return fields | {str(one) for one in chart.relations if one.id in chart.user_relations}


def shape(chart):
    return [(one.id, one.title, depth) for one, depth in chart.outline()], sorted(map(str, chart.relations))


@pytest.mark.parametrize("seed", range(12))
def test_no_history_breaks_the_map_or_the_humans_word(seed):
    dice, chart, taken, removed = random.Random(seed), Chart(), 0, {}
    for _ in range(250):
        by_human, before = dice.random() < 0.3, chart.model_dump()
        operations = [any_operation(dice, chart) for _ in range(1 if by_human else dice.randint(1, 2))]
        try:
            after = change(chart, *operations, by_human=by_human)
        except ParallelError:
            after = None
        assert chart.model_dump() == before
        if not after:
            continue
        assert_sound(after)
        assert after.revision == chart.revision + 1
        assert Chart.model_validate(after.as_json()).model_dump() == after.model_dump()
        if not by_human:
            assert what_the_human_set(after) == what_the_human_set(chart)
            assert not {one.id for one in after.records + after.relations} & removed.keys()
            renamed = {(one.id, one.title) for one in after.records} - {
                (o.id, o.title) for o in chart.records
            }
            assert not {title for _, title in renamed} & set(removed.values())
        elif operations[0]["op"] == "remove":
            undone = restored(after)
            assert shape(undone) == shape(chart)
            if dice.random() < 0.6:
                after = undone
            else:
                removed |= {one.id: one.title for one in chart.records if not after.record(one.id)}
                removed |= {one.id: None for one in chart.relations if not after.relation(one.id)}
        chart, taken = after, taken + 1
    while chart.removals:
        assert_sound(chart := restored(chart))
    assert taken > 20


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (insert("a"), "The id a is taken"),
        (insert("x y"), "An id is"),
        (insert("x", title=" "), "needs a title"),
        (insert("x", kind=None), "needs a kind"),
        (insert("x", kind="idea"), "kind here is one of: goal, option"),
        (insert("x", "nowhere"), 'no record "nowhere"'),
        (insert("x", before="b"), "b is not another record under the top"),
        (insert("x", title="x" * 201), "200 characters at most"),
        (insert("x", sources=[f"app.py:{n}" for n in range(1, 12)]), "10 sources at most"),
        ({"op": "update", "id": "b", "parent": "a"}, "takes no parent"),
        ({"op": "move", "id": "a", "parent": "b"}, "cannot go under itself"),
        (relate("x", "a", "a"), "two different records"),
        (relate("x", "b", "a"), "says already"),
        (relate("x", "a", "b"), "a circle"),
    ],
)
def test_a_refusal_names_the_operation_and_the_cause(operation, cause):
    chart = change(Chart(), insert("a"), insert("b", "a"), relate("r", "b", "a"))
    with pytest.raises(ParallelError, match=f"Operation 2 .*{cause}"):
        change(chart, insert("fine"), operation)


def test_an_order_that_the_human_made_and_a_value_that_they_confirmed_stay():
    chart = change(Chart(), insert("a"), insert("b", status="done"), insert("c"))
    edits = {"op": "move", "id": "b", "before": "a"}, {"op": "update", "id": "b", "status": "done"}
    chart = change(chart, *edits, by_human=True)
    with pytest.raises(ParallelError, match="The human placed b"):
        change(chart, {"op": "move", "id": "a", "before": "b"})
    with pytest.raises(ParallelError, match="The human set its status"):
        change(chart, {"op": "update", "id": "b", "status": "open"})
    assert [one.id for one in change(chart, {"op": "move", "id": "a"}).records] == ["b", "c", "a"]


def test_a_map_has_a_size_and_a_depth():
    chain = [insert(f"n{n}", f"n{n - 1}" if n else None) for n in range(updates.MAX_DEPTH + 1)]
    with pytest.raises(ParallelError, match="12 levels deep"):
        change(Chart(), *chain)
    chart = change(Chart(), *chain[:-1], insert("top"))
    with pytest.raises(ParallelError, match="12 levels deep"):
        change(chart, {"op": "move", "id": "n0", "parent": "top"})
    with pytest.raises(ParallelError, match="1 to 100 operations"):
        change(chart, *(insert(f"x{n}") for n in range(101)))
    with pytest.raises(ParallelError, match="200,000 characters"):
        change(chart, *(insert(f"x{n}", detail="x" * 4000) for n in range(50)))
    full = Chart(records=[{"id": f"x{n}", "title": "x", "kind": "goal"} for n in range(updates.MAX_RECORDS)])
    with pytest.raises(ParallelError, match="500 records"):
        change(full, insert("more"))
