"""The groups with their targets, and the rows that belong to each."""

import os
import subprocess
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from .binaries import Toolchain
from .runtimes import Runtime, get_default_environment

PROCESS_COUNT = 3


class Score(Enum):
    SPEEDUP = auto()  # the faster peer's value divided by Tutti's
    SLOWDOWN = auto()  # Tutti's value divided by that of single-threaded processes
    SCALING = auto()  # Tutti's value, which is already a ratio


@dataclass(frozen=True)
class Group:
    title: str
    unit: str = "ns"
    mean_target: float | None = None
    row_target: float = 0.9
    score: Score = Score.SPEEDUP
    duration_factor: float = 1  # for rows whose samples must span many time slices
    filter_by_placement: bool = True


GROUPS = {
    "teams": Group("Teams and loops", mean_target=2),
    "many-core": Group("Constructs sized for many cores"),
    "tasks": Group("Tasks", mean_target=3),
    "oversubscribed": Group("Oversubscription", mean_target=2, duration_factor=3),
    "startup": Group("Start-up", row_target=2, filter_by_placement=False),
    "programs": Group("Whole programs and imbalanced loops"),
    "applications": Group("Applications"),
    "fortran": Group("Fortran"),
    "grain": Group("Grain size", row_target=0.95),
    "services": Group("Runtime services"),
    "tool": Group("OMPT with empty callbacks", mean_target=2),
    "scaling": Group(
        "Scaling to 10x the input", "time ratio", None, 15, Score.SCALING, filter_by_placement=False
    ),
    "memory": Group("Memory", "bytes", row_target=1, filter_by_placement=False),
    "shared": Group("Synchronization, 3 processes", "ns", 1.25, 2, Score.SLOWDOWN, 4, False),
    "spinning": Group("Application spin-waits", duration_factor=30, filter_by_placement=False),
    "busy": Group("Beside busy processes", duration_factor=4, filter_by_placement=False),
    "real": Group("Real programs, 1 process", "s", row_target=1, filter_by_placement=False),
    "real-shared": Group("Real programs, 3 processes", "s", 1.25, 2, Score.SLOWDOWN, 1, False),
}

TOOL_ROWS = (
    "parallel parallel-reduction barrier single inactive critical lock-uncontended dynamic-long "
    "task-recursive task-one-producer taskloop depend-wavefront"
).split()
SHARED_ROWS = "stencil ordered-pipeline locked-updates queens cholesky clustered".split()
BUSY_ROWS = [
    ("busy-regions", "50ns", 1),
    ("busy-regions-10us", "10us", 1),
    ("all-busy-regions", "10us", len(os.sched_getaffinity(0))),
]
ROW_SETTINGS = {"cancellation-point": {"OMP_CANCELLATION": "true"}}


@dataclass(frozen=True)
class Row:
    group: str
    name: str
    compiler: str
    command: list[str]
    settings: dict[str, str] = field(default_factory=dict)
    process_count: int = 1
    busy_process_count: int = 0  # processes that only consume CPU time

    @property
    def is_real_program(self) -> bool:
        return self.group in ("real", "real-shared")

    def can_run_on(self, runtime: Runtime) -> bool:
        """libgomp has neither Clang's entry points nor a tool interface."""
        return runtime.name != "libgomp" or (self.compiler == "gcc" and self.group != "tool")


def replicate_row(row: Row, group: str, name: str) -> Row:
    """Returns a row that runs the command of `row` in PROCESS_COUNT concurrent processes."""
    return replace(row, group=group, name=name, process_count=PROCESS_COUNT)


def create_compiled_rows(toolchain: Toolchain, tool: Path) -> list[Row]:
    rows = {}
    environment = get_default_environment()
    for program in toolchain.programs:
        for line in subprocess.check_output([program], text=True, env=environment).splitlines():
            group, name = line.split()
            command = [str(program), name]
            rows[name] = Row(group, name, toolchain.family, command, ROW_SETTINGS.get(name, {}))
    with_tool = {"OMP_TOOL_LIBRARIES": str(tool)}
    return [
        *rows.values(),
        *(replace(rows[n], group="tool", name=f"tool-{n}", settings=with_tool) for n in TOOL_ROWS),
        *(replicate_row(rows[name], "shared", f"shared-{name}") for name in SHARED_ROWS),
        replicate_row(rows["lockstep"], "spinning", "lockstep-x3"),
        *(
            replace(rows[f"grain-regions-{grain}"], group="busy", name=name, busy_process_count=n)
            for name, grain, n in BUSY_ROWS
        ),
    ]
