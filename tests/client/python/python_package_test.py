"""Installing the package, and the examples of its page."""

import filecmp
import re
import shutil
import sys

from python_fixture import ROOT, FolderTest

PACKAGE = ROOT / "client" / "python"
PIP = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation"]


class Package(FolderTest):
    def test_its_descriptors_and_version_are_the_projects(self):
        self.run_program(ROOT / "tools" / "python-descriptors", "fresh")
        self.assertTrue(filecmp.cmp(self.folder / "fresh", PACKAGE / "nadir/api.descriptors"),
                        "a .proto file has changed; run tools/python-descriptors")
        version = self.run_program("nadir-server", "--version").split()[-1]
        self.assertIn(f'version = "{version}"', (PACKAGE / "pyproject.toml").read_text())

    def test_it_installs_from_the_folder_a_wheel_and_git(self):
        shutil.copytree(PACKAGE, self.folder / "repo/client/python",
                        ignore=shutil.ignore_patterns("build", "*.egg-info", "__pycache__"))
        for words in ("init -q", "add .", "-c user.name=test -c user.email=test commit -qm test"):
            self.run_program("git", "-C", "repo", *words.split(), GIT_CONFIG_GLOBAL="/dev/null")
        self.run_program(*PIP, "wheel", *OFFLINE, "./repo/client/python")
        sources = {"folder": "./repo/client/python", "wheel": next(self.folder.glob("nadir-*.whl")),
                   "git": f"git+{(self.folder / 'repo').as_uri()}#subdirectory=client/python"}
        for name, source in sources.items():
            with self.subTest(name):
                self.run_program(*PIP, "install", *OFFLINE, "--target", name, source)
                for file in ("py.typed", "estimators/__init__.py"):
                    self.assertTrue((self.folder / name / "nadir" / file).exists())
                printed = self.run_python(
                    "import nadir, sys\n"
                    "model = nadir.Client().solve('least-squares', [[1], [2], [3]], [2, 4, 6])\n"
                    "print(nadir.__file__, round(model.coef[0]), 'scipy' in sys.modules)",
                    PYTHONPATH=name)
                self.assertEqual(printed, f"{self.folder / name}/nadir/__init__.py 2 False\n")
                self.assertEqual(self.stderr, "")

    def test_the_examples_run(self):
        page = (ROOT / "docs" / "python.md").read_text()
        script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
        self.assertIn("optimal", self.run_python(script.replace("127.0.0.1:50051", self.serve())))
