"""Prints figures as the rows of a Markdown table, and counts the targets that were missed."""

import statistics


def p95(samples):
    return statistics.quantiles(samples, n=20)[-1]


def number(value):
    return f"{value:,.0f}" if value >= 20 or value == int(value) else f"{value:.1f}"


class Report:
    def __init__(self):
        self.missed = []
        print("| Measure | Parallel | Compared with | Target | |\n|---|---|---|---|---|")

    def row(self, measure, value, unit, *, beside=None, at_most=None, times=None):
        """`beside` has other figures by name. The target is `at_most`, or `times` the first of those."""
        beside = beside or {}
        others = "; ".join(
            f"{value / other:.2f} × {name} ({number(other)})" for name, other in beside.items()
        )
        target = f"{number(at_most)} {unit}" if at_most is not None else ""
        if times:
            name, other = next(iter(beside.items()))
            at_most, target = times * other, f"{times:g} × {name}"
        verdict = "" if at_most is None else "met" if value <= at_most else "**missed**"
        self.missed += [measure] * (verdict == "**missed**")
        print(f"| {measure} | {number(value)} {unit} | {others} | {target} | {verdict} |", flush=True)
