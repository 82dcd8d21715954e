"""Reports each word of .ci/nonstandard-words in the name or the text of a tracked file."""

import re
import subprocess
import sys
from pathlib import Path

WORD_LIST = Path(".ci/nonstandard-words")
EXCEPTION_LIST = Path(".ci/word-exceptions")
# Splits identifiers at underscores, hyphens, digits and case changes.
WORD_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# The letter of a \n or \t escape is not part of the word that follows it.
ESCAPE_PATTERN = re.compile(r"\\[nt]")


def read_entries(path: Path) -> list[str]:
    return [line for line in path.read_text().splitlines() if line and not line.startswith("#")]


def find_listed_words(text: str, words: set[str], exceptions: list[str]) -> list[str]:
    for exception in exceptions:
        text = text.replace(exception, " ")
    candidates: list[str] = WORD_PATTERN.findall(ESCAPE_PATTERN.sub(" ", text))
    return [word for word in candidates if word.lower() in words]


def main() -> int:
    words = set(read_entries(WORD_LIST))
    exceptions = read_entries(EXCEPTION_LIST)
    names = subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0")
    violation_count = 0
    for path in map(Path, names):
        if not path.is_file() or path in (WORD_LIST, EXCEPTION_LIST):
            continue
        # Line 0 is the file name.
        lines = [str(path), *path.read_text(errors="replace").split("\n")]
        for line_number, line in enumerate(lines):
            for word in find_listed_words(line, words, exceptions):
                print(f"{path}:{line_number or 'name'}: replace '{word}' with a technical term")
                violation_count += 1
    return 1 if violation_count else 0


if __name__ == "__main__":
    sys.exit(main())
