"""Times the distribution's programs on the test suite's workloads."""

import functools
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .binaries import SOURCE_DIRECTORY
from .rows import PROCESS_COUNT, Row, replicate_row
from .runtimes import BenchError, Runtime
from .sampling import Measurement, SampleError, run_concurrently

WORKLOAD = str(SOURCE_DIRECTORY.parent / "testsuite/tutti.programs/workload")
NOT_INSTALLED_STATUS = 77
TIMEOUT_S = 10
UNTIMED_RUN_TIMEOUT_S = 120
UNTIMED_SETTINGS = {"OMP_WAIT_POLICY": "passive"}

# Progress messages contain timestamps, so they cannot be compared.
run_job = functools.partial(run_concurrently, stderr=subprocess.DEVNULL)


def create_real_program_rows(output_directory: Path) -> list[Row]:
    rows = []
    for name in subprocess.check_output([WORKLOAD, "list"], text=True).split():
        command = [WORKLOAD, "run", name, str(output_directory / "inputs" / name)]
        row = Row("real", name, "gcc", command)
        rows += [row, replicate_row(row, "real-shared", f"{name}-x{PROCESS_COUNT}")]
    return rows


@functools.cache
def prepare_input(name: str, directory: str) -> bool:
    """Returns False if the program is not installed."""
    command = [WORKLOAD, "prepare", name, directory]
    status = subprocess.run(command, stdout=sys.stderr, check=False).returncode
    if status not in (0, NOT_INSTALLED_STATUS):
        raise BenchError(f"could not prepare the input for {name}")
    return status == 0


@functools.cache
def get_reference_output(*command: str) -> str:
    return run_job([list(command)], UNTIMED_SETTINGS, UNTIMED_RUN_TIMEOUT_S)[0]


@functools.cache
def find_loaded_runtimes(directory: Path, *command: str) -> list[str]:
    """Returns the OpenMP libraries that the loader initialises in an untimed run."""
    with tempfile.TemporaryDirectory() as logs:
        environment_overrides = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{logs}/log"}
        environment_overrides["LD_LIBRARY_PATH"] = str(directory)
        run_job([list(command)], environment_overrides | UNTIMED_SETTINGS, UNTIMED_RUN_TIMEOUT_S)
        log = "".join(path.read_text(errors="replace") for path in Path(logs).iterdir())
    return re.findall(r"calling init: (.*/libg?omp[^/\n]*)$", log, re.MULTILINE)


def get_children_cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sample_real_program(row: Row, runtime: Runtime) -> Measurement:
    expected = get_reference_output(*row.command)
    for library in find_loaded_runtimes(runtime.directory, *row.command) or ["no OpenMP runtime"]:
        runtime.assert_loaded(library)
    cpu_start, start = get_children_cpu_time(), time.perf_counter()
    outputs = run_job([row.command] * row.process_count, runtime.get_environment(), TIMEOUT_S)
    measurement = Measurement(time.perf_counter() - start, get_children_cpu_time() - cpu_start)
    # A different team size may round differently.
    if "OMP_NUM_THREADS" in runtime.settings:
        expected = outputs[0]
    if any(output != expected for output in outputs):
        raise SampleError("incorrect", "the output differs from that on the system's runtime")
    return measurement
