"""What the proxy benchmark serves, and the peer that it is compared with."""

import json
import re
import subprocess
import sys
import venv
from itertools import cycle
from pathlib import Path

from ces_mcp.cli.asking import call_tool
from ces_mcp.models.base import Json
from ces_mcp.registry.budget.fitting import compact
from ces_mcp.settings import Settings
from tests.support.generated import discovery

HERE = Path(__file__).parent
PEER_ENVIRONMENT = HERE.parent.parent / ".cache" / "peer"
MAX_TURNS = 100


def peer_python() -> Path:
    """Installs the peer in an environment of its own, so that neither side loads the other's packages."""
    python, lock, stamp = PEER_ENVIRONMENT / "bin/python", HERE / "peer.lock", PEER_ENVIRONMENT / "peer.lock"
    if not stamp.exists() or stamp.read_text() != lock.read_text():
        print("Installing the peer...", file=sys.stderr)
        venv.create(PEER_ENVIRONMENT, with_pip=True, clear=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", lock], check=True)
        stamp.write_text(lock.read_text())
    return python


def openapi_spec() -> Json:
    """Describes the one method, with Google's response schema."""
    schemas, wanted, queue = discovery("ces")["schemas"], {}, ["EvaluationResult"]
    while queue:
        text = json.dumps(schemas[name := queue.pop()])
        queue += set(re.findall(r'"\$ref": "(\w+)"', text)) - {name, *wanted}
        text = text.replace('"$ref": "', '"$ref": "#/components/schemas/').replace(', "type": "any"', "")
        wanted[name] = json.loads(text)
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/EvaluationResult"}}}
    method = {
        "operationId": "get_evaluation_result",
        "parameters": [{"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}],
        "responses": {"200": {"description": "The result", "content": content}},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "CES", "version": "v1beta"},
        "paths": {"/v1beta/{name}": {"get": method}},
        "components": {"schemas": wanted},
    }


def results_of(*sizes: int) -> list[Json]:
    """Grows a failed golden of the sample app to each size, by repeating its passing turn and its spans."""
    arguments = {"name": "stock-check", "fields": "lastCompletedResult"}
    sample = call_tool(Settings(demo=True), "get_evaluation", arguments)["lastCompletedResult"]
    passing, failing = sample["goldenResult"]["turnReplayResults"]

    def grown(size: int) -> Json:
        turns, spans, sources = [failing], [], cycle(sample["rootSpan"]["childSpans"])
        result = sample | {"goldenResult": {"turnReplayResults": turns}}
        result["rootSpan"] = sample["rootSpan"] | {"childSpans": spans}
        total = len(compact(result))
        while total < size:
            is_turn = len(turns) < MAX_TURNS and len(turns) <= len(spans)
            (turns if is_turn else spans).insert(0, part := passing if is_turn else next(sources))
            total += len(compact(part)) + 1
        return result

    return [grown(size) for size in sizes]
