"""Denoising and deblurring against compiled baselines, and the quality of the automatic lambda."""

import ctypes
import functools
import json
import math
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import fftconvolve

import ours
from places import BENCH, BIN, CORES, DATA, PYTHON, SCRATCH
from result import Comparison, Result, seconds
from workloads import Workload

INPUT, KERNEL, OUTPUT = SCRATCH / "image.npy", SCRATCH / "kernel.npy", SCRATCH / "restored.npy"
NEXT = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)
# A baseline is stopped once it has taken this many times Nadir's time.
CAP = 10
SAMPLES = ("astronaut", "brick", "camera", "cell", "chelsea", "clock", "coffee", "coins", "grass",
           "gravel", "hubble_deep_field", "immunohistochemistry", "microaneurysms", "moon", "page",
           "retina", "rocket", "text")
SAVE_SAMPLES = """
import sys, numpy, skimage.data
numpy.savez(sys.argv[1], **{name: getattr(skimage.data, name)() for name in sys.argv[2:]})
"""


def sample(name: str) -> np.ndarray:
    """One of scikit-image's pictures, from 0 to 1."""
    archive = DATA / "pictures.npz"
    if not archive.exists():
        python = f"{PYTHON.parents[1]}-images/bin/python"
        subprocess.run([python, "-c", SAVE_SAMPLES, archive, *SAMPLES], check=True)
    return np.load(archive)[name].astype(np.float32) / 255


def gaussian(sigma: float) -> np.ndarray:
    profile = np.exp(-(np.arange(-4 * sigma, 4 * sigma + 1) / sigma) ** 2 / 2)
    return np.outer(profile, profile) / profile.sum() ** 2


def blurred(image: np.ndarray, kernel: np.ndarray | None) -> np.ndarray:
    if kernel is None:
        return image
    return fftconvolve(np.pad(image, len(kernel) // 2, "symmetric"), kernel, "valid")


def noisy(image: np.ndarray, noise: float) -> np.ndarray:
    draws = np.random.default_rng(0).standard_normal(image.shape, np.float32)
    return (image + noise * draws).astype(np.float32)


@dataclass(frozen=True)
class Scene:
    picture: str
    noise: float
    weight: float  # Lambda.
    kernel: np.ndarray | None = None
    copies: int = 1  # Along each side.


SCENES = {
    "denoise": Scene("camera", 0.1, 0.1),
    "denoise-large": Scene("camera", 0.1, 0.1, copies=8),
    "denoise-colour": Scene("astronaut", 0.1, 0.15),
    "deblur": Scene("camera", 0.01, 1e-3, gaussian(2)),
    "deblur-motion": Scene("camera", 0.01, 2e-3, np.eye(9) / 9),
}


def objective(scene: Scene, observed: np.ndarray, image: np.ndarray) -> float:
    """In double, by strips of rows that fit the cache."""
    misfit = blurred(image.astype(float), scene.kernel) if scene.kernel is not None else image
    total = 0.0
    for top in range(0, len(image), 16):
        rows = slice(top, top + 16)
        strip = np.atleast_3d(image[top:top + 17]).astype(float)
        square = np.diff(strip, axis=0, append=strip[-1:])[:16] ** 2
        square[:, :-1] += np.diff(strip[:16], axis=1) ** 2
        total += np.sum((misfit[rows].astype(float) - observed[rows]) ** 2) / 2
        total += scene.weight * np.sqrt(square.sum(axis=2)).sum()
    return total


def command(problem: str, *options: object) -> list[str]:
    words = [BIN / "nadir", "solve", problem, INPUT, *options, "-q", "--json", "-o", "/dev/null"]
    return [str(word) for word in words]


@functools.cache
def baselines() -> ctypes.CDLL:
    code, library = SCRATCH / "imaging_baselines.o", SCRATCH / "imaging_baselines.so"
    # Linked apart, as linking with -ffast-math would change the arithmetic of this whole process.
    subprocess.run(["gcc", "-O3", "-march=native", "-mprefer-vector-width=512", "-ffast-math",
                    "-fopenmp", "-fPIC", "-c", BENCH / "imaging_baselines.c", "-o", code],
                   check=True)
    subprocess.run(["gcc", "-fopenmp", "-shared", code, "-lfftw3f_omp", "-lfftw3f", "-lm", "-o",
                    library], check=True)
    loaded = ctypes.CDLL(str(library))
    loaded.omp_set_num_threads(CORES)  # The evaluator's limit of one thread would hold here too.
    return loaded


def pointer(array: np.ndarray, kind: type = np.float32) -> object:
    return np.ascontiguousarray(array, kind).ctypes.data_as(ctypes.c_void_p)


Baseline = Callable[[np.ndarray, np.ndarray, object], object]  # From and to planes, with `next`.


def variants(scene: Scene, shape: tuple[int, ...]) -> dict[str, Baseline]:
    """A baseline under each of the settings that are tried, by name."""
    library, real = baselines(), ctypes.c_float
    height, width = map(ctypes.c_long, shape[:2])
    weight, kernel = real(scene.weight), scene.kernel

    def bound(function: Callable[..., object], *arguments: object) -> Baseline:
        return lambda f, u, call: function(pointer(f), pointer(u), *arguments, call)

    if kernel is None:
        return {f"accelerated Chambolle-Pock, gamma {gamma}":
                bound(library.Denoise, math.prod(shape[2:]), height, width, weight, real(gamma))
                for gamma in ((0.35, 0.5, 0.7) if scene.copies == 1 else (0.5,))}
    offsets = np.arange(len(kernel)) - len(kernel) // 2
    if np.array_equal(kernel, kernel[::-1]):
        angles = np.pi * np.arange(shape[0]) / shape[0]
        waves, bends = np.cos(np.outer(angles, offsets)), 2 - 2 * np.cos(angles)
        spectra = pointer(waves @ kernel @ waves.T), pointer(np.add.outer(bends, bends))
        return {f"ADMM on FFTW's DCT, rho {ratio} lambda":
                bound(library.DeblurByAdmm, height, width, *spectra, weight,
                      real(ratio * scene.weight)) for ratio in (20, 30, 45)}
    margin = 32  # 576 is a quick length for FFTW.
    frame = np.zeros((shape[0] + 2 * margin,) * 2)
    frame[np.ix_(offsets, offsets)] = kernel
    response = pointer(np.fft.rfft2(frame), np.complex64)
    return {f"Chambolle-Pock on FFTW, sigma {ratio} lambda":
            bound(library.DeblurByPrimalDual, width, ctypes.c_long(margin), response, weight,
                  real(ratio * scene.weight)) for ratio in (20, 40, 80)}


def time_baseline(baseline: Baseline, observed: np.ndarray,
                  shortfall: Callable[[np.ndarray], float], cap: float) -> float:
    """The seconds until the shortfall is 1, or infinity past `cap`. Planning is left out, and so is
    finding when to stop."""
    planes = np.ascontiguousarray(np.moveaxis(np.atleast_3d(observed), 2, 0))
    result = np.empty_like(planes)
    spent, started, last = 0.0, 0.0, 0

    def search(iteration: int) -> int:
        nonlocal spent, started, last
        last, due = iteration, 40
        if iteration > 0:
            spent += time.perf_counter() - started
            short = shortfall(np.moveaxis(result, 0, 2).reshape(observed.shape))
            due = 0 if short <= 1 else math.ceil(iteration * min(max(short ** 0.25, 1.03), 1.5))
            if due and spent > cap:
                spent, due = math.inf, 0
        started = time.perf_counter()
        return due

    def repeat(iteration: int) -> int:
        nonlocal spent, started
        if iteration > 0:
            spent = min(spent, time.perf_counter() - started)
        started = time.perf_counter()
        return last - iteration

    baseline(planes, result, NEXT(search))
    for _ in range(3 if spent < ours.SHORT_SECONDS else 0):
        baseline(planes, result, NEXT(repeat))
    print(f"    {last} iterations, {seconds(spent)}", flush=True)
    return spent


def race(workload: Workload) -> Result:
    scene, target = SCENES[workload.name], workload.target or 1
    picture = sample(scene.picture)
    if scene.copies > 1:
        picture = np.pad(picture, (0, (scene.copies - 1) * len(picture)), "symmetric")
    observed = noisy(blurred(picture, scene.kernel), scene.noise)
    np.save(INPUT, observed)
    words = command("denoise", "--lambda", scene.weight)
    if scene.kernel is not None:
        np.save(KERNEL, scene.kernel)
        words = command("deblur", "--blur", KERNEL, "--lambda", scene.weight)

    def solved(tolerance: float) -> float:
        ours.output_of([*words, "--tol", str(tolerance), "--image", str(OUTPUT)])
        return objective(scene, observed, np.load(OUTPUT))

    best = solved(workload.accuracy / 20)
    tolerance = 10 * workload.accuracy
    while solved(tolerance) > (1 + workload.accuracy) * best:
        tolerance /= 10
    timed = [*words, "--tol", str(tolerance)]
    mine = min(ours.solve_once(timed).solve for _ in range(5 if scene.copies == 1 else 2))

    def shortfall(image: np.ndarray) -> float:
        return (objective(scene, observed, image) / best - 1) / workload.accuracy

    cap, times = CAP * mine, {}
    for name, baseline in variants(scene, observed.shape).items():
        print(f"  {name}", flush=True)
        times[name] = time_baseline(baseline, observed, shortfall, cap)
    fastest = min(times, key=times.__getitem__)
    comparison = Comparison(mine, min(times[fastest], cap), times[fastest] <= cap)
    record = SCRATCH / "kibibytes"
    ours.output_of(["/usr/bin/time", "-f%M", f"-o{record}", *timed])
    return {"Images at equal accuracy": {
        "data": workload.title, "accuracy": f"{workload.accuracy:g}", "baseline": fastest,
        **comparison.cells(target),
        "Nadir's peak memory": f"{int(record.read_text()) / 1024:.0f} MiB"}}


def decibels_lost(picture: np.ndarray, noise: float) -> tuple[float, float]:
    """Against the best lambda: with the noise estimated, and with --noise."""
    np.save(INPUT, noisy(picture, noise))

    def restored(*options: object) -> tuple[float, float]:
        report = json.loads(ours.output_of(command("denoise", *options, "--image", OUTPUT)))
        return 10 * math.log10(np.mean((np.load(OUTPUT) - picture) ** 2)), report["lambda"]

    (automatic, weight), (matched, _) = restored(), restored("--noise", noise)
    errors = {0: automatic}

    def error(step: int) -> float:
        if step not in errors:
            errors[step] = restored("--lambda", weight * 1.15 ** step, "--tol", 1e-3)[0]
        return errors[step]

    step, direction = 0, 1 if error(1) < automatic else -1
    while error(step + direction) < error(step):
        step += direction
    least = min(error(step), matched)
    return automatic - least, matched - least


def automatic_lambda(workload: Workload) -> Result:
    losses = {}
    for name in SAMPLES:
        whole = sample(name)
        top, left = (max(side - 400, 0) // 2 for side in whole.shape[:2])
        picture = whole[top:top + 400, left:left + 400]
        for noise in (0.05, 0.1):
            lost = losses[f"{name} at {noise}"] = decibels_lost(picture, noise)
            print(f"  {name} at {noise}: {lost[0]:.2f} dB, with --noise {lost[1]:.2f}", flush=True)

    def summary(column: int) -> str:
        worst = max(losses, key=lambda case: losses[case][column])
        mean = np.mean([lost[column] for lost in losses.values()])
        return f"{mean:.2f} dB, {losses[worst][column]:.2f} dB ({worst})"

    target = workload.target or 1
    met = all(lost[0] <= target for lost in losses.values())
    return {"The automatic lambda against the best one": {
        "data": workload.title, "loss: mean, worst": summary(0), "with `--noise`": summary(1),
        "target": f"{target:g} dB", "result": "met" if met else "**missed**"}}
