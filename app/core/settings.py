"""Settings, each read from the environment variable `TERRALABEL_<NAME>`."""

import os
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

FeatureChoice = Literal["auto", "built-in"]
DEFAULT_BACKBONE = "facebook/dinov2-small"


def absolute_model(model: str) -> str:
    """A path is made absolute, since the worker may run in another folder. A hub name stays."""
    path = os.path.expanduser(model)  # noqa: PTH111
    return os.path.realpath(path) if os.path.exists(path) else model  # noqa: PTH110


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TERRALABEL_", frozen=True)

    workspace: Path = Path("terralabel-data")
    public_url: str = Field(default="", pattern=r"^(https?://[^/\s?#]+(/[\w./~-]*)?)?$")
    database_url: SecretStr = SecretStr("")
    dask_scheduler: str = ""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "WARNING"
    processes: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 16), ge=1)
    lease_seconds: float = Field(default=300, gt=0)
    job_lease_seconds: float = Field(default=8, gt=0)
    # What new projects use. With `built-in` nothing is ever downloaded.
    features: FeatureChoice = "auto"
    backbone: Annotated[str, AfterValidator(absolute_model)] = Field(
        default=DEFAULT_BACKBONE, min_length=1
    )
    small_backbone: Annotated[str, AfterValidator(absolute_model)] = Field(
        default="timm/mobilenetv3_large_100.ra_in1k", min_length=1
    )

    @property
    def root_path(self) -> str:
        """The sub-path that a proxy serves the app under; empty at the top."""
        return urlsplit(self.public_url).path.rstrip("/")
