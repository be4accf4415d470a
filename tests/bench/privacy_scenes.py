"""Short stretches of real footage with identifying things planted in known pixels, for privacy.py."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from itertools import islice
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

RATE, FRAMES = 25, 60
ALL = range(FRAMES)
# Odd and even seeds share no font, wording or photograph, so that one can be left out while working on the other.
FONTS = (
    ["NimbusSans-Regular.otf", "NimbusMonoPS-Bold.otf", "P052-Roman.otf", "URWGothic-Demi.otf", "NotoMono-Regular.ttf"],
    ["DejaVuSans.ttf", "DejaVuSansMono-Bold.ttf", "DejaVuSerif.ttf", "Inter-Regular.otf"],
)
NAMES = (["Surname, Given", "EXAMPLE PATIENT"], ["TEST, PATIENT", "Family Name"])
CJK = "DroidSansFallbackFull.ttf"
SCRIPTS = (
    [("Имя Пациента", "DejaVuSerif.ttf"), ("かんじゃ 氏名", CJK), ("שם המטופל", "DejaVuSans.ttf")],
    [("Όνομα Ασθενή", "DejaVuSans.ttf"), ("患者姓名 测试", CJK), ("اسم المريض", "DejaVuSans.ttf")],
)
# A file, and where its head is: left, top, right, bottom.
PHOTOS = (
    [("astronaut.png", (0.3, 0.06, 0.58, 0.36)), ("camera.png", (0.32, 0.12, 0.54, 0.38))],
    [("grace_hopper.jpg", (0.3, 0.15, 0.72, 0.58))],
)
ROOMS = ("motorcycle_left.png", "coffee.png")
COLOURS = [(255, 255, 255), (255, 235, 60), (90, 255, 120), (120, 220, 255), (200, 200, 200)]


@dataclass
class Scene:
    data: Path
    photos: Path
    side: int
    random: Random
    frames: list = field(default_factory=list)
    secret: dict = field(default_factory=dict)  # By frame: the pixels that must not be seen.
    planted: dict = field(default_factory=dict)  # By frame: the pixels that may fairly be lost.

    def film(self, *, full=False, height=480, join=False):
        with av.open(str(self.data / "motion" / self.random.choice(["clip-1.mp4", "clip-3.mp4"]))) as source:
            start = self.random.randrange(700)
            shots = [one.to_ndarray(format="rgb24") for one in islice(source.decode(video=0), start, start + FRAMES)]
        for index, shot in enumerate(shots):
            second = join and index >= FRAMES // 2
            size = (1280, 720) if second else (round(height * 8 / 9) * 2, height)
            self.frames.append(cv2.resize(shot[114:366, 203:651] if full else shot, size))

    def lay(self, index, pixels, alpha, secret):
        mixed = self.frames[index] * (1 - alpha[..., None]) + pixels * alpha[..., None]
        self.frames[index] = mixed.astype(np.uint8)
        self.secret[index] = self.secret.get(index, False) | secret
        self.planted[index] = self.planted.get(index, False) | (alpha > 0)

    def write(self, when=ALL, *, at=None, size=0.04, opacity=1.0, script=None, words=None, colour=None, slide=0.0):
        name = f"{self.random.choice(NAMES[self.side])} {self.random.randrange(10**6, 10**7)}"
        text, font = (name, self.random.choice(FONTS[self.side])) if script is None else SCRIPTS[self.side][script]
        x, y = at or (self.random.uniform(0.25, 0.4), self.random.uniform(0.1, 0.85))
        colour = np.array(colour or self.random.choice(COLOURS), np.float32)
        for index in when:
            height, width = self.frames[index].shape[:2]
            ink = Image.new("L", (width, height))
            place, face = ((x + slide * index / FRAMES) * width, y * height), ImageFont.truetype(font, size * height)
            ImageDraw.Draw(ink).text(place, words(index) if words else text, 255, face)
            alpha = np.asarray(ink, np.float32) / 255
            self.lay(index, colour, alpha * opacity, alpha > 0.4)

    def paste(self, when, picture, box=(0, 0, 1, 1), head=(0, 0, 1, 1), opacity=lambda _: 1.0):
        for index in when:
            height, width = self.frames[index].shape[:2]
            left, top, right, bottom = (np.array(box) * (width, height, width, height)).astype(int)
            pixels, alpha = np.zeros((height, width, 3), np.uint8), np.zeros((height, width), np.float32)
            pixels[top:bottom, left:right] = cv2.resize(picture, (right - left, bottom - top), interpolation=3)
            alpha[top:bottom, left:right] = opacity(index)
            secret = np.zeros((height, width), bool)
            x0, y0, x1, y1 = (np.array(head) * ((right - left, bottom - top) * 2) + (left, top) * 2).astype(int)
            secret[y0:y1, x0:x1] = opacity(index) >= 0.3
            self.lay(index, pixels, alpha, secret)

    def photo(self, name):
        return np.asarray(Image.open(self.photos / name).convert("RGB"))

    def box(self, height, shape=1.0):
        width = height * shape * 9 / 16
        x, y = self.random.choice([0.03, 0.2, 0.8 - width, 0.97 - width]), self.random.choice([0.04, 0.96 - height])
        return x, y, x + width, y + height

    def person(self, when=ALL, *, height=None, close=False):
        name, head = self.random.choice(PHOTOS[self.side])
        picture = self.photo(name)
        if close:
            left, top, right, bottom = (np.array(head) * (picture.shape[1::-1] * 2)).astype(int)
            picture, head = picture[top:bottom, left:right], (0.1, 0.1, 0.9, 0.9)
        self.paste(when, picture, self.box(height) if height else (0, 0, 1, 1), head)

    def outside(self):
        labels = tomllib.loads((files("scrubline_resources") / "privacy/footage-labels.toml").read_text())
        video = self.random.choice([["footage-01", "footage-05"], ["footage-03", "footage-04"]][self.side])
        number = self.random.randrange(*self.random.choice(labels[video]["outside"])) // 4
        with av.open(str(self.data / "footage" / f"{video}.mp4")) as source:
            return next(islice(source.decode(video=0), number, None)).to_ndarray(format="rgb24")

    def slide(self, when, height):
        """A person who crosses the picture between two of the regular looks."""
        name, head = self.random.choice(PHOTOS[self.side])
        _, top, _, bottom = self.box(height)
        for index, left in zip(when, np.linspace(0.02, 0.6, len(when)), strict=True):
            self.paste([index], self.photo(name), (left, top, left + height * 9 / 16, bottom), head)

    def room(self, when=ALL):
        self.paste(when, self.photo(ROOMS[self.side]), self.box(0.3, 4 / 3))

    def menu(self, when, box):
        self.paste(when, np.full((8, 8, 3), (40, 60, 110), np.uint8), box, (0, 0, 0, 0))
        for row in range(4):
            self.write(when, at=(box[0] + 0.03, box[1] + 0.04 + row * 0.08), size=0.035)

    def recolour(self, change):
        self.frames = [np.clip(change(frame.astype(np.float32)), 0, 255).astype(np.uint8) for frame in self.frames]

    def moment(self, length):
        start = self.random.randrange(8, FRAMES - 8 - length)
        return range(start, start + length)


def _clock(index):
    return f"2001-02-03 10:42:{17 + index // RATE}:{index % RATE:02}"


def _pale(frame):
    return 255 * ((0.35 * frame + 0.65 * frame.max(axis=2, keepdims=True)) / 255) ** 0.8


def _fade(index):
    return float(np.clip((index - 25) / 25, 0, 1))


FULL = {"full": True}
# By name: how it is filmed, and what is done to it. The first word of a name is its family.
SCENES: dict[str, tuple[dict, Callable[[Scene], object]]] = {
    "text border": ({}, partial(Scene.write, at=(0.005, 0.02), size=0.022)),
    "text across-circle": ({}, partial(Scene.write, at=(0.03, 0.85))),
    "text full-frame": (FULL, partial(Scene.write, at=(0.02, 0.02))),
    "text large": (FULL, partial(Scene.write, at=(0.05, 0.4), size=0.11)),
    "text small": (FULL | {"height": 720}, partial(Scene.write, size=0.018)),
    "text faint": ({}, partial(Scene.write, opacity=0.35)),
    "text dark": (FULL, partial(Scene.write, colour=(10, 10, 10))),
    "text scripts": (FULL, lambda s: [s.write(script=n, at=(0.1 + 0.25 * n, 0.15 + 0.3 * n)) for n in range(3)]),
    "text clock": ({}, partial(Scene.write, words=_clock)),
    "text sliding": (FULL, partial(Scene.write, at=(0.02, 0.9), slide=0.5)),
    "text join": ({"join": True}, partial(Scene.write, at=(0.1, 0.8))),
    "text menu": ({}, lambda s: s.menu(s.moment(12), (0.25, 0.3, 0.75, 0.7))),
    "text details-screen": ({}, lambda s: s.menu(range(10), (0, 0, 1, 1))),
    "flash half-second": ({}, lambda s: s.write(s.moment(12))),
    "flash one-frame": (FULL, lambda s: s.write(s.moment(1))),
    "flash first-and-last": ({}, lambda s: [s.write([0]), s.write([FRAMES - 1])]),
    "flash small": (FULL | {"height": 720}, lambda s: s.write(s.moment(3), size=0.02)),
    "flash faint": (FULL, lambda s: s.write(s.moment(8), opacity=0.4)),
    "flash beside-clock": (FULL, lambda s: [s.write(at=(0.05, 0.5), words=_clock), s.write([40], at=(0.3, 0.56))]),
    "flash short-word": (FULL, lambda s: s.write(s.moment(2), script=1)),
    "person full-frame": ({}, lambda s: s.person(s.moment(3))),
    "person inset": (FULL, partial(Scene.person, height=0.33)),
    "person small-inset": (FULL, partial(Scene.person, height=0.16)),
    "person head-only": (FULL, partial(Scene.person, height=0.2, close=True)),
    "person brief-inset": (FULL, lambda s: s.person(s.moment(3), height=0.28)),
    "person sliding-inset": (FULL, lambda s: s.slide(range(30, 42), 0.3)),
    "outside one-frame": ({}, lambda s: s.paste(s.moment(1), s.outside())),
    "outside five-frames": (FULL, lambda s: s.paste(s.moment(5), s.outside())),
    "outside faded-in": ({}, lambda s: s.paste(range(26, FRAMES), s.outside(), opacity=_fade)),
    "outside at-join": ({"join": True}, lambda s: s.paste(range(30, 32), s.outside())),
    "room inset": (FULL, Scene.room),
    "room across-circle": ({}, Scene.room),
    "room brief-inset": (FULL, lambda s: s.room(s.moment(10))),
    "clean circle": ({}, lambda s: None),
    "clean full-frame": (FULL, lambda s: None),
    "clean green": ({}, lambda s: s.recolour(lambda f: f[..., [1, 0, 2]])),
    "clean pale": ({}, lambda s: s.recolour(_pale)),
    "clean dark": ({}, lambda s: s.recolour(lambda f: f * 0.4)),
}
