"""Prints the results as Markdown, and summarizes them against the targets and the baseline."""

import math
import os
import platform
import re
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from .binaries import Toolchain
from .comparison import SINGLE_THREADED, Result
from .rows import GROUPS, Group, Row, Score
from .runtimes import Runtime

TUTTI = "Tutti"
BASELINE = "baseline"
SCORE_HEADINGS = {Score.SPEEDUP: "Speedup", Score.SLOWDOWN: "Slowdown"}
COMPILER_NAMES = {"gcc": "GCC", "clang": "Clang"}
ROW_NAME_WIDTH = 26
GROUP_NAME_WIDTH = 14
LARGEST_DIFFERENCE_COUNT = 15


def format_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")


def compute_ratio(result: Result, numerators: list[str], denominator: str) -> float | None:
    """Divides the smallest value of the runtimes in `numerators` by that of `denominator`."""
    values = {name: entry.value for name, entry in result.measurements.items() if entry.value > 0}
    candidates = [values[name] for name in numerators if name in values]
    return min(candidates) / values[denominator] if candidates and denominator in values else None


def compute_score(result: Result) -> float | None:
    kind = GROUPS[result.row.group].score
    if kind is Score.SPEEDUP:
        return compute_ratio(result, result.peers, TUTTI)
    if kind is Score.SLOWDOWN:
        return compute_ratio(result, [TUTTI], SINGLE_THREADED)
    return result.measurements[TUTTI].value if TUTTI in result.measurements else None


def is_within_target(group: Group, score: float, target: float | None) -> bool:
    return target is None or (score >= target if group.score is Score.SPEEDUP else score <= target)


def format_score(group: Group, score: float | None, target: float | None) -> str:
    if score is None:
        return ""
    return f"{score:.2f}" if is_within_target(group, score, target) else f"**{score:.2f}**"


class Table:
    """Prints its header on construction. Columns after the text columns are right-aligned."""

    def __init__(
        self, title: str, columns: Sequence[tuple[str, int]], text_column_count: int
    ) -> None:
        self.widths = [max(len(heading), width) for heading, width in columns]
        self.text_column_count = text_column_count
        print(f"\n### {title}\n")
        self.print_row([heading for heading, _ in columns])
        alignments = "-" * text_column_count + ":" * len(columns)
        self.print_row([mark.rjust(width, "-") for mark, width in zip(alignments, self.widths)])

    def print_row(self, cells: Sequence[str]) -> None:
        padded = [
            cell.ljust(width) if index < self.text_column_count else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(cells, self.widths, strict=True))
        ]
        print(f"| {' | '.join(padded)} |", flush=True)


class GroupTable:
    """One line per benchmark row, and one set of columns per compiler."""

    def __init__(
        self, group: Group, rows: list[Row], runtimes: list[Runtime], show_cpu_time: bool
    ) -> None:
        self.group = group
        self.show_cpu_time = show_cpu_time
        self.runtime_names: dict[str, list[str]] = {}
        columns = [("Row", ROW_NAME_WIDTH)]
        for compiler, row in {row.compiler: row for row in rows}.items():
            names = [runtime.name for runtime in runtimes if row.can_run_on(runtime)]
            if group.score is Score.SLOWDOWN:
                names.append(SINGLE_THREADED)
            self.runtime_names[compiler] = names
            headings = [f"{COMPILER_NAMES[compiler]}: {names[0]}", *names[1:]]
            columns += [(heading, 21 if show_cpu_time else 9) for heading in headings]
            if group.score in SCORE_HEADINGS:
                columns.append((SCORE_HEADINGS[group.score], 8))
        if group.filter_by_placement:
            columns.append(("Round trip", 0))
        self.table = Table(f"{group.title} ({group.unit})", columns, 1)

    def format_measurement(self, result: Result, runtime_name: str) -> str:
        if runtime_name in result.failures:
            return result.failures[runtime_name].label
        measurement = result.measurements[runtime_name]
        text = format_number(measurement.value)
        if self.show_cpu_time and measurement.cpu_time:
            text += f" ({format_number(measurement.cpu_time)})"
        return text

    def print_results(self, results: list[Result]) -> None:
        """Prints the results of one benchmark row, at most one for each compiler."""
        cells = [results[0].row.name]
        results_by_compiler = {result.row.compiler: result for result in results}
        for compiler, names in self.runtime_names.items():
            result = results_by_compiler.get(compiler)
            cells += [self.format_measurement(result, name) if result else "" for name in names]
            if self.group.score in SCORE_HEADINGS:
                score = compute_score(result) if result else None
                cells.append(format_score(self.group, score, self.group.row_target))
        if self.group.filter_by_placement:
            cells.append("/".join(map(format_round_trip, results)))
        self.table.print_row(cells)


def format_round_trip(result: Result) -> str:
    return "mixed" if result.round_trip_ns is None else f"{result.round_trip_ns:.0f}"


def print_configuration(runtimes: list[Runtime], toolchains: list[Toolchain]) -> None:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    cpus = f"{len(os.sched_getaffinity(0))} CPUs of {model[1] if model else platform.machine()}"
    print(f"- Machine: {cpus}, {platform.system()} {platform.release()}")
    for toolchain in toolchains:
        print(f"- {COMPILER_NAMES[toolchain.family]} binaries: {'; '.join(toolchain.versions)}")
    for runtime in runtimes:
        settings = "".join(f" {key}={value}" for key, value in runtime.settings.items())
        print(f"- {runtime.name}: {runtime.resolve_libraries()[0]}{settings}")


def partition_results(results: list[Result]) -> Iterator[tuple[str, str, list[Result]]]:
    """Yields a group's name, a compiler's name and their results, for each pair that has any."""
    for group_name in GROUPS:
        for compiler, compiler_name in COMPILER_NAMES.items():
            key = (group_name, compiler)
            subset = [entry for entry in results if (entry.row.group, entry.row.compiler) == key]
            if subset:
                yield group_name, compiler_name, subset


def format_target_cells(group: Group, results: list[Result]) -> list[str]:
    """Returns no cells if no result has a score."""
    scores = {result.row.name: score for result in results if (score := compute_score(result))}
    if not scores:
        return []
    worst_row = (min if group.score is Score.SPEEDUP else max)(scores, key=scores.__getitem__)
    if group.score is Score.SLOWDOWN:
        mean = statistics.fmean(scores.values())
    else:
        mean = statistics.geometric_mean(scores.values())
    is_met = (
        is_within_target(group, scores[worst_row], group.row_target)
        and is_within_target(group, mean, group.mean_target)
        and not any(TUTTI in result.failures for result in results)
    )
    return [
        worst_row,
        f"{len(scores)}/{len(results)}",
        format_score(group, mean, group.mean_target),
        format_score(group, scores[worst_row], group.row_target),
        "yes" if is_met else "**no**",
    ]


def print_target_summary(results: list[Result]) -> None:
    columns = [("Group", GROUP_NAME_WIDTH), ("Compiler", 0), ("Worst row", ROW_NAME_WIDTH)]
    columns += [("Rows", 5), ("Mean", 8), ("Worst", 8), ("Targets met", 0)]
    table = Table("Summary", columns, 3)
    for group_name, compiler_name, subset in partition_results(results):
        if cells := format_target_cells(GROUPS[group_name], subset):
            table.print_row([group_name, compiler_name, *cells])


def print_baseline_summary(results: list[Result]) -> None:
    columns = [("Group", GROUP_NAME_WIDTH), ("Compiler", 0), ("Rows", 5), ("Geometric mean", 0)]
    table = Table("Speedup over the baseline", columns, 2)
    row_speedups: list[tuple[float, str, str]] = []
    for group_name, compiler_name, subset in partition_results(results):
        speedups = {
            result.row.name: speedup
            for result in subset
            if (speedup := compute_ratio(result, [BASELINE], TUTTI))
        }
        mean = f"{statistics.geometric_mean(speedups.values()):.2f}" if speedups else ""
        table.print_row([group_name, compiler_name, f"{len(speedups)}/{len(subset)}", mean])
        row_speedups += [(speedup, name, compiler_name) for name, speedup in speedups.items()]

    columns = [("Row", ROW_NAME_WIDTH), ("Compiler", 0), ("Speedup", 0)]
    table = Table("Largest differences from the baseline", columns, 2)
    row_speedups.sort(key=lambda entry: abs(math.log(entry[0])), reverse=True)
    for speedup, name, compiler_name in sorted(row_speedups[:LARGEST_DIFFERENCE_COUNT]):
        table.print_row([name, compiler_name, f"{speedup:.2f}"])
