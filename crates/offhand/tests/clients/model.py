"""A scripted stand-in for a model, on loopback, in the APIs of Anthropic, OpenAI and Google.

It answers the first request that offers offhand's tools with all of its calls at once, and any other with a word.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def anthropic_tools(request):
    prefix = "mcp__offhand__"
    return [tool["name"].removeprefix(prefix) for tool in request.get("tools", []) if tool["name"].startswith(prefix)]


def anthropic_events(calls):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "stand-in", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message}
    blocks = [
        (
            {"type": "tool_use", "id": f"call_{index}", "name": f"mcp__offhand__{name}", "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for index, (name, arguments) in enumerate(calls)
    ]
    word = ({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."})
    for index, (block, delta) in enumerate(blocks or [word]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def openai_tools(request):
    groups = [group for group in request.get("tools", []) if group.get("name") == "mcp__offhand"]
    return [tool["name"] for group in groups for tool in group["tools"]]


def openai_events(calls):
    yield {"type": "response.created", "response": {"id": "r"}}
    for index, (name, arguments) in enumerate(calls):
        call = {
            "call_id": f"call_{index}",
            "namespace": "mcp__offhand",
            "name": name,
            "arguments": json.dumps(arguments),
        }
        yield {"type": "response.output_item.done", "item": {"type": "function_call", **call}}
    if not calls:
        word = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        yield {"type": "response.output_item.done", "item": word}
    yield {"type": "response.completed", "response": {"id": "r"}}


def google_tools(request):
    prefix = "mcp_offhand_"
    names = [tool["name"] for group in request.get("tools", []) for tool in group.get("functionDeclarations", [])]
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def google_events(calls):
    # Gemini CLI tells its model of this argument. When it is false, the client sends the calls without waiting.
    parts = [
        {"functionCall": {"name": f"mcp_offhand_{name}", "args": {**arguments, "wait_for_previous": False}}}
        for name, arguments in calls
    ]
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts or [{"text": "Done."}]}, "finishReason": "STOP"}]
    }


APIS = {
    "/v1/messages": (anthropic_tools, anthropic_events),
    "/v1/responses": (openai_tools, openai_events),
    ":streamGenerateContent": (google_tools, google_events),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        api = next((api for end, api in APIS.items() if self.path.split("?")[0].endswith(end)), None)
        if not api:
            self.send_error(404)
            return
        tools_of, events = api
        request = json.loads(body)
        calls = self.server.answer(request, tools_of(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events(calls):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = calls
        # The names of offhand's tools, as the client has offered them, and the requests that have done so.
        self.tools = []
        self.requests = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request, tools):
        if not tools:
            return []
        self.tools = tools
        self.requests.append(request)
        return self.calls if len(self.requests) == 1 else []
