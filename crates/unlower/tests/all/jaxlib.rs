//! Programs that JAX exports now, against jaxlib's own reading of them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use unlower::Options;

use crate::support::*;

static EXPORTS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jax-exports");
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    python("jaxlib_tool.py", ["export".as_ref(), folder.as_os_str()]);
    files_in(&folder)
});

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

fn exported(file: &str) -> Vec<u8> {
    fs::read(EXPORTS.iter().find(|path| name(path) == file).unwrap()).unwrap()
}

/// jaxlib's generic form of each input.
fn by_jaxlib(mode: &str, inputs: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = (0..inputs.len()).map(|index| folder.path().join(index.to_string())).collect();
    paths.iter().zip(inputs).for_each(|(path, input)| fs::write(path, input).unwrap());
    python("jaxlib_tool.py", [PathBuf::from(mode)].iter().chain(&paths));
    paths.iter().map(|path| fs::read(path.with_extension("generic")).unwrap()).collect()
}

/// Checks that what we print of each chosen export is, to jaxlib, what it reads from the export in `mode`.
fn check_printing(is_chosen: impl Fn(&str) -> bool, options: &Options, mode: &str, keeps_locations: bool) {
    let names: Vec<&str> = EXPORTS.iter().map(|path| name(path)).filter(|name| is_chosen(name)).collect();
    assert!(names.len() >= 3);
    let originals: Vec<_> = names.iter().map(|name| exported(name)).collect();
    let ours: Vec<_> = originals.iter().map(|original| printed(&read(original.clone(), options))).collect();
    for ((name, got), want) in names.iter().zip(by_jaxlib("generic", &ours)).zip(by_jaxlib(mode, &originals)) {
        let compared = |text| {
            lines(text)
                .into_iter()
                .map(|line| if keeps_locations { line } else { line.split(" loc(").next().unwrap() })
                .collect::<Vec<_>>()
        };
        assert_same(name, &compared(&got), &compared(&want));
    }
}

#[test]
fn printed_bytecode_and_stored_vhlo_are_the_same_modules_to_jaxlib() {
    check_printing(|name| name.ends_with("mlirbc"), &options(|options| options.as_stored = true), "generic", true);
}

#[test]
fn printed_text_is_the_same_module_to_jaxlib() {
    check_printing(|name| name.ends_with("mlir"), &options(|options| options.as_stored = true), "generic", false);
}

#[test]
fn vhlo_is_shown_as_the_stablehlo_that_jaxlib_makes_of_it() {
    check_printing(|name| name.contains("vhlo") && name.ends_with("mlirbc"), &Options::default(), "upgraded", false);
}

#[test]
fn text_and_every_bytecode_version_give_one_graph() {
    let graph_of = |file: String| {
        let analysis = read(exported(&file), &options(|options| options.digests = true));
        assert_eq!(analysis.limitations(), [""; 0]);
        graph(&analysis)
    };
    for program in ["vision", "control", "sharded"] {
        let want = graph_of(format!("{program}.mlir"));
        (0..=6).for_each(|version| {
            assert_same((program, version), &graph_of(format!("{program}.v{version}.mlirbc")), &want)
        });
        assert_same(
            program,
            &graph_of(format!("{program}.vhlo.mlir")),
            &graph_of(format!("{program}.vhlo1.20.0.mlirbc")),
        );
    }
}

#[test]
fn a_convolution_has_the_geometry_that_the_program_gave_it() {
    let report = report(exported("vision.vhlo0.9.0.mlirbc"));
    let convolution = node(&report, "stablehlo.convolution");
    let value = |name: &str| convolution["attributes"][name]["value"].to_string();
    assert_eq!(
        ["window_strides", "padding", "rhs_dilation", "feature_group_count"].map(value),
        ["[2,1]", "[[1,2],[0,1]]", "[1,2]", "2"]
    );
    assert_eq!(convolution["attributes"]["dimension_numbers"]["value"]["kernel_output_feature_dimension"], 3);
    assert!(convolution["source"]["file"].as_str().unwrap().ends_with("jaxlib_tool.py"));
}
