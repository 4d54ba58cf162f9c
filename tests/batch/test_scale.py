"""Batches, spilling, many files, Dask frames and a cluster all give the one certificate."""

import os
import signal
import threading
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import bayesbounds as bb
from bayesbounds.batch import spill


@pytest.fixture(params=["wide", "repeats", "long"])
def table(request, rng):
    table = pd.DataFrame(rng.beta(5, 2, (6000, 3)).round(3), columns=list("abc"))
    table.insert(0, "id", np.arange(6000) % (2000 if request.param == "repeats" else 6000))
    table = (
        table.melt("id", var_name="model", value_name="score") if request.param == "long" else table
    )
    return table.sample(frac=1, random_state=0)


def shards(table, folder, count):
    for number in range(count):
        table[number::count].to_csv(folder / f"part{number}.csv", index=False)
    return folder


def test_small_blocks_and_spilling_change_nothing(table, tmp_path, monkeypatch):
    expected = bb.certify(table, baseline="a")
    monkeypatch.setattr("bayesbounds.batch.spill.PART_BYTES", 50_000)
    monkeypatch.setattr("bayesbounds.tables.formats.delimited._LEAST_BLOCK", 70_000)
    assert bb.certify(shards(table, tmp_path, 1), baseline="a") == expected


@pytest.mark.parametrize("odd", [0.0001, 1.0, np.nan, -0.0, 0.00005, 1 / 3, np.nextafter(0.5, 1)])
def test_rows_come_back_from_disk_bit_for_bit(rng, tmp_path, odd):
    values = rng.random((100, 3)).round(4)
    values[-1, -1] = odd
    keys = rng.integers(2**64, size=(100, 2), dtype=np.uint64)
    halves = [spill.Rows(keys[part], values[part]) for part in (slice(50), slice(50, None))]
    (run,) = spill.set_aside(halves, tmp_path, memory=0)
    back = run.read(*spill.parts([run]))
    assert (
        back.values[back.keys[:, 0].argsort()].tobytes() == values[keys[:, 0].argsort()].tobytes()
    )


def test_scores_that_are_not_kept_give_the_same_bounds(table, monkeypatch):
    options = {"against_all": True, "two_sided": True}
    expected = bb.certify(table, **options)
    monkeypatch.setattr("bayesbounds.batch.spill.PART_BYTES", 50_000)
    monkeypatch.setattr("bayesbounds.batch.examples._CELLS", 1000)
    monkeypatch.setattr("bayesbounds.batch.summary._MOST_KEPT", 0)
    assert bb.verify(expected, table)


def test_files_and_dask_partitions_merge(table, tmp_path):
    expected = bb.certify(table)
    assert bb.certify(shards(table, tmp_path, 5)) == expected
    assert bb.certify(dd.from_pandas(table.reset_index(drop=True), npartitions=4)) == expected


def test_files_with_different_candidates_join_by_id(write):
    files = [write("a.csv", "id,a\n1,1\n2,0\n3,1\n"), write("b.csv", "id,b\n3,1\n2,0\n1,1\n")]
    joined = write("c.csv", "id,a,b\n1,1,1\n2,0,0\n3,1,1\n")
    assert bb.verify(bb.certify(files, baseline="b"), joined)
    with pytest.raises(bb.InputError, match="never by position"):
        bb.certify([files[0], write("d.csv", "d\n1\n0\n1\n")])


def test_progress_covers_the_whole_input(table, tmp_path):
    shares = []
    bb.certify(shards(table, tmp_path, 1), progress=shares.append)
    passes = 2 if "a" in table and table.id.duplicated().any() else 1
    assert sum(shares) == pytest.approx(passes)


@pytest.mark.xdist_group("cluster")
def test_a_cluster_gives_the_same_certificate(table, tmp_path, cluster):
    expected, address = bb.certify(table), cluster.scheduler_address
    assert bb.certify(shards(table, tmp_path, 4), scheduler=address) == expected
    assert bb.certify(dd.read_csv(tmp_path / "*.csv"), scheduler=address) == expected


@pytest.mark.xdist_group("cluster")
@pytest.mark.parametrize("table", ["wide", "long"], indirect=True)
def test_the_certificate_survives_a_killed_worker(table, tmp_path, cluster):
    folder, killed = shards(table, tmp_path, 150), []

    def kill_one_that_is_working():
        deadline = time.monotonic() + 60
        while not killed and time.monotonic() < deadline:
            for worker in list(cluster.scheduler.workers.values()):
                if worker.processing and worker.has_what and not killed:
                    killed.append(cluster.workers[worker.name].pid)
                    os.kill(killed[0], signal.SIGKILL)
            time.sleep(0.001)

    killer = threading.Thread(target=kill_one_that_is_working)
    killer.start()
    result = bb.certify(folder, scheduler=cluster.scheduler_address)
    killer.join()
    assert killed
    assert result == bb.certify(table)


@pytest.mark.xdist_group("cluster")
def test_many_series_on_a_cluster(rng, cluster):
    frame = pd.DataFrame(rng.random((300, 3)), columns=["y", "a", "b"]).assign(
        unique_id=list("xyz") * 100
    )
    there, here = bb.aggregate(frame, scheduler=cluster.scheduler_address), bb.aggregate(frame)
    assert there.predictions.tolist() == here.predictions.tolist()
    assert there.regret_bound == here.regret_bound
