"""usage: mcp_client.py UNLOWER FILE LARGE_FILE DAMAGED_FILE

Calls `unlower mcp` with the official MCP client, and checks the answers against the tool's schema and the command line.
"""

import asyncio
import json
import subprocess
import sys

import jsonschema
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

BINARY, FILE, LARGE, DAMAGED = sys.argv[1:]


async def check(session):
    (tool,) = (await session.list_tools()).tools
    tool = tool.model_dump(by_alias=True)
    assert tool["name"] == "analyze_mlir_artifact" and tool["title"]
    hints = [tool["annotations"][f"{hint}Hint"] for hint in ("readOnly", "destructive", "idempotent", "openWorld")]
    assert hints == [True, False, True, False]
    assert tool["inputSchema"]["additionalProperties"] is False
    for example in tool["inputSchema"]["examples"]:
        jsonschema.validate(example, tool["inputSchema"])

    async def call(**arguments):
        result = (await session.call_tool(tool["name"], arguments)).model_dump(by_alias=True, mode="json")
        answer = result["structuredContent"]
        assert json.loads(result["content"][0]["text"]) == answer
        assert result["isError"] == ("error" in answer)
        assert len(json.dumps(result, separators=(",", ":"))) <= 32_768
        jsonschema.validate(answer, tool["outputSchema"])
        return answer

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


async def main():
    server = StdioServerParameters(command=BINARY, args=["mcp"])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await check(session)
    print("all answers hold")


asyncio.run(main())
