"""Every `nadir` command in the manual's examples runs, and its links lead somewhere."""

import re
import subprocess
import unittest

from manual import BIN, ENV, FENCED, PAGES, ROOT, SampledTest

COMMAND = re.compile(r"(?:\$ )?((?:\w+=\$\()?nadir .*|export NADIR_SERVER=127.*)")


def commands(page):
    for _, block in FENCED.findall(page.read_text()):
        lines = block.replace("\\\n", "").splitlines()
        yield from (found[1] for line in lines if (found := COMMAND.fullmatch(line)))


def prose(page):
    return re.sub(FENCED, "", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose(page)):
        yield (page.parent / target).resolve() if target else page, anchor


class Examples(SampledTest):
    def test_the_commands_of_each_page_run_in_order(self):
        server = self.enterContext(subprocess.Popen(
            [BIN / "nadir-server", "--listen", "127.0.0.1:0", "--store", "jobs"], env=ENV,
            cwd=self.fresh_folder(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))
        self.addCleanup(server.terminate)
        address = server.stdout.readline().split()[-1]
        scripts = {page.name: "\n".join(commands(page)) for page in PAGES}
        self.assertIn("nadir solve", scripts["README.md"])
        for name, script in scripts.items():
            if script:
                with self.subTest(name):
                    self.shell(script.replace("127.0.0.1:50051", address), self.fresh_folder())


class Links(unittest.TestCase):
    def test_each_names_a_file_and_a_heading_that_exist(self):
        for page in PAGES:
            for target, anchor in links(page):
                with self.subTest(page=page.name, target=target.name, anchor=anchor):
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_leads_to_every_page(self):
        listed = {target for target, _ in links(ROOT / "README.md")}
        self.assertEqual(set((ROOT / "docs").glob("*.md")) - listed, set())
