"""Plants names, people and the room in real footage, exports it with the defaults, and scores the saved pixels.

    python tests/bench/privacy.py DATA PHOTOS --seed 2 [--only text flash]

PHOTOS holds grace_hopper.jpg from matplotlib's wheel, and astronaut.png, camera.png, coffee.png and
motorcycle_left.png from scikit-image's. The fonts are Debian's DejaVu, URW, Inter, Noto Mono and Droid Fallback.
A scene leaks if more than 3 % of what was planted can be seen in any one frame.
"""

import argparse
import os
import pickle
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np
from privacy_scenes import FRAMES, RATE, SCENES, Scene

from scrubline.domain.errors import ScrublineError
from scrubline.library import Library

sys.path.append(str(Path(__file__).parents[1]))
from videos import write_video

LEAK = 0.03
TITLE = "TEST PATIENT 0000000"
PLAIN_TAGS = {"major_brand", "minor_version", "compatible_brands", "encoder", "language", "handler_name", "vendor_id"}


def build(name, options):
    """The scene's video files, and its secret and planted pixels. A white frame lies just outside each end."""
    folder = options.cache / f"{options.seed}-{name.replace(' ', '-')}"
    if not (folder / "truth").exists():
        folder.mkdir(parents=True, exist_ok=True)
        filming, plant = SCENES[name]
        scene = Scene(options.data, options.photos, options.seed % 2, Random(f"{options.seed} {name}"))
        scene.film(**filming)
        plant(scene)
        frames = [np.full_like(scene.frames[0], 255), *scene.frames, np.full_like(scene.frames[-1], 255)]
        for number, shape in enumerate(dict.fromkeys(frame.shape for frame in frames), 1):
            part = [frame for frame in frames if frame.shape == shape]
            write_video(
                folder / f"video_{number}.mp4", rate=RATE, size=shape[1::-1], pictures=part, title=TITLE, beeps=[0.1],
                options={"crf": "20", "preset": "superfast"},
            )  # fmt: skip
        packed = {index: np.packbits([scene.secret[index], scene.planted[index]]) for index in scene.secret}
        (folder / "truth").write_bytes(pickle.dumps(packed))
    return sorted(folder.glob("*.mp4")), pickle.loads((folder / "truth").read_bytes())


def brightness(*paths):
    frames = []
    for path in paths:
        with av.open(str(path)) as video:
            frames += [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    return frames


def placing(pairs):
    """The map from saved to source pixels, found from the pixels alone. None if all is black."""
    source, saved = max(pairs, key=lambda pair: cv2.countNonZero(cv2.inRange(pair[1], 13, 255)))
    if saved.max() <= 12:
        return None
    sift = cv2.SIFT_create(600, contrastThreshold=0.005)
    (here, these), (there, those) = sift.detectAndCompute(saved, None), sift.detectAndCompute(source, None)
    matches = cv2.BFMatcher(crossCheck=True).match(these, those)
    points = np.array([(here[match.queryIdx].pt, there[match.trainIdx].pt) for match in matches], np.float32)
    return cv2.estimateAffinePartial2D(points[:, 0].copy(), points[:, 1].copy(), ransacReprojThreshold=1.5)[0]


def score(sources, saved, truth):
    """The share of the secret seen in each frame that has one, and the share of the clean picture that was lost."""
    pairs = list(zip(sources, saved, strict=True))
    maps = {shape: placing([p for p in pairs if p[0].shape == shape]) for shape in {one.shape for one in sources}}
    seen, lost = [], []
    for index, (source, output) in enumerate(pairs):
        to_source = maps[source.shape]
        back = np.zeros_like(source) if to_source is None else cv2.warpAffine(output, to_source, source.shape[::-1])
        lit, shown = cv2.blur(source, (5, 5)) > 20, cv2.blur(back, (5, 5)) > 10
        clean = lit
        if index in truth:
            secret, planted = np.unpackbits(truth[index], count=2 * source.size).reshape(2, *source.shape) > 0
            clean = lit & ~cv2.dilate(planted.view(np.uint8), np.ones((15, 15))).view(bool)
            if (secret & lit).any():
                seen.append(shown[secret & lit].mean())
        if clean.any():
            lost.append(1 - shown[clean].mean())
    return np.array(seen), float(np.mean(lost))


def container_faults(path, saved):
    with av.open(str(path)) as video:
        tags = {*video.metadata, *video.streams.video[0].metadata} - PLAIN_TAGS
        checks = {"other streams": len(video.streams) > 1, f"tags {tags}": bool(tags)}
    checks["title"] = TITLE.encode() in path.read_bytes()
    checks["frames outside the range"] = len(saved) != FRAMES or any(np.median(one) > 250 for one in saved)
    return [fault for fault, found in checks.items() if found]


def cpu_seconds():
    """With the worker's, which runs the models."""
    return sum(os.times()[:4])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--only", nargs="+", default=[""], help="scenes whose names hold any of these")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "scrubline-privacy-bench")
    options = parser.parse_args()
    families = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, Library(folder) as library:
        for name in (name for name in SCENES if any(word in name for word in options.only)):
            parts, truth = build(name, options)
            case, out = library.add_videos(parts, name=name)[0].case, parts[0].with_name("saved") / "clip.mp4"
            out.parent.mkdir(exist_ok=True)
            sources, began = brightness(*parts)[1:-1], cpu_seconds()
            try:
                library.export_clip(case, 1_000_000 // RATE, (FRAMES + 1) * 1_000_000 // RATE, out)
            except ScrublineError:
                spent, saved, faults = cpu_seconds() - began, [np.zeros_like(one) for one in sources], ["refused"]
            else:
                spent, saved = cpu_seconds() - began, brightness(out)
                faults = container_faults(out, saved)
            seen, lost = score(sources, saved, truth)
            families[name.split()[0]].append((bool((seen > LEAK).any()), lost))
            print(
                f"{name:24} leaks in {(seen > LEAK).sum():2} of {len(seen):2} frames, worst {seen.max(initial=0):4.0%};"
                f" clean picture lost {lost:4.0%}; {spent:4.1f} CPU s", *faults, flush=True,
            )  # fmt: skip
    for family, rows in families.items():
        leaked, lost = np.array(rows).T
        print(f"{family}: {leaked.sum():.0f} of {len(rows)} scenes leak; clean picture lost {lost.mean():.1%}")


if __name__ == "__main__":
    main()
