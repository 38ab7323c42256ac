"""Open a recording, wherever it lies."""

from collections.abc import Iterator
from contextlib import contextmanager

from terralabel.app.errors import missing_extra
from terralabel.app.readers.recordings.frames import RecordingReader
from terralabel.app.readers.recordings.names import is_bag
from terralabel.app.readers.storage.places import Place, Unreadable


@contextmanager
def open_recording(place: Place, name: str, topic: str | None = None) -> Iterator[RecordingReader]:
    """`topic` is needed for a bag with several cameras."""
    with place.open_seekable(name) as file:
        if not file.read(1):
            raise Unreadable("the file is empty")
        if is_bag(name):
            try:
                from terralabel.app.readers.recordings.bags import open_bag
            except ImportError:
                needs = missing_extra("it is a ROS bag, which needs", "ros")
                raise Unreadable(needs.removesuffix(".")) from None
            opened = open_bag(file, name, topic)
        else:
            from terralabel.app.readers.recordings.videos import open_video

            opened = open_video(file)
        with opened as reader:
            yield reader
