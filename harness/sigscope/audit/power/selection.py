"""Which public values an operation is retested at, and how closely."""

import itertools
from collections.abc import Sequence

from sigscope.audit.power import special_values
from sigscope.audit.power.public_choices import Pattern, PublicChoice
from sigscope.audit.power.scout import Scouting, scout
from sigscope.audit.power.study import DEFAULT_TRACES, PowerStudy
from sigscope.audit.power.sweep import MOST_SWEPT_SAMPLES
from sigscope.audit.power.windows import PowerSetting
from sigscope.model.case import Case
from sigscope.model.results.audit_power import PowerDetail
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
_SCOUTS_FOR_WORD = 8
_SWEPT_FOR_MIXTURE = 4
_MOST_REFUSED_MIXTURES = 8
_SLOWER_IS_HUNG, _PATIENT_INSTRUCTIONS = 16, 20_000_000


class PublicSelection:
    """Making one scouts the public values. The first of `cases` is the valid one."""

    def __init__(
        self, setting: PowerSetting, cases: Sequence[Case], study: PowerStudy, first: PowerDetail
    ) -> None:
        self._setting, self._case, self._artifact = setting, cases[0], setting.policy.artifact
        self._seeds = (each % 2**63 for each in itertools.count(self._case.seed))
        self.wanted = setting.policy.options.run.runs or DEFAULT_TRACES
        routine, count = 0, 1
        if study.has_public_values:
            routine = min(self.wanted // _TRACES_FOR_ROUTINE, _MOST_ROUTINE)
            affordable = max(_SCOUTED_INSTRUCTIONS // first.instructions, _FEWEST_SCOUTS)
            count = min(self.wanted // _TRACES_FOR_SCOUT, affordable)
        self.rounds = SURE_ROUNDS if routine == _MOST_ROUTINE else 1
        seeded = [PublicChoice(next(self._seeds)) for _ in range(count)]
        self.first, self.routine = seeded[0], seeded[1 : routine + 1]
        self.scouted = list(seeded)
        self.refused: list[PublicChoice] = []
        """Of the special ones. The target failed, crashed or hung on these."""
        self.is_complete = True
        """Or else the budget ran out."""

        scouting = self._scout(seeded)
        self.reached, self._unusual = dict(scouting.reached), set(scouting.unusual)
        self.swept = seeded[: self._swept_count(scouting)]
        self._most_instructions = (
            _SLOWER_IS_HUNG * int(scouting.costs.max()) + _PATIENT_INSTRUCTIONS
        )
        self._constants = special_values.constants_of(self._artifact, scouting, scouting.reached)
        if places := special_values.public_word_count(self._artifact, self._case):
            self._add_patterns(places, count, len(self.swept))
        lengths = special_values.other_lengths(setting.policy, self._case, self._constants)
        for length in lengths[: self.wanted // _TRACES_FOR_ROUTINE]:
            self._add_shape(PublicChoice(self.first.seed, message_bytes=length))
        for invalid in cases[1:]:
            self._add_shape(PublicChoice(self.first.seed, damage=invalid.damage))

    @property
    def with_new_code(self) -> set[PublicChoice]:
        return set(self.reached.values()) - {self.first}

    @property
    def unusual(self) -> set[PublicChoice]:
        return (self._unusual | self.with_new_code) - {self.first}

    @property
    def screened(self) -> list[PublicChoice]:
        unusual = self.unusual
        return list(dict.fromkeys([*filter(unusual.__contains__, self.scouted), *self.routine]))

    def _scout(self, choices: list[PublicChoice], **limits: int) -> Scouting:
        rarity = {"routine": len(self.routine), "enough": self.rounds}
        return scout(self._setting, choices[0].case(self._case), choices, **rarity, **limits)

    @property
    def _most_writes(self) -> int:
        return MOST_SWEPT_SAMPLES // len(self._setting.policy.options.power.leakage)

    def _swept_count(self, scouting: Scouting) -> int:
        if scouting.writes.max() > self._most_writes:
            return 0
        traces = int(scouting.costs.mean()) // _INSTRUCTIONS_FOR_TRACE
        return self.wanted // min(max(traces, _TRACES_FOR_SCOUT), _MOST_TRACES_FOR_SWEPT)

    def _add_patterns(self, places: int, scouts: int, swept: int) -> None:
        """Each special word alone, and then mixtures, with the constants that those led to."""
        words = special_values.special_words(self._constants)[: scouts // _SCOUTS_FOR_WORD]
        alone = [PublicChoice(next(self._seeds), (word,)) for word in words]
        self._add_special(alone, swept // _SCOUTS_FOR_WORD, len(alone))
        refused = {each.pattern[0] for each in self.refused}
        taken = [
            each for each in special_values.special_words(self._constants) if each not in refused
        ]
        patterns: Sequence[Pattern]
        if places > 1:
            patterns = special_values.mixtures(taken, places, scouts, self._case.seed)
        else:
            patterns = [(each,) for each in taken if each not in words][: len(words)]
        mixed = [PublicChoice(next(self._seeds), each) for each in patterns]
        self._add_special(mixed, swept // _SWEPT_FOR_MIXTURE, _MOST_REFUSED_MIXTURES)

    def _add_special(self, special: list[PublicChoice], swept: int, most_refused: int) -> None:
        """The usual values go first, to show what is rare."""
        usual = [self.first, *self.routine]
        if not (scouting := self._scout_taken(usual, special, most_refused)):
            return
        new = scouting.reached.keys() - self.reached.keys()
        self._constants += special_values.constants_of(self._artifact, scouting, new)
        self.reached = scouting.reached | self.reached
        taken = scouting.choices[len(usual) :]
        self.scouted += taken
        # A call too long to sweep has so few scouts that all its data would seem rare.
        if self.swept:
            self._unusual |= scouting.unusual.intersection(taken)
        widths = zip(taken, scouting.writes[len(usual) :], strict=True)
        self.swept += [each for each, writes in widths if writes <= self._most_writes][:swept]

    def _add_shape(self, choice: PublicChoice) -> None:
        if not (scouting := self._scout_taken([], [choice], 1)):
            return
        self.reached = scouting.reached | self.reached
        self.scouted.append(choice)
        if self.swept and scouting.writes[0] <= self._most_writes:
            self.swept.append(choice)

    def _scout_taken(
        self, usual: list[PublicChoice], special: list[PublicChoice], most_refused: int
    ) -> Scouting | None:
        """A function need not take them all. After so many refusals, the rest are left out."""
        while special:
            if self._setting.budget.has_spent():
                self.is_complete = False
                break
            try:
                return self._scout(usual + special, most_instructions=self._most_instructions)
            except TargetFault as fault:
                at = next((i for i, each in enumerate(special) if each.seed == fault.seed), None)
                if at is None:
                    raise
                self.refused.append(special[at])
                most_refused -= 1
                special = special[:at] + (special[at + 1 :] if most_refused else [])
        return None
