"""Where a label comes from, and all that follows from that. REST and exports call it `how`."""

from enum import Enum, StrEnum, auto
from typing import Self

# A state, not an origin: people disagree, and nobody has ruled. It is stored and shown as `how`.
DISPUTED = "disputed"


class Precedence(Enum):
    """What a verdict does to the earlier ones on its content. `consensus` applies it."""

    GLANCE = auto()  # replaces them, but gives way to a colleague's closer look
    VOTE = auto()  # counts beside other people's votes
    REPLACEMENT = auto()  # replaces them, unless there is a ruling
    RULING = auto()  # counts alone, whatever is said later, until the next ruling or reset
    RESET = auto()  # replaces them, even a ruling


class Origin(StrEnum):
    """The values are stored in the log, so they never change."""

    SINGLE = "single", Precedence.VOTE
    GRID = "grid", Precedence.GLANCE
    RANGE = "range", Precedence.GLANCE  # a frame in a range of time, on the timeline
    IMPORT = "import", Precedence.RESET
    REVIEW = "review", Precedence.RULING
    AUDIT = "audit", Precedence.REPLACEMENT  # a random sample that measures the model's accuracy
    CHECK = "check", Precedence.REPLACEMENT  # any other check for a certificate
    AGREEMENT = "agreement", Precedence.VOTE  # one of several opinions on an overlapping sample

    precedence: Precedence

    def __new__(cls, value: str, precedence: Precedence = Precedence.VOTE) -> Self:
        member = str.__new__(cls, value)
        member._value_, member.precedence = value, precedence
        return member

    @property
    def is_bulk(self) -> bool:
        """Confirmed among many at once, so the learner gives it a lower sample weight."""
        return self in (Origin.GRID, Origin.RANGE)

    @property
    def is_blind(self) -> bool:
        """Asked without showing the model's guess or anyone else's label."""
        return self in (Origin.AUDIT, Origin.CHECK, Origin.AGREEMENT)

    @property
    def is_held_out(self) -> bool:
        """Its content is never trained on, even after a correction."""
        return self is Origin.AUDIT

    @property
    def is_by_hand(self) -> bool:
        """It counts as its author's work."""
        return self is not Origin.IMPORT


BULK_ORIGINS = tuple(origin for origin in Origin if origin.is_bulk)
