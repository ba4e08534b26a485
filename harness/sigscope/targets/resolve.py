"""Turns the words on a command line into targets."""

from collections.abc import Iterable
from pathlib import Path

from sigscope.errors import SigscopeError, suggestion
from sigscope.manifest.load import FILE_NAME, Document, load
from sigscope.manifest.model import Manifest
from sigscope.targets import catalog, kernels
from sigscope.targets.target import Target, targets_of


def _from_path(path: Path) -> list[Target]:
    if not path.is_dir():
        return targets_of(load(path))
    if (path / FILE_NAME).is_file():
        return targets_of(load(path / FILE_NAME))
    if not (path / "api.h").is_file():
        raise SigscopeError(f"{path} has neither {FILE_NAME} nor api.h. See docs/manifest.md.")
    manifest = Manifest(sources=["*.c", "*.S", "*.s"], include_dirs=["."])
    return targets_of((Document(path / FILE_NAME, path.resolve(), manifest),))


def resolve_word(word: str) -> list[Target]:
    """A built-in id wins over a path of the same name; `./NAME` says that the path is meant."""
    if found := catalog.select(word.lower(), catalog.candidates_for(word.lower())):
        return found
    if kernels.is_source_file(Path(word)):
        return [kernels.from_source_file(Path(word))]
    if word and Path(word).exists():
        return list(map(kernels.with_support, _from_path(Path(word))))
    ids = [name for target in catalog.builtin_targets() for name in (target.id, target.name)]
    raise SigscopeError(
        f"{word!r} is neither a built-in target nor a path.{suggestion(word, ids)} "
        "`sigscope list` shows the built-in ones."
    )


def resolve(words: Iterable[str]) -> list[Target]:
    """The targets that the words name, in order, each once."""
    found = (target for word in words for target in resolve_word(word))
    return list({(target.id, target.documents[-1].path): target for target in found}.values())


def resolve_one(word: str) -> Target:
    targets = resolve_word(word)
    if len(targets) > 1:
        some = ", ".join(target.id for target in targets[:4])
        raise SigscopeError(f"{word} names {len(targets)} targets ({some}…). Name just one.")
    return targets[0]
