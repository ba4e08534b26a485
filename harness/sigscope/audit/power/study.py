"""The fixed-against-random test of one operation, at the public values of one seed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sigscope.audit.evidence import Evidence
from sigscope.audit.power import export, findings, search
from sigscope.audit.power.moments import ONE_BIT, PairSums, RunningSums, SampleSums, TTest
from sigscope.audit.power.source import Secrets, TraceBatch, TraceSource
from sigscope.audit.power.windows import PowerSetting, paired_samples, walk_windows
from sigscope.model.case import Case
from sigscope.model.results.audit_power import PowerDetail, PowerStretch

FEWEST_TRACES = 96
DEFAULT_TRACES = 50_000
"""One unmasked bit then has a t of 12."""

_EARLY_SHARE = 0.01
"""Of the false alarms, for each early look. There are at most nine."""
_LAST_SHARE = 0.9
_CHEAP_SAMPLES = 2e8
"""Up to here a test goes on past a leak, to find the smaller ones too."""
_SEARCH_PART = 1 / 4
_PART_BEFORE_RETESTS = 1 / 3
"""Of the budget. If one bit takes more traces than fit in it, the retests cannot fit either."""


@dataclass(frozen=True)
class PowerSuspicion:
    """What makes a study a later one, with no control, search or export of its own."""

    secret: Secrets
    """That stood out in a screen."""
    unmasked_t: float
    """Of the first study's control."""


@dataclass(frozen=True)
class _Outcome:
    test: TTest
    threshold: float

    @property
    def traces(self) -> int:
        return int(self.test.counts.sum())

    @property
    def leaks(self) -> bool:
        return self.test.largest > self.threshold

    @property
    def leaking(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.test.t > self.threshold)


class PowerStudy:
    def __init__(
        self,
        setting: PowerSetting,
        case: Case,
        traces: int,
        alarm_share: float,
        suspicion: PowerSuspicion | None = None,
    ) -> None:
        self._setting, self._policy, self._case = setting, setting.policy, case
        self._wanted, self._alarm_share, self._suspicion = traces, alarm_share, suspicion
        self._options = setting.policy.options.power
        self._evidence = Evidence(control_seen=suspicion is not None)
        self._unmasked_t = suspicion.unmasked_t if suspicion else 0.0
        self._details: list[PowerDetail] = []
        self.leaking_sites: set[int] = set()

    @property
    def has_public_values(self) -> bool:
        """That change with the seed. What is taken on trust is known once it has started."""
        buffers, (*earlier, _) = self._policy.artifact.interface.buffers, self._case.operations
        made = {name for each in earlier for name in each.outputs}
        return bool(self._evidence.declassifications) or any(
            not buffers[name].secret and (buffers[name].fill != "fixed" or name in made)
            for each in self._case.operations
            for name in each.inputs
        )

    @property
    def _may_be_short(self) -> bool:
        """It may stop at its part of the budget, if it could see one bit by then."""
        return not (self._policy.options.run.runs or self._suspicion)

    def _has_spent(self, part: float) -> bool:
        leaves_room = self._may_be_short and self.has_public_values
        return self._setting.budget.has_spent(part * (_PART_BEFORE_RETESTS if leaves_room else 1))

    @property
    def _is_late(self) -> bool:
        return self._has_spent(1)

    @property
    def _may_stop(self) -> bool:
        """A leak settles the verdict, unless a baseline may have it."""
        return not self._policy.options.baseline

    def _looks(self) -> Iterator[int]:
        traces = FEWEST_TRACES
        while 2 * traces <= self._wanted:
            yield traces
            traces *= 4
        yield self._wanted

    def _test(
        self,
        source: TraceSource,
        sums: RunningSums,
        *,
        with_masks: bool = True,
        keep: Callable[[TraceBatch], None] | None = None,
    ) -> _Outcome:
        window = (source.end_instruction - source.first_instruction) / source.total_instructions
        done = 0
        for look in self._looks():
            for batch in source.batches(done, look, with_masks=with_masks):
                sums.add(batch)
                if keep:
                    keep(batch)
                done += len(batch.groups)
                if self._is_late and done >= FEWEST_TRACES:
                    break
            is_last = done == self._wanted or self._is_late
            is_costly = self._may_stop and not keep and done * source.width > _CHEAP_SAMPLES
            if is_last or is_costly or not with_masks:
                test = sums.test()
                share = _LAST_SHARE if is_last else _EARLY_SHARE
                outcome = _Outcome(test, test.threshold(window * share * self._alarm_share))
                if is_last or outcome.leaks:
                    break
        if outcome.test.null_t > outcome.threshold:
            self._evidence.blind_spots.append(
                f"its control failed: random against random gave t = {outcome.test.null_t:.1f}. "
                "Chance does that in under one run in 1,000, so try another --seed."
            )
        return outcome

    def _first_order(self, source: TraceSource, sums: SampleSums) -> _Outcome:
        folder = None if self._suspicion else self._options.traces
        files = export.TraceFiles(folder, source) if folder and not self._details else None
        outcome = self._test(source, sums, keep=files.add if files else None)
        if files and (
            files.count < outcome.traces or source.end_instruction < source.total_instructions
        ):
            self._evidence.notes.append(
                f"--traces has the first {source.end_instruction:,} instructions of "
                f"{files.count:,} traces: one window, and at most {export.MOST_GIB} GiB."
            )
        found = findings.first_order_findings(source, outcome.test, outcome.threshold)
        self._evidence.findings += found
        self.leaking_sites.update(findings.sites_of(source, outcome.leaking).tolist())
        return outcome

    def _second_order(self, source: TraceSource, sums: SampleSums, first: TTest) -> float:
        chosen = paired_samples(source, first.varying, self._evidence)
        pairs = PairSums(chosen, sums.means(chosen))
        outcome = self._test(source, pairs)
        found = findings.second_order_findings(source, pairs, outcome.test, outcome.threshold)
        self._evidence.findings += found
        later = np.unique(pairs.later_samples()[outcome.leaking])
        self.leaking_sites.update(findings.sites_of(source, later).tolist())
        if not outcome.leaks and outcome.traces < self._wanted:
            self._fall_short(f"the second order had {outcome.traces:,} traces")
        return outcome.test.largest

    def _fall_short(self, what: str) -> None:
        self._evidence.shortages.append(self._setting.budget.shortage(what))

    def _control_fails(self, source: TraceSource) -> bool:
        control = self._test(source, SampleSums(source.width, self._wanted), with_masks=False)
        self._unmasked_t, self._evidence.control_seen = control.test.largest, control.leaks
        return not control.leaks

    def unmasked_t(self) -> float | None:
        """Runs the control alone. None if it sees no leak."""
        walk_windows(self._setting, self._case, self._evidence, self._control_fails)
        return self._unmasked_t if self._evidence.control_seen else None

    def _examine_window(self, source: TraceSource) -> bool:
        if not self._evidence.control_seen:
            self._control_fails(source)
        if self._suspicion:
            source.fixed[:1], searched = self._suspicion.secret, 0
        elif searched := search.candidate_count(source, self._wanted):
            seeker = search.SecretSearch(source, lambda: self._has_spent(_SEARCH_PART))
            source.fixed[:1], searched = seeker.most_telling(searched)
        sums = SampleSums(source.width, self._wanted)
        outcome = self._first_order(source, sums)
        smallest = outcome.test.smallest_leak(outcome.threshold)
        is_enough = smallest <= ONE_BIT and self._may_be_short
        if outcome.traces < self._wanted and not (outcome.leaks or is_enough):
            self._fall_short(f"it had {outcome.traces:,} of {self._wanted:,} traces")
        second_t = None
        if self._options.order == 2 and not (outcome.leaks and self._may_stop):
            second_t = self._second_order(source, sums, outcome.test)
        self._details.append(
            PowerDetail(
                leakage=list(source.models),
                order=self._options.order,
                traces=outcome.traces,
                instructions=source.total_instructions,
                tested_instructions=source.end_instruction,
                threshold=outcome.threshold,
                t=outcome.test.largest,
                null_t=outcome.test.null_t,
                unmasked_t=self._unmasked_t,
                fixed_secrets=len(source.fixed),
                searched_secrets=searched,
                smallest_leak=smallest,
                largest_variance=sums.largest_variance(),
                second_order_t=second_t,
                stretches=findings.stretches(source, outcome.test),
            )
        )
        if self._evidence.findings and self._may_stop:
            return False
        end, total = source.end_instruction, source.total_instructions
        if end < total and self._is_late:
            self._fall_short(f"it had tested {end:,} of {total:,} instructions")
            return False
        return True

    def evidence(self) -> Evidence:
        walk_windows(self._setting, self._case, self._evidence, self._examine_window)
        if not self._details:
            return self._evidence
        return replace(self._evidence, power=_whole(self._details))


def _whole(windows: list[PowerDetail]) -> PowerDetail:
    """The least favourable figures of any window."""
    worst = ("threshold", "t", "null_t", "unmasked_t", "smallest_leak", "largest_variance")
    stretches: list[PowerStretch] = [each for window in windows for each in window.stretches]
    return windows[-1].model_copy(
        update={
            **{name: max(getattr(each, name) for each in windows) for name in worst},
            "traces": min(each.traces for each in windows),
            "stretches": stretches,
        }
    )
