"""4D-Var against SciPy's L-BFGS with a NumPy adjoint, and the cost of a gradient."""

import time

import numpy as np
from scipy.optimize import minimize

import ours
from lorenz import Experiment, Twin, Vector
from places import BIN, SCRATCH
from result import Comparison, Result, seconds
from workloads import Workload

TWINS = {"assimilate-lorenz": Twin(10_000, 10), "assimilate-lorenz-small": Twin(40, 30)}
# The model, the grid's rows and columns, and the steps.
RUNS = {"adjoint-lorenz": "lorenz96 1 10000 20", "adjoint-lorenz-long": "lorenz96 1 10000 1000",
        "adjoint-advection": "advection-diffusion 256 256 200"}
PEER_SECONDS = 20


def run_nadir(experiment: Experiment, *options: str) -> tuple[float, float]:
    """The seconds, and NumPy's objective for the exported state."""
    twin, nadir = experiment.twin, str(BIN / "nadir")
    words = [nadir, "solve", "assimilate", str(SCRATCH / "readings.npy"), "--model", "lorenz96",
             "--background", str(SCRATCH / "background.npy"),
             "--background-sigma", str(twin.background_sigma),
             "--observation-sigma", str(twin.observation_sigma),
             *options, "--quiet", "--json", "-o", str(ours.MODEL)]
    elapsed = min(ours.solve_once(words).solve for _ in range(3))
    folder = ours.export()
    control = (np.load(folder / "state.npy") - experiment.background) / twin.background_sigma
    return elapsed, experiment.cost(control)[0]


class OutOfTime(Exception):
    """SciPy has had its seconds."""


def run_scipy(experiment: Experiment) -> tuple[list[tuple[float, float]], bool]:
    """The seconds and the objective of each evaluation, and whether it ended by itself."""
    start = time.perf_counter()
    history = []

    def cost(control: Vector) -> tuple[float, Vector]:
        value, gradient = experiment.cost(control)
        history.append((time.perf_counter() - start, value))
        if history[-1][0] > PEER_SECONDS:
            raise OutOfTime
        return value, gradient

    try:
        minimize(cost, np.zeros(experiment.twin.variables), jac=True, method="L-BFGS-B",
                 options={"ftol": 1e-11, "gtol": 0})
    except OutOfTime:
        return history, False
    return history, True


def race(workload: Workload) -> Result:
    experiment = Experiment(TWINS[workload.name])
    np.save(SCRATCH / "readings.npy", experiment.table())
    np.save(SCRATCH / "background.npy", experiment.background)
    default, best = run_nadir(experiment)
    goal = best * (1 + workload.accuracy)
    equal = default
    for digits in range(2, 6):
        elapsed, objective = run_nadir(experiment, "--tol", f"1e-{digits}")
        if objective <= goal:
            equal = min(equal, elapsed)
            break
    history, ended = run_scipy(experiment)
    lowest = min(value for _, value in history)
    if ended:  # In a higher local minimum, it only has to come as close to that one.
        goal = max(goal, lowest * (1 + workload.accuracy))
    theirs = next((at for at, value in history if value <= goal), history[-1][0])
    comparison = Comparison(equal, theirs, lowest <= goal)
    return {"4D-Var against SciPy's L-BFGS with a NumPy adjoint, at equal accuracy": {
        "data": workload.title, "accuracy": f"{workload.accuracy:.0e}",
        "peer's objective over Nadir's": f"{lowest / best - 1:+.1e}",
        "Nadir at its default": seconds(default), **comparison.cells(workload.target or 1)}}


def adjoint(workload: Workload) -> Result:
    bare, forward, gradient = map(float, ours.output_of(
        [str(BIN / "gradient-cost"), *RUNS[workload.name].split()]).split())
    limit = workload.target or 0
    return {"4D-Var: a gradient, in forward runs": {
        "data": workload.title, "bare steps": seconds(bare), "with misfits": seconds(forward),
        "gradient": seconds(gradient), "over bare steps": f"{gradient / bare:.2f}",
        "over the run with misfits": f"{gradient / forward:.2f}", "target": f"at most {limit:g}",
        "result": "met" if gradient <= limit * forward else "**missed**"}}
