"""The web console: static files that call the API with the user's own key, and so can do no more than it can."""

from pathlib import Path

from fastapi import FastAPI
from starlette.responses import RedirectResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_POLICY = [
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    # The browser refuses to turn any string into markup, so a stored question can only ever be text.
    "require-trusted-types-for 'script'",
]
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _ConsoleFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_to(app: FastAPI) -> None:
    for path in ("/", "/console"):
        # Relative, so that it holds behind a reverse proxy that adds a prefix or ends TLS.
        app.add_route(path, lambda _: RedirectResponse("console/"), include_in_schema=False)
    app.mount("/console", _ConsoleFiles(directory=Path(__file__).parent / "static", html=True))
