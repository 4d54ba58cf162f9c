"""From a summary to bounds: the prior, and the split of δ over everything that is claimed."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesbounds.batch.examples import Examples
from bayesbounds.batch.settings import ScoreSettings
from bayesbounds.batch.summary import SliceKey, Summary
from bayesbounds.certificate import Candidate
from bayesbounds.claims.methods import METHODS, Bounds, BoundTerms
from bayesbounds.claims.quantities import View
from bayesbounds.claims.ranking import ranked
from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.core.checks import failure_probability, prior_weights
from bayesbounds.core.rounding import round_down
from bayesbounds.errors import InputError
from bayesbounds.ranking import Standing
from bayesbounds.tables.cells import plain_name
from bayesbounds.tables.formats.header import check_distinct
from bayesbounds.wording import listed, quoted


@dataclass(frozen=True)
class Contest:
    """The candidates by column: who competes, who is the baseline, and the prior."""

    names: tuple[str, ...]
    settings: ScoreSettings

    @cached_property
    def baseline(self) -> int | None:
        return (
            None
            if self.settings.baseline is None
            else self._column(self.settings.baseline, "--baseline")
        )

    @cached_property
    def competing(self) -> Ints:
        out = [self._column(name, "--exclude") for name in self.settings.exclude]
        columns = np.delete(
            np.arange(len(self.names)), out + [self.baseline] * (self.baseline is not None)
        )
        if not columns.size:
            raise InputError("No candidate is left beside the baseline and the excluded ones.")
        return columns

    @property
    def views(self) -> list[View]:
        return [
            View(self.baseline, mirrored)
            for mirrored in (False, True)[: 1 + self.settings.two_sided]
        ]

    @cached_property
    def prior(self) -> Floats:
        """Over all that was tried. Where a fixed baseline is named, over all the others."""
        settings, given = self.settings, self.settings.prior
        if settings.tried is not None:
            if settings.tried < len(self.names):
                raise InputError(
                    f"--tried is the number of candidates tried in all, so it must be at least "
                    f"the {len(self.names):,} in the table; got {settings.tried}."
                )
            return np.full(len(self.names), 1 / settings.tried)
        if isinstance(given, dict) and self.baseline is not None and not settings.against_all:
            given = {self.names[self.baseline]: 0.0} | given
        return prior_weights("prior", given, self.names)

    def prior_against(self, rival: int | None) -> Floats:
        """The prior of the competing candidates, given that `rival` is not one of them."""
        weights = np.zeros(len(self.names))
        weights[self.competing] = self.prior[self.competing]
        if rival is not None:
            weights[rival] = 0
        if not weights.any():
            raise InputError("The prior must give weight to at least one competing candidate.")
        rest = 1.0 if rival is None else max(1 - self.prior[rival], math.fsum(weights))
        return round_down(weights / rest, 4)

    def _column(self, name: str, option: str) -> int:
        alike = [
            place for place, own in enumerate(self.names) if plain_name(own) == plain_name(name)
        ]
        if name not in self.names and len(alike) != 1:
            raise InputError(
                f"{option} {quoted(name)} is not among the candidates: {listed(self.names)}."
            )
        return self.names.index(name) if name in self.names else alike[0]


@dataclass(frozen=True)
class Claims:
    """δ is split equally between the kinds of claim made: overall, by slice, and between pairs."""

    contest: Contest
    examples: Examples
    summary: Summary

    @property
    def share(self) -> float:
        settings = self.contest.settings
        separate_pairs = settings.against_all and settings.baseline is None
        return failure_probability(settings.confidence) / (
            1 + (settings.by is not None) + separate_pairs
        )

    def overall(self) -> Standing:
        return self._standing("", None, self.share)

    def by_slice(self) -> tuple[Standing, ...]:
        """Given each row's slice, the slices are independent samples of fixed size."""
        keys = {self.examples.slice_names[key]: key for key in self.summary.slices}
        check_distinct("slices", keys)
        return tuple(
            self._standing(name, keys[name], self.share / len(keys)) for name in sorted(keys)
        )

    def leads_of(self, winner: str) -> tuple[Candidate, ...]:
        """The winner's lead over each other candidate, on the event that covers every pair."""
        contest, settings = self.contest, self.contest.settings
        at = contest.names.index(winner)
        rivals = [c for c in (*contest.competing, contest.baseline) if c is not None and c != at]
        if not rivals:
            raise InputError("--against-all needs at least two candidates.")
        prior = np.zeros(len(contest.names))
        prior[rivals] = [self._pair_weight(at, rival) for rival in rivals]
        sample = self.summary.sample(self.examples, View(at, mirrored=True))
        # With a baseline, these pairs share one event with its leads, and so one level.
        delta = self.share / (len(contest.views) if contest.baseline is not None else 1)
        bounds = (
            METHODS[settings.method](sample, BoundTerms(prior, delta)).each
            if prior.any()
            else prior
        )
        names = [contest.names[rival] for rival in rivals]
        return ranked(names, settings.scale.of_leads, sample.means[rivals], bounds[rivals], None)[
            ::-1
        ]

    def _pair_weight(self, leader: int, rival: int) -> float:
        prior = self.contest.prior
        return float(
            round_down(
                prior[rival] * prior[leader] / max(1 - prior[rival], prior[leader], 1e-300), 8
            )
        )

    def _standing(self, name: str, key: SliceKey, delta: float) -> Standing:
        contest, settings = self.contest, self.contest.settings
        prior = contest.prior_against(contest.baseline)
        scale = settings.bound_scale
        columns = contest.competing
        variance = (
            0.25 if settings.variance_bound is None else settings.variance_bound / scale.span**2
        )
        if settings.against_all and contest.baseline is not None:
            prior[columns] = [self._pair_weight(column, contest.baseline) for column in columns]
            if not prior.any():
                raise InputError("With --against-all, the prior must give weight to the baseline.")
        terms = BoundTerms(prior, delta / len(contest.views), settings.mixture, variance)
        method = METHODS[settings.method]
        sample, *mirror = (self.summary.sample(self.examples, view, key) for view in contest.views)
        bounds = method(sample, terms)
        mirrored = method(mirror[0], replace(terms, mixture=False)).each if mirror else None

        weights = None if bounds.weights is None else bounds.weights[columns]
        return Standing.of(
            name,
            sample.n,
            [contest.names[column] for column in columns],
            scale,
            prior[columns],
            sample.means[columns],
            Bounds(bounds.each[columns], bounds.mixture, weights),
            None if mirrored is None else mirrored[columns],
        )
