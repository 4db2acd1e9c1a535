"""Vision-language models: the one path of a call, with the engines, profiles and costs that it uses."""
