"""Pixels to words, rules and artwork, with PP-OCRv6 small on OpenVINO. Of the rapidocr package, only files are used.

1. Lines are detected at about a million pixels a page. Small print gets a second pass at a finer scale, in tiles.
2. The page is oriented by the lines' median angle, and by reading a few lines both ways up.
3. Each line is recognised. Unsure lines are read again at full size, and pages with dotted leaders without the dots.
4. Word edges, size and weight are measured from the ink. Rules, checkboxes and artwork are found in what is left.

`script_spotting` notices lines in a script that the recogniser lacks, `sorting` groups them, and `foreign` has them
read by one of the recognisers that `installed` knows.
"""
