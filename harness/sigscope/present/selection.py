"""What the user chooses when drawing: which targets, under what names, at what levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sigscope.model.errors import SigscopeError, suggestion
from sigscope.model.results.file import Build, Results
from sigscope.model.standards import level_group, standard_level
from sigscope.model.units import some
from sigscope.present.builds import sizes
from sigscope.present.measurements import MeasuredBuild, measured_builds


def _fits(pattern: str, target: str, build: Build) -> bool:
    """A pattern is an id, a scheme, or the start of an id up to a separator. Globs work."""
    texts = (target.lower(), (build.scheme or target).lower())
    globs = (pattern.lower(), f"{pattern.lower()}[-/@:,]*")
    return pattern == target or any(fnmatchcase(text, glob) for text in texts for glob in globs)


@dataclass(frozen=True)
class Selection:
    wanted: Sequence[str] = ()
    """Patterns. With none, every target is."""
    skipped: Sequence[str] = ()
    names: Sequence[tuple[str, str]] = ()
    """Patterns, and what to call their targets. The last that fits decides."""
    stated_levels: Sequence[tuple[str, int]] = ()
    levels: Sequence[int] = ()
    """To show. With none, all are."""
    baseline: str | None = None

    def name_of(self, point: MeasuredBuild) -> str | None:
        """The one that the user gave."""
        fitting = (n for p, n in reversed(self.names) if _fits(p, point.target, point.build))
        return next(fitting, None)

    def level_of(self, target: str, build: Build) -> int | None:
        given = (level for p, level in reversed(self.stated_levels) if _fits(p, target, build))
        stated = next(given, None) or build.parameters.get("level")
        return stated or standard_level(target, tuple(sizes(build).values()))

    def keeps(self, target: str, build: Build) -> bool:
        """A target of no known level belongs to each."""
        level = self.level_of(target, build)
        return (
            (not self.wanted or any(_fits(each, target, build) for each in self.wanted))
            and not any(_fits(each, target, build) for each in self.skipped)
            and (not (self.levels and level) or level_group(level) in map(level_group, self.levels))
        )

    def narrowed(self, results: Results) -> Results:
        """With only the rows of the targets that it keeps."""
        kinds = ("benchmarks", "audits", "checks", "failures", "estimates")
        kept = {
            kind: [r for r in getattr(results, kind) if self.keeps(r.target, results.build_of(r))]
            for kind in kinds
        }
        kept["comparisons"] = [
            r for r in results.comparisons if self.keeps(r.b, results.build_of(r))
        ]
        return results.model_copy(update=kept)

    def without_result(self, results: Results) -> list[str]:
        """The targets that failed, unless another run measured them."""
        measured = {point.target for point in measured_builds(results)}
        failed = dict.fromkeys(row.target for row in self.narrowed(results).failures)
        return [target for target in failed if target not in measured]

    def baseline_among(self, points: Sequence[MeasuredBuild]) -> MeasuredBuild | None:
        """Of several measurements of that target, the last."""
        if (pattern := self.baseline) is None:
            return None
        exact = [each for each in points if pattern in (each.target, self.name_of(each))]
        fitting = exact or [each for each in points if _fits(pattern, each.target, each.build)]
        if len({each.target for each in fitting}) > 1:
            targets = some(each.target for each in fitting)
            raise SigscopeError(f"--baseline {pattern} fits {targets}. Name just one.")
        return fitting[-1] if fitting else None

    def require_fitting(self, results: Results) -> None:
        """A pattern that fits nothing is a slip, which would change a figure in silence."""
        kinds = (results.benchmarks, results.audits, results.checks, results.failures)
        known = {row.target: results.build_of(row) for rows in kinds for row in rows}
        known = {row.target: Build() for row in results.estimates} | known
        patterns = [
            *self.wanted,
            *self.skipped,
            *(p for p, _ in (*self.names, *self.stated_levels)),
        ]
        if self.baseline is not None and self.baseline not in (name for _, name in self.names):
            patterns.append(self.baseline)
        for pattern in patterns:
            if not any(_fits(pattern, target, build) for target, build in known.items()):
                raise SigscopeError(
                    f"{pattern!r} fits no target of these results.{suggestion(pattern, known)} "
                    f"They have: {some(known) or 'none'}."
                )
        if known and self.narrowed(results).is_empty:
            raise SigscopeError("--target, --skip and --level leave no target. Loosen one.")
        if self.baseline and not self.baseline_among(measured_builds(self.narrowed(results))):
            raise SigscopeError(
                f"the baseline {self.baseline} has no benchmark among the targets that are shown. "
                "Name one that has."
            )


EVERYTHING = Selection()
