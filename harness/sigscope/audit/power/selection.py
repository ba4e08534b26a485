"""Which public values an operation is retested at, and how closely."""

import re
from collections.abc import Iterator

from sigscope.audit.power.public_choices import PublicChoice
from sigscope.audit.power.scout import Scouting, scout
from sigscope.audit.power.source import image_listing
from sigscope.audit.power.study import DEFAULT_TRACES, PowerStudy
from sigscope.audit.power.sweep import MOST_SWEPT_SAMPLES
from sigscope.audit.power.windows import PowerSetting
from sigscope.model.case import Case
from sigscope.model.results.audit_power import PowerDetail
from sigscope.platforms.emulator.tally import first_own_address
from sigscope.platforms.faults import TargetFault

SURE_ROUNDS = 3
"""Of a screen. They miss a leak once in a thousand."""

_MOST_ROUTINE = 31
_TRACES_FOR_ROUTINE = 800
"""Of the first test, for each public value that is screened whatever it does."""
_TRACES_FOR_SCOUT = 8
_SCOUTED_INSTRUCTIONS = 100_000_000
_FEWEST_SCOUTS = 64
"""That a long call is cut down to."""
_INSTRUCTIONS_FOR_TRACE = 50
_MOST_TRACES_FOR_SWEPT = 80
"""A longer call has fewer values swept, down to where the sweep costs what the first test did."""
_SWEPT_FOR_WORD = 8
_WORD = 0xFFFFFFFF
_SLOWER_IS_HUNG, _PATIENT_INSTRUCTIONS = 16, 20_000_000


def _words_like(constant: int) -> Iterator[int]:
    """A compiler may test for a constant by adding its negative."""
    yield from (constant & _WORD, -constant & _WORD)
    if 0xFF < constant <= 0xFFFF:
        yield constant * 0x10001


class PublicSelection:
    """Making one scouts the public values."""

    def __init__(
        self, setting: PowerSetting, case: Case, study: PowerStudy, first: PowerDetail
    ) -> None:
        self._setting, self._case = setting, case
        self.wanted = setting.policy.options.run.runs or DEFAULT_TRACES
        routine, count = 0, 1
        if study.has_public_values:
            routine = min(self.wanted // _TRACES_FOR_ROUTINE, _MOST_ROUTINE)
            affordable = max(_SCOUTED_INSTRUCTIONS // first.instructions, _FEWEST_SCOUTS)
            count = min(self.wanted // _TRACES_FOR_SCOUT, affordable)
        self.rounds = SURE_ROUNDS if routine == _MOST_ROUTINE else 1
        seeded = [PublicChoice.after(case, number) for number in range(count)]
        self.first, self.routine = seeded[0], seeded[1 : routine + 1]
        self.scouted = 0
        self.reached: dict[int, PublicChoice] = {}
        self.refused_words: list[int] = []
        """Of the special ones. The target failed, crashed or hung on these."""
        self.is_complete = True
        """Or else the budget ran out."""

        scouting = self._scout(seeded)
        self._unusual = set(scouting.unusual)
        self._note(scouting, seeded)
        self.swept = seeded[: self._swept_count(scouting)]
        if self.swept and study.has_public_inputs:
            self._add_special_words(scouting)

    @property
    def with_new_code(self) -> set[PublicChoice]:
        return set(self.reached.values()) - {self.first}

    @property
    def unusual(self) -> set[PublicChoice]:
        return (self._unusual | self.with_new_code) - {self.first}

    @property
    def screened(self) -> list[PublicChoice]:
        unusual = sorted(self.unusual, key=lambda each: each.seed)
        return list(dict.fromkeys([*unusual, *self.routine]))

    def _scout(self, choices: list[PublicChoice], **limits: int) -> Scouting:
        rarity = {"routine": len(self.routine), "enough": self.rounds}
        return scout(self._setting, self._case, choices, **rarity, **limits)

    def _note(self, scouting: Scouting, added: list[PublicChoice]) -> None:
        self.scouted += len(added)
        self.reached = scouting.reached | self.reached

    @property
    def _most_writes(self) -> int:
        return MOST_SWEPT_SAMPLES // len(self._setting.policy.options.power.leakage)

    def _swept_count(self, scouting: Scouting) -> int:
        if scouting.writes.max() > self._most_writes:
            return 0
        traces = int(scouting.costs.mean()) // _INSTRUCTIONS_FOR_TRACE
        return self.wanted // min(max(traces, _TRACES_FOR_SCOUT), _MOST_TRACES_FOR_SWEPT)

    def _special_words(self, scouting: Scouting) -> list[int]:
        """What random words never are: zero, all ones, one, and the code's own constants."""
        artifact = self._setting.policy.artifact
        own = first_own_address(artifact.path)
        listing = image_listing(artifact.path, artifact.plan.compiler)
        constants = [value for address, value in scouting.constants if address >= own]
        constants += [
            int(number)
            for address, each in listing.items()
            if address >= own and address in scouting.reached and "[" not in each.operands
            for number in re.findall(r"#(-?\d+)\b", each.operands)
        ]
        words = [0, _WORD, 1, *(word for each in constants for word in _words_like(each))]
        return list(dict.fromkeys(words))[: len(self.swept) // _SWEPT_FOR_WORD]

    def _add_special_words(self, random: Scouting) -> None:
        """A function need not take them all."""
        numbered = enumerate(self._special_words(random), len(random.choices))
        special = [PublicChoice.after(self._case, number, word) for number, word in numbered]
        usual = [self.first, *self.routine]
        limit = _SLOWER_IS_HUNG * int(random.costs.max()) + _PATIENT_INSTRUCTIONS
        while True:
            try:
                scouting = self._scout(usual + special, most_instructions=limit)
                break
            except TargetFault as fault:
                refused = next((each for each in special if each.seed == fault.seed), None)
                if refused is None or refused.word is None:
                    raise
                special.remove(refused)
                self.refused_words.append(refused.word)
                if self._setting.budget.has_spent():
                    self.is_complete = False
                    return
        self._note(scouting, special)
        self._unusual |= scouting.unusual.intersection(special)
        widths = zip(special, scouting.writes[len(usual) :], strict=True)
        self.swept += [each for each, writes in widths if writes <= self._most_writes]
