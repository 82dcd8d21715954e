"""Takes one sample of one row on one runtime."""

import contextlib
import os
import re
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from .rows import GROUPS, Row
from .runtimes import BenchError, Runtime, get_default_environment

TIMEOUT_MARGIN_S = 3


@dataclass(frozen=True)
class Measurement:
    value: float
    cpu_time: float


class SampleError(Exception):
    """A sample failed. The table shows `label` instead of a value."""

    def __init__(self, label: str, detail: str = "") -> None:
        super().__init__(f"{label}: {detail}" if detail else label)
        self.label = label


def kill_processes(processes: list[subprocess.Popen[str]]) -> None:
    for process in processes:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run_concurrently(
    commands: list[list[str]], environment_overrides: dict[str, str], timeout_s: float, stderr: int
) -> list[str]:
    """Runs the commands concurrently, and returns the output of each."""
    processes = [
        subprocess.Popen(
            command,
            env=get_default_environment() | environment_overrides,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            errors="replace",
            # Not a new session, which Linux would schedule as a separate autogroup.
            process_group=0,
        )
        for command in commands
    ]
    # A wait with a timeout polls, which would disturb the sample and round its time.
    timer = threading.Timer(timeout_s, kill_processes, [processes])
    deadline = time.monotonic() + timeout_s
    timer.start()
    try:
        outputs = [process.communicate()[0] for process in processes]
    finally:
        timer.cancel()
        kill_processes(processes)
    if time.monotonic() >= deadline:
        raise SampleError(f"timeout ({timeout_s:.0f} s)")
    for process, output in zip(processes, outputs):
        if process.returncode != 0:
            raise SampleError(
                classify_failure(output), output.strip() or f"status {process.returncode}"
            )
    return outputs


@contextlib.contextmanager
def run_busy_processes(count: int) -> Iterator[None]:
    processes = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def classify_failure(output: str) -> str:
    if "incorrect result" in output:
        return "incorrect"
    return "unsupported" if re.search("undefined symbol|version .* not found", output) else "failed"


def sample_harness(row: Row, runtime: Runtime, seconds: float) -> Measurement:
    seconds *= GROUPS[row.group].duration_factor
    commands = [[*row.command, str(seconds)]] * row.process_count
    timeout_s = 2 * seconds + TIMEOUT_MARGIN_S
    with run_busy_processes(row.busy_process_count):
        outputs = run_concurrently(
            commands, runtime.get_environment() | row.settings, timeout_s, subprocess.STDOUT
        )
    process_fields = [dict(re.findall(r"^(\w+)=(.*)$", output, re.MULTILINE)) for output in outputs]
    for fields in process_fields:
        if "library" not in fields:
            raise BenchError(f"{row.name} printed no library= line")
        runtime.assert_loaded(fields["library"])
        if row.group == "tool" and "tool" not in fields:
            raise SampleError("no tool", "the tool was not started")
    values = [float(fields["value"]) for fields in process_fields]
    # The processes run for equal durations, so average their rates, not their times.
    value = statistics.harmonic_mean(values) if row.process_count > 1 else values[0]
    cpu_utilization = statistics.fmean(
        float(a["cpu_time"]) / (v or 1) for a, v in zip(process_fields, values)
    )
    return Measurement(value, value * cpu_utilization)
