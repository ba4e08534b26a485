from pathlib import Path

import click

from sigscope import console
from sigscope.audit.reports.files import ReportFiles, report_options
from sigscope.audit.reports.terminal import print_audit
from sigscope.audit.verdicts import audit_status, fail_unused_rules
from sigscope.cli_options import output_option
from sigscope.errors import Status, worst
from sigscope.results.merge import merge_results, missing_shards
from sigscope.results.store import load_results, save_results


@click.command("merge")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path())
@output_option("--out", required=True, help="The result file to write.")
@report_options
def command(files: tuple[str, ...], out: Path, reports: ReportFiles) -> Status:
    """Join result files, such as those of --shard, and name any shard that is missing.

    The exit status is that of the whole job, and 3 if all is well but for a missing shard.

    \b
    Example:
      sigscope merge part-*.json --out audit.json --sarif audit.sarif
    """
    results = merge_results(map(load_results, files))
    fail_unused_rules(results)
    gaps = missing_shards(results)
    save_results(results, out)
    reports.write(results, gaps)
    if results.audits:
        print_audit(results, gaps)
    console.out.print(
        f"{out}: {len(results.benchmarks)} benchmarks, {len(results.comparisons)} comparisons, "
        f"{len(results.audits)} audit rows and {len(results.failures)} failures"
    )
    for gap in gaps:
        console.warn(f"{gap} Run it with the same targets and options, and merge again.")
    incomplete = Status.INCONCLUSIVE if gaps else Status.OK
    return worst([audit_status(results), results.failure_status, incomplete])
