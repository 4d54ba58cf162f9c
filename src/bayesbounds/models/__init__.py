"""Certificates for scikit-learn models. This needs the extra `models`."""

from bayesbounds.errors import import_extra

import_extra("sklearn", "models")

from bayesbounds.models.certified import Certified  # noqa: E402
from bayesbounds.models.forest import CertifiedForest  # noqa: E402
from bayesbounds.models.margin import MarginClassifier, certify_linear  # noqa: E402
from bayesbounds.models.out_of_bag import certify_forest  # noqa: E402
from bayesbounds.models.tables import score_table  # noqa: E402

__all__ = [
    "Certified",
    "CertifiedForest",
    "MarginClassifier",
    "certify_forest",
    "certify_linear",
    "score_table",
]
