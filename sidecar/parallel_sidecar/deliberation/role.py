"""A participant at one turn. It reads, and its last reply is its file."""

from parallel_sidecar.deliberation.briefing import SYSTEM
from parallel_sidecar.team.extras import Role
from parallel_sidecar.team.tools.table import READING

ROLE = Role(SYSTEM, lambda agent: f"{agent.member.task}\n\n{agent.member.context}", READING)
