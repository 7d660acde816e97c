"""Settings, from CONJUGATE_API_… environment variables."""

from typing import Annotated, Literal

from pydantic import AliasChoices, BeforeValidator, ByteSize, Field, SecretStr, StringConstraints
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

PREFIX = "CONJUGATE_API_"


def _split(value: object) -> object:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) and value else value or []


Origin = Annotated[str, StringConstraints(pattern=r"^(\*|https?://[^/\s]+)$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, allow_inf_nan=False)

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    workers: int = Field(default=1, ge=1)
    root_path: str = Field(default="", pattern=r"^(/[\w.~-]+)*$")
    shutdown_delay: int = Field(default=0, ge=0)

    job_processes: int = Field(default=2, ge=1)
    job_queue: int = Field(default=32, ge=0)
    deadline: float = Field(default=60, gt=0)
    max_body: ByteSize = Field(default=ByteSize(64 * 2**20), ge=1)

    tokens: Annotated[list[Annotated[SecretStr, Field(min_length=1)]], NoDecode, BeforeValidator(_split)] = []
    cors_origins: Annotated[list[Origin], NoDecode, BeforeValidator(_split)] = []

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    telemetry: bool = Field(
        default=False, validation_alias=AliasChoices(f"{PREFIX}TELEMETRY", "FASTAPI_OTEL_AUTO_CONFIGURE")
    )
