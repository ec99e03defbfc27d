//! Choosing where an app starts, and following it from there.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::Statement;
use unlower_calls::CallList;
use unlower_decode::text::{markdown, terminal};

use crate::limits::{MAX_FOLDER_FILES, MAX_RESTARTS};
use crate::machine::modules::SCRIPT_EXTENSIONS;
use crate::machine::value::Value;
use crate::machine::{Flow, Lessons, Machine};
use crate::source::folder::{Folder, extension};
use crate::source::{Sources, resolve, url};
use crate::{Error, libraries, prelude, recognise};

/// The name of a text that has no file.
const TEXT_NAME: &str = "input";

struct Entry {
    name: String,
    is_page: bool,
}

pub fn read_path(path: &Path) -> Result<CallList, Error> {
    let io_error = |source| Error::Io { path: path.to_owned(), source };
    let real = path.canonicalize().map_err(io_error)?;
    let allocator = Allocator::default();
    if real.is_dir() {
        let mut sources = Sources::new(&allocator, Folder(Some(real)));
        let (entries, limitations) = folder_entries(&mut sources);
        if entries.is_empty() {
            return Err(Error::Source(format!(
                "{} has no HTML page, and no JavaScript or TypeScript file",
                path.display()
            )));
        }
        return follow(&mut sources, &entries, limitations);
    }
    std::fs::File::open(&real).map_err(io_error)?;
    let mut sources = Sources::new(&allocator, Folder(real.parent().map(Path::to_owned)));
    let name = real.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let at = sources.open(&name).map_err(|why| Error::Source(format!("cannot read {}: {why}", path.display())))?;
    // To JavaScript, a fence would be three template strings.
    let plain = terminal::plain(sources.text(at).as_bytes());
    let code = markdown::lone_block(&plain).map_or(plain, Into::into);
    let at = sources.add(&name, &String::from_utf8_lossy(&code));
    let is_page = is_page(&name) || recognise::is_html(sources.text(at));
    follow(&mut sources, &[Entry { name, is_page }], Vec::new())
}

pub fn read_text(text: &str) -> Result<CallList, Error> {
    let allocator = Allocator::default();
    let mut sources = Sources::new(&allocator, Folder(None));
    sources.add(TEXT_NAME, text.trim_start_matches('\u{feff}'));
    follow(&mut sources, &[Entry { name: TEXT_NAME.into(), is_page: recognise::is_html(text) }], Vec::new())
}

fn is_page(name: &str) -> bool {
    matches!(extension(name).as_str(), "html" | "htm")
}

/// `index.html`, or else the only page, or else the scripts that no other script imports.
fn folder_entries(sources: &mut Sources) -> (Vec<Entry>, Vec<String>) {
    let page = |name: &str| vec![Entry { name: name.into(), is_page: true }];
    let index = sources.open("index.html");
    // A page without a script is a template that a bundler adds the scripts to.
    if index.is_ok_and(|at| sources.text(at).to_ascii_lowercase().contains("<script")) {
        return (page("index.html"), Vec::new());
    }
    let (names, is_complete) = sources.folder.list();
    let cut =
        format!("The folder has more entries than MAX_FOLDER_FILES ({MAX_FOLDER_FILES}), and the rest is left out.");
    let mut limitations = if is_complete { Vec::new() } else { vec![cut] };
    let has_script =
        |name: &&String| is_page(name) && sources.open(name).is_ok_and(|at| sources.text(at).contains("<script"));
    let pages: Vec<_> = names.iter().filter(has_script).collect();
    if let [first, others @ ..] = &pages[..] {
        if !others.is_empty() {
            limitations.push(format!("The folder has {} pages and no index.html. Only {first} is read.", pages.len()));
        }
        return (page(first), limitations);
    }
    let is_tooling = |name: &str| [".d.ts", ".config.", ".test.", ".spec."].iter().any(|part| name.contains(part));
    let is_script = |name: &&String| SCRIPT_EXTENSIONS.contains(&extension(name).as_str()) && !is_tooling(name);
    let scripts: Vec<_> = names.iter().filter(is_script).collect();
    let imported: foldhash::HashSet<_> = scripts.iter().flat_map(|name| imports(sources, name)).collect();
    // What only a worker or `require` loads is skipped when its turn comes, so such files go last.
    let mut roots: Vec<_> = scripts.iter().filter(|name| !imported.contains(**name)).collect();
    roots.sort_by_key(|name| {
        !["index.", "main.", "app."].iter().any(|it| name.rsplit('/').next().is_some_and(|last| last.starts_with(it)))
    });
    let roots = if roots.is_empty() { scripts.iter().take(1).collect() } else { roots };
    let entries: Vec<_> = roots.into_iter().map(|name| Entry { name: (*name).clone(), is_page: false }).collect();
    (if entries.is_empty() && index.is_ok() { page("index.html") } else { entries }, limitations)
}

fn imports(sources: &mut Sources, name: &str) -> Vec<String> {
    let at = sources.open(name).ok().filter(|&at| libraries::by_content(sources.text(at)).is_empty());
    let Some(script) = at.and_then(|at| sources.parse(at).ok()) else { return Vec::new() };
    let specifiers = script.program.body.iter().filter_map(|statement| match statement {
        Statement::ImportDeclaration(it) => Some(&it.source),
        Statement::ExportFromDeclaration(it) => Some(&it.source),
        Statement::ExportAllDeclaration(it) => Some(&it.source),
        _ => None,
    });
    let base = url::of_file(name);
    specifiers
        .filter_map(|it| url::file_of(&resolve::module(&sources.folder, &Vec::new(), &base, &it.value).ok()?).ok())
        .collect()
}

fn follow(sources: &mut Sources, entries: &[Entry], limitations: Vec<String>) -> Result<CallList, Error> {
    if let [Entry { name, is_page: false }] = entries
        && let Ok(at) = sources.open(name)
        && libraries::by_content(sources.text(at)).is_empty()
    {
        sources.parse(at).map_err(Error::Syntax)?;
    }
    let mut lessons = Lessons::default();
    loop {
        lessons.may_restart = lessons.endless.len() < MAX_RESTARTS && lessons.steps < crate::limits::MAX_STEPS / 2;
        let mut machine = Machine::new(sources, lessons);
        limitations.iter().for_each(|limitation| machine.note(limitation.clone()));
        // Whatever stops it has noted why.
        let _ = start(&mut machine, entries);
        if !machine.wants_restart {
            return Ok(machine.into_call_list());
        }
        lessons = machine.lessons;
    }
}

fn start(machine: &mut Machine, entries: &[Entry]) -> Flow<()> {
    prelude::install(machine)?;
    let namespaces = machine.array(Vec::new());
    for Entry { name, is_page } in entries {
        let address = url::of_file(name);
        if !machine.has_loaded(&address) {
            machine.hook(if *is_page { "startPage" } else { "startScript" }, &[address.into(), namespaces.clone()])?;
            machine.run_to_end()?;
        }
    }
    let exports = machine.hook("exportsOf", &[namespaces])?;
    let exports: Vec<Value> = machine.heap.list(&exports).map(|list| list.items.clone()).unwrap_or_default();
    machine.run_unreached(&exports)
}
