"""Every problem through every interface, on a small input and on one ten times as large."""

import json
import math
import subprocess
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from sklearn.datasets import dump_svmlight_file

import ours
import survey_peers
import survey_python
from forked import steps_of
from formats import Array
from places import BIN, SCRATCH
from result import Comparison, Result, Row
from service import load, running_server, verdict
from stopwatch import Times, least, runs_of
from survey_cases import CASES, Case, Options, Shape
from workloads import Workload

# A time may grow by this much more than the work, since a large input no longer fits the cache.
CACHE_ALLOWANCE = 2.5
# A ratio counts where the peer takes this long; for a solve from Python, a second.
NOTICED_SECONDS = 0.05


@dataclass(frozen=True)
class Input:
    """In memory, and as files."""

    x: Array
    y: Array
    attached: dict[str, Array]
    path: Path
    files: dict[str, Path]  # The others, by their option.


@dataclass(frozen=True)
class Figures:
    ours: Times  # And the bytes of the peak and of the server's estimate.
    theirs: Times
    caps: Times


def flags(options: Options) -> list[str]:
    words = []
    for name, value in options.items():
        words.append("--" + name.replace("_", "-"))
        if value is not True:
            words.append(",".join(map(str, value)) if isinstance(value, tuple) else str(value))
    return words


def write_input(case: Case, shape: Shape) -> Input:
    sample = case.make(np.random.default_rng([zlib.crc32(case.name.encode()), *shape]), *shape)
    x, y, path = sample.x, sample.y, SCRATCH / f"survey{case.suffix}"
    beside = dict(sample.attached)
    if case.suffix == ".csv":
        x = pd.DataFrame(x)
        (x if y is None else x.assign(y=y)).to_csv(path, index=False)
    elif case.suffix == ".svm":
        dump_svmlight_file(x, y, str(path), zero_based=False)
    else:
        (np.save if case.suffix == ".npy" else scipy.io.mmwrite)(path, x)
        beside |= {} if y is None else {"y": y}
    files = {name: SCRATCH / f"survey-{name}.npy" for name in beside}
    for name, array in beside.items():
        np.save(files[name], array)
    return Input(x, y, sample.attached, path, files)


def time_command(case: Case, given: Input, options: Options) -> Times:
    """Leaves the model of a single fit."""
    record = SCRATCH / "kibibytes"
    target = {"target": "y"} if case.suffix == ".csv" and given.y is not None else {}
    runs: list[tuple[str, float]] = []

    def solve(name: str, more: Options) -> None:
        words = ["/usr/bin/time", "-f%M", f"-o{record}", BIN / "nadir", "solve", case.problem,
                 given.path, *flags(options | target | given.files | more), "-q", "--json", "-o",
                 ours.MODEL]
        seconds = json.loads(ours.output_of([str(word) for word in words]))["seconds"]
        runs.extend([(name, seconds["solve"]), ("read", seconds["read"])])

    if case.grid:
        folds = {case.grid[0]: case.grid[1], "cv": survey_peers.FOLDS}
        list(runs_of("", lambda: solve("cv", folds)))
    runs += list(runs_of("command", lambda: solve("solve", {})))
    runs.append(("peak", 1024 * int(record.read_text())))
    if case.use:
        use = [BIN / "nadir", case.use, ours.MODEL, given.path, "-o", SCRATCH / "survey-rows.csv"]
        runs += runs_of("command_predict", lambda: ours.output_of([str(word) for word in use]))
    return least(runs)


def time_all(case: Case, shape: Shape, address: str) -> Figures:
    given, options = write_input(case, shape), case.fit_options(shape)
    subprocess.run(["sync", given.path], check=True)
    times = time_command(case, given, options)
    times |= load("survey", address, ours.MODEL, case.use or "nothing", given.path,
                  *(word for pair in given.files.items() for word in pair))
    times |= least(steps_of(lambda: survey_python.calls(
        case, address, given.x, given.y, given.attached, options), ours.TIME_LIMIT))
    caps = {"solve": max(1.2, 3 * times["solve"], 1.2 * times["python"]),
            "cv": max(1.2, 2.2 * times.get("cv", 0))}
    if shape == case.small:  # These give no ratio.
        caps = dict.fromkeys(caps, 0.4)
    return Figures(times, survey_peers.measure(case, given.x, given.y, given.path, caps), caps)


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}" if seconds >= 0.00995 else f"{1000 * seconds:.2g}"


def our_cell(name: str, sizes: list[Figures]) -> str:
    return " / ".join(milliseconds(size.ours[name]) for size in sizes if name in size.ours)


def their_cell(name: str, sizes: list[Figures]) -> str:
    def cell(size: Figures) -> str:
        spent = size.theirs.get(name)
        if spent is None:
            return "-"
        return milliseconds(spent) if spent < math.inf else f">{milliseconds(size.caps[name])}"

    return " / ".join(map(cell, sizes)) if any(name in size.theirs for size in sizes) else ""


def growth(case: Case, small: Times, large: Times) -> Row:
    slower, larger = large["solve"] / small["solve"], large["peak"] / small["peak"]
    met = (slower <= CACHE_ALLOWANCE * case.needs and larger <= case.needs
           and large["peak"] <= large["estimate"])
    return {"time grows": f"{slower:.0f}x", "work grows": f"{case.needs:g}x",
            "peak, MB": f"{small['peak'] / 1e6:.0f} / {large['peak'] / 1e6:.0f}",
            "server's estimate": f"{large['estimate'] / 1e6:.0f}", "result": verdict(met)}


def ratios(large: Figures) -> Result:
    result = {}
    for title, mine, name, least_seconds, target in (
            ("A fit at defaults", "solve", "solve", NOTICED_SECONDS, 1),
            ("A fit from Python, with its upload", "python", "solve", 1, 1),
            ("Cross-validation at defaults", "cv", "cv", NOTICED_SECONDS, 1),
            ("Prediction", "predict", "predict", NOTICED_SECONDS, 1),
            ("Reading", "read", "read", NOTICED_SECONDS, 2),
            ("Saving", "save", "save", NOTICED_SECONDS, 1),
            ("Loading", "load", "load", NOTICED_SECONDS, 1)):
        spent = large.theirs.get(name, 0)
        if spent >= least_seconds and mine in large.ours:
            finished = spent < math.inf
            comparison = Comparison(large.ours[mine], spent if finished else large.caps[name],
                                    finished)
            result[title] = comparison.judgement(target)
    return result


def measure(workload: Workload) -> Result:
    case = CASES[workload.name.removeprefix("survey-")]
    with running_server() as server:
        sizes = [time_all(case, shape, server.address) for shape in (case.small, case.large)]

    def beside_peer(name: str) -> str:
        theirs = their_cell(name, sizes)
        return our_cell(name, sizes) + (f" ({theirs})" if theirs else "")

    return {
        "The survey: a solve, in milliseconds on the small / the large input": {
            "large input": workload.title, "core": our_cell("solve", sizes),
            "command": our_cell("command", sizes), "C++": our_cell("client", sizes),
            "Python": our_cell("python", sizes),
            "peer": case.peer.name.rpartition(".")[2] if case.peer else "",
            "its fit": their_cell("solve", sizes), **growth(case, sizes[0].ours, sizes[1].ours)},
        "The survey: the rest, in the same way, with the peer's times in brackets": {
            "read": beside_peer("read"), "upload, C++": our_cell("client_upload", sizes),
            "upload, Python": our_cell("python_upload", sizes),
            "cross-validate": beside_peer("cv"), "predict, core": beside_peer("predict"),
            "predict, command": our_cell("command_predict", sizes),
            "predict, C++": our_cell("client_predict", sizes),
            "predict, Python": our_cell("python_predict", sizes),
            "save": beside_peer("save"), "load": beside_peer("load")},
        **ratios(sizes[1])}
