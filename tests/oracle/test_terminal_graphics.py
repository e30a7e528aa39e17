"""What ndc sends to a pseudo-terminal that plays each kind of terminal, decoded again."""

import base64
import fcntl
import io
import os
import re
import struct
import subprocess
import termios

import numpy as np
import pytest
from PIL import Image

QUERY = b"\x1b[c"
WITH_SIXEL = b"\x1b[?63;1;2;4;6;22c"
WITHOUT_SIXEL = b"\x1b[?64;1;14;42c"
NOISE = "show(random.uniform(size=(90, 120), seed=1), title='µ')"
KITTY = {"TERM": "xterm-kitty"}


def on_terminal(
    program,
    variables=(),
    answer=None,
    size=(40, 100, 1000, 800),
    typed=b"",
    then="",
    interrupts=False,
):
    """Gives all that is written. The terminal's settings must be as they were."""
    screen, device = os.openpty()
    fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", *size))
    settings = termios.tcgetattr(device)
    os.write(screen, typed)
    assert not typed or os.read(screen, 100), "its echo shows that it has arrived"
    process = subprocess.Popen(
        [
            "setsid",
            "--ctty",
            "sh",
            "-c",
            f'{"" if then else "exec"} "$0" "$1" {then}',
            os.environ["NDC"],
            program,
        ],
        stdin=device,
        stdout=device,
        stderr=device,
        env={"PATH": os.environ["PATH"], "TERM": "xterm-256color"} | dict(variables),
    )
    os.close(device)
    output = b""
    if interrupts:
        # The picture is far longer than a terminal holds unread, so it is still being written.
        output = os.read(screen, 10)
        os.write(screen, b"\x03")
    while True:
        try:
            output += os.read(screen, 65536)
        except OSError:
            break
        if answer and output.endswith(QUERY):
            os.write(screen, answer)
    assert process.wait() == (130 if interrupts else 0), output
    assert termios.tcgetattr(screen) == settings
    os.close(screen)
    return output


def kitty_pixels(output):
    chunks = re.findall(rb"\x1b_G([^;]*);([A-Za-z0-9+/=]{1,4096})\x1b\\", output)
    assert b"".join(b"\x1b_G%b;%b\x1b\\" % chunk for chunk in chunks) + b"\r\n" == output
    keys = [dict(pair.split(b"=") for pair in control.split(b",")) for control, _ in chunks]
    assert keys[0].items() >= {b"a": b"T", b"f": b"100", b"q": b"2"}.items()
    assert [one[b"m"] for one in keys] == [b"1"] * (len(keys) - 1) + [b"0"]
    data = base64.b64decode(b"".join(payload for _, payload in chunks))
    return np.asarray(Image.open(io.BytesIO(data))).astype(int)


def sixel_pixels(output):
    assert re.fullmatch(rb"\x1bP[ -~]*\x1b\\\r\n", output)
    done = subprocess.run(["sixel2png"], input=output, capture_output=True, check=True)
    return np.asarray(Image.open(io.BytesIO(done.stdout)).convert("RGB")).astype(int)


def is_text(output):
    return "└".encode() in output and b"\x1b" not in re.sub(rb"\x1b\[[\d;]*m", b"", output)


def test_kitty_gets_the_picture():
    pixels = kitty_pixels(on_terminal("show([[0, 1], [nan, 2]], cmap='RdBu')", KITTY))
    places = [np.argwhere((pixels == c).all(-1)) for c in [(103, 0, 31), (168,) * 3, (5, 48, 97)]]
    low, gap, high = (np.median(place, 0) for place in places)
    assert min(map(len, places)) > 50_000
    assert low[0] + 200 < gap[0] and gap[1] + 200 < high[1]


@pytest.mark.parametrize(
    ("program", "tolerance"),
    [(NOISE, 8), ("plot(eye(8))", 16), ("show(random.uniform(size=(50, 50, 3), seed=1))", 48)],
)
def test_sixel_gets_the_same(program, tolerance):
    output = on_terminal(program, answer=WITH_SIXEL)
    assert output.startswith(QUERY)
    got = sixel_pixels(output.removeprefix(QUERY))
    assert abs(got - kitty_pixels(on_terminal(program, KITTY))).max() <= tolerance


@pytest.mark.parametrize("size", [(24, 80, 640, 384), (60, 70, 1260, 2160)])
def test_a_picture_fits_the_screen(size):
    names = "named(eye(3), ['y', 'x'], y=['a name that is very long', 'b', 'c']).plot()"
    for program in [NOISE, names, "plot(eye(3), title='a\\nb\\nc', xlabel='d')"]:
        height, width, _ = kitty_pixels(on_terminal(program, KITTY, size=size)).shape
        assert size[2] / 3 < width <= size[2] and height < size[3]


@pytest.mark.parametrize("answer", [WITHOUT_SIXEL, None])
def test_other_terminals_are_asked_once_and_get_text(answer):
    output = on_terminal(f"{NOISE}; {NOISE}", answer=answer)
    assert output.startswith(QUERY) and is_text(output.removeprefix(QUERY))


@pytest.mark.parametrize(
    "options",
    [
        {"variables": KITTY | {"TMUX": "1"}},
        {"variables": {"TERM": "screen-256color"}},
        {"variables": KITTY | {"NO_COLOR": "1"}},
        {"variables": KITTY | {"NDC_GRAPHICS": "none"}},
        {"variables": {"TERM": "dumb"}},
        {"variables": {"NDC_GRAPHICS": "kitty"}, "then": "| cat"},
        {"variables": KITTY, "size": (8, 30, 240, 128)},
        {"size": (40, 100, 0, 0)},
    ],
)
def test_these_get_text_without_being_asked(options):
    assert is_text(on_terminal(NOISE, answer=WITH_SIXEL, **options))


def test_what_was_typed_ahead_is_kept():
    output = on_terminal(NOISE, answer=WITH_SIXEL, typed=b"next\n", then='; read -r a; echo "[$a]"')
    assert is_text(output) and output.endswith(b"[next]\r\n")


def test_ctrl_c_ends_the_picture_that_it_cuts_short():
    program = "show(random.uniform(size=(500, 500), seed=1))"
    output = on_terminal(program, {"NDC_GRAPHICS": "sixel"}, interrupts=True)
    assert b"\x1b\\" in output and len(output) < 200_000


def test_the_protocol_can_be_named():
    output = on_terminal(NOISE, {"NDC_GRAPHICS": "sixel", "TMUX": "1"}, size=(40, 100, 0, 0))
    assert sixel_pixels(output).shape[1] > 500


def test_a_run_without_a_picture_asks_nothing():
    assert on_terminal("1 + 1", answer=WITH_SIXEL) == b"2\r\n"


def test_a_title_cannot_control_the_terminal():
    assert is_text(on_terminal(r"plot([1], title='\x1b]0;x\x07\x1bPq')", {"NDC_GRAPHICS": "none"}))
