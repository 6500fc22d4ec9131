"""Compiles the heed command into the wheel. GOOS and GOARCH choose the platform, as they do for Go."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so one Linux wheel serves glibc and musl. Go needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class GoBuild(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        target = "/".join(self.go("env", "GOOS", "GOARCH").split())
        if target not in PLATFORMS:
            raise RuntimeError(f"there is no wheel for {target}, only for {', '.join(PLATFORMS)}")
        name = "bin/heed.exe" if target.startswith("windows") else "bin/heed"
        self.scratch = tempfile.TemporaryDirectory()
        binary = Path(self.root, "src/heed", name) if version == "editable" else Path(self.scratch.name, name)
        self.go("build", "-ldflags=-s -w", "-o", str(binary), "./cmd/heed")
        if version != "editable":
            build_data["force_include"][str(binary)] = f"heed/{name}"
        build_data["extra_metadata"][str(Path(self.root).parent / "LICENSE")] = "LICENSE"
        build_data.update(pure_python=False, tag=f"py3-none-{PLATFORMS[target]}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def go(self, *arguments: str) -> str:
        module, env = Path(self.root).parent, {**os.environ, "CGO_ENABLED": "0"}
        try:
            return subprocess.check_output(["go", *arguments], cwd=module, env=env, text=True)
        except FileNotFoundError:
            raise RuntimeError("building heed from source needs Go; install it, or use a wheel") from None
