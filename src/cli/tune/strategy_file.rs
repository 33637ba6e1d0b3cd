//! The file that a search leaves: a version mark, what it was tuned for, and the winning recipe.

use std::io::Write;
use std::iter::repeat_n;
use std::path::{Path, PathBuf};

use risec::tune::{Setup, Tuned};
use risec::{Result, readable_seconds};
use strategies::choices::{FILE_FORMAT, FILE_MARK, Recipe};
use tempfile::NamedTempFile;

use crate::cli::output;

pub struct StrategyFile {
    /// The real path of the file whose rules the strategy needs, if that is not the program's.
    rules: Option<PathBuf>,
}

impl StrategyFile {
    pub fn new(rules: Option<&Path>) -> Result<Self> {
        let real = |path: &Path| {
            path.canonicalize().map_err(|cause| format!("cannot read {}: {cause}", path.display()))
        };
        Ok(Self { rules: rules.map(real).transpose()? })
    }

    /// The line that brings in the rules, for a file in `folder` or else for one anywhere.
    pub fn import(&self, folder: Option<&Path>) -> String {
        let Some(rules) = &self.rules else { return String::new() };
        let path = folder.map_or(rules.clone(), |folder| relative(rules, folder));
        format!("import \"{}\"\n", path.display())
    }

    /// Writes to `path`, or to standard output.
    pub fn write(&self, path: Option<&Path>, tuned: &Tuned, setup: &Setup) -> Result<()> {
        let file = path.and_then(|path| output::destination(path).ok().flatten());
        let import = self.import(file.as_deref().and_then(Path::parent));
        let Setup { entry, target, threads, .. } = setup;
        let sizes: String = setup.sizes.iter().map(|(size, value)| format!(" {size}={value}")).collect();
        let (plural, time) = (if *threads == 1 { "" } else { "s" }, readable_seconds(tuned.seconds));
        let about = format!("{entry}{sizes}: {time} with {threads} thread{plural} on {target}");
        let text = format!("{FILE_MARK}{FILE_FORMAT}\n// {about}\n{import}{}", tuned.recipe);
        let Some(path) = path else { return output::print(|out| out.write_all(text.as_bytes())) };
        if file.is_some() && path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("rise"))
        {
            output::say("warning: --strategy takes a file only if its name ends in .rise");
        }
        output::write_files(&[(path.into(), text.into())])
    }

    /// A copy that `--strategy` takes, wherever the real one went.
    pub fn temporary(&self, recipe: &Recipe) -> Result<NamedTempFile> {
        let written = NamedTempFile::with_suffix(".rise").and_then(|mut file| {
            write!(file, "{}{recipe}", self.import(None))?;
            Ok(file)
        });
        Ok(written.map_err(|cause| format!("cannot write a temporary file: {cause}"))?)
    }
}

/// Both paths are absolute and free of links.
fn relative(file: &Path, folder: &Path) -> PathBuf {
    let shared = file.iter().zip(folder).take_while(|(a, b)| a == b).count();
    repeat_n("..".as_ref(), folder.iter().count() - shared).chain(file.iter().skip(shared)).collect()
}
