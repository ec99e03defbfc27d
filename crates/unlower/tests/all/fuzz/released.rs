//! What earlier releases stored. `tests/released/README.md` says what each file is.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Mutex;

use serde_json::json;
use tempfile::TempDir;
use unlower::Campaign;
use unlower_fuzz_core::{Description, Guidance, Machine, Rng, Setup, Source, Stage};

use super::*;

const COMPILER: &str = "onnxruntime==1.20.1";
const NOT_REDUCED: &str = "keeps no program that can be made smaller";

fn released(path: &str) -> PathBuf {
    in_repository("crates/unlower/tests/released/0.1").join(path)
}

fn json_in(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn copy_into(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_into(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// So that no test writes to the original.
fn copy_of(path: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    copy_into(&released(path), copy.path());
    copy
}

fn folder_of(campaign: &Path, finding: &Value) -> PathBuf {
    campaign.join("findings").join(finding["id"].as_str().unwrap())
}

/// A later release may add fields.
#[track_caller]
fn assert_holds(now: &Value, then: &Value) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(name, then)| assert_holds(&now[name], then));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then));
        }
        _ => assert_eq!(now, then),
    }
}

#[test]
fn a_campaign_opens_whole() {
    let (campaign, summary) = (copy_of("campaign"), json_in(&released("campaign.json")));
    assert_eq!((summary["tests"].as_u64(), findings(&summary).len()), (Some(60), 2));
    assert_holds(&Campaign::open(campaign.path()).unwrap().to_json(), &summary);

    // A page's data is compressed, so each file shows that it is read by the page that comes without it.
    let page = || succeeded(unlower("view -o -", &[&campaign.path()]).output().unwrap());
    let mut last = page();
    assert!(page() == last);
    for finding in findings(&summary) {
        for file in ["model.onnx", "finding.json"] {
            fs::remove_file(folder_of(campaign.path(), finding).join(file)).unwrap();
            assert!(std::mem::replace(&mut last, page()) != last, "{file}");
        }
    }
}

#[test]
fn a_campaign_replays_and_resumes() {
    let (campaign, before) = (copy_of("campaign"), json_in(&released("campaign.json")));
    for finding in findings(&before) {
        let mut replay =
            unlower(&format!("replay --json --target {COMPILER}"), &[&folder_of(campaign.path(), finding)]);
        let replay = json_of(&replay.output().unwrap(), &[3]);
        assert_eq!([&replay["outcome"], &replay["kind"]], [&json!("fails"), &finding["kind"]]);
    }

    let earlier_rows = rows(campaign.path());
    let mut resume = unlower(&format!("fuzz {COMPILER} --stage graph --tests 80 --json --out"), &[&campaign.path()]);
    let after = json_of(&resume.output().unwrap(), &[3]);
    assert_eq!([&after["tests"], &after["seed"]], [&json!(80), &before["seed"]]);
    assert!(rows(campaign.path()).starts_with(&earlier_rows));
    let ids = |summary: &Value| findings(summary).iter().map(|finding| finding["id"].clone()).collect::<Vec<_>>();
    assert!(ids(&after).starts_with(&ids(&before)));
}

#[test]
fn the_program_of_each_kind_of_finding_can_be_reduced_further() {
    let summary = json_in(&released("campaign.json"));
    let of_campaign = findings(&summary).iter().map(|finding| folder_of(&released("campaign"), finding));
    for finding in of_campaign.chain(["kernel-finding", "stablehlo-finding"].map(released)) {
        let out = tempfile::tempdir().unwrap();
        let output = unlower("reduce --json", &[&finding, &"--out", &out.path(), &"--", &"true"]).output().unwrap();
        let ops = json_in(&finding.join("finding.json"))["cause"]["ops"].as_array().unwrap().len();
        assert_eq!(json_of(&output, &[0])["ops_before"], ops);
        assert!(!String::from_utf8_lossy(&output.stderr).contains(NOT_REDUCED), "{finding:?}");
    }
}

#[test]
fn a_finding_whose_program_is_damaged_says_that_it_is_not_reduced() {
    let (finding, out) = (copy_of("stablehlo-finding"), tempfile::tempdir().unwrap());
    let mut program = json_in(&finding.path().join("program.bin"));
    program["nodes"][0]["inputs"] = json!([]);
    fs::write(finding.path().join("program.bin"), program.to_string()).unwrap();
    let output = unlower("reduce --json", &[&finding.path(), &"--out", &out.path(), &"--", &"true"]).output().unwrap();
    assert_eq!(json_of(&output, &[0])["listing"], json_in(&finding.path().join("finding.json"))["listing"]);
    assert!(String::from_utf8_lossy(&output.stderr).contains(NOT_REDUCED));
}

#[test]
fn what_a_later_release_stored_is_refused_and_left_alone() {
    const USER_VERSION: std::ops::Range<usize> = 60..64;
    let (campaign, finding) = (copy_of("campaign"), copy_of("kernel-finding"));
    let database = campaign.path().join("campaign.sqlite");
    let mut bytes = fs::read(&database).unwrap();
    assert_eq!(bytes[USER_VERSION], 1u32.to_be_bytes());
    bytes[USER_VERSION].copy_from_slice(&99u32.to_be_bytes());
    fs::write(&database, &bytes).unwrap();
    let refusal = |mut command: Command| json_of(&command.output().unwrap(), &[1])["error"]["message"].to_string();
    let opening = Campaign::open(campaign.path()).err().unwrap().to_string();
    for message in [opening, refusal(graph_campaign(campaign.path(), "--tests 80"))] {
        assert!(message.contains("has format 99, which needs a newer unlower"), "{message}");
    }
    assert!(fs::read(&database).unwrap() == bytes);

    fs::write(finding.path().join("finding.json"), json!({"schema": "unlower.finding/99"}).to_string()).unwrap();
    let message = refusal(unlower("replay --json", &[&finding.path()]));
    assert!(message.contains("unlower.finding/99") && message.contains("this unlower reads"), "{message}");
}

/// A machine whose libraries' own tests have no instances.
struct Harvests {
    nothing: tempfile::NamedTempFile,
    notes: Mutex<Vec<String>>,
}

impl Machine for Harvests {
    fn generated(&self, _script: &str) -> Result<PathBuf, String> {
        Ok(self.nothing.path().into())
    }

    fn harvests(&self) -> Vec<PathBuf> {
        files_in(&released("harvests"))
    }

    fn note(&self, text: &str) {
        self.notes.lock().unwrap().push(text.into());
    }
}

type SourceOf = fn(&Setup) -> Result<Option<Box<dyn Source>>, String>;

/// The ops of a format's first tests.
fn harvested(format: &str, source: SourceOf) -> BTreeSet<String> {
    let machine = &Harvests { nothing: tempfile::NamedTempFile::new().unwrap(), notes: Mutex::default() };
    let adapter = &Description { format: format.into(), ..Description::default() };
    let setup = Setup { stage: Stage::Load, adapter, machine, seeds: None, compiler_tests: None, is_unguided: false };
    let (source, guidance) = (source(&setup).unwrap().unwrap(), Guidance::default());
    assert_eq!(*machine.notes.lock().unwrap(), [""; 0]);
    let programs = (0..60).filter_map(|index| source.program(index, &mut Rng::with_seed(index), &guidance));
    programs.flat_map(|program| program.ops()).collect()
}

#[test]
fn each_harvested_call_becomes_a_test() {
    let (onnx, torch) = (harvested("onnx", unlower_fuzz_load::source), harvested("torch", unlower_fuzz_torch::source));
    assert!(["Clip", "Constant", "LeakyRelu", "Neg", "Transpose"].iter().all(|&op| onnx.contains(op)), "{onnx:?}");
    assert_eq!(Vec::from_iter(torch), ["__getitem__", "cat", "cumsum", "gelu", "leaky_relu", "sum"]);
}
