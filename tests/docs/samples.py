"""Small generated files under the names that the docs' examples use."""

import subprocess

import numpy as np
import pandas as pd


def write_libsvm(path, rows, labels, queries=None):
    with open(path, "w") as file:
        for i, (row, label) in enumerate(zip(rows, labels)):
            query = [] if queries is None else [f"qid:{queries[i]}"]
            cells = [f"{j + 1}:{value:.4f}" for j, value in enumerate(row) if value]
            print(label, *query, *cells, file=file)


def write_tables(folder, random):
    def table(name, target, response, rows=120, **more):
        x = random.normal(size=(rows, 6))
        score = x[:, :3] @ [1, -1, 0.5] + random.normal(size=rows)
        frame = pd.DataFrame(x, columns=list("abcdef"))
        frame.assign(**more, **{target: response(score)}).to_csv(folder / name, index=False)

    def either(no, yes):
        return lambda score: np.where(score > 0, yes, no)

    table("data.csv", "y", lambda score: score)
    table("counts.csv", "visits", lambda score: random.poisson(np.exp(score / 3)))
    table("species.csv", "species", lambda score: np.digitize(score, [-1, 1]))
    table("results.csv", "relevance", lambda score: np.digitize(score, [-1, 1]),
          search=np.arange(120) // 10)
    table("diabetes.csv", "y", lambda score: score, high=np.arange(120) % 2)
    table("diabetes.txt", "Y", lambda score: score)
    for name in "houses", "new_houses":
        table(f"{name}.csv", "price", lambda score: 300 + 50 * score, id=np.arange(120))
    for name in "patients", "new_patients", "new", "test":
        table(f"{name}.csv", "event", either("no", "yes"), id=np.arange(120),
              stage=random.integers(1, 4, 120))
    for name in "monday", "tuesday", "wednesday":
        table(f"{name}.csv", "spam", either(0, 1))
    for name in "mail", "held_out":
        table(f"{name}.csv", "kind", either("ham", "spam"))

    sensors = random.normal(size=(80, 2)) @ random.normal(size=(2, 6))
    sensors += 0.3 * random.normal(size=sensors.shape)
    frame = pd.DataFrame(sensors, columns=list("abcdef"))
    frame.assign(time=np.arange(80)).to_csv(folder / "sensors.csv", index=False)
    frame.mask(random.random(sensors.shape) < 0.2).to_csv(folder / "survey.csv", index=False)

    users, items = np.nonzero(random.random((30, 20)) < 0.6)
    tastes = 3 + random.normal(size=(30, 2)) @ random.normal(size=(2, 20))
    ratings = pd.DataFrame({"user": users, "item": items, "rating": tastes[users, items]})
    ratings.to_csv(folder / "ratings.csv", index=False)
    ratings[["user", "item"]].to_csv(folder / "pairs.csv", index=False)


def write_sparse_rows(folder, random):
    def rows():
        x = random.normal(size=(120, 10)) * (random.random((120, 10)) < 0.6)
        return x, x[:, :3].sum(axis=1) + 0.5 * random.normal(size=120)

    for name in "a9a", "a9a.t", "mail.svm", "monday.svm", "tuesday.svm":
        x, score = rows()
        write_libsvm(folder / name, x, np.where(score > 0, 1, -1))
    for name in "train.txt", "test.txt", "new.txt":
        x, score = rows()
        write_libsvm(folder / name, x, np.digitize(score, [-1, 1]), np.arange(120) // 10)
    x, score = rows()
    x[:, 0] = np.sign(score) * (1 + np.abs(x[:, 0]))
    write_libsvm(folder / "apart.svm", x, np.where(score > 0, 1, -1))


def write_genotypes(folder, random, people=60, markers=30):
    calls = random.integers(0, 3, (markers, people))
    codes = np.array([3, 2, 0])[calls].reshape(markers, -1, 4)
    packed = (codes << [0, 2, 4, 6]).sum(axis=2).astype(np.uint8)
    (folder / "cohort.bed").write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
    (folder / "cohort.bim").write_text("".join(f"1 rs{j} 0 {j} A G\n" for j in range(markers)))
    (folder / "cohort.fam").write_text("".join(f"f p{i} 0 0 0 -9\n" for i in range(people)))
    bmi = 25 + calls[0] + random.normal(size=people)
    (folder / "phenotypes.txt").write_text(
        "FID IID bmi\n" + "".join(f"f p{i} {value}\n" for i, value in enumerate(bmi)))


def write_arrays(folder, random):
    sensing = random.normal(size=(24, 36))
    frames = random.normal(size=(30, 2)) @ random.normal(size=(2, 20))
    state = 8 + random.normal(size=8)
    arrays = {
        "A": sensing,
        "y": sensing[:, :3] @ [1, -2, 1],
        "frames": frames + 10 * (random.random(frames.shape) < 0.05),
        "prior": state,
    }
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    steps, places = np.divmod(np.arange(24), 8)
    readings = {"step": steps, "index": places, "value": state[places] + random.normal(size=24)}
    pd.DataFrame(readings).to_csv(folder / "readings.csv", index=False)


def write_rows_of_pixels(folder, random):
    shapes = random.random((3, 16))

    def draw(*names):
        labels = random.integers(0, 3, 300)
        for name in names:
            np.save(folder / name, shapes[labels] + 0.1 * random.normal(size=(300, 16)))
        return labels

    known, unseen = draw("train", "images", "patches"), draw("test", "new")
    for name, labels in {"labels": known, "train-labels": known, "test-labels": unseen}.items():
        np.save(folder / name, labels)
        np.savetxt(folder / f"{name}.csv", labels, "%d")


def write_images(folder, random, nadir):
    square = np.pad(np.full((12, 12), 0.8), 6, constant_values=0.2)
    photo = square + 0.05 * random.normal(size=square.shape)
    for name, image in {"photo": photo, "shaken": photo, "shake": np.eye(3)}.items():
        np.save(folder / "image.npy", image)
        subprocess.run([nadir, "solve", "denoise", "image.npy", "--lambda", "0", "--image",
                        f"{name}.png"], cwd=folder, check=True, capture_output=True)


def write_samples(folder, nadir):
    random = np.random.default_rng(1)
    write_tables(folder, random)
    write_sparse_rows(folder, random)
    write_genotypes(folder, random)
    write_arrays(folder, random)
    write_rows_of_pixels(folder, random)
    write_images(folder, random, nadir)
