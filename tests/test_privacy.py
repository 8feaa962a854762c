""" "Nothing leaves the machine", watched from outside the real processes."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from rag.settings import load_settings
from tests.support import ROOT

_ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"')


def succeeds(*command):
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.slow
@pytest.mark.real_models
def test_local_use_reaches_no_other_host_and_leaves_no_trace(tmp_path, sample_index):
    """`sample_index` is here to have fetched the models."""
    if not succeeds("strace", "true"):
        pytest.skip("needs strace, and the right to use it")
    home, work, log = tmp_path / "home", tmp_path / "work", tmp_path / "calls"
    home.mkdir()
    work.mkdir()
    # Where it is allowed, a network of its own keeps even a faulty build from reaching anyone.
    apart = ["unshare", "--map-root-user", "--net"]
    apart = apart if succeeds(*apart, "true") else []
    watch = ["strace", "-f", "--seccomp-bpf", "-o", log, "-e", "trace=connect,sendto,sendmsg"]
    day = [sys.executable, "-m", "tests.support.private_day", *(["--own-network"] if apart else [])]
    variables = {"HOME": home, "TMPDIR": home, "RAG_CACHE": load_settings().cache}
    variables |= {"PYTHONPATH": ROOT, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    done = subprocess.run([*apart, *watch, *day], env=variables, cwd=work, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()

    servers = json.loads(done.stdout)
    reached = set(_ADDRESS.findall(log.read_text(errors="replace")))
    model_port = servers["model"].rpartition(":")[2]
    assert (model_port, "127.0.0.1") in reached  # so the watching works
    assert [(port, host) for port, host in reached if host != "127.0.0.1" or port == "53"] == []
    assert servers["trapped"] == []
    assert [path for path in home.rglob("*") if path.is_file()] == []
    assert [path.name for path in work.iterdir()] == ["indexes"]
