"""Classify a large source on a Dask cluster, with the answers that one process gives."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path

from terralabel.app.core.jobs.cluster import Cluster
from terralabel.app.core.jobs.processes import Crashed
from terralabel.app.learning.inference import Classified
from terralabel.app.learning.outside_recordings import Listener, informed
from terralabel.app.portable.model import LoadedModel, load_model
from terralabel.app.readers.items import Reading, portions_of
from terralabel.app.readers.portions import CRASHED, Portion, halving_crashes
from terralabel.app.readers.recordings.names import is_recording
from terralabel.app.readers.storage.places import Place

# The answers, and the names of unreadable files with their reasons.
Outcome = tuple[list[Classified], list[tuple[str, str]]]


def predict_on(
    scheduler: str,
    model: Path,
    place: Place,
    reading: Reading,
    on_fault: Listener,
    on_damage: Listener,
) -> Iterator[Classified]:
    """A source of one portion is done here: sending it away could only take longer."""
    classify = partial(_classify, model.resolve(), model.stat().st_mtime_ns, reading)
    portions = portions_of(place, reading)
    first = list(islice(portions, 2))
    with closing(Cluster(scheduler)) as cluster:
        every = chain(first, portions)
        for answers, faults in (
            _sent(cluster, classify, every) if first[1:] else map(classify, every)
        ):
            for name, reason in faults:
                (on_damage if answers and is_recording(name) else on_fault)(name, reason)
            yield from informed(answers)


def _sent(
    cluster: Cluster, classify: Callable[[Portion], Outcome], portions: Iterable[Portion]
) -> Iterator[Outcome]:
    for portion, outcome in halving_crashes(partial(cluster.map, classify), portions):
        yield ([], [(portion.name, CRASHED)]) if isinstance(outcome, Crashed) else outcome


def _classify(model: Path, version: int, reading: Reading, portion: Portion) -> Outcome:
    faults: list[tuple[str, str]] = []

    def note(name: str, reason: str) -> None:
        faults.append((name, reason))

    answers = _loaded(model, version).classify([portion], reading, note, note)
    return list(answers), faults


@lru_cache(maxsize=1)
def _loaded(model: Path, _version: int) -> LoadedModel:
    return load_model(model)
