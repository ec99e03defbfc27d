use std::path::Path;

use unlower_fuzz_core::{Description, Experience, Features, Fixed, Guidance, Model, Program, Rng, Setup};
use unlower_fuzz_load::{Argument, Instance, ordered};

use crate::{Files, programs, setup};

/// An operator and its one argument.
struct Sample(&'static str, i64);

fn listed(listing: String) -> Option<Box<dyn Program>> {
    let (model, reference) = (Model::default(), Ok(Vec::new()));
    Some(Box::new(Fixed { model, reference, ops: Vec::new(), features: Features::new(), listing }))
}

impl Instance for Sample {
    fn operator(&self) -> &str {
        self.0
    }

    fn arguments(&self) -> Vec<(String, Argument)> {
        vec![("axis".into(), Argument::Integer(self.1))]
    }

    fn program(&self) -> Option<Box<dyn Program>> {
        listed(format!("{} {}", self.0, self.1))
    }

    fn varied(&self, _: u64, _: &mut Rng) -> Option<Box<dyn Program>> {
        listed(format!("varied {}", self.0))
    }
}

fn samples() -> Vec<Box<dyn Instance>> {
    let sums = [2, 3, 4, -1, 50].map(|axis| Sample("ReduceSum", axis));
    sums.into_iter().chain([Sample("Concat", 0)]).map(|sample| Box::new(sample) as _).collect()
}

/// The originals among the first tests, and the variations.
fn order(compiler_tests: Option<&Path>, guidance: &Guidance) -> (Vec<String>, Vec<String>) {
    let source = ordered(samples(), &setup(&Description::default(), &Files::default(), compiler_tests)).unwrap();
    programs(&*source, 206, guidance).iter().map(|it| it.listing()).partition(|it| !it.starts_with("varied"))
}

fn concats(variations: &[String]) -> usize {
    variations.iter().filter(|listing| *listing == "varied Concat").count()
}

#[test]
fn each_instance_comes_once_and_new_classes_come_first() {
    let (originals, variations) = order(None, &Guidance::default());
    assert_eq!(originals, ["ReduceSum 2", "Concat 0", "ReduceSum -1", "ReduceSum 50", "ReduceSum 3", "ReduceSum 4"]);
    assert_eq!((concats(&variations), variations.len()), (100, 200));
}

#[test]
fn an_operator_that_the_compiler_tests_little_comes_first_and_more_often() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("frontend")).unwrap();
    std::fs::write(folder.path().join("frontend/test.py"), "def test_reduce_sum(): check('ReduceSum')\n".repeat(9))
        .unwrap();
    let (originals, variations) = order(Some(folder.path()), &Guidance::default());
    assert_eq!(originals[0], "Concat 0");
    assert!(concats(&variations) > 130);
}

#[test]
fn a_dead_operator_is_varied_less() {
    let (mut guidance, features) = (Guidance::default(), Features::from(["op:Concat".into()]));
    let failure = Experience { recipes: &[], features: &features, passes: &[], has_passed: false, keepsake: None };
    (0..9).for_each(|_| guidance.learn(&failure));
    assert!((1..70).contains(&concats(&order(None, &guidance).1)));
}

#[test]
fn the_unguided_order_depends_on_the_seed() {
    let (adapter, files) = (Description::default(), Files::default());
    let source = ordered(samples(), &Setup { is_unguided: true, ..setup(&adapter, &files, None) }).unwrap();
    let first = |seed| source.program(0, &mut Rng::with_seed(seed), &Guidance::default()).unwrap().listing();
    assert_eq!((0..99).map(first).collect::<Features>().len(), samples().len());
}

#[test]
fn a_missing_folder_of_tests_is_named() {
    let (adapter, files) = (Description::default(), Files::default());
    let error = ordered(samples(), &setup(&adapter, &files, Some(Path::new("no/such/folder")))).err().unwrap();
    assert!(error.starts_with("cannot read the compiler's tests at \"no/such/folder\""), "{error}");
}
