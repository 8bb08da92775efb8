"""Thread counts follow the process's quota, not the host's cores."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")

CONTAINER = """
import builtins, io, json, os, sys

files = json.loads(sys.argv[1])
real_open, real_exists = open, os.path.exists
builtins.open = lambda path, *a, **k: io.StringIO(files[path]) if path in files else real_open(path, *a, **k)
os.path.exists = lambda path: path in files if str(path).startswith("/sys/fs/cgroup") else real_exists(path)
os.cpu_count = lambda: 192
os.sched_getaffinity = lambda _: range(int(sys.argv[2]))

from playground.runtime.cores import limit_library_threads, usable_cores
"""
V1 = "/sys/fs/cgroup/cpu/cpu.cfs_"


def in_container(files, affinity, script, *arguments):
    """What `script` prints on a host with 192 cores."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", CONTAINER + script, json.dumps(files), str(affinity), *arguments]
    return subprocess.check_output(command, env=environment, text=True).strip()


@pytest.mark.parametrize(
    ("files", "affinity", "cores"),
    [
        ({"/sys/fs/cgroup/cpu.max": "200000 100000"}, 192, "2"),
        ({f"{V1}quota_us": "250000", f"{V1}period_us": "100000"}, 192, "3"),
        ({"/sys/fs/cgroup/cpu.max": "max 100000"}, 4, "4"),
    ],
)
def test_the_cores_are_those_of_the_quota_or_the_affinity(files, affinity, cores):
    assert in_container(files, affinity, "print(usable_cores())") == cores


def test_with_a_quota_of_one_core_torch_blas_and_tokenizers_each_use_one_thread(tiny_folder):
    script = """
import psutil, threadpoolctl
import playground as pg

threadpoolctl.threadpool_limits(8, "blas")
limit_library_threads()
blas = {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}
before = psutil.Process().num_threads()
pg.train_tokenizer("ab ab", "byte_bpe", 300).encode_batch(["a", "b"] * 99)
tokenizers = psutil.Process().num_threads() - before

import torch
from playground.runtime.engine import ENGINE

torch.set_num_threads(8)
pg.load_model(sys.argv[3])
print(ENGINE.call(torch.get_num_threads), *blas, tokenizers)
"""
    assert in_container({"/sys/fs/cgroup/cpu.max": "100000 100000"}, 192, script, tiny_folder) == "1 1 1"
