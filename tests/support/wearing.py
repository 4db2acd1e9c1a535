"""Photographs of a page, with where each of its points went."""

import cv2
import numpy as np
from PIL import Image

DESK = (92, 64, 40)


class Photo:
    """`corners` are where the sheet's lie, as shares of the picture. `curl` is in shares of the sheet's height."""

    def __init__(self, page, corners=((0.2, 0.08), (0.86, 0.14), (0.94, 0.93), (0.06, 0.86)), curl=0.0):
        self._width, self._height = page.size
        self._curl, size = curl * page.height, np.round(1.25 * np.array(page.size))
        sheet = np.float32([(0, 0), (page.width, 0), page.size, (0, page.height)])
        self._matrix = cv2.getPerspectiveTransform(sheet, np.float32(corners * size))
        places = np.indices(size.astype(int)[::-1], np.float32)[::-1].transpose(1, 2, 0)
        places = cv2.perspectiveTransform(places, np.linalg.inv(self._matrix))
        places[..., 1] -= self._sag(places[..., 0])
        self.pixels = cv2.remap(np.array(page), places, None, cv2.INTER_CUBIC, borderValue=DESK)

    def _sag(self, x):
        return self._curl * np.sin(1.7 * np.pi * x / self._width)

    def point(self, x, y):
        return cv2.perspectiveTransform(np.float32([[(x, y + self._sag(x))]]), self._matrix)[0, 0]

    def shadowed(self):
        light = np.ones(self.pixels.shape[:2], np.float32)
        light[:, : light.shape[1] // 2] = 0.25
        self.pixels = (self.pixels * cv2.GaussianBlur(light, (0, 0), 12)[..., None]).astype(np.uint8)
        return self

    @property
    def image(self):
        return Image.fromarray(self.pixels)
