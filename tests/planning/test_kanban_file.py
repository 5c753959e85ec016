"""Reading and editing KANBAN.md, without a sidecar."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from parallel_sidecar.errors import ParallelError
from parallel_sidecar.planning import card_edits as edits
from parallel_sidecar.planning.card_names import Names
from parallel_sidecar.planning.carrying import carried
from parallel_sidecar.planning.kanban import MAX_BYTES, Plan, Stage

BOM = b"\xef\xbb\xbf"
SYNC = "- [ ] Sync engine #core ^k3x9ab\n\tKeep a queue.\n\t\n\t- [x] Retries\n\t- [ ] Backoff\n"
DIALOG = "- [ ] Dialog<br>Both versions.<br>- [ ] Diff<br>depends: Sync engine\n"


def saved_by_obsidian(backlog=(), doing=(), done=(), archive=()):
    """Laid out as `boardToMd` in Obsidian Kanban does it."""
    lanes = [("Backlog", "", backlog), ("Doing (3)", "", doing), ("Done", "**Complete**\n", done)]
    text = "---\n\nkanban-plugin: board\n\n---\n\n"
    text += "".join(f"## {title}\n\n{mark}{''.join(cards)}\n\n" for title, mark, cards in lanes)
    text += f"***\n\n## Archive\n\n{''.join(archive)}".removesuffix("\n") if archive else ""
    return (text + '\n\n%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%').encode()


def facts(plan):
    return [
        (c.column.title, c.column.stage, c.title, c.is_ticked, [p[1:] for p in c.parts]) for c in plan.cards
    ]


def test_a_board_from_obsidian_is_read_whole():
    plan = Plan(saved_by_obsidian([SYNC, DIALOG], archive=["- [x] Old\n"]))
    assert [(one.title, one.stage, one.limit, one.completes) for one in plan.columns] == [
        ("Backlog", Stage.PLANNED, 0, False),
        ("Doing", Stage.DOING, 3, False),
        ("Done", Stage.DONE, 0, True),
        ("Archive", Stage.ARCHIVE, 0, False),
    ]
    sync, dialog, old = plan.cards
    assert (sync.title, sync.block_id, sync.description) == ("Sync engine #core", "k3x9ab", "Keep a queue.")
    assert [item[2:] for item in sync.of_kind("check")] == [("Retries", True), ("Backoff", False)]
    assert (dialog.title, dialog.description, old.is_done) == ("Dialog", "Both versions.", True)
    assert Names(plan).blockers(dialog) == ['waits for "Sync engine #core"']


def test_edits_give_the_bytes_that_obsidian_would_save():
    plan = Plan(saved_by_obsidian([SYNC, DIALOG], archive=["- [x] Old\n"]))
    plan = edits.moved(plan, plan.cards[0], plan.columns[1])
    assert plan.content == saved_by_obsidian([DIALOG], [SYNC], archive=["- [x] Old\n"])
    plan = edits.moved(plan, plan.cards[1], plan.columns[2])
    done = SYNC.replace("[ ]", "[x]", 1)
    assert plan.content == saved_by_obsidian([DIALOG], done=[done], archive=["- [x] Old\n"])
    plan = edits.with_item_ticked(plan, plan.cards[0], 0, True)
    plan = edits.archived(plan, plan.cards[1])
    plan = edits.added(plan, plan.columns[1], "New", "One\n\nTwo")
    unfolded = "- [ ] Dialog\n\tBoth versions.\n\t- [x] Diff\n\tdepends: Sync engine\n"
    new = "- [ ] New\n\tOne\n\t\n\tTwo\n"
    assert plan.content == saved_by_obsidian([unfolded], [new], archive=["- [x] Old\n", done])


def test_a_missing_archive_is_made_above_the_settings_and_found_in_any_language():
    plan = Plan(saved_by_obsidian([SYNC]))
    content = edits.archived(plan, plan.cards[0]).content
    assert content == saved_by_obsidian().replace(b"%% k", f"***\n\n## Archive\n\n{SYNC}\n%% k".encode())
    assert Plan(content.replace(b"Archive", "归档".encode())).cards[0].column.stage == Stage.ARCHIVE


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: BOM + text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\t", b"    "),
        lambda text: text.replace(b"- [ ] ", "-\xa0[\xa0]\xa0".encode()),
        lambda text: text.replace(b"\t", b"  ").replace(b"\n", b"  \n"),
        lambda text: text.replace(b"- [x]", b"* [X]").replace(b"depends:", b"Depends On :"),
    ],
)
def test_a_board_means_the_same_however_it_is_saved(saved):
    clean = saved_by_obsidian([SYNC], [DIALOG], ["- [x] Spike\n\tissue: #4\n\tbranch: `a/b`\n"])
    assert facts(Plan(saved(clean))) == facts(Plan(clean))


def test_columns_get_their_roles_in_any_case_and_with_emoji():
    plan = Plan("## 🚧 IN-PROGRESS (2)\n## qa ##\n## ✅ done\n## Not done\n### Review\n".encode())
    assert [column.stage for column in plan.columns] == [Stage.DOING, Stage.REVIEW, Stage.DONE, Stage.PLANNED]


def test_fences_comments_and_front_matter_are_never_structure():
    hidden = "## Done\n- [ ] no\n"
    veils = [f"````\n```\n{hidden}````\n", f"~~~\n{hidden}~~~\n", f"<!--\n{hidden}-->\n", f"%%\n{hidden}%%\n"]
    inside = "- [ ] a\n  ```\n  - [ ] no\n  depends: no\n  ```\n  <!-- depends: no -->\n  Issue: it hangs\n"
    plan = Plan(f"---\n{hidden}---\n## Todo\n{''.join(veils)}{inside}- note\n  - [ ] no\n".encode())
    assert ([column.title for column in plan.columns], len(plan.strays)) == (["Todo"], 1)
    (card,) = plan.cards
    assert card.description == "```\n- [ ] no\ndepends: no\n```\nIssue: it hangs"


def test_a_text_cannot_break_out_of_its_card():
    plan = Plan(b"## Todo\n- [ ] a\n  ```\n  open\n- [ ] b\n")
    plan = edits.with_key(plan, plan.cards[0], "branch", ["x"])
    plan = edits.with_description(plan, plan.cards[1], "## Done\r- [ ] c\n%% kanban:settings %%")
    plan = edits.renamed(plan, plan.cards[1], "b\n## Done<br>c ^id")
    assert [(card.title, card.value("branch")) for card in plan.cards] == [
        ("a", "x"),
        ("b ## Done c \\^id", ""),
    ]
    assert len(plan.columns) == 1
    with pytest.raises(ParallelError, match="Close it with ```"):
        edits.with_description(plan, plan.cards[1], "```\nopen")


def test_a_card_takes_the_bullet_of_its_new_neighbours_and_keeps_bytes_that_are_not_utf8():
    plan = Plan(b"## A\n  - [ ] caf\xe9\n    more\n## B\n* [ ] b")
    assert (
        edits.moved(plan, plan.cards[0], plan.columns[1]).content
        == b"## A\n## B\n* [ ] b\n* [ ] caf\xe9\n  more"
    )


def test_a_file_past_the_limit_or_in_utf16_is_refused_and_long_lines_are_quick():
    with pytest.raises(ParallelError, match="the limit is 1 MiB"):
        Plan(b"x" * (MAX_BYTES + 1))
    with pytest.raises(ParallelError, match="Save it as UTF-8"):
        Plan("## A\n".encode("utf-16"))
    began = time.process_time()
    for filler in (" ", "`", "- ", "@{", "(1", "#", "<br"):
        long = filler * 50_000
        names = Names(Plan(f"## {long}x\n- [ ] a{long}x\n  depends{long}x\n  {long}`x\n{long}x".encode()))
        assert names.plan.cards[0].title.startswith("a")
    assert time.process_time() - began < 3


@pytest.mark.parametrize(
    ("columns", "stage", "origin", "wanted"),
    [
        ("Doing Review* Done", Stage.DOING, "Todo", "Review"),
        ("Doing Done Ideas*", Stage.DOING, "Ideas", "Doing"),
        ("Doing Blocked* QA", Stage.REVIEW, "Todo", "QA"),
        ("Todo* Doing Done", Stage.REVIEW, "Todo", "Doing"),
        ("Doing Done Shipped*", Stage.DONE, "Todo", "Shipped"),
        ("Doing* Review", Stage.DONE, "Todo", "Doing"),
    ],
)
def test_a_card_advances_only_to_a_column_that_exists_and_lies_ahead(columns, stage, origin, wanted):
    plan = Plan("".join(f"## {title}\n" for title in columns.split()).replace("*", "\n- [ ] a").encode())
    (card,) = edits.advanced(plan, plan.cards[0], stage, origin).cards
    assert (card.column.title, card.is_ticked) == (wanted, stage == Stage.DONE)


def test_a_key_finds_its_card_after_edits_and_never_another():
    before = Names(Plan(b"## A\n- [ ] one\n- [ ] two ^t\n- [ ] same\n  x\n- [ ] same\n  y\n"))
    one, two, same_x, same_y = map(before.key, before.plan.cards)
    after = Names(Plan(b"## A\n- [ ] new\n- [ ] same\n  y\n## B\n- [ ] renamed ^t\n- [x] ONE\n  more\n"))
    assert [after.one(key).start for key in (one, two, same_y)] == [6, 5, 2]
    with pytest.raises(ParallelError, match="renamed, copied or removed"):
        after.one(same_x)
    with pytest.raises(ParallelError, match=f'fits 2 cards.*{same_y} is "same" at line 6'):
        before.one("same")


def test_dependencies_that_are_unknown_ambiguous_or_circular_are_named():
    cards = {"a": "b, Done one", "b": "[[c, d]]", "c, d": "A", "e": "ghost", "f": "twin"}
    text = "".join(f"- [ ] {title}\n  depends: {other}\n" for title, other in cards.items())
    names = Names(Plan(f"## Todo\n{text}- [ ] twin\n- [ ] twin\n- [x] Done one\n".encode()))
    a, _, _, e, f, *_ = names.plan.cards
    assert names.blockers(a) == ['waits for "b"']
    assert names.blockers(e) == ['depends on "ghost", which is no card']
    assert names.blockers(f) == ['depends on "twin", which 2 cards are called']
    assert names.circle([a]).endswith('circle: "a" → "b" → "c, d" → "a".')
    assert not names.circle([e, f])


def test_an_agents_edits_to_its_copy_reach_the_card_that_has_moved():
    base = "## Todo\n- [ ] a\n  - [ ] x\n- [ ] b\n\n## Doing\n\n## Done\n"
    ours = "## Todo\n- [ ] b\n\n## Doing\n- [ ] a\n  - [ ] x\n  branch: `t`\n\n## Done\n"
    theirs = "## Todo\n- [ ] b\n- [ ] c\n\n## Doing\n\n## Done\n- [x] a\n  - [x] x\n  A note.\n"

    def merged(*texts):
        return carried(*(Names(Plan(text.encode())) for text in texts), lambda names: names.one("a")).content

    wanted = ours.replace("[ ] x\n", "[x] x\n  A note.\n").replace("b\n", "b\n- [ ] c\n")
    assert merged(base, ours, theirs) == wanted.encode()
    with pytest.raises(ParallelError, match="Both sides"):
        merged(base, ours.replace("] x", "] y"), theirs)


BODIES = [
    ["text é"],
    ["- [ ] item"],
    ["- [x] ticked", "  nested"],
    ["Depends: other"],
    ["issue: https://example.invalid/1"],
    ["branch: `old`"],
    ["", "a paragraph"],
    ["```", "## no", "- [ ] no", "```"],
    ["<!-- - [ ] no", "## no -->"],
]
BETWEEN = [
    [""],
    ["", ""],
    ["", "Some prose.", ""],
    ["", "### A heading"],
    ["```md", "## no", "- [ ] no", "```"],
    ["<!--", "- [ ] no", "-->"],
    ["", "***", ""],
]
COLUMNS = ["Backlog", "doing (3)", "REVIEW", "Done", "Ideas<br>later"]
CHANGES = {
    "move": lambda plan, card, column: edits.moved(plan, card, column),
    "archive": lambda plan, card, _: edits.archived(plan, card),
    "remove": lambda plan, card, _: edits.removed(plan, card),
    "rename": lambda plan, card, _: edits.renamed(plan, card, "THE CARD, renamed"),
    "describe": lambda plan, card, _: edits.with_description(plan, card, "One\n\n## Two"),
    "branch": lambda plan, card, _: edits.with_key(plan, card, "branch", ["new"]),
    "depends": lambda plan, card, _: edits.with_key(plan, card, "depends", ["a", "b"]),
    "item": lambda plan, card, _: edits.with_item(plan, card, "more"),
    "mark": lambda plan, card, _: edits.with_block_id(plan, card, "abc"),
    "tick": lambda plan, card, _: edits.ticked(plan, card),
    "add": lambda plan, card, column: edits.added(
        (rest := edits.removed(plan, card)), rest.columns[plan.columns.index(column)], "THE CARD", "text"
    ),
}


def random_board(random):
    """What stands before THE CARD, its lines, and what follows."""
    ends = random.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
    indent, bullet = random.choice(["\t", "  ", "    "]), random.choice("-*")

    def card(title):
        first = title + random.choice(["", " ^b1", "<br>text<br>depends: x", " #tag  "])
        body = [indent + line for lines in random.sample(BODIES, random.randint(0, 4)) for line in lines]
        return [f"{bullet} [{random.choice(' x/')}] {first}", *body]

    own = card("THE CARD")
    blocks = [random.choice([[], ["---", "kanban-plugin: board", "---", ""], ["# Plan", ""]])]
    titles = random.sample(COLUMNS, random.randint(1, 4))
    home = random.choice(titles)
    for title in titles:
        inside = [card(f"card {random.randrange(5)}") for _ in range(random.randint(0, 3))]
        inside += random.sample(BETWEEN, random.randint(0, 3)) + [own] * (title == home)
        random.shuffle(inside)
        blocks += [[f"## {title}", *random.choice([[], [""], ["", "**Complete**"]])], *inside]
    blocks.append(["", "***", "", "## Archive", "", *card("old")])
    blocks.append(random.choice([["", "End."], ["", "%% kanban:settings", "```", "{}", "```", "%%"]]))
    texts = ["".join(line + random.choice(ends) for line in block).encode() for block in blocks]
    at = next(n for n, block in enumerate(blocks) if block is own)
    before, after = b"".join(texts[:at]), b"".join(texts[at + 1 :])
    return random.choice([b"", BOM]) + before, texts[at], random.choice([after, after.rstrip()])


def cards_by_commonmark(content):
    tokens = MarkdownIt().parse(content.decode("utf-8-sig"))
    return [token.map[0] for token in tokens if token.type == "list_item_open" and token.level == 1]


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))
def test_every_byte_outside_the_changed_card_stays(random):
    before, own, after = random_board(random)
    plan = Plan(before + own + after)
    (card,) = [one for one in plan.cards if one.title.startswith("THE CARD")]
    assert b"".join(plan.raw[card.start : card.end]) == own
    for name, change in CHANGES.items():
        now = change(plan, card, random.choice(plan.columns))
        lines = now.content.splitlines(keepends=True)
        changed = [one for one in now.cards if one.title.startswith("THE CARD")]
        assert len(changed) == (name != "remove")
        for one in changed:
            del lines[one.start : one.end]
        assert b"".join(lines) == before + after, name
    assert [one.start for one in now.cards] == cards_by_commonmark(now.content)
