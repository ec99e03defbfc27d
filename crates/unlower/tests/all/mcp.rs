//! The MCP server, called by the official Python client, and by hand where the order of messages matters.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::*;
use crate::webgpu::{app, tvm_library};

#[test]
fn a_real_client_gets_summaries_pages_and_errors() {
    let folder = tempfile::tempdir().unwrap();
    let [large, damaged] = ["large.mlir", "damaged.mlirbc"].map(|name| folder.path().join(name));
    let many_kinds: String = (0..4000).map(|index| format!("\"dialect{index}.op\"() : () -> ()\n")).collect();
    fs::write(&large, many_kinds).unwrap();
    fs::write(&damaged, &example()[..900]).unwrap();
    let library = folder.path().join("library.wasm");
    fs::write(&library, tvm_library()).unwrap();
    let example = in_repository("examples/transformer.mlirbc");
    let said = python("mcp_client.py", [UNLOWER.into(), example, large, damaged, app("compute.js"), library]);
    assert_eq!(lines(&said), ["all answers hold"]);
}

#[test]
fn all_tools_report_progress_stay_small_and_write_only_where_told() {
    let folder = tempfile::tempdir().unwrap();
    let said = python("mcp_rules.py", [UNLOWER.into(), in_repository(""), folder.path().to_owned()]);
    assert_eq!(lines(&said), ["all rules hold"]);
}

#[test]
fn a_slow_call_holds_up_neither_later_ones_nor_the_end() {
    let endless = "func.func @main(%x: f32) -> f32 {
        %true = arith.constant true
        %y = scf.while (%a = %x) : (f32) -> f32 {
          scf.condition(%true) %a : f32
        } do {
        ^bb0(%b: f32):
          scf.yield %b : f32
        }
        return %y : f32
      }";
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, endless).unwrap();
    let mut server = Command::new(UNLOWER).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        writeln!(input, "{message}").unwrap();
    };
    let mut receive = || serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap();
    let call = |id: u32, name: &str, arguments: Value| json!({"id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    send(json!({"id": 0, "method": "initialize", "params": client}));
    assert_eq!(receive()["id"], 0);
    send(json!({"method": "notifications/initialized"}));
    send(call(1, "diff_artifacts", json!({"a": file.path(), "b": file.path(), "run": true})));
    for id in [2, 3] {
        send(call(id, "analyze_mlir_artifact", json!({"path": file.path()})));
        let answer = receive();
        assert_eq!([&answer["id"], &answer["result"]["structuredContent"]["op_total"]], [id, 7], "{answer}");
        send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}}));
    }
    drop(input);
    assert!(server.wait().unwrap().success());
    assert!(output.next().is_none(), "the slow call was answered");
}
