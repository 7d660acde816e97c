import hmac
from typing import Annotated

from fastapi import Depends, HTTPException, params
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import SecretStr

_BEARER = HTTPBearer(scheme_name="token", auto_error=False)


def token_check(tokens: list[SecretStr]) -> params.Depends:
    accepted = [token.get_secret_value().encode() for token in tokens]

    async def require_token(offered: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> None:
        token = offered.credentials.strip().encode("latin-1") if offered else b""
        if not any(hmac.compare_digest(token, each) for each in accepted):
            detail = "Send a valid token as `Authorization: Bearer <token>`. In Swagger UI, press Authorize."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    return params.Depends(require_token)
