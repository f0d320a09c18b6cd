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
FAILED = "Failed"
RATIOS = "Every ratio of a peer's time to Nadir's, worst first"
JUDGEMENT = ("ratio", "target", "result")


def describe_setting() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", processor)
    vectors = " with AVX-512" if "avx512f" in processor else " with AVX2" * ("avx2" in processor)
    nadir = ours.output_of([str(BIN / "nadir"), "--version"]).split()[-1]
    return (f"{model[1] if model else os.uname().machine}{vectors}, "
            f"{CORES} threads. Nadir {nadir}, {peers.versions()}.")


def replace(path: Path, text: str) -> None:
    """In one step, so that a run may be stopped at any moment."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


def table(title: str, rows: list[Row]) -> str:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [headings, ["---"] * len(headings),
             *([row.get(heading, "") for heading in headings] for row in rows)]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def is_ratio_to_peer(row: Row) -> bool:
    return "ratio" in row and ("peer's time" in row or tuple(row) == JUDGEMENT)


def badness(row: Row) -> tuple[bool, float]:
    """Misses come first, and then the rest by their ratio."""
    return row["result"] in ("met", ""), float(row["ratio"].removeprefix("over ").removesuffix("x"))


def write(results: dict[str, tuple[str, Result]]) -> None:
    ratios: list[Row] = []
    tables: dict[str, list[Row]] = defaultdict(list, {FAILED: [], RATIOS: ratios})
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
            if is_ratio_to_peer(row):
                ratios.append({"workload": name, "what is compared": title.partition(":")[0],
                               **{heading: row.get(heading, "") for heading in JUDGEMENT}})
                row = {heading: cell for heading, cell in row.items() if heading not in JUDGEMENT}
            if row:
                tables[title].append({"workload": name, **row})
    ratios.sort(key=badness)
    parts = [f"{setting}\n" if len(settings) == 1 else f"For {', '.join(names)}: {setting}\n"
             for setting, names in settings.items()]
    parts += [table(title, rows) for title, rows in tables.items() if rows]
    if unmeasured:
        parts.append(f"Not measured: {', '.join(unmeasured)}.\n")
    replace(PAGE, "\n".join([PAGE.read_text().partition(MARKER)[0] + MARKER, *parts]))


def merge(workload: Workload, setting: str, result: Result) -> None:
    results = json.loads(RESULTS.read_text()) | {workload.name: (setting, result)}
    replace(RESULTS, json.dumps(results, indent=1) + "\n")
    write(results)
