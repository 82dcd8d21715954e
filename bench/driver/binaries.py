"""Compiles the benchmark programs, when their sources or their compiler have changed."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .runtimes import BenchError

SOURCE_DIRECTORY = Path(__file__).resolve().parent.parent
FAMILIES = ("gcc", "clang")
FORTRAN_COMPILERS = {"gcc": "gfortran", "clang": "flang"}
EMPTY_TOOL = "empty-tool.so"
COMPILE_FLAGS = ["-O2", "-g"]
C_FLAGS = ["-std=gnu23", *COMPILE_FLAGS]
# Without new dtags, a compiler's DT_RPATH would take precedence over LD_LIBRARY_PATH.
LINK_FLAGS = ["-Wl,--enable-new-dtags", "-Wl,--no-as-needed", "-pthread"]


@dataclass(frozen=True)
class Toolchain:
    family: str
    c_compiler: str
    versions: list[str]
    programs: list[Path]


def get_version(compiler: Path) -> tuple[int, ...]:
    """Returns the version that the compiler reports, or () if it reports none."""
    result = subprocess.run([compiler, "-dumpversion"], text=True, capture_output=True, check=False)
    return tuple(map(int, re.findall(r"\d+", result.stdout)))


def find_compiler(name: str) -> str | None:
    """Returns BENCH_<NAME> if set, else the NAME or NAME-<number> on PATH of highest version."""
    selected = os.environ.get(f"BENCH_{name.upper()}", "").strip()
    if selected:
        if not shutil.which(selected):
            raise BenchError(f"BENCH_{name.upper()}={selected} is not an executable")
        return selected
    candidates = [
        path.absolute()
        for directory in os.get_exec_path()
        for path in sorted(Path(directory).glob(f"{name}*"))
        if re.fullmatch(rf"{name}(-\d+)?", path.name) and os.access(path, os.X_OK)
    ]
    return str(max(candidates, key=get_version)) if candidates else None


def compile_if_stale(
    output: Path,
    command: Sequence[str],
    inputs: Sequence[Path],
    libraries: str = "",
    headers: Sequence[Path] = (SOURCE_DIRECTORY / "harness.h",),
) -> Path:
    line = [*command, *map(str, inputs), "-o", str(output), *libraries.split()]
    command_file = output.with_name(output.name + ".command")
    input_mtime = max(path.stat().st_mtime for path in [*inputs, *headers])
    if output.exists() and command_file.exists():
        if output.stat().st_mtime >= input_mtime and command_file.read_text() == shlex.join(line):
            return output
    output.parent.mkdir(parents=True, exist_ok=True)
    if subprocess.run(line, cwd=output.parent, check=False).returncode != 0:
        raise BenchError(f"could not compile: {shlex.join(line)}")
    command_file.write_text(shlex.join(line))
    return output


def has_openmp(compiler: str, test_source: str, language: str) -> bool:
    command = [compiler, "-fopenmp", "-fsyntax-only", "-x", language, "-"]
    result = subprocess.run(command, input=test_source, text=True, capture_output=True, check=False)
    return result.returncode == 0


def find_openmp_compiler(name: str, test_source: str, language: str) -> str | None:
    compiler = find_compiler(name)
    if compiler and has_openmp(compiler, test_source, language):
        return compiler
    print(f"bench: no {name} with OpenMP, skipping its rows", file=sys.stderr)
    return None


def get_version_banner(compiler: str) -> str:
    return subprocess.check_output([compiler, "--version"], text=True).splitlines()[0]


def build_programs(family: str, output_directory: Path, *, with_fortran: bool) -> Toolchain | None:
    compiler = find_openmp_compiler(family, "#include <omp.h>\n", "c")
    if not compiler:
        return None
    c_command = [compiler, *C_FLAGS, "-fopenmp", f"-I{SOURCE_DIRECTORY}"]

    def build(name: str, command: list[str], inputs: list[Path], libraries: str = "") -> Path:
        return compile_if_stale(output_directory / family / name, command, inputs, libraries)

    harness = build("harness.o", [*c_command, "-c"], [SOURCE_DIRECTORY / "harness.c"])
    programs = [
        build(source.stem, [*c_command, *LINK_FLAGS], [source, harness], "-lm -ldl")
        for source in sorted((SOURCE_DIRECTORY / "rows").glob("*.c"))
        if source.stem != "fortran"
    ]
    first_region = SOURCE_DIRECTORY / "first_region.c"
    build("process-plain", [compiler, *C_FLAGS], [first_region])
    build("process-openmp", [*c_command, *LINK_FLAGS], [first_region])
    versions = [get_version_banner(compiler)]

    if with_fortran and (
        fortran := find_openmp_compiler(FORTRAN_COMPILERS[family], "use omp_lib\nend\n", "f95")
    ):
        table = build("fortran-table.o", [*c_command, "-c"], [SOURCE_DIRECTORY / "rows/fortran.c"])
        inputs = [SOURCE_DIRECTORY / "rows/fortran.f90", table, harness]
        command = [fortran, *COMPILE_FLAGS, "-fopenmp", *LINK_FLAGS]
        programs.append(build("fortran", command, inputs, "-lm -ldl"))
        versions.append(get_version_banner(fortran))
    return Toolchain(family, compiler, versions, programs)


def build_round_trip(compiler: str, output_directory: Path) -> Path:
    command = [compiler, *C_FLAGS, "-pthread"]
    source = SOURCE_DIRECTORY / "round_trip.c"
    return compile_if_stale(output_directory / "round-trip", command, [source])


def build_empty_tool(compiler: str, output_directory: Path) -> Path:
    include_directory = SOURCE_DIRECTORY.parent / "libomp/include"
    command = [compiler, *C_FLAGS, "-shared", "-fPIC", f"-I{include_directory}"]
    source = SOURCE_DIRECTORY / "empty_tool.c"
    return compile_if_stale(output_directory / EMPTY_TOOL, command, [source])
