use std::collections::BTreeSet;

use serde_json::json;
use unlower_fuzz_core::{Expected, Experience, Guidance, Program};
use unlower_fuzz_graph::Graph;
use unlower_fuzz_splice::{OnnxLanguage, Splicer};

use crate::{Notes, adapter, graphs, guided, run_python, setup, splicer};

fn ops(graphs: &[Graph]) -> BTreeSet<String> {
    graphs.iter().flat_map(Graph::ops).collect()
}

/// Whether it says much: most elements have a tolerance far below the largest of them.
fn is_sharp(output: &Expected) -> bool {
    let sizes = output.array.numbers().map(f64::abs).filter(|size| size.is_finite());
    let most = 0.1 * sizes.fold(1.0, f64::max);
    2 * output.tolerances().filter(|&tolerance| tolerance <= most).count() >= output.array.count()
}

#[test]
fn onnx_accepts_every_model() {
    let folder = tempfile::tempdir().unwrap();
    for (index, graph) in graphs(&guided(), 2000, &Guidance::default()).iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.onnx")), graph.model().unwrap().bytes).unwrap();
    }
    run_python("check_models.py", folder.path());
}

#[test]
fn values_are_current_and_references_sharp() {
    let graphs = graphs(&guided(), 1500, &Guidance::default());
    for graph in &graphs {
        let mut again = graph.clone();
        assert_eq!(again.refresh(), Ok(()), "{graph}");
        assert_eq!(again.values, graph.values, "{graph}");
    }
    let sharp = graphs.iter().filter(|graph| graph.reference().unwrap().iter().all(is_sharp)).count();
    assert!(sharp > graphs.len() * 9 / 10, "only {sharp} are sharp");
}

#[test]
fn unguided_graphs_have_many_ops_and_no_patterns() {
    let graphs = graphs(&splicer(json!({"opset": 24, "passes": ["a"]}), true), 2500, &Guidance::default());
    assert!(ops(&graphs).len() >= 130, "{:?}", ops(&graphs));
    assert!(graphs.iter().all(|graph| graph.recipes.is_empty() && graph.settings.is_empty()));
    assert_eq!(graphs.iter().map(|graph| graph.version).collect::<BTreeSet<_>>(), (7..=24).collect());
}

#[test]
fn every_twist_succeeds_somewhere() {
    let graphs = graphs(&guided(), 1500, &Guidance::default());
    let recipes = graphs.iter().flat_map(|graph| &graph.recipes);
    let twists: BTreeSet<&String> = recipes.filter(|name| name.starts_with("twist: ")).collect();
    assert_eq!(twists.len(), 19, "{twists:?}");
}

#[test]
fn a_seed_fixes_the_graph() {
    let models = || graphs(&guided(), 200, &Guidance::default()).iter().map(Graph::keepsake).collect::<Vec<_>>();
    assert!(models() == models());
}

#[test]
fn only_the_given_ops_and_opsets_appear() {
    let allowed = ["Add", "Mul", "Relu", "MatMul", "Reshape", "Transpose", "Conv"];
    let adapter = adapter(json!({"opset": 18, "oldest_opset": 18}));
    let language = OnnxLanguage::new(&adapter).only(&allowed);
    let splicer = Splicer::new(Box::new(language), &setup(&adapter, &Notes::default())).unwrap();
    let graphs = graphs(&splicer, 400, &Guidance::default());
    assert_eq!(ops(&graphs), allowed.map(String::from).into());
    assert!(graphs.iter().all(|graph| graph.version == 18));
}

#[test]
fn other_domains_appear_only_if_the_adapter_takes_them() {
    let has_vendor_op = |abilities| {
        ops(&graphs(&splicer(abilities, false), 800, &Guidance::default())).iter().any(|op| op.contains('.'))
    };
    assert!(has_vendor_op(json!({"domains": ["com.microsoft"]})));
    assert!(!has_vendor_op(json!({})));
}

#[test]
fn seeds_avoid_dead_ops() {
    let (mut guidance, features) = (Guidance::default(), ["op:Add".to_owned()].into());
    for _ in 0..3 {
        guidance.learn(&Experience {
            recipes: &[],
            features: &features,
            passes: &[],
            has_passed: false,
            keepsake: None,
        });
    }
    let seeds_with_add = |guidance: &Guidance| {
        let graphs = graphs(&guided(), 1000, guidance);
        graphs.iter().filter(|graph| graph.recipes.is_empty() && graph.ops().contains(&"Add".into())).count()
    };
    assert!(seeds_with_add(&Guidance::default()) > 0);
    assert_eq!(seeds_with_add(&guidance), 0);
}

#[test]
fn settings_come_from_the_adapters_offer() {
    let splicer = splicer(json!({"passes": ["fold", "fuse"], "choices": {"level": ["1", "2"]}}), false);
    let (mut passes, mut levels, mut defaults) = (BTreeSet::new(), BTreeSet::new(), 0);
    for Graph { settings, .. } in graphs(&splicer, 200, &Guidance::default()) {
        let sequence = settings.get("passes").map(|passes| passes.as_array().unwrap());
        passes.extend(sequence.into_iter().flatten().map(|pass| pass.as_str().unwrap().to_owned()));
        levels.extend(settings.get("level").map(|level| level.as_str().unwrap().to_owned()));
        defaults += usize::from(settings.is_empty());
    }
    assert_eq!(Vec::from_iter(passes), ["fold", "fuse"]);
    assert_eq!(Vec::from_iter(levels), ["1", "2"]);
    assert!(defaults > 50);
}
