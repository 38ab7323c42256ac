"""What a user may choose about an export. Each format reads the fields that concern it."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

EMPTY_IS_NONE = BeforeValidator(lambda value: None if value == "" else value)


class ExportOptions(BaseModel):
    model_config = ConfigDict(frozen=True)

    min_confidence: Annotated[
        Annotated[float, Field(ge=0, le=1)] | None,
        EMPTY_IS_NONE,
        Field(description="imagefolder: also train on predictions at least this confident"),
    ] = None
    split: Annotated[
        Annotated[str, Field(pattern=r"^\d{1,3}(,\d{1,3}){0,2}$")] | None,
        EMPTY_IS_NONE,
        Field(
            description="imagefolder: the percentages for train, val and test. By default "
            "80,10,10, or 80,20 where the groups fill only two sets"
        ),
    ] = None
    image_prefix: Annotated[
        str, Field(max_length=2_000, description="label-studio: what comes before a sample's name")
    ] = "/data/local-files/?d="
    confidence: Annotated[
        bool, Field(description="geotiff, geotiffs: the confidence in place of the class")
    ] = False
    min_hectares: Annotated[
        Annotated[float, Field(ge=0, le=1e9)] | None,
        EMPTY_IS_NONE,
        Field(description="map-package: the smallest polygon. By default, ten pixels"),
    ] = None

    @field_validator("split")
    @classmethod
    def adds_up(cls, split: str | None) -> str | None:
        if split is None:
            return None
        shares = [int(share) for share in split.split(",")]
        if sum(shares) != 100 or not shares[0]:
            raise ValueError("give percentages that add up to 100, the first above 0")
        return split

    @property
    def shares(self) -> list[int]:
        return [int(share) for share in self.split.split(",")] if self.split else []
