"""Two small pretrained networks: one tells which texts mean the same, and one where a passage answers a question."""
