"""A frame of a video or of a bag's image topic. To all that shows or exports it, it is a JPEG."""

from terralabel.app.readers.images.pictures import Picture, decode
from terralabel.app.readers.kinds.contract import SampleFile, SampleKind
from terralabel.app.readers.recordings.stills import Still, read_still


class FrameKind(SampleKind):
    name = "frame"
    plural = "frames"
    is_image_file = True

    def data(self, file: SampleFile) -> bytes:
        return read_still(file.place, file.container or "", self.still(file))

    def still(self, file: SampleFile) -> Still:
        at = file.locator or {}
        return Still(at["t"], file.file_digest, at["topic"])

    def picture(self, file: SampleFile, side: int | None) -> Picture:
        return decode(file.read(), side)


KIND = FrameKind()
