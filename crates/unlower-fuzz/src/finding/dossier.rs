//! Writing a finding's folder.

use std::fs;
use std::path::Path;

use unlower_fuzz_core::{Array, Dtype, Expected};

use super::record::SCHEMA;
use super::{Entry, RECORD, Record, headline, model_file, npy, report};
use crate::cause::Kind;
use crate::error::At;
use crate::summary::Finding;
use crate::target::{Adapter, Target};
use crate::triage::{Case, HANG_MARGIN};
use crate::{Error, Host, Result, cache, scripts};

/// A case, and all that its folder says of it.
pub(crate) struct Dossier<'a> {
    pub case: &'a Case,
    pub expected: Option<&'a [Expected]>,
    pub stage: String,
    pub target: &'a Target,
    pub adapter: &'a Adapter,
}

impl Dossier<'_> {
    /// Its paths are those in a campaign's folder.
    pub fn finding(&self) -> Result<Finding> {
        let Case { test, failure, cause, .. } = self.case;
        let format = &self.adapter.description.format;
        let digest = cache::digest([format.as_bytes(), &serde_json::to_vec(cause)?]);
        let words = cause.ops.iter().take(3).map(|op| op.rsplit('.').next().unwrap_or_default());
        let words =
            words.map(|op| op.chars().filter(char::is_ascii_alphanumeric).take(24).chain(['-']).collect::<String>());
        let id = format!("{}-{}{:08x}", failure.kind.name().replace('_', "-"), words.collect::<String>(), digest >> 32);
        Ok(Finding {
            stage: self.stage.clone(),
            kind: failure.kind,
            scope: failure.scope,
            pass: cause.pass.clone(),
            ops: test.program.ops(),
            needs: cause.needs().cloned().collect(),
            format: format.clone(),
            message: headline(&failure.text),
            duplicates: 0,
            found_after: 0,
            reproducer: format!("findings/{id}/repro.py"),
            report: format!("findings/{id}/report.md"),
            id,
        })
    }

    /// A new folder appears whole or not at all.
    pub fn write(&self, finding: &Finding, folder: &Path, host: &dyn Host) -> Result<()> {
        if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
            // It may be the working folder, or a mount point.
            return self.fill(finding, folder, host);
        }
        let parent = folder.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(parent).at(parent)?;
        let staging = parent.join(format!(".{}.partial", finding.id));
        let clear = |path: &Path| if path.exists() { fs::remove_dir_all(path).at(path) } else { Ok(()) };
        clear(&staging)?;
        fs::create_dir(&staging).at(&staging)?;
        self.fill(finding, &staging, host)?;
        // A campaign that was killed may have written it, and not recorded it.
        if folder.join(RECORD).exists() {
            clear(folder)?;
        }
        fs::rename(&staging, folder).at(folder)
    }

    fn fill(&self, finding: &Finding, folder: &Path, host: &dyn Host) -> Result<()> {
        let Case { test, failure, cause, dumps } = self.case;
        let write =
            |name: String, bytes: &[u8]| fs::write(folder.join(&name), bytes).at(&folder.join(&name)).map(|()| name);
        let entry = |role: &str, number: usize, array: &Array| {
            let file = write(format!("{role}_{number}.npy"), &npy(array)?)?;
            Ok::<_, Error>(Entry::new(file, array))
        };
        let input = |(number, (name, array)): (usize, &(String, Array))| {
            Ok(Entry { name: Some(name.clone()), ..entry("input", number, array)? })
        };
        let output = |(number, expected): (usize, &Expected)| {
            let floats =
                |numbers: Vec<f64>| Array::from_numbers(Dtype::F64, expected.array.shape(), |index| numbers[index]);
            let tolerance = Some(entry("tolerance", number, &floats(expected.tolerances().collect()))?.file);
            Ok(Entry { tolerance, ..entry("expected", number, &expected.array)? })
        };
        let dumps = dumps.as_ref().map(|dumps| {
            let dump = |moment, bytes| write(format!("{moment}.{}", dumps.suffix), bytes);
            Ok::<_, Error>([dump("before", &dumps.before)?, dump("after", &dumps.after)?])
        });
        let record = Record {
            schema: SCHEMA.into(),
            id: finding.id.clone(),
            target: self.target.compiler(self.adapter),
            stage: self.stage.clone(),
            format: finding.format.clone(),
            kind: failure.kind,
            message: failure.text.clone(),
            cause: cause.clone(),
            model: write(model_file(&finding.format).into(), &test.model.bytes)?,
            listing: test.program.listing(),
            settings: test.model.settings.clone(),
            optimise: failure.is_optimised(),
            inputs: test.model.inputs.iter().enumerate().map(input).collect::<Result<_>>()?,
            expected: self.expected.map(|all| all.iter().enumerate().map(output).collect::<Result<_>>()).transpose()?,
            actual: (failure.outputs.iter().enumerate())
                .map(|(number, array)| entry("actual", number, array))
                .collect::<Result<_>>()?,
            shader: failure.shader.clone(),
            dumps: dumps.transpose()?,
            keepsake: test.program.keepsake().map(|bytes| write("program.bin".into(), &bytes)).transpose()?,
        };
        let difference =
            record.dumps.as_ref().and_then(|[before, after]| host.diff(&folder.join(before), &folder.join(after)));
        write("report.md".into(), report::markdown(self, finding, &record, difference.as_deref()).as_bytes())?;
        write("repro.py".into(), self.reproducer()?.as_bytes())?;
        write(RECORD.into(), &serde_json::to_vec_pretty(&record)?)?;
        Ok(())
    }

    fn reproducer(&self) -> Result<String> {
        let (ours, adapter) = (&self.target.scripts, &self.adapter.path);
        let folders: Vec<&Path> = [ours.as_path()].into_iter().chain(adapter.parent()).collect();
        let body = scripts::pasted(&[adapter, &ours.join("reproduce.py")], &folders)?;
        let variables: String =
            scripts::VARIABLES.iter().map(|(name, value)| format!("os.environ[{name:?}] = {value:?}\n")).collect();
        // A cold start is slow, and must not look like a hang.
        let margin = if self.case.failure.kind == Kind::Hang { HANG_MARGIN } else { 10.0 };
        let seconds = margin * self.adapter.description.seconds;
        Ok(format!(
            "\"\"\"Compiles and runs the model beside this file. While the bug is there it prints `BUG:` and exits with 1.\n\n\
             `run` calls the compiler; the rest loads the arrays, and survives a crash or a hang.\n\"\"\"\n\n\
             from __future__ import annotations\n\nimport os\nimport sys\n\n\
             # Status 1 is for the bug, and not for a package that is missing.\n\
             sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(2))\n{variables}\n{body}if __name__ == \"__main__\":\n    reproduce(run, seconds={seconds})\n"
        ))
    }
}
