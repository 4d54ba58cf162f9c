"""Open a saved certificate, and check it against its data."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from bayesbounds import storage
from bayesbounds.batch.comparing import compare_again
from bayesbounds.batch.comparison import Comparison
from bayesbounds.batch.sampled import SampledCertificate
from bayesbounds.batch.scores import ScoreCertificate, certify_with
from bayesbounds.batch.sources import Settled
from bayesbounds.batch.votes import VoteCertificate
from bayesbounds.certificate import Certificate, ModelCertificate
from bayesbounds.claims.gates import judge
from bayesbounds.display import Displayed
from bayesbounds.errors import InputError
from bayesbounds.sequential.policies import PolicyCertificate, certify_log

TOLERANCE = 1e-8
_WORDING = ("notes", "assumptions", "read", "percent")


class Verdict(msgspec.Struct, Displayed, frozen=True):
    """Whether a certificate is true of the data, and each difference if it is not."""

    verified: bool
    differences: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.verified

    reported_in = "verification"


def load_certificate(path: storage.PathLike) -> Certificate:
    """Read a certificate of any kind that this or an earlier release saved."""
    kinds = (
        ScoreCertificate,
        Comparison,
        PolicyCertificate,
        VoteCertificate,
        SampledCertificate,
        ModelCertificate,
    )
    return storage.load(path, *kinds)


def verify(certificate: Certificate | storage.PathLike, data: Any) -> Verdict:
    """Compute a certificate from `certify`, `compare` or `policy` again, and compare.

    Numbers must agree to 1e-8 of their size or of the score range; the digest must be the same.

    Args:
        certificate: The certificate, or the path of its file.
        data: What it was computed from: for a comparison of two sources, the old and the new.
    """
    stated = certificate if isinstance(certificate, Certificate) else load_certificate(certificate)
    fresh: ScoreCertificate | Comparison | PolicyCertificate
    if isinstance(stated, ScoreCertificate):
        fresh = certify_with(Settled(data, _named_in(stated)), stated.settings)
    elif isinstance(stated, Comparison):
        fresh = compare_again(data, stated)
    elif isinstance(stated, PolicyCertificate):
        fresh = certify_log(data, stated.settings)
    else:
        raise InputError(
            "Only certificates from certify, compare and policy can be verified from a table."
        )
    if (gate := stated.gate) is not None and not isinstance(fresh, Comparison):
        judged = judge(fresh.claim, fresh.lower, fresh.upper, gate.at_least, gate.at_most)
        fresh = msgspec.structs.replace(fresh, gate=judged)
    if not stated.shares:  # Version 1 did not list them.
        fresh = msgspec.structs.replace(fresh, shares={})
    low, high = stated.settings.score_range
    found = tuple(
        _differences("", msgspec.to_builtins(stated), msgspec.to_builtins(fresh), high - low)
    )
    return Verdict(not found, found)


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
    elif isinstance(fresh, float) and isinstance(stated, float):
        unit = (
            span
            if path.endswith(("estimate", "bound", "lower", "upper"))
            else max(1, min(abs(fresh), 1e9))
        )
        if not math.isclose(stated, fresh, rel_tol=1e-14, abs_tol=TOLERANCE * unit):
            yield f"{path} is {stated}, but the data give {fresh}"
    elif stated != fresh:
        yield f"{path} is {str(stated)[:80]}, but the data give {str(fresh)[:80]}"
