"""A finished import's result in words, for the terminal and the Import page."""

import re
from collections.abc import Mapping
from typing import Any

from terralabel.app.errors import flag_of

# The report names options as REST does.
OPTION = re.compile(r"`([a-z_]+)`")
TITLES = {
    "pool": "Pool",
    "classes": "Classes",
    "fields": "Fields",
    "notes": "Notes",
    "ignored_options": "Options without effect",
    "left_out": "Files left out",
}
COUNTS = {
    "duplicates": "identical to another",
    "changed": "changed since their import",
    "dropped": "removed because their table no longer has them",
    "replaced_frames": "unlabeled and removed because their frames are no longer taken",
    "described": "with new fields from a table",
    "labeled": "labeled",
    "conflicting_folders": "left unlabeled because copies lie in different folders",
    "conflicting_rows": "left unlabeled because their rows give different classes",
    "missing_images": "without the image they name",
}


def further_counts(result: Mapping[str, Any]) -> list[str]:
    """Sentences for the counts that most imports do not have."""
    samples = [f"{result[name]:,} {words}" for name, words in COUNTS.items() if result.get(name)]
    lines = [f"Samples: {', '.join(samples)}."] if samples else []
    if any((tiles := result.get("left_out", {})).values()):
        lines.append(f"Left out: {', '.join(f'{n:,} {why}' for why, n in tiles.items())}.")
    if taken := result.get("taken_out"):
        lines.append(
            "Samples that were in and are now left out: {samples:,}, with {labels:,} labels. "
            "The Sources page can put them back.".format_map(taken)
        )
    if removed := result.get("removed"):
        lines.append(
            f"Samples that you removed stay out: {removed:,}. Put them back on the Sources page, "
            "or with `terralabel removals`."
        )
    return lines


def for_the_page(line: str) -> str:
    """A line of the report, for people who never see an option's name. `choices.js` does so too."""
    told = re.sub(rf" \({OPTION.pattern}\)", "", line)
    return OPTION.sub(lambda option: f"“{option[1].replace('_', ' ').capitalize()}”", told)


def result_as_text(result: Mapping[str, Any]) -> str:
    report, lines = result["report"], list[str]()
    for part, title in TITLES.items():
        if report[part]:
            lines += [f"{title}:", *(f"  {OPTION.sub(_as_flag, line)}" for line in report[part])]
    if report["left_out"]:
        lines.append("  The Import page lists every one.")
    totals = "Added {added:,}, already there {known:,}, rejected {rejected:,}.".format_map(result)
    return "\n".join([*lines, *further_counts(result), totals])


def _as_flag(option: re.Match[str]) -> str:
    return flag_of(option[1])
