"""The web page's labels, from the catalogues."""

import json
import tomllib

from fastapi import APIRouter, Response

from rag.messages import CATALOGUES, LANGUAGES


def router_of() -> APIRouter:
    router = APIRouter()
    labels = {
        language: tomllib.loads((CATALOGUES / language / "page.toml").read_text(encoding="utf-8"))
        for language in LANGUAGES
    }
    script = f"export const LABELS = {json.dumps(labels, ensure_ascii=False)};\n"

    @router.get("/labels.js", include_in_schema=False)
    async def labels_module() -> Response:
        """A module, so that the page has its labels before it draws anything."""
        return Response(script, media_type="text/javascript")

    return router
