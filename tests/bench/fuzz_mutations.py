"""Damage to a file: to its bytes, to its words and numbers, to its JSON, or to a member of its archive."""

import hashlib
import io
import json
import re
import zipfile
from contextlib import suppress

from scrubline.formats.archive import HASHES

NUMBERS = ["0", "-1", "1e308", "-1e308", "1e999", "1e-320", "NaN", "Infinity", "-0.0", "0.5", "172800", "2147483648"]
NUMBERS += ["9223372036854775808", "9" * 30, "9" * 400, "9" * 5000]
WORDS = [
    "",
    " ",
    "\0",
    "\u00b2",
    "\u0663",
    "\u202e",
    "../up",
    "a/b/c",
    "'",
    '"',
    "\\",
    "%s{0}",
    "nan",
    "99:99:99",
    "\n",
]
WORDS += [unit * times for times in (4000, 120_000) for unit in ("a", " ", "1", "1:", "<", "[", "\n", "a ", "&", "{\\")]
NESTS = [opening * depth + "1" + end * depth for depth in (150, 900, 50_000) for opening, end in ("[]", ('{"a":', "}"))]
VALUES = [*NUMBERS, *map(json.dumps, [*NUMBERS, *WORDS, "\ud800", None, True, [], {}, [[]], [None], {"": {}}]), *NESTS]
_HOLE = "a hole to fill"
_TOKENS = [re.compile(pattern) for pattern in (rb"\d+(?:\.\d+)?", rb"[A-Za-z_]+", rb'(?<=")[^"<>=\n]*(?=")')]


def mutate(data, random):
    if data.startswith(b"PK\3\4") and random.random() < 0.7:
        return _member(data, random)
    choice = random.random()
    if choice < 0.5:
        with suppress(ValueError, RecursionError):
            return _value(data, random)
        with suppress(ValueError, RecursionError):
            lines = data.split(b"\n")
            at = random.randrange(len(lines))
            return b"\n".join([*lines[:at], _value(lines[at], random), *lines[at + 1 :]])
    if b"\0" in data[:1000]:
        return _bytes(data, random)
    return _token(data, random) if choice < 0.7 else _line(data, random) if choice < 0.8 else _bytes(data, random)


def _bytes(data, random):
    data = bytearray(data)
    for _ in range(random.choice((1, 1, 2, 8))):
        at = random.randrange(min(len(data), random.choice((600, len(data)))) + 1)
        size = random.choice((1, 1, 2, 4, 8, 200))
        match random.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + size]
            case 2:
                data[at:at] = data[at : at + size] * random.choice((1, 300))
            case 3 | 4:
                data[at : at + size] = random.choice((b"\0", b"\xff", b"\x7f")) * size
            case _:
                data[at : at + size] = random.randbytes(size)
    return bytes(data)


def _token(data, random):
    if not (tokens := list(random.choice(_TOKENS).finditer(data))):
        return _bytes(data, random)
    old = random.choice(tokens)
    new = random.choice(random.choice((NUMBERS, NUMBERS, WORDS, NESTS))).encode()
    return data[: old.start()] + (random.choice(tokens)[0] if random.random() < 0.2 else new) + data[old.end() :]


def _line(data, random):
    lines = data.split(b"\n")
    at = random.randrange(len(lines))
    lines[at : at + 1] = [random.choice(lines)] * random.choice((0, 1, 2, 50))
    return b"\n".join(lines)


def _value(data, random):
    """Goes down at random, so that a field of the head is hit as often as a list of a thousand rows."""
    root = [json.loads(data)]
    holder, key = root, 0
    while isinstance(inner := holder[key], dict | list) and inner and random.random() < 0.9:
        holder, key = inner, random.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    choice = random.random()
    if choice < 0.1 and holder is not root:
        del holder[key]
    elif choice < 0.2 and isinstance(holder, dict):
        holder[random.choice([*NUMBERS, *WORDS])] = holder.pop(key)
    else:
        holder[key] = _HOLE
    value = random.choice(NUMBERS if isinstance(inner, int | float) and random.random() < 0.6 else VALUES)
    return json.dumps(root[0]).replace(f'"{_HOLE}"', value).encode()


def _member(data, random):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name, choice = random.choice([*members, next(iter(members))]), random.random()
    if choice < 0.1:
        members[random.choice((f"../{name}", f"in/{name}", name.upper(), f"{name}/"))] = members.pop(name)
    else:
        members[name] = mutate(members[name], random)
    if HASHES in members and name != HASHES and random.random() < 0.9:  # Or nothing would get past them.
        hashes = {name: hashlib.sha256(member).hexdigest() for name, member in members.items() if name != HASHES}
        members[HASHES] = json.dumps(hashes).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return packed.getvalue()
