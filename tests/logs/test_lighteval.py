"""lighteval."""

import pyarrow as pa
import pytest
from pyarrow import parquet

import bayesbounds as bb
from tests.logs.made import edit, estimates, lighteval, notes


def test_details_alone_are_read(tmp_path):
    result = bb.certify(lighteval(tmp_path / "details_toy_2025.parquet", [1, 0, 1, 1]))
    assert (result.n, result.estimate) == (4, 0.75)
    assert "No results file" in notes(result)


def test_ids_that_start_again_in_each_split_stay_apart(tmp_path):
    assert bb.certify(lighteval(tmp_path / "d.parquet", [1, 0, 1], [*"010"], [*"abc"])).n == 3


def test_a_document_under_several_seeds_is_one_example(tmp_path):
    assert bb.certify(lighteval(tmp_path / "d.parquet", [1, 0, 1, 1], [*"0101"])).n == 2


def test_numbers_of_shots_are_candidates(tmp_path):
    for shots, scores in ((0, [0, 1]), (5, [1, 1])):
        lighteval(tmp_path / f"{shots}.parquet", scores, task=f"toy|{shots}")
    found = estimates(bb.certify(tmp_path))
    assert found == {f"{tmp_path.name} (num_fewshot={n})": x for n, x in ((0, 0.5), (5, 1))}


def test_other_queries_under_the_same_ids_are_refused(tmp_path):
    paths = [lighteval(tmp_path / f"{q}.parquet", [1, 0], queries=[q, "same"]) for q in "ab"]
    with pytest.raises(bb.InputError, match="not run on the same questions"):
        bb.compare(*paths)


def test_the_older_flat_layout_is_read(tmp_path):
    shared = {"full_prompt": "", "predictions": ["x"], "gold": ["x"]}
    rows = [shared | {"example": f"q{n}", "metrics": {"em": n % 2}} for n in range(4)]
    parquet.write_table(pa.Table.from_pylist(rows), tmp_path / "details_toy_2024.parquet")
    result = bb.certify(tmp_path)
    assert (result.n, result.estimate) == (4, 0.5)


def test_metrics_that_were_saved_as_text_are_refused(tmp_path):
    row = {"example": "q", "full_prompt": "q", "predictions": "[]", "metrics": "{'em': 1}"}
    parquet.write_table(pa.Table.from_pylist([row | {"padded": "0"}]), tmp_path / "d.parquet")
    with pytest.raises(bb.InputError, match="early lighteval"):
        bb.certify(tmp_path)


def test_a_figure_that_the_details_do_not_give_is_refused(copied):
    folder = copied("lighteval/old")
    edit(next(folder.rglob("*.json")), lambda log: log["results"]["picks|0"].update(acc=0.99))
    with pytest.raises(bb.InputError, match=r"lighteval reports 0\.99"):
        bb.certify(folder, metric="acc")
