"""Small real DICOM files around the videos of tests/videos.py."""

import cv2
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.encaps import encapsulate

from tests.videos import number_picture

PATIENT = "Zzpatient^Zzname"


def write_dicom(path, pieces, syntax=uid.MPEG4HP41, **tags):
    """`pieces` become the fragments, or for a native syntax the pixels."""
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = syntax
    data.SOPClassUID, data.SOPInstanceUID = uid.VideoEndoscopicImageStorage, "1.2.3.4"
    data.update({"PatientName": PATIENT, "PatientID": "ZZ4711", "BitsAllocated": 8} | tags)
    data.PixelData = encapsulate(pieces, has_bot=False) if syntax.is_encapsulated else b"".join(pieces)
    data.save_as(path, enforce_file_format=True)
    return path


def wrap(video, path, syntax=uid.MPEG4HP41, fragment_bytes=1 << 30, **tags):
    stream = video.read_bytes()
    video.unlink()
    pieces = [stream[at : at + fragment_bytes] for at in range(0, len(stream), fragment_bytes)]
    return write_dicom(path, pieces, syntax, **tags)


def write_jpegs(path, frames, **tags):
    pictures = [cv2.imencode(".jpg", number_picture(number))[1].tobytes() for number in range(frames)]
    return write_dicom(path, pictures, uid.JPEGBaseline8Bit, NumberOfFrames=frames, **tags)
