"""lm-evaluation-harness's logs of a mock model, in folders under the current one."""

import json
import random
import re
import sys
from pathlib import Path

from lm_eval.__main__ import cli_evaluate
from lm_eval.api.model import LM
from lm_eval.api.registry import register_model

SKILL = {"step1": 0.5, "step2": 0.9}


@register_model("mock")
class Adder(LM):
    def __init__(self, revision, **_):
        super().__init__()
        self.skill = SKILL[revision]

    def answer(self, question):
        is_wrong = random.Random(question).random() > self.skill
        return sum(map(int, re.findall(r"\d+", question))) + is_wrong

    def generate_until(self, requests):
        answers = [self.answer(request.args[0]) for request in requests]
        return [f"It is {answer}" if answer % 3 else f"#### {answer}" for answer in answers]

    def loglikelihood(self, requests):
        pairs = (request.args for request in requests)
        return [(-1.0 - abs(int(choice) - self.answer(asked)), False) for asked, choice in pairs]

    def loglikelihood_rolling(self, requests):
        raise NotImplementedError


def extract(name, pattern):
    steps = [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]
    return {"name": name, "filter": steps}


def define(task, start, metric, **config):
    docs = [
        {"question": f"{a}+{start}", "sum": str(a + start), "near": [a + start, a + start + 1]}
        for a in range(8)
    ]
    lines = [json.dumps(doc | {"near": [*map(str, doc["near"])]}) for doc in docs]
    Path(f"tasks/{task}.jsonl").write_text("\n".join(lines))
    config |= {
        "task": task,
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": f"tasks/{task}.jsonl"}},
        "test_split": "test",
        "doc_to_text": "{{question}}=",
        "metric_list": [{"metric": metric, "aggregation": "mean", "higher_is_better": True}],
    }
    Path(f"tasks/{task}.yaml").write_text(json.dumps(config))


Path("tasks").mkdir()
filters = [extract("strict", r"#### (\d+)"), extract("flexible", r"(\d+)")]
define("sums", 1, "exact_match", doc_to_target="{{sum}}", filter_list=filters)
define("picks", 30, "acc", output_type="multiple_choice", doc_to_choice="near", doc_to_target=0)
for folder, revision in zip(("old", "new"), SKILL, strict=True):
    sys.argv[1:] = [
        *("--model", "mock", "--model_args", f"pretrained=toy/adder,revision={revision}"),
        *("--include_path", "tasks", "--tasks", "sums,picks"),
        *("--output_path", folder, "--log_samples"),
    ]
    cli_evaluate()
