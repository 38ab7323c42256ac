"""What a certified export is made of: its origins, its classes' sizes, and examples of each."""

import heapq
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.quality.certification.frozen import certified_batches
from terralabel.app.quality.certification.tables import Certification

EXAMPLES = 6


class ClassSample(NamedTuple):
    """`rank` is a hash of the name: a random order that stays the same, in an archive too."""

    rank: int
    name: str
    sample: int
    content_id: int


@dataclass(frozen=True)
class Composition:
    """`sizes` and `examples` are by class name. All is empty unless the attempt passed."""

    origins: Counter[str]
    sizes: Counter[str]
    examples: dict[str, list[ClassSample]]


_known = Recent[Composition](4)


def composition_of(db: Session, project: Project, attempt: Certification) -> Composition:
    key = project.uid, attempt.id, attempt.created_at, attempt.state
    return _known.get(key, lambda: _count(db, attempt))


def _count(db: Session, attempt: Certification) -> Composition:
    origins, sizes = Counter[str](), Counter[str]()
    examples = defaultdict[str, list[ClassSample]](list)
    for rows in certified_batches(db, attempt) if attempt.state == "passed" else ():
        origins.update(row.origin for row in rows)
        for content_id, answer, *_ in rows:
            if answer.class_name:
                sizes[answer.class_name] += 1
                rank = zlib.crc32(answer.name.encode())
                examples[answer.class_name].append(
                    ClassSample(rank, answer.name, answer.sample, content_id)
                )
        for some in examples.values():
            some[:] = heapq.nsmallest(EXAMPLES, some)
    return Composition(origins, sizes, dict(examples))
