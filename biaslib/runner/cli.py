"""Parse the command line."""

import argparse
import sys

from biaslib.errors import BiaslibError
from biaslib.paths import portable
from biaslib.runner.plan import Task, plan


def main(argv: list[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    try:
        listing = args.command == "list"
        tasks = plan(args.names, args.profile, args.files, args.pairs, args.out, everything=listing)
        if listing:
            _list(tasks, args.commands)
        elif args.dry_run:
            _show_plan(tasks)
        else:
            from biaslib.runner.execute import run_all

            return run_all(tasks)
    except BiaslibError as error:
        print(f"biaslib: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nbiaslib: interrupted. Run it again to resume from the cache.", file=sys.stderr)
        return 130
    return 0


def _list(tasks: list[Task], commands: bool) -> None:
    width = max(len(task.entry.name) for task in tasks)
    for task in tasks:
        print(task.command() if commands else f"{task.entry.name:<{width}}  {task.entry.title()}")


def _show_plan(tasks: list[Task]) -> None:
    for task in tasks:
        print(f"{task.entry.name} -> {portable(task.executed_notebook.with_suffix(''))}.*")
        for name, value in (task.entry.declaration.defaults | task.parameters).items():
            print(f"    {name}: {value!r}")
        if task.missing:
            print(f"    would be skipped: {task.missing}")


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    option = shared.add_argument
    option("names", nargs="*", metavar="NAME", help="a study (pvf) or result (pvf/table1_risks)")
    option(
        "--profile", default="quick", metavar="NAME|DIR", help="quick (default), standard, paper"
    )
    option("-f", dest="files", action="append", default=[], metavar="FILE", help="YAML parameters")
    pair = ("KEY", "VALUE")
    option(
        "-p",
        dest="pairs",
        action="append",
        default=[],
        nargs=2,
        metavar=pair,
        help="one parameter, as YAML",
    )
    option(
        "--out", metavar="DIR", help="default: figures/<profile>; with -f or -p, figures/scratch"
    )

    parser = argparse.ArgumentParser(prog="biaslib", description="Regenerate figures and tables.")
    commands = parser.add_subparsers(dest="command", required=True)
    listing = commands.add_parser("list", parents=[shared], help="show the results")
    listing.add_argument("--commands", action="store_true", help="as plain papermill lines")
    run = commands.add_parser("run", parents=[shared], help="regenerate results")
    run.add_argument("--dry-run", action="store_true", help="check and show the parameters only")
    return parser
