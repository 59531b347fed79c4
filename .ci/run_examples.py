"""Runs the examples in Markdown pages: run_examples.py BINARY_FOLDER PAGE...

An example is a command in a ```sh block that starts with `linkfit ` or `./run `. Each page runs
from top to bottom in an empty folder with a copy of examples/.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^ *```sh\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def examples_in(page: Path) -> list[str]:
    blocks = "".join(BLOCK.findall(page.read_text(encoding="utf-8")))
    lines = (line.strip() for line in blocks.replace("\\\n", " ").splitlines())
    return [line for line in lines if line.startswith(("linkfit ", "./run "))]


def count_failures(page: Path, binaries: Path) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree("examples", Path(folder, "examples"))
        Path(folder, "run").symlink_to(Path("run").resolve())
        for example in examples_in(page):
            done = subprocess.run(
                ["bash", "-o", "pipefail", "-c", example],
                cwd=folder,
                env={**os.environ, "PATH": f"{binaries}:{os.environ['PATH']}"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                check=False,
            )
            print("ok    " if done.returncode == 0 else "FAILED", f"{page}: {example}", flush=True)
            failures += done.returncode != 0
    return failures


if __name__ == "__main__":
    binaries, *pages = map(Path, sys.argv[1:])
    sys.exit(sum(count_failures(page, binaries.resolve()) for page in pages) > 0)
