"""The keys of a manifest."""

from typing import Literal

from sigscope.manifest.audit import AuditRules
from sigscope.manifest.base import Section
from sigscope.manifest.breakdown import BreakdownRules
from sigscope.manifest.security import Security

Api = Literal["attached", "detached", "attached-ctx", "detached-ctx"]


class Sources(Section):
    sources: list[str] = []
    exclude: list[str] = []
    include_dirs: list[str] = []
    defines: list[str] = []
    flags: list[str] = []


class Group(Sources):
    standalone: bool = False


class Caveat(Section):
    text: str
    unless_power_of_two: str | None = None


class Layer(Sources):
    """What the top level, a set, a variant, an option or a back end adds to a target."""

    libraries: list[str] = []
    groups: list[Group] = []
    header: str | None = None
    prefix: str | None = None
    api: Api | None = None
    rng: str | None = None
    parameters: dict[str, int] = {}
    scheme: str | None = None
    description: str | None = None
    rank: int | None = None
    label: str | None = None
    warnings: list[Caveat] = []
    audit: AuditRules | None = None
    breakdown: BreakdownRules | None = None
    security: Security | None = None


class Family(Section):
    pattern: str
    like: str
    limits: dict[str, tuple[int, int]] = {}


class Manifest(Layer):
    name: str | None = None
    variant: str | None = None
    root: str = "."
    extends: list[str] = []
    sets: dict[str, Layer] = {}
    variants: dict[str, Layer] = {}
    options: dict[str, Layer] = {}
    isa: dict[Literal["portable", "avx2", "avx512", "dispatch"], Layer] = {}
    families: list[Family] = []
