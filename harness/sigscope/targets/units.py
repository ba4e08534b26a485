"""What one run of the compiler needs."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    include_dirs: tuple[Path, ...] = ()
    defines: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()

    def __add__(self, later: "Settings") -> "Settings":
        return Settings(
            tuple(dict.fromkeys(self.include_dirs + later.include_dirs)),
            self.defines + later.defines,
            self.flags + later.flags,
        )


@dataclass(frozen=True)
class Unit:
    """One run of the compiler."""

    source: Path
    settings: Settings
