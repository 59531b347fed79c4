# shellcheck shell=bash
# The environments and builds that ./run, ./test, the benchmarks and CI share. Source this file.
# Its functions leave standard input, standard output and the working directory alone.

LINKFIT_ROOT=${BASH_SOURCE[0]%scripts/environment.sh}
[[ $LINKFIT_ROOT == /* ]] || LINKFIT_ROOT=$PWD/$LINKFIT_ROOT
LINKFIT_ROOT=${LINKFIT_ROOT%/}
LINKFIT_ROOT=${LINKFIT_ROOT%/.}

# exclusively NAME COMMAND...
# Runs the command alone on build/NAME, where two shells would spoil each other's files.
exclusively() {
  local lock=$LINKFIT_ROOT/build/$1.lock
  shift
  mkdir -p "$LINKFIT_ROOT/build"
  (
    if command -v flock >/dev/null; then flock 9; fi
    "$@" 9>&-
  ) 9>"$lock" </dev/null >&2
}

# Prints the path of micromamba, mamba or conda. Where there is none, it fetches micromamba.
package_manager() {
  local fetched=$LINKFIT_ROOT/build/micromamba tool platform
  for tool in micromamba mamba conda "$fetched"; do
    type -P "$tool" && return
  done
  case "$(uname -sm)" in
    "Linux x86_64") platform=linux-64 ;;
    "Linux aarch64") platform=linux-aarch64 ;;
    *)
      echo "Install micromamba, mamba or conda, then try again." >&2
      return 1
      ;;
  esac
  local release=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
  echo "Fetching micromamba into build/." >&2
  curl --fail --silent --show-error --location --output "$fetched.part" \
    "$release/micromamba-$platform" || return
  chmod +x "$fetched.part" && mv "$fetched.part" "$fetched" && echo "$fetched"
}

# A copy of the file, build/NAME.yml, records what build/NAME was made from.
environment_is_current() {
  local file=$1 prefix=$2
  [[ -d $prefix/conda-meta && -f $prefix.yml && "$(<"$file")" == "$(<"$prefix.yml")" ]]
}

make_environment() {
  local file=$1 prefix=$2 tool action=create
  environment_is_current "$file" "$prefix" && return
  tool=$(package_manager) || return
  [[ -d $prefix/conda-meta ]] && action=update
  echo "Setting up $prefix. This happens once for each version of ${file##*/}."
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$tool" env "$action" --quiet --prefix "$prefix" --file "$file" || return
  cp "$file" "$prefix.yml"
}

# use_environment FILE NAME
# Makes or updates build/NAME from an environment file, and puts it first on PATH. A relative FILE
# starts at the project's root. The environment is not activated, since activation sets compiler
# flags (-march=nocona -O2) that would override the project's.
use_environment() {
  local file=$1 prefix=$LINKFIT_ROOT/build/$2
  [[ $file == /* ]] || file=$LINKFIT_ROOT/$file
  environment_is_current "$file" "$prefix" || exclusively environments make_environment "$file" "$prefix" || return
  export PATH=$prefix/bin:$PATH
}

configure_and_build() {
  local preset=$1 directory=$LINKFIT_ROOT/build/$1
  shift
  cd "$LINKFIT_ROOT" || return
  # Packages keep their files' old dates, so Ninja would not notice an updated library.
  if [[ -f $directory/configured && build/env.yml -nt $directory/configured ]]; then
    rm -rf "$directory"
  fi
  if [[ ! -f $directory/build.ninja || CMakePresets.json -nt $directory/configured ]]; then
    cmake --preset "$preset" --log-level=WARNING || return
    touch "$directory/configured"
  fi
  cmake --build --preset "$preset" --target "${@:-all}"
}

# build_preset PRESET [TARGET...]
# Builds targets, or everything, in build/PRESET.
build_preset() { exclusively "$1" configure_and_build "$@"; }
