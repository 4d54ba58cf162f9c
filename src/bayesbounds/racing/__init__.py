"""Find the best candidate while scoring few cells: the bounds, the schedule and the runners."""
