//! Inputs that no producer writes.

use bytes::Bytes;
use unlower_ir::{Attribute, Builder, LocId, Module, OpId, TypeId};

use crate::{bytecode, print, text};

fn read(source: &str) -> Result<Module, String> {
    let read = text::read(&Bytes::copy_from_slice(source.as_bytes()), None);
    read.map(|(module, _)| module).map_err(|error| error.to_string())
}

fn printed(module: &Module) -> String {
    let mut text = Vec::new();
    print::write_module(module, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn a_list_of_narrow_integers_does_not_wrap() {
    let ops = [
        "%0 = llvm.shufflevector %v, %v [N] : vector<2xf32>",
        "%0 = llvm.getelementptr %p[N] : (!llvm.ptr) -> !llvm.ptr, f32",
    ];
    for op in ops {
        let with = |number| {
            let op = op.replace('N', number);
            read(&format!("func.func @f(%v: vector<2xf32>, %p: !llvm.ptr) {{\n{op}\nreturn\n}}"))
        };
        assert!(printed(&with("-1").unwrap()).contains("array<i32: -1>"));
        assert_eq!(with("4294967297").unwrap_err(), "the number does not fit in 32 bits");
    }
}

#[test]
fn only_a_boolean_reverses_a_window() {
    let reversed = |flag| {
        read(&format!(
            "func.func @f(%x: tensor<1x1x1xf32>) {{
              %0 = stablehlo.convolution(%x, %x) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], \
                window = {{reverse = [{flag}]}} {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} \
                : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
              return
            }}"
        ))
    };
    for (flag, value) in [("true", true), ("1", true), ("false", false), ("0", false)] {
        assert!(printed(&reversed(flag).unwrap()).contains(&format!("window_reversal = array<i1: {value}>")));
    }
    assert_eq!(reversed("2").unwrap_err(), "expected `true` or `false`, found `2`");
    assert!(reversed("ture").unwrap().limitations[0].contains("found `ture`"));
}

#[test]
fn a_tensor_of_strings_needs_its_elements() {
    let of_size = |size| read(&format!("\"a.b\"() {{v = dense<> : tensor<{size}x!a.string>}} : () -> ()"));
    assert!(printed(&of_size(0).unwrap()).contains("dense<> : tensor<0x!a.string>"));
    assert_eq!(of_size(2).unwrap_err(), "expected elements, found `>`");
}

#[test]
fn a_vhlo_dictionary_with_one_key_twice_has_no_meaning() {
    for (second_key, entries) in [("l", 2), ("k", 0)] {
        let [first, second] = ["k", second_key].map(|key| format!("#vhlo.string_v1<\"{key}\"> = #vhlo.bool_v1<true>"));
        let module = read(&format!("\"vhlo.a_v1\"() {{v = #vhlo.dict_v1<{{{first}, {second}}}>}} : () -> ()")).unwrap();
        assert_eq!(module.context.entries(module.attribute(OpId::new(1), "v").unwrap()).len(), entries);
        assert_eq!(module.limitations.is_empty(), entries > 0);
    }
}

/// So many doublings take about a megabyte when written out.
const DOUBLINGS: usize = 18;
const SHORT_TEXT: usize = 1 << 14;

#[test]
fn shared_parts_of_a_quantised_type_are_printed_once() {
    let aliases: String =
        (0..DOUBLINGS).map(|level| format!("!t{} = tuple<!t{level}, !t{level}>\n", level + 1)).collect();
    let module = read(&format!("!t0 = f32\n{aliases}%0 = \"a.b\"() : () -> !quant.any<i8:!t{DOUBLINGS}>")).unwrap();
    let text = printed(&module);
    assert!(text.len() < SHORT_TEXT);
    assert!(read(&text).is_ok());
}

#[test]
fn shared_parts_of_unnamed_slots_and_sparse_tensors_are_printed_once() {
    for is_sparse in [false, true] {
        let mut ir = Builder::default();
        let (name, unit) = (ir.context.symbol("a.b"), ir.context.attribute(Attribute::Unit));
        let op = ir.add_op(name, LocId::UNKNOWN);
        let doubled = (0..DOUBLINGS).fold(unit, |half, _| ir.context.array([half, half]));
        let sparse = ir.context.attribute(Attribute::Sparse { ty: TypeId::UNKNOWN, indices: unit, values: doubled });
        ir[op].properties = if is_sparse { ir.context.record([("v", sparse)]) } else { doubled };
        assert!(printed(&ir.finish()).len() < SHORT_TEXT);
    }
}

/// In the longest of their forms, which holds any number.
fn varints(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| [0].into_iter().chain((number as u64).to_le_bytes())).collect()
}

/// Bytecode of one op whose results have `count` blockwise types, which share a table of `scales` scales.
fn sharing_scales(count: usize, scales: usize) -> Bytes {
    let textual = [
        "loc(unknown)".to_owned(),
        format!("dense<1.0> : tensor<{scales}xf32>"),
        format!("dense<0> : tensor<{scales}xi8>"),
        "i8".to_owned(),
        "f32".to_owned(),
    ];
    let (mut entries, mut offsets) = (Vec::new(), varints(&[3, 2 + count, 0, textual.len() + count]));
    let binary = (0..count).map(|greatest| (varints(&[6, 1, 0, 1, 0, 2 * greatest, 0, 0, 1, 2]), 1));
    for (entry, is_binary) in textual.map(|text| ((text + "\0").into_bytes(), 0)).into_iter().chain(binary) {
        offsets.extend(varints(&[entry.len() << 1 | is_binary]));
        entries.extend(entry);
    }
    let strings = [varints(&[1, 6]), b"quant\0".to_vec()].concat();
    let result_types: Vec<usize> = (2..2 + count).collect();
    let ops = [varints(&[2, 0]), vec![2], varints(&[0, count]), varints(&result_types)].concat();
    // A table may not have more scales than the file has bytes, so the producer's name is long.
    let mut file = [bytecode::MAGIC, &varints(&[0]), &vec![b'x'; scales], b"\0"].concat();
    for (id, section) in (0..).zip([strings, varints(&[1, 0, 0, 1, 0]), entries, offsets, ops]) {
        file.extend([vec![id], varints(&[section.len()]), section].concat());
    }
    file.into()
}

#[test]
fn shared_scales_are_not_copied_without_bound() {
    let read = |file: Bytes| bytecode::read(&file, &bytecode::Container::read(&file).unwrap());
    assert_eq!(read(sharing_scales(4, 1 << 14)).unwrap().limitations, [""; 0]);
    let error = read(sharing_scales(40, 1 << 14)).unwrap_err().to_string();
    assert!(error.contains("scales of quantised types for each byte"), "{error}");
}
