import itertools
import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parallel_sidecar.tree.buffers import Buffer
from parallel_sidecar.tree.hunks import Hunk, Lines, diff, merge, moved, spliced, survivors, unified

repetitive = st.lists(st.sampled_from("abcd"), max_size=25)


def edited(lines, chance, tag):
    lines = list(lines)
    for number in range(chance.randint(1, 3)):
        at = chance.randint(0, len(lines))
        lines[at : at + chance.randint(0, 2)] = [f"{tag}{number}.{n}\n" for n in range(chance.randint(0, 2))]
    return lines


def applied(old, new):
    return spliced(old, [(Lines(h.start, h.end), new[h.new_start : h.new_end]) for h in diff(old, new)])


@given(repetitive, repetitive)
def test_hunks_turn_the_old_text_into_the_new(old, new):
    assert applied(old, new) == new


@given(repetitive, repetitive)
def test_a_change_merges_with_none_and_with_itself(base, new):
    assert merge(base, new, base) == merge(base, base, new) == merge(base, new, new) == (new, [])


@given(repetitive, repetitive, st.integers(0, 25), st.integers(0, 25))
def test_surviving_lines_keep_their_text_and_lie_in_the_moved_range(old, new, a, b):
    lines, hunks = Lines(*sorted((min(a, len(old)), min(b, len(old))))), diff(old, new)
    untouched = [old[n] for n in range(*lines) if not any(h.start <= n < h.end for h in hunks)]
    parts, whole = survivors(lines, hunks), moved(lines, hunks)
    assert [line for part in parts for line in part.of(new)] == untouched
    assert all(whole.start <= part.start <= part.end <= whole.end for part in parts)


def test_merges_agree_with_git(tmp_path):
    outcomes = set()
    for seed in range(300):
        chance = random.Random(seed)
        base = [f"line {n}\n" for n in range(chance.randint(1, 25))]
        sides = {"ours": edited(base, chance, "o"), "base": base, "theirs": edited(base, chance, "t")}
        for name, lines in sides.items():
            (tmp_path / name).write_text("".join(lines))
        git = subprocess.run(
            ["git", "merge-file", "-p", *sides], cwd=tmp_path, capture_output=True, text=True
        )
        merged, clashes = merge(base, sides["ours"], sides["theirs"])
        assert bool(clashes) == (git.returncode > 0), seed
        assert clashes or "".join(merged) == git.stdout, seed
        outcomes.add(bool(clashes))
    assert outcomes == {True, False}


def test_an_insertion_that_both_sides_made_among_blank_lines_appears_once():
    base, theirs = ["a", "x", "", "b", "c", "d"], ["a", "x", "", "new", "", "b", "c", "d"]
    ours = ["A", "x", "", "new", "", "b", "c", "D"]
    assert merge(base, ours, theirs) == (ours, [])


@pytest.mark.parametrize("changed", [2, 30_000])
def test_a_huge_repetitive_file_gets_a_correct_diff(changed):
    chance = random.Random(1)
    old = [chance.choice("ab") for _ in range(60_000)]
    new = list(old)
    for index in [5, 59_990, *chance.sample(range(60_000), changed - 2)]:
        new[index] = "c"
    assert applied(old, new) == new
    assert changed > 2 or diff(old, new) == [Hunk(5, 6, 5, 6), Hunk(59_990, 59_991, 59_990, 59_991)]


def test_unified_hunks_have_gits_form():
    assert (
        unified(list("abcdefgh"), list("aXcdefg"), 1)
        == "@@ -1,3 +1,3 @@\n a\n-b\n+X\n c\n@@ -7,2 +7,1 @@\n g\n-h"
    )


@given(repetitive, st.lists(st.tuples(st.integers(0, 25), st.integers(0, 2), st.text("abx", max_size=2))))
def test_a_buffers_changes_stay_true_while_only_what_was_typed_is_compared(lines, keys):
    buffer = Buffer("app.py", ["first", *lines], "\n".join(["first", *lines]).encode())
    for at, removed, typed in keys:
        buffer.typed([*buffer.lines[:at], *typed, *buffer.lines[at + removed :]])
        hunks = buffer.since_disk()
        edits = [(Lines(h.start, h.end), buffer.lines[h.new_start : h.new_end]) for h in hunks]
        assert spliced(buffer.disk, edits) == buffer.lines
        assert all(one.end <= after.start for one, after in itertools.pairwise(hunks))
        assert bool(hunks) == (buffer.lines != buffer.disk)
