"""Finds and loads weights. A network that cannot load them raises; none ever runs untrained."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import MissingWeights
from ..core.records import MethodName

if TYPE_CHECKING:
    from torch import nn

SHIPPED = Path(__file__).parents[2] / "weights"
TRUNK_REPOSITORY = "timm/mobilenetv3_large_100.ra_in1k"
TRUNK_FILE = "model.safetensors"


@dataclass(frozen=True)
class Weights:
    folder: Path = SHIPPED  # holds a safetensors file for each trained network
    trunk_folder: Path | None = None  # holds TRUNK_FILE, for machines that cannot reach the hub
    descriptor: Path | None = None  # to use instead of the folder's

    def trained(self, network: str) -> Path:
        if network == "descriptor" and self.descriptor:
            return self.descriptor
        path = self.folder / f"{network}.safetensors"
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

    def version(self, method: MethodName) -> str:
        """Names a method with its weights, so that the results of two are never mixed."""
        own = {MethodName.DEFAULT: ["lineage"], MethodName.ORIENTED_KRUSKAL: []}.get(method, [method])
        contents = b"".join(
            self.trained(network).read_bytes() for network in ["descriptor", "verifier", "shots", *own]
        )
        return hashlib.sha256(method.encode() + contents).hexdigest()[:12]


def _trunk_from_hub(repository: str) -> Path:
    import huggingface_hub

    # Asking the cache first keeps the network out of every start but the first.
    cached = huggingface_hub.try_to_load_from_cache(repository, TRUNK_FILE)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(huggingface_hub.hf_hub_download(repository, TRUNK_FILE))
    except Exception as error:  # the client raises its own errors and those of its HTTP library
        raise MissingWeights(
            f"The trunk weights could not be fetched from https://huggingface.co/{repository} "
            f"({error}). Without a network, put its {TRUNK_FILE} in a folder and name that folder "
            "with --trunk-dir or PROVENANCE['TRUNK_DIR']."
        ) from error


def metadata_of(path: Path) -> dict[str, str]:
    from safetensors import SafetensorError, safe_open

    try:
        return safe_open(path, "pt").metadata() or {}
    except SafetensorError:
        return {}  # `load_into` reports it


def load_into(network: "nn.Module", path: Path, *, ignoring: tuple[str, ...] = ()) -> None:
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        tensors = load_file(path)
        network.load_state_dict({name: tensors[name] for name in tensors if not name.startswith(ignoring)})
    except (SafetensorError, RuntimeError) as error:
        raise MissingWeights(f"{path} is damaged, or holds weights for another network: {error}") from error
    network.eval()
