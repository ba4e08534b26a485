"""What the engines that state their coverage have in common."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from sigscope.builders.artifact import Artifact
from sigscope.builders.locations import finding_at, locate
from sigscope.host.store import digest, file_digest
from sigscope.model.results.audit import Frame

_MOST_LISTED = 500


def binary_digest(artifact: Artifact) -> str:
    return digest(*map(file_digest, artifact.code_paths))[:12]


def listed_places(code: Sequence[tuple[Path, int]]) -> list[Frame]:
    """The lines at these addresses of these files. Of too many, the first are kept."""
    starts: dict[Path, list[int]] = defaultdict(list)
    for path, address in code[: 8 * _MOST_LISTED]:
        starts[path].append(address)
    places: dict[tuple[str, int, str], Frame] = {}
    for path, addresses in starts.items():
        for frames in locate(path, addresses, borrow_lines=False).values():
            at = finding_at("branch", frames)
            # With no lines, each function is listed once.
            frame = Frame(function=at.function, file=at.file, line=at.line)
            if at.file or (at.offset is not None and at.function != path.name):
                places.setdefault((at.file or "~", at.line or 0, at.function or ""), frame)
    return [places[key] for key in sorted(places)[:_MOST_LISTED]]
