"""Lists the mnemonics of an emulated core whose rules survive the differential test.

Usage: clear_instructions.py cortex-m4|rv32|aarch64
It rewrites that instruction set's file in harness/sigscope/platforms/emulator/tracking/cleared.
"""

import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from sigscope.builders.compiler import find_compiler
from sigscope.host.tools import run_tool
from sigscope.model.cores import CORES, Core
from sigscope.platforms.emulator.tracking.decoded import Decoded
from sigscope.platforms.emulator.tracking.differential import CODE_ADDRESS, RuleTrial, rule_tester
from sigscope.platforms.emulator.tracking.lifter import Lifter, Repair, cleared_file

RANDOM_WORDS = 30_000
MOST_FORMS, ENCODINGS, KEPT_ENCODINGS, TRAPS_TO_GIVE_UP = 64, 12, 3, 20
TRIALS_OF_A_MNEMONIC, LEAST_TRIALS, LEAST_COMPARED = 1500, 50, 20
# Each has so few free bits that no search meets it: hints, barriers, returns and system registers.
RARE = {
    "thumb": "aff30080 bff35f8f bff34f8f bff36f8f bff32f8f f1ee10fa eff30080 80f30088 dfe800f0 "
    "00ee100a 51ec100a 41ec100b d0e84f0f 7047 9847 b7fa87f7 5df804fb 20ee800a",
    "riscv": "",
    "a64": "1f2003d5 c0035fd6 00001fd6 00003fd6 bf3b03d5 0048284e 0008285e 0000c0da 0080c0ce",
}
Tester = Callable[[Lifter, bytes, int], RuleTrial]


def form_of(core: Core, instruction: Decoded) -> str:
    """Its text, with all registers of a kind alike, and all numbers but those of special cases."""
    text = re.sub(
        r"\{.*\}", lambda found: f"{{{found[0].count(',') > 1}{found[0][-3:]}", instruction.operands
    )
    if core.instruction_set == "riscv":
        text = re.sub(r"\b([ast]\d+|[gt]p)\b", "r", text)
    text = re.sub(r"-?0x(?!(0|20)\b)[0-9a-f]+", "N", text)
    return re.sub(r"\b(?:([a-z])\d+|lr)\b|\[\d+\]", r"\1", text)


def compiled_words(core: Core) -> list[bytes]:
    """The instructions of the toolchain's own libraries."""
    compiler = find_compiler(None, core)
    asked = (f"-print-file-name={name}" for name in ("libgcc.a", "libm.a"))
    libraries = [run_tool([*compiler.command, flag]).stdout.strip() for flag in asked]
    listing = run_tool([compiler.tool("objdump"), "-d", *libraries]).stdout
    rows = set(re.findall(r":\t(\w+) ?(\w*) *\t[a-z]", listing))
    return sorted(bytes.fromhex(second + first)[::-1] for first, second in rows)


def random_word(core: Core, chance: random.Random) -> bytes:
    word = chance.getrandbits(32)
    if core.instruction_set == "thumb" and chance.random() < 0.8:
        # Mostly 32-bit encodings, of which many need ones in the place of an unused register.
        word |= 0xE800 | chance.choice((0, 0, 0xF000, 0xF0F0, 0xF080, 0x0F00)) << 16
    return word.to_bytes(4, "little")


def discover(core: Core, test: Tester, chance: random.Random) -> dict[str, list[bytes]]:
    """Random words find the common mnemonics, and their neighbours the rest."""
    decoder = Lifter(core, {})
    forms: dict[str, dict[str, list[bytes]]] = defaultdict(dict)
    traps: Counter[str] = Counter()
    waiting = [random_word(core, chance) for _ in range(RANDOM_WORDS)]
    if core.instruction_set != "a64":
        waiting += (half.to_bytes(4, "little") for half in chance.sample(range(1 << 16), 1 << 16))
    seeds = {*compiled_words(core), *map(bytes.fromhex, RARE[core.instruction_set].split())}
    waiting += sorted(seeds)
    running: dict[str, bytes] = {}
    while waiting:
        found = decoder.decode(CODE_ADDRESS, waiting.pop())
        mnemonic = found.mnemonic
        if mnemonic in ("", "it"):
            continue
        if mnemonic not in forms:
            if traps[mnemonic] >= TRAPS_TO_GIVE_UP and found.code not in seeds:
                continue
            trial = test(Lifter(core, {mnemonic: Repair.NONE}), found.code, LEAST_TRIALS)
            if not trial.compared and not trial.lost_in:
                traps[mnemonic] += 1
                continue
            running[mnemonic] = found.code
        known, form = forms[mnemonic], f"{len(found.code)} {form_of(core, found)}"
        if form not in known and len(known) < MOST_FORMS:
            known[form] = []
            word, bits = int.from_bytes(found.code, "little"), [1 << i for i in range(32)]
            pairs = [sum(chance.sample(bits, 2)) for _ in range(100 * (len(known) == 1))]
            waiting += ((word ^ flip).to_bytes(4, "little") for flip in bits + pairs)
        if form in known and found.code not in known[form]:
            known[form].append(found.code)
    return {
        mnemonic: [running[mnemonic]]
        + [
            code
            for codes in known.values()
            for code in chance.sample(codes, min(len(codes), 1 + ENCODINGS // len(known)))
            if code != running[mnemonic]
        ]
        for mnemonic, known in sorted(forms.items())
    }


def clear(core: Core, test: Tester, mnemonic: str, encodings: list[bytes]) -> Iterator[str]:
    """Its line, with the least repair that makes it sound, unless none does or it never runs."""
    trials = max(LEAST_TRIALS, TRIALS_OF_A_MNEMONIC // len(encodings))
    witnesses: list[bytes] = []
    for repair in Repair:
        lifter, compared = Lifter(core, {mnemonic: repair}), {}
        for code in (*witnesses, *encodings):
            outcome = test(lifter, code, TRIALS_OF_A_MNEMONIC if code in witnesses else trials)
            if outcome.lost_in:
                found = lifter.decode(CODE_ADDRESS, code)
                print(
                    f"{repair.value}: {mnemonic} {found.operands} ({code.hex()}) "
                    f"loses a secret in {outcome.lost_in}"
                )
                witnesses.append(code)
                break
            compared[code] = outcome.compared
        else:
            if sum(compared.values()) >= LEAST_COMPARED:
                ran = [code for code, count in compared.items() if count]
                kept = dict.fromkeys([*witnesses, *ran[:: -(-len(ran) // KEPT_ENCODINGS)]])
                yield " ".join([mnemonic, repair.value, *(code.hex() for code in kept)])
            return


def main(core: Core) -> None:
    with rule_tester(core) as test:
        found = discover(core, test, random.Random(1))
        lines = [line for each in found.items() for line in clear(core, test, *each)]
    heading = "# Written by scripts/clear_instructions.py. Mnemonic, repair, encodings to test."
    cleared_file(core).write_text("\n".join([heading, *lines]) + "\n")
    encodings = sum(map(len, found.values()))
    print(f"{len(lines)} of {len(found)} mnemonics are cleared, from {encodings} encodings")


if __name__ == "__main__":
    main(CORES[sys.argv[1]])
