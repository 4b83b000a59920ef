"""`GET /v1/models`: the model cards."""

from fastapi import APIRouter, Request

from oncoserve.bundles import Bundle
from oncoserve.errors import NotFoundError, quoted
from schemas.api import ModelCard, ModelCards
from schemas.manifest import Manifest
from service.access.callers import KeyHolder
from service.runtime import runtime_of

router = APIRouter(tags=["Models"])


@router.get("/v1/models")
def list_models(request: Request, _: KeyHolder) -> ModelCards:
    """The card of every model that is being served."""
    return ModelCards(models=[_card(bundle) for bundle in runtime_of(request).bundles.values()])


@router.get("/v1/models/{name}")
def get_model(request: Request, _: KeyHolder, name: str) -> ModelCard:
    """What a model was trained on, how well it did, and what it can't do."""
    bundle = runtime_of(request).bundles.get(name)
    if bundle is None:
        raise NotFoundError(f"No model is named {quoted(name)}.")
    return _card(bundle)


def _card(bundle: Bundle[Manifest]) -> ModelCard:
    return ModelCard(sha256=bundle.ref.sha256, **bundle.manifest.model_dump(mode="json"))
