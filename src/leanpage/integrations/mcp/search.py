"""Ranks passages by their words, with SQLite's BM25. It needs no model, and works in any language."""

import sqlite3
import threading
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import regex

_WORD = regex.compile(r"[\w\p{M}]+")
# These scripts have no spaces between words, or join particles to them, so pairs of letters stand for words.
_UNSPACED = regex.compile(r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+)")
_MOST_TERMS = 100


class Index:
    """Safe across threads."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._database, self._lock = sqlite3.connect(":memory:", check_same_thread=False), threading.Lock()
        tokenizer = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
        self._database.execute(f"CREATE VIRTUAL TABLE passages USING fts5(text, content='', tokenize=\"{tokenizer}\")")
        rows = ((at, " ".join(_terms(text))) for at, text in enumerate(texts))
        self._database.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", rows)

    def best(self, query: str, limit: int) -> list[int]:
        """Their places. Words that stand together in the query count for more where they do in a passage."""
        terms = _terms(query)[:_MOST_TERMS]
        phrases = " OR ".join(f'"{phrase}"' for phrase in dict.fromkeys([*terms, *map(" ".join, pairwise(terms))]))
        statement = "SELECT rowid FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"
        with self._lock:
            return [at for (at,) in self._database.execute(statement, (phrases, limit))] if terms else []


def _terms(text: str) -> list[str]:
    terms = []
    for word in _WORD.findall(unicodedata.normalize("NFKC", text)):
        for at, run in enumerate(_UNSPACED.split(word)):
            terms += [*run, *map("".join, pairwise(run))] if at % 2 else [run] * bool(run)
    return terms
