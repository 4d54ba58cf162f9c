"""Open a saved certificate, and check it against its data."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from bayesbounds import storage
from bayesbounds.batch.comparing import compare_again
from bayesbounds.batch.comparison import Comparison
from bayesbounds.batch.sampled import SampledCertificate
from bayesbounds.batch.scores import ScoreCertificate, certify_with
from bayesbounds.batch.sources import Settled
from bayesbounds.batch.thresholds import ThresholdCertificate, threshold_again
from bayesbounds.batch.votes import VoteCertificate
from bayesbounds.certificate import Certificate, ModelCertificate
from bayesbounds.claims.gates import judge
from bayesbounds.display import Displayed
from bayesbounds.errors import AmbiguousError, InputError
from bayesbounds.racing.checking import recompute
from bayesbounds.racing.result import RaceCertificate
from bayesbounds.sequential.policies import PolicyCertificate, certify_log
from bayesbounds.tables.version_1 import as_version_1_read

TOLERANCE = 1e-8
_NO_RANGE = 1e100
_EXACT = "threshold"  # It may lie one float above a tie.
_WORDING = ("notes", "assumptions", "read", "percent")


class Verdict(msgspec.Struct, Displayed, frozen=True):
    """Whether a certificate is true of the data.

    Attributes:
        differences: Each thing that it states and the data do not give.
        doubt: For a certificate of an earlier release, why this one would not have read the table
            in that way unasked.
    """

    verified: bool
    differences: tuple[str, ...]
    doubt: str | None = None

    def __bool__(self) -> bool:
        return self.verified

    reported_in = "verification"


def load_certificate(path: storage.PathLike) -> Certificate:
    """Read a certificate of any kind that this or an earlier release saved."""
    return storage.load(path, *_RECOMPUTED, VoteCertificate, SampledCertificate, ModelCertificate)


def verify(certificate: Certificate | storage.PathLike, data: Any) -> Verdict:
    """Compute a certificate again from its data and its own settings, and compare.

    Numbers must agree to 1e-8 of their size or of the score range; the digest must be the same.

    Args:
        certificate: The certificate, or the path of its file.
        data: What it was computed from. For a comparison of two sources, that is the old and the
            new; for a race, its state.
    """
    stated: Any = certificate
    if not isinstance(certificate, Certificate):
        stated = load_certificate(certificate)
    if type(stated) not in _RECOMPUTED:
        raise InputError("This certificate is about a fitted model, so no table can verify it.")
    fresh = _RECOMPUTED[type(stated)](stated, data)
    if not stated.shares:  # Version 1 did not list them.
        fresh = replace(fresh, shares={})
    low, high = stated.settings.score_range
    span = high - low if high - low < _NO_RANGE else 1.0
    found = tuple(_differences("", msgspec.to_builtins(stated), msgspec.to_builtins(fresh), span))
    return Verdict(not found, found, None if found else _doubt(stated, data))


def _scores_again(stated: ScoreCertificate, data: Any) -> Certificate:
    if stated.read is None:
        data = as_version_1_read(data, stated.settings.reading)
    settled = Settled(data, _named_in(stated), is_version_1=stated.read is None)
    return _gated_as(stated, certify_with(settled, stated.settings))


def _policies_again(stated: PolicyCertificate, data: Any) -> Certificate:
    return _gated_as(stated, certify_log(data, stated.settings))


_RECOMPUTED: dict[type[Certificate], Callable[[Any, Any], Certificate]] = {
    ScoreCertificate: _scores_again,
    PolicyCertificate: _policies_again,
    Comparison: lambda stated, data: compare_again(data, stated),
    RaceCertificate: recompute,
    ThresholdCertificate: threshold_again,
}


def _gated_as(stated: Certificate, fresh: ScoreCertificate | PolicyCertificate) -> Certificate:
    if (gate := stated.gate) is None:
        return fresh
    judged = judge(fresh.claim, fresh.lower, fresh.upper, gate.at_least, gate.at_most)
    return replace(fresh, gate=judged)


def _doubt(stated: Certificate, data: Any) -> str | None:
    if not isinstance(stated, ScoreCertificate) or stated.read is not None:
        return None
    try:
        certify_with(data, stated.settings)
    except AmbiguousError as error:
        return error.evidence
    except InputError:  # A pipe cannot be read twice.
        return None
    return None


def _named_in(stated: ScoreCertificate) -> tuple[str, ...]:
    """Version 1 could not read every kind of column, so it is held to those that it names."""
    if stated.read is not None:
        return ()
    others = (*stated.settings.exclude, *filter(None, [stated.settings.baseline]))
    return (*(candidate.name for candidate in stated.candidates), *others)


def _differences(path: str, stated: Any, fresh: Any, span: float) -> Iterator[str]:
    if isinstance(fresh, dict) and isinstance(stated, dict) and stated.keys() == fresh.keys():
        for key in fresh:
            if path or key not in _WORDING:
                yield from _differences(
                    f"{path}.{key}" if path else key, stated[key], fresh[key], span
                )
    elif (
        isinstance(fresh, list | tuple)
        and type(stated) is type(fresh)
        and len(stated) == len(fresh)
    ):
        for place, pair in enumerate(zip(stated, fresh, strict=True)):
            yield from _differences(f"{path}[{place}]", pair[0], pair[1], span)
    elif isinstance(fresh, float) and isinstance(stated, float) and path != _EXACT:
        unit = (
            span
            if path.endswith(("estimate", "bound", "lower", "upper"))
            else max(1, min(abs(fresh), 1e9))
        )
        if not math.isclose(stated, fresh, rel_tol=1e-14, abs_tol=TOLERANCE * unit):
            yield f"{path} is {stated}, but the data give {fresh}"
    elif stated != fresh:
        yield f"{path} is {str(stated)[:80]}, but the data give {str(fresh)[:80]}"
