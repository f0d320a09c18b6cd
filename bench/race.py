"""Nadir against its peers on one problem: at equal accuracy, and at default settings."""

import contextlib
import math
from dataclasses import dataclass

import numpy as np

import ours
import peers
from evaluator import Evaluator, Score
from result import Comparison, Result, seconds
from workloads import Workload

NADIR = "Nadir"
# A sweep's tolerances are 10^-digits.
DIGITS = range(1, 15)
# The defaults that are rungs of a sweep too, and so need no second run.
DEFAULT_DIGITS = {NADIR: 6, "glmnet": 7, "cv.glmnet": 7, "descent baseline": 4}


@dataclass(frozen=True)
class Trial:
    solver: str
    digits: int | None  # None for the solver's own default.
    seconds: float  # For a stopped run, the cap.
    whole: float = math.inf
    score: Score | None = None  # None for a stopped run.

    def label(self) -> str:
        return self.solver + (f" at 1e-{self.digits}" if self.digits else "")


class Race:
    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.evaluator = Evaluator(workload.task)
        self.trials: dict[tuple[str, int | None], Trial] = {}

    def error(self, trial: Trial) -> float:
        """The worst relative excess over the best objective so far, or the residual if larger."""
        if trial.score is None:
            return math.inf
        if self.workload.task.gamma:  # Local minima differ, so objectives do not rank answers.
            return trial.score.residual
        feasible = [other.score.objective for other in self.trials.values()
                    if other.score and other.score.residual <= self.workload.accuracy / 100]
        best = np.fmin.reduce([trial.score.objective, *feasible])
        return float(np.max([*(trial.score.objective / best - 1), trial.score.residual]))

    def accurate(self, trial: Trial) -> bool:
        return self.error(trial) <= self.workload.accuracy

    def run(self, solver: str, digits: int | None, cap: float) -> Trial:
        tolerance = float(f"1e-{digits}") if digits else None
        if solver == NADIR:
            run = ours.solve(self.workload.task, "--tol", str(tolerance))
            answer = ours.last_answer(self.evaluator)
            return Trial(solver, digits, run.solve, run.whole, self.evaluator.score(answer))
        for looser in self.trials.values():  # A tighter run would be no faster.
            if (looser.solver == solver and digits and looser.digits and looser.digits < digits
                    and looser.seconds >= cap and not self.accurate(looser)):
                return Trial(solver, digits, cap)
        fit = peers.solve(solver, self.evaluator, tolerance, cap)
        if fit is None:
            return Trial(solver, digits, cap)
        return Trial(solver, digits, fit.fit, fit.whole, self.evaluator.score(fit.answer))

    def trial(self, solver: str, digits: int | None, cap: float = math.inf) -> Trial:
        key = (solver, digits or DEFAULT_DIGITS.get(solver))
        known = self.trials.get(key)
        if known is None or (known.score is None and known.seconds < cap):
            trial = self.trials[key] = self.run(*key, cap)
            outcome = f"error {self.error(trial):.1e}" if trial.score else "stopped"
            print(f"  {trial.label()}: {seconds(trial.seconds)}, {outcome}", flush=True)
        return self.trials[key]

    def sweep(self, solver: str, digits: int | None, cap: float = math.inf) -> None:
        """Steps from `digits` until a run that ends inaccurate lies next to one that is accurate or
        stopped. A stopped run alone proves nothing: a looser one might be accurate in time."""
        def too_loose() -> bool:
            trial = self.trial(solver, digits, cap)
            return trial.score is not None and not self.accurate(trial)

        tighten = too_loose()
        while digits and too_loose() == tighten:
            digits += 1 if tighten else -1
            if digits not in DIGITS:
                break

    def fastest(self, nadir: bool) -> Trial:
        """The fastest accurate trial. Without one, the slowest says that more time is needed."""
        side = [trial for trial in self.trials.values() if (trial.solver == NADIR) == nadir]
        accurate = [trial for trial in side if self.accurate(trial)]
        if nadir and not accurate:
            raise ours.Failure(f"Nadir's error is {min(map(self.error, side)):.1e} at best")
        if accurate:
            return min(accurate, key=lambda trial: trial.seconds)
        return max(side, key=lambda trial: trial.seconds)


def measure(workload: Workload) -> Result:
    race, target = Race(workload), workload.target or 1
    digits = round(-math.log10(workload.accuracy))
    our_default = race.trial(NADIR, None)
    with contextlib.suppress(ours.Failure):  # This run only sharpens the best objective.
        race.trial(NADIR, max(digits + 2, DEFAULT_DIGITS[NADIR]))
    race.sweep(NADIR, max(digits - 3, 2))

    # Long enough to show whether the target is met.
    cap = default_cap = min(max(15, 1.1 * target * race.fastest(True).seconds), 60)
    defaults = []
    for peer, start in workload.peers.items():
        defaults.append(race.trial(peer, None, default_cap))
        default_cap = min(default_cap, defaults[-1].seconds)
        race.sweep(peer, start, cap)
        if race.accurate(race.fastest(False)):
            cap = min(cap, race.fastest(False).seconds)

    our_best, their_best = race.fastest(True), race.fastest(False)
    equal = Comparison(our_best.seconds, their_best.seconds, race.accurate(their_best))
    their_default = min(defaults, key=lambda trial: (trial.score is None, trial.seconds))
    finished = their_default.score is not None
    default = Comparison(our_default.seconds, their_default.seconds, finished)
    quickest = min(defaults, key=lambda trial: trial.whole)
    whole = Comparison(our_default.whole, quickest.whole if finished else default.theirs, finished)
    errors = f"{race.error(our_default):.0e}, " + (
        f"{race.error(their_default):.0e}" if finished else "stopped")
    result = {
        "At equal accuracy": {
            "data": workload.title, "accuracy": f"1e-{digits}",
            "fastest peer": their_best.label(), **equal.cells(target)},
        "Defaults against defaults": {
            "fastest peer": their_default.solver, "errors (Nadir, peer)": errors,
            **default.cells(1)},
        "The whole command": {
            "fastest peer": quickest.solver, "Nadir": seconds(whole.ours),
            "peer's time": whole.their_time(), "ratio": whole.ratio()},
    }
    if workload.task.gamma and our_best.score and their_best.score:
        change = our_best.score.objective / their_best.score.objective - 1
        result["Local minima: Nadir's objective against the peer's, over the path"] = {
            "lowest": f"{change.min():+.1e}", "highest": f"{change.max():+.1e}"}
    return result
