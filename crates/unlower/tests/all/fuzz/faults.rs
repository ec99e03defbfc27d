//! A vendor's adapter with a known fault in it, from the campaign to the fix.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::*;

fn adapter() -> PathBuf {
    in_repository("crates/unlower/tests/python/faulty_adapter.py")
}

fn campaign(fault: &str, tests: u64) -> (TempDir, Output) {
    let folder = tempfile::tempdir().unwrap();
    let words = format!("fuzz --json --tests {tests} --python");
    let output =
        unlower(&words, &[&test_python(), &"--out", &folder.path(), &adapter()]).env("FAULT", fault).output().unwrap();
    (folder, output)
}

/// The fault is one finding, of one op, in the right pass. It gives that finding's folder.
#[track_caller]
fn check(fault: &str, kind: &str, tests: u64) -> (TempDir, PathBuf) {
    let (folder, output) = campaign(fault, tests);
    assert!(!output.stderr.contains(&0x1b));
    let summary = json_of(&output, &[3]);
    let optimised: Vec<_> = findings(&summary).iter().filter(|finding| finding["scope"] == "optimised").collect();
    let [finding] = optimised[..] else { panic!("{optimised:?}") };
    assert_eq!(
        [&finding["kind"], &finding["pass"], &finding["ops"]],
        [&json!(kind), &json!("rewrite"), &json!(["Relu"])]
    );

    assert_reproduces(reproducer(&test_python(), folder.path(), finding).env("FAULT", fault));
    succeeded(reproducer(&test_python(), folder.path(), finding).output().unwrap());
    let place = folder.path().join("findings").join(finding["id"].as_str().unwrap());
    for (fault, status, outcome) in [(fault, 3, "fails"), ("none", 0, "passes")] {
        let mut replay = unlower("replay --json --python", &[&test_python(), &"--target", &adapter(), &place]);
        assert_eq!(json_of(&replay.env("FAULT", fault).output().unwrap(), &[status])["outcome"], outcome);
    }
    (folder, place)
}

#[test]
fn a_wrong_result_is_reported_with_the_pass_s_diff_and_shown() {
    let (folder, place) = check("wrong_result", "wrong_result", 300);
    let report = fs::read_to_string(place.join("report.md")).unwrap();
    assert!(report.contains("## The pass `rewrite`") && report.contains("onnx.Abs"), "{report}");

    let mut lucky = Command::new(test_python());
    assert_reproduces(
        lucky.arg(place.join("repro.py")).env("FAULT", "wrong_result").env("LUCK", folder.path().join("luck")),
    );

    let page = folder.path().join("page.html");
    succeeded(unlower("view -o", &[&page, &folder.path()]).output().unwrap());
    succeeded(run("node", &[in_repository("crates/unlower/tests/browser/view.js"), "campaign".into(), page], b""));

    fs::write(place.join("input_0.npy"), b"\x93NUMPY").unwrap();
    let mut script = Command::new(test_python());
    assert_eq!(script.arg(place.join("repro.py")).output().unwrap().status.code(), Some(2));
    let damaged = json_of(&unlower("replay --json", &[&place]).output().unwrap(), &[1]);
    assert!(damaged["error"]["message"].as_str().unwrap().contains("input_0.npy does not hold"));
}

#[test]
fn a_compiler_s_words_stay_text() {
    let (_folder, place) = check("rejected", "rejected", 300);
    let report = fs::read_to_string(place.join("report.md")).unwrap();
    assert!(report.contains("````\nValueError: \\u{1b}[31m``` cannot rewrite"), "{report}");
}

#[test]
fn a_crash_and_a_lack_of_memory_are_results() {
    check("crash", "crash", 150);
    check("memory", "crash", 150);
}

#[test]
fn a_hang_is_a_result() {
    check("hang", "hang", 40);
}

#[test]
fn a_full_disk_or_a_broken_installation_is_no_finding() {
    for (fault, words) in [("disk", "No space left on device"), ("everything", "the installation is in doubt")] {
        let (folder, output) = campaign(fault, 300);
        let error = json_of(&output, &[1])["error"].take();
        assert!(
            error["code"] == "compiler_unavailable" && error["message"].as_str().unwrap().contains(words),
            "{error}"
        );
        let stored = unlower::Campaign::open(folder.path()).map(|campaign| campaign.to_json()["findings"].to_string());
        assert!(!stored.unwrap_or_default().contains("Relu"));
    }
}

#[test]
fn a_user_s_model_is_reduced_to_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let [model, out] = ["model.onnx", "small"].map(|name| folder.path().join(name));
    python("campaign_tool.py", ["model".as_ref(), model.as_path()]);
    let reduce = |fault| {
        let arguments: [&dyn AsRef<OsStr>; 6] = [&test_python(), &"--target", &adapter(), &"--out", &out, &model];
        unlower("reduce --json --python", &arguments).env("FAULT", fault).output().unwrap()
    };
    assert!(json_of(&reduce("none"), &[1])["error"]["message"].as_str().unwrap().contains("nothing to reduce"));
    let reduction = json_of(&reduce("wrong_result"), &[0]);
    assert_eq!([&reduction["ops"], &reduction["finding"]["pass"]], [&json!(["Relu"]), &json!("rewrite")]);
    assert_reproduces(reproducer(&test_python(), &out, &reduction["finding"]).env("FAULT", "wrong_result"));
}

#[cfg(unix)]
#[test]
fn an_interrupted_reduction_leaves_the_smallest_model_so_far() {
    let folder = tempfile::tempdir().unwrap();
    let [model, out, tries] = ["model.onnx", "small", "tries"].map(|name| folder.path().join(name));
    python("campaign_tool.py", ["model".as_ref(), model.as_path()]);
    let script = r#"echo >> "$0"; if [ "$(wc -l < "$0")" -ge 3 ]; then kill -INT "$PPID"; sleep 60; fi; exit 1"#;
    let arguments: [&dyn AsRef<OsStr>; 8] = [&out, &model, &"--", &"sh", &"-c", &script, &tries, &"{}"];
    let output = unlower("reduce --out", &arguments).output().unwrap();
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("smallest failing model so far")
    );
    assert!(fs::read(out.join("model.onnx")).unwrap().len() < fs::read(model).unwrap().len());
}

#[test]
fn a_campaign_does_not_go_on_with_other_sources() {
    let (folder, _) = campaign("none", 20);
    let seeds = in_repository("examples");
    let arguments: [&dyn AsRef<OsStr>; 6] = [&test_python(), &"--seeds", &seeds, &"--out", &folder.path(), &adapter()];
    let output = unlower("fuzz --json --tests 40 --python", &arguments).env("FAULT", "none").output().unwrap();
    assert!(json_of(&output, &[1, 2])["error"]["message"].as_str().unwrap().contains("holds another campaign"));
}
