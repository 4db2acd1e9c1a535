"""How often the answer to a question is in the five passages that are retrieved, and what an agent pays for them.

    python benchmarks/retrieval.py MANUALS [--sizes 128,256]

MANUALS is a folder with the three PDFs that questions.json names: see docs/benchmarks.md. A question there is its
text, the page of its answer, and where the answer starts and ends among the letters and digits of PDFium's page.
"""

import argparse
import asyncio
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pypdfium2
from langchain_text_splitters import RecursiveCharacterTextSplitter
from mcp import Client, StdioServerParameters
from tools import HERE, peer_python

import leanpage
from leanpage.document.text import folded
from leanpage.extraction.encoders import running
from leanpage.extraction.encoders.models import EMBEDDER
from leanpage.runtime.tokenizer import tokenizer_at
from leanpage.vlm.counting import tokenizer_file

RETRIEVED = 5
running.EMBEDDER = replace(EMBEDDER, most_tokens=256)  # the model's own limit; extraction needs less
TOKENIZER = EMBEDDER.hub.repo
count = tokenizer_at(tokenizer_file(TOKENIZER)).count


def questions_on(path: Path) -> list[tuple[str, str]]:
    """Each with its answer."""
    with pypdfium2.PdfDocument(path) as pdf:
        return [
            (question, folded(pdf[page - 1].get_textpage().get_text_range())[start:end])
            for question, page, start, end in json.loads((HERE / "questions.json").read_bytes())[path.name]
        ]


def hits(texts: list[str], questions: list[tuple[str, str]]) -> list[bool]:
    encoders, letters = running.Encoders(), list(map(folded, texts))
    likeness = encoders.embed([question for question, _ in questions]) @ encoders.embed(texts).T
    best = np.argsort(-likeness)[:, :RETRIEVED]
    return [any(answer in letters[at] for at in row) for row, (_, answer) in zip(best, questions, strict=True)]


def peer_markdown(path: Path) -> str:
    code = (
        "import sys, pymupdf4llm; open(sys.argv[2], 'w', encoding='utf-8').write(pymupdf4llm.to_markdown(sys.argv[1]))"
    )
    with tempfile.NamedTemporaryFile(suffix=".md") as file:
        subprocess.run([peer_python("pymupdf4llm"), "-c", code, path, file.name], check=True, capture_output=True)
        return Path(file.name).read_text("utf-8")


async def through_mcp(path: Path, questions: list[tuple[str, str]]) -> tuple[list[bool], int, float]:
    """The tokens are those of the tools' descriptions with the outline, and the mean of one search."""
    line = ["-m", "leanpage", "mcp", "--root", str(path.parent), "--mode", "fast", "--no-cache"]
    async with Client(StdioServerParameters(command=sys.executable, args=line)) as client:
        tools = (await client.list_tools()).model_dump_json(exclude_none=True)
        outline = (await client.call_tool("convert", {"path": path.name})).content[0].text
        calls = ({"path": path.name, "query": question} for question, _ in questions)
        found = [(await client.call_tool("search", call)).content[0].text for call in calls]
    answered = [answer in folded(text) for text, (_, answer) in zip(found, questions, strict=True)]
    return answered, count(tools) + count(outline), fmean(map(count, found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manuals", type=Path)
    parser.add_argument("--sizes", default="128,256")
    given, agent = parser.parse_args(), []
    print("| Manual | Questions | Tokens | leanpage | Without the heading path | pymupdf4llm and the splitter |")
    print("|---|---|---|---|---|---|")
    for path in sorted(given.manuals.glob("*.pdf")):
        questions, document, theirs = questions_on(path), leanpage.convert(path, mode="fast"), peer_markdown(path)
        for size in map(int, given.sizes.split(",")):
            chunks = document.to_chunks(chunk_tokens=size, tokenizer=TOKENIZER)
            splitter = RecursiveCharacterTextSplitter(chunk_size=size - 2, chunk_overlap=0, length_function=count)
            ways = (
                *([chunk[key] for chunk in chunks] for key in ("embedding_text", "text")),
                splitter.split_text(theirs),
            )
            recalls = " | ".join(f"{fmean(hits(texts, questions)):.3f}" for texts in ways)
            print(f"| {path.stem} | {len(questions)} | {size} | {recalls} |", flush=True)
        answered, start, search = asyncio.run(through_mcp(path, questions))
        whole = count(document.to_markdown())
        figures = f"{fmean(answered):.3f} | {whole:,} | {start:,} | {search:,.0f} | {(start + search) / whole:.3f}"
        agent.append(f"| {path.stem} | {figures} |")
    print("\n| Manual | Answered by one search | Its tokens | Tools and outline | A search | Share paid |")
    print("|---|---|---|---|---|---|", *agent, sep="\n")


if __name__ == "__main__":
    main()
