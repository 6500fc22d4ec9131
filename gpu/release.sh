#!/usr/bin/env bash
# Tags the gpu module for a release of heed whose own tag has been pushed: gpu/release.sh v0.2.0
# Branches keep the replace directive, so that they build against the clone. Only the tag goes without it.
set -euo pipefail
version=${1:?name a release, such as v0.2.0}
cd "$(dirname "$0")"
tree=$(mktemp -d)
git worktree add --quiet --detach "$tree" "refs/tags/$version"
trap 'git worktree remove --force "$tree"' EXIT
(
  cd "$tree/gpu"
  go mod edit -dropreplace github.com/heed-np/heed -require "github.com/heed-np/heed@$version"
  go mod tidy
  go vet ./...
  git commit --quiet --all --message "Require heed $version in the gpu module"
  git tag "gpu/$version"
)
echo "To publish it: git push origin gpu/$version"
