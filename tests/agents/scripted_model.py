"""A stand-in for a model, on the Anthropic, OpenAI and Gemini APIs. It checks no schemas and keeps no state.

It listens on a free port of loopback, and prints its URL. Each reply uses 1,000 input tokens and 50 output tokens.
"""

import itertools
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from scripts import steps
from steps import CallChorus, Read, Refuse, Replace, Say, Shell, Step, Write

Json = dict[str, Any]
NUMBERS = itertools.count(1)
PROMPT_HEADINGS = ("## How to work", "## The check failed", "## Your work was not handed in")
# It satisfies the requests that agents make on the side, for a title or a choice of model.
ASIDE = '{"complexity_reasoning":"x","complexity_score":1,"reasoning":"x","model_choice":"flash","next_speaker":"user"}'
DAILY_QUOTA = {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
}
REFUSALS: dict[tuple[str, str], tuple[int, Json]] = {
    ("anthropic", "rate"): (429, {"type": "rate_limit_error", "message": "This would exceed your rate limit."}),
    ("anthropic", "quota"): (400, {"type": "invalid_request_error", "message": "Your credit balance is too low."}),
    ("anthropic", "login"): (401, {"type": "authentication_error", "message": "invalid x-api-key"}),
    ("openai", "rate"): (429, {"type": "tokens", "code": "rate_limit_exceeded", "message": "Rate limit reached."}),
    ("openai", "quota"): (429, {"type": "insufficient_quota", "code": "insufficient_quota", "message": "No quota."}),
    ("openai", "login"): (401, {"type": "invalid_request_error", "code": "invalid_api_key", "message": "Wrong key."}),
    ("gemini", "rate"): (429, {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Resource has been exhausted."}),
    ("gemini", "quota"): (429, {"code": 429, "message": "You exceeded your quota.", "details": [DAILY_QUOTA]}),
    ("gemini", "login"): (400, {"code": 400, "status": "INVALID_ARGUMENT", "message": "API key not valid."}),
}


@dataclass
class Conversation:
    # The namespace of each tool on offer.
    tools: dict[str, str | None] = field(default_factory=dict)
    prompts: list[str] = field(default_factory=list)
    results_since_prompt: int = 0

    def hear(self, text: str) -> None:
        if any(heading in text for heading in PROMPT_HEADINGS):
            self.prompts.append(text)
            self.results_since_prompt = 0

    def fill(self, text: str) -> str:
        for name, pattern in (("@task", r"tasks ask (\S+)"), ("@lock", r"--claim-lock (\S+)")):
            text = text.replace(name, ["?", *re.findall(pattern, "".join(self.prompts))][-1])
        return text.replace("@prompts", str(len(self.prompts)))


@dataclass
class ToolCall:
    name: str
    arguments: Json


def read_anthropic(request: Json) -> Conversation:
    conversation = Conversation({tool["name"]: None for tool in request.get("tools", [])})
    # Claude Code loads its MCP tools by a search, which is no step of a script.
    searches = set()
    for message in request["messages"]:
        content = message["content"]
        for block in content if isinstance(content, list) else [{"type": "text", "text": content}]:
            if block.get("name") == "ToolSearch":
                searches.add(block["id"])
            elif block["type"] == "tool_result":
                conversation.results_since_prompt += block["tool_use_id"] not in searches
            elif block["type"] == "text":
                conversation.hear(block["text"])
    return conversation


def read_openai(request: Json) -> Conversation:
    conversation = Conversation()
    for tool in request.get("tools", []) + [tool for item in request["input"] for tool in item.get("tools", [])]:
        if tool["type"] == "namespace":
            conversation.tools.update({inner["name"]: tool["name"] for inner in tool["tools"]})
        else:
            conversation.tools[tool.get("name", tool["type"])] = None
    for item in request["input"]:
        conversation.results_since_prompt += item.get("type", "").endswith("call_output")
        if item.get("role") == "user":
            conversation.hear("".join(part.get("text", "") for part in item["content"]))
    return conversation


def read_gemini(request: Json) -> Conversation:
    functions = [function for tool in request.get("tools", []) for function in tool.get("functionDeclarations", [])]
    conversation = Conversation({function["name"]: None for function in functions})
    for part in [part for content in request.get("contents", []) for part in content["parts"]]:
        conversation.results_since_prompt += "functionResponse" in part
        conversation.hear(part.get("text", ""))
    return conversation


def call_for(step: Shell | Write | Read | Replace | CallChorus, conversation: Conversation) -> ToolCall:
    """The step, in the tools of whichever agent is asking."""
    tools = conversation.tools
    if isinstance(step, CallChorus):
        name = next((tool for tool in tools if tool.endswith(step.tool)), None)
        if name:
            return ToolCall(name, {key: conversation.fill(value) for key, value in step.arguments.items()})
        if "ToolSearch" in tools:
            return ToolCall("ToolSearch", {"query": f"select:mcp__chorus__chorus_{step.tool}", "max_results": 1})
        return call_for(Shell(f"echo there is no tool {step.tool}"), conversation)
    if isinstance(step, Read):
        return ToolCall("Read", {"file_path": step.path})
    if isinstance(step, Replace):
        edit = {"file_path": step.path, "old_string": step.old, "new_string": step.new, "replace_all": True}
        return ToolCall("Edit", edit)
    if isinstance(step, Write):
        for tool, path_key in (("Write", "file_path"), ("write_file", "file_path"), ("write", "filePath")):
            if tool in tools:
                return ToolCall(tool, {path_key: step.path, "content": step.content})
        return call_for(Shell(f"cat > {step.path} <<'EOF'\n{step.content}EOF"), conversation)
    command = conversation.fill(step.command)
    if "exec_command" in tools:
        return ToolCall("exec_command", {"cmd": command, "yield_time_ms": 30000})
    shell = next(tool for tool in ("Bash", "bash", "run_shell_command") if tool in tools)
    return ToolCall(shell, {"command": command, "description": "step"})


def anthropic_events(reply: str | ToolCall, model: str) -> list[Json]:
    number = next(NUMBERS)
    block: Json
    if isinstance(reply, str):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.name, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}, "tool_use"
    usage = {"input_tokens": 700, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 200}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    return [
        {"type": "message_start", "message": {**message, "stop_reason": None, "usage": {**usage, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}},
        {"type": "message_stop"},
    ]


def openai_events(reply: str | ToolCall, conversation: Conversation) -> list[Json]:
    number = next(NUMBERS)
    item: Json
    if isinstance(reply, str):
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}", "name": reply.name}
        item["arguments"] = json.dumps(reply.arguments)
        if namespace := conversation.tools[reply.name]:
            item["namespace"] = namespace
    usage = {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 200}, "output_tokens": 50}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": {**usage, "total_tokens": 1050}}},
    ]


def gemini_event(reply: str | ToolCall) -> Json:
    part = (
        {"text": reply} if isinstance(reply, str) else {"functionCall": {"name": reply.name, "args": reply.arguments}}
    )
    usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 200, "candidatesTokenCount": 50}
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {**usage, "totalTokenCount": 1050},
    }


def next_step(conversation: Conversation, api: str) -> Step:
    names = re.findall(r"SCRIPT=(\w+)", "".join(conversation.prompts))
    if not names:
        return Say(ASIDE)
    script = steps(names[0], conversation.prompts[-1], api)
    step = script[min(conversation.results_since_prompt, len(script) - 1)]
    return step if conversation.tools or isinstance(step, Refuse) else Say(ASIDE)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        """The tests read the runner's log instead."""

    def send(self, status: int, body: str, content_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body.encode())))
        self.send_header("retry-after", "1")
        self.end_headers()
        self.wfile.write(body.encode())

    def stream(self, events: list[Json]) -> None:
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        lines = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)]
        self.send(200, "".join(lines), "text/event-stream")

    def do_GET(self) -> None:
        self.send(404, "{}")

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count" in self.path.lower():
            return self.send(200, json.dumps({"input_tokens": 100, "totalTokens": 100}))
        api = "anthropic" if "/messages" in self.path else "openai" if "/responses" in self.path else "gemini"
        conversation = {"anthropic": read_anthropic, "openai": read_openai, "gemini": read_gemini}[api](request)
        step = next_step(conversation, api)
        if isinstance(step, Refuse):
            status, error = REFUSALS[api, step.reason]
            return self.send(status, json.dumps({"type": "error", "error": error}))
        reply = conversation.fill(step.text) if isinstance(step, Say) else call_for(step, conversation)
        if api == "anthropic":
            self.stream(anthropic_events(reply, request["model"]))
        elif api == "openai":
            self.stream(openai_events(reply, conversation))
        elif "stream" in self.path:
            self.stream([gemini_event(reply)])
        else:
            self.send(200, json.dumps(gemini_event(reply)))


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
