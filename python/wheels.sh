#!/usr/bin/env bash
# Builds a wheel for each platform into python/dist. It needs Go, and a Python with hatchling.
set -euo pipefail
cd "$(dirname "$0")"
for GOOS in linux darwin windows; do
  for GOARCH in amd64 arm64; do
    GOOS=$GOOS GOARCH=$GOARCH GOFLAGS=-trimpath "${PYTHON:-python3}" -m hatchling build -t wheel
  done
done
