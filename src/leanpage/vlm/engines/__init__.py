"""Models that read a picture: what every engine offers, and the embedded one."""
