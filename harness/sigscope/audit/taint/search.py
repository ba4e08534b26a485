"""Looks for inputs that reach new code, since a tracker judges only the code that runs.

Work is counted in instructions and not in seconds, so the same trials run on any machine.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from sigscope.audit.probes import run_count
from sigscope.audit.taint import magic
from sigscope.audit.taint.allowance import allowance_on
from sigscope.audit.taint.code import CodeSet, Stretch
from sigscope.audit.taint.tracker import Outcome, Refusal, Setting, Tracker
from sigscope.audit.trials import Family, Trial, contexts, open_inputs, usual_context, usual_trial
from sigscope.model.case import WRONG_LENGTHS
from sigscope.platforms.faults import TargetFault

LONGEST_MESSAGE = 70_000
LONG_MESSAGE = 1021
# Round the block sizes of SHA-2, SHAKE and vectors. The first two are tried whatever they cost.
_LENGTHS = (LONG_MESSAGE, 0, 1, 136, 64, 168, 15, 128, 256, 55, 135, 167, 200, 4099, 66_000)
_FEWEST_LENGTHS = 2
_LONGEST_CONTEXT, _SHORT_CONTEXT, _MOST_PAIRED_CONTEXTS = 255, 20, 6
_EVEN_SHIFTS = (32, 16, 8, 4, 2)
# Between the two lengths whose comparisons show what a length is compared with.
_LENGTH_STEP = 5
_MOST_SEEDS, _MOST_CALLS, _MOST_PATCHES, _MOST_MAGIC_LENGTHS = 1024, 4200, 64, 48
# Of the work: when odd inputs give way to fresh seeds, and those to one long sequence of calls.
_ODD_SHARE, _SEEDS_SHARE = 0.25, 0.8
_SEEDS_AT_ONCE = 32
# Code whose cost varies this much starts over now and then, and its rarest restart needs more work.
_VARYING_COST, _WORK_FOR_VARYING_COST = 1.25, 3
_TRACKED_SHARE, _MOST_TRACKED_CALLS = 0.02, 256
_WAITING_SHARE, SHORTEST_WAIT, _LONGEST_WAIT = 0.1, 5, 70_000
# For forced sides: of the work, but enough to see one of them to the end of the call.
_FOLLOWING_SHARE, _FEWEST_FOLLOWED_CALLS = 0.05, 1.25
# For one that has left a state: with room for a call that takes longer than the usual ones.
_SEEN_OUT_CALLS = 3
_ROUNDS_SHARE = _FOLLOWING_SHARE / 8
# Calls that reach no new code are worth more instructions than these only if they share a state.
_CHEAP_TO_TRACK = 20_000_000
# What the tracker spends on starting a call, in instructions that it could have tracked.
_CALL_OVERHEAD = 2000
_TRIAL_OVERHEAD = 10_000
_WORK_FOR_NO_INPUT = 1 / 8
_FIRST_FRESH_SEED = 1 << 20
_PATIENCE, _SPARE_INSTRUCTIONS = 100, 200_000_000


@dataclass(frozen=True)
class Lead:
    """An input that is worth tracking."""

    trial: Trial
    code: Sequence[Stretch]
    """What it was the first to reach."""
    history: Sequence[Trial]
    """All that its process had run, itself included."""
    is_spare: bool
    """It is worth tracking only if the target keeps a state."""


@dataclass
class Searched:
    leads: list[Lead] = field(default_factory=list)
    odd: list[Outcome] = field(default_factory=list)
    """Of each single call that was not the usual one, and that the target took, if it restarts."""
    calls: int = 0
    lengths: set[int] = field(default_factory=set)
    mishaps: list[tuple[Family, str]] = field(default_factory=list)
    """Inputs that the target did not take, in words."""
    longest_wait: Trial | None = None
    """The longest sequence of calls that is worth tracking, if the target's state changes."""
    varying: set[int] = field(default_factory=set)
    following: int = 0
    """The instructions that are worth spending to follow the forced sides of a call."""
    for_rounds: int = 0
    """And to try them in the late rounds of loops."""
    to_the_end: int = 0
    """Enough for a side of any step to come to the end of the audited call."""

    def for_tracking(self, setting: Setting) -> Setting:
        varying = tuple(sorted(self.varying))
        return replace(
            setting,
            following=self.following,
            for_rounds=self.for_rounds,
            to_the_end=self.to_the_end,
            varying=varying,
        )


def patience_for(usual_instructions: int) -> int:
    """A call that takes more instructions is taken never to return."""
    return _PATIENCE * usual_instructions + _SPARE_INSTRUCTIONS


def described(trial: Trial) -> str:
    if trial.family == "sequence":
        return "a long sequence of calls on one key"
    if trial.family == "alignment":
        is_odd = trial.shift not in _EVEN_SHIFTS
        return "buffers at odd addresses" if is_odd else f"buffers aligned to {trial.shift} bytes"
    if trial.null:
        return "a null pointer for an empty input"
    if trial.context_bytes is not None:
        return f"a context of {trial.context_bytes} bytes and a message of {trial.length:,}"
    chosen = "chosen bytes as " if trial.given else ""
    return (
        f"{chosen}an input of {trial.length:,} bytes"
        if trial.length or not chosen
        else "chosen bytes"
    )


class _Search:
    def __init__(self, setting: Setting, work: float, processes: ExitStack) -> None:
        self.found = Searched()
        self._granted, self._allowance = work, allowance_on(setting.platform)
        self._setting, self._work, self._processes = setting, work, processes
        self._interface = setting.policy.artifact.interface
        searched = setting.case
        if setting.searches_preparation:
            searched = replace(searched, operations=searched.operations[:1])
        self._open = open_inputs(self._interface, searched)
        self._messages = tuple(name for name in self._interface.messages if name in self._open)
        self._shortest, self._longest = setting.policy.rules.message_lengths(setting.longest)
        self._tracker: Tracker | None = None
        self._history: list[Trial] = []
        self._reached = CodeSet()
        self._takes_any_content, self._takes_contexts = True, False
        self._spent = self._cost = self._call_cost = self._seeds = 0
        self._for_known_code = int(_TRACKED_SHARE * work)

    def _note(self, outcome: Outcome, *, always: bool) -> None:
        trial = outcome.trial
        self._spent += outcome.instructions
        self.found.calls += trial.calls
        if not self._setting.searches_preparation:
            self.found.varying.update(outcome.varying)
        if self._messages and trial.context_bytes is None:
            self.found.lengths.add(trial.length)
        for call, code in (outcome.reached or {0: []}).items():
            new = self._reached.new_starts(code)
            self._reached.add(new)
            if new or always or self._pays_for(outcome):
                history = [*self._history, replace(trial, calls=call + 1)]
                is_dear = bool(self._history) and outcome.instructions > _CHEAP_TO_TRACK
                is_spare = is_dear and not new and not self._setting.policy.options.run.runs
                self.found.leads.append(Lead(trial.only(call), new, history, is_spare))
        self._history.append(trial)
        if self._setting.restarts and trial.family not in ("usual", "sequence"):
            self.found.odd.append(Outcome(trial, outcome.instructions))

    def _pays_for(self, outcome: Outcome) -> bool:
        """Known code may meet a secret that only this input's index or length picks."""
        cost = outcome.instructions + _TRIAL_OVERHEAD
        is_paid = outcome.trial.calls == 1 and cost <= self._for_known_code
        self._for_known_code -= cost * is_paid
        return is_paid

    def _give_up(self, trial: Trial, what: str) -> None:
        self.found.mishaps.append((trial.family, f"with {described(trial)}, {what}"))
        usual = self._setting.case.message_bytes
        if trial.family == "content":
            self._takes_any_content = False
        elif trial.family == "length" and trial.length < usual:
            self._shortest = usual
        elif trial.family == "length":
            self._longest = min(
                trial.length - 1, LONG_MESSAGE if trial.length > LONG_MESSAGE else usual
            )
        self._processes.close()
        self._tracker, self._history = None, []

    def _run(self, *trials: Trial, always: bool = False) -> list[Outcome]:
        """Stops at the first unusual one that the target does not take."""
        if not self._tracker:
            self._tracker = self._processes.enter_context(Tracker(self._setting, tracks=False))
        outcomes: list[Outcome] = []
        try:
            for outcome in self._tracker.run(trials):
                self._note(outcome, always=always)
                outcomes.append(outcome)
        except (TargetFault, Refusal) as error:
            failed = trials[len(outcomes)]
            if failed.family == "usual" or (isinstance(error, Refusal) and not error.is_runaway):
                raise
            detail = error.detail if isinstance(error, TargetFault) else "it does not return"
            self._give_up(failed, detail)
        return outcomes

    def _fresh(self, family: Family, length: int | None = None) -> Trial:
        self._seeds += 1
        seed = self._setting.case.seed + _FIRST_FRESH_SEED + self._seeds
        length = self._setting.case.message_bytes if length is None else length
        limit = 0 if family == "usual" else patience_for(self._cost)
        return Trial(seed, seed, length, family=family, limit=limit)

    def _affords(self, share: float) -> bool:
        return self._spent + self._cost <= share * self._work

    def _affords_odd_input(self) -> bool:
        return self._affords(_ODD_SHARE * self._allowance.odd_inputs)

    def _trackable(self, share: float) -> int:
        return int(share * self._granted * self._allowance.tracking)

    def _takes(self, length: int) -> bool:
        return bool(self._messages) and self._shortest <= length <= self._longest

    def _sizes(self) -> dict[str, int]:
        extents = self._setting.policy.artifact.extents(self._setting.case.message_bytes)
        return {name: self._interface.buffers[name].capacity(extents) for name in self._open}

    def _with_content(self, patches: Sequence[magic.Patch]) -> Trial:
        trial = self._fresh("content")
        chance = random.Random(trial.seed)
        given = {name: chance.randbytes(size) for name, size in self._sizes().items()}
        for patch in patches:
            given = patch.applied(given)
        return replace(trial, given=given, wants_comparisons=True)

    def _may_try_content(self) -> bool:
        return bool(self._open) and self._takes_any_content and self._affords_odd_input()

    def _try_lengths(self, lengths: Sequence[int], at_least: int = 0) -> None:
        for number, length in enumerate(lengths):
            is_wanted = number < at_least or self._affords_odd_input()
            if is_wanted and self._takes(length) and length not in self.found.lengths:
                self._run(self._fresh("length", length))

    def _try_null(self) -> None:
        if self._takes(0):
            self._run(replace(self._fresh("null", 0), null=self._messages))

    def _takes_shift(self, shift: int, *names: str) -> bool:
        return bool(self._run(replace(self._fresh("alignment"), shift=shift, shifted=names)))

    def _try_odd_addresses(self) -> None:
        """Code that works on words may fall back to bytes. A shift is tried whatever it costs."""
        shifted = tuple(self._interface.buffers)
        if not self._takes_shift(1, *shifted):
            # One buffer that must be aligned would hide the paths for the others.
            shifted = ()
            for name in self._interface.buffers:
                shifted += (name,) if self._takes_shift(1, *shifted, name) else ()
        if shifted and self._affords_odd_input():
            length = LONG_MESSAGE if self._takes(LONG_MESSAGE) else None
            self._run(replace(self._fresh("alignment", length), shifted=shifted))

    def _try_narrow_alignments(self) -> None:
        """Code that works on vectors may fall back to words."""
        for shift in _EVEN_SHIFTS:
            if not (
                self._affords_odd_input() and self._takes_shift(shift, *self._interface.buffers)
            ):
                return

    def _try_filled_with(self, byte: int) -> None:
        if self._may_try_content():
            given = {name: bytes([byte]) * size for name, size in self._sizes().items()}
            self._run(replace(self._fresh("content"), given=given))

    def _try_each_byte_and_length(self) -> None:
        """They are of use only if they are tracked."""
        for value in range(1, 256):
            if self._cost + _TRIAL_OVERHEAD <= self._for_known_code:
                self._try_filled_with(value)
                self._try_lengths([value])

    def _try_magic_values(self) -> None:
        """Each patch that opens new code is built on in its turn, for comparisons in a row."""
        queue: list[tuple[magic.Patch, ...]] = [()]
        tried: set[magic.Patch] = set()
        for patches in queue:
            if not self._may_try_content():
                return
            leads = len(self.found.leads)
            pair = self._run(*(self._with_content(patches) for _ in range(2)))
            if len(pair) == 2 and (not patches or len(self.found.leads) > leads):
                new = [each for each in dict.fromkeys(magic.patches(*pair)) if each not in tried]
                queue += [(*patches, each) for each in new[: _MOST_PATCHES - len(tried)]]
                tried.update(new[: _MOST_PATCHES - len(tried)])

    def _compared_lengths(self, length: int, context: int | None = None) -> set[int]:
        if not (self._takes(length) and self._takes(length + _LENGTH_STEP)):
            return set()
        trials = (self._with_context(context, each) for each in (length, length + _LENGTH_STEP))
        pair = self._run(*(replace(each, wants_comparisons=True) for each in trials))
        return set(filter(self._takes, magic.lengths(*pair))) if len(pair) == 2 else set()

    def _try_magic_lengths(self, length: int) -> None:
        if self._affords_odd_input():
            self._try_lengths(sorted(self._compared_lengths(length))[:_MOST_MAGIC_LENGTHS])

    def _with_context(self, size: int | None, length: int | None = None) -> Trial:
        if size is None:
            return self._fresh("length", length)
        # A scheme that is given its context need not take others.
        is_odd = size > _LONGEST_CONTEXT or usual_context(self._interface)
        trial = self._fresh("odd context" if is_odd else "context", length)
        return replace(trial, context_bytes=size)

    def _try_contexts(self) -> None:
        """These are tried whatever they cost. It stops at one that crashes the target."""
        sizes = (_SHORT_CONTEXT, _SHORT_CONTEXT + _LENGTH_STEP)
        if usual_context(self._interface):
            self._run(self._with_context(0))
        pair = self._run(
            *(replace(self._with_context(each), wants_comparisons=True) for each in sizes)
        )
        if len(pair) < 2:
            return
        as_lengths = (
            replace(each, trial=replace(each.trial, length=size))
            for each, size in zip(pair, sizes, strict=True)
        )
        compared = sorted(
            {each for each in magic.lengths(*as_lengths) if 0 < each < _LONGEST_CONTEXT}
        )
        trials = [
            self._with_context(each) for each in (_LONGEST_CONTEXT, *compared[:_MOST_MAGIC_LENGTHS])
        ]
        if len(self._run(*trials)) == len(trials):
            shifted = tuple(contexts(self._interface))
            self._run(replace(trials[0], family="alignment", shift=1, shifted=shifted))
            self._run(self._with_context(_LONGEST_CONTEXT + 1))
            self._takes_contexts = True

    def _try_lengths_with(self, context: int, known: set[int]) -> None:
        """The code for a context may have its own cases for messages. `known` are those of all."""
        compared = self._compared_lengths(self._setting.case.message_bytes, context)
        needed = [*_LENGTHS[:_FEWEST_LENGTHS], *sorted(compared - known)[:_MOST_MAGIC_LENGTHS]]
        further = (*sorted(compared)[:_MOST_MAGIC_LENGTHS], *_LENGTHS)
        for length in filter(self._takes, dict.fromkeys([*needed, *further])):
            is_wanted = length in needed or self._affords_odd_input()
            if is_wanted and not self._run(self._with_context(context, length)):
                return

    def _try_contexts_with_lengths(self) -> None:
        opening = (each.trial.context_bytes for each in self.found.leads if each.code)
        sizes = dict.fromkeys([_LONGEST_CONTEXT, *(each for each in opening if each is not None)])
        chosen = [0] * bool(usual_context(self._interface)) + [each for each in sizes if each]
        known = self._compared_lengths(self._setting.case.message_bytes)
        for size in chosen[:_MOST_PAIRED_CONTEXTS]:
            if self._takes_contexts or not size:
                self._try_lengths_with(size, known)

    def _try_each_context(self) -> None:
        for size in range(1, _LONGEST_CONTEXT if self._takes_contexts else 0):
            if not (self._affords_odd_input() and self._run(self._with_context(size))):
                return

    def _fresh_seeds(self) -> Iterator[list[Trial]]:
        left = int(_MOST_SEEDS * self._setting.policy.options.search)
        while left and self._affords(_SEEDS_SHARE):
            room = int(_SEEDS_SHARE * self._work - self._spent) // self._cost
            count = min(room, left, _SEEDS_AT_ONCE)
            left -= count
            yield [self._fresh("usual") for _ in range(count)]

    def _try_sequence(self, calls: int) -> None:
        """Its start is tracked whatever it reaches: a secret may lie in wait for many calls."""
        trial = replace(self._fresh("sequence"), calls=calls)
        affordable = self._trackable(_TRACKED_SHARE) // max(self._call_cost, 1)
        start = replace(trial, calls=min(calls, affordable, _MOST_TRACKED_CALLS))
        if self._run(trial) and start.calls > 1:
            is_spare = start.calls * self._call_cost > _CHEAP_TO_TRACK
            self.found.leads.append(Lead(start, [], [start], is_spare))

    def _longest_wait(self) -> Trial:
        calls = self._trackable(_WAITING_SHARE) // (self._call_cost + _CALL_OVERHEAD)
        calls = min(calls, int(_LONGEST_WAIT * self._setting.policy.options.search))
        return replace(self._fresh("sequence"), calls=max(calls, SHORTEST_WAIT))

    def _need(self, costs: Sequence[int]) -> float:
        """Of the work. With no input, only values that detours look behind can steer a call."""
        if max(costs) > _VARYING_COST * min(costs):
            return _WORK_FOR_VARYING_COST
        is_plain = not self._setting.case.operation.inputs and max(costs) == min(costs)
        return _WORK_FOR_NO_INPUT if is_plain else 1

    def run(self) -> None:
        fewest = WRONG_LENGTHS if self._setting.case.damage == "resize" else 0
        runs = range(max(run_count(self._setting.policy), fewest))
        usual = self._run(*(usual_trial(self._setting.case, run) for run in runs), always=True)
        self._cost = self._spent // len(usual) + 1
        self._call_cost = self._cost
        if not self._setting.searches_preparation:
            self._call_cost -= sum(each.leading_up for each in usual) // len(usual)
        self._spent = 0
        if not self._work:
            return
        self.found.following = max(
            self._trackable(_FOLLOWING_SHARE), int(_FEWEST_FOLLOWED_CALLS * self._call_cost)
        )
        self.found.to_the_end = int(_SEEN_OUT_CALLS * max(each.instructions for each in usual))
        self.found.for_rounds = self._trackable(_ROUNDS_SHARE)
        self._try_lengths(_LENGTHS[:_FEWEST_LENGTHS], at_least=_FEWEST_LENGTHS)
        self._try_odd_addresses()
        self._try_null()
        for byte in (0, 0xFF):
            self._try_filled_with(byte)
        self._try_magic_values()
        self._try_lengths(_LENGTHS)
        for length in (self._setting.case.message_bytes, LONG_MESSAGE):
            self._try_magic_lengths(length)
        if any(name in self._open for name in contexts(self._interface)):
            self._try_contexts()
            self._try_contexts_with_lengths()
            self._try_each_context()
        # A 32-bit core may test the end of a 64-bit range only for lengths past its start.
        if (core := self._setting.policy.artifact.plan.core) and core.word_bytes == 4:
            self._try_magic_lengths(self._longest - _LENGTH_STEP)
        self._try_narrow_alignments()
        self._try_each_byte_and_length()
        self._spent //= self._allowance.odd_inputs
        costs = [each.instructions for each in usual]
        self._work *= self._need(costs)
        for trials in self._fresh_seeds():
            costs += (each.instructions for each in self._run(*trials))
            self._work = self._need(costs) * self._granted
        if self._setting.searches_preparation:
            return
        calls = min(
            int(self._work - self._spent - self._cost) // max(self._call_cost, 1),
            int(_MOST_CALLS * self._setting.policy.options.search),
        )
        if calls > 1:
            self._try_sequence(calls)
        self.found.longest_wait = self._longest_wait()


def search(setting: Setting, work: float) -> Searched:
    """The usual inputs lead, and are outside the `work`, which is in instructions."""
    with ExitStack() as processes:
        searching = _Search(setting, work, processes)
        searching.run()
        return searching.found
