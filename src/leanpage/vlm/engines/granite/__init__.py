"""granite-docling-258M on OpenVINO, built straight from its published weights."""
