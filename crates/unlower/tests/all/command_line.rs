//! The `unlower` command.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::*;

fn stdout(arguments: &[&str], input: &[u8]) -> String {
    String::from_utf8(succeeded(run(UNLOWER, arguments, input))).unwrap()
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let summary = stdout(&[in_repository("examples/transformer.mlirbc").to_str().unwrap()], b"");
    assert!(fs::read_to_string(in_repository("README.md")).unwrap().contains(&summary), "{summary}");
}

#[test]
fn a_mistyped_command_and_a_second_input_are_told_apart() {
    for (words, advice) in [(["veiw", "a"], "'view'"), ([UNLOWER, "a"], "two inputs")] {
        let output = run(UNLOWER, &words, b"");
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(advice),
            "{output:?}"
        );
    }
}

#[test]
fn a_flag_that_cannot_be_heeded_is_refused_by_every_command() {
    let app = fs::read(in_repository("examples/mlp/main.js")).unwrap();
    let refuses = |words: &str, input: &[u8], status: i32, reason: &str| {
        let output = run(UNLOWER, &words.split(' ').collect::<Vec<_>>(), input);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && said.contains(reason), "{words}: {said}");
    };
    for command in ["analyze -", "view - -o -", "query -", "print -", "export - --to dot", "export - --to html"] {
        refuses(&format!("{command} --module 1"), &app, 1, "an app has only module 0");
    }
    for command in ["capture app", "fuzz tvm", "reduce model.onnx", "export - --to npy"] {
        refuses(&format!("{command} --out -"), &example(), 2, "say where to write it");
    }
    refuses("export - --to dot --generation a", &example(), 2, "is for `rea`");
    refuses("export - --to html --partial", &app, 2, "are for the `onnx`");
    refuses("diff - --module 0", b"module {}\n// -----\nmodule {}", 2, "give a second input");
    refuses("fuzz tvm --jobs 0 --out unused", b"", 2, "`jobs` must be");
    refuses("capture app --time 0", b"", 2, "`time` must be");
}

#[test]
fn text_reads_the_same_however_it_was_saved() {
    let clean = format!("// caf\u{e9}\n{}", fs::read_to_string(module("llvm22/resources.mlir")).unwrap());
    let windows = clean.replace('\n', "\r\n");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    let marked = format!("\u{FEFF}{windows}");
    let without_input = |input: &[u8]| {
        let mut report: Value = serde_json::from_str(&stdout(&["-", "--json", "--digests"], input)).unwrap();
        report["input"].take();
        report
    };
    let saved = [
        marked.clone().into_bytes(),
        clean.trim_end().into(),
        clean.replace('\n', "\r").into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&windows, u16::to_le_bytes),
        gzip(&utf16(&marked, u16::to_le_bytes)),
    ];
    for (index, input) in saved.iter().enumerate() {
        assert_eq!(without_input(input), without_input(clean.as_bytes()), "form {index}");
    }
    assert_eq!(without_input(&gzip(&example())), without_input(&example()));
}

#[test]
fn a_large_file_is_mapped_and_reads_like_a_stream() {
    let text = format!("%0 = arith.constant dense<\"0x{}\"> : tensor<1200000xi8>", "00FF7F".repeat(400_000));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, mlir_opt(22, &["--emit-bytecode"], text.as_bytes())).unwrap();
    let digest = |report: String| {
        serde_json::from_str::<Value>(&report).unwrap()["nodes"][1]["attributes"]["value"]["sha256"].take()
    };
    let mapped = digest(stdout(&[file.path().to_str().unwrap(), "--json", "--digests"], b""));
    assert!(mapped.is_string());
    assert_eq!(mapped, digest(stdout(&["-", "--json", "--digests"], text.as_bytes())));
}

#[test]
fn sections_cover_the_file_and_list_its_names() {
    let sections: Value = serde_json::from_str(&stdout(&["-", "--sections", "--json"], &example())).unwrap();
    let number = |section: &Value, key: &str| section[key].as_u64().unwrap() as usize;
    let ends = sections["sections"]
        .as_array()
        .unwrap()
        .iter()
        .map(|section| number(section, "offset") + number(section, "size"));
    assert_eq!(ends.max(), Some(example().len()));
    let shown = stdout(&["-", "--sections"], &example());
    for expected in ["attribute and type offsets", "vhlo.dot_general_v2", "transformer.py"] {
        assert!(shown.contains(expected), "{shown}");
    }
}

#[test]
fn a_failure_is_status_one_and_with_json_also_an_error_record() {
    let output =
        run(UNLOWER, &["analyze-mlir-artifact", "-", "--json"], b"module {\n  %0 = arith.addi %x, %x : i32\n}");
    assert_eq!(output.status.code(), Some(1));
    let expected = "unlower: standard input: line 2, column 19: the value `%x` is not defined\n 2 |   %0 = arith.addi %x, %x : i32\n   |                   ^\n";
    assert_eq!(String::from_utf8_lossy(&output.stderr), expected);
    let record: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(record["error"]["details"], serde_json::json!({"line": 2, "column": 19}));
    assert_eq!(run(UNLOWER, &["-", "--module", "1"], b"module {}").status.code(), Some(1));
    assert_eq!(run(UNLOWER, &["-", "--no-such-flag"], b"").status.code(), Some(2));
}

#[test]
fn control_characters_from_the_input_do_not_reach_the_terminal() {
    let text = br#"module @"\1B[2J" { "a\1B.b"() : () -> () loc("\1B]0;x\07":1:1) }"#;
    let stored = mlir_opt(22, &["--emit-bytecode"], text);
    let broken = b"module { \x1B[31m }";
    for (arguments, input) in
        [(&["-"][..], &text[..]), (&["print", "-"], text), (&["-", "--sections"], &stored), (&["-"], broken)]
    {
        let output = run(UNLOWER, arguments, input);
        let shown = [output.stdout, output.stderr].concat();
        assert!(!shown.is_empty() && !shown.contains(&0x1B) && !shown.contains(&7), "{arguments:?}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(UNLOWER);
    let output = command
        .arg(in_repository("examples/transformer.mlirbc"))
        .arg("--json")
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
