"""Race system prompts on a chat completions API. It needs httpx, and any key in CHAT_API_KEY.

    python examples/race_prompts.py BASE_URL MODEL QUESTIONS

QUESTIONS is a table with the columns question and answer.
"""

import os
import sys

import httpx

import bayesbounds as bb

PROMPTS = {
    "terse": "Reply with the answer alone.",
    "stepwise": "Think step by step. Put the answer alone on the last line.",
    "expert": "You are an expert. Put the answer alone on the last line.",
}
base_url, model, questions = sys.argv[1:]
key = os.environ.get("CHAT_API_KEY")
client = httpx.AsyncClient(
    base_url=base_url, headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=120
)


async def score(prompt, example):
    messages = [
        {"role": "system", "content": PROMPTS[prompt]},
        {"role": "user", "content": example["question"]},
    ]
    reply = await client.post("chat/completions", json={"model": model, "messages": messages})
    text = reply.raise_for_status().json()["choices"][0]["message"]["content"] or ""
    return text.strip().rpartition("\n")[2] == str(example["answer"])


print(bb.race(score, PROMPTS, questions, tolerance=0.02, workers=8, state="prompts.jsonl"))
