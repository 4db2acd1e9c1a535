"""What differs from model to model: prompts, the tokens of a picture, and the form of the answer."""
