"""Each block of Python or TypeScript in the manual is part of a file in `examples`, and these run."""

import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from textwrap import indent

import pytest
from support import EXAMPLES, ROOT, compiled, run, saved_bookings

BOOKED = [("2026-12-01", -12.5, "Café Nord")]


def test_each_block_of_the_manual_is_part_of_an_example_that_a_test_names():
    tests = [*ROOT.glob("python/tests/*.py"), *ROOT.glob("crates/offhand/tests/**/*.rs"), *ROOT.glob("scripts/test*")]
    named = "".join(path.read_text() for path in tests)
    sources = [path for path in EXAMPLES.rglob("*") if path.suffix in (".py", ".ts", ".mts")]
    assert [path.name for path in sources if path.name not in named] == []

    examples = "".join(path.read_text() for path in sources)
    pages = [ROOT / "README.md", EXAMPLES / "README.md", *ROOT.glob("docs/*.md")]
    fence = re.compile(r"^```(?:python|ts|typescript)\n(.*?)^```", re.MULTILINE | re.DOTALL)
    blocks = [(page.name, block) for page in pages for block in fence.findall(page.read_text())]
    assert blocks
    for page, block in blocks:
        assert any(indent(block, " " * depth) in examples for depth in range(0, 10, 2)), f"{page}:\n{block}"


@pytest.mark.parametrize("name", ["book.py", "book_async.py", "book.mts"])
def test_homebank_saves_the_booking(homebank, name):
    run(homebank, *(compiled(homebank, name) if name.endswith("ts") else [sys.executable, name]))
    assert saved_bookings(homebank) == BOOKED


def test_the_tour(homebank):
    dialog, error, record = run(homebank, sys.executable, "tour.py").splitlines()
    assert (dialog, record) == ("Manage Payees", "Café Nord -12.50 €")
    assert error.startswith("safe ")
    assert saved_bookings(homebank) == BOOKED
    assert (homebank / "account.png").read_bytes().startswith(b"\x89PNG")


def test_the_example_of_a_test_passes(homebank):
    assert "1 passed" in run(homebank, "pytest", "--offhand-timeout=60000", "test_books.py")


def test_the_agent_passes_a_model_s_calls_on(tmp_path):
    """The model is a list of calls."""
    calls = [
        ("launch", {"app": "mousepad", "args": ["note.txt"]}),
        ("type", {"target": "textbox:", "text": "Dear Ada", "timeout": "60s"}),
        ("click", {"target": "No such button", "timeout": "100ms"}),
        ("menu", {"path": "File > Save", "timeout": "60s"}),
    ]
    requests = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            message = {"role": "assistant", "content": "Done"}
            if calls:
                name, arguments = calls.pop(0)
                message["tool_calls"] = [{"id": name, "function": {"name": name, "arguments": json.dumps(arguments)}}]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    (tmp_path / "note.txt").touch()
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        assert run(tmp_path, sys.executable, EXAMPLES / "agent/agent.py", url, "any", "Write to Ada") == "'Done'\n"
        server.shutdown()
    assert (tmp_path / "note.txt").read_text().rstrip() == "Dear Ada"
    assert (
        "target"
        in next(one for one in requests[0]["tools"] if one["function"]["name"] == "type")["function"]["parameters"][
            "properties"
        ]
    )
    assert requests[3]["messages"][-1]["content"].startswith("NOT_FOUND retry=safe")
