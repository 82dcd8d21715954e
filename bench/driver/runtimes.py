"""Finds the runtimes to compare, and gives each a directory for LD_LIBRARY_PATH."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

GNU_SONAME = "libgomp.so.1"
LLVM_SONAME = "libomp.so.5"
SETTING_PREFIXES = ("OMP_", "GOMP_", "KMP_", "TUTTI_", "LD_LIBRARY_PATH", "LD_PRELOAD")


class BenchError(Exception):
    """A configuration error, which aborts the run."""


@dataclass(frozen=True)
class Runtime:
    name: str
    directory: Path
    is_peer: bool
    settings: dict[str, str] = field(default_factory=dict, hash=False)

    def resolve_libraries(self) -> list[Path]:
        paths = (self.directory / name for name in (LLVM_SONAME, GNU_SONAME))
        return [link.resolve() for link in paths if link.exists()]

    def get_environment(self) -> dict[str, str]:
        return {"LD_LIBRARY_PATH": str(self.directory), **self.settings}

    def assert_loaded(self, library: str) -> None:
        if Path(library).resolve() not in self.resolve_libraries():
            raise BenchError(
                f"expected {self.name} from {self.directory}, but {library} was loaded"
            )


def get_default_environment() -> dict[str, str]:
    """Returns the caller's environment without any runtime's settings."""
    return {key: value for key, value in os.environ.items() if not key.startswith(SETTING_PREFIXES)}


def create_tutti_runtime(name: str, directory: Path, settings: dict[str, str]) -> Runtime:
    if not all((directory / link).exists() for link in (GNU_SONAME, LLVM_SONAME)):
        raise BenchError(f"{directory} lacks {LLVM_SONAME} or {GNU_SONAME}: run make first")
    return Runtime(name, directory.resolve(), False, settings)


def find_libraries(directory: Path) -> dict[str, Path]:
    found = {}
    for family, names in (("libgomp", [GNU_SONAME]), ("libomp", ["libomp.so", LLVM_SONAME])):
        for name in names:
            # Packages of libomp may contain a link with libgomp's name.
            library = (directory / name).resolve()
            if library.exists() and library.name.startswith(family):
                found[family] = library
    if not found:
        raise BenchError(f"{directory} contains neither libgomp nor libomp")
    return found


def find_system_libraries() -> dict[str, Path]:
    found = {}
    for family, name in (("libgomp", GNU_SONAME), ("libomp", LLVM_SONAME)):
        path = subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()
        if path != name:
            found[family] = Path(path).resolve()
    return found


def find_peers(output_directory: Path) -> list[Runtime]:
    """A library in a directory of BENCH_PEERS replaces the system's of the same family."""
    libraries = find_system_libraries()
    for name in filter(None, map(str.strip, os.environ.get("BENCH_PEERS", "").split(":"))):
        libraries.update(find_libraries(Path(name)))
    peers = []
    for family, library in sorted(libraries.items()):
        # Symbolic links keep the other libraries in the peer's directory off the search path.
        link_directory = output_directory / "peers" / family
        link_directory.mkdir(parents=True, exist_ok=True)
        for name in [GNU_SONAME] if family == "libgomp" else [GNU_SONAME, LLVM_SONAME]:
            (link_directory / name).unlink(missing_ok=True)
            (link_directory / name).symlink_to(library)
        peers.append(Runtime(family, link_directory, True))
    return peers
