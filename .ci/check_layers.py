"""Checks the runtime against the layer order in .ci/layers.

    check_layers.py BUILD_DIRECTORY

- A file includes no header of a higher layer, except a *types.h header, which defines no function.
- An object refers to no symbol that a higher layer defines.
- An object refers to no function that exports/table lists and another object defines.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

LAYER_TABLE = Path(".ci/layers")
SOURCE_ROOTS = (Path("libomp"), Path("gomp-compat"))
INCLUDE_PATH = (Path("libomp"), Path("libomp/include"), Path("."))
INCLUDE_PATTERN = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
# clang-format puts an opening brace in column 0 only in a function definition.
FUNCTION_BODY_PATTERN = re.compile(r"^\{", re.MULTILINE)
# exports/generate.awk gives this prefix to an entry point that has a variant for Clang.
RENAME_PREFIX = "kmp_gnu_default_"


def read_rows(path: Path) -> list[list[str]]:
    rows = (line.partition("#")[0].split() for line in path.read_text().splitlines())
    return [row for row in rows if row]


def check_includes(sources: list[Path], depths: dict[Path, int]) -> Iterator[str]:
    for source in sources:
        text = source.read_text()
        if source.name.endswith("types.h") and FUNCTION_BODY_PATTERN.search(text):
            yield f"{source}: defines a function, but a *types.h header may define only types"
        for name in INCLUDE_PATTERN.findall(text):
            paths = (Path(os.path.normpath(base / name)) for base in (source.parent, *INCLUDE_PATH))
            header = next((path for path in paths if path in sources), None)
            if header is None or header.name.endswith("types.h"):
                continue
            if depths[header.parent] < depths[source.parent]:
                yield f"{source}: includes {header}, which is in a higher layer"


def list_symbols(object_file: Path, selection: str) -> list[str]:
    output = subprocess.check_output(["nm", "-gP", selection, object_file], text=True)
    return [line.split()[0].removeprefix(RENAME_PREFIX) for line in output.splitlines()]


def check_symbols(sources: list[Path], depths: dict[Path, int], build: Path) -> Iterator[str]:
    # The sources of the ports that are not configured have no object.
    objects = {
        source: object_file
        for source in sources
        if source.suffix == ".c"
        for object_file in (build / source.parent / ".libs").glob(f"*libomp_la-{source.stem}.o")
    }
    if not objects:
        yield f"{build}: contains no object of the runtime"
    entry_points = {row[0] for row in read_rows(Path("exports/table")) if "data" not in row}
    definitions = {
        symbol: source
        for source, object_file in objects.items()
        for symbol in list_symbols(object_file, "--defined-only")
    }
    for source, object_file in objects.items():
        for symbol in list_symbols(object_file, "--undefined-only"):
            if (target := definitions.get(symbol)) is None:
                continue
            if symbol in entry_points:
                yield f"{source}: uses the exported entry point {symbol} of {target}"
            elif depths[target.parent] < depths[source.parent]:
                yield f"{source}: uses {symbol} of {target}, which is in a higher layer"


def main() -> int:
    # The highest layer has depth 0.
    depths = {Path(name): depth for depth, row in enumerate(read_rows(LAYER_TABLE)) for name in row}
    sources = sorted(source for root in SOURCE_ROOTS for source in root.rglob("*.[ch]"))
    unlisted = sorted({source.parent for source in sources} - depths.keys())
    violations = [f"{directory}: is not listed in {LAYER_TABLE}" for directory in unlisted] or [
        *check_includes(sources, depths),
        *check_symbols(sources, depths, Path(sys.argv[1])),
    ]
    for violation in violations:
        print(violation)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
