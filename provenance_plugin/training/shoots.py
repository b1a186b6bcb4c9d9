"""Several frames of one still scene from one spot, as a camera or several would record them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from . import edits, effects
from .archival import correct_lens
from .chance import pick
from .edits import blob, from_array, smooth_field
from .encoders import save_jpeg, save_original

_SCENE_SIDES = (400, 760)  # pixels; the evidence looks at no more than the second, however large a file is


@dataclass(frozen=True)
class Camera:
    zoom: float
    window: tuple[float, float]  # the share of the scene that it takes in, each way
    distortion: int | None  # seeds its lens
    noise: float  # grey levels, in the mid-tones
    grain: float  # pixels over which the noise is correlated
    denoises: bool
    sharpens: float
    reduction: float  # by which its files were reduced afterwards
    seed: int  # of its encoder's settings

    @classmethod
    def any(cls, rng: Generator, zoom: float = 1) -> Camera:
        return cls(
            zoom,
            window=tuple(rng.uniform(0.8, 0.93, 2)),
            distortion=int(rng.integers(1 << 32)) if rng.random() < 0.5 else None,
            noise=float(np.exp(rng.uniform(np.log(0.7), np.log(8)))),
            grain=pick(rng, [0.1, rng.uniform(0.4, 1.1)], [1, 3]),
            denoises=rng.random() < 0.25,
            sharpens=rng.uniform(0, 0.8) * (rng.random() < 0.5),
            reduction=pick(rng, [1, rng.uniform(0.5, 1)], [2, 1]),
            seed=int(rng.integers(1 << 32)),
        )


def shoot(photo: Image.Image, passer_by: Image.Image, rng: Generator, refocused: bool = False) -> list[bytes]:
    """Two frames. Often little but the noise tells them apart, so that a network cannot rely on the rest.

    If `refocused`, the first is sharp and the second is not, as if it were a blurred copy.
    """
    photo = effects.denoise(photo, rng) if rng.random() < 0.5 else photo
    # At its own resolution, a camera's file is softer than a reduced photograph.
    factor = np.clip(pick(rng, [1, rng.uniform(1, 2.2)]), *np.divide(_SCENE_SIDES, max(photo.size)))
    size = round(photo.width * factor), round(photo.height * factor)
    scene, other = (
        np.asarray(one.resize(size, Image.Resampling.BICUBIC), np.float32) for one in (photo, passer_by)
    )
    shapes = cv2.GaussianBlur(scene[..., 1], (0, 0), 4)
    depth = np.tanh((shapes - np.median(shapes)) / 15) * rng.uniform(0, 1) + 0.6 * smooth_field(size, rng, 4)

    camera, is_grey = Camera.any(rng), rng.random() < 0.12
    cameras = [camera, camera if rng.random() < 0.7 else Camera.any(rng, rng.uniform(0.75, 1.3))]
    is_fixed = cameras[0] is cameras[1] and rng.random() < 0.25
    changes = {name for name, chance in _CHANGES.items() if rng.random() < chance}
    files = []
    for number, one in enumerate(cameras):
        if refocused:
            changes = changes | {"focus"} if number else changes - {"focus"}
        seen = _as_it_stands(scene, other, depth, changes, rng)
        frame = _record(_framed(seen, depth, one, rng, 0 if is_fixed else 1), one, changes, rng)
        frame = frame.convert("L").convert("RGB") if is_grey else frame
        settings = np.random.default_rng(one.seed)
        by_camera = settings.random() < 0.6
        files.append(
            save_jpeg(frame, settings, int(settings.integers(80, 98)))
            if by_camera
            else save_original(frame, settings)
        )
    return files


_CHANGES = {"passer-by": 0.15, "wind": 0.2, "light": 0.3, "focus": 0.35, "exposure": 0.45}


def _as_it_stands(
    scene: np.ndarray, other: np.ndarray, depth: np.ndarray, changes: set[str], rng: Generator
) -> np.ndarray:
    size = scene.shape[1], scene.shape[0]
    if "passer-by" in changes:
        scene = scene + blob(size, rng, rng.uniform(0.05, 0.2))[..., None] * (other - scene)
    if "wind" in changes:
        reach = blob(size, rng, rng.uniform(0.2, 0.7)) * rng.uniform(0.3, 2)
        steps = (reach * smooth_field(size, rng, 30) for _ in range(2))
        scene = np.asarray(edits.displace(from_array(scene), *steps), np.float32)
    if "light" in changes:
        scene = scene * (1 + rng.uniform(0, 0.08) * smooth_field(size, rng, 4))[..., None]
    if "focus" in changes:
        radius = rng.uniform(0.3, 2.5) * max(size) / 500
        near, far = (_defocused(scene, radius * share) for share in (1, rng.uniform(1, 1.8)))
        scene = near + (depth.clip(-1, 1)[..., None] + 1) / 2 * (far - near)
    return scene


def _defocused(scene: np.ndarray, radius: float) -> np.ndarray:
    """A lens spreads light, not grey levels, and over a disc."""
    y, x = np.ogrid[-8:9, -8:9]
    disc = (1.6 * radius + 0.5 - np.hypot(x, y)).clip(0, 1).astype(np.float32)
    return np.sqrt(cv2.filter2D(np.square(scene), -1, disc / disc.sum()).clip(min=0))


def _framed(scene: np.ndarray, depth: np.ndarray, camera: Camera, rng: Generator, shake: float) -> np.ndarray:
    extent = np.array(scene.shape[1::-1])
    width, height = (extent * camera.window * camera.zoom).astype(int)
    shake *= np.exp(rng.uniform(np.log(0.05), 0))
    y, x = np.indices((height, width), np.float32)
    points = (x - width / 2 + 1j * (y - height / 2)) / camera.zoom
    turn = np.exp(shake * (rng.normal(0, 0.006) + 1j * rng.normal(0, 0.015)))
    keystone = 1 + (points * shake * complex(*rng.normal(0, 0.01, 2))).real / max(extent)
    points = points * turn / keystone + complex(*(extent * (0.5 + shake * rng.uniform(-0.035, 0.035, 2))))
    baseline = shake * pick(rng, [0, 0.4, 1.5]) * complex(*rng.normal(size=2))
    points += cv2.resize(depth.astype(np.float32), (width, height)) * baseline
    maps = points.real.astype(np.float32), points.imag.astype(np.float32)
    frame = cv2.remap(scene.astype(np.float32), *maps, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    if camera.distortion is None:
        return frame
    return np.asarray(
        correct_lens(from_array(frame), np.random.default_rng(camera.distortion), 0.02), np.float32
    )


def _record(frame: np.ndarray, camera: Camera, changes: set[str], rng: Generator) -> Image.Image:
    if "exposure" in changes:
        light = np.square(frame.clip(min=0) / 255) * np.exp(rng.uniform(-2, 0.5)) * rng.uniform(0.93, 1.07, 3)
        frame = (255 * light ** rng.uniform(0.45, 0.62)).astype(np.float32)
    white = rng.standard_normal((*frame.shape[:2], 4), np.float32)
    noise = cv2.GaussianBlur(white[..., 3:] + 0.6 * white[..., :3], (0, 0), camera.grain)
    frame = frame + noise / noise.std() * camera.noise * (1.25 - frame / 510)
    if camera.denoises:
        frame = cv2.bilateralFilter(frame.astype(np.float32), 5, 4 * camera.noise, 2)
    image = from_array(frame + camera.sharpens * (frame - cv2.GaussianBlur(frame, (0, 0), 1)))
    size = round(image.width * camera.reduction), round(image.height * camera.reduction)
    return image.resize(size, Image.Resampling.LANCZOS)
