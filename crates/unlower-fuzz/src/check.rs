//! Shrinks a user's model, with a command as the test.

use std::ffi::OsString;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use unlower_fuzz_core::Model;

use crate::error::At;
use crate::judge::Test;
use crate::reduce::{refuse_full, salvage, write_model};
use crate::shrink::shrink;
use crate::{Error, Event, Host, Reduction, Result, Subject, programs, scripts};

/// How many candidates may be tried in vain.
const MISSES: usize = 2000;

/// A test that is a command.
pub struct Check {
    /// `{}` in a word stands for the model's file. With none, the file comes last.
    pub command: Vec<OsString>,
    /// A text that its output must have.
    pub text: Option<String>,
    /// After which it counts as hanging.
    pub time: Duration,
}

impl Check {
    /// Its exit status, unless it hangs, and whether its output has the text.
    fn run(&self, model: &Model, format: &str, host: &dyn Host) -> Result<(Option<ExitStatus>, bool)> {
        let temporary = std::env::temp_dir();
        let (folder, mut log) = (tempfile::tempdir().at(&temporary)?, tempfile::tempfile().at(&temporary)?);
        let path = write_model(model, format, folder.path())?;
        let filled = |word: &OsString| {
            word.to_str().map_or(word.clone(), |word| word.replace("{}", &path.to_string_lossy()).into())
        };
        let mut words: Vec<OsString> = self.command.iter().map(filled).collect();
        if words == self.command {
            words.push(path.into());
        }
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).envs(scripts::VARIABLES).stdin(Stdio::null());
        command.stdout(log.try_clone().at(&temporary)?).stderr(log.try_clone().at(&temporary)?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let cannot = |error| Error::Arguments(format!("cannot run {}: {error}", words[0].display()));
        let status = self.wait(command.spawn().map_err(cannot)?, host).map_err(cannot)?;
        if host.is_interrupted() {
            return Err(Error::Interrupted);
        }
        let mut output = Vec::new();
        log.rewind().and_then(|()| log.read_to_end(&mut output)).at(&temporary)?;
        Ok((status, self.text.as_ref().is_none_or(|text| String::from_utf8_lossy(&output).contains(text))))
    }

    /// `None` if it had to be killed. It leads a process group of its own.
    fn wait(&self, mut child: Child, host: &dyn Host) -> io::Result<Option<ExitStatus>> {
        let (group, start, mut is_killed) = (child.id(), Instant::now(), false);
        let status = programs::wait(&mut child, Duration::ZERO, || {
            if !is_killed && (start.elapsed() >= self.time || host.is_interrupted()) {
                is_killed = true;
                kill_group(group);
            }
            !is_killed
        })?;
        Ok((!is_killed).then_some(status))
    }

    /// Writes to `out` the smallest model for which the command ends as it does for the first.
    pub fn reduce(&self, subject: Subject, out: &Path, host: &dyn Host) -> Result<Reduction> {
        refuse_full(out)?;
        subject.note_if_fixed(host);
        let (test, format) = (Test::new(subject.program).map_err(Error::Arguments)?, &subject.format);
        let (first, ops_before) = (self.run(&test.model, format, host)?, test.program.ops().len());
        if !first.1 {
            return Err(Error::Arguments("there is nothing to reduce: the command's output lacks that text".into()));
        }
        let mut has_refused = false;
        let steps = shrink(test, MISSES, |test| {
            host.event(Event::Working(&format!("reducing: trying {} ops", test.program.ops().len())));
            let is_alike = self.run(&test.model, format, host)? == first;
            has_refused |= !is_alike;
            Ok(ControlFlow::Continue(is_alike))
        });
        let steps = steps.map_err(|stopped| salvage(stopped, format, out, host))?;
        if !has_refused && steps.len() > 1 {
            host.event(Event::Note(
                "the command ended alike for every model, so it may not test what you mean; try `--match`",
            ));
        }
        let smallest = &steps[steps.len() - 1];
        Ok(Reduction::new(ops_before, smallest, write_model(&smallest.model, format, out)?, None))
    }
}

/// A script's children would go on hanging, and slow the later tries.
fn kill_group(group: u32) {
    if cfg!(unix) {
        let _ = Command::new("sh").args(["-c", &format!("kill -s KILL -- -{group}")]).output();
    }
}
