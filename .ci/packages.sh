# shellcheck shell=bash
# The steps that build, install and test the Python and R packages, outside the checkout. Source this
# file from .ci/run.

FISH_IN_PYTHON='
import csv, sys, linkfit
rows = list(csv.DictReader(open(sys.argv[1])))
fish = {name: [float(row[name]) for row in rows] for name in rows[0]}
print(linkfit.fit("Alive ~ Time", fish, family="binomial"))'

as_user() { (cd "$outside" && PATH=/usr/bin:/bin CXX=g++ CMAKE_GENERATOR=Ninja MAKEFLAGS=-j2 "$@"); }

# Compiling the core again would take a quarter of CI's time, so these steps take the one of ./test.
# That needs its own compiler's C++ library.
with_core() {
  as_user env LD_PRELOAD="$LINKFIT_ROOT/build/env/lib/libstdc++.so.6" \
    LINKFIT_BUILD="$LINKFIT_ROOT/build/release" "$@"
}

prepare_outside() {
  outside=${outside:-$(mktemp -d)}
  trap 'rm -rf "$outside"' EXIT
  debian_packages "$@"
}

# fit_fish_in PYTHON NAME REQUIREMENT: installs that in a new virtual environment, and tries it.
fit_fish_in() {
  as_user "$1" -m venv "$2"
  as_user "$2/bin/pip" install --quiet "$3"
  as_user "$2/bin/python" -c "$FISH_IN_PYTHON" "$PWD/examples/cold_fish.csv" | grep -F -- -0.22191
}

step_python() {
  prepare_outside python3-venv openjdk-17-jre-headless # Java is for Spark
  build_preset release linkfit
  local env=$PWD/build/env wheel
  as_user "$PWD/build/lint/bin/python" -m venv tools # another version of Python than the tests'
  as_user env PATH="$env/bin:/usr/bin:/bin" CXX="$env/bin/c++" CMAKE_PREFIX_PATH="$env" \
    CCACHE_COMPILERTYPE=gcc tools/bin/pip wheel --quiet --no-deps --wheel-dir wheels "$PWD"
  wheel=$(echo "$outside"/wheels/*-abi3-*.whl)
  fit_fish_in python3 venv "$wheel"

  as_user venv/bin/pip install --quiet "${wheel}[test]"
  with_core venv/bin/pytest --quiet -p no:cacheprovider "$PWD/python/tests"
  with_core venv/bin/python -c 'import doctest, linkfit, sys; sys.exit(doctest.testmod(linkfit).failed)'
  files '*.md' | LD_PRELOAD=$PWD/build/env/lib/libstdc++.so.6 xargs -0 \
    python .ci/run_examples.py python "$outside/venv/bin"
}

step_r() {
  prepare_outside r-base-dev r-cran-{broom,car,cpp11,emmeans,ggplot2,lmtest,mass,matrix,posterior,sandwich,survival,testthat}
  build_preset release linkfit
  as_user R CMD build "$PWD/r"
  # The check installs the archive in linkfit.Rcheck, and runs the examples and the tests.
  if ! with_core sh -c 'R CMD check --no-manual linkfit_*.tar.gz' ||
    grep -E '^Status:.*(ERROR|WARNING)' "$outside/linkfit.Rcheck/00check.log"; then
    cat "$outside"/linkfit.Rcheck/00install.out
    return 1
  fi
  export R_LIBS=$outside/linkfit.Rcheck
  with_core Rscript -e "linkfit::linkfit(Alive ~ Time, read.csv('$PWD/examples/cold_fish.csv'), binomial)" |
    grep -F -- -0.22191
  files '*.md' | LD_PRELOAD=$PWD/build/env/lib/libstdc++.so.6 xargs -0 \
    python .ci/run_examples.py r /usr/bin
}

# Installing it would start a server for the whole machine. Under root, the tests run it as nobody.
unpack_postgresql() {
  local download=(as_user apt-get download -qq postgresql-15)
  "${download[@]}" || { apt_get update -qq && "${download[@]}"; } # the lists may be old
  dpkg --extract "$outside"/postgresql-15_*.deb "$outside"
  chmod go+x "$outside"
}

# After the steps python and r.
step_interfaces() {
  debian_packages chromium libpq5 libicu72 libxml2 libldap-2.5-0 tzdata
  unpack_postgresql
  as_user venv/bin/pip install --quiet psycopg
  build_preset release linkfit_cli
  with_core PATH="$PWD/build/release:$outside/usr/lib/postgresql/15/bin:/usr/bin:/bin" \
    venv/bin/pytest --quiet -p no:cacheprovider "$PWD/tests/interfaces"
}

# Only on request, for its time: the packages as users get them, from their source archives and from
# git, with Debian's compiler and libraries and nothing of conda's.
step_archives() {
  prepare_outside "${CORE_PACKAGES[@]}" git python3-dev python3-venv r-base-dev r-cran-cpp11
  as_user python3 -m venv builder
  as_user builder/bin/pip install --quiet build auditwheel patchelf
  as_user builder/bin/python -m build --outdir built "$PWD" >"$outside/log"
  as_user env PATH="$outside/builder/bin:/usr/bin:/bin" auditwheel repair --wheel-dir repaired "$outside"/built/*.whl
  fit_fish_in python3 from-wheel "$outside"/repaired/*-abi3-*.whl
  fit_fish_in python3 from-git "git+file://$PWD"
  as_user R CMD build "$PWD/r"
  as_user sh -c 'mkdir library && R CMD INSTALL --library=library linkfit_*.tar.gz'
}
