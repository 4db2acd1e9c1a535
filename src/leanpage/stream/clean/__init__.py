"""The first stage: text filters that remove what is no part of the answer."""
