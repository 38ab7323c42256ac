"""The server's answers, as far as the client types them. `/docs` on the server has every field."""

from typing import Any, Literal

from pydantic import BaseModel, Field


class Job(BaseModel):
    id: int
    kind: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float
    message: str
    result: dict[str, Any] | None
    error: str | None


class Counts(BaseModel):
    samples: int
    labeled: int
    unusable: int
    rejected: int


class Features(BaseModel):
    state: Literal["computing", "ready", "unavailable"]
    message: str
    progress: float | None


class LabelClass(BaseModel):
    id: int
    name: str


class Status(BaseModel):
    name: str
    classes: list[LabelClass]
    counts: Counts
    features: Features
    model: int | None


class Sample(BaseModel):
    """One from the queue."""

    id: int
    name: str
    suggestion: str | None
    confidence: float | None


class Prediction(BaseModel):
    name: str
    class_name: str = Field(alias="class")
    confidence: float
    probabilities: dict[str, float]
    unfamiliar: bool


class TimeRange(BaseModel):
    """Seconds of one class. `confidence` is its frames' mean; `unfamiliar` says that most are."""

    recording: str
    start: float
    end: float
    class_name: str = Field(alias="class")
    confidence: float
    unfamiliar: bool
    frames: int
