"""What is remembered of the diffs that a client was shown."""

import pytest

from parallel_sidecar.commands.shown import KEPT_LINES, ShownDiffs
from parallel_sidecar.errors import ParallelError
from parallel_sidecar.protocol.views import Action, DiffFile, DiffHunk


@pytest.mark.parametrize(("lines", "kept"), [(1, 16), (KEPT_LINES // 5, 5), (KEPT_LINES * 2, 3)])
def test_fewer_diffs_are_kept_the_larger_they_are(lines, kept):
    diffs, files = ShownDiffs(), []
    for number in range(20):
        actions = [Action(title="Keep", command="/keep")]
        hunk = DiffHunk(header="@@", line=0, authors=[], lines=[f"+{number}"] * lines, actions=actions)
        files.append(DiffFile(path="a", file="/a", status="changed", hunks=[hunk]))
        diffs.add(files[-1:])
    (oldest,) = diffs.named(files[-kept].shown).hunks
    assert (oldest.lines[0], oldest.actions, files[-kept].hunks[0].actions) == (f"+{20 - kept}", [], actions)
    with pytest.raises(ParallelError, match="too old"):
        diffs.named(files[-kept - 1].shown)
