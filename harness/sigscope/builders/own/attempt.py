"""What one run of a project's build was seen to do."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple


class Use(Enum):
    """As in harness/runner/watcher/watcher.c."""

    READ = "r"
    WRITTEN = "w"
    ASKED = "a"
    ASKED_ITSELF = "l"
    ENTERED = "e"
    WRITTEN_ELSEWHERE = "o"
    REFUSED = "x"
    SHUT_OUT = "s"
    UNWATCHED = "u"


class Access(NamedTuple):
    use: Use
    process: int
    command: str
    """One word on each line."""
    path: str


def paths_of(accesses: Iterable[Access], *uses: Use) -> set[Path]:
    return set(map(Path, {each.path for each in accesses if each.use in uses}))


@dataclass(eq=False)
class Attempt:
    """Its properties are for when it has ended."""

    accesses: list[Access] = field(default_factory=list)
    """In order, of the copy and of the user's places."""
    compiled_for: dict[int, set[Path]] = field(default_factory=lambda: defaultdict(set))
    """What our compiler was to read, by the process that called it."""
    said: str = ""

    @cached_property
    def processes(self) -> list[list[Access]]:
        """A process that becomes another program counts anew."""
        found = defaultdict(list)
        for each in self.accesses:
            found[each.process, each.command].append(each)
        return list(found.values())

    @cached_property
    def compiled(self) -> set[Path]:
        return set(map(Path.resolve, set[Path]().union(*self.compiled_for.values())))

    @cached_property
    def first_reads(self) -> dict[Path, int]:
        """For each real path that was opened or compiled, the index of the access by then."""
        first: dict[str, int] = {}
        waiting = dict(self.compiled_for)
        for index, each in enumerate(self.accesses):
            if each.use is Use.READ:
                first.setdefault(each.path, index)
            for path in waiting.pop(each.process, ()):
                first.setdefault(str(path), index)
        found = dict.fromkeys(self.compiled, len(self.accesses))
        return found | {Path(name).resolve(): index for name, index in reversed(first.items())}
