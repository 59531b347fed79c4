# shellcheck shell=bash
# The steps that build, install and test the Python and R packages, outside the checkout. Source this
# file from .ci/run.

FISH_IN_PYTHON='
import csv, sys, linkfit
rows = list(csv.DictReader(open(sys.argv[1])))
fish = {name: [float(row[name]) for row in rows] for name in rows[0]}
print(linkfit.fit("Alive ~ Time", fish, family="binomial"))'

USERS_PATH=/usr/local/bin:/usr/bin:/bin

as_user() { (cd "$outside" && PATH=$USERS_PATH CXX=g++ CMAKE_GENERATOR=Ninja MAKEFLAGS=-j2 "$@"); }

# With the compiler and the libraries of ./test, ccache already has the core that a package builds.
with_core() {
  local env=$LINKFIT_ROOT/build/env
  as_user env CXX="$env/bin/c++" CMAKE_PREFIX_PATH="$env" CCACHE_COMPILERTYPE=gcc "$@"
}

prepare_outside() {
  outside=${outside:-$(mktemp -d)}
  trap 'rm -rf "$outside"' EXIT
  debian_packages "$@"
}

# fit_fish_in PYTHON NAME REQUIREMENT: installs that in a new virtual environment, and tries it.
fit_fish_in() {
  as_user "$1" -m venv "$2"
  with_core "$2/bin/pip" install --quiet "$3"
  as_user "$2/bin/python" -c "$FISH_IN_PYTHON" "$PWD/examples/cold_fish.csv" | grep -F -- -0.22191
}

step_python() {
  prepare_outside git ninja-build python3-venv openjdk-17-jre-headless # Java is for Spark
  build_preset release linkfit
  local wheel
  fit_fish_in "$PWD/build/lint/bin/python" from-git "git+file://$PWD" # newer than the tests' Python
  with_core from-git/bin/pip wheel --quiet --no-deps --wheel-dir wheels "$PWD"
  wheel=$(echo "$outside"/wheels/*-abi3-*.whl)
  fit_fish_in python3 venv "$wheel"

  as_user venv/bin/pip install --quiet "${wheel}[test]"
  as_user venv/bin/pytest --quiet -p no:cacheprovider "$PWD/python/tests"
  as_user venv/bin/python -c 'import doctest, linkfit, sys; sys.exit(doctest.testmod(linkfit).failed)'
  files '*.md' | xargs -0 python .ci/run_examples.py python "$outside/venv/bin"
}

step_r() {
  prepare_outside ninja-build r-base-dev r-cran-{broom,car,cpp11,emmeans,ggplot2,lmtest,mass,matrix,posterior,sandwich,survival,testthat}
  build_preset release linkfit
  as_user R CMD build "$PWD/r"
  # The check installs the archive in linkfit.Rcheck, and runs the examples and the tests.
  if ! with_core sh -c 'R CMD check --no-manual linkfit_*.tar.gz' ||
    grep -E '^Status:.*(ERROR|WARNING)' "$outside/linkfit.Rcheck/00check.log"; then
    cat "$outside"/linkfit.Rcheck/00install.out
    return 1
  fi
  export R_LIBS=$outside/linkfit.Rcheck
  as_user Rscript -e "linkfit::linkfit(Alive ~ Time, read.csv('$PWD/examples/cold_fish.csv'), binomial)" |
    grep -F -- -0.22191
  files '*.md' | xargs -0 python .ci/run_examples.py r /usr/bin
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
  as_user env PATH="$PWD/build/release:$outside/usr/lib/postgresql/15/bin:$USERS_PATH" \
    venv/bin/pytest --quiet -p no:cacheprovider "$PWD/tests/interfaces"
}

# Only on request, for its time: the packages from their source archives, with the system's compiler
# and Debian's libraries.
step_archives() {
  prepare_outside "${CORE_PACKAGES[@]}" python3-dev python3-venv r-base-dev r-cran-cpp11
  as_user python3 -m venv builder
  as_user builder/bin/pip install --quiet build auditwheel patchelf
  as_user builder/bin/python -m build --outdir built "$PWD" >"$outside/log"
  as_user env PATH="$outside/builder/bin:$USERS_PATH" auditwheel repair --wheel-dir repaired "$outside"/built/*.whl
  fit_fish_in python3 from-wheel "$outside"/repaired/*-abi3-*.whl
  as_user R CMD build "$PWD/r"
  as_user sh -c 'mkdir library && R CMD INSTALL --library=library linkfit_*.tar.gz'
}
