"""Compares the simulator with two real CPUs, whose measured latency it is given."""

import math
import statistics

from .comparison import SamplingOptions, measure_row
from .rows import Row
from .runtimes import Runtime
from .sampling import SampleError
from .simulator import Machine, Simulator

# In round_trip.c, each direction is a write miss followed by a read miss.
TRANSFERS_PER_ROUND_TRIP = 4


def format_errors(ratios: list[float]) -> str:
    factors = [math.exp(abs(math.log(ratio))) for ratio in ratios]
    return (
        f"geometric mean {statistics.geometric_mean(ratios):.2f}, median error "
        f"{statistics.median(factors):.2f}x, largest {max(factors):.2f}x ({len(ratios)} values)"
    )


def validate_simulator(
    simulator: Simulator, rows: list[Row], runtimes: list[Runtime], options: SamplingOptions
) -> None:
    print("| Row | Binary | Runtime | Round trip (ns) | Real (ns) | Simulated (ns) | Ratio |")
    print("| --- | --- | --- | ---: | ---: | ---: | ---: |")
    time_ratios: list[float] = []
    speedup_ratios: list[float] = []
    for row in rows:
        result = measure_row(row, runtimes, options)
        if not result.round_trip_ns:
            print(f"| {row.name} | {row.compiler} | no samples in this placement | | | | |")
            continue
        latency_ns = max(1, round(result.round_trip_ns / TRANSFERS_PER_ROUND_TRIP))
        machine = Machine(2, 2, 2, latency_ns, latency_ns, latency_ns, False)
        ratios = {}
        for runtime in (runtime for runtime in runtimes if runtime.name in result.measurements):
            real_ns = result.measurements[runtime.name].value
            try:
                simulated_ns = simulator.simulate_row(row, runtime, machine, 2).time_ns
            except SampleError as error:
                print(f"| {row.name} | {row.compiler} | {runtime.name}: {error.label} | | | | |")
                continue
            ratios[runtime] = simulated_ns / real_ns
            print(
                f"| {row.name} | {row.compiler} | {runtime.name} | {result.round_trip_ns:.0f} "
                f"| {real_ns:,.1f} | {simulated_ns:,.1f} | {ratios[runtime]:.2f} |",
                flush=True,
            )
        time_ratios += ratios.values()
        speedup_ratios += [
            ratios[peer] / ratios[own]
            for peer in ratios
            for own in ratios
            if peer.is_peer and not own.is_peer
        ]
    print()
    for name, values in (("time", time_ratios), ("speedup over a peer", speedup_ratios)):
        if values:
            print(f"- Simulated / real {name}: {format_errors(values)}")
