"""Settings, from CONJUGATE_API_… environment variables."""

from typing import Annotated, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ByteSize, Field, SecretStr, StringConstraints
from pydantic_core import PydanticUseDefault
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from conjugate_api.errors import Refusal
from conjugate_api.families import find_family

PREFIX = "CONJUGATE_API_"


def _split(value: object) -> object:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) and value else value or []


def _unless_service_link(port: object) -> object:
    """Kubernetes sets CONJUGATE_API_PORT=tcp://… in every pod that stands beside a service named conjugate-api."""
    if isinstance(port, str) and port.startswith("tcp://"):
        raise PydanticUseDefault
    return port


def _known_family(name: str) -> str:
    try:
        return find_family(name).name
    except Refusal as refusal:
        raise ValueError(f"the family {name!r} {refusal.detail}") from None


Origin = Annotated[str, StringConstraints(pattern=r"^(\*|https?://[^/\s]+)$")]


class JobSettings(BaseSettings):
    """The settings that also apply to the router in a host's app."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, allow_inf_nan=False)

    job_processes: int = Field(default=2, ge=1)
    job_queue: int = Field(default=32, ge=0)
    deadline: float = Field(default=60, gt=0)
    max_body: ByteSize = Field(default=ByteSize(64 * 2**20), ge=1)


class Settings(JobSettings):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535), BeforeValidator(_unless_service_link)] = 8000
    workers: int = Field(default=1, ge=1)
    http_parser: Literal["h11", "httptools"] = "h11"
    root_path: str = Field(default="", pattern=r"^(/[\w.~-]+)*$")
    shutdown_delay: int = Field(default=0, ge=0)

    families: Annotated[list[Annotated[str, AfterValidator(_known_family)]], NoDecode, BeforeValidator(_split)] = []
    tokens: Annotated[list[Annotated[SecretStr, Field(min_length=1)]], NoDecode, BeforeValidator(_split)] = []
    cors_origins: Annotated[list[Origin], NoDecode, BeforeValidator(_split)] = []

    log_level: Literal["debug", "info", "warning", "error"] = "info"
    telemetry: bool = Field(
        default=False, validation_alias=AliasChoices(f"{PREFIX}TELEMETRY", "FASTAPI_OTEL_AUTO_CONFIGURE")
    )
