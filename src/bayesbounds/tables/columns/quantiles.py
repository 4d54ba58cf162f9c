"""Columns whose names say that they are part of a model's distribution, not an expert."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_NUMBER = r"(\d+(?:\.\d+)?)"
_SEPARATOR = r"[-_. ]"
# Nixtla writes MODEL-lo-80, MODEL-q-10 and MODEL-ql0.1; others write MODEL_q10 and MODEL_p10.
_INTERVAL = re.compile(rf"(.+?){_SEPARATOR}(lo|hi|lower|upper){_SEPARATOR}?{_NUMBER}%?", re.I)
_QUANTILE = re.compile(rf"(.+?){_SEPARATOR}(?:q|ql|p|quantile){_SEPARATOR}?{_NUMBER}", re.I)
_CENTRE = re.compile(rf"(.+){_SEPARATOR}(median|loc|mu)", re.I)
_SIDE = r"(?:lower|upper|lwr|upr|lo|hi|lb|ub|lcl|ucl|[lu](?:80|90|95|99))"
_ENDS = (
    rf"(?:(?:ci|pi|conf){_SEPARATOR}?(?:{_SIDE}|low|high)|{_SIDE})"
    rf"(?:{_SEPARATOR}?(?:bound|limit|ci|pi|\d+%?))?"
)
_WORD_BREAK = rf"(?:{_SEPARATOR}|(?-i:(?<=[a-z])(?=[A-Z][a-z]{{3}})))"  # As in yhatLower.
_END = re.compile(rf"(?:.+{_WORD_BREAK})?{_ENDS}|{_ENDS}{_SEPARATOR}.+", re.I)
_MAYBE_LEVEL = re.compile(r"(.*?)(?<![\d.])(0\.\d+|\d\d?(?:\.\d+)?)%?")
_BARE_LEVEL = re.compile(
    rf"((?:q|p|quantile){_SEPARATOR}?)?(0\.\d+|\d{{1,3}}|\d\d?\.\d+)(%?)", re.I
)
_PARAMETER = re.compile(
    rf"(.+){_SEPARATOR}(?:df|scale|sigma|std|stdev|sd|se|stderr|var|variance|low|high|min|max"
    r"|rate|shape|logits|total_count|probs)",
    re.I,
)


class Quantile(NamedTuple):
    """A column that holds one level of a model's forecasts. Its name is the model's + `ending`."""

    model: str
    level: float
    ending: str


def quantile_columns(columns: Sequence[str]) -> dict[str, Quantile]:
    """Those of these columns that name a level."""
    found = {column: quantile for column in columns if (quantile := _quantile(column))}
    named = set(columns)
    levels: dict[str, set[float]] = {}
    for quantile in found.values():
        levels.setdefault(quantile.model, set()).add(quantile.level)
    # Alone, arima_p2 or rolling_median is a model's name.
    return {
        column: quantile
        for column, quantile in found.items()
        if re.match(r"-(lo|hi|q)-", quantile.ending)
        or (
            quantile.model in named
            and quantile.ending[1:].lower() == "median"
            and "-" in quantile.ending
        )
        or _span_the_middle(
            levels[quantile.model] | ({0.5} if quantile.model in named else set()),
            levels[quantile.model],
        )
    }


def bare_levels(columns: Sequence[str]) -> dict[str, float]:
    """Columns such as q0.025, p90 or 97.5%, which name a level and no model, if there are several.

    Whole numbers must lie about the middle and apart, since p1 and p2 are more likely predictors.
    """
    levels, are_whole = {}, True
    for found in filter(None, map(_BARE_LEVEL.fullmatch, columns)):
        prefix, number, percent = found.groups()
        level = round(float(number) / 100 if percent else _share(number), 10)
        if (prefix or percent or number.startswith("0.")) and 0 < level < 1:
            levels[found[0]] = level
            are_whole &= not (percent or "." in number)
    ordered = sorted(set(levels.values()))
    if len(ordered) < max(len(levels), 2):
        return {}
    is_spread = ordered[0] <= 0.5 <= ordered[-1] and len(ordered) < 50 * (ordered[-1] - ordered[0])
    return levels if is_spread or not are_whole else {}


def point_columns(columns: Sequence[str]) -> list[str]:
    """One column for each model's point forecast: no interval's end, and no parameter."""
    quantiles, named = quantile_columns(columns), set(columns)
    centres = {found[1] for column in columns if (found := _CENTRE.fullmatch(column))}
    points, have_one, ends = [], set(), _ends(columns)
    for column in columns:
        centre, parameter = _CENTRE.fullmatch(column), _PARAMETER.fullmatch(column)
        if column in quantiles:
            model = quantiles[column].model
            if quantiles[column].level != 0.5 or model in named or model in have_one:
                continue
            have_one.add(model)
        elif (
            column in ends
            or (centre and centre[1] in named and centre[2].lower() != "median")
            or (parameter and parameter[1] in named | centres)
        ):
            continue
        points.append(column)
    return points


def _ends(columns: Sequence[str]) -> set[str]:
    """Columns named like an interval's end. Alone, a short name such as LB is an expert's."""
    ends = {column for column in columns if _END.fullmatch(column)}
    if len(ends) != 1:
        return ends
    [end] = ends
    has_model = re.split(rf"{_SEPARATOR}(?=[^-_. ]*$)", end)[0] in set(columns) - ends
    return ends if has_model or re.search("lower|upper", end, re.I) else set()


def possible_ends(columns: Sequence[str]) -> list[list[str]]:
    """Sets of columns such as q10 and q90, or ses_0.1 and ses_0.9, from the lowest number.

    Their numbers lie evenly about the middle, but only their values can show that they are levels.
    If every column is of this kind, they are the experts: a blend of quantiles can correct a bias.
    """
    stems: dict[str, dict[float, str]] = {}
    for found in filter(None, map(_MAYBE_LEVEL.fullmatch, columns)):
        stems.setdefault(found[1], {})[round(_share(found[2]), 9)] = found[0]
    even = [levels for levels in stems.values() if all(round(1 - p, 9) in levels for p in levels)]
    if sum(map(len, even)) == len(columns):
        return []
    ends = [[column for p, column in sorted(levels.items()) if p != 0.5] for levels in even]
    return [*filter(None, ends)]


def _span_the_middle(levels: set[float], named_levels: set[float]) -> bool:
    return named_levels != {0.5} and len(levels) > 1 and max(named_levels) >= 0.5


def _quantile(column: str) -> Quantile | None:
    if found := _INTERVAL.fullmatch(column):
        half = _share(found[3]) / 2
        level = 0.5 - half if found[2].lower().startswith("lo") else 0.5 + half
    elif found := _QUANTILE.fullmatch(column):
        level = _share(found[2])
    elif (found := _CENTRE.fullmatch(column)) and found[2].lower() == "median":
        level = 0.5
    else:
        return None
    level = round(level, 10)
    return Quantile(found[1], level, column[len(found[1]) :]) if 0 < level < 1 else None


def _share(number: str) -> float:
    """Both 90 and 0.9 mean nine tenths, and 025 and 975 are thousandths."""
    if len(number) == 3 and number.isdecimal():
        return int(number) / 1000
    return float(number) if number.startswith("0.") else float(number) / 100
