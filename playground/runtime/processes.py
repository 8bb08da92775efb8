"""Run a library's long call, which cannot be interrupted, in a process that can be ended."""

import pickle
import subprocess
import sys
import tempfile

from playground.runtime import work

_POLL = 0.05
"""Seconds between checks on whether the work is still wanted."""


def run_script(script: str, argument: object) -> bytes:
    """What the Python `script` prints, given `argument` pickled on its standard input.

    Raises `Stopped`, and ends the process, once the work is no longer wanted.
    """
    with tempfile.TemporaryFile() as given:
        pickle.dump(argument, given)
        given.seek(0)
        # -P keeps the working directory out of the script's imports.
        command = [sys.executable, "-P", "-c", script]
        with subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE) as process:
            try:
                output = _output_of(process)
            finally:
                process.kill()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return output


def _output_of(process: "subprocess.Popen[bytes]") -> bytes:
    while True:
        try:
            return process.communicate(timeout=_POLL)[0]
        except subprocess.TimeoutExpired:
            work.checkpoint()
