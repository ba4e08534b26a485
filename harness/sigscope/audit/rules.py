"""A target's declassification rules, as the engines and their runners need them."""

import functools
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from sigscope.audit.survey import Span
from sigscope.builders.artifact import Artifact
from sigscope.builders.debug_info import CompiledFunction, FunctionCopy, find_function
from sigscope.builders.locations import shown_path
from sigscope.builders.variables import CompiledVariable, find_variable
from sigscope.host import paths
from sigscope.host.store import digest
from sigscope.model.case import Case
from sigscope.model.errors import SigscopeError
from sigscope.model.interface import Operation
from sigscope.model.interfaces import kernel
from sigscope.model.results.audit import Declassification
from sigscope.platforms import wire
from sigscope.targets.manifest.audit import (
    AllowLine,
    FunctionRule,
    PublicArgument,
    PublicKeyPart,
    PublicRandom,
    PublicVariable,
    Rule,
    SkipOperation,
)

Kind = TypeVar("Kind", bound=Rule)

# These mirror harness/runner/audit/rules.h.
_ANY = _SET_UP = 2**64 - 1
_MOMENTS = ("entry", "return", "result")


class Rules:
    """Rules go by their index, here and in the runner's "fired" events."""

    def __init__(self, artifact: Artifact, public_copies: Sequence[Span] = ()) -> None:
        self._artifact, self._interface, self._copies = artifact, artifact.interface, public_copies
        placed = [
            (self._migrated(rule), each.root)
            for each in artifact.plan.recipe.layers
            if each.layer.audit
            for rule in each.layer.audit.rules
        ]
        self._rules = [rule for rule, _ in placed]
        self._ids = [
            digest(_portable(root), rule.what, *getattr(rule, "callers", ()))[:12]
            for rule, root in placed
        ]
        for _, rule in self.of_kind(PublicKeyPart):
            self._require_inside_key(rule)

    def _migrated(self, rule: Rule) -> Rule:
        renamed = kernel.CURRENT_NAME_OF_OPERATION if self._artifact.plan.recipe.is_kernel else {}
        op = getattr(rule, "op", None)
        return rule.model_copy(update={"op": renamed[op]}) if op in renamed else rule

    def _require_inside_key(self, rule: PublicKeyPart) -> None:
        if not (key := self._interface.key):
            return
        buffer = self._interface.buffers[key]
        if rule.range[1] > (size := buffer.capacity(self._artifact.extents(0))):
            raise SigscopeError(
                f"the rule for {rule.what} reaches past the {buffer.title}'s {size} bytes. "
                "Correct its `range`."
            )

    def of_kind(
        self, kind: type[Kind], operation: Operation | None = None
    ) -> list[tuple[int, Kind]]:
        return [
            (index, rule)
            for index, rule in enumerate(self._rules)
            if isinstance(rule, kind) and (operation is None or self._applies(rule, operation))
        ]

    def _applies(self, rule: Rule, operation: Operation) -> bool:
        if isinstance(rule, PublicKeyPart):
            return self._interface.key in operation.inputs
        return getattr(rule, "op", None) in (None, operation.name)

    def _is_astray(self, rule: Rule) -> bool:
        """It is for an operation or a key that this target lacks."""
        return not any(self._applies(rule, each) for each in self._interface.operations)

    @property
    def public_key_parts(self) -> list[Span]:
        return sorted([*self._copies, *(rule.range for _, rule in self.of_kind(PublicKeyPart))])

    def secret_parts(self, name: str, message_bytes: int) -> list[Span]:
        """Of a secret buffer."""
        size = self._interface.buffers[name].capacity(self._artifact.extents(message_bytes))
        return _uncovered(size, self.public_key_parts if name == self._interface.key else [])

    def leaves_a_draw_secret(self, operation: Operation, sizes: Sequence[int]) -> bool:
        rules = [rule for _, rule in self.of_kind(PublicRandom, operation)]
        return any(
            _uncovered(
                size, [rule.range or (0, size) for rule in rules if rule.call in (None, call)]
            )
            for call, size in enumerate(sizes, 1)
        )

    @functools.cached_property
    def functions(self) -> dict[int, CompiledFunction]:
        """Where the compiler put each rule's function."""
        return {
            index: find_function(self._artifact.code_paths, rule.function)
            for index, rule in self.of_kind(FunctionRule)
        }

    @functools.cached_property
    def variables(self) -> dict[int, CompiledVariable]:
        binaries = self._artifact.code_paths
        return {
            index: find_variable(binaries, rule.function, rule.variable, rule.text, rule.bytes)
            for index, rule in self.of_kind(PublicVariable)
        }

    def message_lengths(self, longest: int) -> Span:
        """The shortest and the longest that the target takes."""
        layers = (each.layer.audit for each in reversed(self._artifact.plan.recipe.layers))
        stated = (each.message_lengths for each in layers if each and each.message_lengths)
        first, last = next(stated, (0, longest))
        return first, min(last, longest)

    def probe_arguments(self, case: Case) -> dict[str, list[str]]:
        """For sgs_rules_open()."""
        interface = self._interface
        used = (name for each in case.operations for name in each.inputs + each.outputs)
        tables: dict[str, list[Sequence[object]]] = {
            "secret_part": [
                (wire.number_of(interface, name), *part)
                for name in interface.secrets(tuple(dict.fromkeys(used)))
                for part in self.secret_parts(name, case.message_bytes)
            ],
        }
        for operation in dict.fromkeys(case.operations):
            for name, (index, *row) in self._rows(operation):
                rows_of_kind = tables.setdefault(name, [])
                rows_of_kind.append((index, interface.operations.index(operation), *row))
                if operation == case.operation and not getattr(self._rules[index], "op", None):
                    rows_of_kind.append((index, _SET_UP, *row))
        rows = {name: [",".join(map(str, row)) for row in each] for name, each in tables.items()}
        rows["has_preparation"] = ["1"] if self._artifact.plan.recipe.preparation else []
        return rows | {"code_file": list(map(str, self._artifact.code_paths))}

    def _rows(self, operation: Operation) -> Iterator[tuple[str, Sequence[int]]]:
        for index, rule in self.of_kind(PublicRandom, operation):
            yield "public_random", (index, rule.call or _ANY, *(rule.range or (0, _ANY)))
        yield from (("hook", row) for row in self._hooks(operation))
        for index, _ in self.of_kind(PublicVariable, operation):
            for site in self.variables[index].sites:
                base = _ANY if site.register is None else site.register
                place = (int(site.where), base, site.offset % 2**64, site.size)
                yield "variable", (index, site.file, site.address, *place)

    def hooked_entries(self, operation: Operation) -> list[FunctionCopy]:
        rules = self.of_kind(FunctionRule, operation)
        return [entry for index, _ in rules for entry in self.functions[index].entries]

    def _hooks(self, operation: Operation) -> Iterator[tuple[int, ...]]:
        for index, rule in self.of_kind(FunctionRule, operation):
            for entry in self.functions[index].entries:
                place = (index, entry.file, entry.address)
                if not isinstance(rule, PublicArgument):
                    yield *place, _MOMENTS.index("result"), 0, 0, entry.result_registers, _ANY
                elif slots := _slots(rule, entry):
                    moment = _MOMENTS.index(rule.when)
                    yield *place, moment, slots[0], rule.offset, rule.bytes or 0, slots[1]

    def escapes(self, index: int) -> bool:
        """Whether some calls of this rule's function cannot be hooked."""
        rule = self._rules[index]
        if isinstance(rule, PublicVariable):
            return self.variables[index].is_lost
        if not isinstance(rule, FunctionRule):
            return False
        function = self.functions[index]
        reshaped = isinstance(rule, PublicArgument) and not all(
            _slots(rule, entry) for entry in function.entries
        )
        return function.inlined or reshaped

    def line_rules(self, operation: Operation) -> dict[str, AllowLine]:
        """By the ids that their declassifications have."""
        return {self._ids[index]: rule for index, rule in self.of_kind(AllowLine, operation)}

    def listed(
        self, operation: Operation, fired: Collection[int], kinds: tuple[type[Rule], ...] = (Rule,)
    ) -> list[Declassification]:
        """For the evidence, once the operation has run to its end."""
        key = self._interface.key
        copies = [
            Declassification(
                source="automatic",
                what=f"{key}[{start}:{end}]",
                reason="it is a copy of part of the public key",
            )
            for start, end in (self._copies if key in operation.inputs else ())
        ]
        own = [
            self.entry(index, fired=index in fired or isinstance(rule, PublicKeyPart))
            for index, rule in self.of_kind(Rule, operation)
            if isinstance(rule, kinds) and not isinstance(rule, SkipOperation)
        ]
        # Listed as never fired, which is an error unless another target of the audit uses them.
        astray = (index for index, rule in self.of_kind(Rule) if self._is_astray(rule))
        return copies + own + [self.entry(index, fired=False) for index in astray]

    def entry(self, index: int, *, fired: bool) -> Declassification:
        rule = self._rules[index]
        return Declassification(
            source="manifest",
            what=rule.what,
            reason=rule.reason,
            rule=self._ids[index],
            fired=fired,
            inlined=self.escapes(index),
        )


def _uncovered(size: int, covered: Sequence[Span]) -> list[Span]:
    spans, reached = [], 0
    for start, end in (*sorted(covered), (size, size)):
        if min(start, size) > reached:
            spans.append((reached, min(start, size)))
        reached = max(reached, end)
    return spans


def _slots(rule: PublicArgument, entry: FunctionCopy) -> tuple[int, int] | None:
    """Where this copy of the function gets the pointer and the length, if it still gets them."""
    pointer = entry.slot_of(rule.argument)
    length = entry.slot_of(rule.bytes_argument) if rule.bytes_argument else _ANY
    return None if pointer is None or length is None else (pointer, length)


def _portable(root: Path) -> str:
    """The same on every machine that runs a shard."""
    inside = root.is_relative_to(paths.IMPL)
    return str(root.relative_to(paths.IMPL)) if inside else shown_path(root)
