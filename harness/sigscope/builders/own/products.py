"""Traces the libraries and programs of a build back to the files that were compiled for them."""

import contextlib
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sigscope.builders import archives
from sigscope.builders.cache import inputs_of
from sigscope.builders.compile import BuildError, compile_unit
from sigscope.builders.compiler import Compiler
from sigscope.builders.elf import is_shared_library
from sigscope.builders.own.command_line import CommandLine
from sigscope.builders.own.workspace import Workspace
from sigscope.builders.symbols import symbols_of
from sigscope.host.store import cached_files, file_digest
from sigscope.model import interfaces
from sigscope.targets.finding import code_of, normal
from sigscope.targets.units import Unit


@dataclass(frozen=True)
class Product:
    path: Path
    is_library: bool = True
    units: tuple[Unit, ...] = ()
    members: tuple[Unit, ...] = ()
    """From archives, so linked only as far as they are called."""
    binaries: tuple[Path, ...] = ()
    """What did not pass through our compiler."""
    libraries: tuple[str, ...] = ()
    linker_flags: tuple[str, ...] = ()

    @property
    def all_units(self) -> tuple[Unit, ...]:
        return self.units + self.members

    def __add__(self, part: "Product") -> "Product":
        return replace(
            self,
            units=self.units + part.units,
            members=self.members + part.members,
            binaries=self.binaries + part.binaries,
            libraries=self.libraries + part.libraries,
            linker_flags=self.linker_flags + part.linker_flags,
        )


class Ledger:
    """An object is known by its content, whatever copied, renamed or archived it."""

    def __init__(self, compiler: Compiler) -> None:
        self.objects: dict[Unit, Path] = {}
        self.outputs: dict[Unit, Path] = {}
        """Where the build wanted each object."""
        self.links: dict[Path, Product] = {}
        self.failures: dict[Path, str] = {}
        """What the compiler said of each source that it refused."""
        self._compiler = compiler
        self._versions: dict[Unit, set[Path]] = {}
        self._read: dict[Unit, set[tuple[Path, str | None]]] = {}
        self._generated: dict[Path, bytes] = {}
        self._units: dict[bytes, Unit] = {}

    def add_object(self, unit: Unit, made: Path) -> None:
        self.objects[unit] = made
        self._units[hashlib.sha256(made.read_bytes()).digest()] = unit

    def add_inputs(self, unit: Unit, made: Path, workspace: Workspace) -> None:
        """Notes what the unit read where the build may change it."""
        inputs = [path for path in inputs_of(made) if path.is_relative_to(workspace.folder)]
        generated = (p for p in inputs if not workspace.is_the_users(normal(p)) and p.is_file())
        self._generated.update((path, path.read_bytes()) for path in generated)
        self._read.setdefault(unit, set()).update((path, file_digest(path)) for path in inputs)
        self._versions.setdefault(unit, set()).add(made)

    def put_back_inputs(self, unit: Unit) -> None:
        """Make deletes the intermediate files that it generated, and we compile them again."""
        for path, _ in self._read.get(unit, ()):
            if path in self._generated and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._generated[path])

    def changed_input(self, unit: Unit) -> Path | None:
        """A file because of which the unit no longer compiles to what the build got."""
        changed = [path for path, then in self._read.get(unit, ()) if file_digest(path) != then]
        with contextlib.suppress(BuildError):
            if not changed or self._versions[unit] == {compile_unit(self._compiler, unit)}:
                return None
        return min(changed)

    def name_object(self, made: Path, output: Path) -> None:
        if unit := self._unit_of(made.read_bytes()):
            self.outputs[unit] = output

    def defined_by(self, unit: Unit) -> frozenset[str]:
        made = [self.objects[unit]] if unit in self.objects else []
        return symbols_of(self._compiler, *made).defined

    def _unit_of(self, content: bytes) -> Unit | None:
        return self._units.get(hashlib.sha256(content).digest())

    @staticmethod
    def library_candidates(line: CommandLine, *names: str) -> Iterator[Path]:
        for name in names or line.libraries:
            files = [name[1:]] if name.startswith(":") else [f"lib{name}.so", f"lib{name}.a"]
            yield from (folder / file for folder in line.library_dirs for file in files)

    def add_link(self, line: CommandLine, objects: Sequence[Path], output: Path) -> bool:
        """Whether it is of a scheme, as against a probe or a tool that the build needs."""
        product = Product(output, line.is_shared, linker_flags=tuple(line.linker_flags))
        for path in filter(Path.is_file, (*objects, *line.inputs.values())):
            product += self.trace(path)
        for name in line.libraries:
            found = next(filter(Path.is_file, self.library_candidates(line, name)), None)
            product += self.trace(found) if found else Product(output, libraries=(name,))
        self.links[output.resolve()] = product
        codes = (code_of(unit.source) for unit in product.all_units)
        return any(name in code for code in codes for name in interfaces.first_functions())

    def trace(self, path: Path) -> Product:
        if linked := self.links.get(path.resolve()):
            return linked
        if not archives.is_archive(path):
            content = path.read_bytes()
            if unit := self._unit_of(content):
                return Product(path, units=(unit,))
            is_code = is_shared_library(path) or (content[:4] == b"\x7fELF" and content[16] == 1)
            is_empty = len(content) < 2048 and not symbols_of(self._compiler, path).defined
            return Product(path, binaries=(path,) if is_code and not is_empty else ())
        found = [
            (name, content, self._unit_of(content)) for name, content in archives.members(path)
        ]
        units = tuple(unit for _, _, unit in found if unit)
        if not units:
            return Product(path, binaries=(path,))
        product = Product(path, members=units)
        for name, content, unit in found:
            if not unit:
                product += self.trace(cached_files({name: content}) / name)
        return product
