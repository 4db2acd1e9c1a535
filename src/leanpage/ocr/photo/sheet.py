"""Tells the sheet from what it lies on."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.pixels import Pixels
from leanpage.ocr.detection import resized
from leanpage.ocr.text_line import TextLine

SIDE = 200  # pixels along the longer side, at which it is looked for
UNLIKE = 22.0  # the distance between two colours, in 8-bit Lab, from which one is not the other's paper
MIN_SURROUND = 0.3  # of the picture's rim
MIN_TEXT = 0.1  # of all; less is on something beside the sheet
MIN_FILL = 0.75  # of the rectangle around a sheet


def corners_of(lines: Sequence[TextLine]) -> NDArray[np.float64]:
    return np.array(
        [
            line.frame.point(x * line.length, y * line.height)
            for line in lines
            for x, y in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
        ]
    )


def sheet_outline(pixels: Pixels, lines: Sequence[TextLine]) -> NDArray[np.float64] | None:
    """Around the sheets that hold these lines, or most of them. None if paper fills the picture."""
    scale = SIDE / max(pixels.shape)
    small = resized(pixels, max(round(pixels.shape[1] * scale), 8), max(round(pixels.shape[0] * scale), 8))
    small = np.asarray(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))  # without its print
    corners = corners_of(lines) * scale
    text, around_text, rim = np.zeros((3, *small.shape[:2]), np.uint8)
    for quad in corners.round().astype(np.int32).reshape(-1, 4, 2):
        cv2.fillConvexPoly(text, quad, (1,))
    cv2.fillConvexPoly(around_text, cv2.convexHull(corners.round().astype(np.int32)), (1,))
    rim[:2] = rim[-2:] = rim[:, :2] = rim[:, -2:] = 1
    colours = cv2.cvtColor(small, cv2.COLOR_RGB2LAB).astype(np.float32)
    paper = colours[text > 0][:: max(np.count_nonzero(text) // 60, 1)]
    if not len(paper):
        return None
    unlike = np.percentile(np.linalg.norm(colours[rim > 0][:, None] - paper, axis=2), 30, axis=1) > UNLIKE
    if unlike.mean() < MIN_SURROUND:
        return None
    parts = np.where(around_text, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    parts[rim > 0] = np.where(unlike, cv2.GC_BGD, cv2.GC_PR_BGD)
    parts[text > 0] = cv2.GC_FGD
    cv2.setRNGSeed(0)
    cv2.grabCut(small, parts, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK)
    labels = cv2.connectedComponents(cv2.morphologyEx(parts & 1, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)))[1]
    amounts = np.bincount(labels[text > 0])
    sheets = np.isin(labels, 1 + np.flatnonzero(amounts[1:] > MIN_TEXT * amounts.sum()))
    own = np.argwhere((text > 0) & (sheets | (labels == 0)))[:, ::-1]
    if not sheets.any():
        return None
    # Whatever lies between the lines is on the sheet, though it be as dark as the desk.
    mask = cv2.dilate(cv2.fillConvexPoly(np.zeros_like(text), cv2.convexHull(own), (1,)), np.ones((5, 5), np.uint8))
    mask = cv2.bitwise_or(mask, cv2.erode(sheets.astype(np.uint8), np.ones((3, 3), np.uint8)))
    outline = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    rectangle = cv2.minAreaRect(outline)
    if cv2.contourArea(outline) < MIN_FILL * rectangle[1][0] * rectangle[1][1]:  # part of it was taken for the desk
        return np.asarray((cv2.boxPoints(rectangle) + 0.5) / scale, np.float64)
    return np.asarray((cv2.approxPolyDP(outline, 0.8, True)[:, 0] + 0.5) / scale, np.float64)
