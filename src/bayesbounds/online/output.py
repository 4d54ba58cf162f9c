"""The combined forecasts as a table, in the form in which the experts' came."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesbounds.core.arrays import Floats, Ints
from bayesbounds.errors import InputError
from bayesbounds.online.forecasts import Forecasts, LongForm
from bayesbounds.online.settings import Recipe
from bayesbounds.storage import PathLike
from bayesbounds.tables.arrow import categories, from_numpy, joined_cells, take_text
from bayesbounds.tables.columns.quantiles import quantile_columns
from bayesbounds.tables.writing import as_written, read_written, write_table
from bayesbounds.wording import listed

OWN_NAME = "bayesbounds"  # The combination's, as a model among others.


def output_columns(
    read: Forecasts, at: Ints | slice, predictions: Floats, weights: Floats, recipe: Recipe
) -> dict[str, Any]:
    """NumPy numbers and Arrow text, for the rounds `at` these places in the input."""
    columns = {name: take_text(text, at) for name, text in read.labels.items()}
    if recipe.needs_outcomes and not read.classes:
        columns[read.outcome_name] = read.outcomes[at]
    predictions = predictions.reshape(len(weights), read.values.shape[1])
    if read.long_form is not None:
        return _long(read, read.long_form, columns, predictions)
    if read.levels:
        return columns | {
            OWN_NAME + end: p for end, p in zip(read.endings, predictions.T, strict=True)
        }
    names = [f"prediction:{label}" for label in read.classes] or ["prediction"]
    columns |= dict(zip(names, predictions.T, strict=True))
    return columns | {f"weight_{name}": weights[:, k] for k, name in enumerate(read.experts)}


def _long(
    read: Forecasts, form: LongForm, by_round: dict[str, Any], predictions: Floats
) -> dict[str, Any]:
    rounds, places = np.nonzero(~np.isnan(predictions))
    columns = {
        name: column[rounds] if isinstance(column, np.ndarray) else take_text(column, rounds)
        for name, column in by_round.items()
    }
    columns[form.model] = pa.repeat(OWN_NAME, len(rounds))
    if form.level is not None:
        columns[form.level] = np.array(read.levels or [form.point_level])[places]
    columns[form.value] = predictions[rounds, places]
    return {name: columns[name] for name in form.order if name in columns}


def write_output(
    path: PathLike, read: Forecasts, columns: Mapping[str, Any], adds: bool, knows_open: bool
) -> None:
    """With `adds`, keep the file's rows, but for those that were open and are now issued again.

    `knows_open` says whether the state recorded which rounds were open.
    """
    new = as_written(path, columns)
    if adds and Path(path).is_file() and Path(path).stat().st_size:
        if not new.num_rows:
            return
        old = read_written(path, new.schema)
        if old is None or old.schema.names != new.schema.names:
            raise InputError(
                f"{path} has other columns than this run's ({listed(new.schema.names)}), so the "
                "new forecasts cannot be added to it. Choose another name."
            )
        kept = np.flatnonzero(~_are_issued_again(read, old, new, knows_open))
        new = pa.concat_tables([old.take(from_numpy(kept)), new])
    write_table(path, new)


def _are_issued_again(read: Forecasts, old: Any, new: Any, knows_open: bool) -> Any:
    """A state does not count the rounds that await outcomes, so a later run has them too."""
    names = new.schema.names
    is_open = np.zeros(old.num_rows, bool)
    if read.outcome_name in names:
        is_open = np.array(pc.is_null(old[read.outcome_name]).to_pylist(), bool)
    labels = [name for name in names if name in read.labels]
    codes = np.zeros(old.num_rows + new.num_rows, np.int64)
    if labels:
        both = pa.concat_tables([old, new])
        codes = categories(joined_cells([both[name].combine_chunks() for name in labels]))[1]
    own = codes[: old.num_rows]
    is_here = np.isin(own, codes[old.num_rows :])
    if read.origins is not None or read.long_form is not None:
        return is_here  # A round waits for all that were issued with it, and no two share labels.
    if read.times is None and knows_open:
        return _are_fed_again(read, old) & is_open
    last_scored = np.full(codes.max() + 1, -1)
    last_scored[own[~is_open]] = np.flatnonzero(~is_open)
    return is_here & (np.arange(len(own)) > last_scored[own])


def _are_fed_again(read: Forecasts, old: Any) -> Any:
    """Without times, the file's open rounds are known by the combined forecasts that they got."""
    again = np.zeros(old.num_rows, bool)
    if read.reopened is None or read.reopened.kept.issued is None:
        return again
    issued = read.reopened.kept.issued[read.reopened.rows >= 0, 0]
    column = next(n for n in old.schema.names if n.startswith(("prediction", OWN_NAME)))
    left = Counter(None if np.isnan(value) else value for value in issued.tolist())
    for row, value in reversed([*enumerate(old[column].to_pylist())]):
        again[row] = left[value] > 0
        left[value] -= 1
    return again


def is_own_output(path: Path) -> bool:
    """Whether a file holds what `write_output` writes, and no one else's forecasts."""
    table = read_written(path)
    if table is None:
        return False
    names = table.schema.names
    for column in table.columns:
        if pa.types.is_string(column.type) and column.unique().to_pylist() == [OWN_NAME]:
            return True
    quantiles = quantile_columns(names)
    if names[-1].startswith(OWN_NAME):
        return all(quantile.model == OWN_NAME for quantile in quantiles.values())
    first = next((at for at, name in enumerate(names) if name.startswith("weight_")), 0)
    experts = [name.removeprefix("weight_") for name in names[first:] if name.startswith("weight_")]
    is_laid_out = first and names[first - 1].partition(":")[0] == "prediction"
    if (
        not is_laid_out
        or first + len(experts) < len(names)
        or set(experts) & set(names) - {"prediction"}
    ):
        return False
    return len(experts) > 1 or table[first].unique().to_pylist() in ([], [1])
