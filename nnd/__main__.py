"""The command line: `python -m nnd list`, `example`, `check` and `recorder`."""

import argparse
import io
import os
import shutil
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any, NoReturn

lazy import matplotlib

import nnd

from ._comparison.cases.loading import list_files, load_cases
from .examples._demonstrations import VARIANT_DEMONSTRATIONS, print_worked_example
from .examples._textbook import VARIANT_TITLES, load, names, resolve_example_name

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".webp", ".tif", ".tiff")


class CommandParser(argparse.ArgumentParser):
    """An argument parser that reports each error on one line."""

    def error(self, message: str) -> NoReturn:
        """Print `message` on one line of stderr, and exit with status 2."""
        self.exit(2, f"nnd: {' '.join(message.splitlines())}\n")


def _build_parser() -> CommandParser:
    """Return the argument parser, in which each subcommand sets `run_command` to its handler."""
    parser = CommandParser(
        prog="python -m nnd", description="The perceptron of Neural Network Design."
    )
    parser.add_argument("--version", action="version", version=f"nnd {nnd.__version__}")
    commands = parser.add_subparsers(required=True, metavar="{list,example,check,recorder}")
    commands.add_parser("list", help="list the examples").set_defaults(run_command=_list_examples)

    example_parser = commands.add_parser("example", help="solve an example and print its steps")
    example_parser.add_argument("name", metavar="NAME", help="such as P4.5")
    example_parser.add_argument(
        "--verbose", action="store_true", help="also print R's line for each step"
    )
    example_parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="save a plot, such as a .png, .svg or .pdf"
    )
    example_parser.add_argument(
        "--animate", type=Path, metavar="FILE", help="save the training as a .gif"
    )
    example_parser.set_defaults(run_command=_run_example)

    check_parser = commands.add_parser("check", help="replay cases recorded from R")
    check_parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a .jsonl file or a directory"
    )
    check_parser.set_defaults(run_command=_check_cases)

    recorder_parser = commands.add_parser(
        "recorder", help="print record.R, which records cases in R"
    )
    recorder_parser.set_defaults(run_command=_print_recorder)
    return parser


def _load_titles() -> dict[str, str]:
    """Return a dict from each example's name to its title, with the textbook problems first."""
    problem_titles = {name: load(name).title for name in names()}
    return problem_titles | VARIANT_TITLES


def _list_examples(args: argparse.Namespace) -> int:
    """Print the name and title of every example, and return 0. `args` is unused."""
    for name, title in _load_titles().items():
        print(f"{name:18}{title}")
    return 0


def _check_output_path(option: str, file: Path | None, suffixes: Sequence[str]) -> None:
    """Raise ValueError if `file` has a suffix outside `suffixes`, or cannot be a regular file.

    A `file` of None is valid. `option` is the command-line option that the message names.
    """
    if file and file.suffix.lower() not in suffixes:
        raise ValueError(
            f"{option} must be a file name that ends in {' or '.join(suffixes)}; got {file}."
        )
    if file and not file.parent.is_dir():
        raise ValueError(
            f"{option} must be a file in an existing directory; got {file}, but there is no "
            f"directory {file.parent}."
        )
    if file and file.exists() and not (file.is_file() or file.is_dir()):
        raise ValueError(f"{option} must be a regular file; got {file}, a pipe or a device.")


def _save_file_atomically(file: Path, save: Callable[[Path], None]) -> None:
    """Call `save` with a temporary path, then replace `file` with the file at that path.

    If `save` fails, `file` is unchanged. A symbolic link is followed, and an existing file keeps
    its permissions.
    """
    # A file from `tempfile`, or in a directory from it, would be readable only by its owner.
    target = file.resolve()
    temporary_path = target.with_name(f".nnd-{os.urandom(8).hex()}{file.suffix}")
    try:
        with suppress(FileNotFoundError):  # raises for a directory or a read-only file
            os.close(os.open(file, os.O_WRONLY))
        save(temporary_path)
        if target.exists():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(file)) from error
    finally:
        with suppress(OSError):  # the file exists only after a failure
            temporary_path.unlink()


def _run_example(args: argparse.Namespace) -> int:
    """Print the example `args.name`, save any requested plot or animation, and return 0."""
    titles = _load_titles()
    name = resolve_example_name(args.name, list(titles))
    problem = None if name in VARIANT_TITLES else load(name)
    _check_output_path("--plot", args.plot, PLOT_SUFFIXES)
    _check_output_path("--animate", args.animate, [".gif"])
    if args.animate and (not problem or problem.design):
        raise ValueError(
            f"--animate requires an example that trains with the textbook rule; got {name}, which "
            "has no steps of that rule. Use --plot."
        )

    print(heading := f"{name}: {titles[name]}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", nnd.ConvergenceWarning)  # the status is printed
        ans: Any = (
            print_worked_example(problem, args.verbose)
            if problem
            else VARIANT_DEMONSTRATIONS[name](args.verbose)
        )
    if args.plot or args.animate:
        matplotlib.use("Agg")  # saving a file needs no GUI backend
    if args.plot:
        p, t = (problem.p, problem.t) if problem and problem.design else (None, None)
        new_inputs = problem.new_inputs if problem else None
        ax = nnd.perceptron_plot(ans, title=heading, p=p, t=t, new=new_inputs)
        _save_file_atomically(args.plot, lambda path: ax.figure.savefig(path, dpi=150))
        print(f"Saved {args.plot}")
    if args.animate:
        _save_file_atomically(args.animate, lambda path: nnd.perceptron_animation(ans).save(path))
        print(f"Saved {args.animate}")
    return 0


def _check_cases(args: argparse.Namespace) -> int:
    """Replay the recorded cases in `args.paths`, print a summary, and return the exit status.

    The status is 0 if every result equals R's, and 1 otherwise. If any case is invalid, raise
    ValueError after printing the summary.
    """
    loaded_cases = [case for path in args.paths for case in load_cases(path)]
    cases = list({(_normalize_path(case.file), case.line): case for case in loaded_cases}.values())
    equal_count, error_messages = 0, []
    for case in cases:
        try:
            case.check()
            equal_count += 1
        except AssertionError as difference:
            print(difference)
        except ValueError as error:  # the other cases can still be checked
            error_messages.append(str(error))

    traces = [case.trace for case in cases if case.trace]
    used_files = set(map(_normalize_path, {*traces, *(case.file for case in cases)}))
    files = [file for path in args.paths if path.is_dir() for file in list_files(path)]
    unchecked_by_heading = {
        "Not cases, so not checked": [
            str(file) for file in files if _normalize_path(file) not in used_files
        ],
        "Your own fields, not checked": [key for case in cases for key in case.own_fields],
        "No hash, so verbose text not checked": [
            case.name
            for case in cases
            if case.fields.get("verbose_sha256", "") is None and not case.trace
        ],
    }
    for heading, items in unchecked_by_heading.items():
        if items:
            print(f"{heading}: {', '.join(dict.fromkeys(items))}")
    trace_text = f", with {len(traces)} verbose traces" if traces else ""
    print(f"{equal_count} of {len(cases)} cases equal R's{trace_text}.")
    if error_messages:
        raise ValueError(" ".join(error_messages))
    return 0 if equal_count == len(cases) else 1


def _normalize_path(file: Path) -> Path:
    """Return `file` with its directory resolved, so that equivalent paths compare equal."""
    return file.parent.resolve() / file.name


def _print_recorder(args: argparse.Namespace) -> int:
    """Print record.R, and return 0. `args` is unused."""
    print(resources.files("nnd._comparison.cases").joinpath("record.R").read_text("utf-8"), end="")
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, by default `sys.argv[1:]`, and return its exit status."""
    # stdout's encoding may be unable to represent a case name or a path.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _build_parser()
    args = parser.parse_args(argv)
    try:
        status: int = args.run_command(args)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `| head`; prevent a second error in the flush at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        parser.error(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except ValueError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        return 130
    return status


if __name__ == "__main__":
    sys.exit(main())
