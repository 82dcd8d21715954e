"""Builds the simulator, and runs one row on one runtime and one simulated machine."""

import functools
import hashlib
import json
import platform
import re
import shutil
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path

from .binaries import C_FLAGS, SOURCE_DIRECTORY, compile_if_stale
from .rows import Row
from .runtimes import BenchError, Runtime
from .sampling import SampleError, classify_failure

MAX_THREAD_COUNT = 256
MIN_CORE_COUNT = 64
TIME_LIMIT_MS = 2000
TIMEOUT_MESSAGE = "simulator: timeout"
# Hide the host's load and CPU quota from the runtimes.
GUEST_FILES = {"proc/loadavg": "0.00 0.00 0.00 1/1 1\n", "proc/self/cgroup": ""}


@dataclass(frozen=True)
class Model:
    socket_count: int
    cores_per_l3: int | None  # None: one L3 cache per socket
    latencies_ns: tuple[int, int, int]  # inside an L3 cache, inside a socket, between sockets


MODELS = {
    "chiplet": Model(2, 8, (25, 90, 140)),
    "sockets": Model(2, None, (50, 50, 130)),
    "mesh": Model(1, None, (60, 60, 60)),
}


@dataclass(frozen=True)
class Machine:
    """The fields are the plugin's arguments."""

    core_count: int
    cores_per_l3: int
    cores_per_socket: int
    l3_latency_ns: int
    socket_latency_ns: int
    remote_latency_ns: int
    is_scattered: bool
    time_limit_ms: int = TIME_LIMIT_MS

    def describe_for_hwloc(self) -> str:
        return (
            f"pack:{self.core_count // self.cores_per_socket} "
            f"l3:{self.cores_per_socket // self.cores_per_l3} core:{self.cores_per_l3} pu:1"
        )


def create_machine(model: Model, thread_count: int, is_scattered: bool) -> Machine:
    core_count = max(MIN_CORE_COUNT, 1 << (thread_count - 1).bit_length())
    cores_per_socket = core_count // model.socket_count
    cores_per_l3 = model.cores_per_l3 or cores_per_socket
    return Machine(core_count, cores_per_l3, cores_per_socket, *model.latencies_ns, is_scattered)


@dataclass(frozen=True)
class Sample:
    time_ns: float  # per operation
    miss_count: float  # per operation
    total_ns: float  # of the whole process


@functools.cache
def hash_file(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Simulator:
    def __init__(
        self, compiler: str, output_directory: Path, duration_us: float, is_exact: bool
    ) -> None:
        qemu = shutil.which("qemu-x86_64")
        if not qemu or platform.machine() != "x86_64":
            raise BenchError("the simulator needs an x86-64 host and qemu-x86_64 (qemu-user)")
        self.qemu = qemu
        self.duration_us = duration_us
        self.is_exact = is_exact
        self.directory = output_directory / "simulator"
        sources = SOURCE_DIRECTORY / "simulator"
        guest_source = sources / "guest.c"
        headers = sorted(sources.glob("*.h"))
        command = [compiler, *C_FLAGS, "-shared", "-fPIC", "-pthread"]
        self.guest = compile_if_stale(
            self.directory / "guest.so", [*command, "-Wl,-z,initfirst"], [guest_source], "", headers
        )
        self.plugin = compile_if_stale(
            self.directory / "plugin.so",
            [*command, "-fvisibility=hidden", "-flto"],
            sorted(set(sources.glob("*.c")) - {guest_source}),
            "",
            headers,
        )
        for name, text in GUEST_FILES.items():
            path = self.directory / "root" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def create_command(
        self, row: Row, runtime: Runtime, machine: Machine, thread_count: int
    ) -> list[str]:
        parameters = asdict(machine) | {"is_exact": self.is_exact}
        plugin = [str(self.plugin).replace(",", ",,")]
        plugin += [f"{name}={int(value)}" for name, value in parameters.items()]
        environment = {
            "LD_PRELOAD": str(self.guest),
            "OMP_NUM_THREADS": str(thread_count),
            "HWLOC_SYNTHETIC": machine.describe_for_hwloc(),
            "HWLOC_THISSYSTEM": "1",
            # glibc's default for the simulated machine. It would count the host's CPUs.
            "MALLOC_ARENA_MAX": str(8 * machine.core_count),
        }
        if runtime.name == "libomp":
            # libomp would bypass the C library to read the host's CPU set and time stamp counter.
            environment |= {"KMP_AFFINITY": "disabled", "KMP_BLOCKTIME": "infinite"}
        command = [self.qemu, "-L", str(self.directory / "root"), "-plugin", ",".join(plugin)]
        for setting in (environment | runtime.get_environment() | row.settings).items():
            command += ["-E", "=".join(setting)]
        return [*command, *row.command, str(self.duration_us / 1e6)]

    def simulate_row(
        self, row: Row, runtime: Runtime, machine: Machine, thread_count: int
    ) -> Sample:
        """The output is cached under a hash of the command and of every binary that it runs."""
        command = self.create_command(row, runtime, machine, thread_count)
        files = [self.plugin, self.guest, Path(row.command[0]), *runtime.resolve_libraries()]
        key = json.dumps([command, *map(hash_file, files)])
        cache_file = self.directory / "cache" / hashlib.sha256(key.encode()).hexdigest()
        if not cache_file.exists():
            environment: dict[str, str] = {}  # Its size would shift the stack.
            result = subprocess.run(
                command, env=environment, capture_output=True, errors="replace", check=False
            )
            if result.returncode != 0 and TIMEOUT_MESSAGE not in result.stderr:
                detail = result.stderr.strip() or f"status {result.returncode}"
                raise SampleError(classify_failure(result.stderr), detail)
            cache_file.parent.mkdir(exist_ok=True)
            cache_file.write_text(result.stdout)
        fields = dict(re.findall(r"^(\w+)=(.*)$", cache_file.read_text(), re.MULTILINE))
        if "library" not in fields:
            raise SampleError(f"timeout ({machine.time_limit_ms} ms)")
        runtime.assert_loaded(fields["library"])
        return Sample(float(fields["value"]), float(fields["misses"]), float(fields["total_ns"]))
