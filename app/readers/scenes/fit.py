"""Bring scenes onto a project's bands and units, so that red meets red."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from terralabel.app.readers.images.bands import listed
from terralabel.app.readers.images.pictures import Radiometry
from terralabel.app.readers.scenes.layout import Layout
from terralabel.app.readers.scenes.likeness import difference
from terralabel.app.readers.sensors import SENSORS, THERMAL, common_names
from terralabel.app.readers.storage.places import Unreadable

# Sentinel-2 has two near-infrared bands. Either will do for a scene that lacks the other.
STAND_INS = {"nir": "nir08", "nir08": "nir"}
FEWEST_BANDS = 3


def join(layouts: Sequence[Layout], radiometry: Radiometry) -> Radiometry:
    """The radiometry that a project's first scenes settle: the bands that their sensors share."""
    first = layouts[0]
    sensor, units = radiometry.sensor or "", radiometry.units
    if radiometry.bands is None:
        sensor, units = first.sensor or "", first.units
        names = _shared_bands(layouts) or tuple(common_names(first.band_names, sensor))
        radiometry = radiometry.settled_by([max(3, len(names) or first.bands)], [], [names])
    radiometry = replace(radiometry, sensor=sensor, units=units)
    fitting: list[Layout] = []
    for layout in layouts:
        with suppress(Unreadable):
            fitting.append(fitted(layout, radiometry))
    alike = [each for each in fitting if not difference(each, fitting[0], "")]
    return radiometry.settled_by([], [each.value_range for each in alike if each.value_range])


def fitted(layout: Layout, radiometry: Radiometry) -> Layout:
    """The scene with only the project's bands, in the project's units. Raises `Unreadable`."""
    if layout.sensor is not None:
        layout = _in_units(_in_bands(layout, radiometry), radiometry)
    order = radiometry.order(layout.bands, layout.band_names, layout.eight_bit)
    scale = () if radiometry.low is None else (radiometry.low, radiometry.high or 0)
    mask = tuple(map(tuple, radiometry.mask))
    return replace(layout, order=tuple(order), scale=scale, mask=mask)


def _shared_bands(layouts: Sequence[Layout]) -> tuple[str, ...]:
    """Each sensor counts with its usual bands, so one incomplete scene costs the others nothing."""
    first = layouts[0]
    if not (first.sensor and first.band_names):
        return ()
    named = [e for e in layouts if e.sensor and e.band_names and e.eight_bit == first.eight_bit]
    counts = Counter((each.sensor, each.band_names) for each in named)
    by_rank = sorted(named, key=lambda each: (counts[each.sensor, each.band_names], each.bands))
    usual = {each.sensor: each for each in by_rank}
    names = common_names(usual.pop(first.sensor).band_names, first.sensor)
    for other in usual.values():
        offered = set(_standing_in(common_names(other.band_names, other.sensor), names)) - {""}
        if other.units != first.units:
            offered -= set(THERMAL)
        if len(shared := [name for name in names if name in offered]) >= FEWEST_BANDS:
            names = shared
    return tuple(names)


def _standing_in(own: Sequence[str], wanted: Sequence[str]) -> list[str]:
    lacking = set(wanted) - set(own)
    return [STAND_INS[n] if n not in wanted and STAND_INS.get(n) in lacking else n for n in own]


def _in_bands(layout: Layout, radiometry: Radiometry) -> Layout:
    sensor, theirs = layout.sensor or radiometry.sensor, radiometry.sensor
    own = common_names(layout.band_names, sensor)
    if sensor and not layout.sensor and own != list(layout.band_names):
        title = SENSORS[sensor].title
        layout = layout.noting(f"It names no sensor. Its bands are taken to be those of {title}.")
    # Band numbers of an unknown sensor are shown with B4 as red.
    if not theirs and common_names(["B4"], sensor) == ["red"]:
        theirs = sensor
    wanted = common_names(radiometry.band_names, theirs)
    if not (own and wanted):
        if sensor and theirs and layout.bands not in (1, 3):
            _check_numbering(sensor, theirs)
        return replace(layout, band_names=tuple(own))
    if (standing := _standing_in(own, wanted)) != own:
        layout = layout.noting("Its other near-infrared band stands in for the project's.")
    own, is_named = standing, all(standing) and all(wanted)
    if is_named and not set(wanted) <= set(own):
        advice = ": scenes of different sensors join if a new project imports them together"
        raise Unreadable(
            f"its bands are {listed(own)}, and this project's are {listed(wanted)}"
            + advice * (sensor != theirs)
        )
    spelling = dict(zip(wanted, radiometry.band_names, strict=True))
    layout = replace(layout, band_names=tuple(spelling.get(name, name) for name in own))
    if not (all(wanted) and set(wanted) < set(own)):
        return layout
    spare = listed([name for name in own if name not in wanted])
    layout = layout.noting(f"Bands that not all of the project's scenes have go unread: {spare}.")
    return layout.with_bands([band for band, name in enumerate(own) if name in wanted])


def _check_numbering(sensor: str, theirs: str) -> None:
    numbers = ("B1", "B2", "B3", "B4", "B5")
    if common_names(numbers, sensor) != common_names(numbers, theirs):
        raise Unreadable(
            f"it is from {SENSORS[sensor].title} and this project from {SENSORS[theirs].title}, "
            "and without names their bands cannot be matched"
        )


def _in_units(layout: Layout, radiometry: Radiometry) -> Layout:
    if not (layout.units and radiometry.units) or layout.units == tuple(radiometry.units):
        return layout
    if set(THERMAL) & set(common_names(layout.band_names, radiometry.sensor)):
        raise Unreadable("its thermal band is in other units than this project's")
    (own_gain, own_bias), (their_gain, their_bias) = layout.units, radiometry.units
    gain, shift = own_gain / their_gain, round((own_bias - their_bias) / their_gain, 6)
    return replace(
        layout,
        parts=tuple(replace(p, gain=gain, offset=p.offset * gain + shift) for p in layout.parts),
        percentiles=tuple(tuple(v * gain + shift for v in band) for band in layout.percentiles),
        units=tuple(radiometry.units),
    ).noting("Its values are converted to the units of the project's other scenes.")
