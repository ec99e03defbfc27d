//! What a person at a terminal gets: progress, and completions in real shells.

use std::fs;

use crate::support::*;

fn check(case: &str) {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(lines(&python("terminal.py", [UNLOWER, folder.path().to_str().unwrap(), case])), ["it holds"]);
}

#[test]
fn slow_work_shows_a_line_that_is_erased_before_the_result() {
    check("progress");
}

#[test]
fn an_export_keeps_its_text_unless_a_terminal_gets_it() {
    check("export");
}

#[test]
fn bash_completes_commands_flags_values_and_files() {
    check("bash");
}

#[test]
fn zsh_completes_commands_flags_values_and_files() {
    check("zsh");
}

#[test]
fn fish_completes_commands_flags_values_and_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("network.mlirbc"), "").unwrap();
    let script = "cd $argv[2]; function unlower; end; $argv[1] completions fish | source; complete -C $argv[3]";
    for (typed, wanted) in [
        ("unlower expo", "export"),
        ("unlower export a --to safet", "safetensors"),
        ("unlower fuzz tvm --stag", "--stage"),
        ("unlower netw", "network.mlirbc"),
        ("unlower view netw", "network.mlirbc"),
    ] {
        let arguments = ["--no-config", "-c", script, UNLOWER, folder.path().to_str().unwrap(), typed];
        let offered = succeeded(run("fish", &arguments, b""));
        assert_eq!(lines(&offered).first().and_then(|line| line.split('\t').next()), Some(wanted), "{typed}");
    }
}
