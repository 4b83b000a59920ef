"""The models that a worker serves. The database lists them, so that all workers agree."""

import logging
from functools import lru_cache, partial
from pathlib import Path

import sqlalchemy as sa

from oncoserve.bundles import GRAPH_FILE, Bundle, read_bundle
from oncoserve.errors import BundleError
from oncoserve.graph import Graph
from oncoserve.methylation.classifier import ProfileClassifier
from oncoserve.methylation.model import MethylationModel
from oncoserve.registry import added_folders, starter_folders
from oncoserve.sequences.classifier import SequenceClassifier
from oncoserve.sequences.features import N_INPUTS
from schemas.manifest import Manifest
from schemas.methylation import MethylationManifest
from schemas.sequence import SequenceManifest
from service.log.bundles import add_model, added, load_bundle, serving
from service.log.database import writing
from service.settings import Settings

_OLD_BUNDLES_IN_MEMORY = 4

logger = logging.getLogger(__name__)


def check_runs(bundle: Bundle[Manifest]) -> None:
    manifest = bundle.manifest
    if isinstance(manifest, MethylationManifest):
        MethylationModel(Bundle(manifest, bundle.files))
    elif isinstance(manifest, SequenceManifest):
        n_inputs = N_INPUTS[manifest.features]
        Graph(bundle.files[GRAPH_FILE], n_inputs=n_inputs, n_classes=len(manifest.classes))


class Models:
    """One set of models. A request keeps the set that it started with."""

    def __init__(self, bundles: dict[str, Bundle[Manifest]], settings: Settings) -> None:
        self.bundles = bundles
        self.profiles = ProfileClassifier(bundles.values(), defaults=settings.default_models)
        self.sequences = SequenceClassifier(bundles.values(), settings.home)


class Catalogue:
    def __init__(self, engine: sa.Engine, settings: Settings) -> None:
        self._engine = engine
        self._settings = settings
        self._refused: set[tuple[Path, int]] = set()
        self._stored = lru_cache(_OLD_BUNDLES_IN_MEMORY)(partial(_load, engine))
        self._checksums = self._added()
        self.models = self._load_models(self._checksums)

    def refresh(self) -> None:
        if (checksums := self._added()) != self._checksums:
            self.models, self._checksums = self._load_models(checksums), checksums
            logger.info("The models have changed.")

    def bundle(self, sha256: str) -> Bundle[Manifest]:
        """Also one that no longer serves."""
        current = (b for b in self.models.bundles.values() if b.ref.sha256 == sha256)
        return next(current, None) or self._stored(sha256)

    def _added(self) -> dict[str, str]:
        """The checksum that serves for each name. A bundle new to `home` is shared first."""
        with self._engine.connect() as connection:
            known = added(connection)
        for key, folder in added_folders(self._settings.home).items():
            if key not in known and (sha256 := self._share(folder, key)):
                known[key] = sha256
        return serving(known)

    def _share(self, folder: Path, key: tuple[str, str]) -> str | None:
        state = (folder, max((path.lstat().st_ctime_ns for path in folder.glob("*")), default=0))
        if state in self._refused:
            return None
        try:
            bundle = read_bundle(folder)
            if (bundle.manifest.name, bundle.manifest.version) != key:
                raise BundleError(f"{folder} holds another name or version.")
            check_runs(bundle)
            with writing(self._engine) as connection:
                add_model(connection, bundle)
        except BundleError as error:
            self._refused.add(state)
            logger.error("The model %s version %s is not served. %s", *key, error)
            return None
        return bundle.ref.sha256

    def _load_models(self, checksums: dict[str, str]) -> Models:
        bundles = {}
        for name, place in (starter_folders() | checksums).items():
            try:
                if isinstance(place, Path):
                    bundles[name] = read_bundle(place)
                else:
                    check_runs(bundle := _load(self._engine, place))
                    bundles[name] = bundle
            except BundleError as error:
                logger.error("The model %s is not served: %s", name, error)
        return Models(bundles, self._settings)


def _load(engine: sa.Engine, sha256: str) -> Bundle[Manifest]:
    with engine.connect() as connection:
        return load_bundle(connection, sha256)
