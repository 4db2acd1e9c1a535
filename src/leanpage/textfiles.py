"""Settings and schemas, as editors really save them."""

import codecs
import re
from pathlib import Path

from leanpage.errors import UsageError, cause_of


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
        # Windows editors save with a byte order mark, and PowerShell in UTF-16.
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8; save it in that encoding") from None
    except OSError as error:
        raise UsageError(f"{path}: {cause_of(error)}") from None
    return re.sub(r"\r\n?", "\n", text)
