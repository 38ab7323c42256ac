"""What an ONNX model is, and how well it did. The job's result, and part of the file."""

from typing import Literal, Self

from pydantic import Field

from terralabel.app.core.web.shapes import Shape
from terralabel.models.evaluation.intervals import wilson

ModelSize = Literal["standard", "small"]

NEEDS_GROUPS = "It needs labels in two groups, such as drives"
PUT_BACK = "Put the source back in its place and export again, for a better model and a full card."
SCALE = "It shrinks whatever it gets to one size, and has learnt the ground at that scale."
GROUPS_NOTE = (
    "For held-out groups, the head was taught again without each third of the groups, and tested "
    "on their labels. The server's model, whose answers taught it, had seen every group, which "
    "flatters it; labels that were asked for because they are hard do the opposite."
)


class CardFigure(Shape):
    share: float
    count: int = Field(description="The samples, audit points or pictures that it rests on")
    interval: tuple[float, float] | None = Field(default=None, description="95%")

    @classmethod
    def of(cls, share: float, count: int, trials: float | None = None) -> Self:
        """`trials` is what the count is worth in independent draws, if that is known."""
        interval = wilson(min(share, 1) * trials, trials) if trials else None
        return cls(share=share, count=count, interval=interval)

    def detail(self, counted: str) -> str:
        interval = "; 95% interval {:.0%} to {:.0%}".format(*self.interval) if self.interval else ""
        return f"On {self.count:,} {counted}{interval}"


class CardAlteration(Shape):
    name: str
    agreement: float = Field(description="With the server's answer for the unaltered picture")
    unfamiliar: float


class CardFinding(Shape):
    title: str
    value: str
    detail: str


class ModelCard(Shape):
    project: str
    model: int = Field(description="The version that taught it")
    labels: int
    size: ModelSize
    network: str
    classes: list[str]
    per_pixel: bool
    window: int | None = Field(
        default=None, description="For scenes: the side of the pieces to give it"
    )
    taught: int = Field(default=0, description="Pictures, not counting their altered copies")
    unreadable: int = 0
    agreement: CardFigure | None = None
    audit: CardFigure | None = None
    server_audit: float | None = Field(
        default=None, description="The server's accuracy on the same labels"
    )
    held_out_groups: CardFigure | None = None
    alterations: list[CardAlteration] = Field(default_factory=list)
    altered: int = Field(default=0, description="The pictures behind each alteration")
    milliseconds: dict[str, float] = Field(default_factory=dict, description="By a frame's size")
    megabytes: float = 0

    def findings(self) -> list[CardFinding]:
        """The figures in words, for the page and the terminal."""
        pictures = "pictures that it was not taught" + ", pixel by pixel" * self.per_pixel
        server = f"labels, of which the server gets {self.server_audit or 0:.1%} right"
        rows = (
            ("Agreement with the server", self.agreement, pictures, "Too few pictures to spare"),
            ("Accuracy on audit labels", self.audit, server, "It needs an audit's labels"),
            ("Accuracy on held-out groups", self.held_out_groups, "labels", NEEDS_GROUPS),
        )
        found = [
            (title, f"{figure.share:.1%}", figure.detail(counted))
            if figure
            else (title, "Unknown", lacking)
            for title, figure, counted, lacking in rows
        ]
        (first, quickest), *others = self.milliseconds.items()
        times = "".join(f", {each:.1f} ms at {size}" for size, each in others)
        found += [
            ("Time a frame", f"{quickest:.1f} ms", f"On one core of the server at {first}{times}"),
            ("Size", f"{self.megabytes:.1f} MB", self.network),
        ]
        return [CardFinding(title=a, value=b, detail=c) for a, b, c in found]

    def notes(self) -> list[str]:
        notes = (
            (self.unreadable, f"Pictures that could not be read: {self.unreadable:,}. {PUT_BACK}"),
            (self.window, f"Give it pieces of a scene, about {self.window} px a side. {SCALE}"),
            (self.held_out_groups, GROUPS_NOTE),
        )
        return [note for applies, note in notes if applies]

    def as_text(self) -> str:
        lines = [
            f"Taught by version {self.model} ({self.labels:,} labels), on {self.taught:,} pictures."
        ]
        lines += [f"{f.title:28} {f.value:>12}  {f.detail}" for f in self.findings()]
        if self.alterations:
            lines += [
                "",
                f"{f'Altered ({self.altered} pictures)':28} {'Agreement':>12}  Unfamiliar",
            ]
            lines += [
                f"{a.name:28} {a.agreement:12.0%}  {a.unfamiliar:10.0%}" for a in self.alterations
            ]
        return "\n".join([*lines, "", *self.notes()]).rstrip()
