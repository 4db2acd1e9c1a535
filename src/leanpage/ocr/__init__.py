"""Pixels to words, rules and artwork, with PP-OCR's line detector and recogniser on OpenVINO."""
