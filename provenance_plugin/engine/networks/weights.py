"""Finds and loads weights. A network that cannot load them raises; none ever runs untrained."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import MissingWeights
from ..core.records import MethodName
from ..core.versions import DESCRIBER_VERSION, FEATURES_VERSION, VERIFIER_VERSION

if TYPE_CHECKING:
    from torch import Tensor, nn

Migration = Callable[[dict[str, "Tensor"]], Mapping[str, "Tensor"]]

SHIPPED = Path(__file__).parents[2] / "weights"
TRUNK_REPOSITORY = "timm/mobilenetv3_large_100.ra_in1k"
TRUNK_FILE = "model.safetensors"
# A folder that was trained with format version 1 lacks these.
_SINCE_FORMAT_2 = ("capture", "ink", "regions", "words", "ranker")
# Pinned, as other weights under the same name would make descriptors that match none of those stored.
_REVISIONS = {
    TRUNK_REPOSITORY: "96f46a1c52932f27492dff66c72378eb99b443a7",
    "timm/resnet34.a1_in1k": "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
    "timm/vgg16.tv_in1k": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
}
_PINNED_TRUNK_SHA256 = "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85"


@dataclass(frozen=True)
class Weights:
    folder: Path = SHIPPED  # holds a safetensors file for each trained network
    trunk_folder: Path | None = None  # holds TRUNK_FILE, for machines that cannot reach the hub
    descriptor: Path | None = None  # to use instead of the folder's

    def trained(self, network: str) -> Path:
        if network == "descriptor" and self.descriptor:
            return self.descriptor
        path = self.folder / f"{network}.safetensors"
        if network in _SINCE_FORMAT_2 and not path.is_file():
            path = SHIPPED / path.name
        if not path.is_file():
            raise MissingWeights(
                f"The {network} weights are missing: there is no {path}. "
                f"Reinstall Provenance, or make them with `provenance train`."
            )
        return path

    def trunk(self, repository: str = TRUNK_REPOSITORY) -> Path:
        if self.trunk_folder is None:
            return _trunk_from_hub(repository)
        path = self.trunk_folder / (
            TRUNK_FILE if repository == TRUNK_REPOSITORY else f"{repository}/{TRUNK_FILE}"
        )
        if not path.is_file():
            raise MissingWeights(
                f"The trunk weights are missing: there is no {path}. "
                f"Copy {TRUNK_FILE} there from https://huggingface.co/{repository}."
            )
        return path

    def needs_hub_trunk(self) -> bool:
        """A descriptor that was trained with format version 1 holds only its projection."""
        names = _header_of(self.trained("descriptor"))[1]
        return bool(names) and not any(name.startswith("trunk.") for name in names)

    def descriptor_version(self) -> str:
        """Names the architecture, trunk and weights behind a descriptor. Two kinds never share an index."""
        is_own_trunk = self.trunk_folder and self.needs_hub_trunk()
        trunk = _sha256(self.trunk()) if is_own_trunk else _PINNED_TRUNK_SHA256
        return _version_of(DESCRIBER_VERSION, trunk, _sha256(self.trained("descriptor")))

    def postings_version(self) -> str:
        return _version_of(FEATURES_VERSION, _sha256(self.trained("words")))

    def version(self, method: MethodName) -> str:
        """Names all the code and weights behind a verdict or a forest, so that two kinds are never mixed."""
        own = {MethodName.DEFAULT: ["lineage"], MethodName.ORIENTED_KRUSKAL: []}.get(method, [method])
        networks = (_sha256(self.trained(network)) for network in ["verifier", *_SINCE_FORMAT_2, *own])
        return _version_of(method, self.descriptor_version(), FEATURES_VERSION, VERIFIER_VERSION, *networks)


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _version_of(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:12]


def _trunk_from_hub(repository: str) -> Path:
    import huggingface_hub

    # Asking the cache first keeps the network out of every start but the first.
    cached = huggingface_hub.try_to_load_from_cache(repository, TRUNK_FILE, revision=_REVISIONS[repository])
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, TRUNK_FILE, revision=_REVISIONS[repository]))
    except Exception as error:  # the client raises its own errors and those of its HTTP library
        raise MissingWeights(
            f"The trunk weights could not be fetched from https://huggingface.co/{repository} "
            f"({error}). Without a network, put its {TRUNK_FILE} in a folder and name that folder "
            "with --trunk-dir or PROVENANCE['TRUNK_DIR']."
        ) from error


def metadata_of(path: Path) -> dict[str, str]:
    return _header_of(path)[0]


def _header_of(path: Path) -> tuple[dict[str, str], list[str]]:
    """Its metadata, and the names of its tensors."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "np") as file:
            return file.metadata() or {}, file.keys()
    except SafetensorError:
        return {}, []  # `load_into` reports it


def load_into(network: nn.Module, path: Path, migrate: Migration = dict) -> None:
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        network.load_state_dict(migrate(load_file(path)))
    except (SafetensorError, RuntimeError) as error:
        raise MissingWeights(f"{path} is damaged, or holds weights for another network: {error}") from error
    network.eval()
