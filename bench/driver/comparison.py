"""Interleaves the runtimes on a row, and keeps the samples taken in one placement of the CPUs."""

import os
import statistics
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path

from .real_programs import sample_real_program
from .rows import GROUPS, Row, Score
from .runtimes import Runtime
from .sampling import Measurement, SampleError, sample_harness

SINGLE_THREADED = "1 thread"
MAX_ROUND_TRIP_RATIO = 1.8  # round trips within this factor belong to one placement
MAX_ROUND_COUNT_FACTOR = 3
REAL_PROGRAM_ROUND_COUNT = 3


@dataclass(frozen=True)
class SamplingOptions:
    round_count: int
    seconds: float
    round_trip_program: Path
    min_round_trip_ns: float
    max_round_trip_ns: float


@dataclass(frozen=True)
class Sample:
    measurement: Measurement
    round_trips_ns: tuple[float, float]


@dataclass
class Result:
    row: Row
    peers: list[str]
    measurements: dict[str, Measurement] = field(default_factory=dict)
    failures: dict[str, SampleError] = field(default_factory=dict)
    round_trip_ns: float | None = None  # None if the samples are not from one placement


Samples = dict[str, list[Sample]]


def measure_round_trip_ns(options: SamplingOptions) -> float:
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        return 0
    return float(subprocess.check_output([options.round_trip_program, str(cpus[0]), str(cpus[1])]))


def get_min_sample_count(samples: Samples) -> int:
    return min(map(len, samples.values()), default=0)


def select_placement(samples: Samples, options: SamplingOptions) -> Samples:
    """Returns the samples of the CPU placement that maximizes the minimum count per runtime."""

    def filter_samples(low: float) -> Samples:
        high = min(low * MAX_ROUND_TRIP_RATIO, options.max_round_trip_ns)
        return {
            name: [
                sample
                for sample in runtime_samples
                if all(low <= ns <= high for ns in sample.round_trips_ns)
            ]
            for name, runtime_samples in samples.items()
        }

    round_trips_ns = {
        min(sample.round_trips_ns)
        for runtime_samples in samples.values()
        for sample in runtime_samples
    }
    candidates = [
        filter_samples(round_trip_ns)
        for round_trip_ns in sorted(round_trips_ns)
        if round_trip_ns >= options.min_round_trip_ns
    ]
    return max(candidates, key=get_min_sample_count, default={})


def select_row_runtimes(row: Row, runtimes: list[Runtime]) -> list[Runtime]:
    selected = [runtime for runtime in runtimes if row.can_run_on(runtime)]
    if selected and GROUPS[row.group].score is Score.SLOWDOWN:
        # The single-threaded reference runs on the first peer, if there is one.
        base = next((runtime for runtime in selected if runtime.is_peer), selected[0])
        single_thread_settings = {"OMP_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1"}
        selected.append(
            replace(base, name=SINGLE_THREADED, is_peer=False, settings=single_thread_settings)
        )
    return selected


def take_sample(row: Row, runtime: Runtime, options: SamplingOptions) -> Measurement:
    if row.is_real_program:
        return sample_real_program(row, runtime)
    return sample_harness(row, runtime, options.seconds)


def measure_row(row: Row, runtimes: list[Runtime], options: SamplingOptions) -> Result:
    active_runtimes = select_row_runtimes(row, runtimes)
    result = Result(row, [runtime.name for runtime in active_runtimes if runtime.is_peer])
    samples: Samples = {runtime.name: [] for runtime in active_runtimes}
    round_count = options.round_count
    if row.is_real_program:
        round_count = min(round_count, REAL_PROGRAM_ROUND_COUNT)
    filter_by_placement = GROUPS[row.group].filter_by_placement

    filtered: Samples = {}
    before = measure_round_trip_ns(options) if filter_by_placement else 0
    for _ in range(round_count * MAX_ROUND_COUNT_FACTOR if filter_by_placement else round_count):
        for runtime in active_runtimes:
            try:
                measurement = take_sample(row, runtime, options)
            except SampleError as failure:
                result.failures[runtime.name] = failure
                del samples[runtime.name]
                continue
            after = measure_round_trip_ns(options) if filter_by_placement else 0
            samples[runtime.name].append(Sample(measurement, (before, after)))
            before = after
        # Rotate the order, so that no runtime is always sampled first.
        active_runtimes = [
            runtime
            for runtime in active_runtimes[1:] + active_runtimes[:1]
            if runtime.name in samples
        ]
        filtered = select_placement(samples, options) if filter_by_placement else {}
        has_majority = get_min_sample_count(filtered) > round_count / 2
        if has_majority and get_min_sample_count(samples) >= round_count:
            break

    if get_min_sample_count(filtered) > 0:
        samples = filtered
        result.round_trip_ns = statistics.median(
            s.round_trips_ns[0] for runtime_samples in filtered.values() for s in runtime_samples
        )
    for name, runtime_samples in samples.items():
        result.measurements[name] = Measurement(
            statistics.median(sample.measurement.value for sample in runtime_samples),
            statistics.median(sample.measurement.cpu_time for sample in runtime_samples),
        )
    return result
