"""Writes answers.txt: what NumPy 2 gives for each program in programs.txt.

A line of answers.txt has a program, a dtype, a shape and the values, with tabs between them, and
then "~" if sums cancel in it. A complex value is two numbers. A program that NumPy refuses has
"error" after it, and the phrases from errors.txt of which ndc's message must have one.
"""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent
NAMES = {name: getattr(np, name) for name in np.__all__} | {
    "sliding_window_view": np.lib.stride_tricks.sliding_window_view
}


def expanded(line: str) -> Iterator[str]:
    """The line with each choice in place of each {one|other}."""
    choices = re.search(r"\{(.*?)\}", line)
    if choices is None:
        yield line
        return
    for choice in choices[1].split("|"):
        yield from expanded(line[: choices.start()] + choice + line[choices.end() :])


def expected_phrases(message: str) -> str:
    for line in (FOLDER / "errors.txt").read_text().splitlines():
        theirs, arrow, ours = line.partition(" => ")
        if arrow and line[0] != "#" and any(phrase in message for phrase in theirs.split("|")):
            return ours
    raise SystemExit(f"errors.txt has no line for: {message}")


def answer_lines(setup: str, program: str) -> Iterator[str]:
    """One line, or one for each item of a tuple of arrays."""
    *statements, last = program.split("; ")
    scope = dict(NAMES)
    try:
        exec("\n".join([setup, *statements]), scope)
        result = eval(last, scope)
    except (TypeError, ValueError, IndexError, OverflowError, ZeroDivisionError) as error:
        yield f"{program}\terror\t{expected_phrases(str(error))}"
        return
    if isinstance(result, tuple | list):
        for index in range(len(result)):
            yield from answer_lines(setup, "; ".join([*statements, f"({last})[{index}]"]))
        return
    array = np.asarray(result)
    numbers = array.flatten().view(array.real.dtype)
    yield f"{program}\t{array.dtype}\t{array.shape}\t{' '.join(map(str, numbers))}"


def main() -> None:
    if not np.__version__.startswith("2."):
        raise SystemExit(f"this needs NumPy 2, not {np.__version__}")
    warnings.simplefilter("ignore")
    lines = (FOLDER / "programs.txt").read_text().splitlines()
    setup = "; ".join(line.removeprefix("let ") for line in lines if line.startswith("let "))
    answers = [f"# From NumPy {np.__version__}, by generate.py. The next line runs first.", setup]
    for line in lines:
        if line and not line.startswith(("#", "let ")):
            mark = "\t~" if line.startswith("~") else ""
            for program in expanded(line.removeprefix("~")):
                answers.extend(answer + mark for answer in answer_lines(setup, program))
    (FOLDER / "answers.txt").write_text("\n".join(answers) + "\n")


if __name__ == "__main__":
    main()
