"""Runs the examples in Markdown pages: run_examples.py sh|python|r PROGRAM_FOLDER PAGE...

In a ```sh block, an example is a command that starts with `linkfit ` or `./run `. A page's
```python blocks together are one, and so are its ```r blocks. Each page runs from top to bottom in
an empty folder with a copy of examples/.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

INTERPRETERS = {
    "sh": ["bash", "-o", "pipefail"],
    "python": ["python"],
    "r": ["Rscript"],
}


def examples_in(page: Path, language: str) -> list[str]:
    block = re.compile(rf"^ *```{language}\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
    blocks = "".join(block.findall(page.read_text(encoding="utf-8")))
    if language != "sh":
        return [blocks] if blocks else []
    lines = (line.strip() for line in blocks.replace("\\\n", " ").splitlines())
    return [line for line in lines if line.startswith(("linkfit ", "./run "))]


def count_failures(page: Path, language: str, programs: Path) -> int:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree("examples", Path(folder, "examples"))
        Path(folder, "run").symlink_to(Path("run").resolve())
        for example in examples_in(page, language):
            Path(folder, "example").write_text(example, encoding="utf-8")
            done = subprocess.run(
                [*INTERPRETERS[language], "example"],
                cwd=folder,
                env={**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                check=False,
            )
            verdict = "ok    " if done.returncode == 0 else "FAILED"
            print(verdict, f"{page}: {example.splitlines()[0]}", flush=True)
            failures += done.returncode != 0
    return failures


if __name__ == "__main__":
    language = sys.argv[1]
    programs, *pages = map(Path, sys.argv[2:])
    sys.exit(sum(count_failures(page, language, programs.absolute()) for page in pages) > 0)
