"""Programs that were written for Python, against Python itself."""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PROGRAMS = dict(
    section.split("\n", 1)
    for section in Path(__file__).with_name("python_programs.txt").read_text().split("\n#: ")[1:]
)


def assert_prints_as_python(ndc, program):
    Path("python").mkdir()
    Path("program.py").write_text(f"import numpy as np\n{program}")
    command = [sys.executable, "../program.py"]
    want = subprocess.run(command, cwd="python", capture_output=True, check=True).stdout
    Path("python").rename(".python")
    assert ndc.run("-f", "program.py").stdout.decode().splitlines() == want.decode().splitlines()


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_prints_what_python_does(ndc, name):
    assert_prints_as_python(ndc, PROGRAMS[name])


def test_random_arrays_print_as_in_numpy(ndc, rng):
    for number in range(150):
        shape = rng.integers(1, 12, rng.integers(1, 4))
        values = rng.normal(size=shape) * 10.0 ** rng.integers(-6, 7)
        values = values.round(rng.integers(0, 12)) + rng.choice([0, 0, 0, 1j]) * (number % 3)
        dtype = "c8" if number % 2 else "c16"
        if not values.imag.any():
            values, dtype = values.real, rng.choice(["f4", "f8", "f8", "i4"])
        np.save(f"{number}.npy", values.astype(dtype))
    program = f"for n in range(150):\n a = np.load(f'{Path.cwd()}/{{n}}.npy')\n print(a, repr(a))"
    assert_prints_as_python(ndc, program)


def random_block(chooser, indent, depth, in_loop):
    """Lines of nested statements, each of which prints where it is."""
    lines = []
    for _ in range(chooser.randint(1, 3)):
        inner = indent + chooser.choice([" ", "  ", "    "])
        test = f"i % {chooser.randint(1, 3)}"
        clauses = chooser.choice(
            [
                [],
                [f"if {test}"],
                [f"if {test}", f"elif not {test}", "else"],
                ["for i in range(3)", "else"],
                ["try", "except KeyError", "else", "finally"],
                ["try", "except IndexError"],
            ]
            if depth
            else [[]]
        )
        for clause in clauses:
            loops = in_loop or clause.startswith("for")
            if chooser.random() < 0.2:
                lines.append(f"{indent}{clause}: print({chooser.randint(0, 999)}, i); i += 1")
            else:
                lines += [f"{indent}{clause}:", *random_block(chooser, inner, depth - 1, loops)]
        jumps = ["{}[0]", "[][0]", "return i", *["break", "continue"] * in_loop]
        simple = chooser.choice(jumps) if chooser.random() < 0.2 else f"print({len(lines)}, i)"
        lines += [indent + simple] * (not clauses) + chooser.choice([[], [], [""], [" # note"]])
    return lines


def test_random_blocks_run_as_in_python(ndc):
    chooser = random.Random(1)
    lines = []
    for _ in range(200):
        lines += ["def f(i):", *random_block(chooser, "  ", 3, False)]
        lines += ["try: print(f(1))", "except LookupError as e: print(type(e).__name__)"]
    assert_prints_as_python(ndc, "\n".join(lines))


def random_statement(chooser):
    """Makes, shares, changes or prints one of a few lists, dicts and arrays."""
    a, b = chooser.choices("abc", k=2)
    i, j = chooser.choices(range(2), k=2)
    return chooser.choice(
        [
            *[f"{a} = {b}", f"{a} = {b}[{i}]", f"{a} = [{b}, {a}]", f"{a} = {{0: {b}, 1: [1, 2]}}"],
            *[f"{a} = {b}.copy()", f"{a} = {b}[:]", f"{a} = [{b}] * 2", f"{a} = ({b}, [3, 4])"],
            *[f"{a}[{i}] = 7", f"{a}[{i}][{j}] = 8", f"{a}[{i}] += {b}[{j}]", f"{a}.append(9)"],
            *[f"{a}.reverse()", f"{a}[{i}].insert(0, 6)", f"{a} *= 2", f"poke({a})"],
            *[f"{a}[:] = {b}[::-1]", f"del {a}[{i}]", f"print({a}.pop({i}))", f"{a}.update({b})"],
            *[f"{a} = {b} = [[0, 1], [2, 3]]", f"{a} = {b}.T", f"{a} = list({b})", f"{a} += {b}"],
            *[f"for k in range(2): {a}[k] = k", f"for k in {a}: {b}[1] = 5; print(k)"],
            *[f"print({a})", f"print({a}[{i}])", f"print(len({a}))", f"print(sum({a}[{i}]))"],
        ]
    )


def test_sharing_gives_pythons_answer_or_an_error(ndc, capsys):
    chooser = random.Random(2)
    answered = refused = 0
    while answered + refused < 400:
        program = "\n".join(
            [
                "import numpy as np",
                "def poke(x): x[0] = 3; return x",
                "a, b, c = [[1, 2], [3, 4]], np.arange(4).reshape(2, 2), {0: [5, 6], 1: [7, 8]}",
                *[random_statement(chooser) for _ in range(chooser.randint(2, 6))],
                f"print({chooser.choice('abc')})",
            ]
        )
        try:
            exec(program, {})
        except (TypeError, AttributeError, LookupError, ValueError, RuntimeError):
            continue
        finally:
            want = capsys.readouterr().out
        done = ndc.run(program, status=[0, 2])
        got = done.stdout.decode()
        assert want.startswith(got) if done.returncode else got == want, program
        assert not done.returncode or b"never alias" in done.stderr, program
        answered += not done.returncode
        refused += bool(done.returncode)
    assert answered > 2 * refused > 0


@pytest.mark.parametrize(
    "array, options",
    [
        (np.arange(6.0).reshape(2, 3) / 7, {}),
        (np.arange(4), {"fmt": "%03d", "header": "a\nb", "footer": "c", "newline": "\r\n"}),
        (np.array([[1 - 2j, 3j]]), {"fmt": "%.2f", "delimiter": ", "}),
        (np.array([[True, False]]), {"fmt": ["%d", "%s"], "delimiter": ";"}),
        (np.array([["a b", "-1"]]), {"fmt": "<%s|%4s>", "comments": ""}),
        (np.zeros((0, 2)), {"header": "none"}),
    ],
)
def test_savetxt_writes_the_bytes_of_numpy(ndc, array, options):
    np.save("x.npy", array)
    np.savetxt("want.txt", array, **options)
    ndc.run(f"savetxt('got.txt', x, **{options!r})", "x.npy")
    assert Path("got.txt").read_bytes() == Path("want.txt").read_bytes()


def test_numpy_reads_what_savez_wrote(ndc):
    ndc.run("savez('a', eye(2), n=[1]); savez_compressed('b', z=zeros(100000, int8), s='text')")
    assert {name: part.tolist() for name, part in np.load("a.npz").items()} == {
        "n": [1],
        "arr_0": [[1, 0], [0, 1]],
    }
    assert np.load("b.npz")["z"].shape == (100000,) and np.load("b.npz")["s"] == "text"
    assert Path("b.npz").stat().st_size < 2000
