"""Turns the words on a command line into targets."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sigscope.host import git
from sigscope.model import interfaces
from sigscope.model.errors import SigscopeError, suggestion
from sigscope.model.units import some
from sigscope.targets import catalog, kernels, pqm4
from sigscope.targets.finding import (
    SOURCE_SUFFIXES,
    code_of,
    in_any_case,
    is_build_folder,
    matching,
    seems_to_define,
    sources_in,
)
from sigscope.targets.layout import API_HEADER
from sigscope.targets.manifest.load import FILE_NAME, ManifestFile, load
from sigscope.targets.manifest.model import Manifest
from sigscope.targets.own_build import DATABASE, tools_in
from sigscope.targets.target import Target, family_members, targets_of

_DEEPEST_IMPLEMENTATION = 4
_ELF_MAGIC = b"\x7fELF"
_ARCHIVE_MAGICS = (b"!<ar", b"!<th")


def _is_binary(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (_ELF_MAGIC, *_ARCHIVE_MAGICS)


def _prebuilt(path: Path) -> list[Target]:
    """A manifest beside the library speaks for it, if its `prebuilt` names it."""
    folder = path.parent.resolve()
    manifest_path = in_any_case(folder / FILE_NAME)
    described = [
        target
        for target in (targets_of(load(manifest_path)) if manifest_path.is_file() else [])
        if any(
            found.resolve() == path.resolve()
            for placed in target.layers()
            for pattern in placed.layer.prebuilt
            for found in matching(placed.root, pattern)
        )
    ]
    name = path.name.partition(".so")[0].removesuffix(".a") or path.name
    manifest = Manifest.model_construct(name=name, prebuilt=[glob.escape(path.name)])
    return described or targets_of((ManifestFile(folder / path.name, folder, manifest),))


def automatic_import(folder: Path) -> Target:
    """The folder as it is with no manifest."""
    return targets_of((ManifestFile(folder / FILE_NAME, folder, Manifest()),))[0]


def _holds_a_scheme(folder: Path) -> bool:
    """Whatever its header is called."""
    codes = list(map(code_of, sources_in(folder)))
    if codes and (folder / API_HEADER).is_file():
        return True
    spelt = rf"\w*(?:{'|'.join(interfaces.first_functions())})"
    return any(seems_to_define(code, name) for code in codes for name in re.findall(spelt, code))


def implementations(folder: Path, depth: int = _DEEPEST_IMPLEMENTATION) -> Iterator[Path]:
    """A scheme's folder in PQClean, SUPERCOP or a NIST package has a folder for each."""
    for child in filter(Path.is_dir, sorted(folder.glob("[!.]*"))):
        if is_build_folder(child):
            continue
        if in_any_case(child / FILE_NAME).is_file() or _holds_a_scheme(child):
            yield child
            continue
        below = list(implementations(child, depth - 1)) if depth > 1 else []
        is_library = any(map(_is_binary, child.glob("*.so"))) and depth == _DEEPEST_IMPLEMENTATION
        if builds_them(child, below) if below else is_library:
            yield child
        else:
            yield from below


def builds_them(folder: Path, below: Sequence[Path]) -> bool:
    """Whether the folder's own build is the one that says how to compile those below it."""
    has_its_own = (
        in_any_case(each / FILE_NAME).is_file() or {"make", "cargo"} & set(tools_in(each))
        for each in below
    )
    return bool(tools_in(folder)) and not (below and all(has_its_own))


def _in_folder(folder: Path) -> list[Target]:
    if (manifest := in_any_case(folder / FILE_NAME)).is_file():
        return targets_of(load(manifest))
    if _holds_a_scheme(folder):
        return [automatic_import(folder)]
    below = list(implementations(folder))
    if builds_them(folder, below):
        return [automatic_import(folder)]
    libraries = {path.resolve(): path for path in folder.glob("*.so") if _is_binary(path)}
    # A library beside sources may be of any older version of them.
    if libraries and not sources_in(folder) and not any(map(_holds_a_scheme, below)):
        return [target for path in sorted(libraries.values()) for target in _prebuilt(path)]
    found = [_named_from(folder, target) for each in below for target in _in_folder(each)]
    return found or ([automatic_import(folder)] if (folder / API_HEADER).is_file() else [])


def _named_from(folder: Path, target: Target) -> Target:
    """avx2/src says more than src."""
    is_deep = folder in target.root.parents[1:] and target.id == target.root.name
    return replace(target, name=str(target.root.relative_to(folder))) if is_deep else target


def _from_database(path: Path) -> list[Target]:
    """It lies at the top of its project, or in a build folder there."""
    folder = path.parent.resolve()
    root = folder.parent if is_build_folder(folder) or folder.name == "build" else folder
    manifest = Manifest.model_construct(compile_commands=str(folder / path.name))
    return targets_of((ManifestFile(folder / path.name, root, manifest),))


def _from_path(path: Path) -> list[Target]:
    if kernels.is_source_file(path):
        return [kernels.from_source_file(path)]
    if path.name == DATABASE:
        return _from_database(path)
    if path.is_dir():
        found = _in_folder(pqm4.real_path(path))
        if found:
            return found
        raise SigscopeError(
            f"{path} has neither {FILE_NAME} nor {API_HEADER}, and no build. Name the folder "
            f"that has, or draft a manifest with `sigscope init {path}`."
        )
    if _is_binary(path):
        return _prebuilt(path)
    if path.suffix in (*SOURCE_SUFFIXES, ".h"):
        raise SigscopeError(
            f"{path} is a source file. Name its folder instead, or describe one of its functions "
            "under [functions.NAME] in a manifest."
        )
    if path.suffix in (".so", ".dll", ".dylib"):
        raise SigscopeError(f"{path} is no Linux shared library. Build it again for Linux.")
    return targets_of(load(path))


def _is_named(target: Target, pattern: str) -> bool:
    variant = target.variant or "default"
    names = (target.name, variant, f"{target.name}/{variant}")
    return any(catalog.matches(name, pattern) for name in names)


def _choose(path: str, targets: list[Target], pattern: str) -> list[Target]:
    """By id, by set, by variant, by function, or as a member of a family."""
    whole, _, function = pattern.rpartition(":")
    calls = [each for each in targets if each.function and catalog.matches(each.function, function)]
    if whole:
        found = [each for each in calls if _is_named(each, whole)]
    else:
        members = family_members(targets[0].documents, pattern.partition("/")[0])
        schemes = catalog.select(pattern, [each for each in targets if not each.function])
        found = (
            (schemes + calls)
            or [each for each in targets if _is_named(each, pattern)]
            or catalog.select(pattern, list(members))
        )
    if found:
        return found
    ids = [target.id for target in targets]
    names = [*ids, *(name for each in targets for name in (each.variant, each.function) if name)]
    raise SigscopeError(
        f"{path} has no target {pattern!r}.{suggestion(pattern, names)} It has: {some(ids)}."
    )


def _split_choice(word: str) -> tuple[str, str] | None:
    """PATH, PATH:NAME or PATH:NAME:FUNCTION as the path, which exists, and the rest."""
    path = word.rpartition(":")[0]
    # Path.exists raises for a name that is too long.
    start = next(filter(os.path.exists, (word, path, path.rpartition(":")[0])), None)
    return (start, word[len(start) + 1 :]) if start else None


def _chosen(shown: str, path: Path, pattern: str) -> list[Target]:
    return _choose(shown, _from_path(path), pattern) if pattern else _from_path(path)


def split_revision(word: str) -> tuple[str, str] | None:
    """PATH@REVISION as its two parts. Either may hold an @ of its own."""
    places = (at for at, letter in enumerate(word[:-1]) if letter == "@")
    found = next((at for at in places if _split_choice(word[:at])), None)
    return (word[:found], word[found + 1 :]) if found and not os.path.exists(word) else None  # noqa: PTH110


def _at_revisions(word: str, text: str) -> list[Target]:
    """The targets of a path as they were at a git revision, or at each of a range."""
    split = _split_choice(word) or (word, "")
    path = Path(split[0]).resolve()
    top, found = git.top_of(path if path.is_dir() else path.parent), list[Target]()
    for name, revision in git.revisions_named(top, text).items():
        if not (then := git.files_at(top, revision) / path.relative_to(top)).exists():
            raise SigscopeError(f"{split[0]} is not in the revision {name}. Name one that has it.")
        try:
            targets = _chosen(split[0], then, split[1])
        except SigscopeError as error:
            raise SigscopeError(f"at {name}: {str(error).replace(str(then), split[0])}") from None
        found += (replace(each, scanned={"revision": name}, revision=revision) for each in targets)
    return found


def resolve_word(word: str) -> list[Target]:
    """A built-in id wins over a path of the same name; `./NAME` says that the path is meant.

    PATH:NAME and PATH:NAME:FUNCTION pick among the targets of a path, and any of them may end in
    @REVISION.
    """
    if not word.startswith(("/", ".")):
        candidates = catalog.candidates_for(word.lower())
        if found := catalog.select(word, candidates):
            return found
    if os.path.exists(word):  # noqa: PTH110
        return _from_path(Path(word))
    if split := split_revision(word):
        return _at_revisions(*split)
    if split := _split_choice(word):
        return _chosen(split[0], Path(split[0]), split[1])
    path = word.rpartition(":")[0]
    if word.startswith(("/", "./", "../")):
        raise SigscopeError(f"there is no file or folder {path or word}. Check the path.")
    ids = [name for target in catalog.builtin_targets() for name in (target.id, target.name)]
    raise SigscopeError(
        f"{word!r} is neither a built-in target nor a path.{suggestion(word, ids)} "
        "`sigscope list` shows the built-in ones."
    )


def _place(target: Target) -> Path:
    return target.documents[-1].path


def _qualifiers(places: Sequence[Path]) -> dict[Path, str]:
    """For each path, the parts that tell it from the others."""
    parts = [(place.parent if place.name == FILE_NAME else place).parts for place in places]
    if len(set(parts)) < len(parts) or min(map(len, parts)) < 2:
        return {place: str(place).lstrip("/") for place in places}
    while min(map(len, parts)) > 2 and len({each[-1] for each in parts}) == 1:
        parts = [each[:-1] for each in parts]
    while min(map(len, parts)) > 1 and len({each[0] for each in parts}) == 1:
        parts = [each[1:] for each in parts]
    return {place: "/".join(each) for place, each in zip(places, parts, strict=True)}


def distinguish(targets: Sequence[Target]) -> list[Target]:
    """The same targets, renamed where two places gave one id: old/clean and new/clean."""
    places_of_id: dict[str, dict[Path, None]] = {}
    for target in targets:
        places_of_id.setdefault(target.id, {})[_place(target)] = None
    renamed = []
    for target in targets:
        places = list(places_of_id[target.id])
        if len(places) == 1 or target.builtin:
            renamed.append(target)
            continue
        outside = [_place(each) for each in targets if each.id == target.id and not each.builtin]
        alone = len(set(outside)) == 1
        qualifier = "." if alone else _qualifiers(list(dict.fromkeys(outside)))[_place(target)]
        renamed.append(replace(target, name=f"{qualifier}/{target.name}"))
    return renamed


def resolve(words: Iterable[str]) -> list[Target]:
    """The targets that the words name, in order, each once and with an id of its own."""
    found = (target for word in words for target in resolve_word(word))
    return distinguish(list({(target.id, _place(target)): target for target in found}.values()))


def resolve_one(word: str) -> Target:
    targets = resolve_word(word)
    if len(targets) > 1:
        ids = [target.id for target in targets]
        example = f", as in {word}:{ids[0]}" if os.path.exists(word) else ""  # noqa: PTH110
        raise SigscopeError(
            f"{word} names {len(targets)} targets ({some(ids)}). Name just one{example}."
        )
    return targets[0]
