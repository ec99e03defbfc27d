//! Bad input gets an error that says where and why, and never a panic or a hang.

use std::fs;

use unlower::Options;

use crate::support::*;

#[track_caller]
fn check_error(input: impl Into<Vec<u8>>, part: &str) {
    let message = unlower::analyze_bytes(input, &Options::default()).expect_err(part).to_string();
    assert!(message.contains(part), "{message}");
}

fn exercise(input: Vec<u8>) -> bool {
    let Ok(analysis) = unlower::analyze_bytes(input, &options(|options| options.digests = true)) else { return false };
    analysis.write_json(std::io::sink()).and_then(|()| analysis.write_mlir(std::io::sink())).unwrap();
    !analysis.summary().is_empty()
}

#[test]
fn mistakes_in_text_are_named() {
    let in_function = |ops: &str| format!("func.func @f(%x: tensor<2xf32>) {{\n{ops}\n}}");
    let cases = [
        ("%0 = stablehlo.add %x, : tensor<2xf32>", "line 2, column 22: expected `:`, found `,`"),
        ("%0 = stablehlo.abs %x : tensor<2xf33>", "expected a type, found `f33`"),
        ("%0 = stablehlo.abs %x : tensor<3xf32>", "`%x` is used as tensor<3xf32>, but it is tensor<2xf32>"),
        ("%x = stablehlo.abs %x : tensor<2xf32>", "`%x` is defined twice"),
        ("%0:2 = stablehlo.abs %x : tensor<2xf32>", "has 1 results here, and 2 are named"),
        ("return %x#1 : tensor<2xf32>", "`%x` has no result 1"),
        ("cf.br ^nowhere", "the block `^nowhere` is not defined"),
        ("%0 = arith.constant dense<[1, 2]> : tensor<3xi8>", "elements of shape [2] do not make"),
        ("%0 = arith.constant dense<\"0x00zz\"> : tensor<2xi8>", "column 32: expected a hexadecimal digit"),
        ("%0 = arith.constant 256 : i8", "does not fit its type"),
        ("\"a.b\"() {k = 1, k = 2} : () -> ()", "`k` is given twice"),
        ("\"a.b\"() {k = #undefined} : () -> ()", "`#undefined` is not defined"),
        ("\"a.b\"(%x) : () -> ()", "1 operands, and 0 types"),
        ("\"a.b() : () -> ()", "no closing quote"),
    ];
    cases.into_iter().for_each(|(ops, message)| check_error(in_function(ops), message));
    check_error("module {\n", "the text ends inside a region of `builtin.module`");
}

#[test]
fn other_kinds_of_file_are_refused() {
    check_error("", "it is empty");
    check_error("// only a comment", "no op");
    check_error("Dear reader,", "expected an op");
    check_error("os.system(\"ls\")\n", "expected MLIR");
    check_error(*b"\x7FELF\x02\x01\x01\x00", "a program or a library with no MLIR bytecode");
    check_error("version https://git-lfs.github.com/spec/v1\n", "Git LFS");
    check_error(*b"\x1F\x8B\x08\x00 broken", "gzip");
    check_error(*b"ML\xEFR\x0Fx\x00", "at byte 4 (0x4): bytecode version 7 is newer");
}

#[test]
fn bytecode_that_is_cut_anywhere_is_refused() {
    let whole = fs::read(module("llvm24/tosa_quant.mlirbc")).unwrap();
    (4..whole.len()).for_each(|length| check_error(&whole[..length], "at byte "));
}

#[test]
fn nesting_is_limited() {
    let attribute = |text: String| format!("module attributes {{a.b = {text}}} {{}}");
    let chain = |first: &str, next: fn(usize) -> String| {
        format!("#a0 = {first}\n{}module {{}}", (1..5000).map(next).collect::<String>())
    };
    let deep = [
        attribute("[".repeat(100_000)),
        attribute("tuple<".repeat(100_000)),
        attribute(format!("dense<{}1{}> : tensor<1xi8>", "[".repeat(100_000), "]".repeat(100_000))),
        attribute(format!("affine_map<(d) -> (d{})>", " + d".repeat(100_000))),
        chain("1", |index| format!("#a{index} = [#a{}]\n", index - 1)),
        chain("loc(unknown)", |index| format!("#a{index} = loc(\"n\"(#a{}))\n", index - 1)),
        "module { ".repeat(100_000),
    ];
    deep.into_iter().for_each(|text| check_error(text, "over the limit on"));
    assert!(exercise(format!("{}{}", "module { ".repeat(500), "}".repeat(500)).into()));
    assert!(exercise(attribute("[".repeat(2000) + &"]".repeat(2000)).into()));
}

#[test]
fn what_is_shared_is_never_written_out() {
    let doubled = |index: usize| {
        format!(
            "#a{0} = [#a{index}, #a{index}]\n!t{0} = tuple<!t{index}, !t{index}>\n#l{0} = loc(fused[#l{index}, #l{index}])\n",
            index + 1
        )
    };
    let aliases: String = (0..200).map(doubled).collect();
    let text = format!(
        "#a0 = 1\n!t0 = i1\n#l0 = loc(\"f\":1:1)\n{aliases}%0 = \"a.b\"() {{k = #a200}} : () -> !t200 loc(#l200)"
    );
    let analysis = read(text, &Options::default());
    assert!(printed(&analysis).len() < 100_000);
    assert!(analysis.to_json().to_string().len() < 100_000);
}

#[test]
fn damaged_files_are_read_or_refused() {
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % below
    };
    let texts = ["control", "constants", "debug_info", "tosa_quant", "resources"]
        .map(|name| fs::read(module(&format!("llvm22/{name}.mlir"))).unwrap());
    let stored = texts.iter().map(|text| mlir_opt(22, &["--emit-bytecode"], text));
    let seeds: Vec<_> =
        stored.chain([example(), fs::read(module("llvm24/affine.mlirbc")).unwrap()]).chain(texts.clone()).collect();
    let (rounds, mut accepted) = (6000, 0);
    for seed in seeds.iter().cycle().take(rounds) {
        let (mut input, at) = (seed.clone(), random(seed.len()));
        match random(4) {
            0 => drop(input.drain(at..input.len().min(at + 1 + random(8)))),
            1 => input[at] = seed[random(seed.len())],
            _ => input[at] ^= 1 << random(8),
        }
        accepted += usize::from(exercise(input));
    }
    assert!((1..rounds).contains(&accepted), "{accepted}");
}
