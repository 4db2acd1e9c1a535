"""Words with boxes to blocks in reading order. Pure: no files, no pixels, no models.

Distances are in ems unless a name says otherwise, so the same rules serve points and pixels.
"""
