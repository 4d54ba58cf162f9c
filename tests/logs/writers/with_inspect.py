"""Inspect's logs of a mock model that adds numbers, each in a folder under the current one."""

import random
from collections import Counter

from inspect_ai import Epochs, Task, eval, eval_retry, task
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, invalidate_samples, write_eval_log
from inspect_ai.model import ModelAPI, ModelOutput, modelapi
from inspect_ai.scorer import (
    Score,
    accuracy,
    at_least,
    choice,
    includes,
    match,
    mean,
    pass_at,
    pass_k,
    scorer,
    stderr,
)
from inspect_ai.solver import generate, multiple_choice, system_message

SKILL = {"old": 0.55, "new": 0.85}
OUTAGES = set()


@modelapi(name="mock")
class Adder(ModelAPI):
    def __init__(self, model_name, base_url=None, api_key=None, config=None, **_):
        super().__init__(model_name, base_url, api_key, [], config)
        self.asked = Counter()

    async def generate(self, input, tools, tool_choice, config):
        question = input[-1].text
        if question in OUTAGES:
            raise RuntimeError("The mock model is down.")
        if "ANSWER" in question:
            return ModelOutput.from_content(self.model_name, "ANSWER: A")
        self.asked[question] += 1
        luck = random.Random(f"{question} {self.asked[question]} {len(input)}").random()
        answer = sum(map(int, question.split("+"))) + (luck > SKILL[self.model_name])
        return ModelOutput.from_content(self.model_name, str(answer))


def questions(count, start=1):
    return [
        Sample(f"{a}+{start}", target=str(a + start), metadata={"sheet": a // 3})
        for a in range(count)
    ]


@task
def sums(count=6, start=1, clustered=False):
    metrics = [accuracy(), stderr(cluster="sheet")] if clustered else None
    return Task(questions(count, start), scorer=match(numeric=True), metrics=metrics)


@task
def worksheets():
    metrics = [accuracy(), stderr(cluster="sheet")]
    return Task(questions(90), scorer=match(numeric=True), metrics=metrics)


@task
def more_sums():
    return Task(questions(4, start=20), scorer=includes())


@task
def letters(seed):
    samples = [Sample(f"{a}+1", [str(a + 1), "0", "99"], target="A") for a in range(4)]
    made = Task(samples, solver=multiple_choice(), scorer=choice())
    made.dataset.shuffle_choices(seed)
    return made


@scorer(metrics={"*": [mean()]})
def rubric():
    async def score(state, target):
        is_right = state.output.completion == target.text
        return Score(value={"right": float(is_right), "style": 0.25 * (state.sample_id % 3)})

    return score


def run(folder, tasks, model="old", **options):
    options |= {"display": "none", "log_realtime": False, "max_samples": 1}
    logs = eval(tasks, f"mock/{model}", log_dir=folder, **options)
    for log in logs:
        scores = log.results.scores if log.results else ()
        figures = [(s.name, s.reducer, next(iter(s.metrics.values())).value) for s in scores]
        print(folder, log.eval.task, log.status, figures)
    return logs[0]


if __name__ == "__main__":
    for name in SKILL:
        run(f"worksheets/{name}", worksheets(), name)
        run(f"epochs/{name}", sums(clustered=True), name, epochs=3)
    run("document", sums(3, start=7), log_format="json")
    reducers = [at_least(3), pass_at(2), pass_k(2), "max", "median"]
    run("reducers", sums(6, start=7), epochs=Epochs(3, reducers))
    run("arguments", [sums(3, start=1), sums(4, start=7)])
    run("scorers", [sums(), more_sums()])
    run("rubric", Task(questions(4), scorer=rubric(), name="rubric"))
    run("solvers", sums(5))
    run("solvers", sums(5), solver=[system_message("Check your work."), generate()])
    run("shuffled", letters(1), "old")
    run("shuffled", letters(2), "new")
    done = run("invalidated", sums(4), "new")
    by = ProvenanceData(author="test", reason="The answer leaked.")
    write_eval_log(invalidate_samples(done, [done.samples[0].uuid], by), done.location)
    OUTAGES.add("2+1")
    run("error", sums(4), "new", fail_on_error=False)
    stopped = run("retried", sums(4), "new")
    OUTAGES.clear()
    (again,) = eval_retry(stopped, log_dir="retried", display="none")
    print("retried", again.results.scores[0].metrics["accuracy"].value)
