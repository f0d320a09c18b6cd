"""Every problem and every kind of input, against NumPy's answers and the command's."""

import os
import pickle
import tracemalloc

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import nadir
from python_fixture import FolderTest, regression


class ClientTest(FolderTest):
    @classmethod
    def setUpClass(cls):
        cls.client = cls.enterClassContext(nadir.Client())
        cls.solve = cls.client.solve


class Inputs(ClientTest):
    def test_every_layout_and_dtype_gives_the_least_squares_fit(self):
        x, y = regression()
        x = np.round(3 * np.abs(x))
        wanted = np.linalg.lstsq(np.column_stack([x, np.ones(len(x))]), y, rcond=None)[0]
        entries = sparse.coo_matrix(x)
        halves = sparse.csr_matrix((np.repeat(entries.data / 2, 2), np.repeat(entries.col, 2),
                                    2 * entries.tocsr().indptr), x.shape)
        inputs = [x, np.asfortranarray(x), x.tolist(), np.repeat(x, 2, axis=1)[:, ::2],
                  x[::-1].copy()[::-1], *(x.astype(t) for t in ("f4", ">f8", "u1", "i8", "O")),
                  entries, entries.tocsc(), entries.todok(), entries.tocsr().astype("i4"), halves,
                  *(pd.DataFrame(x).astype(t) for t in ("f8", "Int64", "O")),
                  dict(zip("abcde", x.T)), np.rec.fromarrays(x.T)]
        for k, given in enumerate(inputs):
            with self.subTest(k):
                model = self.solve("least-squares", given, y)
                assert_allclose([*model.coef, model.intercept], wanted, 1e-6)
                assert_allclose(model.predict(given), x @ wanted[:-1] + wanted[-1], 1e-6)
        self.assertEqual(halves.nnz, 2 * entries.nnz)

    def test_data_of_many_chunks_is_never_copied_whole(self):
        x, y = regression(20_000, 100)
        wanted = np.linalg.lstsq(x, y, rcond=None)[0]
        for given in (x, np.asfortranarray(x), x.astype(">f8")):
            tracemalloc.start()
            model = self.solve("least-squares", given, y, no_intercept=True)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            assert_allclose(model.coef, wanted, 1e-6)
            self.assertLess(peak, x.nbytes * 0.7)

    def test_a_frame_gives_what_its_file_gives_the_command(self):
        x, y = regression(200, 2)
        frame = pd.DataFrame({"age": x[:, 0], "town": np.resize(["Århus", "b", "c,d"], 200),
                              "ward": pd.Categorical(np.resize([7, 8, 9, 10], 200)),
                              "sick": np.where(y + 3 * x[:, 0] > 3, "yes", "no")})
        frame.loc[3, "age"], frame.loc[4, "town"] = np.nan, None
        frame.to_csv(self.folder / "t.csv", index=False)
        self.run_program("nadir", "solve", "logistic", "t.csv", "--target", "sick", "--missing",
                         "impute", "--categorical", "ward", "-o", "theirs")
        theirs = self.client.load(self.folder / "theirs")
        ours = self.solve("logistic", frame, "sick", missing="impute")
        assert_array_equal(ours["features"], theirs["features"])
        self.assertIn("ward=10", ours["features"])
        assert_allclose(ours.coef, theirs.coef, 1e-9)
        ours.save(self.folder / "ours")
        self.run_program("nadir", "verify", "ours", "t.csv")
        self.run_program("nadir", "predict", "ours", "t.csv", "-o", "p.csv")
        printed, table = pd.read_csv(self.folder / "p.csv"), ours.predict_table(frame)
        assert_array_equal(table["prediction"], printed["prediction"])
        assert_allclose(table["probability_yes"], printed["probability_yes"])
        with self.assertWarnsRegex(nadir.NadirWarning, "unseen"):
            ours.predict(frame[5:].assign(town="new"))

    def test_labels_come_back_as_they_were_given(self):
        x, y = regression()
        for labels in ([False, True], [-1, 1], [0.5, 2.0], ["1", "2"], ["no", "yes"]):
            given = np.array(labels)[(y > 3).astype(int)]
            model = self.solve("svm", x, given, C=100, kernel="rbf", gamma=1)
            self.assertEqual(model.predict(x).tolist(), given.tolist())
            self.assertEqual(list(map(repr, model.classes.tolist())), list(map(repr, labels)))

    def test_dates_and_durations_do_not_depend_on_their_unit(self):
        days = np.arange(60) % 3
        table = {"day": days.astype("M8[D]"), "wait": np.arange(60).astype("m8[s]")}
        model = self.solve("least-squares", table, days**2 + np.arange(60))
        finer = {"day": table["day"].astype("M8[ns]"), "wait": table["wait"].astype("m8[ms]")}
        assert_allclose(model.predict(finer), days**2 + np.arange(60), atol=1e-8)

    def test_an_ignored_column_is_not_uploaded(self):
        x, y = regression()
        jobs = [self.client.submit("ridge", {"a": x[:, 0], "Secret": secret}, y, ignore="secret",
                                   key="same data") for secret in (x[:, 1], x[:, 2])]
        self.assertEqual(jobs[0].id, jobs[1].id)

    def test_only_the_ignored_column_is_lost_where_names_differ_in_case(self):
        x, y = regression(columns=3)
        frame = pd.DataFrame(x, columns=["t", "T", "c"])
        model = self.solve("least-squares", frame, y, ignore="t")
        wanted = self.solve("least-squares", x[:, 1:], y).predict(x[:, 1:])
        for given in (frame, frame[["T", "c"]]):
            assert_allclose(model.predict(given), wanted)

    def test_a_response_taken_from_the_frame_is_no_feature(self):
        x, y = regression(columns=2)
        frame = pd.DataFrame(np.column_stack([x, y]))
        named = frame.set_axis(["a", "b", "price"], axis=1)
        wanted = self.solve("least-squares", x, y)
        for given in ((named, named.price), (frame, frame[2]), (frame, 2),
                      (self.client.upload(named, named.price),)):
            assert_allclose(self.solve("least-squares", *given).coef, wanted.coef)
        model = self.solve("least-squares", named, named.price)
        assert_allclose(model.score(named, named.price)["rmse"], wanted.score(x, y)["rmse"])
        lagged = self.solve("least-squares", named, named.price.shift(fill_value=0))
        self.assertIn("price", lagged["features"])
        sick = named.assign(price=pd.Categorical(np.arange(60) % 2))
        self.assertEqual(list(self.solve("logistic", sick, sick.price)["features"]), ["a", "b"])

    def test_rows_in_two_orders_are_refused(self):
        x, y = regression()
        frame, response = pd.DataFrame(x), pd.Series(y)
        wanted = self.solve("least-squares", x, y).coef
        for given in ((frame[::-1], response[::-1]), (frame.set_axis(range(1, 61)), response)):
            assert_allclose(self.solve("least-squares", *given).coef, wanted)
        for given, options in [((frame, response[::-1]), {}),
                               ((frame, y), {"weights": response.abs()[::-1]}),
                               (({"a": frame[0], "b": frame[1][::-1]}, y), {})]:
            with self.assertRaisesRegex(nadir.InvalidArgument, "another order"):
                self.solve("least-squares", *given, **options)

    def test_nullable_labels_are_not_rounded(self):
        x, _ = regression()
        for first in (1, 2**60):
            labels = first + np.arange(60) % 2
            holed = pd.array([None, *labels[1:].tolist()], "Int64")
            for given in (pd.array(labels, "Int64"), holed, pd.Series(holed),
                          np.ma.array(labels, mask=holed.isna())):
                model = self.solve("logistic", x, given, missing="drop")
                self.assertEqual(model.classes.tolist(), [first, first + 1])

    def test_a_sparse_matrix_that_lacks_columns_is_refused(self):
        x, y = regression()
        for given in (x, sparse.csr_matrix(x), pd.DataFrame(x)):
            with self.assertRaisesRegex(nadir.InvalidArgument, "takes 5"):
                self.solve("least-squares", given, y).predict(sparse.csr_matrix(x[:, :4]))

    def test_a_model_is_saved_into_a_pipe(self):
        os.mkfifo(self.folder / "pipe")
        reader = os.open(self.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.solve("least-squares", *regression()).save(self.folder / "pipe")
        self.assertEqual(os.read(reader, 8), b"NADIRMOD")

    def test_bad_input_names_its_place(self):
        x, y = regression()
        holed = np.ma.masked_greater(x, 2)
        for words, arguments, options in [
                ("did you mean lasso", ("laso", x, y), {}),
                ("did you mean lambda_", ("lasso", x, y), {"lamda": 1}),
                ("^tau: ", ("quantile", x, y), {"tau": 2}),
                ("cv: must be a whole", ("lasso", x, y), {"cv": 2.5}),
                ("no_intercept: must be True", ("lasso", x, y), {"no_intercept": "no"}),
                ("y: has 59 values", ("lasso", x, y[1:]), {}),
                ("two axes", ("lasso", y, y), {}), ("two axes", ("lasso", x[..., None], y), {}),
                ("read the file", ("deblur", x), {"blur": "kernel.npy"}),
                ("real numbers", ("lasso", x * 1j, y), {}), ("empty", ("lasso", x[:0], y[:0]), {}),
                ("`missing`", ("lasso", holed, y), {}), ("takes none", ("denoise", x, y), {}),
                ("two columns", ("lasso", pd.DataFrame(x, columns=list("aabcd")), y), {})]:
            with self.subTest(words), self.assertRaisesRegex(nadir.InvalidArgument, words):
                self.solve(*arguments, **options)
        with self.assertRaisesRegex(nadir.NoOptimum, "unbounded"):
            self.solve("logistic", x, x[:, 0] > 0)
        with self.assertWarns(nadir.StoppedEarly):
            self.solve("lasso", x, y, algorithm="ista", max_iterations=1)


class Problems(ClientTest):
    def test_each_of_the_catalogue_is_solved(self):
        x, y = regression(40, 4)
        wide, image = x.T, np.random.default_rng(0).random((12, 9))
        calls = {
            **{name: (x, y, {}) for name in ("lasso", "elastic-net", "ridge", "least-squares",
                                             "lad", "quantile", "huber")},
            **{name: (x, np.arange(40) % 2, {})
               for name in ("logistic", "multinomial", "poisson", "svm")},
            "l1-ball": (x, y, {"radius": 1}), "basis-pursuit": (wide, y[:4], {}),
            "linear-system": (wide, y[:4], {}), "rank": (x, y, {"query": np.arange(40) % 3}),
            "graphical-lasso": (x, None, {"lambda_": 0.1}), "robust-pca": (x, None, {}),
            "complete": (np.where(x > 1, np.nan, x), None, {"lambda_": 1}),
            "low-rank": (x, y, {"shape": (2, 2), "lambda_": 1}),
            "denoise": (image, None, {}), "deblur": (image, None, {"blur": "gaussian:1"}),
            "assimilate": ({"step": [1], "index": [0], "value": [1]}, None,
                           {"model": "lorenz96", "background": np.ones(8)}),
            "network": (x, y, {"hidden": [8, 4], "epochs": 2}),
            "autoencoder": (x, None, {"hidden": 2, "epochs": 2}),
            "dictionary": (x, None, {"atoms": 3, "lambda_": 0.1})}
        for name in self.client.problems():
            with self.subTest(name):
                data, response, options = calls[name]
                model = self.solve(name, data, response, **options)
                self.assertIn(model.status, ("optimal", "stationary", "finished"))
                model.save(self.folder / name)
                self.run_program("nadir", "export", name, "--to", f"{name}-arrays")
                exported = list((self.folder / f"{name}-arrays").glob("*.npy"))
                self.assertTrue(exported)
                for file in exported:
                    assert_array_equal(model[file.stem], np.load(file), strict=True)
                if name in ("autoencoder", "dictionary"):
                    self.assertEqual(model.transform(x).shape, (40, options.get("atoms", 2)))

    def test_a_path_its_choice_and_weights(self):
        x, y = regression()
        weights = np.arange(60) % 3
        model = self.solve("lasso", x, y, weights=weights, cv=3, path=7, tol=1e-12)
        repeated = self.solve("lasso", x.repeat(weights, 0), y.repeat(weights), tol=1e-12,
                              lambda_=model["lambda"])
        assert_allclose(model["coef"], repeated["coef"], atol=1e-5)
        assert_array_equal(model.coef, model["coef"][model.chosen])
        self.assertEqual(model.certificate, "duality-gap")
        assert_allclose(model.score(x, y, columns={"weights": weights})["rmse"] ** 2,
                        np.average((model.predict(x) - y) ** 2, weights=weights))
        assert_allclose(repeated.predict(x, lambda_=model["lambda"][2]),
                        x @ repeated["coef"][2] + repeated["intercept"][2])
        for unchosen in (lambda: repeated.coef, lambda: repeated.predict(x)):
            self.assertRaisesRegex(nadir.InvalidArgument, "none is chosen", unchosen)

    def test_classes_have_scores_a_confusion_matrix_and_a_choice_of_gamma(self):
        x, y = regression()
        labels = np.digitize(y, [0, 6])
        model = self.solve("multinomial", x, labels, penalty="l1", lambda_=0.1,
                           class_weight={2: 3})
        table = model.predict_table(x, labels, score=True, decision=True)
        assert_array_equal(table.confusion, pd.crosstab(labels, table["prediction"]))
        assert_allclose(table["score_2"], x @ model.coef[2] + model.intercept[2])
        grid = self.solve("svm", x, y > 3, kernel="rbf", C=[1, 9], gamma=[0.1, 1], tol=1e-10)
        alone = self.solve("svm", x, y > 3, kernel="rbf", C=9, gamma=0.1, tol=1e-10)
        assert_allclose(grid.predict_table(x, C=9, gamma=0.1)["score"],
                        alone.predict_table(x)["score"], atol=1e-4)

    def test_ratings_keep_their_ids_and_holes_are_filled(self):
        rng = np.random.default_rng(0)
        matrix = np.outer(rng.normal(size=12), rng.normal(size=8))
        holed = np.where(rng.random(matrix.shape) < 0.2, np.nan, matrix)
        rows, columns = np.nonzero(~np.isnan(holed))
        ratings = pd.DataFrame({"user": 2**60 + rows, "item": [f"0{j}" for j in columns],
                                "rating": matrix[rows, columns]})
        options = {"lambda_": 0.01, "no_center": True}
        best = self.solve("complete", ratings, **options).predict_table(top=1)
        self.assertGreater(len(best["user"]), 5)
        for user, item, value in zip(best["user"], best["item"], best["prediction"]):
            self.assertTrue(np.isnan(holed[user - 2**60, int(item)]) and item.startswith("0"))
            self.assertAlmostEqual(value, matrix[user - 2**60, int(item)], delta=0.1)
        frame = pd.DataFrame(holed, index=list("abcdefghijkl"))
        assert_allclose(self.solve("complete", holed, **options).transform(holed), matrix, atol=0.1)
        pd.testing.assert_frame_equal(
            self.solve("complete", frame, **options).transform(frame),
            pd.DataFrame(matrix, index=frame.index), atol=0.1, check_column_type=False)

    def test_images_and_further_arrays(self):
        image = np.random.default_rng(0).integers(0, 256, (10, 7, 3), np.uint8)
        np.save(self.folder / "image.npy", image)
        np.save(self.folder / "blur.npy", [[0.2, 0.7, 0.1]])
        self.run_program("nadir", "solve", "deblur", "image.npy", "--blur", "blur.npy", "-o", "m")
        ours = self.solve("deblur", np.asfortranarray(image), blur=[[0.2, 0.7, 0.1]])
        assert_allclose(ours["image"], self.client.load(self.folder / "m")["image"], atol=1e-3)
        model = self.solve("assimilate", [[1, 0, 4]], model="linear", background=[1],
                           step_matrix=sparse.identity(1) * 2)
        assert_allclose(model["state"], [1.8])  # It minimises (x - 1)^2 + (2 x - 4)^2.
        assert_allclose(model.predict(None, steps=1), [7.2])

    def test_a_large_model_works_on_another_server(self):
        x, y = regression(300, 600)
        model = self.solve("ridge", x, y, path=300)
        wanted = x @ model["coef"][-1] + model["intercept"][-1]
        self.assertGreater(len(pickle.dumps(model)), 1 << 20)
        copy = pickle.loads(pickle.dumps(model))
        assert_array_equal(copy["coef"], model["coef"])
        assert_allclose(copy.predict(x, lambda_=model["lambda"][-1]), wanted)

    def test_a_warm_start_saves_iterations(self):
        x, y = regression()
        cold = self.solve("lasso", x, y, lambda_=0.1, algorithm="ista")
        warm = self.solve("lasso", x, y, lambda_=0.1, algorithm="ista", warm_start=cold)
        self.assertLess(warm.summary.iterations, cold.summary.iterations)
