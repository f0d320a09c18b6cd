"""apply_guide.py ROOT OUT: writes the files that docs/extending.md adds or changes under OUT.

A cpp block is a new file, named in its first line. A diff block has a line "--- PATH" for each
file, and "@@" between its hunks.
"""

import re
import sys
from pathlib import Path


def patched(path: str, text: str, hunk: str) -> str:
    lines = hunk.splitlines(keepends=True)
    old = "".join(line[1:] for line in lines if line[0] != "+")
    new = "".join(line[1:] for line in lines if line[0] != "-")
    if text.count(old) != 1:
        sys.exit(f"docs/extending.md is out of date: {path} must have these lines once:\n{old}")
    return text.replace(old, new)


def main(root: Path, out: Path) -> None:
    page = (root / "docs/extending.md").read_text()
    files = dict(re.findall(r"^```cpp\n// (\S+)\n(.*?)^```", page, re.M | re.S))
    diffs = "".join(re.findall(r"^```diff\n(.*?)^```", page, re.M | re.S))
    for diff in re.split(r"^--- ", diffs, flags=re.M)[1:]:
        path, hunks = diff.split("\n", 1)
        files.setdefault(path, (root / path).read_text())
        for hunk in hunks.split("@@\n"):
            files[path] = patched(path, files[path], hunk)
    for path, text in files.items():
        (out / path).parent.mkdir(parents=True, exist_ok=True)
        if not (out / path).exists() or (out / path).read_text() != text:
            (out / path).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
