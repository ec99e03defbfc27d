"""usage: mcp_client.py UNLOWER FILE LARGE_FILE DAMAGED_FILE

Calls `unlower mcp` with the official MCP client, and checks the answers against the tool's schema and the command line.
"""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import safetensors.numpy
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

BINARY, FILE, LARGE, DAMAGED = sys.argv[1:]


async def caller(session, name):
    (tool,) = (tool.model_dump(by_alias=True) for tool in (await session.list_tools()).tools if tool.name == name)
    writes = name == "export_artifact"
    hints = [tool["annotations"][f"{hint}Hint"] for hint in ("readOnly", "destructive", "idempotent", "openWorld")]
    assert tool["title"] and hints == [not writes, writes, True, False]
    assert tool["inputSchema"]["additionalProperties"] is False
    for example in tool["inputSchema"]["examples"]:
        jsonschema.validate(example, tool["inputSchema"])

    async def call(**arguments):
        result = (await session.call_tool(name, arguments)).model_dump(by_alias=True, mode="json")
        answer = result["structuredContent"]
        assert json.loads(result["content"][0]["text"]) == answer
        assert result["isError"] == ("error" in answer)
        assert len(json.dumps(result, separators=(",", ":"))) <= 32_768
        jsonschema.validate(answer, tool["outputSchema"])
        return answer

    return call


async def check_analysis(call):
    report = json.loads(subprocess.check_output([BINARY, "analyze-mlir-artifact", FILE, "--json"]))
    jsonschema.validate(report, json.loads(subprocess.check_output([BINARY, "schema"])))
    summary = await call(path=FILE)
    assert "nodes" not in summary and summary == {key: report[key] for key in summary}

    nodes, offset = [], 0
    while offset is not None:
        page = await call(path=FILE, detail="nodes", offset=offset)
        nodes, offset = nodes + page["nodes"], page["next_offset"]
    assert [node.pop("id") for node in nodes] == list(range(report["op_total"]))
    # A page describes the larger constants instead of listing them.
    for node in nodes + report["nodes"]:
        for attribute in node["attributes"].values():
            if attribute["text"].endswith("…"):
                del attribute["value"]
    assert nodes == report["nodes"]

    large = await call(path=LARGE)
    assert large["omitted"]["op_counts"] + len(large["op_counts"]) > 3000

    damaged = (await call(path=DAMAGED))["error"]
    assert (damaged["code"], damaged["category"], damaged["retryable"]) == ("malformed_input", "invalid_input", False)
    assert damaged["details"]["offset"] > 0 and damaged["remediation"]["restart_required"] is False
    assert (await call(path=FILE + ".absent"))["error"]["code"] == "file_not_found"
    for wrong in ({}, {"path": FILE, "colour": 1}, {"path": FILE, "offset": 10**6}, {"path": "/dev/stdin"}):
        assert (await call(**wrong))["error"]["code"] == "invalid_arguments", wrong
    assert await call(path=FILE) == summary

    listed = await call(path=str(Path(LARGE).parent), detail="modules")
    assert [module["file"] for module in listed["modules"]] == [Path(DAMAGED).name]
    record = await call(path=FILE, evidence=True, generation="a")
    assert record["normalized_result"] == summary and record["schema_version"] == 2
    assert (await call(path=LARGE, evidence=True))["evidence_format"] == 2

    assert (await call(path=FILE, detail="operators"))["operators"] == report["operators"]
    assert await call(path=FILE, detail="costs") == report["costs"]


async def check_query(call):
    whole = json.loads(subprocess.check_output([BINARY, "query-graph", FILE, "--operator", "attention", "--json"]))
    nodes, offset = [], 0
    while offset is not None:
        page = await call(path=FILE, operator="attention", offset=offset)
        nodes, offset = nodes + page["nodes"], page["next_offset"]
    assert nodes == whole["nodes"] and len(page["nodes"]) < len(nodes)
    assert (await call(path=FILE, op="dot_general", limit=1, evidence=True))["operation"] == "query_graph"
    assert (await call(path=FILE, between=["%0"]))["error"]["code"] == "invalid_arguments"


async def check_diff(call):
    same = await call(a=FILE, b=FILE, run=True)
    assert same == json.loads(subprocess.check_output([BINARY, "diff-artifacts", FILE, FILE, "--run", "--json"]))
    assert same["same_structure"] and same["run"]["verdict"] == "equal"
    other = await call(a=FILE, b=LARGE)
    assert other["omitted"]["changes"] + len(other["changes"]) == sum(other["counts"].values()) > 4000
    assert (await call(a=FILE))["error"]["code"] == "invalid_arguments"


async def check_export(call):
    output = Path(LARGE).with_name("weights.safetensors")
    arguments = {"path": FILE, "to": "safetensors", "output": str(output)}
    written = await call(**arguments)
    assert (written["bytes"], written["tensors"]) == (output.stat().st_size, len(safetensors.numpy.load_file(output)))
    assert await call(**arguments, overwrite=True) == written
    for wrong in ({}, {"to": "gif"}, {"output": "/dev/stdout"}, {"path": LARGE, "output": LARGE, "overwrite": True}):
        assert (await call(**arguments | wrong))["error"]["code"] == "invalid_arguments", wrong


async def main():
    server = StdioServerParameters(command=BINARY, args=["mcp"])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await check_analysis(await caller(session, "analyze_mlir_artifact"))
        await check_query(await caller(session, "query_graph"))
        await check_diff(await caller(session, "diff_artifacts"))
        await check_export(await caller(session, "export_artifact"))
    print("all answers hold")


asyncio.run(main())
