"""DeepEval's test runs for a mock model, in folders under the current one."""

from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, CacheConfig, DisplayConfig, ErrorConfig
from deepeval.metrics import BaseMetric, ExactMatchMetric
from deepeval.test_case import LLMTestCase

WRONG = {"old": {1, 3, 4, 6}, "new": {3}, "error": {3}}


class Distance(BaseMetric):
    """Lower is better."""

    threshold = 0.25

    def measure(self, test_case, *_, **__):
        self.score = self.error = None
        self.score = abs(int(test_case.actual_output) - int(test_case.expected_output)) / 2
        if folder == "error" and test_case.input == "0+1":
            self.score = None
            raise ConnectionError("The judge is down.")
        return self.score

    async def a_measure(self, test_case, *_, **__):
        return self.measure(test_case)

    def is_successful(self):
        self.success = self.error is None and self.score <= self.threshold
        return self.success

    @property
    def __name__(self):
        return "Distance"


for folder, wrong in WRONG.items():
    cases = [
        LLMTestCase(
            input=f"{a}+1", actual_output=f"{a + 1 + (a in wrong)}", expected_output=f"{a + 1}"
        )
        for a in range(8)
    ]
    evaluate(
        cases[::-1] if folder == "new" else cases,
        [ExactMatchMetric(), Distance()],
        hyperparameters={"model": "toy", "prompt": folder},
        async_config=AsyncConfig(run_async=False),
        display_config=DisplayConfig(results_folder=folder, show_indicator=False),
        cache_config=CacheConfig(write_cache=False),
        error_config=ErrorConfig(ignore_errors=True),
    )
