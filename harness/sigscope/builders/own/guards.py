"""Tells the files that an earlier build left from the sources, by building without them.

A file is a product if the build then makes it, as with `[ -f x.h ] || ./gen`. Only files that a
step may have tested for need such a trial.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sigscope.builders.own.attempt import Attempt, Use, paths_of
from sigscope.builders.own.calling import CommandError
from sigscope.builders.own.questions import (
    folders_of,
    program_of,
    questions_of,
    read_as_commands,
    scripts_run,
)
from sigscope.builders.own.staleness import are_alike, stopped_trial_error
from sigscope.builders.own.workspace import Workspace
from sigscope.targets.finding import SOURCE_SUFFIXES, is_code
from sigscope.targets.own_build import OwnBuild

_MOST_TRIED_SINGLY = 3
_NO_SUCH_COMMAND = 127
_NO_TOOL = re.compile(r"(?m)Error 127$|^ModuleNotFoundError")
_MISSING_COMMAND = re.compile(
    r"(?m)([\w.+-]+): (?:command )?not found$|^g?make\S*: (?:\S*/)?([\w.+-]+): No such file"
)


class _Matches(NamedTuple):
    """The files that a listing may have been looking for."""

    files: frozenset[Path]
    program: str


class _TrialOutcome(NamedTuple):
    attempt: Attempt
    has_failed: bool
    has_failed_to_generate: bool
    has_remade: bool


def _missing_commands(attempt: Attempt) -> set[str]:
    return {"".join(found) for found in _MISSING_COMMAND.findall(attempt.said)}


def by_name(files: Iterable[Path]) -> dict[str, list[Path]]:
    found = defaultdict(list)
    for path in sorted(files):
        found[path.name].append(path)
    return found


def _named_in(text: str, files: Iterable[Path]) -> list[Path]:
    """In the order of the text."""
    waiting = by_name(files)
    return [path for word in re.findall(r"[\w.+-]+", text) for path in waiting.pop(word, [])]


def in_groups(paths: Iterable[Path]) -> Iterator[set[Path]]:
    """Each alone, as one may be needed to make another. But many of a kind go together."""
    alike = defaultdict(set)
    for path in sorted(paths):
        alike[path.is_dir(), path.suffix].add(path)
    for group in alike.values():
        yield from [group] if len(group) > _MOST_TRIED_SINGLY else ({p} for p in sorted(group))


@dataclass
class Guards:
    workspace: Workspace
    attempt: Callable[[], object]
    """Fills the workspace and runs the build as far as it goes. Raises CommandError."""
    root: Path
    build: OwnBuild
    withheld: set[Path] = field(default_factory=set)
    """The files and folders without which the build takes every step. They become `generated`."""
    remade: dict[Path, bytes] = field(default_factory=dict)
    """The user's files that those steps write, with what they write."""
    made_with_kept: set[Path] = field(default_factory=set)
    """Such as the stamp of a step whose output the user keeps."""
    _tried: set[Path] = field(default_factory=set)
    _tried_matches: set[frozenset[Path]] = field(default_factory=set)
    _doubtful: set[Path] = field(default_factory=set)
    """A listing finds them, and they seem to be products, though no trial made them."""
    _always_written: set[Path] = field(default_factory=set)
    _usual_files: set[Path] = field(default_factory=set)

    def try_suspects(self) -> bool:
        """Whether there were any. The workspace then no longer holds the last attempt."""
        workspace = self.workspace
        self._always_written, copied = workspace.rewritten(), workspace.copied
        waiting, listed = self._named_suspects(), self._listed_suspects()
        has_any = bool(waiting or listed)
        self._usual_files = self._made_beside(path for each in listed for path in each.files)
        for matches in listed:  # Such as level1.c, where the build now writes level5.c.
            pairs = self._neighbours(matches.files, self._usual_files)
            alike = (old for old, new in pairs if are_alike(old, new))
            self._doubtful |= workspace.repositories.untracked(alike)
        while waiting:
            if not (group := waiting.pop(0) - self._tried - workspace.generated):
                continue
            hidden = {p for p in copied if p in group or not group.isdisjoint(p.parents)}
            asked = self._try_named(hidden)
            # The build may have failed before it came to the others.
            self._tried |= group & asked or group
            waiting.insert(0, group)
        for matches in listed:
            self._try_listed(matches)
        return has_any

    def seeming_products(self) -> set[Path]:
        return self._doubtful - self._settled()

    def has_passed_over(self, files: set[Path]) -> bool:
        """Whether a step may have tested for one, which had no trial as nothing compiled it."""
        untried = files.difference(self._tried, self._settled(), *self._tried_matches)
        copies = {self.workspace.copy_of(path).resolve() for path in untried}
        for each in (q for attempt in self.workspace.attempts for q in questions_of(attempt)):
            if copies & each.named:
                return True
            if listing := each.listing:
                listed = (path for path in copies if path.parent in listing.folders)
                if any(p.match(glob) for p in listed for kind in listing.globs for glob in kind):
                    return True
        return False

    def refuse_if_stopped(self, trial: Attempt, hidden: Collection[Path]) -> None:
        for path in sorted(paths_of(trial.accesses, Use.SHUT_OUT)):
            files = set(filter(Path.is_file, hidden)) or hidden
            raise stopped_trial_error(self.root, files, path, self.build.kept)

    def _settled(self) -> set[Path]:
        workspace = self.workspace
        return {*self.build.kept, *workspace.rewritten(), *workspace.restored, *workspace.generated}

    def _originals(self, paths: Iterable[Path]) -> set[Path]:
        """Of those that are in the copy."""
        pairs = ((path, self.workspace.as_the_users(path)) for path in paths)
        return {original for path, original in pairs if original != path}

    def _named_suspects(self) -> list[set[Path]]:
        workspace, home = self.workspace, self.build.directory
        groups: list[set[Path]] = []
        settled = self._tried | self._settled()
        with_code = folders_of(workspace.code) - {home, *home.parents}
        compiled = set[Path]().union(*(attempt.compiled for attempt in workspace.attempts))
        for each in (q for attempt in workspace.attempts for q in questions_of(attempt)):
            named = each.named
            if each.is_of_make:  # A Makefile may ask about the sources of every back end.
                named = {p for p in named if p.suffix not in SOURCE_SUFFIXES or p in compiled}
            copied = filter(workspace.has_copied, self._originals(named | each.opened) - settled)
            groups += in_groups(path for path in copied if path.is_file() or path in with_code)
        return sorted(groups, key=lambda group: (min(group).is_dir(), min(group)))

    def _listed_suspects(self) -> list[_Matches]:
        workspace, found = self.workspace, {}
        listings = [
            (a, q.listing) for a in workspace.attempts for q in questions_of(a) if q.listing
        ]
        by_folder, settled = defaultdict(list), self._settled()
        for path in workspace.copied if listings else ():
            if path not in settled and path.is_file():
                by_folder[workspace.copy_of(path.parent).resolve()].append(path)
        gathered: dict[str, set[Path]] = defaultdict(set)
        for attempt, listing in listings:
            tested, others = listing.globs
            rest = set[Path]().union(*self._matches(attempt, listing.folders, others, by_folder))
            gathered[listing.program] |= rest
            # $(DIR)/*.c may mean any folder, but hardly one that another glob spells out.
            spelt = {path for path in rest if any("/" in g and path.match(g) for g in others)}
            for files in self._matches(attempt, listing.folders, tested, by_folder):
                if not files <= spelt or any("/" in g and min(files).match(g) for g in tested):
                    found[frozenset(files)] = listing.program
        # One trial does for them all, in case a condition is hidden in a macro.
        found |= {frozenset(files): program for program, files in gathered.items() if files}
        new = sorted(found.keys() - self._tried_matches, key=lambda files: (len(files), min(files)))
        self._tried_matches.update(new)
        return [_Matches(files, found[files]) for files in new]

    @staticmethod
    def _matches(
        attempt: Attempt,
        folders: dict[Path, int],
        globs: set[str],
        by_folder: dict[Path, list[Path]],
    ) -> Iterable[set[Path]]:
        """Of each glob in each folder. A test may also span several globs, or several folders."""
        groups: dict[object, set[Path]] = defaultdict(set)
        reads, never = attempt.first_reads, len(attempt.accesses) + 1
        telling: set[Path] = set()
        for folder, index in folders.items():
            read_at = {p: reads.get(folder / p.name, never) for p in by_folder.get(folder, ())}
            # What the build read before this listing cannot wait on its outcome.
            later = [path for path, at in read_at.items() if at > index]
            for glob in globs:
                files = {path for path in later if path.match(glob)}
                may_be_stamps = Path(glob).name != "*" and not any(map(is_code, files))
                telling.update(path for path in files if may_be_stamps or read_at[path] < never)
                for key in ((folder, glob), folder, glob):
                    groups[key] |= files
        return (files for files in groups.values() if files & telling)

    def _made_beside(self, files: Iterable[Path]) -> set[Path]:
        """The files of those kinds that the last attempt added to the copies of those folders."""
        workspace = self.workspace
        kinds = {(workspace.copy_of(path.parent), path.suffix) for path in files}
        found = (path for folder, suffix in kinds for path in folder.glob(f"*{suffix}"))
        made = (path for path in found if not workspace.is_the_users(path))
        return {path for path in made if (path.parent, path.suffix) in kinds and path.is_file()}

    def _neighbours(self, files: Iterable[Path], made: set[Path]) -> list[tuple[Path, Path]]:
        """Each of the user's files with each made file of its folder and kind."""
        places = [(new, self.workspace.original_of(new)) for new in made]
        return [
            (old, new)
            for old in files
            for new, place in places
            if (old.parent, old.suffix) == (place.parent, place.suffix) and old != place
        ]

    def _try_listed(self, matches: _Matches) -> None:
        """They may include sources that the generator needs, which then come back."""
        workspace, is_thwarted = self.workspace, False
        hidden = set(matches.files) - workspace.generated
        while hidden:
            trial = self._try_without(hidden)
            if trial.has_remade:
                return
            # A step was skipped, whose outputs now have other names.
            if pairs := self._neighbours(hidden, self._made_beside(hidden) - self._usual_files):
                alike = {old for old, new in pairs if are_alike(old, new)}
                self._doubtful |= alike or {old for old, _ in pairs}
                return
            is_reached = self._has_listed(trial.attempt, matches)
            is_thwarted |= trial.has_failed_to_generate
            has_new_step = trial.has_failed_to_generate or any(self._new_sources(trial.attempt))
            if not trial.has_failed or (is_reached and not has_new_step):
                break
            if not (missed := self._missed(trial.attempt, hidden, is_reached=is_reached)):
                is_thwarted |= not is_reached
                break
            hidden -= missed
        if is_thwarted:
            self._doubtful |= matches.files

    @staticmethod
    def _missed(attempt: Attempt, hidden: set[Path], *, is_reached: bool) -> set[Path]:
        if not is_reached:
            return set(_named_in(attempt.said, hidden))
        # The later complaints may be of the very files that the step failed to make.
        complaints = re.findall(r".*(?:No rule to|not found|No such file|find).*", attempt.said)
        return set(_named_in("\n".join(complaints), hidden)[:1])

    def _has_listed(self, attempt: Attempt, matches: _Matches) -> bool:
        accesses = (
            each for each in attempt.accesses if program_of(each.command) == matches.program
        )
        listed = self._originals(paths_of(accesses, Use.READ))
        return any(path.parent in listed for path in matches.files)

    def _new_sources(self, attempt: Attempt) -> Iterator[Path]:
        usual = set[Path]().union(*(each.compiled for each in self.workspace.attempts))
        return (path for path in attempt.compiled - usual if path.suffix in SOURCE_SUFFIXES)

    def _try_named(self, hidden: set[Path]) -> set[Path]:
        """What the build then asked about."""
        hidden -= self.workspace.generated
        trial = self._try_without(hidden)
        questions = questions_of(trial.attempt)
        asked = self._originals(path for each in questions for path in each.named)
        asked |= hidden & self._originals(paths_of(trial.attempt.accesses, Use.READ))
        is_thwarted = trial.has_failed_to_generate and not trial.has_remade
        if is_thwarted and hidden.isdisjoint(self.build.kept):
            # The build then fails, and says how to keep them.
            self._withhold(p for p in hidden if not asked.isdisjoint((p, *p.parents)))
        return asked

    def _withhold(self, paths: Iterable[Path]) -> None:
        self.withheld.update(paths)
        self.workspace.generated |= self.withheld

    def _try_without(self, hidden: set[Path]) -> _TrialOutcome:
        workspace, failure = self.workspace, None
        with workspace.lacking(hidden):
            try:
                self.attempt()
            except CommandError as error:
                failure = error
        attempt = workspace.attempts.pop()
        back = {path for path in hidden - self._always_written if workspace.copy_of(path).is_file()}
        # The file may be only a stamp, for a step that writes others.
        written = (back | workspace.rewritten()) - self._always_written
        if back and written.isdisjoint(self.build.kept):
            folders = hidden & folders_of(back)
            self._withhold(written | {p for p in hidden if folders & {p, *p.parents}})
            self.remade |= {path: workspace.copy_of(path).read_bytes() for path in written}
        elif back:
            self.made_with_kept |= back
        if not back and hidden.isdisjoint(self.build.kept):
            self.refuse_if_stopped(attempt, hidden)
        is_thwarted = bool(failure and self._has_failed_to_generate(failure, attempt, hidden))
        return _TrialOutcome(attempt, bool(failure), is_thwarted, bool(back))

    def _has_failed_to_generate(
        self, error: CommandError, trial: Attempt, hidden: set[Path]
    ) -> bool:
        """As against having only missed a source: it ran one more script, or wanted a tool."""
        usual = self.workspace.attempts
        if self._originals(scripts_run(trial).difference(*map(scripts_run, usual))):
            return True
        if any(hidden & self._originals(read_as_commands(each)) for each in usual):
            return False  # They may have defined the command.
        if not (missing := _missing_commands(trial)):
            return error.status == _NO_SUCH_COMMAND or bool(_NO_TOOL.search(error.log))
        built = {path.name for each in usual for path in paths_of(each.accesses, Use.WRITTEN)}
        hidden_names = {path.name for path in hidden}
        return bool(missing.difference(built, hidden_names, *map(_missing_commands, usual)))
