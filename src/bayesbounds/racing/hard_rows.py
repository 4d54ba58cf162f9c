"""Which examples candidates tend to lose on. Scoring those first settles a rival for sure."""

import numpy as np

from bayesbounds.racing.scoreboard import Scoreboard

_LEAST_CORRELATION = 0.01


class HardRows:
    """Every position, hardest first. Make it only once a candidate is complete: it takes O(n).

    A row's hardness is its mean loss, less each candidate's own level, shrunk by how little
    candidates agree. It only guides the schedule.
    """

    def __init__(self, board: Scoreboard) -> None:
        self.cells = board.cells
        candidates, positions, scores = (np.array(column) for column in board.log)
        known = ~np.isnan(scores)
        candidates, positions, losses = candidates[known], positions[known], 1 - scores[known]
        count, n = len(board.lanes), board.n
        fair = positions < np.array([len(lane.prefix) for lane in board.lanes])[candidates]
        sizes = np.bincount(candidates[fair], minlength=count)
        self._level = float(losses[fair].mean()) if fair.any() else 0.0
        levels = (np.bincount(candidates[fair], losses[fair], count) + self._level) / (sizes + 1)
        residuals = losses - levels[candidates]

        seen = np.bincount(positions[fair], minlength=n)
        squares = float(np.square(residuals[fair]).sum())
        products = (
            float(np.square(np.bincount(positions[fair], residuals[fair], n)).sum()) - squares
        )
        pairs = float((seen * (seen - 1)).sum())
        correlation = products / pairs / (squares / seen.sum()) if pairs and squares else 0.0
        correlation = min(max(correlation, _LEAST_CORRELATION), 0.9)

        weights = np.bincount(positions, minlength=n) + 1 / correlation - 1
        hardness = np.clip(self._level + np.bincount(positions, residuals, n) / weights, 0, 1)
        order = np.argsort(-hardness, kind="stable")
        self.positions: list[int] = order.tolist()
        self._gathered = np.cumsum(hardness[order])

    def cells_to_gather(self, losses: float, level: float, share: float) -> float:
        """About how many cells gather these losses, for a mean loss and a share of rows left."""
        scale = share * level * len(self.positions) / max(float(self._gathered[-1]), 1e-9)
        return share * int(self._gathered.searchsorted(losses / max(scale, 1e-9)))
