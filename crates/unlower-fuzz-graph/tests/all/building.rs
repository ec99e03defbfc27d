//! Adding nodes, changing operator sets, and reading graphs back.

use unlower_fuzz_core::{Array, BF16, Dtype, Expected, F16, Program, Rng};
use unlower_fuzz_graph::onnx::{self, ONNX};
use unlower_fuzz_graph::{Graph, Node, ValueId, data};

use crate::input;

fn floats(shape: &[usize]) -> Array {
    data::random(&mut Rng::with_seed(1), Dtype::F32, shape)
}

fn op(name: &str) -> Node {
    Node::new(name, None::<ValueId>)
}

#[track_caller]
fn assert_refused(version: i64, mut node: Node, operands: &[Array], reason: &str) {
    let mut graph = Graph::new(&ONNX, version);
    node.inputs = operands.iter().map(|array| Some(graph.constant(array.clone()))).collect();
    assert_eq!(graph.push(node).unwrap_err(), reason);
    assert_eq!((graph.nodes.len(), graph.values.len()), (0, operands.len()));
}

#[test]
fn nodes_that_break_their_schema_are_refused() {
    let x = [floats(&[2])];
    assert_refused(13, op("Gelu"), &x, "Gelu: operator set 13 does not have it");
    assert_refused(13, op("Add"), &x, "Add: its input `B` is missing");
    assert_refused(13, op("Relu"), &[Array::list(&[1])], "Relu: its `X` cannot be int64 here");
    assert_refused(18, op("ReduceMax").with("axes", vec![0]), &x, "ReduceMax: it has no attribute \"axes\"");
    assert_refused(18, op("Elu").with("alpha", 1), &x, "Elu: its `alpha` is int, not float");
    assert_refused(12, op("Cast").with("to", 16), &x, "Cast: its `output` cannot be bfloat16 here");
}

#[test]
fn nodes_whose_results_are_left_open_are_refused() {
    let (list, x) = (Array::list, floats(&[2]));
    assert_refused(18, op("Div"), &[list(&[1]), list(&[0])], "Div: an element is undefined");
    assert_refused(18, op("Add"), &[list(&[i64::MAX]), list(&[1])], "Add: an integer overflows, or is rounded");
    assert_refused(18, op("ReduceMean"), &[list(&[1, 2])], "ReduceMean: an integer overflows, or is rounded");
    assert_refused(18, op("Gather"), &[x.clone(), list(&[2])], "Gather: an index is out of range");
    let twice = [x.clone(), list(&[1, -1]), x.clone()];
    assert_refused(18, op("ScatterElements"), &twice, "ScatterElements: an element is written twice");
    assert_refused(18, op("Clip"), &[x, floats(&[1])], "Clip: a scalar or a list has another rank");
    assert_refused(18, op("Cast").with("to", 3), &[Array::scalar(Dtype::F32, 300.0)], "Cast: an element is undefined");
    assert_refused(18, op("Relu"), &[Array::scalar(Dtype::F32, f64::NAN)], "Relu: it gives NaN");
    assert_refused(11, op("ArgMax"), &[list(&[3, 3])], "ArgMax: which of equal elements it names is left open");
}

#[test]
fn the_squares_of_halves_must_fit_in_each_group_that_is_normalised() {
    // 256 of these squares fit, and 384 do not.
    let halves = |shape: &[usize]| Array::from_numbers(F16, shape, |index| [14.0, -15.0, 13.0][index % 3]);
    let training = op("BatchNormalization").with("training_mode", 1).with_outputs(3);
    // Each with the sizes of its other operands, a shape whose groups fit, and one whose groups do not.
    let cases = [
        (op("LayerNormalization"), &[1][..], [4, 4, 256], [1, 1, 384]),
        (op("RMSNormalization").with("axis", 1), &[1], [8, 2, 128], [1, 3, 128]),
        (op("InstanceNormalization"), &[4, 4], [2, 4, 256], [1, 4, 384]),
        (op("GroupNormalization").with("num_groups", 2), &[4, 4], [2, 4, 128], [1, 4, 192]),
        (training, &[4; 4], [2, 4, 128], [3, 4, 128]),
        (op("LpNormalization").with("axis", 0), &[], [256, 2, 2], [384, 1, 1]),
        (op("LRN").with("size", 385), &[], [2, 256, 2], [1, 384, 1]),
        (op("ReduceL2"), &[], [1, 1, 256], [1, 3, 128]),
    ];
    let pushed = |mut node: Node, sizes: &[usize], shape: &[usize]| {
        let mut graph = Graph::new(&ONNX, 23);
        let others = sizes.iter().map(|&size| Array::from_numbers(F16, &[size], |_| 1.0));
        node.inputs = [halves(shape)].into_iter().chain(others).map(|array| Some(graph.input(array))).collect();
        graph.push(node).err()
    };
    for (node, sizes, fitting, overflowing) in cases {
        assert_eq!(pushed(node.clone(), sizes, &fitting), None);
        let refusal = format!("{}: its squares may overflow on the way", node.op);
        assert_eq!(pushed(node, sizes, &overflowing), Some(refusal));
    }
    assert_eq!(pushed(op("BatchNormalization"), &[4; 4], &[8, 4, 512]), None);
    assert_eq!(pushed(op("LRN").with("size", 3), &[], &[1, 512, 2]), None);
    assert_eq!(pushed(op("LpPool").with("kernel_shape", vec![3]), &[], &[1, 1, 512]), None);
    assert_eq!(pushed(op("GlobalLpPool"), &[], &[2, 2, 256]), None);
    assert_eq!(pushed(op("GlobalLpPool"), &[], &[1, 1, 384]).unwrap(), "GlobalLpPool: it gives infinity");
}

#[test]
fn a_narrow_norm_loosens_only_what_follows_from_it() {
    let mut graph = Graph::new(&ONNX, 18);
    let (x, scale) = (input(&mut graph, F16, &[8]), input(&mut graph, F16, &[8]));
    let norm = graph.add(Node::new("LayerNormalization", [x, scale])).unwrap();
    graph.outputs = [norm, x].map(|value| graph.add(Node::new("Neg", [value])).unwrap()).into();
    let [after, beside] = &graph.reference().unwrap()[..] else { unreachable!() };
    let largest = after.array.numbers().map(f64::abs).fold(0.0, f64::max);
    assert!(after.bounds.iter().all(|&bound| bound >= 0.03 * largest));
    assert_eq!(beside.bounds, [0.0; 8]);
}

#[test]
fn narrow_scales_may_be_combined_in_their_own_type_and_loosen_nothing_else() {
    let (byte, rng) = (Dtype::unsigned(8), &mut Rng::with_seed(0));
    let mut moved = 0;
    for dtype in [F16, BF16].repeat(40) {
        let mut graph = Graph::new(&ONNX, 21);
        let scales = [0.05, 0.02, 0.001].map(|size| data::between(rng, dtype, &[], size, 1.3 * size));
        let [a, b, y] = scales.each_ref().map(|scale| scale.number(0));
        let [a_scale, b_scale, y_scale] = scales.map(|scale| graph.constant(scale));
        let sums = Array::from_numbers(byte, &[128, 1], |index| index as f64);
        let (x, one) = (graph.input(sums), graph.constant(Array::from_numbers(byte, &[1, 1], |_| 1.0)));
        let zero = graph.constant(Array::scalar(byte, 0.0));
        let product = graph.add(Node::new("QLinearMatMul", [x, a_scale, zero, one, b_scale, zero, y_scale, zero]));
        graph.outputs = vec![product.unwrap(), graph.add(Node::new("Identity", [x])).unwrap()];

        let (reference, narrow) = (graph.reference().unwrap(), |number| Array::scalar(dtype, number).number(0));
        let scaled = |factor: f64| Array::from_numbers(byte, &[128, 1], |sum| (sum as f64 * factor).round_ties_even());
        for factor in [a * b / y, narrow(narrow(a * b) / y), narrow(a * narrow(b / y))] {
            let mismatch = Expected::mismatch(&reference, &[scaled(factor), graph.array(x).clone()]);
            assert!(mismatch.is_none(), "{mismatch:?}");
            moved += usize::from(scaled(factor) != reference[0].array);
        }
        assert!(Expected::mismatch(&reference[..1], &[scaled(1.1 * a * b / y)]).is_some());
        assert_eq!(reference[1].bounds, [0.0; 128]);
    }
    assert!(moved > 40, "{moved}");
}

#[test]
fn a_node_in_its_newest_form_goes_into_an_old_graph_and_back() {
    let mut graph = Graph::new(&ONNX, 9);
    let (x, axes) = (input(&mut graph, Dtype::F32, &[2, 3]), graph.constant(Array::list(&[-1])));
    graph.outputs = onnx::push_newest(&mut graph, Node::new("ReduceSum", [x, axes])).unwrap();
    assert!(graph.listing().contains("ReduceSum(v0, axes=[1]) : float32[2, 1]"));
    assert!(onnx::with_version(&graph, 18).unwrap().listing().contains("v2 = constant int64[1] {1}"));
    let refusal = onnx::push_newest(&mut graph, Node::new("Softmax", [x]).with("axis", 0)).unwrap_err();
    assert_eq!(refusal, "Softmax: operator set 9 cannot say the same");
}

#[test]
fn a_graph_comes_back_from_its_keepsake_and_its_model() {
    let mut graph = Graph::new(&ONNX, 21);
    let (x, high) = (input(&mut graph, Dtype::F32, &[3]), graph.constant(Array::scalar(Dtype::F32, 0.5)));
    let clipped = graph.add(Node::new("Clip", [Some(x), None, Some(high)])).unwrap();
    graph.outputs = vec![clipped, x, clipped, high];
    let keepsake = graph.keepsake().unwrap();
    assert_eq!(Graph::from_keepsake(&ONNX, &keepsake).unwrap().listing(), graph.listing());
    assert!(Graph::from_keepsake(&ONNX, &keepsake[1..]).is_none());

    let read = onnx::read(&graph.model().unwrap().bytes, &[graph.array(x).clone()], &mut Rng::with_seed(0)).unwrap();
    let outputs = |graph: &Graph| graph.outputs.iter().map(|&value| graph.array(value).clone()).collect::<Vec<_>>();
    assert_eq!(outputs(&read), outputs(&graph));
    assert_eq!(read.ops(), ["Clip", "Identity", "Identity", "Identity"]);
}

#[test]
fn a_large_model_is_read_at_a_smaller_scale() {
    let mut graph = Graph::new(&ONNX, 18);
    let zeros = |shape: &[usize]| Array::from_bits(Dtype::F32, shape, |_| 0);
    let (x, weights) = (graph.input(zeros(&[2, 768])), graph.constant(floats(&[768, 768])));
    let product = graph.push_known(Node::new("MatMul", [x, weights]), vec![zeros(&[2, 768])])[0];
    let unknown = graph.push_known(Node::new("RandomNormalLike", [product]), vec![zeros(&[2, 768])])[0];
    let heads = graph.constant(Array::list(&[2, 12, 64]));
    graph.outputs = graph.push(Node::new("Reshape", [unknown, heads])).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, graph.model().unwrap().bytes).unwrap();

    let parts = onnx::read_parts(file.path(), &mut Rng::with_seed(0)).unwrap().unwrap();
    assert_eq!(parts.ops(), ["MatMul", "Reshape"]);
    assert_eq!(parts.array(parts.outputs[0]).shape(), [2, 12, 8]);
    std::fs::write(&file, "module {}").unwrap();
    assert!(onnx::read_parts(file.path(), &mut Rng::with_seed(0)).unwrap().is_none());
}

#[test]
fn a_compiler_may_skip_the_rounding_of_a_narrowing_cast() {
    let mut graph = Graph::new(&ONNX, 18);
    let x = graph.input(Array::scalar(Dtype::F32, 1000.3));
    let narrow = graph.add(Node::new("Cast", [x]).with("to", 10)).unwrap();
    let wide = graph.add(Node::new("Cast", [narrow]).with("to", 1)).unwrap();
    graph.outputs = graph.push(Node::new("Sub", [wide, x])).unwrap();
    let is_allowed =
        |number| Expected::mismatch(&graph.reference().unwrap(), &[Array::scalar(Dtype::F32, number)]).is_none();
    assert!(is_allowed(0.2) && is_allowed(0.0) && !is_allowed(50.0));
}

#[test]
fn random_elements_are_mild_and_distinct() {
    let mut numbers: Vec<f64> = floats(&[900]).numbers().collect();
    numbers.sort_by(f64::total_cmp);
    assert!(numbers.windows(2).all(|pair| pair[0] < pair[1]));
    assert!(numbers.iter().all(|number| (0.099..=2.0).contains(&number.abs())));
    let bytes = data::between(&mut Rng::with_seed(0), Dtype::unsigned(8), &[64], -3.0, 2.0);
    assert_eq!(bytes.numbers().fold((9f64, 0f64), |(low, high), each| (low.min(each), high.max(each))), (0.0, 2.0));
}
