import pytest

from bayesbounds.online import driver, losses, quantile_losses, square_loss
from bayesbounds.online.rules import auto, bayes, ml_poly

ALSO_COMPILED = [(auto, losses), (bayes, losses), (ml_poly, quantile_losses)]


@pytest.fixture(autouse=True)
def compile_each_rule_and_scorer_once(monkeypatch):
    """Each pair takes seconds to compile, so the other pairs run the same source uncompiled."""
    compiled_loop = driver.compiled_loop

    def loop_for(rule, scorer):
        loop = compiled_loop(rule, scorer)
        if scorer is square_loss or (rule, scorer) in ALSO_COMPILED:
            return loop
        return lambda *arguments: loop._uncompiled(arguments)

    monkeypatch.setattr(driver, "compiled_loop", loop_for)
