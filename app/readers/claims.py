"""Which kind of sample takes which files of a source. Only their names are looked at."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from terralabel.app.readers.kinds.contract import ContainerKind, FileKind, SceneKind, sample_kinds
from terralabel.app.readers.options import Options
from terralabel.app.readers.recordings.names import bag_descriptions, is_recording
from terralabel.app.readers.scenes.file_names import find_scenes
from terralabel.app.readers.scenes.layout import Part

NOT_A_TABLE = "it is not a CSV or Excel table, and this project holds rows of a table"
NOT_AN_IMAGE = "it is a table, and this project holds images"
BAG_DESCRIPTION = "it describes the bag beside it"


@dataclass
class FileClaims:
    """`misfits` are the files that this project cannot hold, each with the reason.

    `skipped` are those that come with a scene or a bag and are not needed.
    """

    files: dict[FileKind, list[str]] = field(default_factory=dict)
    containers: dict[str, ContainerKind] = field(default_factory=dict)
    scenes: dict[str, tuple[SceneKind, tuple[Part, ...]]] = field(default_factory=dict)
    recordings: list[str] = field(default_factory=list)
    misfits: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


def claim(names: Iterable[str], source_name: str, options: Options, holds_rows: bool) -> FileClaims:
    """A project holds rows or pictures, never both: their features cannot be compared."""
    claims, rest, cutter = FileClaims(), sorted(names), None
    if not holds_rows and (recordings := list(filter(is_recording, rest))):
        claims.recordings = recordings
        claims.skipped = dict.fromkeys(bag_descriptions(recordings) & {*rest}, BAG_DESCRIPTION)
        rest = [name for name in rest if not (is_recording(name) or name in claims.skipped)]
    for kind in sorted(sample_kinds(), key=lambda kind: kind.is_fallback):
        fits = bool(kind.own_features) == holds_rows
        if isinstance(kind, SceneKind) and fits and kind.applies(options):
            found = find_scenes(rest, source_name)
            claims.scenes |= {name: (kind, parts) for name, parts in found.scenes.items()}
            rest, claims.skipped = found.others, claims.skipped | found.skipped
            cutter = kind if kind.cuts_images else None
        elif isinstance(kind, FileKind | ContainerKind):
            taken, left = list[str](), list[str]()
            for name in rest:
                (taken if kind.takes(name, options) else left).append(name)
            rest = left
            if not fits:
                claims.misfits |= dict.fromkeys(taken, NOT_A_TABLE if holds_rows else NOT_AN_IMAGE)
            elif isinstance(kind, ContainerKind):
                claims.containers |= dict.fromkeys(taken, kind)
            elif cutter:
                claims.scenes |= {name: (cutter, (Part(name, is_photo=True),)) for name in taken}
            elif taken:
                claims.files[kind] = taken
    return claims
