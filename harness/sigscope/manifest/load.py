"""Reads a manifest, and the files that it extends."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from sigscope.errors import SigscopeError
from sigscope.files import read_text
from sigscope.manifest.model import Manifest

FILE_NAME = "sigscope.toml"
MAX_MIB = 1
MAX_EXTENDS_DEPTH = 16


@dataclass(frozen=True)
class Document:
    path: Path
    root: Path
    """The folder that its paths start from."""
    manifest: Manifest


def read_document(path: Path) -> Document:
    text = read_text(path, what="manifest", max_mib=MAX_MIB)
    try:
        manifest = Manifest.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise SigscopeError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise SigscopeError(f"{path}: {key}: {first['msg']}.") from None
    return Document(path, (path.parent / manifest.root).resolve(), manifest)


def load(path: Path) -> tuple[Document, ...]:
    """The manifest's documents, each once and after those that it extends. Its own is last."""
    documents: dict[Path, Document] = {}

    def visit(current: Path, depth: int) -> None:
        if depth > MAX_EXTENDS_DEPTH:
            raise SigscopeError(
                f"{path}: `extends` nests over {MAX_EXTENDS_DEPTH} deep. Look for a cycle."
            )
        if current not in documents:
            document = read_document(current)
            for parent in document.manifest.extends:
                visit((current.parent / parent).resolve(), depth + 1)
            documents[current] = document

    visit(path.resolve(), 0)
    return tuple(documents.values())
