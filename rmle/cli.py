"""The `rmle` command: fit a model to a file or a course data set, and print R's summary."""

from __future__ import annotations

import argparse
import io
import os
import sys
import warnings
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from rmle import models
from rmle.conditions import RWarning
from rmle.datasets import data, read_file
from rmle.datasets.recipes import recipes
from rmle.families import FAMILIES, Family
from rmle.families.registry import as_family
from rmle.formatting import quote_string
from rmle.generics import summary
from rmle.language.deparse import quote_name
from rmle.language.nodes import symbols
from rmle.language.syntax import parse
from rmle.sources.files.options import FileOptions
from rmle.sources.files.paths import existing_path
from rmle.sources.reading import is_parquet, looks_like_file

_EXPRESSIONS = ("weights", "subset", "offset")
_NEEDS_THETA = "negative.binomial"
_EXAMPLE = 'rmle glm "narr86 ~ pcnv + avgsen + tottime + ptime86" crime1 --family poisson'
# What a shell reports for a program ended by SIGINT and by SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        arguments = _parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.simplefilter("default", RWarning)
            warnings.showwarning = _show_warning
            text = str(summary(_fit(arguments)))
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A level's name may be beyond the encoding of a Windows pipe.
            sys.stdout.reconfigure(errors="backslashreplace")
        print(text, flush=True)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        print(f"rmle: error: {str(error) or 'not enough memory'}", file=sys.stderr)
        return 1
    return 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"rmle: warning: {message}", file=sys.stderr)


def _fit(arguments: argparse.Namespace) -> Any:
    keywords: dict[str, Any] = _given(arguments, _EXPRESSIONS)
    variables = {name for text in (arguments.formula, *keywords.values()) for name in _names(text)}
    if arguments.command == "glm":
        keywords["family"] = _family(arguments)
    keywords["data"], typed = _table(arguments, variables)
    fit = getattr(models, arguments.command)(arguments.formula, env={}, **keywords)
    # The Call paragraph shows what the user typed, not this module's variables.
    shown = tuple((dict(fit.call.arguments) | {"data": typed}).items())
    return replace(fit, call=replace(fit.call, arguments=shown))


def _given(arguments: argparse.Namespace, options: Collection[str]) -> dict[str, Any]:
    values = {option: getattr(arguments, option) for option in options}
    return {option: value for option, value in values.items() if value is not None}


def _names(expression: str) -> list[str]:
    return symbols(parse(expression))


def _family(arguments: argparse.Namespace) -> Family:
    """The family with its link spelt out, as the Call paragraph then shows it."""
    name = arguments.family.replace("_", ".")
    if name == _NEEDS_THETA:
        raise ValueError(f"the family {name} needs a theta; fit it in Python, with glm_nb()")
    if arguments.variance is not None and name != "quasi":
        raise ValueError(f"--variance goes with --family quasi, not with {name}")
    choices = {"link": as_family(name).link} | _given(arguments, ("link", "variance"))
    return FAMILIES[name](**choices)


def _table(arguments: argparse.Namespace, variables: set[str]) -> tuple[Any, str]:
    """What to pass as `data`, and its R source."""
    source: str = arguments.data
    options = _given(arguments, [field.name for field in fields(FileOptions)])
    if arguments.package is not None or not _is_file(source):
        if options:
            flag = next(iter(options)).replace("_", "-")
            raise ValueError(f"--{flag} is for files, but there is no file '{source}'")
        frame = data(source, arguments.package)
        if not isinstance(frame, pd.DataFrame):
            raise ValueError(f"the data set '{source}' is not a data frame; choose one that is")
        return frame, quote_name(source.rpartition("::")[2])
    if is_parquet(Path(source)) and not options:
        # The fit streams Parquet itself, and takes a pattern for many files.
        return source if "*" in source else existing_path(source), quote_string(source)

    def needed(header: Sequence[str]) -> Collection[str]:
        # A dot needs every column, and so does the message for a misspelt name.
        return variables if variables.issubset(header) else header

    path = "/dev/stdin" if source == "-" else source
    return read_file(path, columns=needed, **options), quote_string(source)


def _is_file(source: str) -> bool:
    """Whether DATA means a file, one that is missing included, rather than a data set."""
    if os.path.isdir(source):
        return source not in recipes()
    return source == "-" or os.path.exists(source) or looks_like_file(source)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if message.startswith("unrecognized arguments") and ": -" not in message:
            message += ". Put quotes around a formula or an expression"
        self.exit(2, f"rmle: error: {message}. See {self.prog} --help\n")


class _Version(argparse.Action):
    """argparse's own action would look the version up on every run."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"rmle {metadata.version('rmle')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="rmle",
        description="Fit a model from an R formula and print R's summary of it.",
        epilog=f"example:\n  {_EXAMPLE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="{glm,lm}")
    for name, model in (("glm", "a generalized linear model"), ("lm", "a linear model")):
        command = commands.add_parser(name, help=f"fit {model}", description=f"Fit {model}.")
        add = command.add_argument
        add("formula", metavar="FORMULA", help='an R formula, in quotes: "y ~ x + log(z)"')
        add("data", metavar="DATA", help="a file, a data set's name, or - for standard input")
        if name == "glm":
            families = ", ".join(family for family in FAMILIES if family != _NEEDS_THETA)
            add(
                "--family",
                metavar="NAME",
                default="gaussian",
                help=f"{families} (default: gaussian)",
            )
            add("--link", metavar="NAME", help="such as log or probit (default: the family's)")
            add("--variance", metavar="NAME", help="for --family quasi, such as mu or mu^2")
        add("--weights", metavar="EXPR", help="prior weights: a column or an R expression")
        add("--subset", metavar="EXPR", help='the rows to use, such as "age > 30"')
        add("--offset", metavar="EXPR", help='a known term, such as "log(years)"')
        add("--package", metavar="NAME", help="the R package of the data set")
        _add_file_options(command)
    return parser


def _add_file_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading a file").add_argument
    switch = argparse.BooleanOptionalAction
    add("--sep", metavar="CHAR", help="what separates cells, such as ';' or '\\t'")
    add("--decimal", metavar="CHAR", help="the decimal mark: . or ,")
    add("--thousands", metavar="CHAR", help="the mark between thousands")
    add("--header", action=switch, help="whether the first row names the columns")
    add("--skip", metavar="N", type=int, help="the number of lines above the header")
    add("--nrows", metavar="N", type=int, help="the most rows of data to read")
    add("--fill", action="store_const", const=True, help="pad short rows with empty cells")
    add("--na-strings", metavar="TEXT", action="append", help="a missing value; repeat for more")
    add("--encoding", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or by number from 1")
    add("--name", metavar="NAME", help="the data frame to take from an .RData file")
    add("--convert-factors", action=switch, help="whether Stata's value labels make factors")
