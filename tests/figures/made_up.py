"""Result files with invented figures, for testing what is drawn from them."""

from sigscope.results.base import OPS
from sigscope.results.model import Benchmark, Build, Machine, Results, Run
from sigscope.results.store import save_results

AWKWARD = "=_a<b>&c_$d$ \\e"
CURVE = {4: 14484, 8: 10626, 32: 7544, 256: 5748, 512: 5706, 4096: 5010}


def add(results, target, cost, size, *, run="r", machine="m", counter="tsc", **build):
    results.machines[machine] = Machine(cpu=f"CPU {machine}", warnings=["Turbo is on."])
    results.runs[run] = Run(command=["sigscope", "sweep", run], machine=machine)
    name = f"{target} {len(results.builds)}" if build.pop("rebuilt", False) else target
    results.builds[name] = Build(target=target, sig_bytes=size, **build)
    samples = [round(cost * share) for share in (0.99, 1.01, 1, 1.02, 0.98, 1)]
    for op in OPS:
        results.benchmarks.append(
            Benchmark(
                target=target,
                op=op,
                counter=counter,
                median=cost,
                mean=cost,
                machine=machine,
                run=run,
                build=name,
                median_low=cost * 0.98,
                median_high=cost * 1.02,
                samples=samples,
                batches=[2, 2, 2],
                stack_bytes=30_000 + round(cost / 500),
                heap_bytes=0,
            )
        )
    return results


def sweep(results=None, variant="fast", rank=2, slower=1, **origin):
    results = results or Results()
    for parties, size in CURVE.items():
        listed = parties in (32, 256)
        add(
            results,
            f"demo-n{parties}/{variant}",
            slower * (400_000 + 10_000 * parties),
            size,
            scheme="Demo",
            variant=variant,
            rank=rank,
            off_table=not listed,
            label=None if listed else "not the paper's",
            parameters={"level": 1, "N": parties, "tau": 20},
            **origin,
        )
    return results


def saved(results, path):
    save_results(results, path)
    return path
