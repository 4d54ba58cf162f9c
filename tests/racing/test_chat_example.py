"""The manual's race of prompts, against a mock of a chat API on this machine."""

import json
import os
import runpy
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import bayesbounds as bb

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "examples" / "race_prompts.py"


class Chat(BaseHTTPRequestHandler):
    """It adds rightly only when told to think, and turns its fifth request away."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.seen.append((self.path, self.headers["Authorization"], body["model"]))
            is_busy = len(self.server.seen) == 5
        system, user = (message["content"] for message in body["messages"])
        answer = sum(map(int, user.split("+"))) + ("step by step" not in system)
        reply = {"choices": [{"message": {"role": "assistant", "content": f"Well.\n{answer}"}}]}
        self.send_response(429 if is_busy else 200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


class Mock(ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Chat)
        self.seen, self.lock = [], threading.Lock()


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")
    with Mock() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_example_finds_the_best_prompt(server, write, tmp_path, monkeypatch, capsys):
    sums = write("sums.csv", "question,answer\n" + "".join(f"{x}+1,{x + 1}\n" for x in range(500)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CHAT_API_KEY", "mock")
    address = f"http://127.0.0.1:{server.server_port}/v1"
    monkeypatch.setattr(sys, "argv", [str(SCRIPT), address, "tiny", str(sums)])
    runpy.run_path(str(SCRIPT))
    result = bb.Race.load("prompts.jsonl").certificate()
    assert (result.best, result.decided, result.failed) == ("stepwise", True, 0)
    assert "stepwise, observed 100" in capsys.readouterr().out
    assert server.seen == [("/v1/chat/completions", "Bearer mock", "tiny")] * (result.cells + 1)


def test_the_manual_shows_the_examples_own_code():
    page = (ROOT / "docs" / "race.md").read_text(encoding="utf-8")
    shown = [block.partition("```")[0] for block in page.split("```python\n")[1:]]
    scripts = [path.read_text(encoding="utf-8") for path in SCRIPT.parent.glob("race_*.py")]
    assert shown
    assert all(any(block in script for script in scripts) for block in shown)
