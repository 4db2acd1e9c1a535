"""Prepares the formats that are XML in a zip archive."""

import io
import zipfile
from collections.abc import Iterator

from lxml import etree

from leanpage.sources.flowing.markup import Element
from leanpage.sources.flowing.office import LEVEL, LOWERED, RAISED, SLIDE_END, Prepared
from leanpage.sources.flowing.packages import parts_of
from leanpage.sources.flowing.xml_parts import attribute, metadata_of, parsed, related, remove

Changed = Iterator[tuple[str, Element]]  # parts, by their names

# anydoc has a limit on elements, and these say nothing to it.
_LOOKS = ("proofErr", "rFonts", "sz", "szCs", "lang", "color", "spacing", "tcBorders", "shd", "noProof")
_WORD_SCRIPTS = {"superscript": RAISED, "subscript": LOWERED}


def prepared(archive: zipfile.ZipFile, kind: str) -> Prepared:
    result, packed = Prepared(metadata=metadata_of(archive)), io.BytesIO()
    prepare = {"docx": _docx, "pptx": _pptx}.get(kind, _open_document)
    changed = {name: etree.tostring(root, encoding="utf-8") for name, root in prepare(archive, result)}
    with zipfile.ZipFile(packed, "w") as copy:
        for name in dict.fromkeys(part.filename for part in parts_of(archive)):
            copy.writestr(name, changed.get(name) or archive.read(name))
    result.data = packed.getvalue()
    return result


def _main_part(archive: zipfile.ZipFile) -> str:
    return {kind: target for _, kind, target in related(archive, "")}["officeDocument"]


def _docx(archive: zipfile.ZipFile, result: Prepared) -> Changed:
    main, styles = _main_part(archive), dict[str | None, Element | None]()
    parts = [(kind, name) for _, kind, name in related(archive, main) if name in archive.NameToInfo]
    for name in (name for kind, name in parts if kind == "styles"):
        styles = {attribute(one, "styleId"): one.find("{*}rPr") for one in parsed(archive, name).iter("{*}style")}
    for kind, name in [("text", main), *parts]:
        if kind not in ("text", "footnotes", "endnotes", "header", "footer"):
            continue
        root = parsed(archive, name)
        for tag, what in (("delText", "tracked deletions"), ("commentReference", "comments")):
            result.left_out |= {what for _ in root.iter("{*}" + tag)}
        for row in [row for row in root.iter("{*}tr") if row.find("{*}trPr/{*}del") is not None]:
            remove(row)
        for run in list(root.iter(f"{{{etree.QName(root).namespace}}}r")):
            _word_run(run, styles, result)
        etree.strip_elements(root, *("{*}" + tag for tag in _LOOKS), with_tail=False)
        if kind in ("header", "footer"):
            etree.strip_elements(root, "{*}Fallback")  # a text box is stored twice
            (result.headers if kind == "header" else result.footers).extend(
                filter(None, map(_own_text, root.iter("{*}p")))
            )
        else:
            yield name, root


def _word_run(run: Element, styles: dict[str | None, Element | None], result: Prepared) -> None:
    if (own := run.find("{*}rPr")) is None:
        return
    layers = [one for one in (own, styles.get(attribute(own.find("{*}rStyle"), "val") or "")) if one is not None]

    def setting(tag: str) -> str | None:
        return next((attribute(one, "val") or "1" for layer in layers for one in layer.iterchildren("{*}" + tag)), None)

    texts = list(run.iterchildren("{*}t"))
    if texts and setting("vanish") in ("1", "true", "on"):
        result.left_out.add("hidden text")
        remove(run)
    elif sign := _WORD_SCRIPTS.get(setting("vertAlign") or ""):
        for text in texts:
            _enclose(text, sign)


def _own_text(paragraph: Element) -> str:
    """Without that of the text boxes in it, which have paragraphs of their own."""
    pieces = (one for one in paragraph.iter("{*}t", "{*}tab", "{*}br") if next(one.iterancestors("{*}p")) is paragraph)
    return "".join(piece.text or " " for piece in pieces).strip()


def _enclose(element: Element, sign: str) -> None:
    element.text = sign + (element.text or "")
    if len(element):
        element[-1].tail = (element[-1].tail or "") + LEVEL
    else:
        element.text += LEVEL


def _pptx(archive: zipfile.ZipFile, result: Prepared) -> Changed:
    presentation = parsed(archive, main := _main_part(archive))
    targets = {id_: target for id_, _, target in related(archive, main)}
    for number, entry in enumerate(presentation.findall("{*}sldIdLst/{*}sldId"), 1):
        name = next(targets[value] for key, value in entry.items() if key.endswith("}id"))
        slide = parsed(archive, name)
        if slide.get("show") in ("0", "false"):
            result.left_out.add("hidden slides")
            remove(entry)
            continue
        result.slides.append(number)
        result.left_out |= {"comments" for _, kind, _ in related(archive, name) if kind == "comments"}
        for properties in slide.iter("{*}rPr"):
            shift, text = properties.get("baseline", "0").rstrip("%"), properties.getnext()
            if float(shift) and text is not None:
                _enclose(text, RAISED if float(shift) > 0 else LOWERED)
        own = etree.QName(slide).namespace or ""
        drawing = own.replace("presentationml", "drawingml")
        end = next(slide.iter("{*}spTree"))
        for space, tag in ((own, "sp"), (own, "txBody"), (drawing, "p"), (drawing, "r"), (drawing, "t")):
            end = etree.SubElement(end, f"{{{space}}}{tag}")
        end.text = SLIDE_END
        next(end.iterancestors("{*}p")).insert(0, plain := etree.Element(f"{{{drawing}}}pPr"))
        etree.SubElement(plain, f"{{{drawing}}}buNone")
        yield name, slide
    yield main, presentation


def _open_document(archive: zipfile.ZipFile, result: Prepared) -> Changed:
    content = parsed(archive, "content.xml")
    shared = parsed(archive, "styles.xml") if "styles.xml" in archive.NameToInfo else content
    styles = {attribute(one, "name"): one for root in (shared, content) for one in root.iter("{*}style")}

    def setting(element: Element, name: str) -> str:
        style = styles.get(attribute(element, "style-name") or "")
        layers = [] if style is None else [*style, *styles.get(attribute(style, "parent-style-name") or "", ())]
        return next(filter(None, (attribute(one, name) for one in layers)), "")

    result.left_out |= {"tracked deletions" for _ in content.iter("{*}deletion")}
    for comment in list(content.iter("{*}annotation")):
        if "math" not in str(comment.tag).lower():
            result.left_out.add("comments")
            remove(comment)
    for element in list(content.iter("{*}span", "{*}p", "{*}h")):
        position, style = setting(element, "text-position").split(), styles.get(attribute(element, "style-name") or "")
        is_title = {attribute(style, "name"), attribute(style, "parent-style-name")} & {"Title", "Subtitle"}
        if setting(element, "display") == "none":
            result.left_out.add("hidden text")
            remove(element)
        elif position and position[0].strip("0%"):
            _enclose(element, LOWERED if position[0].startswith(("sub", "-")) else RAISED)
        elif is_title and str(element.tag).endswith("}p"):
            element.tag = str(element.tag)[:-1] + "h"
    for tag, lines in (("header", result.headers), ("footer", result.footers)):
        for paragraph in shared.iterfind(f"{{*}}master-styles/*/{{*}}{tag}//{{*}}p"):
            lines += filter(None, [" ".join(" ".join(map(str, paragraph.itertext())).split())])
    for number, slide in enumerate(content.findall("{*}body/{*}presentation/{*}page"), 1):
        if setting(slide, "visibility") == "hidden":
            result.left_out.add("hidden slides")
            remove(slide)
            continue
        result.slides.append(number)
        drawing, end = etree.QName(slide).namespace or "", slide
        for space, tag in ((drawing, "frame"), (drawing, "text-box"), (drawing.replace("drawing", "text"), "p")):
            end = etree.SubElement(end, f"{{{space}}}{tag}")
        end.text = SLIDE_END
    yield "content.xml", content
