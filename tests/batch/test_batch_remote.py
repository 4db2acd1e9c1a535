"""A real Ray cluster and a real S3 server, both on the loopback."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from batches import finish, is_gone, numbered, outputs, put, run, start
from making import Pdf
from paying import ONE, READ, hunyuan, in_ledger, pages_of_matrices
from ray_cluster import VARIABLES, running_cluster
from redis_server import eventually, free_port

from leanpage.vlm.engines import hub
from leanpage.vlm.engines.granite.model import GRANITE_DOCLING

pytestmark = pytest.mark.slow


def needs(module):
    return __import__(module) if os.environ.get("CI") else pytest.importorskip(module)


@pytest.fixture
def bucket(monkeypatch):
    """The command finds the server by the variables that S3's own tools read."""
    needs("s3fs"), needs("moto")
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    variables = {"ACCESS_KEY_ID": "testing", "SECRET_ACCESS_KEY": "testing", "DEFAULT_REGION": "us-east-1"}
    variables |= {"ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}", "EC2_METADATA_DISABLED": "true"}
    variables |= {"CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}
    for name, value in variables.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    bucket = boto3.session.Session().resource("s3").create_bucket(Bucket="papers")
    yield bucket
    bucket.objects.delete()
    server.stop()


def objects(bucket, prefix):
    found = (one for one in bucket.objects.filter(Prefix=prefix) if "/.leanpage/" not in one.key)
    return {one.key.removeprefix(prefix): one.get()["Body"].read() for one in found}


def test_a_bucket_is_read_written_and_resumed_from_another_machine(bucket):
    files = {"a b.PDF": numbered(2), "报告/no ending": numbered(1), "c.pdf": numbered(1), "d.pdf": numbered(1)}
    for name, data in (files | {"._a b.PDF": b"fork", "Thumbs.db": b"thumbs", "empty/": b""}).items():
        bucket.put_object(Key=f"in/{name}", Body=data)
    arguments = "s3://papers/in", "-o", "s3://papers/in/out"
    assert run(*arguments).status == 0
    first = objects(bucket, "in/out/")
    assert sorted(first) == ["a b.md", "c.md", "d.md", "leanpage-summary.csv", "报告/no ending.md"]
    assert first["c.md"] == b"Sheet 1 holds this sentence.\n"
    bucket.put_object(Key="in/c.pdf", Body=numbered(1, "Paper"))
    bucket.put_object(Key="in/out/d.md", Body=b"edited")
    again = run(*arguments, variables={"LEANPAGE_HOME": "elsewhere"})
    assert (again.status, again.files_read) == (0, ["c.pdf", "d.pdf"])
    last = objects(bucket, "in/out/")
    assert last.pop("leanpage-summary.csv") != first.pop("leanpage-summary.csv")
    assert last == first | {"c.md": b"Paper 1 holds this sentence.\n", "d.edited.md": b"edited"}


def test_fields_go_from_a_bucket_to_a_bucket_and_wrong_addresses_are_named(bucket):
    bucket.put_object(Key="in/a.pdf", Body=Pdf().text(72, 300, "Invoice number: A-7").data())
    options = "-o", "s3://papers/out", "--fields", "invoice_number", "--overlay"
    ran = run("s3://papers/in/", "s3://papers/missing.pdf", *options, command="extract")
    assert ran.status == 3 and "s3://papers/missing.pdf: cannot be read: no such file" in ran.messages
    written = objects(bucket, "out/")
    assert b'"s3://papers/in/a.pdf","A-7"' in written["fields.csv"] and "a_files/page-1-overlay.png" in written
    ran = run("s3://papers/in/a.pdf", "-o", "s3://misspelt/out")
    assert (ran.status, ran.read) == (1, []) and "s3://misspelt/out" in ran.messages


def test_a_cluster_that_is_not_there_is_refused_at_once():
    needs("ray")
    ran = run(put("a.pdf", ONE), "--ray", f"127.0.0.1:{free_port()}", variables=VARIABLES)
    assert ran.status == 1 and "no Ray cluster answers at 127.0.0.1" in ran.messages


def actors():
    """Of the clusters that this process started."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] if process.cmdline()[:1] and process.cmdline()[0].startswith("ray::Actor") else []
    return found


def test_a_cluster_holds_one_budget_and_survives_the_loss_of_a_node(bucket):
    """One test, since a cluster is slow to start."""
    needs("ray")
    for name, data in {"a.pdf": pages_of_matrices(24), "b.pdf": numbered(3)}.items():
        bucket.put_object(Key=f"in/{name}", Body=data)
    node_is_gone = threading.Event()

    def script(_):
        node_is_gone.wait(120)
        return f"$${READ}$$"

    with running_cluster() as cluster, hunyuan() as server:
        server.script = script
        options = "s3://papers/in", "--to", "md,json", "--endpoint", server.url, "--no-cache"
        on_ray = *options, "--ray", cluster.address
        process = start(*on_ray, "-o", "s3://papers/out", variables=VARIABLES)
        try:
            eventually(lambda: len(server.requests) == 8, 120)  # more than one actor may have waiting
            before = actors()
            cluster.remove_node()
            eventually(lambda: sum(map(is_gone, before)) == len(before) - 1 == 1)
        finally:
            node_is_gone.set()
            ran = finish(process)
        assert (ran.status, len(ran.read), len(server.requests)) == (0, 27, 24), ran.messages
        eventually(lambda: not actors())
        run(*options, "-o", "here")
        written = objects(bucket, "out/")
        assert b"s3://papers/in/a.pdf" in written.pop("leanpage-summary.csv")
        assert written == outputs("here")

        code = f"import leanpage; print(leanpage.convert('b.pdf', mode='fast', ray={cluster.address!r}).to_markdown())"
        put("b.pdf", numbered(3))
        assert b"Sheet 3" in subprocess.check_output([sys.executable, "-c", code], env=os.environ | VARIABLES)

        paid = sum(server.billed)
        assert run(*on_ray, "-o", "thrifty", "--budget-tokens", "3000", variables=VARIABLES).status == 3
        assert 0 < sum(server.billed) - paid <= 3000 and server.billed == in_ledger()

        if os.environ.get("CI") or hub.local_folder(GRANITE_DOCLING):
            ran = run(
                put("one.pdf", ONE), "-o", "embedded", "--to", "json", "--ray", cluster.address, variables=VARIABLES
            )
            usage = json.loads(Path("embedded/one.json").read_bytes())["usage"]
            assert ran.status == 0 and 0 < usage["input_tokens"] == in_ledger()[0] - server.billed[0]
