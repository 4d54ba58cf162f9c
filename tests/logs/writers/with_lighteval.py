"""lighteval's details for its own dummy model, in folders under the current one.

These are the steps of its Pipeline, which needs the internet to load its catalogue of tasks.
"""

import json
from pathlib import Path

from lighteval.logging.evaluation_tracker import EvaluationTracker
from lighteval.metrics import apply_metric
from lighteval.metrics.metrics import Metrics
from lighteval.models.dummy.dummy_model import DummyModel, DummyModelConfig
from lighteval.tasks.lighteval_task import LightevalTask, LightevalTaskConfig
from lighteval.tasks.requests import Doc, SamplingMethod


def prompt(line, task_name):
    return Doc(task_name=task_name, query=line["question"], choices=line["near"], gold_index=0)


Path("data").mkdir()
lines = [{"question": f"{a}+1=", "near": [str(a + 1), str(a + 2)]} for a in range(10)]
Path("data/test.jsonl").write_text("\n".join(map(json.dumps, lines)))
metrics = [Metrics.loglikelihood_acc, Metrics.exact_match]
config = LightevalTaskConfig(
    "picks", prompt, "data", "default", metrics, evaluation_splits=["test"]
)
task = LightevalTask(config)
docs = task.get_docs()
for seed, name in enumerate(("old", "new"), 2):
    model = DummyModel(DummyModelConfig(model_name=f"toy/{name}", seed=seed, cache_dir="cache"))
    tracker = EvaluationTracker(name, save_details=True)
    tracker.task_config_logger.log({task.full_name: task})
    tracker.general_config_logger.log_model_info(model_config=model.config)
    for method, ask in (
        (SamplingMethod.LOGPROBS, model.loglikelihood),
        (SamplingMethod.GENERATIVE, model.greedy_until),
    ):
        responses = ask(docs)
        wanted = [metric for metric in task.metrics if metric.category == method]
        outputs = apply_metric(docs=docs, responses=responses, metrics=wanted)
        for output, doc, response in zip(outputs, docs, responses, strict=True):
            tracker.metrics_logger.log(doc.task_name, output)
            tracker.details_logger.log(doc.task_name, doc, response, output)
    tracker.general_config_logger.log_end_time()
    tracker.metrics_logger.aggregate({task.full_name: task}, bootstrap_iters=0)
    tracker.details_logger.aggregate()
    tracker.save()
    print(name, dict(tracker.metrics_logger.metric_aggregated))
