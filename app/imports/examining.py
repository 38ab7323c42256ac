"""Read, check and describe a chunk of files. This runs in the pool of processes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from terralabel.app.pool.extractors import DECODED_SIDE, built_in
from terralabel.app.pool.features import as_stored
from terralabel.app.pool.pictures import Radiometry, decode
from terralabel.app.pool.sources import Place, Unreadable, digest_of


@dataclass(frozen=True)
class Chunk:
    """Names in one source. Without `radiometry` nothing is described, so nothing is compiled."""

    source_id: int
    place: Place
    names: Sequence[str]
    radiometry: Radiometry | None


@dataclass(frozen=True)
class Finding:
    name: str
    file_digest: str
    digest: str
    bands: int
    value_range: tuple[float, float] | None
    vector: bytes | None


@dataclass
class Findings:
    good: list[Finding] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    extractor: str = ""


def examine(chunk: Chunk) -> Findings:
    extractor = built_in() if chunk.radiometry else None
    findings = Findings(extractor=extractor.name if extractor else "")
    for name in chunk.names:
        try:
            if name != name.encode(errors="replace").decode():
                raise Unreadable("its name is not valid UTF-8")
            if name.lower().endswith(".zip"):
                raise Unreadable("it is a zip inside another source: import it on its own")
            data = chunk.place.read(name)
            picture, file_digest, vector = decode(data, DECODED_SIDE), digest_of(data), None
            if extractor and chunk.radiometry and chunk.radiometry.covers(picture):
                pixels = chunk.radiometry.pixels(picture)
                vector = as_stored(extractor.describe([pixels])[0])
            digest = picture.digest(file_digest)
            findings.good.append(
                Finding(name, file_digest, digest, picture.bands, picture.value_range(), vector)
            )
        except Unreadable as reason:
            findings.reasons[name] = str(reason)
        except Exception as error:
            # Decoders fail in every way on damaged files; one such file must not stop the rest.
            findings.reasons[name] = f"it could not be decoded ({type(error).__name__}: {error})"
    return findings
