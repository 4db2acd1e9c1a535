"""Pixels to words, rules and artwork, with PP-OCRv6 small on OpenVINO. Of the rapidocr package, only files are used.

1. Lines are detected at about a million pixels a page. Small print gets a second pass at a finer scale, in tiles.
2. `photo` flattens and lights a photograph, and `underprint` removes a watermark. Lines are then detected again.
3. The page is oriented by the lines' median angle, and by reading a few lines both ways up.
4. Each line is recognised. Unsure lines are read again at full size, and `decoding` settles unsure words.
5. Word edges, size and weight are measured from the ink, and `quality` rates each word.
6. `maths` lifts out the formulas. Rules, checkboxes and artwork are found in what is left.

`script_spotting` notices lines in a script that the recogniser lacks, `sorting` groups them, and `foreign` has them
read by one of the recognisers that `installed` knows.
"""
