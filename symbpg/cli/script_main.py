"""`symbpg.main()`, which makes a script check itself."""

import sys
from typing import Any

import click

from symbpg.cli.jobs import Job, rows_in
from symbpg.cli.options import Command, output_options
from symbpg.cli.scripts import statements_in
from symbpg.report.console import write_rows
from symbpg.report.rows import exit_status


def main() -> None:
    """Check the calling module's derivations and claims, and exit as `symbpg check` does. It takes the same flags."""
    _check.main(obj=sys._getframe(1).f_globals)


@click.command(cls=Command)
@output_options
@click.pass_obj
def _check(
    namespace: dict[str, Any], budget: float, allow_undecided: bool, style: str, explain: bool, reproduce: bool
) -> None:
    """Check this script's derivations and claims."""
    outcomes = map(Job(budget=budget, explain=explain).check, statements_in(namespace.values()))
    rows = write_rows(rows_in(outcomes), style, explain, reproduce)
    sys.exit(exit_status(rows, allow_undecided))
