"""Pages that need a model, a scripted HunyuanOCR to read them, and the ledger that it is paid from."""

import os
import subprocess
import sys

from making import Pdf
from scripted_server import ScriptedServer
from typesetting import SIZE, displayed, put

from leanpage.options.home import data_folder
from leanpage.vlm.cost import open_ledger
from leanpage.vlm.profiles.choosing import built_in

HUNYUAN = built_in()["hunyuan-ocr"]
PRICES = {"price_input": "0.10", "price_output": "0.30 EUR"}
READ = r"A=\begin{pmatrix}1&7\\4&2\end{pmatrix}"
CHEAP = READ.replace("pmatrix", "bmatrix")


def matrix(first="1"):
    return ("A = ", ("matrix", [first, "7"], ["4", "2"]))


ONE = displayed(*matrix()).data()


def pages_of_matrices(count):
    pdf = Pdf()
    for number in range(count):
        put(pdf.prose(72, 200, size=SIZE), 260, 275, *matrix(str(number + 10)))
        pdf.page()
    return pdf.data()


def hunyuan(*script, kind="vllm", **more):
    def prompt_tokens(width, height):
        return HUNYUAN.image_tokens(width, height) + 20

    models = more.pop("models", {"ocr": "tencent/HunyuanOCR"} if kind == "vllm" else ["HunyuanOCR"])
    return ScriptedServer(kind, script or (f"$${READ}$$",), models=models, prompt_tokens=prompt_tokens, **more)


def attempts():
    ledger = open_ledger(data_folder())
    try:
        return list(ledger.attempts())
    finally:
        ledger.close()


def in_ledger():
    return sum(row.spend.input_tokens for row in attempts()), sum(row.spend.output_tokens for row in attempts())


def command(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, "-m", "leanpage", *arguments], capture_output=True, text=True, env=os.environ | variables
    )
    return done.returncode, done.stdout, done.stderr
