#!/usr/bin/env python3
"""Runs clang-tidy on the given C++ files, for tools/lint.

Nearly all of clang-tidy's time goes on Eigen, gRPC and GoogleTest. So sources with the same flags
are checked together as one translation unit, and a source that passed is skipped until it, a
header of ours that it reaches, its flags or the checks change.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PASSED = ROOT / ".cache" / "tidy"
BATCH_SIZE = 40

Flags = tuple[str, ...]


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def clang_flags(command: str) -> Flags:
    """The flags that change what the code means. g++'s tuning and precompiled headers do not."""
    words = shlex.split(command)
    flags = ["-w"]
    for word, following in zip(words, words[1:]):
        if word == "-isystem":
            flags += [word, following]
        elif word.startswith(("-I", "-D", "-std=", "-fopenmp")):
            flags.append(word)
        elif word == "-march=native" and os.uname().machine == "x86_64":
            flags.append("-march=x86-64-v3")  # The same findings on every machine.
    return tuple(flags)


def generate_headers() -> None:
    targets = run("ninja", "-C", BUILD, "-t", "targets", "all").stdout
    headers = re.findall(r"^([^/].*\.pb\.h):", targets, re.MULTILINE)
    if headers:
        subprocess.run(["ninja", "--quiet", "-C", str(BUILD), *headers], check=True)


@functools.cache
def includes(file: Path, flags: Flags) -> list[Path]:
    folders = [file.parent] + [Path(flag[2:]) for flag in flags if flag.startswith("-I")]
    names = re.findall(r'^\s*#\s*include "(.+?)"', file.read_text(), re.MULTILINE)
    return [folder / name for name in names for folder in folders if (folder / name).is_file()]


def stamp(source: Path, flags: Flags, checks: str, headers: set[Path]) -> Path:
    """The file whose presence says that `source` passed just as it is now."""
    reached = [source]
    for file in reached:
        reached += [header for header in includes(file, flags) if header not in reached]
    state = [checks, flags, [(str(file), file in headers, file.read_text()) for file in reached]]
    return PASSED / hashlib.sha256(json.dumps(state).encode()).hexdigest()


def tidy(batch: list[Path], flags: Flags, header_filter: str) -> list[Path]:
    """Prints the findings in `batch`, and returns the sources that are known to be clean."""
    with tempfile.NamedTemporaryFile("w", suffix=".cc") as unity:
        unity.write("".join(f'#include "{source}"  // NOLINT\n' for source in batch))
        unity.flush()
        errors = run("clang++", "-fsyntax-only", "-ferror-limit=0", *flags, unity.name)
        if errors.returncode != 0 and len(batch) > 1:
            # Names private to one source can clash with another's: set the later source apart.
            named = re.findall(r"^(.+?):\d+:\d+: error", errors.stdout, re.MULTILINE)
            apart = [source for source in batch if str(source) in named]
            if len(apart) in (0, len(batch)):
                apart = batch[len(batch) // 2:]
            rest = [source for source in batch if source not in apart]
            return tidy(rest, flags, header_filter) + tidy(apart, flags, header_filter)
        result = errors if errors.returncode != 0 else run(
            "clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}",
            f"--header-filter={header_filter}", unity.name, "--", *flags)
    if result.returncode == 0:
        return batch
    print(result.stdout, flush=True)
    return []


def main() -> int:
    files = {Path(name).resolve() for name in sys.argv[1:]}
    headers = {file for file in files if file.suffix == ".h"}
    sources = sorted(file for file in files if file.suffix == ".cc")
    header_filter = "^(" + "|".join(re.escape(str(file)) for file in sorted(files)) + ")$"
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    flags = {Path(entry["file"]): clang_flags(entry["command"]) for entry in commands}
    unbuilt = [str(source) for source in sources if source not in flags]
    if unbuilt:
        sys.exit(f"No CMake target builds {', '.join(unbuilt)}")

    generate_headers()
    checks = ((ROOT / ".clang-tidy").read_text() + Path(__file__).read_text()
              + run("clang-tidy", "--version").stdout)
    stamps = {source: stamp(source, flags[source], checks, headers) for source in sources}
    groups: dict[Flags, list[Path]] = defaultdict(list)
    for source in sources:
        if not stamps[source].exists():
            groups[flags[source]].append(source)
    batches = [group[start:start + BATCH_SIZE]
               for group in groups.values() for start in range(0, len(group), BATCH_SIZE)]
    print(f"{sum(map(len, batches))} of {len(sources)} sources to check", flush=True)

    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for clean in pool.map(lambda batch: tidy(batch, flags[batch[0]], header_filter),
                              sorted(batches, key=len, reverse=True)):
            for source in clean:
                stamps[source].touch()
    return 0 if all(path.exists() for path in stamps.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
