"""Prints figures as Markdown tables, beside their targets."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

Row = Mapping[str, object]


def cell(value: object) -> str:
    """Measurements get three digits."""
    if isinstance(value, float):
        return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def judged(value: float, relation: str, target: float, met: bool) -> str:
    return f"{cell(value)} ({relation} {target:g}{'' if met else ', **missed**'})"


def at_least(value: float, target: float) -> str:
    return judged(value, "≥", target, value >= target)


def at_most(value: float, target: float) -> str:
    return judged(value, "≤", target, value <= target)


def print_table(rows: Sequence[Row]) -> None:
    """The first row names the columns."""
    print("|", " | ".join(rows[0]), "|")
    print("|---" + "|--:" * (len(rows[0]) - 1) + "|")
    for row in rows:
        print("|", " | ".join(cell(row.get(column, "")) for column in rows[0]), "|")
    print(flush=True)
