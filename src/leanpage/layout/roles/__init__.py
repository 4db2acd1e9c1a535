"""Gives each block its role. A small network judges a page by itself; tags and other pages then weigh in.

`training/roles/train.py` makes the weights. Run it again after any change to the features.
"""
