"""No two files define one type. The linker would keep either's inline members for both, unasked."""

import re
import unittest
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TYPE = re.compile(r"(?:struct|class|union|enum class|enum) (?:alignas\(\w+\) |\[\[\w+\]\] )?"
                  r"([\w:]+)(?: final)? [:{]")


def linked_types(text: str) -> Iterator[str]:
    """The full names of the types outside unnamed namespaces, in source that is formatted."""
    namespaces = []
    for line in text.splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif "" not in namespaces and (defined := TYPE.match(line)):
            yield "::".join([*namespaces, defined[1]])


class Names(unittest.TestCase):
    def test_each_type_has_one_file(self) -> None:
        files = defaultdict(set)
        for top in ("core", "plot", "proto", "client", "server", "tests", "bench"):
            for path in (ROOT / top).rglob("*"):
                if path.suffix in (".h", ".cc") and not path.is_relative_to(ROOT / "bench/work"):
                    for name in linked_types(path.read_text()):
                        files[name].add(str(path.relative_to(ROOT)))
        self.assertIn("core/driver/driver.h", files["nadir::Outcome"])
        self.assertEqual({name: paths for name, paths in files.items() if len(paths) > 1}, {})
