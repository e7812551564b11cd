"""Where each condition stands in a figure: a grid has colours for the values of one factor, and panels for the rest."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from modevo_ros.analysis.report.gather import Group
from modevo_ros.analysis.style import DASHES
from modevo_ros.runs.study.design import NAME_FACTOR

STYLES = len(DASHES)  # lines that can be told apart in one panel
MOST_PANELS, MOST_ROWS = 16, 36  # the other conditions are in the tables and CSV files


class Panel(NamedTuple):
    """Conditions that are drawn together. The nth of each panel has the nth colour.

    Attributes:
        title: The values of the factors that they share.
        labels: What each colour stands for.
        members: The condition of each colour; None where the study has no such condition.
    """

    title: str
    labels: list[str]
    members: list[str | None]


def arrange(groups: Sequence[Group], tags: Mapping[str, str]) -> list[Panel]:
    """Return the panels of a figure. `tags` gives each condition's protocol, which is shown if they are not all one."""
    shown = tags if len(set(tags.values())) > 1 else {}
    factors = _varying_factors(groups)
    usable = [factor for factor, values in factors.items() if len(values) <= STYLES]
    if len(factors) < 2 or not usable:
        names = [group.name for group in groups[:MOST_ROWS]]
        return [Panel("", [_tagged(name, [name], shown) for name in names], list(names))]
    colored = min(usable, key=lambda factor: (*_splits(groups, factor), factor != NAME_FACTOR, -len(factors[factor])))
    panels = []
    for shared, within in list(_by_other_factors(groups, colored).items())[:MOST_PANELS]:
        by_value = {group.condition.factors[colored]: group.name for group in within}
        title = "\n".join(_describe(factor, value) for factor, value in shared if factor in factors)
        labels = [_describe(colored, value) for value in factors[colored]]
        panels.append(Panel(_tagged(title, by_value.values(), shown), labels, [*map(by_value.get, factors[colored])]))
    return panels


def _varying_factors(groups: Sequence[Group]) -> dict[str, list[str]]:
    """Return each factor that has several values. A study that grew from several grids has none."""
    factors = [group.condition.factors for group in groups]
    if any(each.keys() != factors[0].keys() for each in factors):
        return {}
    values = {factor: list(dict.fromkeys(each[factor] for each in factors)) for factor in factors[0]}
    return {factor: listed for factor, listed in values.items() if len(listed) > 1}


def _by_other_factors(groups: Sequence[Group], colored: str) -> dict[tuple[tuple[str, str], ...], list[Group]]:
    """Return the groups by their values of all factors but the `colored` one."""
    panels: dict[tuple[tuple[str, str], ...], list[Group]] = {}
    for group in groups:
        others = tuple(item for item in group.condition.factors.items() if item[0] != colored)
        panels.setdefault(others, []).append(group)
    return panels


def _splits(groups: Sequence[Group], colored: str) -> tuple[bool, bool]:
    """Return whether a panel would hold several protocols, and several training tasks, if this factor had colours."""
    panels = _by_other_factors(groups, colored).values()
    return (
        any(len({group.protocol for group in within}) > 1 for within in panels),
        any(len({group.training for group in within}) > 1 for within in panels),
    )


def _describe(factor: str, value: str) -> str:
    return value if factor == NAME_FACTOR else f"{factor}={value}"


def _tagged(text: str, names: Iterable[str], tags: Mapping[str, str]) -> str:
    """Return the text with the tags of the named conditions in brackets after its first line, if there are tags."""
    first, newline, rest = text.partition("\n")
    return f"{first} ({', '.join(dict.fromkeys(tags[name] for name in names))}){newline}{rest}" if tags else text
