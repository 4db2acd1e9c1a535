"""The official clients of OpenAI and Mistral, with nothing changed but the base URL."""

import base64
import json

import openai
import pydantic
import pytest
from invoicing import invoice
from making import Pdf, encoded
from mistralai.client import Mistral, errors
from mistralai.extra import response_format_from_pydantic_model
from PIL import Image
from scripted_server import ScriptedServer
from serving import data_url, file_part, image_part, numbered_pages, said, serving

import leanpage

pytestmark = pytest.mark.slow

INVOICE = invoice().data()


class Invoice(pydantic.BaseModel):
    invoice_number: str
    total: float
    iban: str | None


def strip(text):
    return encoded(Pdf((300, 60)).text(20, 35, text, 14, "Helvetica").image(150))


def test_openai_converts_files_and_pictures_whole_or_streamed():
    markdown = leanpage.convert(numbered_pages(3), mode="fast").to_markdown()
    with serving() as client:
        sdk = client.openai()
        assert "leanpage" in [model.id for model in sdk.models.list()] and sdk.models.retrieve("leanpage").owned_by
        whole = sdk.chat.completions.create(model="leanpage", messages=said(file_part(numbered_pages(3))))
        assert (whole.choices[0].message.content, whole.usage.total_tokens) == (markdown, 0)
        file = sdk.files.create(file=("survey.pdf", numbered_pages(3)), purpose="user_data")
        assert [listed.id for listed in sdk.files.list()] == [file.id]
        by_id = said({"type": "file", "file": {"file_id": file.id}})
        with sdk.chat.completions.stream(model="leanpage", messages=by_id) as stream:
            [choice] = stream.get_final_completion().choices
        assert (choice.message.content, choice.finish_reason) == (markdown, "stop")
        pictures = said(image_part(strip("Invoice number: B-1207")), image_part(strip("Total: 96.50")))
        read = sdk.chat.completions.create(model="leanpage-fast", messages=pictures).choices[0].message.content
        assert read.split() == ["Invoice", "number:", "B-1207", "Total:", "96.50"]
        both = sdk.chat.completions.parse(model="leanpage", messages=pictures, response_format=Invoice)
        assert both.choices[0].message.parsed == Invoice(invoice_number="B-1207", total=96.5, iban=None)
        assert both.leanpage["evidence"]["/total"]["page"] == 2


def test_openai_is_told_the_tokens_that_were_billed():
    with ScriptedServer(script=["A page."]) as upstream, serving(endpoint=upstream.url) as client:
        asked = {"model": "leanpage-full", "messages": said(file_part(INVOICE)), "stream": True}
        last = list(client.openai().chat.completions.create(**asked, stream_options={"include_usage": True}))[-1]
    assert (last.choices, (last.usage.prompt_tokens, last.usage.completion_tokens)) == ([], upstream.billed)


def test_openai_raises_its_own_errors(monkeypatch):
    monkeypatch.setenv("LEANPAGE_API_KEY", "sesame")
    with serving() as client:
        with pytest.raises(openai.AuthenticationError):
            client.openai().models.list()
        create = client.openai().with_options(api_key="sesame").chat.completions.create
        with pytest.raises(openai.NotFoundError) as raised:
            create(model="gpt-0", messages=said(file_part(INVOICE)))
        assert (raised.value.code, raised.value.param) == ("model_not_found", "model")
        for messages in ([], said(), said(file_part(b"%PDF-1.7 and no more")), said({"type": "file", "file": {}})):
            for stream in (False, True):
                with pytest.raises(openai.BadRequestError) as raised:
                    create(model="leanpage", messages=messages, stream=stream)
                assert raised.value.type == "invalid_request_error"


def test_mistral_uploads_reads_and_deletes(monkeypatch):
    monkeypatch.setenv("LEANPAGE_API_KEY", "sesame")
    with serving() as client, Mistral("sesame", server_url=client.url) as sdk:
        file = sdk.files.upload(file={"file_name": "survey.pdf", "content": numbered_pages(3)}, purpose="ocr")
        assert sdk.files.retrieve(file_id=file.id).size_bytes == len(sdk.files.download(file_id=file.id).read())
        assert (sdk.files.list().total, sdk.models.list().data[0].id) == (1, "leanpage")
        signed = {"type": "document_url", "document_url": sdk.files.get_signed_url(file_id=file.id).url}
        for document, pages in ((signed, [0, 2]), ({"type": "file", "file_id": file.id}, "0,2-2")):
            answer = sdk.ocr.process(model="mistral-ocr-latest", document=document, pages=pages)
            assert [page.index for page in answer.pages] == [0, 2] and answer.usage_info.pages_processed == 2
            assert "sheet 3" in answer.pages[1].markdown and answer.pages[0].dimensions.width == 1653
        chat = sdk.chat.complete(model="leanpage", messages=[{"role": "user", "content": [signed]}])
        assert "sheet 2" in chat.choices[0].message.content
        assert sdk.files.delete(file_id=file.id).deleted
        with pytest.raises(errors.MistralError, match="no such file"):
            sdk.ocr.process(model="mistral-ocr-latest", document=signed)
        with pytest.raises(errors.HTTPValidationError):
            sdk.ocr.process(model="mistral-ocr-latest", document=signed, pages="first")


def test_mistral_gets_figures_tables_blocks_and_annotations():
    photo = Image.radial_gradient("L").convert("RGB")
    document = {"type": "document_url", "document_url": data_url(invoice().picture(photo, 72, 500, 272, 650).data())}
    fields = response_format_from_pydantic_model(Invoice)
    with serving() as client, Mistral("none", server_url=client.url) as sdk:
        asked = {"model": "mistral-ocr-latest", "document": document}
        plain = sdk.ocr.process(**asked, image_limit=0).pages[0]
        answer = sdk.ocr.process(
            **asked,
            include_image_base64=True,
            table_format="html",
            confidence_scores_granularity="word",
            document_annotation_format=fields,
            bbox_annotation_format=fields,
        )
    assert "| Hammer | 2 |" in plain.markdown and plain.images == plain.tables == []
    [page] = answer.pages
    [image], table = page.images, page.tables[0]
    assert f"![{image.id}]({image.id})" in page.markdown and "[tbl-0.html](tbl-0.html)" in page.markdown
    assert (image.top_left_x, image.bottom_right_y) == pytest.approx((200, 1806), abs=4)
    assert base64.b64decode(image.image_base64.partition(",")[2]) and "<td>Hammer</td>" in table.content
    assert {"title", "text", "table", "image"} <= {block.type for block in page.blocks}
    words = page.confidence_scores.word_confidence_scores
    assert words and all(page.markdown[word.start_index :].startswith(word.text) for word in words)
    assert json.loads(answer.document_annotation) == {"invoice_number": "A-4711", "total": 238, "iban": None}
    assert json.loads(image.image_annotation) == dict.fromkeys(Invoice.model_fields)


def test_a_file_expires_when_openai_asks_and_the_responses_api_names_the_way_to_go():
    with serving() as client:
        sdk, soon = client.openai(), {"anchor": "created_at", "seconds": 3600}
        file = sdk.files.create(file=("a.pdf", INVOICE), purpose="user_data", expires_after=soon)
        assert file.expires_at - file.created_at == 3600
        with pytest.raises(openai.NotFoundError, match="/v1/chat/completions"):
            sdk.responses.create(model="leanpage", input="Read this.")


def test_blocks_come_unless_they_are_declined_as_with_mistral():
    with serving() as client:
        asked = {"model": "mistral-ocr-latest", "document": {"type": "document_url", "document_url": data_url(INVOICE)}}
        assert client.post("/v1/ocr", json=asked).json()["pages"][0]["blocks"]
        assert not client.post("/v1/ocr", json=asked | {"include_blocks": False}).json()["pages"][0].get("blocks")
