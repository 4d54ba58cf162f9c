"""From a summary to bounds, with δ shared over everything that is claimed."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesbounds.batch.contest import Contest
from bayesbounds.batch.examples import Examples
from bayesbounds.batch.measured.summary import MeasuredSummary
from bayesbounds.batch.pairs import MOST_RANKED, surely_ahead
from bayesbounds.batch.summary import SliceKey, Summary
from bayesbounds.certificate import Candidate
from bayesbounds.claims.budget import Budget
from bayesbounds.claims.measures.base import Measured
from bayesbounds.claims.methods import METHODS, Bounds, BoundTerms, Sample
from bayesbounds.claims.quantities import View
from bayesbounds.claims.ranking import ranked
from bayesbounds.core.arrays import Flags, Floats, Ints
from bayesbounds.core.rounding import round_down
from bayesbounds.errors import InputError
from bayesbounds.ranking import Standing
from bayesbounds.tables.formats.header import check_distinct


@dataclass(frozen=True)
class Claims:
    """All that can be claimed of some examples. Each kind of claim has an equal share of δ."""

    contest: Contest
    examples: Examples
    summary: Summary

    @property
    def shares(self) -> dict[str, float]:
        return self._spending[0].shares

    @property
    def missing(self) -> dict[str, int]:
        """The number of missing scores, for each candidate that has any."""
        names = self.contest.names
        counts = np.broadcast_to(self.summary.tally.missing, len(names)).tolist()
        return {name: count for name, count in sorted(zip(names, counts, strict=True)) if count}

    @property
    def are_shares(self) -> bool:
        """Graded scores that should be low are more often dollars or seconds than shares."""
        settings = self.contest.settings
        return settings.may_be_share and (
            not settings.lower_is_better or self.summary.has_passes_and_fails
        )

    def level(self, claim: str) -> float:
        """The chance that one event of this kind of claim fails."""
        return self._spending[1][claim]

    def sample(self, view: View, key: SliceKey = None) -> Sample | Measured:
        if isinstance(self.summary, MeasuredSummary):
            return self.summary.measured(self.examples, view, key)
        return self.summary.sample(self.examples, view, key)

    def bounded(
        self, sample: Sample | Measured, terms: BoundTerms, may_localise: bool = False
    ) -> Bounds:
        """The localised prior serves only the pessimistic end of scores, or of a fixed rival's."""
        if isinstance(sample, Measured):
            return sample.bounds(terms)
        method = self.contest.settings.method
        if method == "localised" and not may_localise:
            method = "exact-tail"
        return METHODS[method](sample, terms)

    def overall(self) -> Standing:
        return self._standing("", None, self.level(self._main_claim))

    @cached_property
    def slice_keys(self) -> dict[str, int]:
        """The slices, in order of name."""
        keys = {self.examples.slice_names[key]: key for key in self.summary.slices}
        check_distinct("slices", keys)
        return dict(sorted(keys.items()))

    def by_slice(self) -> tuple[Standing, ...]:
        """Given each row's slice, the slices are independent samples of fixed size."""
        return tuple(
            self._standing(name, key, self.level("slices")) for name, key in self.slice_keys.items()
        )

    def leads_of(self, winner: str) -> tuple[Candidate, ...]:
        """The winner's lead over each other candidate, on the event that covers every pair."""
        contest = self.contest
        at = contest.names.index(winner)
        rivals = contest.compared[contest.compared != at]
        if not rivals.size:
            raise InputError("--against-all needs at least two candidates.")
        means, bounds = self._leads(at, rivals)
        names = [contest.names[rival] for rival in rivals]
        return ranked(names, contest.settings.scale.of_leads, means, bounds, None)[::-1]

    def ranks(self) -> dict[str, tuple[int, int]]:
        """Each candidate's best and worst possible rank, on the event that covers every pair."""
        columns = self.contest.compared
        if not 2 <= len(columns) <= MOST_RANKED:
            raise InputError(
                f"--ranks takes from 2 to {MOST_RANKED:,} candidates; there are {len(columns):,}."
            )
        ahead = self._ahead(columns)
        best, worst = 1 + ahead.sum(axis=0), len(columns) - ahead.sum(axis=1)
        names = (self.contest.names[column] for column in columns)
        return dict(zip(names, zip(best.tolist(), worst.tolist(), strict=True), strict=True))

    @property
    def _main_claim(self) -> str:
        return "scores" if self.contest.baseline is None else "leads"

    @cached_property
    def _spending(self) -> tuple[Budget, dict[str, float]]:
        """The budget, and the level of each event: one side of a standing, or all the pairs."""
        settings, sides = self.contest.settings, len(self.contest.views)
        events = {self._main_claim: sides}
        if settings.by is not None:
            events["slices"] = sides * len(self.slice_keys)
        if settings.has_pairs and settings.baseline is None:
            events["pairs"] = 1
        budget = Budget.of(settings.confidence)
        parts = budget.split(*events)
        return budget, {claim: parts[claim].spend_on_each(events[claim]) for claim in events}

    @property
    def _pairs_level(self) -> float:
        """With a baseline, its leads are among the pairs, so the two are one event."""
        return self.level("pairs" if self.contest.baseline is None else "leads")

    def _leads(self, leader: int, rivals: Ints) -> tuple[Floats, Floats]:
        """The means of one candidate's leads over these rivals, and their lower bounds."""
        prior = np.zeros(len(self.contest.names))
        prior[rivals] = self.contest.pair_prior(leader, rivals)
        sample = self.sample(View(leader, mirrored=True))
        if not prior.any():
            return sample.means[rivals], prior[rivals]
        bounds = self.bounded(sample, BoundTerms(prior, self._pairs_level))
        return sample.means[rivals], bounds.each[rivals]

    def _ahead(self, columns: Ints) -> Flags:
        """For each ordered pair of these columns, whether the first surely beats the second."""
        is_exact_tail = self.contest.settings.method in ("localised", "exact-tail")
        if is_exact_tail and self.contest.settings.is_mean:
            alpha = self._pairs_level * self.contest.pair_prior(columns[:, None], columns)
            return surely_ahead(self.summary, self.examples, columns, round_down(alpha))
        leads = np.array([self._leads(leader, columns)[1] for leader in columns])
        return np.asarray(self.contest.settings.scale.of_leads.pessimistic(leads) > 0)

    def _standing(self, name: str, key: SliceKey, delta: float) -> Standing:
        contest, settings = self.contest, self.contest.settings
        prior = contest.prior_against(contest.baseline)
        scale, columns = settings.bound_scale, contest.competing
        variance = (
            0.25 if settings.variance_bound is None else settings.variance_bound / scale.span**2
        )
        if settings.has_pairs and contest.baseline is not None:
            prior[columns] = contest.pair_prior(columns, contest.baseline)
            if not prior.any():
                raise InputError(
                    "With --against-all or --ranks, the prior must give weight to the baseline."
                )
        terms = BoundTerms(prior, delta, settings.mixture, variance)
        sample, *mirror = (self.sample(view, key) for view in contest.views)
        bounds = self.bounded(sample, terms, may_localise=True)
        mirrored = self.bounded(mirror[0], replace(terms, mixture=False)).each if mirror else None

        weights = None if bounds.weights is None else bounds.weights[columns]
        return Standing.of(
            name,
            sample.n,
            [contest.names[column] for column in columns],
            scale,
            (prior if bounds.prior is None else bounds.prior)[columns],
            sample.means[columns],
            Bounds(bounds.each[columns], bounds.mixture, weights),
            None if mirrored is None else mirrored[columns],
        )
