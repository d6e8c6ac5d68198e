"""What an admin can set. Each field is the environment variable of that name after EXPRISM_."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self

import psutil
from platformdirs import user_data_path
from pydantic import Field, HttpUrl, IPvAnyNetwork, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from exprism.analysis.errors import Refusal

GB = 2**30
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
Size = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Config(BaseSettings):
    """docs/hosting.md explains each."""

    model_config = SettingsConfigDict(env_prefix="EXPRISM_", env_ignore_empty=True, frozen=True)

    home: Path = user_data_path("exprism", appauthor=False)
    user: str = ""
    url: HttpUrl | None = None

    proxy: IPvAnyNetwork = Field("127.0.0.1")  # type: ignore[assignment]
    user_header: str = Field("", pattern=r"^[A-Za-z0-9-]*$")
    proxy_secret: SecretStr | None = Field(None, min_length=16)
    oidc_issuer: HttpUrl | None = None
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr | None = None
    oidc_domains: str = ""

    broker: SecretStr | None = None
    jobs: int = Field(min(CORES, 2), ge=1, le=256)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    queue_limit: int = Field(30, ge=1)
    memory_gb: Size = 0.8 * psutil.virtual_memory().total / GB
    upload_gb: Size = 4
    quota_gb: Size | None = None
    keep_days: Size | None = None

    downloads: bool = True
    xena_url: str = ""

    @classmethod
    def read(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            problem = error.errors()[0]
            if not problem["loc"]:
                raise Refusal(str(problem["ctx"]["error"])) from None
            raise Refusal(f"EXPRISM_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None

    @model_validator(mode="after")
    def _one_whole_sign_in(self) -> Self:
        if self.user_header and self.oidc_issuer:
            raise ValueError("Set EXPRISM_USER_HEADER or EXPRISM_OIDC_ISSUER, not both.")
        if self.user_header and not self.proxy_secret:
            raise ValueError(
                "EXPRISM_USER_HEADER needs EXPRISM_PROXY_SECRET, or anyone with an account on the proxy’s "
                "machine could pose as any user."
            )
        if self.oidc_issuer and not (self.oidc_client_id and self.oidc_client_secret and self.url):
            raise ValueError(
                "EXPRISM_OIDC_ISSUER needs EXPRISM_OIDC_CLIENT_ID, EXPRISM_OIDC_CLIENT_SECRET and "
                "EXPRISM_URL."
            )
        if str(self.oidc_issuer).rstrip("/").endswith(("/common/v2.0", "/organizations/v2.0")):
            raise ValueError(
                "EXPRISM_OIDC_ISSUER must name your own tenant: "
                "https://login.microsoftonline.com/TENANT-ID/v2.0."
            )
        return self

    @property
    def prefix(self) -> str:
        """The path under which the dashboard is served, between slashes."""
        return ((self.url and self.url.path) or "").rstrip("/") + "/"
