"""What every certificate states. Each job adds its own fields in a subclass."""

import msgspec

from bayesbounds.display import Displayed
from bayesbounds.storage import Document


class Candidate(msgspec.Struct, frozen=True, kw_only=True):
    """One candidate's result, in the user's units.

    Attributes:
        name: The candidate's column or name.
        estimate: What was observed.
        bound: The guarantee, on the pessimistic side.
        lower, upper: The ends that are guaranteed. One is `bound`; the other is None unless two
            sides were asked for.
    """

    name: str
    estimate: float
    bound: float
    lower: float | None
    upper: float | None


class Account(msgspec.Struct, frozen=True, kw_only=True):
    """How a table was read.

    Attributes:
        roles: The columns that had each role. Those that had none are under "not used".
        rows: The number of rows read.
        metric: What the scores measure, where the table or the user says.
    """

    roles: dict[str, tuple[str, ...]]
    rows: int
    metric: str | None = None


class Gate(msgspec.Struct, frozen=True, kw_only=True):
    """A level that a guarantee had to reach.

    Attributes:
        judged: What was held to it, such as "the true score of svm".
        at_least, at_most: The levels, in the user's units.
        met: Whether the guarantee reaches them.
    """

    judged: str
    at_least: float | None = None
    at_most: float | None = None
    met: bool


class Certificate(Document, Displayed, frozen=True, kw_only=True):
    """A guarantee and all that it rests on. Everything in it holds jointly at `confidence`.

    Attributes:
        subject: What is bounded: "candidate", "mixture" (a random draw), "vote" and so on.
        method: The theorem used.
        confidence: The probability, over the data, that every statement here is true.
        n: The number of observations.
        estimate: What was observed.
        bound: The guarantee, on the pessimistic side, in the user's units.
        vacuous: Whether the bound says nothing.
        weights: The posterior, by name.
        kl: The posterior's divergence from the prior, in nats.
        assumptions: What must be true for the guarantee to hold.
        notes: What was done to the input.
        digest: A hash of the data that ignores row and column order.
        shares: Each kind of claim's share of δ = 1 − confidence. They sum to at most δ.
        read: How the table was read, if the data came from one.
        gate: The gate that the command was given, and whether it is met.
    """

    version: int = 2

    subject: str
    method: str
    confidence: float
    n: int
    estimate: float
    bound: float
    vacuous: bool
    weights: dict[str, float]
    kl: float
    assumptions: tuple[str, ...]
    notes: tuple[str, ...]
    digest: str
    shares: dict[str, float] = msgspec.field(default_factory=dict)
    read: Account | None = None
    gate: Gate | None = None


class Selection(Certificate, frozen=True, kw_only=True):
    """A certificate for a choice among candidates.

    Attributes:
        best: The candidate with the best observed mean.
        lower, upper: The guaranteed ends, as in `Candidate`.
        candidates: Every candidate, best first.
    """

    best: str
    lower: float | None
    upper: float | None
    candidates: tuple[Candidate, ...]


class ModelCertificate(Certificate, frozen=True, kw_only=True, tag="bayesbounds.model"):
    """A bound on one fitted model's error rate, or on another measure of it.

    Attributes:
        measure: What `estimate` and `bound` are of: "error", or a measure such as "f1".
        positive: The label that the measure counts as positive, if it has one.
        stochastic_bound: For a margin bound, the bound on the classifier that draws its weights
            from the posterior for each prediction.
        scale: For a margin bound, the length of the posterior's mean.
    """

    measure: str = "error"
    positive: str | None = None
    stochastic_bound: float | None = None
    scale: float | None = None

    reported_in = "error_rates"
