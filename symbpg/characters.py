"""Users' text, made fit for any output."""

import unicodedata


def printable(words: str) -> str:
    """Without control characters, which a terminal would obey and TeX would refuse."""
    words = words.replace("\r\n", "\n").replace("\t", " ")
    return "".join("�" if sign != "\n" and unicodedata.category(sign) in ("Cc", "Cs") else sign for sign in words)
