"""A ZeroGPU Space, rehearsed with the real `spaces` package. Its scheduler is a mock, and its GPU the CPU."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import psutil
import pytest
from gradio_client import Client

from playground.cli.serve import parse
from playground.corpus import corpus
from playground.ui.server.zero_gpu import LONG_TOKENS
from tests.browser.driving import serving

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="spaces reads /proc and forks")

_WITHOUT_A_GPU = """
import runpy, torch
if not torch.version.cuda:  # spaces needs these, and a CPU build lacks them.
    torch.version.cuda, torch._C._cuda_init, torch.cuda._is_in_bad_fork = "13.0", None, bool
torch.Tensor.cuda = lambda tensor: tensor  # Its worker calls these two to wake the GPU.
torch.cuda.synchronize = lambda: None
runpy.run_path("app.py", run_name="__main__")
"""


class Scheduler(BaseHTTPRequestHandler):
    def do_POST(self):
        url = urlsplit(self.path)
        self.server.calls.append((url.path, dict(parse_qsl(url.query))))
        status, answer = 200, {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "GPU-0", "allowToken": "lease"}
        if url.path == "/schedule" and self.server.refusal:
            status, answer = self.server.refusal, {"left": 0, "wait": 3600}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def space(tiny_folder, tmp_path_factory):
    """The scheduler, with the app's `process`, a `client` of it, and the calls made `at_start`."""
    folder = tmp_path_factory.mktemp("space")
    (folder / "cgroup").write_text("0::/space\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), Scheduler) as scheduler:
        scheduler.calls, scheduler.refusal = [], None
        threading.Thread(target=scheduler.serve_forever, args=[0.01], daemon=True).start()
        env = {
            "SPACE_ID": "someone/token-playground",
            "SYSTEM": "spaces",
            "SPACES_ZERO_GPU": "true",
            "SPACES_ZERO_DEVICE_API_URL": f"http://127.0.0.1:{scheduler.server_port}",
            "ZEROGPU_PROC_SELF_CGROUP_PATH": str(folder / "cgroup"),
            "TOKEN_PLAYGROUND_MODEL": str(tiny_folder),
            "TOKEN_PLAYGROUND_HOST": "127.0.0.1",
        }
        with serving(command=(sys.executable, "-c", _WITHOUT_A_GPU), env=env) as scheduler.process:
            scheduler.at_start = [path for path, _ in scheduler.calls]
            headers = {"X-IP-Token": "the.visitors.token"}
            scheduler.client = Client(scheduler.process.url, headers=headers, verbose=False)
            yield scheduler
            scheduler.client.close()
            for worker in psutil.Process(scheduler.process.pid).children():
                worker.kill()
        scheduler.shutdown()


@pytest.fixture
def calls(space):
    space.calls.clear()
    space.refusal = None
    return space.calls


@pytest.fixture(scope="module")
def long_score(tiny):
    tokens = tiny.tokenizer.tokenize(corpus("ja"))
    return tiny.score(tokens.text[: tokens[LONG_TOKENS + 10].start])


def test_the_servers_own_models_stay_on_the_cpu_only_on_zero_gpu():
    assert parse([], {"SPACE_ID": "a/b", "SPACES_ZERO_GPU": "true"})[0].device == "cpu"
    assert parse([], {"SPACE_ID": "a/b"})[0].device is None


def test_the_gpu_function_is_reported_before_the_page_is_served(space):
    assert space.at_start == ["/startup-report"]


def test_steps_and_short_scores_borrow_no_gpu(space, calls, tiny):
    answer = space.client.predict("日本の首都は", api_name="/next_token")
    assert answer["entropy_bits"] == pytest.approx(tiny.start("日本の首都は").distribution().entropy_bits)
    assert space.client.predict("日本の首都は", api_name="/score")["complete"]
    assert calls == []


def test_a_long_text_is_scored_in_a_worker_on_the_visitors_quota(space, calls, long_score):
    answer = space.client.predict(long_score.text, api_name="/score")
    assert (answer["tokens"], answer["complete"]) == (long_score.count, True)
    assert answer["total_bits"] == pytest.approx(long_score.total_bits)
    asked = dict(calls)
    assert asked["/schedule"]["token"] == "the.visitors.token"
    assert int(asked["/allow"]["pid"]) != space.process.pid
    assert asked["/release"]["fail"] == "false"


@pytest.mark.parametrize("status", [429, 500])
def test_the_cpu_scores_it_when_no_gpu_is_lent(space, calls, long_score, status):
    space.refusal = status
    answer = space.client.predict(long_score.text, api_name="/score")
    assert answer["total_bits"] == pytest.approx(long_score.total_bits)
    assert [path for path, _ in calls] == ["/schedule"]
