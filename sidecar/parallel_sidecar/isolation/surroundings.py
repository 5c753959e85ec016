"""What the features that build on tasks are given."""

from typing import NamedTuple

from parallel_sidecar.isolation.isolation import Isolation
from parallel_sidecar.isolation.pulls.pulls import Pulls
from parallel_sidecar.journal.store import Journal
from parallel_sidecar.team.attention import Attention
from parallel_sidecar.team.chores import Chores
from parallel_sidecar.team.extras import Extras
from parallel_sidecar.team.team import Team
from parallel_sidecar.tree.trees import Trees


class Surroundings(NamedTuple):
    journal: Journal
    team: Team
    trees: Trees
    isolation: Isolation
    pulls: Pulls
    chores: Chores
    attention: Attention
    extras: Extras
