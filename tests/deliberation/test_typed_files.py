"""A deck's files as people type and save them."""

import pytest

from parallel_sidecar.deliberation.freshness import freshness
from parallel_sidecar.deliberation.rules import rules_text
from parallel_sidecar.errors import ParallelError
from tests.deliberation.shelf import Shelf, page


@pytest.mark.parametrize(
    "answer", ["approve.", "> Approve", "**Approve**, thanks", "- `Approve`", '"Approve"']
)
def test_an_answer_is_read_through_its_markup(tmp_path, answer):
    shelf, path = Shelf(tmp_path).designed(), "/inbox/parallel-to-user_cache_implement.md"
    assert (
        shelf.put(path, page("## User direction\n\n**Do not** approve", idea="cache")).next.topic
        == "implement"
    )
    note = "\ufeff" + page(f"## user Direction\n\n{answer}", idea="Cache").replace("\n", "\r\n")
    assert shelf.put(path, note).next.title == "Implement FINAL.md"


@pytest.mark.parametrize(
    "listed", ["Ann, Bob", "\n- ann\n- bob", "\n  - 'ann'  # leads\n\n  - bob", '["ann","bob"]']
)
def test_participants_are_read_from_any_list(tmp_path, listed):
    assert Shelf(tmp_path).put("00-prompt.md", page(Participants=listed)).idea.participants == ["ann", "bob"]


def test_a_mistyped_gate_is_not_taken_for_none(tmp_path):
    assert "strict_gate in" in Shelf(tmp_path).opened(strict_gate="ture").next.title


@pytest.mark.parametrize(
    "text", ["max_cost_usd = 1", "[defaults]\nmax_cost_usd = 1", "[defaults.loop]\nmax_cost = 1"]
)
def test_a_misplaced_or_mistyped_budget_is_refused(tmp_path, text):
    shelf = Shelf(tmp_path).opened().put("/agents.toml", "[defaults.loop]\nmax_rounds = 3\nMax_Cost_USD = 1")
    assert shelf.idea.deck.roster.limits.max_cost_usd == 1
    with pytest.raises(ParallelError, match=r"Write max_cost_usd under \[defaults\.loop\]"):
        assert shelf.put("/agents.toml", text).next


def test_the_rules_are_read_however_they_are_spaced(tmp_path):
    shelf = Shelf(tmp_path).opened().put("/COOPERATION.md", rules_text("local-dir").replace("\n", " \n"))
    assert freshness(shelf.idea.deck).state == "current"
    assert shelf.put("/COOPERATION.md", "**Transport**: GitHub-PR").idea.deck.transport == "github-pr"
