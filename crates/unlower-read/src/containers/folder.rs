//! A folder of dumps: XLA's `--xla_dump_to`, MLIR's `--mlir-print-ir-tree-dir`, or any other with IR files in it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use unlower_decode::text::{decode, is_lfs_pointer, terminal};

use super::dumps::{HEADER, first_name, pass_in_header};
use super::signs::{first_op_line, is_alias};
use crate::language::Language;
use crate::limits::FOLDER_ENTRIES;
use crate::{Error, Moment, Part, Pass, Place, load};

/// Enough to get past the aliases that a text starts with, or to show that it starts with them.
const SNIFFED_BYTES: u64 = 16 << 10;
const XLA_SUFFIXES: [&str; 4] = [".hlo.pb", ".pb", ".txt", ".hlo"];

/// A module for each file of IR in `folder` and below it, in the order in which a compiler wrote them.
pub(crate) fn in_folder(folder: &Path) -> Result<Vec<Part>, Error> {
    let (mut parts, mut pointers, mut unopened) = (Vec::new(), 0, Vec::new());
    for name in files_below(folder)? {
        let start = match File::open(folder.join(&name)) {
            Ok(file) => load::start_of(file, SNIFFED_BYTES),
            Err(error) => {
                unopened.push(Error::from(error).inside(&name.to_string_lossy()));
                continue;
            }
        };
        pointers += usize::from(is_lfs_pointer(&start));
        parts.extend(part(&start, &name).map(|part| (order(&name), part)));
    }
    // XLA can write one dump in both forms. Only the proto has the large constants.
    parts.sort_by(|a, b| (&a.0, a.1.language != Language::HloProto).cmp(&(&b.0, b.1.language != Language::HloProto)));
    parts.dedup_by(|later, first| {
        later.0 == first.0 && (first.1.language, later.1.language) == (Language::HloProto, Language::HloText)
    });
    if parts.is_empty() {
        return Err(unopened.into_iter().next().unwrap_or(Error::NoIr(match pointers {
            0 => "it is a folder with no file of MLIR, HLO, ONNX or TOSA in it",
            _ => "the folder has Git LFS pointers; fetch the files with `git lfs pull`",
        })));
    }
    let left_out = pointers + unopened.len();
    let limitation = (left_out > 0).then(|| {
        format!("Files of the folder that are Git LFS pointers or cannot be opened were skipped: {left_out}.")
    });
    Ok(parts.into_iter().map(|(_, part)| Part { limitation: limitation.clone(), ..part }).collect())
}

/// Paths from `folder`, without hidden files. Links to folders are not followed.
fn files_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let (mut files, mut pending, mut entries) = (Vec::new(), vec![PathBuf::new()], 0);
    while let Some(inner) = pending.pop() {
        for entry in fs::read_dir(folder.join(&inner))? {
            let entry = entry?;
            entries += 1;
            if entries > FOLDER_ENTRIES {
                return Err(Error::Limit { name: "files in a folder", most: FOLDER_ENTRIES as u64 });
            }
            match entry.file_name() {
                name if name.as_encoded_bytes().starts_with(b".") => {}
                name if entry.file_type()?.is_dir() => pending.push(inner.join(name)),
                name => files.extend(entry.path().is_file().then(|| inner.join(name))),
            }
        }
    }
    files.sort();
    Ok(files)
}

fn part(start: &[u8], name: &Path) -> Option<Part> {
    let (binary, decoded) = (Language::of_binary(start), decode(start).text);
    let plain = terminal::plain(&decoded);
    let start = &*terminal::with_plain_spaces(&plain);
    let language = binary.or_else(|| whole_module_text(start))?;
    let header = start.strip_prefix(HEADER).and_then(|rest| rest.split(|&byte| byte == b'\n').next());
    let (module, pass) = xla_dump(&name.file_name()?.to_string_lossy()).unzip();
    Some(Part {
        name: language.is_text().then(|| first_name(start)).flatten().or(module),
        pass: header.and_then(pass_in_header).or(pass),
        ..Part::new(language, Place::File(name.into()))
    })
}

/// Stricter than the test of a file that the user names, since dump folders are full of other texts.
fn whole_module_text(start: &[u8]) -> Option<Language> {
    const OPENINGS: [&str; 2] = ["module ", "\"builtin.module\""];
    let Some(line) = first_op_line(start) else { return is_alias(start).then_some(Language::MlirText) };
    let op = line.split(|byte| !byte.is_ascii_alphanumeric() && !b"._\"".contains(byte)).next()?;
    let is_mlir = OPENINGS.iter().any(|opening| line.starts_with(opening.as_bytes())) && line.ends_with(b"{")
        || op.contains(&b'.')
            && (line.contains(&b'@') && line.ends_with(b"{") || op.starts_with(b"\"") && line.ends_with(b"({"));
    if line.starts_with(b"HloModule ") { Some(Language::HloText) } else { is_mlir.then_some(Language::MlirText) }
}

/// The module and the pass in a name such as `module_0001.jit_f.0003.pipeline.after_cse.before_dce.txt` or
/// `module_0001.jit_f.cpu_after_optimizations.txt`.
fn xla_dump(file: &str) -> Option<(String, Pass)> {
    let module = file.split_once("module_")?.1.split('.').nth(1)?.to_owned();
    let (name, moment) = match file.split_once(".after_").and_then(|(_, rest)| rest.split_once(".before_")) {
        Some((name, _)) => (name, Moment::After),
        None if file.contains("before_optimizations") => ("optimizations", Moment::Before),
        None => (file.split_once("after_")?.1.split('.').next()?, Moment::After),
    };
    Some((module, Pass { name: name.to_owned(), moment }))
}

/// Sorts paths with their numbers by value, and the dumps of one XLA module from its input to its result.
fn order(path: &Path) -> Vec<(u128, String)> {
    let path = path.to_string_lossy();
    let stem = XLA_SUFFIXES.iter().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(&path);
    let stem = stem.strip_suffix(".before_optimizations").unwrap_or(stem);
    let runs = stem.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(String::from_utf8_lossy);
    runs.map(|run| run.parse().map_or_else(|_| (u128::MAX, run.into_owned()), |number| (number, String::new())))
        .collect()
}
