"""One learner's losses and regret, in words: the report of an `Aggregator`, or of a series."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesbounds.online.aggregator import Aggregator
from bayesbounds.online.scorecard import Scorecard
from bayesbounds.reports.layout import Grid, Paragraph, Report, more_rows
from bayesbounds.reports.numbers import Style

SHOWN = 6
NO_OUTCOME = "No outcome yet, so the weights are the prior's."


def describe(live: Aggregator) -> Report:
    if not live.is_started:
        return [["No rounds yet."]]
    if not (card := live.scorecard).rounds:
        return [[NO_OUTCOME]]
    return [headline(card), comparison(card.loss, rivals_of(card)), *experts_table(card)]


def tabulate(live: Aggregator) -> dict[str, Any]:
    card = live.scorecard
    experts, losses = list(card.next_weights), card.expert_losses
    return {
        "expert": experts,
        "weight": list(card.next_weights.values()),
        "rounds": list(card.expert_rounds.values()),
        "loss": [losses.get(name, np.nan) for name in experts],
    }


def headline(card: Scorecard) -> Paragraph:
    best = card.best_expert
    rival, own = f"the best expert, {best},", card.expert_rounds[best]
    if own < card.rounds:
        rival += f" on its {own:,} of the {card.rounds:,} rounds"
    return [
        f"Mean loss {Style.resolving(card.loss / 10).nearest(card.loss)}.",
        regret_words(rival, card.regret, card.regret_bound, card.realised),
    ]


def regret_words(rival: str, regret: float, bound: float, realised: float | None) -> str:
    """`realised` is None if the whole bound is a theorem's."""
    style = Style.resolving(max(abs(bound), 1e-9))
    words = f"Total regret against {rival} is {style.nearest(regret)}; "
    if realised == 0:
        words += f"its bound is {style.up(bound)}, all proven: this run needed no realised part."
    elif realised is not None and style.up(bound) == style.up(realised):
        words += (
            f"its bound is {style.up(bound)}, all realised: measured on this run, and no promise "
            "for the next."
        )
    elif realised is not None:
        words += (
            f"its bound is {style.up(bound)}, of which {style.up(bound - realised)} is proven and "
            f"{style.up(realised)} is realised: measured on this run, and no promise for the next."
        )
    else:
        words += f"its proven bound is {style.up(bound)}."
    if regret < -1e-6 * abs(bound):
        words += " Below 0, the combination did better."
    return words


def rivals_of(card: Scorecard) -> dict[str, float]:
    """An expert with gaps is left out, since its mean loss is over other rounds."""
    rivals = {"plain average": card.average_loss}
    if card.expert_rounds[card.best_expert] == card.rounds:
        rivals["best expert, in hindsight"] = card.expert_losses[card.best_expert]
    return rivals


def comparison(loss: float, rivals: Mapping[str, float]) -> Grid:
    style, losses = Style.resolving(loss / 10), {"combined": loss, **rivals}
    return Grid(["forecast", "mean loss"], [[name, style.nearest(v)] for name, v in losses.items()])


def experts_table(card: Scorecard) -> Report:
    style, losses = Style.resolving(card.loss / 10), card.expert_losses
    top = sorted(card.next_weights.items(), key=lambda item: -abs(item[1]))[:SHOWN]
    header = ["expert", "weight now", "mean loss"]
    rows = [[name, f"{w:.1%}", style.nearest(losses.get(name, np.nan))] for name, w in top]
    if card.has_gaps:
        header += ["rounds", "combined, on those"]
        rounds, combined = card.expert_rounds, card.combined_losses
        for row in rows:
            row += [f"{rounds[row[0]]:,}", style.nearest(combined.get(row[0], np.nan))]
    return [Grid(header, rows), more_rows(len(card.next_weights) - SHOWN)]
