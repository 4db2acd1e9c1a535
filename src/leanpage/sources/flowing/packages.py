"""Tells which kind of office file a package is, and opens it with that kind's reader."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from leanpage.errors import InputError, LeanpageError
from leanpage.sources.flowing import RTF, ZIP
from leanpage.sources.flowing.limits import MAX_UNPACKED_BYTES, whole
from leanpage.sources.protocol import FlowingFile, OpenOptions

LOCKED = "the file is locked with a password or by rights management; save a copy without that"
_FILMS = (".mp4", ".m4v", ".mov", ".wmv", ".avi", ".mpg", ".mkv", ".webm", ".mp3", ".m4a", ".wav", ".wma")
_BY_FOLDER = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_BY_MEDIA_TYPE = {b"opendocument.text": "odt", b"presentation": "odp", b"spreadsheet": "ods", b"epub": "epub"}
_UNREAD = {
    "EncryptedPackage": LOCKED,
    "PowerPoint Document": "PowerPoint 97 files are not read; save it as .pptx",
    "__properties_version1.0": "Outlook's own files are not read; save it as .eml",
}


@contextmanager
def explaining_damage() -> Iterator[None]:
    """The readers' libraries raise nearly anything on damaged bytes."""
    try:
        yield
    except (LeanpageError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(f"the file is damaged or cut short ({cause})") from error


def open_package(stream: BinaryIO, _options: OpenOptions) -> FlowingFile:
    head = stream.read(8)
    with explaining_damage():
        if head.startswith(ZIP):
            return _open_zip(zipfile.ZipFile(stream))
        data = whole(stream, MAX_UNPACKED_BYTES)
        if head.startswith(RTF):
            from leanpage.sources.flowing.office import documents, rtf

            return documents.opened(rtf.prepared(data), "rtf")
        return _open_ole(data)


def parts_of(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Films and sound are never unpacked."""
    return [part for part in archive.infolist() if not part.filename.lower().endswith(_FILMS)]


def _open_zip(archive: zipfile.ZipFile) -> FlowingFile:
    parts, names = parts_of(archive), set(archive.namelist())
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise InputError(f"unpacked, it is larger than the limit of {MAX_UNPACKED_BYTES // 10**6:,} MB; split it")
    manifest = archive.read("META-INF/manifest.xml") if "META-INF/manifest.xml" in names else b""
    has_rights = names & {"META-INF/rights.xml", "META-INF/license.lcpl", "META-INF/sinf.xml"}
    if has_rights or b"encryption-data" in manifest or any(part.flag_bits & 1 for part in parts):
        raise InputError(LOCKED)
    media_type, folders = archive.read("mimetype") if "mimetype" in names else b"", {n.split("/")[0] for n in names}
    kinds = [kind for sign, kind in _BY_MEDIA_TYPE.items() if sign in media_type]
    kinds += (kind for folder, kind in _BY_FOLDER.items() if folder in folders)
    if not kinds:
        raise InputError("it is a zip archive, but no office file")
    if kinds[0] == "xlsx":
        from leanpage.sources.flowing.sheets.xlsx import open_xlsx

        return open_xlsx(archive)
    if kinds[0] == "ods":
        from leanpage.sources.flowing.sheets.ods import open_ods

        return open_ods(archive)
    if kinds[0] == "epub":
        from leanpage.sources.flowing.epub import open_epub

        return open_epub(archive)
    from leanpage.sources.flowing.office import documents, zipped

    return documents.opened(zipped.prepared(archive, kinds[0]), kinds[0])


def _open_ole(data: bytes) -> FlowingFile:
    import olefile

    container = olefile.OleFileIO(io.BytesIO(data))
    if container.exists("WordDocument"):
        from leanpage.sources.flowing.office import doc, documents

        return documents.opened(doc.prepared(data), "doc")
    if container.exists("Workbook") or container.exists("Book"):
        from leanpage.sources.flowing.sheets.xls import open_xls

        return open_xls(data)
    reasons = (reason for name, reason in _UNREAD.items() if container.exists(name))
    raise InputError(next(reasons, "it is no Word or Excel file, or it is damaged"))
