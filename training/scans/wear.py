"""What age, a scanner and a camera do to a page. Pictures are grey, from 0 for ink to 1 for paper."""

import cv2
import numpy as np


def smooth_noise(shape: tuple[int, ...], grain: float, chance: np.random.Generator) -> np.ndarray:
    """Of about unit spread, and alike over `grain` pixels."""
    coarse = chance.standard_normal((int(shape[0] / grain) + 2, int(shape[1] / grain) + 2), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def blurred(page: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(page, (0, 0), max(sigma, 0.01))


def displaced(page: np.ndarray, grain: float, amount: float, chance: np.random.Generator) -> np.ndarray:
    ys, xs = np.indices(page.shape, np.float32)
    across, down = (amount * smooth_noise(page.shape, grain, chance) for _ in range(2))
    return cv2.remap(page, xs + across, ys + down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def badly_printed(page: np.ndarray, em: float, strength: float, chance: np.random.Generator) -> np.ndarray:
    """Ink that spreads or breaks, type that stands askew, specks, and the other side showing through."""
    ink = 1 - displaced(page, 0.7 * em, strength * em * chance.uniform(0, 0.035), chance)
    ink = blurred(ink, em * chance.uniform(0.015, 0.03 + 0.025 * strength))
    ink += (ink > 0.04) * strength * chance.uniform(0, 0.14) * smooth_noise(page.shape, 0.12 * em, chance)
    level = 0.3 + strength * (chance.uniform(-0.17, 0.06) + 0.04 * smooth_noise(page.shape, 4 * em, chance))
    ink = np.clip((ink - level) * chance.uniform(3, 9) + 0.5, 0, 1) * (ink > 0.05)
    if chance.random() < 0.4:
        ink = np.maximum(ink, smooth_noise(page.shape, 0.15 * em, chance) > 4.2 - 1.1 * strength * chance.random())
    if chance.random() < 0.3:
        behind = np.roll(ink[:, ::-1], int(chance.uniform(0, 5) * em), axis=0)
        ink = np.maximum(ink, blurred(behind, 0.06 * em) * strength * chance.uniform(0.05, 0.45))
    return (1 - ink).astype(np.float32)


def captured(page: np.ndarray, em: float, strength: float, chance: np.random.Generator) -> np.ndarray:
    """As bytes, with the blur, light, noise and compression of a scanner or a camera."""
    page = blurred(page, strength * em * chance.uniform(0, 0.07))
    if chance.random() < 0.15:
        return ((page > chance.uniform(0.55, 0.75)) * 255).astype(np.uint8)
    contrast = 1 - min(strength * chance.uniform(0, 0.6), 0.93)
    light = chance.uniform(0.7, 1) + strength * chance.uniform(0, 0.08) * smooth_noise(page.shape, 15 * em, chance)
    page = (1 - contrast * (1 - page)) * light
    page += strength * chance.uniform(0, 0.035) * chance.standard_normal(page.shape, np.float32)
    quality = int(np.clip(95 - 70 * strength * chance.random(), 8, 95))
    packed = cv2.imencode(".jpg", (255 * page).clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cv2.imdecode(packed, cv2.IMREAD_GRAYSCALE)


def photographed(page: np.ndarray, strength: float, chance: np.random.Generator) -> np.ndarray:
    """Bent, at an angle, on a desk, and partly in shadow."""
    height, width = page.shape
    shape, side = (round(1.25 * height), round(1.25 * width)), min(height, width)
    corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
    seen = corners * chance.uniform(0.95, 1.05) + (0.12 * width, 0.12 * height)
    seen += strength * side * chance.uniform(-0.09, 0.09, (4, 2))
    places = np.indices(shape, np.float32)[::-1].transpose(1, 2, 0)
    places = cv2.perspectiveTransform(places, cv2.getPerspectiveTransform(np.float32(seen), corners))
    for grain, amount in ((0.7, 0.018), (0.15, 0.003)):  # curl, and creases
        for axis in range(2):
            places[..., axis] += strength * side * amount * chance.random() * smooth_noise(shape, grain * side, chance)
    sheet = cv2.remap(np.ones_like(page), places, None, cv2.INTER_LINEAR)
    desk = chance.uniform(0.1, 0.6) + 0.05 * smooth_noise(shape, side * chance.uniform(0.01, 0.2), chance)
    shadow = 1 - chance.uniform(0, 0.6) * blurred(np.float32(smooth_noise(shape, side / 2, chance) > 0.7), side / 200)
    return (cv2.remap(page, places, None, cv2.INTER_LINEAR) + (1 - sheet) * desk) * shadow
