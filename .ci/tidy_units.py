"""Runs clang-tidy on every unit of the release build.

Parsing the libraries' headers is most of a unit's time. So clang first compiles those that CMake
precompiles for GCC, as NAME.pch beside them, where clang-tidy then finds them.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build").resolve()
# The commands leave out the environment's headers, which its own compiler finds unasked.
FLAGS = ["-DHWY_COMPILE_ONLY_STATIC", f"-isystem{BUILD}/env/include"]


def precompiling(command: str) -> list[str]:
    words = shlex.split(command)
    header = words[words.index("-include") + 1]
    sysroot = next(BUILD.glob("env/*-conda-linux-gnu/sysroot"))
    return [
        *("clang++-22", f"--gcc-toolchain={BUILD}/env", f"--sysroot={sysroot}", "-w", *FLAGS),
        *words[1 : words.index("-Winvalid-pch")],
        *("-fpch-instantiate-templates", "-xc++-header", header, "-o", f"{header}.pch"),
    ]


def tidying(file: str) -> list[str]:
    extra = [f"--extra-arg={flag}" for flag in FLAGS]
    return ["clang-tidy", "--quiet", "-p", f"{BUILD}/release", *extra, file]


def all_pass(commands: list[list[str]]) -> bool:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return not any(list(pool.map(subprocess.call, commands)))


def main() -> int:
    units = json.loads((BUILD / "release/compile_commands.json").read_text())
    headers = [precompiling(unit["command"]) for unit in units if "cmake_pch" in unit["file"]]
    sources = [tidying(unit["file"]) for unit in units if "cmake_pch" not in unit["file"]]
    return 0 if all_pass(headers) and all_pass(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
