//! Files as people have them give the clean result, or a message that names the cause.

use std::fs;

use serde_json::{Value, json};
use unlower::Options;

use crate::support::*;
use crate::{DEVICE, gzip};

const MLIR: &str = "#place = loc(\"a b.py\":3:1)
module @m {
  func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.abs %x : tensor<2xf32> loc(#place)
    return %0 : tensor<2xf32> loc(#late)
  }
}
#late = loc(\"{\":4:1)
";
const FUNCTIONS: &str =
    "memref.global \"private\" @w : memref<2xi8>\nfunc.func private @f(i8)\nfunc.func @g() {\n  return\n}\n";
const HLO: &str = "HloModule m, is_scheduled=true

ENTRY main {
  x = f32[2] parameter(0)
  ROOT y = f32[2] abs(x)
}
";
const SHADER: &str = "struct Light { color: vec3f, at: vec3f }\n@group(0) @binding(0) var<uniform> light: Light;\n";
const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn coloured(text: &str) -> String {
    each_line(text, |line| format!("\x1B[38;5;81m{}\x1B(B\x1B[m\x1B[K", line.replace(' ', "\x1B[0m \x1B[1m")))
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn fenced(text: &str) -> String {
    format!("It fails like this:\n\n```text\n{text}```\nThanks!\n")
}

#[track_caller]
fn refusal(input: impl Into<Vec<u8>>) -> String {
    unlower::analyze_bytes(input, &Options::default()).unwrap_err().to_string()
}

#[track_caller]
fn command(input: &str, stdin: &[u8]) -> Value {
    serde_json::from_slice(&succeeded(run(UNLOWER, &[input, "--json"], stdin))).unwrap()
}

#[test]
fn pasted_ir_reads_like_the_clean_text() {
    for clean in [MLIR, FUNCTIONS, HLO] {
        let stamped = |stamp: &str| each_line(clean, |line| format!("{stamp} {line}"));
        let forms = [
            coloured(clean),
            fenced(clean),
            fenced(&coloured(clean)).replace("```", "~~~~").replace('\n', "\r\n"),
            format!("```\n{clean}"),
            format!("```js\nf(() => {{\n}});\n```\nand then\n```\n{clean}```"),
            clean.replace("  ", "\u{A0}\u{A0}").replace(" {", "\u{A0}{\u{200B}"),
            stamped("2026-03-01T09:15:02.1234567Z"),
            stamped("I0301 09:15:02.123456   77 dump.cc:12]"),
            stamped("2026-03-01 09:15:02.123456: I xla/dump.cc:12]"),
        ];
        for form in forms {
            let (got, want) = (command("-", form.as_bytes()), report(clean));
            assert_eq!([&got["nodes"], &got["limitations"]], [&want["nodes"], &want["limitations"]], "{form}");
        }
    }
}

#[test]
fn strings_keep_their_odd_characters() {
    let report = report("\u{A0}module attributes {a.b = \"\\\"\u{A0}\x1B[1m\"} {}");
    assert_eq!(report["nodes"][0]["attributes"]["a.b"]["value"], "\"\u{A0}\x1B[1m");
}

#[test]
fn other_output_around_ir_is_skipped_and_counted() {
    let before = "$ python model.py\nmodel.py:3: warning: x => y\n  func.func @quoted() {\n       ^~~~\n";
    let after = "Traceback (most recent call last):\n  File \"model.py\", line 3\n";
    for clean in [MLIR, FUNCTIONS, HLO] {
        for (text, skipped) in [(format!("{before}{clean}{after}"), 6), (format!("{clean}done.\n"), 1)] {
            let got = command("-", text.as_bytes());
            assert_eq!(got["nodes"], report(clean)["nodes"], "{text}");
            assert_eq!(
                got["limitations"],
                json!([format!("Lines around the module that are not IR were skipped: {skipped}.")])
            );
        }
    }
    let both = format!("INFO:root:lowered: {MLIR}compiling\nINFO:root:{HLO}");
    for (module, clean) in [MLIR, HLO].into_iter().enumerate() {
        let analysis = read(both.as_str(), &options(|options| options.module = module));
        assert_eq!(analysis.to_json()["nodes"], report(clean)["nodes"]);
    }
}

#[test]
fn damage_is_never_taken_for_other_output() {
    for (text, place) in [
        (MLIR.replace("module", "modle"), "line 2,"),
        (MLIR.replace("    return", "  }}\nreturn"), "line 7,"),
        (FUNCTIONS.replace("func.func @g", "fnc @g"), "line 3,"),
        (format!("%0 = arith.addi %y, %y : i8\n{FUNCTIONS}"), "line 1,"),
        (format!("$ run\n{}", MLIR.replace("abs %x", "abs %y")), "line 5,"),
        (fenced(&MLIR.replace("abs %x", "abs %y")), "line 7,"),
        (MLIR.replace("    return", "warning: slow\n    return"), "line 5,"),
    ] {
        let message = refusal(text.as_str());
        assert!(message.starts_with(place), "{text}\n{message}");
    }
}

#[test]
fn a_log_line_beside_a_module_is_not_an_op() {
    let lines =
        ["a.b c", "model.py:3: slow", "jax._src.dispatch - DEBUG - 5% done", "torch.Size([2, 3])", "jax.jit gave:"];
    for (clean, line) in [MLIR, FUNCTIONS].into_iter().flat_map(|clean| lines.map(|line| (clean, line))) {
        for text in [format!("{line}\n{clean}"), format!("{clean}{line}\n")] {
            let got = report(text.as_str());
            assert_eq!(got["nodes"], report(clean)["nodes"], "{text}");
            assert_eq!(got["limitations"], json!(["Lines around the module that are not IR were skipped: 1."]));
        }
    }
    for (op, others) in [("emitc.include <\"a.h\">", FUNCTIONS), ("acme.barrier", "%0 = arith.constant 1 : i8\n")] {
        assert_eq!(report(format!("{op}\n{others}"))["nodes"][1]["op"], op.split(' ').next().unwrap());
    }
}

#[test]
fn a_log_line_inside_a_module_is_named() {
    let log = format!("// -----// IR Dump After A (a) //----- //\n{}", MLIR.split_once('\n').unwrap().1);
    for (clean, next) in [(MLIR, "    return"), (HLO, "  ROOT"), (&log, "    return")] {
        for line in ["warning: slow", "model.py:3: slow", "[INFO] loaded", "Epoch 1 of 2"] {
            let message = refusal(clean.replace(next, &format!("{line}\n{next}")));
            assert!(message.starts_with("line 5,") && message.contains("such as a log line"), "{message}");
        }
    }
    let doubtful = report(MLIR.replace("    return", "a.b c\n    return"));
    assert_eq!(doubtful["limitations"][0], "Line 5 looks like other output, such as a log line, and is read as an op.");
    for damaged in [MLIR.replace("module", "modle"), MLIR.replace("return", "retrn"), "some words".into()] {
        assert!(!refusal(damaged).contains("log line"));
    }
}

#[test]
fn other_output_around_a_shader_is_skipped_and_counted() {
    let noise = "[vite] connected.\nmain.js:12 compiling the first of many shaders, which may take a while\n".repeat(3);
    let got = command("-", format!("{noise}\n{SHADER}done in 3 ms\n").as_bytes());
    assert_eq!([&got["structs"], &got["problems"]], [&command("-", SHADER.as_bytes())["structs"], &json!([])]);
    assert_eq!(got["limitations"], json!(["Lines around the shader that are not WGSL were skipped: 7."]));
    let wrong = command("-", format!("{noise}{}", SHADER.replace(": Light", ": Lite")).as_bytes());
    assert_eq!(wrong["problems"][0]["wgsl"]["line"], 8);
}

#[test]
fn damage_to_a_shader_is_never_taken_for_other_output() {
    let before = ["#include lights", "strct A { a: f32 }", "enabl f16;", "enable f16", "compute", "group(0)", "}"];
    let after = [
        "stru",
        "cons a = 1;   // b",
        "const a = 1",
        "@compute",
        "fn f() {\nlet a = 1;\nb c",
        "const a\nb c",
        "/* a\nb c",
    ];
    let texts =
        before.map(|line| format!("{line}\n{SHADER}")).into_iter().chain(after.map(|end| format!("{SHADER}{end}\n")));
    for text in texts {
        let got = command("-", text.as_bytes());
        assert!(got["problems"] != json!([]) && !got["limitations"].to_string().contains("skipped"), "{text}");
    }
}

#[test]
fn other_output_that_cannot_be_skipped_is_named_in_a_shader_and_a_script() {
    for (text, line) in [(SHADER.replace("\n@", "\nwarning: slow\n@"), 2), (format!("main.js:12 {SHADER}{SHADER}"), 1)]
    {
        let cause = format!("Line {line} has an error, and looks like other output, such as a log line.");
        assert_eq!(command("-", text.as_bytes())["limitations"], json!([cause]));
    }
    for (text, is_output) in [
        (format!("$ cat a.js\n{DEVICE}"), true),
        (format!("{DEVICE}all done\n"), true),
        (format!("{DEVICE}f(a b);"), false),
    ] {
        let error = unlower::analyze_webgpu_bytes(text).unwrap_err();
        assert_eq!((error.code(), error.to_string().contains("log line")), ("malformed_input", is_output), "{error}");
    }
    assert_eq!(unlower::analyze_webgpu_bytes("async def f():\n    await g()\n").unwrap_err().code(), "no_webgpu");
}

#[test]
fn a_log_keeps_a_dump_whose_header_is_untidy() {
    let header = |pass: &str| format!("// -----// IR Dump After {pass} (flag) //----- //\n");
    for first in [coloured(&header("A")), header("A").replace(' ', "\u{A0}")] {
        let report = report(format!("{first}module @a {{\n}}\n{}module @b {{\n}}\n", header("B")));
        assert_eq!([&report["modules"][0]["pass"], &report["modules"][1]["pass"]], ["A", "B"]);
    }
}

#[test]
fn each_block_of_ir_in_markdown_is_a_module() {
    let text = [fenced(MLIR), fenced("import jax\n"), fenced(HLO)].concat();
    let second = read(text, &options(|options| options.module = 1));
    assert_eq!((second.module_count(), &second.to_json()["nodes"]), (2, &report(HLO)["nodes"]));
    assert!(refusal(fenced(SHADER).repeat(2)).contains("it is Markdown"));
}

#[test]
fn shaders_and_scripts_read_however_they_were_saved_and_named() {
    let folder = tempfile::tempdir().unwrap();
    let script = format!("{DEVICE}device.createBuffer({{ size: 24, usage: 8 }});\n");
    for (clean, pointer, value) in [(SHADER, "/structs/0/size", 32), (script.as_str(), "/buffers/0/size", 24)] {
        let forms = [fenced(clean).into_bytes(), utf16(&fenced(clean)), coloured(clean).into(), gzip(&utf16(clean))];
        for (form, name) in forms.iter().zip(["modèle 一.mlir", "no extension", "a.txt", "a.gz"]) {
            let path = folder.path().join(name);
            fs::write(&path, form).unwrap();
            for report in [command(path.to_str().unwrap(), b""), command("-", form)] {
                assert_eq!(report.pointer(pointer), Some(&json!(value)), "{name}");
            }
        }
    }
}

#[test]
fn a_fence_in_a_comment_is_only_a_comment() {
    let script = format!("/*\n```wgsl\n{SHADER}```\n*/\n{DEVICE}");
    assert_eq!(command("-", script.as_bytes())["schema"], "unlower.webgpu/1");
}

#[test]
fn a_folder_lists_its_untidy_files() {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in [("1", utf16(MLIR)), ("2", gzip(HLO.as_bytes())), ("3", coloured(MLIR).into())] {
        fs::write(folder.path().join(name), content).unwrap();
    }
    for (module, clean) in [MLIR, HLO, MLIR].into_iter().enumerate() {
        let analysis = unlower::analyze(folder.path(), &options(|options| options.module = module)).unwrap();
        assert_eq!(analysis.to_json()["nodes"], report(clean)["nodes"]);
    }
    fs::write(folder.path().join("0"), POINTER).unwrap();
    let analysis = unlower::analyze(folder.path(), &Options::default()).unwrap();
    assert!(matches!(analysis.limitations(), [only] if only.contains("Git LFS pointers")));
}

#[test]
fn what_cannot_be_read_is_named() {
    assert!(refusal(utf16(POINTER)).contains("Git LFS"));
    assert!(refusal(MLIR.replace("loc(\"a", "\0")).starts_with("at byte 9 (0x9): the text has a NUL"));
    assert!(refusal(*b"\xFF\xFE\0\0m\0\0\0").contains("UTF-32"));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("main.js"), POINTER).unwrap();
    assert!(unlower::analyze(folder.path(), &Options::default()).unwrap_err().to_string().contains("Git LFS"));

    let fetch = "device.createBuffer({ size: (await (await fetch('main.js')).arrayBuffer()).byteLength, usage: 8 })";
    let page = format!("<script src=main.js></script><script type=module>{DEVICE}{fetch}</script>");
    fs::write(folder.path().join("index.html"), page).unwrap();
    let report = unlower::analyze_webgpu(folder.path()).unwrap().to_json();
    assert!(report["limitations"].to_string().contains("Git LFS"), "{}", report["limitations"]);
    assert_eq!(report.pointer("/buffers/0/size"), Some(&Value::Null));
}

/// The expected spellings are those that jaxlib 0.12.1 prints.
#[test]
fn constants_may_give_their_type_first() {
    let module = |constant: &str| format!("module attributes {{a.b = dense<{constant}>}} {{}}");
    for (typed, usual) in [
        ("tensor<2xi32> : [1 : i32, 2 : i32]", "dense<[1, 2]> : tensor<2xi32>"),
        ("tensor<2xf32> : 1.0 : f32", "dense<1.000000e+00> : tensor<2xf32>"),
        ("tensor<2xi1> : [true, false]", "dense<[true, false]> : tensor<2xi1>"),
        ("tensor<0xi32> : []", "dense<> : tensor<0xi32>"),
        (
            "tensor<2xcomplex<f32>> : [[1.0 : f32, 2.0 : f32], [3.0 : f32, 2.0 : f32]]",
            "dense<[(1.000000e+00,2.000000e+00), (3.000000e+00,2.000000e+00)]> : tensor<2xcomplex<f32>>",
        ),
    ] {
        assert_eq!(report(module(typed))["nodes"][0]["attributes"]["a.b"]["text"], usual);
    }
    let custom = "tensor<2x!my.element> : [1 : i32, 2 : i32]";
    assert_eq!(report(module(custom))["nodes"][0]["attributes"]["a.b"]["text"], format!("dense<{custom}>"));
    assert!(refusal(module("tensor<2xi32> : [1 : i8, 2 : i8]")).contains("not the type of the constant's elements"));
    assert!(refusal(module("tensor<2x2xi8> : [1 : i8, 2 : i8]")).contains("elements of shape [2]"));
}

#[test]
fn no_output_has_a_control_character_from_the_input() {
    let odd = "\x1B]0;title\x07\u{9B}2J\x7F\u{61C}\u{200F}\u{2028}\u{202E}\u{2066}";
    let mlir = format!("module @\"{odd}\" attributes {{a.b = #c.d<\"{odd}\">}} {{}} loc(\"{odd}\":1:1)");
    let script = format!("{DEVICE}device.createBuffer({{ label: `{odd}`, size: 4, usage: 8 }});");
    let for_both: [&[&str]; 3] = [&["-"], &["-", "--json"], &["export", "-", "--to", "rea", "-o", "-"]];
    let cases = for_both.into_iter().flat_map(|arguments| [(arguments, &mlir), (arguments, &script)]);
    let for_ir: [&[&str]; 4] =
        [&["print", "-"], &["query", "-", "--stack"], &["query", "-", "--json"], &["export", "-", "--to", "dot"]];
    let shader = format!("{SHADER}const a = b; // {odd}");
    let cases = cases.chain(for_both.map(|arguments| (arguments, &shader)));
    for (arguments, input) in cases.chain(for_ir.map(|arguments| (arguments, &mlir))) {
        let shown = String::from_utf8(succeeded(run(UNLOWER, arguments, input.as_bytes()))).unwrap();
        assert!(
            shown.chars().all(|character| character == '\n' || !character.is_control())
                && !shown.contains(['\u{61C}', '\u{200F}', '\u{2028}', '\u{202E}', '\u{2066}']),
            "{arguments:?}: {shown:?}"
        );
    }
    assert_eq!(command("-", mlir.as_bytes())["modules"][0]["name"], odd);
}

#[test]
fn a_page_in_utf16_finds_its_scripts() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.js"), utf16(&format!("{DEVICE}device.createBuffer({{ size: 24, usage: 8 }});")))
        .unwrap();
    fs::write(folder.path().join("a.html"), utf16("<script type=module src=a.js></script>")).unwrap();
    assert_eq!(unlower::analyze_webgpu(folder.path().join("a.html")).unwrap().to_json()["buffers"][0]["size"], 24);
}
