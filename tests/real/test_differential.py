"""Generated facts, well made and damaged, read by both factsd and Ansible's own collector."""

import json
import os
import random

import pytest
from programs import ROOT, factsd, run, write

SEED = int(os.environ.get("FACTSD_SEED", "4417"))
SPACES = ["", "", "", "", " ", " ", "  ", "\t", "\f", "\v", "\x1c", "\x85", "\xa0", "\u2003", "\u2028"]
NAMES = ["a", "b", "c", "A", "key", "my key", "x-y", "É", "İ", "ΑΣ", "ß", "[x", "x]", "%", "a.b", "#", "0"]
WORDS = [
    "1",
    "true",
    "x y",
    '"q"',
    "'",
    "é",
    "\\",
    "; c",
    " # c",
    "=",
    ":",
    "[s]",
    "😀",
    "\x7f",
    "\u0301",
    "\xad",
]
PERCENTS = ["%%", "%%", "%(a)s", "%(B)s", "%(c)s", "%(key)s", "%", "%(", "%()s", "%(a)d", "%(nope)s"]
NUMBERS = ["0", "-0", "-0.0", "1.0", "1E3", "1e-7", "1e999", "-1e999", "0.1", "1e22", "5e-324", "NaN"]
NUMBERS += ["Infinity", "-Infinity", "9223372036854775808"]
BAD_NUMBERS = ["01", "1.", ".5", "+1", "-", "-NaN", "nan", "0x1", "1e", "9" * 4301, "-" + "9" * 4300]
ESCAPES = [
    r"\n",
    r"\"",
    r"\\",
    r"\/",
    r"\u00e9",
    r"\u0000",
    r"\ud83d\ude00",
    r"\uD83D\uDE00",
    "\u2028",
    "é",
    "a",
]
BAD_ESCAPES = [r"\ud800", r"\udc00x", r"\ud800\u0041", r"\x", r"\u12", "\t", "\r"]


def ini(rng):
    def space():
        return rng.choice(SPACES)

    def value():
        return "".join(
            rng.choice(PERCENTS if rng.random() < 0.12 else WORDS) for _ in range(rng.randrange(4))
        )

    lines = []
    for section in rng.sample(
        ["main", "DEFAULT", "DEFAULT", "Main", " s ", "a]b", "default"], rng.randint(1, 3)
    ):
        indent = space() if rng.random() < 0.2 else ""
        lines.append(f"{indent}[{section}]{rng.choice(['', '', ' ; note', 'x'])}")
        for name in rng.sample(NAMES, rng.randrange(5)):
            lines.append(f"{indent}{name}{space()}{rng.choice('==:')}{space()}{value()}{space()}")
            while rng.random() < 0.25:
                lines.append(
                    rng.choice(["", space(), "# c", "  ; c", f"   {value()}", f"{space()}\t{value()}"])
                )
    ending = rng.choice(["\n", "\n", "\n", "\r\n", "\r"])
    return ending.join(lines) + rng.choice([ending, ""])


def chain(rng):
    steps = rng.randint(8, 13)
    return (
        "[s]\n"
        + "".join(f"k{n} = %(k{n + 1})s\n" for n in range(steps))
        + f"k{steps} = {rng.choice(['x', '%%'])}"
    )


def json_text(rng, depth=0):
    def string():
        return (
            '"'
            + "".join(
                rng.choice(BAD_ESCAPES if rng.random() < 0.01 else ESCAPES) for _ in range(rng.randrange(3))
            )
            + '"'
        )

    gap = rng.choice(SPACES) if rng.random() < 0.03 else rng.choice(["", " ", "\n", "\r\n", "\t"])
    kind = rng.randrange(6 if depth < 3 else 3) if depth else rng.randrange(2, 8)
    if kind == 0:
        numbers = [
            *NUMBERS,
            repr(rng.uniform(-1e9, 1e9)),
            str(rng.getrandbits(130)),
            f"{rng.getrandbits(90)}e-40",
        ]
        return gap + rng.choice(BAD_NUMBERS if rng.random() < 0.04 else numbers)
    if kind == 1:
        return gap + rng.choice(["true", "false", "null"])
    if kind == 2:
        return string() + gap
    items = [json_text(rng, depth + 1) for _ in range(rng.randrange(4))]
    if kind == 3:
        return f"{gap}[{','.join(items)}]"
    return "{" + ",".join(f"{gap}{string()}{gap}:{item}" for item in items) + "}" + gap


def damaged(rng, data):
    at = rng.randrange(len(data) + 1)
    piece = rng.choice([b"", b",", b"\n", b"\r", b" ", b"%", b"]", b'"', b"\xff", b"\xef\xbb\xbf", b"\0"])
    return data[:at] if rng.random() < 0.2 else data[:at] + piece + data[at + rng.randrange(2) :]


@pytest.mark.parametrize(("kind", "count"), [("file", 5000), ("script", 1000)])
def test_factsd_returns_every_value_that_ansible_returns(newest, work, kind, count):
    rng = random.Random(f"{SEED} {kind}")
    inputs = {}
    for number in range(count):
        data = rng.choices([ini, json_text, chain], [30, 25, 1])[0](rng).encode()
        inputs[f"f{number}"] = data = damaged(rng, data) if rng.random() < 0.3 else data
        path = work / "each" / f"f{number}" / f"f{number}.fact"
        if kind == "file":
            write(path, data)
        else:
            write(path, f"#!/bin/sh\nexec cat {write(path.with_name('output'), data)}\n", 0o755)

    oracle = run(newest.python, ROOT / "tests/real/stock.py", work / "each", env=newest.env)
    assert oracle.returncode == 0, oracle.stderr
    stock = {name: local[name] for name, local in json.loads(oracle.stdout).items() if local is not None}
    ours = json.loads(factsd("collect", *(work / "each" / name for name in inputs)).stdout)

    # Compared as text, so that key order, 1.0 against 1, and NaN all count.
    differ = [name for name in stock if json.dumps(stock[name]) != json.dumps(ours[name])]
    assert [(inputs[name], stock[name], ours[name]) for name in differ[:3]] == []
    assert sum(not isinstance(value, str) for value in stock.values()) > count * 0.4
    assert len(stock) > count * 0.8
