//! One run of a page, from starting the browser to the capture's last record.

mod hook;
mod intake;
mod options;
mod targets;
mod watch;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::json;

use self::intake::Intake;
pub use self::options::{Gpu, Options, Progress, Recording};
use self::targets::{Shared, Targets};
use self::watch::{Conditions, Watch};
use crate::browser::Browser;
use crate::devtools::lock;
use crate::format::records::End;
use crate::format::writer::Writer;
use crate::server::{Served, Server};
use crate::sources::{Job, Sources};
use crate::text::{url_path, without_credentials, without_secret_parameters};
use crate::{Cause, Failure, Origin, limits};

/// How long a page is waited for when the run has failed or was interrupted.
const SHORT_WAIT: Duration = Duration::from_secs(3);
/// How many console errors a failure or a summary has.
const SHOWN_ERRORS: usize = 10;

/// A flag that Ctrl-C or a request to terminate sets. A second such signal ends the process.
pub fn interruption() -> std::io::Result<Arc<AtomicBool>> {
    let flag = Arc::<AtomicBool>::default();
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 1, flag.clone())?;
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(flag)
}

/// The page to open.
struct App {
    url: String,
    origin: Origin,
    server: Option<Server>,
}

impl App {
    fn new(app: &str, options: &Options) -> Result<Self, Failure> {
        let invalid = |message: String| Failure::new(Cause::InvalidArguments, message);
        let origin = Origin { producer: concat!("unlower ", env!("CARGO_PKG_VERSION")).into(), ..Origin::default() };
        let shown = without_credentials(app);
        if ["http://", "https://", "file://"].iter().any(|scheme| app.to_ascii_lowercase().starts_with(scheme)) {
            if options.page.is_some() || options.isolate {
                return Err(invalid("`page` and `isolate` are for a folder, not for a URL".into()));
            }
            return Ok(Self { url: app.to_owned(), origin: Origin { address: shown.into(), ..origin }, server: None });
        }
        let path = Path::new(app);
        let (folder, page) = match (path.file_name().and_then(|name| name.to_str()), &options.page) {
            _ if path.is_dir() => {
                (path, options.page.as_deref().unwrap_or_default().trim_start_matches('/').to_owned())
            }
            (Some(name), None) if path.is_file() => {
                let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
                (folder, url_path(name))
            }
            _ => return Err(invalid(format!("{shown} is neither a folder nor an http, https or file URL"))),
        };
        let server =
            Server::start(folder, options.isolate).map_err(|error| invalid(format!("cannot serve {app}: {error}")))?;
        let address = if page.is_empty() { "index.html".into() } else { without_secret_parameters(&page) };
        if server.served.file(&page).is_none() {
            return Err(invalid(format!("{app} has no page {address}; name one within it with `--page`")));
        }
        let folder = Some(server.served.root.to_string_lossy().as_ref().into());
        let origin = Origin { folder, page: Some(address.clone()), address, ..origin };
        Ok(Self { url: server.served.url() + &page, origin, server: Some(server) })
    }
}

/// Records `app`, which is a URL, a folder or a page's file, into `output`.
///
/// `on_progress` is called many times a second, and may stop the run, which then ends as any other does.
pub fn record(
    app: &str,
    output: &Path,
    options: &Options,
    mut on_progress: impl FnMut(&Progress) -> ControlFlow<()>,
) -> Result<Recording, Failure> {
    let App { url, mut origin, server } = App::new(app, options)?;
    let served = server.as_ref().map(|server| server.served.clone());
    let page_file = served.as_ref().and_then(|served| served.file(served.within(&url)?));
    if page_file.is_some() && page_file == output.canonicalize().ok() {
        return Err(Failure::new(Cause::InvalidArguments, "the output is the page, which a capture never replaces"));
    }
    let mut writer = Writer::new(output, options.max_bytes.unwrap_or(limits::CAPTURE_BYTES))?;
    let browser = Browser::open(options)?;
    origin.browser.clone_from(&browser.version);
    writer.add_origin(&origin)?;

    let (jobs, queue) = mpsc::channel();
    let intake = Intake::new(writer, served.clone(), jobs.clone());
    let hook = hook::script(options, Conditions::of(options).frames);
    let targets = Targets::follow(&browser, intake, hook, served.clone(), options.headed || browser.is_shared());
    let session = prepared_tab(&browser, &targets)?;
    find_sources(&browser, &targets, &session, served, queue);

    let (devtools, on_progress) = (&*browser.devtools, &mut on_progress);
    let mut watch =
        Watch { devtools, targets: &targets, session: &session, options, on_progress, start: Instant::now() };
    let stop = watch.run(&url);
    let patience = if matches!(stop, Ok("interrupted") | Err(_)) { SHORT_WAIT } else { limits::DRAIN_WAIT };
    let stop = match (stop, watch.drain(patience)) {
        (Ok(stop), Err(failure)) if stop != "closed" => Err(failure),
        (stop, _) => stop,
    };
    let (mark, passed) = mpsc::channel();
    let _ = jobs.send(Job::Mark(mark));
    if !watch.wait(&passed, Instant::now(), patience) {
        lock(&targets).intake.limitations.insert("The source of some call sites did not arrive in time.".into());
    }
    let totals = watch.progress();
    finish(&mut lock(&targets).intake, stop, origin, totals)
}

/// The tab's session, once it has the hook.
fn prepared_tab(browser: &Browser, targets: &Shared) -> Result<String, Failure> {
    let start = Instant::now();
    while start.elapsed() < limits::BROWSER_WAIT && !browser.devtools.is_closed() {
        let session = lock(targets).tab_session.clone();
        if let Some(session) = session {
            browser.devtools.call(&session, "Runtime.evaluate", json!({"expression": "0"}))?;
            return Ok(session);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Err(Failure::new(Cause::BrowserFailed, "the browser gave no access to its tab"))
}

fn find_sources(browser: &Browser, targets: &Shared, session: &str, served: Option<Served>, jobs: mpsc::Receiver<Job>) {
    let (devtools, shared) = (browser.devtools.clone(), targets.clone());
    let sources = Sources {
        devtools: devtools.clone(),
        served,
        tab: (session.to_owned(), browser.tab.clone()),
        ask_for_scripts: Box::new(move |session, url| targets::ask_for_scripts(&shared, &devtools, session, url)),
        scripts: foldhash::HashMap::default(),
    };
    let targets = targets.clone();
    std::thread::spawn(move || {
        sources.run(&jobs, |found| {
            let intake = &mut lock(&targets).intake;
            match found {
                Ok(source) => intake.attempt(|intake| intake.writer.add_source(&source)),
                Err(file) if intake.limitations.len() < limits::CONSOLE_ERRORS => {
                    intake.limitations.insert(format!("The source of {file} was not at hand for its call sites."));
                }
                Err(_) => {}
            }
        });
    });
}

/// Why a run that ended has nothing to show, if so.
fn emptiness(intake: &Intake) -> Option<Failure> {
    if intake.progress.calls.is_empty() {
        Some(Failure::new(Cause::NoWebGpu, "the page made no WebGPU call"))
    } else if intake.adapter.is_none() && intake.progress.count("GPU.requestAdapter") > 0 {
        Some(Failure::new(Cause::NoAdapter, "the page asked for a WebGPU adapter, and got none"))
    } else {
        None
    }
}

fn finish(
    intake: &mut Intake,
    stop: Result<&'static str, Failure>,
    origin: Origin,
    mut totals: Progress,
) -> Result<Recording, Failure> {
    intake.jobs = None;
    let cut_off = intake.realms.iter().find(|realm| realm.awaits_bytes());
    let cut_off = cut_off.map(|realm| format!("{} ended while it sent data", realm.name));
    let incomplete = stop.as_ref().err().map(Failure::to_string).or(intake.incomplete.take()).or(cut_off);
    let limitations: Vec<_> = intake.limitations.iter().cloned().collect();
    let end = End { stop: stop.as_ref().map_or("failure", |stop| stop).into(), incomplete, limitations };
    let ended = intake.writer.end(&end);
    let stop = match (stop, emptiness(intake)) {
        (Ok(_), Some(empty)) if end.incomplete.is_none() => Err(empty),
        (Err(failure), Some(empty))
            if empty.cause == Cause::NoAdapter && matches!(failure.cause, Cause::PageFailed | Cause::TimedOut) =>
        {
            Err(empty)
        }
        (Ok(_), _) if !intake.writer.has_file() => {
            Err(Failure::new(Cause::PageFailed, end.incomplete.clone().unwrap_or_default()))
        }
        (stop, _) => stop.and_then(|stop| ended.map(|()| stop)),
    };
    let console: Vec<_> = intake.console.iter().take(SHOWN_ERRORS).cloned().collect();
    let stop =
        stop.map_err(|failure| Failure { console: console.clone(), is_kept: intake.writer.has_file(), ..failure })?;
    totals.bytes = intake.writer.bytes();
    Ok(Recording {
        origin,
        totals,
        adapter: intake.adapter.clone(),
        realms: intake.realms.iter().map(|realm| realm.name.clone()).collect(),
        stop,
        is_complete: end.incomplete.is_none(),
        errors: intake.errors.iter().take(SHOWN_ERRORS).cloned().chain(console).collect(),
        limitations: end.into_limitations(),
    })
}
