import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from PIL import Image, ImageDraw
from redis_server import PASSWORD, client_of, emptied, eventually, free_port, url_of

from leanpage.vlm.cost import Cache, CachedAnswer, key_of, open_cache
from leanpage.vlm.cost.cache_stores import SqliteCacheStore

DATA = Path(__file__).parents[1] / "data"
ANSWER = CachedAnswer("Total: 1.234,50 € 合计", 120, 14, 0.93)
REQUEST = {"image": b"ab", "shape": (1, 2), "model": "m", "prompt": "p", "schema": None, "sampling": {"a": 0, "b": 1}}
LONG = CachedAnswer("x" * 10_000, 1, 1)


def change(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statement)


def test_every_part_of_a_request_is_in_the_key():
    changes = [
        {},
        {"image": b"ac"},
        {"shape": (2, 1)},
        {"model": "n"},
        {"prompt": "q"},
        {"model": "mp", "prompt": ""},
        {"prompt": "pa", "image": b"b"},
        {"prompt": "\ud800"},
        {"schema": {}},
        {"schema": "null"},
        {"schema": {"properties": {"a": {}, "b": {}}}},
        {"schema": {"properties": {"b": {}, "a": {}}}},
        {"sampling": {"a": 1, "b": 0}},
        {"sampling": {"a": "0", "b": 1}},
    ]
    assert len({key_of(**REQUEST | changed) for changed in changes}) == len(changes)
    assert key_of(**REQUEST | {"sampling": {"b": 1, "a": 0}}) == key_of(**REQUEST)


def test_invoices_that_differ_by_one_digit_never_match(url, tmp_path):
    def key(digit):
        picture = Image.new("L", (600, 800), 255)
        ImageDraw.Draw(picture).text((400, 700), f"Total 1{digit}8.00")
        return key_of(picture.tobytes(), picture.size, "m", "p", None, {})

    cache = open_cache(tmp_path, redis_url=url)
    cache.put(key(3), ANSWER)
    assert [digit for digit in range(10) if cache.get(key(digit))] == [3]


@pytest.mark.parametrize("answer", [ANSWER, CachedAnswer("", 0, 0), CachedAnswer("\x00\ud800\r\n", 1, 2, 0.0)])
def test_an_answer_comes_back_as_it_was(url, tmp_path, answer):
    open_cache(tmp_path, redis_url=url).put("key", answer)
    assert open_cache(tmp_path, redis_url=url).get("key") == answer


def test_the_least_recently_used_goes_first(url, tmp_path):
    cache = open_cache(tmp_path, redis_url=url, max_bytes=35_000)
    for key in "abcccc":
        cache.put(key, LONG)
    cache.get("a")
    cache.put("d", LONG)
    cache.put("too large", CachedAnswer("x" * 35_000, 1, 1))
    assert [key for key in [*"abcd", "too large"] if cache.get(key)] == [*"acd"]
    assert cache.problem is None


def test_use_does_not_put_off_expiry(url, tmp_path):
    open_cache(tmp_path, redis_url=url).put("key", ANSWER)
    brief = open_cache(tmp_path, redis_url=url, max_age_seconds=0.1)
    eventually(lambda: brief.get("key") is None)
    assert open_cache(tmp_path, redis_url=url).get("key") == ANSWER
    brief.put("other", ANSWER)
    assert open_cache(tmp_path, redis_url=url).get("key") is None


USERS = """
import random, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from leanpage.vlm.cost import CachedAnswer, open_cache
cache = open_cache(Path(sys.argv[1]), redis_url=sys.argv[2], max_bytes=105_000)
def use(seed):
    for number in random.Random(f"{sys.argv[3]}/{seed}").choices(range(30), k=40):
        answer = CachedAnswer(f"{number:05}" * 2000, 1, 1)
        assert cache.get(str(number)) in (None, answer)
        cache.put(str(number), answer)
with ThreadPoolExecutor(4) as pool:
    list(pool.map(use, range(4)))
sys.exit(cache.problem)
"""


def test_processes_share_a_cache_and_its_cap(url, tmp_path):
    processes = [subprocess.Popen([sys.executable, "-c", USERS, tmp_path, url, str(seed)]) for seed in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    cache = open_cache(tmp_path, redis_url=url)
    assert sum(cache.get(str(number)) is not None for number in range(30)) == 10


def test_files_are_private_and_made_by_the_first_answer(tmp_path):
    folder = tmp_path / "new" / "cache"
    cache = open_cache(folder)
    assert cache.get("key") is None
    assert not folder.parent.exists()
    cache.put("key", ANSWER)
    assert {path.stat().st_mode & 0o777 for path in (folder, folder.parent)} == {0o700}
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}


@pytest.mark.parametrize("damage", ["entry = CAST(replace(entry, '1.234', '7.234') AS BLOB)", "entry = 5", "key = 'b'"])
def test_a_changed_entry_is_a_miss(tmp_path, damage):
    cache = open_cache(tmp_path)
    cache.put("a", ANSWER)
    change(tmp_path / "cache.sqlite", f"UPDATE entries SET {damage}")
    assert (cache.get("a"), cache.get("b")) == (None, None)


def test_a_damaged_file_misses_and_starts_afresh(tmp_path):
    (tmp_path / "cache.sqlite").write_bytes(b"not a database" * 100)
    cache = Cache(SqliteCacheStore(tmp_path / "cache.sqlite", 10**6, 1000), rest_seconds=0)
    assert cache.get("key") is None
    assert "damaged" in cache.problem
    cache.put("key", ANSWER)
    assert cache.get("key") == ANSWER


def test_a_cache_that_cannot_be_reached_only_misses(tmp_path):
    (tmp_path / "file").touch()
    for cache in (open_cache(tmp_path / "file" / "cache"), open_cache(tmp_path, redis_url=url_of(free_port()))):
        cache.put("key", ANSWER)
        assert cache.get("key") is None
        assert "cannot be" in cache.problem
        assert PASSWORD not in cache.problem


def test_a_newer_cache_misses_and_is_left_alone(tmp_path):
    open_cache(tmp_path).put("key", ANSWER)
    change(tmp_path / "cache.sqlite", "PRAGMA user_version = 99")
    assert open_cache(tmp_path).get("key") is None
    change(tmp_path / "cache.sqlite", "PRAGMA user_version = 1")
    assert open_cache(tmp_path).get("key") == ANSWER


@pytest.mark.parametrize("part", ["entries", "turns", "ages", "total"])
def test_the_cap_holds_after_redis_evicts_a_part(redis_url, tmp_path, part):
    cache = open_cache(tmp_path, redis_url=emptied(redis_url), max_bytes=35_000)
    for key in "abc":
        cache.put(key, LONG)
    with client_of(redis_url) as client:
        assert client.delete(f"{{leanpage}}:cache:1:{part}") == 1
    for key in "defg":
        cache.put(key, LONG)
    assert [key for key in "abcdefg" if cache.get(key)] == [*"efg"]


def test_a_cache_of_version_1_still_answers(tmp_path):
    change(tmp_path / "cache.sqlite", (DATA / "cache-v1.sql").read_text(encoding="utf-8"))
    assert open_cache(tmp_path, max_age_seconds=10**10).get(key_of(**REQUEST)) == ANSWER
