"""Puts real files where a checkout has links, so that an installed sigscope stands alone."""

import runpy
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROJECT = Path(__file__).resolve().parent.parent
DATA = Path("harness/sigscope/data")
FOLDER_OF_LINK = {
    "impl": "impl",
    "runner": "harness/runner",
    "ct-tests": "ct-tests",
    "paper": "reports/paper",
}


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(PROJECT), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def _revision() -> str:
    """A source distribution brings its own."""
    if (recorded := PROJECT / DATA / "REVISION").is_file():
        return recorded.read_text()
    if not shutil.which("git") or not (PROJECT / ".git").exists():
        return ""
    commit = _git("rev-parse", "--verify", "--quiet", "HEAD")
    changed = _git("status", "--porcelain", "--untracked-files=no")
    return f"{commit}-dirty" if commit and changed else commit


def _files(folder: Path, destination: Path) -> Iterator[tuple[str, str]]:
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is missing. Build from a whole checkout.")
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        relative = path.relative_to(folder)
        if not any(part.startswith(".") or part == "__pycache__" for part in relative.parts):
            yield str(path), str(destination / relative)


class DataHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        is_wheel = self.target_name == "wheel"
        data = DATA.relative_to("harness") if is_wheel else DATA
        xkcp = runpy.run_path(str(PROJECT / "scripts/fetch_xkcp.py"))["fetch"]()
        included = build_data["force_include"]
        included.update(_files(xkcp, data / "xkcp"))
        for link, folder in FOLDER_OF_LINK.items() if is_wheel else ():
            included.update(_files(PROJECT / folder, data / link))
        self._scratch = tempfile.TemporaryDirectory()
        revision = Path(self._scratch.name, "REVISION")
        revision.write_text(_revision())
        included[str(revision)] = str(data / revision.name)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._scratch.cleanup()
