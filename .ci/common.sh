# What .ci/run and .ci/full both start with. It changes the machine, so it is for CI alone.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CI=true

# The commit picks the faults that are tried. To repeat a run, set SEED.
export SEED=${SEED:-$((16#$(git rev-parse HEAD | cut -c1-5)))}
echo "SEED=$SEED"

timings=
trap 'printf "\nThe stages:\n%s%6d s  in all\n" "$timings" $SECONDS' EXIT

# Runs a command, and keeps its time for the end.
stage() {
  local name=$1 start=$SECONDS status=0
  shift
  "$@" || status=$?
  timings+=$(printf '%6d s  %s' $((SECONDS - start)) "$name")$'\n'
  return $status
}

stage "Debian packages" bash .ci/packages
stage "npm packages" npm ci --ignore-scripts
stage lint npm run lint
stage types npm run typecheck
