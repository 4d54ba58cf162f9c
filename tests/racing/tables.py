"""Tables of scores, with a row for each example, and a way to race on one."""

import numpy as np

import bayesbounds as bb


def with_means(rng, n, means):
    """Zeros and ones, with just these means."""
    return np.column_stack([rng.permutation(np.arange(n) < round(n * m)) for m in means]) * 1.0


def tell_all(race, table, cells):
    for h, row in cells:
        race.tell(h, row, table[row, h])


def finish(race, table, most=32):
    """Run a race to its end, and return the cells that it asked for."""
    asked = []
    while not race.done:
        cells = race.ask(most)
        assert cells, "the race stalled"
        tell_all(race, table, cells)
        asked += cells
    return asked


def raced(table, most=32, seed=0, **options):
    race = bb.Race(range(table.shape[1]), len(table), seed=seed, **options)
    finish(race, table, most)
    return race
