#!/usr/bin/python3
"""Fails if a file under tests/ imports a test module or a conftest. Run it from the root."""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

BANNED = re.compile(r"\b(test_\w*|conftest)\b")


def problems(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import | ast.ImportFrom) and BANNED.search(ast.unparse(node)):
            yield f"{file}:{node.lineno}: {ast.unparse(node)}: move what is shared to tests/support"


if __name__ == "__main__":
    found = [line for file in sorted(Path("tests").rglob("*.py")) for line in problems(file)]
    sys.exit("\n".join(found) or 0)
