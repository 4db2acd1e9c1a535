"""What a text's tokens are set against: the same content in English."""

# Characters for each English one, counted in translations of the Universal Declaration of Human Rights.
_LENGTHS = {
    "am": 0.52, "ar": 0.72, "bn": 0.91, "de": 1.12, "el": 1.17, "en": 1.0, "es": 1.12, "fa": 0.85, "fr": 1.12,
    "gu": 0.94, "he": 0.68, "hi": 1.08, "hy": 1.18, "ja": 0.39, "ka": 1.1, "km": 1.01, "ko": 0.44, "my": 1.49,
    "pl": 1.09, "pt": 1.07, "ru": 1.11, "ta": 1.29, "te": 1.04, "th": 0.87, "tr": 0.97, "uk": 1.01, "ur": 0.95,
    "vi": 1.04, "zh": 0.27,
}  # fmt: skip

# Plain, formal prose, from which each tokenizer's rate for English is taken.
PROSE = """\
The tenant shall keep the rooms in good order, and shall tell the owner without delay of any damage that comes to light.
Rent is due on the first working day of each month. If it is not paid within two weeks, the owner may ask for interest \
at the rate that the law allows.
Either party may end this agreement by giving notice in writing. The notice takes effect at the end of the third month \
after the one in which it was received.
The committee met twice during the year to review the condition of the building. It found that the roof and the \
heating were sound, but that the windows on the northern side should be replaced before the winter.
Members who disagree with a decision have the right to be heard at the next general meeting, and may bring an \
adviser of their own choice. No change to these rules is valid unless most of those present have voted for it.
"""


def length_ratio(language: str) -> float | None:
    """None where it has not been measured."""
    return _LENGTHS.get(language.partition("-")[0])
