"""A stochastic algorithm against scikit-learn's, each with the fewest passes that are accurate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import ours
from evaluator import Answer, Evaluator
from forked import fastest_call
from python_peers import PEERS, Problem
from result import Comparison, Result, seconds
from workloads import Workload

# A peer is stopped once it has taken this many times Nadir's time.
CAP = 5

Fit = Callable[[int], tuple[float, Answer] | None]  # From passes to seconds; None if stopped.


@dataclass(frozen=True)
class Finish:
    solver: str
    passes: int
    seconds: float  # Infinite if it was stopped first.


def fewest_passes(solver: str, fit: Fit, error: Callable[[Answer], float],
                  accuracy: float) -> Finish:
    """Doubles the passes until a run is accurate or stopped, then bisects to within an eighth."""
    too_few, enough, time = 0, math.inf, math.inf
    while enough - too_few > max(1, too_few / 8):
        passes = max(2 * too_few, 1) if enough == math.inf else int(too_few + enough) // 2
        run = fit(passes)
        excess = error(run[1]) if run else 0
        outcome = f"{seconds(run[0])}, error {excess:.1e}" if run else "stopped"
        print(f"  {solver}, {passes} passes: {outcome}", flush=True)
        if excess <= accuracy:
            enough, time = passes, run[0] if run else math.inf
        else:
            too_few = passes
    return Finish(solver, int(enough), time)


def measure(workload: Workload) -> Result:
    task, evaluator = workload.task, Evaluator(workload.task)
    ours.output_of(ours.command(task, "--tol", "1e-10"))
    optimum = evaluator.score(ours.last_answer(evaluator)).objective[0]

    def error(answer: Answer) -> float:
        return float(evaluator.score(answer).objective[0] / optimum - 1)

    def our_fit(passes: int) -> tuple[float, Answer]:
        if passes > 1000:
            raise ours.Failure(f"no accurate model in {passes // 2} passes")
        run = ours.solve(task, "--algorithm", workload.algorithm, "--epochs", str(passes),
                         "--tol", "1e-12")
        return run.solve, ours.last_answer(evaluator)

    def their_fit(peer: str, cap: float, passes: int) -> tuple[float, Answer] | None:
        fit = PEERS[peer](Problem(task, evaluator.x, evaluator.y[:, 0], evaluator.lambdas, passes))
        run = fastest_call(fit, cap)
        return (run[0], evaluator.answer(*run[1])) if run else None

    mine = fewest_passes("Nadir", our_fit, error, workload.accuracy)
    cap = CAP * mine.seconds
    finishes: list[Finish] = []
    for peer in workload.peers:
        limit = min([cap, *(finish.seconds for finish in finishes)])
        finishes.append(fewest_passes(peer, partial(their_fit, peer, limit), error,
                                      workload.accuracy))
    theirs = min(finishes, key=lambda finish: finish.seconds)
    finished = theirs.seconds < math.inf
    comparison = Comparison(mine.seconds, theirs.seconds if finished else cap, finished)
    return {"Stochastic algorithms at equal accuracy": {
        "data": workload.title, "accuracy": f"{workload.accuracy:g}", "fastest peer": theirs.solver,
        "passes (Nadir, peer)": f"{mine.passes}, {theirs.passes if finished else 'stopped'}",
        **comparison.cells(workload.target or 1)}}
