from tests.bench.stress.gauges import delays, growth
from tests.bench.stress.run import SHORT, Run
from tests.support.project import program


async def test_a_team_and_a_typing_human_come_through_every_fault(tmp_path):
    program("npm")
    run = Run(tmp_path, SHORT, seed=1, say=print)
    await run.play(minutes=0)
    assert not run.findings, "\n".join(run.findings)


def test_the_rules_that_need_a_long_run_can_fail():
    assert not list(growth([90, 110, 118, 120, 119, 123]))
    assert list(growth([100, 103, 106, 109, 112, 115]))
    quick, slow = list(range(100)), list(range(20, 120))
    assert not list(delays({("step", "reading"): quick, ("step", "suspended"): quick}))
    assert list(delays({("step", "reading"): quick, ("step", "suspended"): slow}))
