# The linters.
name: linkfit-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang-22
  - python=3.14
  - ruff
  - mypy
  - numpy
  - nanobind
  - shellcheck
  - r-base=4.5
  - r-lintr
  - r-cpp11
