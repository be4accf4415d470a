"""Small case files for tests."""

import json

CHOLE = "laparoscopic cholecystectomy"


def labels(*rows):
    return [{"start": start, "end": end, "label": label} for start, end, label in rows]


def actions(*rows):
    return [
        {"start": start, "end": end, **dict(zip(("subject", "action", "object"), triplet.split("/"), strict=True))}
        for start, end, triplet in rows
    ]


def write_case(path, name="one", **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"case": name, **fields}), "utf-8")
    return path


def seconds(spans):
    return [(span.start_us / 1e6, span.end_us / 1e6, span.entry.text) for span in spans]


OPERATION = {
    "procedure": CHOLE,
    "phases": labels(
        (0, 40, "preparation"),
        (40, 400, "calot triangle dissection"),
        (400, 600, "clipping and cutting"),
        (600, 900, "gallbladder dissection"),
        (900, 960, "gallbladder packaging"),
    ),
    "actions": actions(
        (30, 880, "grasper/retract/gallbladder"),
        (50, 120, "hook/dissect/cystic duct"),
        (200, 240, "hook/dissect/cystic artery"),
        (243, 260, "hook/dissect/cystic artery"),
        (330, 380, "hook/dissect/cystic duct"),
        (410, 440, "clipper/clip/cystic duct"),
        (480, 500, "clipper/clip/cystic artery"),
        (530, 540, "scissors/cut/cystic artery"),
        (575, 590, "scissors/cut/cystic duct"),
        (620, 800, "hook/dissect/gallbladder"),
        (810, 830, "bipolar/coagulate/liver"),
        (910, 940, "grasper/pack/gallbladder"),
    ),
}
