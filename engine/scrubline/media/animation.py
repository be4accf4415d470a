"""A small animator: flat shapes, moved between key poses, written as a video. It draws the sample case."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from scrubline.domain.errors import MediaError
from scrubline.jobs.writing import whole_file
from scrubline.media.picture import Pixels

Points = NDArray[np.float64]

_SHIFT = 4
"""OpenCV takes coordinates in sixteenths of a pixel, without which slow movement would judder."""


class Pose(NamedTuple):
    x: float = 0
    y: float = 0
    angle: float = 0
    scale: float = 1
    opacity: float = 1
    open: float = 0
    """Degrees by which hinged shapes turn."""
    sway: float = 0
    """How far the actor wanders about its place, as a hand does."""


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Shape(_Part):
    """Filled, or with `width` a stroke. Points are x, y pairs about the actor's origin; one point makes a disc."""

    points: list[float]
    colour: str
    edge: str = ""
    width: float = 0
    smooth: bool = True
    hinge: float = 0
    pivot: tuple[float, float] = (0, 0)

    @cached_property
    def outline(self) -> Points:
        points = np.array(self.points, np.float64).reshape(-1, 2)
        if len(points) == 1:
            turns = np.linspace(0, 2 * math.pi, 24, endpoint=False)
            return np.asarray(points + self.width / 2 * np.stack([np.cos(turns), np.sin(turns)], axis=1))
        for _ in range(3 if self.smooth and len(points) > 2 else 0):
            points = _cut_corners(points, closed=not self.width)
        return points


class Actor(_Part):
    """A key gives a time `t` and the parts of the pose that differ from the key before."""

    shapes: list[Shape] = []
    like: str = ""
    """The earlier actor whose shapes this one has too."""
    keys: list[dict[str, float]] = []

    @cached_property
    def _track(self) -> tuple[list[float], Points]:
        poses = [Pose()]
        for key in self.keys:
            poses.append(poses[-1]._replace(**{name: value for name, value in key.items() if name != "t"}))
        return [key["t"] for key in self.keys], np.array(poses[1:], np.float64)

    @cached_property
    def corners(self) -> Points:
        """Of a box that holds every shape, with room for strokes and hinges."""
        points = np.concatenate([shape.outline for shape in self.shapes])
        (left, top), (right, bottom) = points.min(axis=0) - 20, points.max(axis=0) + 20
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])

    def pose(self, seconds: float) -> Pose:
        if not self.keys:
            return Pose()
        times, poses = self._track
        share, index = math.modf(np.interp(seconds, times, range(len(times))))
        first, second = poses[int(index)], poses[min(int(index) + 1, len(poses) - 1)]
        pose = Pose(*(first + (second - first) * share * share * (3 - 2 * share)).tolist())
        x = pose.x + pose.sway * math.sin(2.6 * seconds)
        return pose._replace(x=x, y=pose.y + 0.7 * pose.sway * math.sin(1.7 * seconds))


class Script(_Part):
    """Actors are drawn in order. Those without keys come first, and make the backdrop."""

    notice: str
    seconds: int
    rate: int
    size: tuple[int, int]
    zoom: float
    """Pixels per unit of the drawing."""
    background: str
    actors: dict[str, Actor]


def read_script(path: Path) -> Script:
    script = Script.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
    for actor in script.actors.values():
        if actor.like:
            actor.shapes = script.actors[actor.like].shapes + actor.shapes
    return script


class Animator:
    def __init__(self, script: Script) -> None:
        self._script = script
        width, height = script.size
        backdrop = np.full((height, width, 3), _rgb(script.background), np.uint8)
        for actor in script.actors.values():
            if not actor.keys:
                self._draw(backdrop, actor, Pose())
        # The light falls off from the middle, as an endoscope's does.
        ys, xs = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        light = np.clip(1.08 - 0.36 * (xs**2 + ys**2), 0, 1)
        self._backdrop = (backdrop * light[..., None]).astype(np.uint8)
        self._notice = _lettering(script.notice)

    def picture(self, seconds: float) -> Pixels:
        canvas = self._backdrop.copy()
        for actor in self._script.actors.values():
            if actor.keys and (pose := actor.pose(seconds)).opacity > 0.01:
                if pose.opacity > 0.99:
                    self._draw(canvas, actor, pose)
                else:
                    layer = canvas.copy()
                    self._draw(layer, actor, pose)
                    cv2.addWeighted(layer, pose.opacity, canvas, 1 - pose.opacity, 0, canvas)
        height, width = self._notice.shape[:2]
        canvas[12 : 12 + height, -12 - width : -12] = self._notice
        return np.asarray(canvas)

    def _draw(self, canvas: Pixels, actor: Actor, pose: Pose) -> None:
        zoom, turn = self._script.zoom, _rotation(pose.angle) * pose.scale
        corners = (actor.corners @ turn + (pose.x, pose.y)) * zoom
        if (corners.max(axis=0) < 0).any() or (corners.min(axis=0) > self._script.size).any():
            return
        for shape in actor.shapes:
            points = shape.outline
            if shape.hinge:
                points = (points - shape.pivot) @ _rotation(pose.open * shape.hinge) + shape.pivot
            placed = [((points @ turn + (pose.x, pose.y)) * (zoom * 2**_SHIFT)).astype(np.int32)]
            if shape.width and len(shape.points) > 2:
                width = max(1, round(shape.width * pose.scale * zoom))
                if shape.edge:
                    cv2.polylines(canvas, placed, False, _rgb(shape.edge), width + 3, cv2.LINE_AA, _SHIFT)
                cv2.polylines(canvas, placed, False, _rgb(shape.colour), width, cv2.LINE_AA, _SHIFT)
            else:
                cv2.fillPoly(canvas, placed, _rgb(shape.colour), cv2.LINE_AA, _SHIFT)
                if shape.edge:
                    cv2.polylines(canvas, placed, True, _rgb(shape.edge), 2, cv2.LINE_AA, _SHIFT)


def write_animation(script: Script, out: Path, reached: Callable[[float], None]) -> None:
    """`reached` is told the seconds drawn so far. The file appears whole or not at all."""
    animator = Animator(script)
    try:
        with whole_file(out, MediaError) as partial, av.open(f"file:{partial}", "w", "mp4") as output:
            stream = output.add_stream("libx264", script.rate, {"preset": "ultrafast", "g": str(2 * script.rate)})
            assert isinstance(stream, av.VideoStream)
            stream.width, stream.height = script.size
            for number in range(script.seconds * script.rate):
                planes = cv2.cvtColor(animator.picture(number / script.rate), cv2.COLOR_RGB2YUV_I420)
                output.mux(stream.encode(av.VideoFrame.from_ndarray(planes.astype(np.uint8, copy=False), "yuv420p")))
                reached((number + 1) / script.rate)
            output.mux(stream.encode())
    except av.FFmpegError as error:
        raise MediaError(f"{out} cannot be written: {error.strerror}.") from error


def _cut_corners(points: Points, *, closed: bool) -> Points:
    """One round of Chaikin's smoothing."""
    first, second = (points, np.roll(points, -1, axis=0)) if closed else (points[:-1], points[1:])
    cut = np.stack([0.75 * first + 0.25 * second, 0.25 * first + 0.75 * second], axis=1).reshape(-1, 2)
    return cut if closed else np.concatenate([points[:1], cut, points[-1:]])


def _rotation(degrees: float) -> Points:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def _rgb(colour: str) -> Sequence[int]:
    return tuple(bytes.fromhex(colour.removeprefix("#")))


def _lettering(text: str) -> Pixels:
    """Drawn large and shrunk, for smooth edges."""
    font = cv2.FONT_HERSHEY_SIMPLEX
    (width, height), _ = cv2.getTextSize(text, font, 1.5, 3)
    plate = np.full((height + 48, width + 60, 3), (22, 18, 24), np.uint8)
    cv2.putText(plate, text, (30, height + 20), font, 1.5, (240, 236, 230), 3, cv2.LINE_AA)
    return cv2.resize(plate, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA).astype(np.uint8)
