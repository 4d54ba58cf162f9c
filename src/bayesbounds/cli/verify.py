"""bayesbounds verify"""

from pathlib import Path

from bayesbounds.cli import options as o
from bayesbounds.cli.running import show


def verify(certificate: Path, file: o.Files, /, *more: str, json: o.Json = False) -> int:
    """Check that a saved certificate is true of these files; exit 1 if it is not.

    Example: bayesbounds verify certificate.json scores.csv

    Args:
        certificate: A file that a command saved with --output.
        more: More of them. A comparison takes the old run and the new; a race takes its state.
    """
    from bayesbounds import verification

    verdict = verification.verify(certificate, [file, *more])
    show(verdict, json)
    return o.DONE if verdict else o.NOT_MET
