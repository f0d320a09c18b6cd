"""docs/problems.md lists exactly the algorithms that solve each problem."""

import json
import re

from manual import ROOT, SampledTest


def table_under(heading):
    section = (ROOT / "docs/problems.md").read_text().split(f"\n## {heading}\n")[1]
    rows = [line for line in section.split("\n## ")[0].splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows if "---" not in row]


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


class Problems(SampledTest):
    def setUp(self):
        self.kinds = {kind: quoted(names) for kind, names in table_under("Algorithms")[1:]}
        self.header, *self.rows = table_under("Problems against algorithms")

    def listed(self, row):
        names = set()
        for kind, cell in zip(self.header[1:], row[1:]):
            named = set(quoted(cell))
            names |= set(self.kinds[kind]) - named if cell.startswith("all") else named
        return names

    def test_each_algorithm_of_a_row_solves_it_and_no_other_fits(self):
        folder = self.fresh_folder()
        for row in self.rows:
            with self.subTest(row[0]):
                limits = "--tol 1e-2 --max-iterations 20000 --time-limit 100"
                command = f"nadir compare {quoted(row[0])[0]} {limits} --json"
                report = json.loads(self.shell(command, folder))
                statuses = {result["algorithm"]: result["status"] for result in report["results"]
                            if result["status"] != "refused"}
                self.assertEqual(set(statuses), self.listed(row))
                self.assertIn(f"**`{report['auto']}`**", " ".join(row))
                self.assertLessEqual(set(statuses.values()), {"optimal", "stationary", "finished"},
                                     statuses)

    def test_no_problem_or_algorithm_is_left_out(self):
        catalogue = self.shell("nadir problems", self.samples)
        problems = set(re.findall(r"^([a-z0-9-]+): .*\n  minimise", catalogue, re.MULTILINE))
        self.assertEqual({quoted(row[0])[0].split()[0] for row in self.rows}, problems)
        lists = re.findall(r"^  algorithms +auto,((?:.*,\n)*.*)", catalogue, re.MULTILINE)
        algorithms = set(re.findall(r"[\w-]+", " ".join(lists)))
        self.assertEqual(set().union(*map(self.listed, self.rows)), algorithms)
