"""The command bench/scale: simulates the selected rows, and prints Markdown."""

import argparse
import math
import os
import shlex
import statistics
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from . import binaries, main
from .comparison import SamplingOptions
from .plot import Panel, draw_chart
from .report import TUTTI
from .rows import Row, create_compiled_rows
from .runtimes import BenchError, Runtime
from .sampling import SampleError
from .simulator import MAX_THREAD_COUNT, MODELS, Machine, Sample, Simulator, create_machine
from .validation import validate_simulator

# The rows of each group. Every other row of bench/run keeps its group, and runs only if named.
GROUP_ROWS = {
    "teams": "parallel barrier single parallel-for parallel-reduction reduction-two "
    "array-reduction",
    "loops": "static-200ns dynamic-500ns guided-200ns dynamic-uneven sections ordered "
    "ordered-dynamic doacross",
    "locks": "critical critical-spaced lock-contended locked-updates nest-lock-contended "
    "lock-private nest-lock",
}
DEFAULT_GROUPS = list(GROUP_ROWS)
# These measure the kernel, or need more threads than cores.
EXCLUDED_GROUPS = ("oversubscribed", "spinning", "busy", "startup", "memory")
PLACEMENTS = ["compact", "scattered"]
ALL_THREAD_COUNTS = [4, 8, 16, 32, 64, 128, 256]
SLOWER_PEER_TIME_FACTOR = 3
MAX_SPEEDUP = 10  # One row must not dominate a geometric mean.


@dataclass(frozen=True)
class Configuration:
    model: str
    placement: str
    thread_count: int

    def create_machine(self) -> Machine:
        return create_machine(MODELS[self.model], self.thread_count, self.placement == "scattered")


@dataclass(frozen=True)
class Result:
    row: Row
    samples: dict[Runtime, Sample | SampleError]


def parse_thread_counts(text: str) -> list[int]:
    words = [word.strip() for word in text.split(",")]
    if not all(word.isdecimal() and 1 <= int(word) <= MAX_THREAD_COUNT for word in words):
        raise argparse.ArgumentTypeError(
            f"expected numbers from 1 to {MAX_THREAD_COUNT} separated by commas, not {text!r}"
        )
    return sorted(set(map(int, words)))


def parse_arguments() -> argparse.Namespace:
    parser = main.create_parser(
        "Compares Tutti with libgomp and libomp on simulated machines, and prints Markdown. "
        f"The default rows are those of {', '.join(DEFAULT_GROUPS)}.",
        [*GROUP_ROWS, "tasks", "applications"],
    )
    add = parser.add_argument
    add("-t", "--threads", dest="thread_counts", type=parse_thread_counts,
        metavar="N,...", help="thread counts (default: 64)")
    add("-m", "--model", dest="models", action="append", choices=MODELS,
        help="a machine model; repeatable (default: chiplet)")
    add("-p", "--placement", dest="placements", action="append", choices=PLACEMENTS,
        help="of consecutive threads; repeatable (default: compact)")
    add("-a", "--all", action="store_true",
        help="default to every model, both placements, and 4 to 256 threads")
    add("--validate", choices=main.PLACEMENTS,
        help="compare two simulated cores with two real CPUs in this placement")
    add("-d", "--duration", dest="duration_us", type=float, default=100, metavar="US",
        help="simulated microseconds of a sample (default: 100)")
    add("--exact", action="store_true", help="simulate every poll of a spin-wait in order (slow)")
    add("-l", "--list", action="store_true", help="print each row's command, and run nothing")
    arguments = parser.parse_intermixed_args()
    if not 0 < arguments.duration_us <= 1e5:
        parser.error("--duration must be positive and at most 100000")
    arguments.models = arguments.models or (list(MODELS) if arguments.all else ["chiplet"])
    arguments.placements = arguments.placements or (PLACEMENTS if arguments.all else ["compact"])
    arguments.thread_counts = arguments.thread_counts or (
        ALL_THREAD_COUNTS if arguments.all else [64]
    )
    return arguments


def regroup_rows(rows: list[Row]) -> list[Row]:
    """Returns the rows in the order of GROUP_ROWS, followed by the other rows."""
    groups = {name: group for group, names in GROUP_ROWS.items() for name in names.split()}
    names = dict.fromkeys([*groups, *(row.name for row in rows)])
    order = {name: index for index, name in enumerate(names)}
    regrouped = [
        replace(row, group=groups.get(row.name, "other" if row.group in GROUP_ROWS else row.group))
        for row in rows
        if row.process_count == 1 and row.group not in EXCLUDED_GROUPS
    ]
    return sorted(regrouped, key=lambda row: order[row.name])


def get_speedup(result: Result) -> float | None:
    """Returns the faster peer's time divided by Tutti's."""
    times = {
        runtime: sample.time_ns
        for runtime, sample in result.samples.items()
        if isinstance(sample, Sample)
    }
    peer_times = [time for runtime, time in times.items() if runtime.is_peer]
    own_times = [time for runtime, time in times.items() if runtime.name == TUTTI]
    return min(peer_times) / own_times[0] if peer_times and own_times else None


def format_number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def format_sample(sample: Sample | SampleError | None) -> str:
    if isinstance(sample, Sample):
        return f"{format_number(sample.time_ns)} ({format_number(sample.miss_count)})"
    return sample.label if sample else ""


def print_table_line(name: str, compiler: str, cells: list[str], speedup: str) -> None:
    columns = [f"{name:<22}", f"{compiler:<6}", *(f"{cell:>20}" for cell in cells), f"{speedup:>7}"]
    print(f"| {' | '.join(columns)} |", flush=True)


def print_means(results: list[Result]) -> None:
    print()
    for compiler in dict.fromkeys(result.row.compiler for result in results):
        speedups = [
            (min(speedup, MAX_SPEEDUP), result.row)
            for result in results
            if result.row.compiler == compiler and (speedup := get_speedup(result))
        ]
        if not speedups:
            continue
        means = [
            f"{group} {statistics.geometric_mean(s for s, r in speedups if r.group == group):.2f}x"
            for group in dict.fromkeys(row.group for _, row in speedups)
        ]
        mean = statistics.geometric_mean(speedup for speedup, _ in speedups)
        lowest, lowest_row = min(speedups, key=lambda item: item[0])
        print(
            f"- {compiler}: geometric mean {mean:.2f}x ({', '.join(means)}), "
            f"lowest {lowest:.2f}x ({lowest_row.name})"
        )
    print()


def compare_runtimes(
    simulator: Simulator, row: Row, runtimes: list[Runtime], configuration: Configuration
) -> Result:
    """libgomp runs last, and is stopped once it has clearly lost: it can take minutes."""
    result = Result(row, {})
    machine = configuration.create_machine()
    for runtime in sorted(filter(row.can_run_on, runtimes), key=lambda r: r.name == "libgomp"):
        try:
            sample = simulator.simulate_row(row, runtime, machine, configuration.thread_count)
        except SampleError as error:
            result.samples[runtime] = error
            if not runtime.is_peer:
                print(f"bench: {runtime.name} on {row.name}: {error}", file=sys.stderr)
            continue
        result.samples[runtime] = sample
        if runtime.name == "libomp":
            limit_ms = math.ceil(SLOWER_PEER_TIME_FACTOR * sample.total_ns / 1e6)
            machine = replace(machine, time_limit_ms=limit_ms)
    return result


def simulate_table(
    simulator: Simulator, rows: list[Row], runtimes: list[Runtime], configuration: Configuration
) -> list[Result]:
    print(
        f"## {configuration.model}, {configuration.thread_count} threads, "
        f"{configuration.placement}: simulated ns (cache misses) per operation\n"
    )
    print_table_line("Row", "Binary", [runtime.name for runtime in runtimes], "Speedup")
    print_table_line("---", "---", ["---:"] * len(runtimes), "---:")
    results = []
    for row in rows:
        result = compare_runtimes(simulator, row, runtimes, configuration)
        speedup = get_speedup(result)
        cells = [format_sample(result.samples.get(runtime)) for runtime in runtimes]
        print_table_line(row.name, row.compiler, cells, f"{speedup:.2f}x" if speedup else "")
        results.append(result)
    print_means(results)
    return results


def write_charts(
    tables: dict[Configuration, list[Result]], thread_counts: list[int], directory: Path
) -> None:
    charts: dict[tuple[str, str, str], dict[str, Panel]] = {}
    for configuration, results in tables.items():
        for result in results:
            key = (configuration.model, configuration.placement, result.row.compiler)
            for runtime, sample in result.samples.items():
                if isinstance(sample, Sample):
                    panel = charts.setdefault(key, {}).setdefault(result.row.name, {})
                    panel.setdefault(runtime.name, {})[configuration.thread_count] = sample.time_ns
    directory.mkdir(exist_ok=True)
    for key, panels in charts.items():
        title = "Simulated time per operation by thread count: {}, {}, {} binaries".format(*key)
        path = directory / f"{'-'.join(key)}.svg"
        path.write_text(draw_chart(title, panels, thread_counts), encoding="utf-8")
        print(f"Chart: {path}")


def run_simulations() -> int:
    arguments = parse_arguments()
    output_directory: Path = arguments.build.resolve() / "bench/out"
    runtimes = main.select_runtimes(arguments, output_directory)
    toolchains = main.build_toolchains(arguments.compiler, output_directory, with_fortran=False)
    compiler = toolchains[0].c_compiler
    simulator = Simulator(compiler, output_directory, arguments.duration_us, arguments.exact)
    tool = binaries.build_empty_tool(compiler, output_directory)
    rows = [row for toolchain in toolchains for row in create_compiled_rows(toolchain, tool)]
    patterns = arguments.patterns or DEFAULT_GROUPS
    selected_rows = main.select_rows(regroup_rows(rows), patterns, arguments.excluded)
    if arguments.validate:
        if len(os.sched_getaffinity(0)) != 2:
            raise BenchError("--validate needs exactly two CPUs: select them with taskset")
        program = binaries.build_round_trip(compiler, output_directory)
        options = SamplingOptions(3, 0.01, program, *main.PLACEMENTS[arguments.validate])
        commands = [(row.command, row.settings) for row in selected_rows]
        rows = [row for row in rows if (row.command, row.settings) in commands]
        validate_simulator(simulator, [r for r in rows if r.process_count == 1], runtimes, options)
        return 0
    rows = selected_rows
    configurations = [
        Configuration(model, placement, thread_count)
        for model in arguments.models
        for placement in arguments.placements
        for thread_count in arguments.thread_counts
    ]
    if arguments.list:
        machine, thread_count = configurations[0].create_machine(), configurations[0].thread_count
        for row in rows:
            command = simulator.create_command(row, runtimes[0], machine, thread_count)
            print(f"{row.group:<14} {row.name:<26} {shlex.join(['env', '-i', *command])}")
        return 0
    tables = {
        configuration: simulate_table(simulator, rows, runtimes, configuration)
        for configuration in configurations
    }
    if len(arguments.thread_counts) > 1:
        write_charts(tables, arguments.thread_counts, output_directory / "charts")
    has_failed = any(
        isinstance(sample, SampleError) and not runtime.is_peer
        for results in tables.values()
        for result in results
        for runtime, sample in result.samples.items()
    )
    return 1 if has_failed else 0
