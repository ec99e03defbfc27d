//! XLA HLO: text against protos, and both against what XLA itself reads and writes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use unlower::Options;

use crate::support::*;

const WRITTEN: [&str; 3] = ["arithmetic", "devices", "shorthand"];
/// Text has these from the compiler's options, which are no part of a proto; and it lacks the devices.
const IN_ONE_FORMAT: [&str; 6] = [
    "allow_spmd_sharding_propagation_to_output",
    "allow_spmd_sharding_propagation_to_parameters",
    "num_partitions",
    "device_assignment",
    "spmd_output_sharding",
    "spmd_parameters_shardings",
];

/// XLA's text and proto of the written modules and of some JAX programs.
static BY_XLA: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hlo-by-xla");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    let written = WRITTEN.map(|name| module(&format!("hlo/{name}.hlo")));
    python("hlo_tool.py", [&folder].into_iter().chain(&written));
    folder
});

fn by_xla(file: &str) -> Vec<u8> {
    fs::read(BY_XLA.join(file)).unwrap()
}

fn written(name: &str) -> Vec<u8> {
    fs::read(module(&format!("hlo/{name}.hlo"))).unwrap()
}

fn nodes(report: &Value) -> &[Value] {
    report["nodes"].as_array().unwrap()
}

#[track_caller]
fn named<'a>(report: &'a Value, name: &str) -> &'a Value {
    nodes(report).iter().find(|node| node["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

/// The plain value of each attribute.
fn values(node: &Value) -> Value {
    node["attributes"].as_object().unwrap().iter().map(|(name, entry)| (name.clone(), entry["value"].clone())).collect()
}

/// A location with its parts in place of their numbers.
fn whole_location(report: &Value, index: &Value) -> Value {
    let mut location = report["locations"][index.as_u64().unwrap() as usize].clone();
    for part in ["child", "callee", "caller"] {
        if let Some(index) = location.get_mut(part) {
            *index = whole_location(report, index);
        }
    }
    location
}

/// All that is known of each node, by its parent's name and its own, since the formats differ in order.
fn by_name(input: Vec<u8>) -> BTreeMap<String, Value> {
    let report = read(input, &options(|options| (options.digests, options.brief) = (true, true))).to_json();
    let notes = report["limitations"].as_array().unwrap();
    assert!(notes.iter().all(|note| note.as_str().unwrap().contains("name is taken")), "{notes:?}");
    let maker = |id| &nodes(&report).iter().find(|node| node["results"][0]["id"] == id).unwrap()["name"];
    let describe = |node: &Value| {
        let mut attributes = node["attributes"].clone();
        attributes.as_object_mut().unwrap().retain(|name, _| !IN_ONE_FORMAT.contains(&name.as_str()));
        // XLA sorts the keys of JSON as it prints.
        attributes.get_mut("backend_config").map(|config| config["text"].take());
        let operands: Vec<_> = node["operands"].as_array().unwrap().iter().cloned().map(maker).collect();
        let parent = node["parent"]["node"].as_u64().map(|parent| &report["nodes"][parent as usize]);
        let scope = parent.filter(|parent| parent["op"] == "hlo.computation").map(|parent| &parent["name"]);
        let location = whole_location(&report, &node["location"]);
        let ty = &node["results"][0]["type"];
        let facts =
            json!({"op": node["op"], "type": ty, "operands": operands, "attributes": attributes, "location": location});
        (format!("{}/{}", json!(scope), node["name"]), facts)
    };
    nodes(&report).iter().map(describe).collect()
}

#[track_caller]
fn assert_same_nodes(what: &Path, got: &BTreeMap<String, Value>, want: &BTreeMap<String, Value>) {
    assert_eq!(Vec::from_iter(got.keys()), Vec::from_iter(want.keys()), "{what:?}");
    for (name, node) in got {
        assert!(*node == want[name], "{what:?}, {name}:\n got {node}\nwant {}", want[name]);
    }
}

#[track_caller]
fn check_error(input: impl Into<Vec<u8>>, part: &str) {
    let message = unlower::analyze_bytes(input, &Options::default()).expect_err(part).to_string();
    assert!(message.contains(part), "{message}");
}

/// A protobuf field that has a length.
fn field(number: u32, parts: &[&[u8]]) -> Vec<u8> {
    let (contents, mut bytes) = (parts.concat(), Vec::new());
    for mut value in [(number << 3 | 2) as usize, contents.len()] {
        while value >= 0x80 {
            bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        bytes.push(value as u8);
    }
    [bytes, contents].concat()
}

/// A module of one instruction, `x`, with these further fields.
fn tiny_proto(opcode: &str, fields: &[&[u8]]) -> Vec<u8> {
    let instruction = field(2, &[&field(1, &[b"x"]), &field(2, &[opcode.as_bytes()]), &fields.concat()]);
    [field(1, &[b"m"]), field(3, &[&field(1, &[b"main"]), &instruction])].concat()
}

/// The fields of the shape `f32[2]`.
const TWO_FLOATS: &[u8] = b"\x10\x0B\x18\x02";

#[test]
fn text_and_proto_of_one_module_agree() {
    let protos: Vec<_> = files_in(&BY_XLA).into_iter().filter(|path| path.extension().unwrap() == "pb").collect();
    assert_eq!(protos.len(), 9);
    for proto in protos {
        let [from_proto, from_text] =
            [&proto, &proto.with_extension("hlo")].map(|path| by_name(fs::read(path).unwrap()));
        assert_same_nodes(&proto, &from_proto, &from_text);
    }
}

#[test]
fn written_text_has_the_names_shapes_and_constants_that_xla_gives_it() {
    for name in WRITTEN {
        let [ours, theirs] = [written(name), by_xla(&format!("{name}.pb"))].map(|input| {
            let mut nodes = by_name(input);
            // XLA adds defaults, and respells the rest.
            for node in nodes.values_mut() {
                node["attributes"]
                    .as_object_mut()
                    .unwrap()
                    .retain(|name, _| ["value", "root", "entry", "index"].contains(&name.as_str()));
            }
            nodes
        });
        assert_same_nodes(Path::new(name), &ours, &theirs);
    }
}

#[test]
fn attributes_of_arithmetic_are_structured() {
    let report = report(written("arithmetic"));
    let value = |node: &str, attribute: &str| values(named(&report, node))[attribute].clone();
    let window = json!({"size": [3, 2], "stride": [2, 1], "pad": [[1, 1], [0, -1]], "lhs_dilate": [2, 1], "rhs_dilate": [1, 1], "rhs_reversal": [1, 0]});
    assert_eq!(value("conv", "window"), window);
    let labels = value("conv", "dim_labels");
    assert_eq!(
        [&labels["input_spatial_dimensions"], &labels["kernel_output_feature_dimension"]],
        [&json!([1, 2]), &json!(3)]
    );
    assert_eq!(value("part", "slice"), json!({"start": [0, 1], "limit": [4, 4], "stride": [2, 1]}));
    assert_eq!(value("padded", "padding"), json!({"low": [1, -1], "high": [0, 2], "interior": [1, 0]}));
    assert_eq!(value("normal", "epsilon"), json!(1e-5));
    assert_eq!(value("chosen", "branch_computations"), json!(["no", "yes"]));
    assert_eq!(value("loop", "backend_config"), json!({"known_trip_count": {"n": "0"}, "share": 0.5, "none": null}));
    assert_eq!(value("called", "frontend_attributes")["composite.attributes"], "{n = 1 : i32}");
    assert_eq!(
        value("foreign", "output_to_operand_aliasing"),
        json!([{"output_index": [], "operand": 0, "operand_index": []}])
    );
    assert_eq!(value("foreign", "control-predecessors"), json!(["called", "loop"]));
    assert_eq!(value("c.s32", "value"), json!([[1, 2, 3], [-4, 5, i32::MIN]]));
    assert_eq!(value("c.tuple", "value"), json!([1.0, [[1, 2], true]]));
    let bounded = &named(&report, "bounded")["results"][0];
    assert_eq!(
        [&bounded["type"], &bounded["shape"], &bounded["bounds"]],
        [&json!("f32[<=4,4]{1,0}"), &json!([null, 4]), &json!([4, null])]
    );
    assert_eq!(report["nodes"][named(&report, "called")["callee"].as_u64().unwrap() as usize]["name"], "no");
}

#[test]
fn gpu_and_tpu_attributes_are_structured() {
    let report = report(written("devices"));
    let value = |node: &str, attribute: &str| values(named(&report, node))[attribute].clone();
    let devices = json!({"reshape": [2, 2], "transpose": [1, 0]});
    assert_eq!(
        value("w", "sharding"),
        json!({"kind": "tiled", "tiles": [2, 1, 2], "devices": devices, "last_tile_dims": ["replicated"]})
    );
    let mesh = json!({"axes": [{"name": "a", "size": 4}, {"name": "b", "size": 2}]});
    assert_eq!(
        value("named", "sharding"),
        json!({"kind": "named", "mesh": mesh, "dimensions": [["a:(1)2"], ["?"]], "replicated_axes": ["b"]})
    );
    assert_eq!(value("both", "sharding")[0], json!({"kind": "maximal", "device": 1}));
    assert_eq!(value("sum-start", "replica_groups"), json!({"shape": [2, 2], "devices": devices}));
    assert_eq!(value("gathered", "replica_groups")["mesh"]["devices"], devices);
    assert_eq!(value("scattered", "replica_groups"), json!([[0, 1], [2, 3]]));
    assert_eq!(value("gemm", "backend_config"), json!({"alpha_real": 1, "epilogue": "DEFAULT"}));
    assert_eq!(value("devices", "input_output_alias")[0]["kind"], "may-alias");
    let tiled = &named(&report, "inner")["results"][0];
    assert_eq!([&tiled["type"], &tiled["dtype"]], ["bf16[8,128]{1,0:T(8,128)(2,1)S(1)}", "bf16"]);
}

#[test]
fn a_scheduled_proto_is_in_the_order_of_its_schedule() {
    let names = |input| nodes(&report(input)).iter().map(|node| node["name"].to_string()).collect::<Vec<_>>();
    let [from_proto, from_text] = [by_xla("devices.pb"), written("devices")].map(names);
    let entry = |names: &[String]| names[names.iter().position(|name| name == "\"main\"").unwrap()..].to_vec();
    assert_eq!(entry(&from_proto), entry(&from_text));
}

#[test]
fn metadata_of_both_ages_becomes_locations() {
    let new = report(written("devices"));
    let location = whole_location(&new, &named(&new, "squashed")["location"]);
    let [callee, caller] = ["callee", "caller"].map(|part| &location["child"][part]);
    assert_eq!([&location["name"], &callee["name"], &caller["name"]], ["step/dense/tanh", "dense", "step"]);
    assert_eq!(
        callee["child"],
        json!({"kind": "file", "file": "layers.py", "line": 5, "column": 11, "end_line": 6, "end_column": 2})
    );
    assert_eq!(caller["child"]["line"], 30);

    let old = report(written("arithmetic"));
    assert_eq!(named(&old, "x")["source"], json!({"file": "net.py", "line": 7, "column": 4}));
    assert_eq!(whole_location(&old, &named(&old, "x")["location"])["name"], "in['x']\n\"é\"");
    assert_eq!(values(named(&old, "x"))["metadata"], json!({"op_type": "Placeholder"}));

    let compiled = report(by_xla("vision-optimised.pb"));
    assert!(node(&compiled, "hlo.convolution")["source"]["file"].as_str().unwrap().ends_with("hlo_tool.py"));
}

#[test]
fn printed_modules_are_mlir() {
    for path in files_in(&BY_XLA) {
        mlir_opt(22, &[], &printed(&read(fs::read(path).unwrap(), &Options::default())));
    }
    let odd = read("a-b.1 = f32[9] constant({...})\nc = q7[2] future(a-b.1), how=<?>", &Options::default());
    assert!(String::from_utf8(mlir_opt(22, &[], &printed(&odd))).unwrap().contains("dense_resource"));
}

#[test]
fn fragments_are_read() {
    let loose = report("%y = f32[2] add(f32[2]{0} %a, %b)\nROOT %z = f32[] reduce(%y, %a), to_apply=%gone");
    assert_eq!(
        [&named(&loose, "a")["results"][0]["type"], &named(&loose, "b")["results"][0]["type"]],
        [&json!("f32[2]{0}"), &Value::Null]
    );
    assert_eq!(values(named(&loose, "b")), json!({"parameter_number": 1}));
    assert!(loose["limitations"].to_string().contains("`gone` is called, and is not in the text"));

    let inline = report(
        "f (x: f32[]) -> f32[] { x = f32[] parameter(0) y = f32[] map(x), to_apply={ p = f32[] parameter(0) } }",
    );
    assert_eq!(values(named(&inline, "f")), json!({"entry": true, "root": "y"}));
    assert_eq!(
        values(&inline["nodes"][named(&inline, "y")["callee"].as_u64().unwrap() as usize]),
        json!({"root": "p"})
    );

    let short = report("s = ((f32[2]), f32[1]) slice-start(f32[2] x), slice={[0:1]}\nd = f32[1] slice-done(s)");
    assert_eq!(values(node(&short, "hlo.async-start"))["slice"]["limit"], json!([1]));
    assert_eq!(values(node(&short, "hlo.async-done")), json!({"async_wrapped_opcode": "slice"}));
}

#[test]
fn values_that_a_file_leaves_out_are_absent() {
    let shape = field(3, &[TWO_FLOATS]);
    for input in
        ["x = f32[2] constant({...})".into(), tiny_proto("constant", &[&shape, &field(8, &[&field(1, &[TWO_FLOATS])])])]
    {
        let report = report(input);
        assert_eq!(values(named(&report, "x")), json!({"value": {"resource": "x", "shape": [2], "dtype": "f32"}}));
        assert_eq!(report["limitations"], json!(["The file leaves out the values of a constant."]));
    }
}

#[test]
fn what_is_unknown_costs_only_itself() {
    let text = report("x = f32[2] parameter(0)\ny = f3[2] frobnicate(x), level={1,2}, window={size=2 new=1}, index=3");
    assert_eq!(values(node(&text, "hlo.frobnicate")), json!({"level": [1, 2], "window": null, "index": 3}));
    assert_eq!(named(&text, "y")["attributes"]["window"]["text"], "{size=2 new=1}");
    let limitations = text["limitations"].to_string();
    assert!(
        ["`f3`", "`frobnicate`", "`level`", "`window`"].iter().all(|name| limitations.contains(name)),
        "{limitations}"
    );

    let module = tiny_proto("parameter", &[&field(3, &[TWO_FLOATS]), &field(500, &[b"new"])]);
    let wrapped = report([field(1, &[&module]), field(3, &[b"buffers"])].concat());
    assert_eq!(named(&wrapped, "x")["results"][0]["type"], "f32[2]");
    assert_eq!(
        wrapped["limitations"],
        json!(["Field 3 of `HloProto` was not read.", "Field 500 of `HloInstructionProto` was not read."])
    );
}

#[test]
fn mistakes_in_text_are_named() {
    let cases = [
        ("y = f32[2] add(x, z)", "line 4, column 19: no earlier instruction of this computation is called `z`"),
        ("x = f32[2] negate(x)", "already has an instruction `x`"),
        ("y = f32[2] add(x x)", "expected `)`, found `x`"),
        ("y = f32[2,-1] negate(x)", "expected a size"),
        ("y = f32[2]{1,0} negate(x)", "has 1 dimensions, and its layout has 2"),
        ("y = f32[999999999999] constant({1, 2})", "has 2 items, and its shape says 999999999999"),
        ("y = s4[] constant(8)", "expected a value of type s4, found `8`"),
        ("y = f32[2] negate(x#1)", "`x` has no element 1"),
        ("ROOT y = f32[2] negate(x) ROOT z = f32[2] negate(x)", "only one ROOT"),
        ("y = f32[2] negate(x), metadata={op_name=\"open}", "this string does not end"),
        ("} ENTRY other { y = f32[] parameter(0)", "only one ENTRY"),
        ("} main { y = f32[] parameter(0)", "already a computation `main`"),
        ("} /* other {", "found `/`"),
    ];
    for (line, message) in cases {
        check_error(format!("HloModule m\nENTRY main {{\nx = f32[2] parameter(0)\n{line}\n}}"), message);
    }
    check_error("HloModule m", "expected a computation, found the end of the text");
}

#[test]
fn mistakes_in_protos_are_named() {
    let shape = field(3, &[TWO_FLOATS]);
    check_error(tiny_proto("add", &[]), "`x` has no shape");
    check_error(
        tiny_proto("add", &[&shape, &field(36, &[b"\x07"])]),
        "no earlier instruction of this computation has the id 7",
    );
    check_error(tiny_proto("call", &[&shape, &field(38, &[b"\x07"])]), "calls computation 7, which the module lacks");
    let literal = field(8, &[&field(1, &[TWO_FLOATS]), &field(8, &[&[0; 12]])]);
    check_error(tiny_proto("constant", &[&shape, &literal]), "has 3 values, which do not fill its shape");
    let whole = by_xla("devices.pb");
    check_error(&whole[..whole.len() / 2], "at byte ");
}

#[test]
fn limits_are_refused_by_name() {
    let nesting = "over the limit on nesting";
    check_error(format!("x = {}f32[] parameter(0)", "(".repeat(100_000)), nesting);
    check_error(format!("x = f32[] {}", "negate(".repeat(100_000)), nesting);
    check_error(format!("x = f32[] parameter(0), sharding={}", "{".repeat(100_000)), nesting);
    check_error(format!("x = f32[{}1] parameter(0)", "1,".repeat(300)), "dimensions of a shape");
    check_error(format!("x = f32[] negate({})", "y".repeat(5000)), "bytes in the name");
    let doubling: String = (0..64).map(|index| format!("t{} = tuple(t{index}, t{index})\n", index + 1)).collect();
    check_error(format!("t0 = f32[] parameter(0)\n{doubling}"), "a shape that the text leaves out");
    let frames: String = (1..3000).map(|id| format!("{id} {{parent_frame_id={id}}}\n")).collect();
    check_error(format!("HloModule m\nStackFrames\n{frames}"), "frames in a call stack");

    let nested = (0..1000).fold(TWO_FLOATS.to_vec(), |inner, _| [&b"\x10\x0D"[..], &field(4, &[&inner])].concat());
    check_error(tiny_proto("parameter", &[&field(3, &[&nested])]), nesting);
    let mesh = field(2, &[&field(1, &[&field(1, &[&[b'a'; 10_000]])])]);
    let sharding = field(40, &[&field(14, &[&mesh, &field(4, &[]).repeat(10_000)])]);
    check_error(tiny_proto("parameter", &[&field(3, &[TWO_FLOATS]), &sharding]), "bytes of attribute text");
}

#[test]
fn damaged_files_are_read_or_refused() {
    for whole in [written("devices"), written("shorthand"), by_xla("arithmetic.pb"), by_xla("devices.pb")] {
        let damaged = |at: usize| {
            let mut bytes = whole.clone();
            bytes[at] = [0, 1, 0x7F, 0xFF, b'9', b'{', b'-'][at % 7];
            let Ok(analysis) = unlower::analyze_bytes(bytes, &Options::default()) else { return false };
            analysis.write_json(std::io::sink()).and_then(|()| analysis.write_mlir(std::io::sink())).is_ok()
        };
        let outcomes: Vec<bool> = (0..whole.len()).step_by(5).map(damaged).collect();
        assert!(outcomes.contains(&true) && outcomes.contains(&false));
    }
}
