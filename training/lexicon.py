"""Makes the list of English words from Debian's `wamerican` and `wbritish`: python training/lexicon.py"""

import gzip
import shutil
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "src/leanpage/document"

if __name__ == "__main__":
    lists = (Path(f"/usr/share/dict/{name}-english").read_bytes().split() for name in ("american", "british"))
    words = sorted({word.lower() for words in lists for word in words if word.isalpha() and not word.isupper()})
    (FOLDER / "english.txt.gz").write_bytes(gzip.compress(b"\n".join(words), mtime=0))
    shutil.copy("/usr/share/doc/wamerican/copyright", FOLDER / "english.txt.copyright")
