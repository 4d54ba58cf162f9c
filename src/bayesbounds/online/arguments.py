"""Checks on what users pass to `aggregate` and `Aggregator`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesbounds.core.arrays import Flags, Floats
from bayesbounds.core.checks import Weights, plain_weights, whole_number
from bayesbounds.errors import InputError
from bayesbounds.online.custom import CustomLoss, LossFunction
from bayesbounds.online.losses import LARGEST_VALUE
from bayesbounds.online.rules import rule_named
from bayesbounds.online.settings import CUSTOM, Recipe

_SUM_TOLERANCE = 0.02


def recipe_of(
    loss: str | LossFunction,
    gradient: LossFunction | None,
    rule: str,
    prior: Weights | None,
    delay: int,
    options: dict[str, Any],
) -> tuple[Recipe, CustomLoss | None]:
    if gradient is not None and not callable(loss):
        raise InputError("gradient goes with a loss that is a function.")
    if loss == CUSTOM:
        raise InputError("For a loss of your own, pass the function itself.")
    if options.get("loss_range") is not None:
        options["loss_range"] = tuple(options["loss_range"])
    settings = Recipe(
        rule=rule,
        loss=CUSTOM if callable(loss) else loss,
        prior=plain_weights("prior", prior),
        delay=whole_number("delay", delay),
        **options,
    )
    settings.check(rule_named(rule).OPTIONS)
    return settings, CustomLoss(loss, gradient) if callable(loss) else None


def outcome_rule(loss: str, classes: int) -> tuple[Callable[[Any], Any], str]:
    """A test that marks wrong outcomes, for a number or an array, and what it requires."""
    if loss in ("log", "brier"):
        last = max(classes, 2) - 1
        return lambda y: (y < 0) | (y > last) | (y % 1 > 0), f"a class from 0 to {last}"
    if loss == "percentage":
        return lambda y: (abs(y) < 1 / LARGEST_VALUE) | (abs(y) > LARGEST_VALUE), "finite and not 0"
    return lambda y: abs(y) > LARGEST_VALUE, f"within ±{LARGEST_VALUE:g}"


def check_outcomes(loss: str, classes: int, outcomes: Floats, place: Callable[[int], str]) -> None:
    is_wrong, wanted = outcome_rule(loss, classes)
    with np.errstate(invalid="ignore"):
        wrong: Flags = is_wrong(outcomes)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{place(row)}: the outcome {outcomes[row]:g} must be {wanted} for this loss."
        )


def check_probabilities(loss: str, forecasts: Floats, place: Callable[[int], str]) -> None:
    """Rounds × classes × experts must hold distributions, or nothing for an absent expert."""
    if loss not in ("log", "brier"):
        raise InputError("Probabilities of several classes need the loss log or brier.")
    with np.errstate(invalid="ignore"):
        proper = ((forecasts >= 0) & (forecasts <= 1)).all(axis=1) & (
            np.abs(forecasts.sum(axis=1) - 1) <= _SUM_TOLERANCE
        )
    wrong = ~(proper | np.isnan(forecasts).all(axis=1)).all(axis=1)
    if wrong.any():
        raise InputError(
            f"{place(int(wrong.argmax()))}: each expert's probabilities must lie in [0, 1] and sum "
            "to 1."
        )


def blended(weights: Floats, forecasts: Floats, loss: str) -> Floats:
    """The combined forecast for each round: a number, or a row of probabilities."""
    if forecasts.shape[1] == 1:
        blend = np.einsum("tk,tk->t", weights, forecasts[:, 0])
    else:
        blend = np.einsum("tk,tck->tc", weights, forecasts)
    if np.isnan(blend.sum()):
        return (
            blended(weights, np.nan_to_num(forecasts), loss) if np.isnan(forecasts).any() else blend
        )
    if loss == "log" and blend.ndim == 1:  # Near 1, rounding up could make the loss infinite.
        against = np.einsum("tk,tk->t", weights, 1 - forecasts[:, 0])
        blend = np.where(against < 1e-3, np.nextafter(1 - against, 1 - np.sign(against)), blend)
    return np.asarray(np.minimum(blend, 1) if loss in ("log", "brier") else blend)
