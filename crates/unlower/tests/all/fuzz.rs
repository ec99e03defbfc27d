//! Campaigns on real compilers.

mod faults;
mod released;
mod targets;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use crate::support::*;

fn test_python() -> PathBuf {
    in_repository("target/tools/python/bin/python")
}

/// Environments are kept from one run of the tests to the next.
fn unlower(words: &str, paths: &[&dyn AsRef<OsStr>]) -> Command {
    let mut command = Command::new(UNLOWER);
    command.args(words.split(' ')).args(paths).env("UNLOWER_CACHE", in_repository("target/tools/cache"));
    command.stdin(Stdio::null());
    command
}

#[track_caller]
fn json_of(output: &Output, statuses: &[i32]) -> Value {
    assert!(statuses.contains(&output.status.code().unwrap()), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn findings(summary: &Value) -> &[Value] {
    summary["findings"].as_array().unwrap()
}

fn reproducer(python: &Path, campaign: &Path, finding: &Value) -> Command {
    let mut command = Command::new(python);
    command.arg(campaign.join(finding["reproducer"].as_str().unwrap()));
    command
}

#[track_caller]
fn assert_reproduces(reproducer: &mut Command) {
    let output = reproducer.output().unwrap();
    assert!(output.status.code() == Some(1) && output.stdout.starts_with(b"BUG: "), "{reproducer:?}: {output:?}");
}

fn graph_campaign(out: &Path, flags: &str) -> Command {
    unlower(&format!("fuzz onnxruntime --stage graph --json {flags} --python"), &[&test_python(), &"--out", &out])
}

fn rows(campaign: &Path) -> Vec<u8> {
    python("campaign_tool.py", ["rows".as_ref(), campaign])
}

#[test]
fn kills_and_jobs_do_not_change_a_campaign() {
    let folder = tempfile::tempdir().unwrap();
    let [whole, killed] = ["whole", "killed"].map(|name| folder.path().join(name));
    let mut expected = json_of(&graph_campaign(&whole, "--tests 1500").output().unwrap(), &[3]);
    assert_eq!(expected["tests"], 1500);

    for (jobs, least) in [(1, 1), (3, 300)] {
        let mut child = graph_campaign(&killed, &format!("--tests 1400 --jobs {jobs}"));
        let mut child = child.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let tests =
            || unlower::Campaign::open(&killed).map_or(0, |campaign| campaign.to_json()["tests"].as_u64().unwrap());
        while tests() < least && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(tests() >= least);
    }
    let mut resumed = json_of(&graph_campaign(&killed, "--tests 1500 --jobs 2").output().unwrap(), &[3]);
    assert_same("rows", &lines(&rows(&killed)), &lines(&rows(&whole)));
    for summary in [&mut resumed, &mut expected] {
        summary["seconds"].take();
    }
    assert_eq!(resumed, expected);
    assert_eq!(files_in(&killed.join("findings")).len(), findings(&expected).len());

    let nightly =
        graph_campaign(&folder.path().join("nightly"), "--tests 1500").arg("--known").arg(&whole).output().unwrap();
    assert_eq!(json_of(&nightly, &[0])["known"], expected["failed"]);

    let refusal = json_of(&graph_campaign(&whole, "--seed 2").output().unwrap(), &[1]);
    assert!(refusal["error"]["message"].as_str().unwrap().contains("holds another campaign"));
}

#[test]
fn a_dask_cluster_that_loses_a_worker_gives_the_same_campaign() {
    let folder = tempfile::tempdir().unwrap();
    assert!(!python("dask_campaign.py", [Path::new(UNLOWER), &test_python(), folder.path()]).is_empty());
}

#[test]
fn a_real_mcp_client_runs_a_campaign() {
    let folder = tempfile::tempdir().unwrap();
    let said = python("campaign_tool.py", ["mcp".as_ref(), UNLOWER.as_ref(), folder.path()]);
    assert_eq!(lines(&said), ["all answers hold"]);
}

#[test]
fn harvested_calls_join_the_load_stage() {
    let folder = tempfile::tempdir().unwrap();
    let [model, cache] = ["model.onnx", "cache"].map(|name| folder.path().join(name));
    let campaign = |name: &str| {
        let out = folder.path().join(name);
        let mut command =
            unlower("fuzz onnxruntime --stage load --tests 600 --json --python", &[&test_python(), &"--out", &out]);
        json_of(&command.env("UNLOWER_CACHE", &cache).output().unwrap(), &[0, 3]);
        rows(&out)
    };
    let before = campaign("before");
    python("campaign_tool.py", ["model".as_ref(), model.as_path()]);
    let script = "import sys, numpy, onnxruntime
x, w = (numpy.ones(shape, 'float32') for shape in [(4, 6), (6, 6)])
onnxruntime.InferenceSession(sys.argv[1]).run(None, {'x': x, 'w': w})";
    let mut harvest = unlower("harvest --json --", &[&test_python(), &"-c", &script, &model]);
    let harvest =
        json_of(&harvest.env("UNLOWER_CACHE", &cache).env("ORT_DISABLE_TELEMETRY", "1").output().unwrap(), &[0]);
    assert!(harvest["new"].as_u64().unwrap() >= 7, "{harvest}");

    assert_ne!(campaign("after"), before);
}

#[test]
fn a_command_can_be_the_test_of_a_reduction() {
    let folder = tempfile::tempdir().unwrap();
    let [model, out] = ["model.onnx", "small"].map(|name| folder.path().join(name));
    python("campaign_tool.py", ["model".as_ref(), model.as_path()]);
    let tool = in_repository("crates/unlower/tests/python/campaign_tool.py");
    let arguments: [&dyn AsRef<OsStr>; 8] = [&model, &"--out", &out, &"--", &test_python(), &tool, &"uses_erf", &"{}"];
    let reduction = json_of(&unlower("reduce --json --match lower", &arguments).output().unwrap(), &[0]);
    assert_eq!(reduction["ops"], serde_json::json!(["Erf"]));
    assert!(out.join("model.onnx").exists() && out.join("input_0.npy").exists());
}

#[test]
fn a_missing_compiler_or_a_wrong_folder_is_no_finding() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("run");
    let refusal = |words: &str, out: &Path| {
        let output =
            unlower(&format!("fuzz {words} --json --python"), &[&test_python(), &"--out", &out]).output().unwrap();
        json_of(&output, &[1])["error"]["message"].as_str().unwrap().to_owned()
    };
    assert!(refusal("tvm", &out).contains("No module named 'tvm'"));
    assert!(refusal("gcc", &out).contains("give one of inductor, iree, mlir, onnxruntime, openvino, tvm, xla"));
    assert!(refusal("onnxruntime --stage kernel", &out).contains("has no tests of that stage"));
    std::fs::write(folder.path().join("thesis.txt"), "mine").unwrap();
    assert!(refusal("onnxruntime", folder.path()).contains("is neither empty nor a campaign"));
}
