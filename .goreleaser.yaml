# The plain binaries: `goreleaser release` at a tag, or `goreleaser release --snapshot` to try it.
# python/wheels.sh builds the wheels, and gpu/release.sh tags the gpu module.
version: 2
project_name: heed

builds:
  - main: ./cmd/heed
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - files: [LICENSE, README.md, CHANGELOG.md]
    format_overrides:
      - goos: windows
        formats: [zip]

changelog:
  disable: true # CHANGELOG.md has it

release:
  draft: true
