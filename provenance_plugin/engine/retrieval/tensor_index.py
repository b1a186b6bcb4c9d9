"""Exact search by torch, for a GPU. FAISS's own GPU build cannot be installed beside its CPU one."""

import numpy as np
import torch

_CHUNK = 1 << 18  # vectors; 256 queries then take 256 MB of scores


class TensorIndex:
    """The part of FAISS's `IndexFlatIP` that we use, in half precision."""

    def __init__(self, dimensions: int, device: torch.device) -> None:
        self._chunks = [torch.empty((0, dimensions), dtype=torch.float16, device=device)]

    def add(self, vectors: np.ndarray) -> None:
        last = self._chunks.pop()
        self._chunks += torch.cat([last, torch.from_numpy(vectors).to(last)]).split(_CHUNK)

    def search(self, queries: np.ndarray, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """The scores and places of each query's nearest, best first."""
        asked = torch.from_numpy(queries).to(self._chunks[0].device)
        nearest = [(asked @ chunk.float().T).topk(min(depth, len(chunk))) for chunk in self._chunks]
        places = torch.cat([found.indices + at * _CHUNK for at, found in enumerate(nearest)], 1)
        scores, best = torch.cat([found.values for found in nearest], 1).topk(min(depth, places.shape[1]))
        return scores.cpu().numpy(), places.gather(1, best).cpu().numpy()
