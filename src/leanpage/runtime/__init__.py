"""Loads, compiles and caches OpenVINO networks, for every package that runs one."""
