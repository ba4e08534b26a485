"""From machine code to the rule of each instruction."""

import functools
import importlib
import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from sigscope.model.cores import Core
from sigscope.platforms.emulator.tracking import neon, pcode, selections, thumb
from sigscope.platforms.emulator.tracking.decoded import Decoded
from sigscope.platforms.emulator.tracking.effects import Effects, NoRule
from sigscope.platforms.emulator.tracking.graph import IT_SLOT, Node, Opcode, Program, step
from sigscope.platforms.emulator.tracking.registers import CONDITION_FLAGS, language_of
from sigscope.platforms.emulator.tracking.timing import VARIABLE_TIME, Steered
from sigscope.platforms.emulator.tracking.undefined import is_undefined

_RULE_HEAD = struct.Struct("=II")
_LONGEST_INSTRUCTION = 4


class Repair(Enum):
    """What is added to a mnemonic's P-code to make it sound, from the least to the most."""

    NONE = "exact"
    FLAGS = "flags"
    """Any input may reach the carry, and any that bears on them the other flags that it writes."""
    MIXED = "mixed"
    """Any input may reach any bit of any output."""
    COARSE = "coarse"
    """So may every register that it names, and the flags."""


class _Rule(NamedTuple):
    instruction: Decoded
    steps: list[bytes]
    may_jump: bool


def cleared_file(core: Core) -> Path:
    """A line for each mnemonic: its name, its repair, and encodings to test it with."""
    return Path(__file__).with_name("cleared") / f"{core.instruction_set}.txt"


def cleared_rows(core: Core) -> list[list[str]]:
    lines = cleared_file(core).read_text().splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def _uncovered(instruction: Decoded) -> list[bytes]:
    name = instruction.mnemonic or instruction.code.hex()
    return [step(Opcode.UNCOVERED, number=int.from_bytes(name.encode()[:8], "little"))]


class Lifter:
    def __init__(self, core: Core, repairs: Mapping[str, Repair]) -> None:
        """An instruction whose mnemonic is not among `repairs` gets no rule."""
        self._core, self._repairs = core, repairs
        self._language, self._timing = language_of(core.instruction_set), VARIABLE_TIME[core.name]
        pypcode = importlib.import_module("pypcode")
        self._errors = (pypcode.BadDataError, pypcode.UnimplError, pypcode.LowlevelError)
        self._known: dict[bytes, _Rule] = {}

    def _size(self, code: bytes) -> int:
        if self._core.instruction_set == "thumb":
            return 4 if code[1] >= 0xE8 else 2
        return 2 if self._core.instruction_set == "riscv" and code[0] & 3 != 3 else 4

    def decode(self, address: int, code: bytes) -> Decoded:
        code = code[: self._size(code)]
        is_thumb = self._core.instruction_set == "thumb"
        if is_thumb and ((name := thumb.own_mnemonic(code)) or thumb.changes_decoding(code)):
            return Decoded(address, code, name or "")
        try:
            (found,) = self._language.context.disassemble(code, address, 0, 0, 1).instructions
        except (*self._errors, ValueError, IndexError):
            return Decoded(address, code, "")
        mnemonic = found.mnem.lower().removesuffix(".w")
        text = f"{mnemonic} {found.body}"
        if found.length != len(code) or is_undefined(self._core.instruction_set, code, text):
            return Decoded(address, code, "")
        return Decoded(address, code, mnemonic, found.body)

    def _named_shadows(self, effects: Effects, instruction: Decoded) -> Iterator[Node]:
        for word in re.findall(r"[a-z]\w*", instruction.operands):
            for cell in self._language.cells_of(re.sub(r"^v(?=\d)", "q", word)):
                yield effects.before(cell).shadow

    def _repair(self, effects: Effects, instruction: Decoded, repair: Repair) -> None:
        flags = [cell for name in CONDITION_FLAGS for cell in self._language.cells_of(name)]
        if repair == Repair.COARSE:
            effects.inputs.update(self._named_shadows(effects, instruction))
            kept = [*effects.written, *(cell for cell in self._language.cells if cell.size == 1)]
            effects.inputs.update(effects.before(cell).shadow for cell in kept)
        cause, outputs = effects.graph.union(sorted(effects.inputs)), effects.written
        if repair == Repair.COARSE and effects.jumps:
            effects.branches = cause
        if any(cell in flags for cell in outputs):
            outputs += self._language.cells_of("CY")
        outputs += thumb.unlisted_flags(self._language, instruction.mnemonic)
        # Thumb's P-code reads the carry for each `ands`, and follows it where it bears on a result.
        passing = flags if self._core.instruction_set == "thumb" else []
        operands = effects.inputs - {effects.before(cell).shadow for cell in passing}
        for cell in outputs:
            if cell.name == "Q":  # It stays set, which P-code forgets.
                effects.taint(cell, effects.before(cell).shadow)
            if repair == Repair.FLAGS and cell.name in ("NG", "ZR"):
                effects.taint(cell, effects.graph.union(sorted(operands)))
            elif repair != Repair.FLAGS or cell.size == 1:
                effects.taint(cell, cause)

    def _effects(self, instruction: Decoded) -> Effects:
        """Raises NoRule."""
        repair = self._repairs.get(instruction.mnemonic)
        if repair is None:
            raise NoRule
        effects, address, code = Effects(self._language), instruction.address, instruction.code
        if self._core.instruction_set == "thumb" and thumb.own_mnemonic(code):
            thumb.move_floats(effects, code)
            return effects
        if neon.follow_bitwise(effects, instruction.mnemonic, instruction.operands):
            return effects
        try:
            ops = self._language.context.translate(code, address, 0, 0, 1).ops
        except (*self._errors, IndexError):
            raise NoRule from None
        pcode.follow(effects, ops, address + len(code))
        if repair != Repair.NONE:
            self._repair(effects, instruction, repair)
        return effects

    def _checks(self, effects: Effects, instruction: Decoded) -> Program:
        program = Program(effects.graph)
        # The address goes first, so that the tracker sees which entry of a jump table is read.
        program.check(effects.addresses, Steered.ADDRESS)
        program.check(effects.branches, Steered.BRANCH)
        if kind := self._timing.kind_of(instruction.mnemonic):
            named = self._named_shadows(effects, instruction) if kind == Steered.ADDRESS else ()
            program.check(effects.graph.union((*sorted(effects.inputs), *named)), kind)
        return program

    def _finished(self, program: Program, effects: Effects, extra: dict[int, Node]) -> list[bytes]:
        program.commit(effects.stores, effects.shadows() | extra)
        return program.steps + [step(Opcode.CALL)] * effects.calls

    def _plain(self, instruction: Decoded) -> _Rule:
        try:
            effects = self._effects(instruction)
        except NoRule:
            return _Rule(instruction, _uncovered(instruction), may_jump=True)
        steps = self._finished(self._checks(effects, instruction), effects, {})
        rule = _Rule(instruction, steps, effects.jumps)
        if not (
            effects.touches_memory and re.search(r"\bpc\b|0x[0-9a-f]{7}", instruction.operands)
        ):
            self._known[instruction.code] = rule
        return rule

    def _conditional(self, instruction: Decoded) -> Effects:
        effects = self._effects(instruction)
        if len(instruction.code) == 2 and instruction.mnemonic not in thumb.COMPARISONS:
            for name in CONDITION_FLAGS:  # In an IT block, it leaves them alone.
                effects.state.pop(self._language.cells_of(name)[0], None)
        return effects

    def _decide(
        self,
        effects: Effects,
        program: Program,
        flags: Sequence[str],
        group: Sequence[Decoded],
        earlier: Sequence[Decoded] = (),
    ) -> Node:
        """The first of the group decides for the rest. A skipped instruction is never seen, so all
        that they may write is tainted now."""
        cells = (cell for name in flags for cell in self._language.cells_of(name))
        secret = effects.graph.union(effects.now(cell).shadow for cell in cells)
        rest = [self._conditional(each) for each in group[1:]]
        is_slow = any(thumb.takes_longer(each.mnemonic) for each in group[1:])
        if is_slow or any(each.touches_memory or each.jumps for each in rest):
            program.check(secret, Steered.BRANCH)
        else:
            selections.add_it_block(program, effects, secret, group, earlier)
        for cell in (cell for each in rest for cell in each.written):
            effects.taint(cell, secret)
        return secret

    def _it_block(
        self, group: Sequence[Decoded], earlier: Sequence[Decoded]
    ) -> Iterator[list[bytes]]:
        it, *block = group
        flags, effects = thumb.flags_of_condition(it.code[0] >> 4), Effects(self._language)
        program = Program(effects.graph)
        decided = self._decide(effects, program, flags, group, earlier)
        yield self._finished(program, effects, {IT_SLOT: decided})
        for done, instruction in enumerate(block, 1):
            effects = self._conditional(instruction)
            program, secret = self._checks(effects, instruction), effects.graph.slot(IT_SLOT, 1)
            for cell in effects.written:
                effects.taint(cell, secret)
            if block[done:] and any(cell.name in flags for cell in effects.written):
                anew = self._decide(effects, program, flags, group[done:])
                secret = effects.graph.apply(Opcode.OR, secret, anew)
            yield self._finished(program, effects, {IT_SLOT: secret})

    def _listing(self, address: int, code: bytes) -> Iterator[Decoded]:
        at = 0
        while at + _LONGEST_INSTRUCTION <= len(code):
            yield (each := self.decode(address + at, code[at : at + _LONGEST_INSTRUCTION]))
            at += len(each.code)

    def _rules(self, address: int, code: bytes) -> Iterator[tuple[int, list[bytes]]]:
        at, jumps, earlier, kind = 0, False, list[Decoded](), self._core.instruction_set
        while not jumps and at + 1 < len(code):
            own = code[at : at + self._size(code[at : at + 2])]
            count = thumb.it_length(own) if kind == "thumb" else 0
            if at and at + _LONGEST_INSTRUCTION * (1 + count) > len(code):
                return
            if not count:
                rule = self._known.get(own) or self._plain(self.decode(address + at, own))
                instruction, steps, jumps = rule
                ahead = code[at : at + selections.IDIOM_BYTES]
                is_cut = at and len(ahead) < selections.IDIOM_BYTES
                if is_cut and selections.may_start_idiom(instruction):
                    return  # The next request starts here.
                later = self._listing(address + at, ahead)
                yield address + at, selections.with_selection(steps, kind, instruction, later)
                earlier.append(instruction)
                at += len(own)
                continue
            group = []
            for _ in range(1 + count):
                group.append(self.decode(address + at, code[at : at + 4].ljust(4, b"\0")))
                at += len(group[-1].code)
            try:
                rules = list(self._it_block(group, earlier))
            except NoRule:
                lacking = (each for each in group[1:] if each.mnemonic not in self._repairs)
                rules = [_uncovered(next(lacking, group[0]))] * len(group)
            yield from zip((each.address for each in group), rules, strict=True)
            return

    def lift(self, address: int, code: bytes) -> bytes:
        """The rules of the code up to its first jump, as sgs_replay_learn() reads them."""
        return b"".join(
            _RULE_HEAD.pack(at, len(steps) + 1) + b"".join(steps) + step(Opcode.END)
            for at, steps in self._rules(address, code)
        )


@functools.cache
def lifter_for(core: Core) -> Lifter:
    return Lifter(core, {name: Repair(repair) for name, repair, *_ in cleared_rows(core)})
