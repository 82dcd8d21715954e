"""Parses the command line and runs the selected rows."""

import argparse
import math
import shlex
import signal
import sys
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from . import binaries, report
from .comparison import SamplingOptions, Result, measure_row
from .real_programs import prepare_input, create_real_program_rows
from .rows import GROUPS, Row, create_compiled_rows
from .runtimes import BenchError, Runtime, find_peers, create_tutti_runtime

FAR_ROUND_TRIP_NS = 200
PLACEMENTS = {
    "any": (0, math.inf),
    "near": (0, FAR_ROUND_TRIP_NS),
    "far": (FAR_ROUND_TRIP_NS, math.inf),
}


def parse_setting(text: str) -> tuple[str, str]:
    name, value = text.split("=", 1)
    return name, value


def create_parser(description: str, groups: Iterable[str]) -> argparse.ArgumentParser:
    """Returns a parser of the options that select rows and runtimes."""
    parser = argparse.ArgumentParser(
        description=description,
        epilog=f"Groups: {', '.join(groups)}. BENCH_PEERS lists directories, separated by colons, "
        "whose libgomp or libomp replaces the system's. BENCH_GCC, BENCH_CLANG, BENCH_GFORTRAN and "
        "BENCH_FLANG name the compilers.",
    )
    add = parser.add_argument
    add("patterns", nargs="*", metavar="ROW", help="a row, a group or a glob (default: all)")
    add("-x", "--except", dest="excluded", action="append", default=[], metavar="ROW",
        help="exclude a row, a group or a glob")
    add("-c", "--compiler", choices=binaries.FAMILIES, help="only this compiler's binaries")
    add("-C", "--build", type=Path, default=Path(), metavar="DIR",
        help="the build tree (default: the current directory)")
    add("-e", "--env", type=parse_setting, action="append", default=[], metavar="NAME=VALUE",
        help="a setting for Tutti only")
    add("-b", "--baseline", type=Path, metavar="DIR",
        help="also compare with the build of Tutti whose libraries are in DIR")
    add("--only", choices=("tutti", "peers"), help="exclude the other runtimes")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = create_parser("Times Tutti against libgomp and libomp, and prints Markdown.", GROUPS)
    add = parser.add_argument
    add("-r", "--rounds", dest="round_count", metavar="N", type=int, default=5,
        help="samples of each runtime (default: 5)")
    add("-s", "--seconds", type=float, default=0.03, help="length of a sample (default: 0.03)")
    add("-p", "--placement", choices=PLACEMENTS, default="any",
        help=f"keep only round trips under (near) or over (far) {FAR_ROUND_TRIP_NS} ns")
    add("--cpu-time", action="store_true", help="add CPU time to the tables, in parentheses")
    add("-l", "--list", action="store_true", help="print each row's command, and run nothing")
    arguments = parser.parse_intermixed_args()
    if arguments.round_count < 1 or not 0 < arguments.seconds < math.inf:
        parser.error("--rounds and --seconds must be positive")
    return arguments


def select_runtimes(arguments: argparse.Namespace, output_directory: Path) -> list[Runtime]:
    runtimes = []
    if arguments.only != "peers":
        settings = dict(arguments.env)
        runtimes.append(create_tutti_runtime(report.TUTTI, arguments.build / "lib", settings))
    if arguments.baseline:
        runtimes.append(create_tutti_runtime(report.BASELINE, arguments.baseline, {}))
    if arguments.only != "tutti":
        runtimes += find_peers(output_directory)
    return runtimes


def matches_any(row: Row, patterns: list[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in (row.name, row.group) for pattern in patterns)


def select_rows(rows: list[Row], patterns: list[str], excluded: list[str]) -> list[Row]:
    for pattern in patterns:
        if not any(matches_any(row, [pattern]) for row in rows):
            raise BenchError(f"no row or group matches {pattern}; --list shows them")
    return [
        row
        for row in rows
        if matches_any(row, patterns or ["*"]) and not matches_any(row, excluded)
    ]


def list_rows(rows: list[Row], runtime: Runtime) -> None:
    for row in rows:
        assignments = map("=".join, (runtime.get_environment() | row.settings).items())
        command = shlex.join(["env", *assignments, *row.command])
        print(f"{row.group:<14} {row.name:<26} {command}")


def run_rows(
    rows: list[Row], runtimes: list[Runtime], options: SamplingOptions, show_cpu_time: bool
) -> list[Result]:
    results = []
    for key, group in GROUPS.items():
        group_rows = [
            row for row in rows if row.group == key and any(map(row.can_run_on, runtimes))
        ]
        if not group_rows:
            continue
        table = report.GroupTable(group, group_rows, runtimes, show_cpu_time)
        for name in dict.fromkeys(row.name for row in group_rows):
            row_results = [
                measure_row(row, runtimes, options) for row in group_rows if row.name == name
            ]
            table.print_results(row_results)
            results += row_results
    return results


def build_toolchains(
    family: str | None, output_directory: Path, *, with_fortran: bool
) -> list[binaries.Toolchain]:
    families = [family] if family else binaries.FAMILIES
    toolchains = [
        toolchain
        for name in families
        if (toolchain := binaries.build_programs(name, output_directory, with_fortran=with_fortran))
    ]
    if not toolchains:
        raise BenchError(f"no compiler with OpenMP among: {', '.join(families)}")
    return toolchains


def run_benchmarks() -> int:
    arguments = parse_arguments()
    output_directory = arguments.build.resolve() / "bench/out"
    runtimes = select_runtimes(arguments, output_directory)
    toolchains = build_toolchains(arguments.compiler, output_directory, with_fortran=True)
    tool = output_directory / binaries.EMPTY_TOOL
    rows = [row for toolchain in toolchains for row in create_compiled_rows(toolchain, tool)]
    if arguments.compiler != "clang":
        rows += create_real_program_rows(output_directory)
    rows = select_rows(rows, arguments.patterns, arguments.excluded)
    rows.sort(key=lambda row: list(GROUPS).index(row.group))
    rows = [row for row in rows if not row.is_real_program or prepare_input(*row.command[2:])]
    if any(row.group == "tool" for row in rows):
        binaries.build_empty_tool(toolchains[0].c_compiler, output_directory)
    if arguments.list:
        list_rows(rows, runtimes[0])
        return 0

    report.print_configuration(runtimes, toolchains)
    round_trip_program = binaries.build_round_trip(toolchains[0].c_compiler, output_directory)
    bounds = PLACEMENTS[arguments.placement]
    options = SamplingOptions(arguments.round_count, arguments.seconds, round_trip_program, *bounds)
    results = run_rows(rows, runtimes, options, arguments.cpu_time)
    if arguments.only != "peers":
        report.print_target_summary(results)
        if arguments.baseline:
            report.print_baseline_summary(results)
    failed = [result for result in results if report.TUTTI in result.failures]
    for result in failed:
        row, failure = result.row, result.failures[report.TUTTI]
        print(f"bench: Tutti on {row.name} ({row.compiler}): {failure}", file=sys.stderr)
    return 1 if failed else 0


def run_command(command: Callable[[], int]) -> int:
    # Unwinding kills the current sample, which runs in a separate process group.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return command()
    except BenchError as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
