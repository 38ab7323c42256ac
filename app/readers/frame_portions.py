"""A recording's frames as portions: those that a pool keeps, and all of them for prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from terralabel.app.readers.images.pictures import decode
from terralabel.app.readers.kinds.frame import KIND
from terralabel.app.readers.portions import Fault, Portion, reason_for
from terralabel.app.readers.raw_samples import RawSample
from terralabel.app.readers.recordings.frames import RecordingInfo, faults_of
from terralabel.app.readers.recordings.names import frame_name
from terralabel.app.readers.recordings.reader import open_recording
from terralabel.app.readers.recordings.stills import Still, read_still
from terralabel.app.readers.storage.places import Place


def info_of(place: Place, name: str, topic: str | None) -> RecordingInfo | str:
    """Or the reason why it cannot be read."""
    try:
        with open_recording(place, name, topic) as reader:
            info = reader.info
        return replace(info, seeks_quickly=info.seeks_quickly and not place.is_packed(name))
    except Exception as error:
        return reason_for(error)


@dataclass
class Stills(Portion):
    place: Place
    name: str
    stills: Sequence[Still]
    kind = KIND

    def read(self, side: int | None) -> Iterator[RawSample]:
        for still in self.stills:
            name, locator = (
                frame_name(self.name, still.time),
                {"t": still.time, "topic": still.topic},
            )
            try:
                data = read_still(self.place, self.name, still)
                yield RawSample(
                    name, decode(data, side), None, data, {"locator": locator}, digest=still.digest
                )
            except Exception as error:
                yield RawSample(name, fault=reason_for(error))


@dataclass
class Frames(Portion):
    """A frame for each `every` seconds, also where the vehicle stands."""

    place: Place
    name: str
    every: float
    topic: str | None = None

    def stills(self) -> Iterator[Still | Fault]:
        """What is wrong with the recording comes last."""
        try:
            with open_recording(self.place, self.name, self.topic) as reader:
                for frame in reader.frames(self.every):
                    yield Still(frame.time, frame.digest(), reader.info.topic, frame.jpeg())
            cut_off_at = reader.reached if reader.is_cut_off else None
            if faults := faults_of(reader.damage, cut_off_at, reader.info.duration):
                yield Fault(self.name, "; ".join(faults))
        except Exception as error:
            yield Fault(self.name, reason_for(error))

    def read(self, side: int | None) -> Iterator[RawSample]:
        for each in self.stills():
            portion = each if isinstance(each, Fault) else Stills(self.place, self.name, [each])
            yield from portion.read(side)
