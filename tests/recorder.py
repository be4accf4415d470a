"""A recorder's card, as a hospital's would look."""

from tests.videos import write_video


def write_card(card):
    """Each file is 1 s long, and its first frame shows the number given here."""
    for name, number in {
        "first/ch1_video_01.mp4": 100,
        "first/ch1_video_03.mp4": 200,
        "first/ch2_video_01.mp4": 300,
        "first/ch2_video_03.mp4": 400,
        "second/VIDEO/ch1_video_01.mp4": 500,
        "second/VIDEO/ch1_video_02.mp4": 600,
    }.items():
        (card / name).parent.mkdir(parents=True, exist_ok=True)
        write_video(card / name, 10, rate=10, first_number=number)
    for junk in ("first/ch1_image_02.jpg", "first/._ch1_video_01.mp4", "first/Thumbs.db", "second/NOTES", "log.json"):
        (card / junk).write_text("{}")
    return card


def names(parts):
    return [part.path.stem for part in parts]
