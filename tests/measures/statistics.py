"""Every statistic in the package, found by walking it, and a way to apply one to bare arrays."""

import pkgutil
from importlib import import_module
from inspect import isabstract
from types import SimpleNamespace

import numpy as np

from bayesbounds.claims import measures
from bayesbounds.claims.measures.base import Gathered, Measure, Statistic
from bayesbounds.claims.measures.predictions import Predictions
from bayesbounds.claims.measures.unpaired import unpaired_lead
from bayesbounds.claims.quantities import View
from bayesbounds.tables.labels import Classes


def defined(base):
    """The subclasses of `base` in the package that no other builds on."""
    modules = [
        import_module(f"{measures.__name__}.{found.name}")
        for found in pkgutil.iter_modules(measures.__path__)
    ]
    return [
        kind
        for module in modules
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, base) and kind.__module__ == module.__name__
        if not isabstract(kind) and not kind.__subclasses__()
    ]


def is_of_predictions(statistic):
    return isinstance(statistic, Measure) and statistic.reads != "scores"


def block_of(statistic, values, beside):
    """From rows × candidates of scores or predictions, and each row's truth, slice or weight."""
    values, beside = np.asarray(values, float), np.asarray(beside, float)[:, None]
    cells = values
    if is_of_predictions(statistic):
        are_probabilities = np.ones(values.shape[1], bool)
        predictions = Predictions(values, beside, Classes.of([0, 1]), are_probabilities)
        cells, beside = statistic.cells(predictions), statistic.beside(predictions)
    missing = np.isnan(values)
    low, high = np.where(missing, 0.0, cells), np.where(missing, 1.0, cells)
    return SimpleNamespace(low=low, high=high, beside=beside)


def measured(statistic: Statistic, block, view):
    if view.rival is not None and not statistic.is_paired:
        own, rivals = (
            measured(statistic, block, View(None, view.mirrored != m)) for m in (False, True)
        )
        return unpaired_lead(own, rivals, view.rival)
    total = statistic.gather(block, view)
    gathered = Gathered(total, len(block.low), lambda work: work(block), in_memory=True)
    return statistic.measured(gathered, view)
