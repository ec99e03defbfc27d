//! The MCP server, called by the official Python client.

use std::fs;

use crate::support::*;

#[test]
fn a_real_client_gets_summaries_pages_and_errors() {
    let folder = tempfile::tempdir().unwrap();
    let [large, damaged] = ["large.mlir", "damaged.mlirbc"].map(|name| folder.path().join(name));
    let many_kinds: String = (0..4000).map(|index| format!("\"dialect{index}.op\"() : () -> ()\n")).collect();
    fs::write(&large, many_kinds).unwrap();
    fs::write(&damaged, &example()[..900]).unwrap();
    let said = python("mcp_client.py", [UNLOWER.into(), in_repository("examples/transformer.mlirbc"), large, damaged]);
    assert_eq!(lines(&said), ["all answers hold"]);
}
