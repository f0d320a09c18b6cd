"""Keeps each workload's last result in results.json, and writes them all into docs/speed.md."""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

import ours
import peers
from places import BENCH, BIN, CORES
from result import Result, Row
from workloads import WORKLOADS, Workload

RESULTS = BENCH / "results.json"
PAGE = BENCH.parent / "docs" / "speed.md"
MARKER = "<!-- bench/run writes everything below this line. -->\n"


def describe_setting() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", processor)
    vectors = " with AVX-512" if "avx512f" in processor else " with AVX2" * ("avx2" in processor)
    nadir = ours.output_of([str(BIN / "nadir"), "--version"]).split()[-1]
    return (f"{model[1] if model else os.uname().machine}{vectors}, "
            f"{CORES} threads. Nadir {nadir}, {peers.versions()}.")


def table(title: str, rows: list[Row]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def write(results: dict[str, tuple[str, Result]]) -> None:
    tables: dict[str, list[Row]] = defaultdict(list)
    settings: dict[str, list[str]] = defaultdict(list)
    unmeasured = []
    for workload in WORKLOADS:
        name = f"`{workload.name}`"
        if workload.name not in results:
            unmeasured.append(name)
            continue
        setting, result = results[workload.name]
        settings[setting].append(name)
        for title, row in result.items():
            tables[title].append({"workload": name, **row})
    parts = [f"{setting}\n" if len(settings) == 1 else f"For {', '.join(names)}: {setting}\n"
             for setting, names in settings.items()]
    parts += [table(title, rows) for title, rows in tables.items()]
    if unmeasured:
        parts.append(f"Not measured: {', '.join(unmeasured)}.\n")
    PAGE.write_text("\n".join([PAGE.read_text().partition(MARKER)[0] + MARKER, *parts]))


def merge(workload: Workload, setting: str, result: Result) -> None:
    results = json.loads(RESULTS.read_text()) | {workload.name: (setting, result)}
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    write(results)
