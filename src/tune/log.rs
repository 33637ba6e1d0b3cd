//! The record of a search: a line of JSON that says what was tuned, then one for each trial.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Failure;
use crate::{Error, Result};

const FORMAT: u64 = 1;
/// How every log starts, whatever its format.
const MAGIC: &str = "{\"risec_tuning_log\":";

pub struct Log {
    file: Option<(PathBuf, File)>,
    trials: Vec<Trial>,
    /// How many of them earlier runs made.
    resumed: usize,
}

/// All that the trials of one log have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub compiler: String,
    pub entry: String,
    /// A hash of the entry with its definitions inlined.
    pub program: String,
    pub sizes: BTreeMap<String, i64>,
    /// The recipe that the search began with.
    pub strategy: String,
    pub target: String,
    pub threads: usize,
    pub strict_float: bool,
    pub tolerance: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// The text of a recipe.
    pub strategy: String,
    /// How the search came to it.
    pub origin: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub picks: Vec<usize>,
    #[serde(flatten, with = "Stored")]
    pub outcome: std::result::Result<Outcome, Failure>,
}

/// The time of a candidate whose outputs were right.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub seconds: f64,
    /// Whether it beat the leader, and so became the next.
    pub leads: bool,
    /// The best time yet seen of whichever leads after this trial.
    pub leader_seconds: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "std::result::Result<Outcome, Failure>")]
enum Stored {
    #[serde(rename = "timed")]
    Ok(Outcome),
    #[serde(rename = "failed")]
    Err(Failure),
}

#[derive(Serialize, Deserialize)]
struct Header {
    risec_tuning_log: u64,
    #[serde(flatten)]
    setup: Setup,
}

impl Log {
    pub fn in_memory() -> Self {
        Self { file: None, trials: Vec::new(), resumed: 0 }
    }

    /// Opens or creates the log at `path`, and locks it. One for another setup is moved to `PATH.old`,
    /// which the warning then says.
    pub fn open(path: &Path, setup: &Setup) -> Result<(Self, Option<String>)> {
        let name = path.display();
        let unusable = |cause: io::Error| Error::from(format!("cannot use the log {name}: {cause}"));
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(unusable(io::Error::other("it is not a regular file")));
        }
        let mut file = File::options().read(true).append(true).create(true).open(path).map_err(unusable)?;
        file.try_lock().map_err(|cause| match cause {
            TryLockError::WouldBlock => unusable(io::Error::other("another `risec tune` has it open")),
            TryLockError::Error(cause) => unusable(cause),
        })?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(unusable)?;
        if !bytes.starts_with(&MAGIC.as_bytes()[..bytes.len().min(MAGIC.len())]) {
            return Err(format!("{name} is not a tuning log; name another file with --log").into());
        }
        // A crash may have left half a line, which says nothing.
        let whole = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let found = parse(&bytes[..whole]).map_err(|why| format!("{name} {why}; delete it or use --log"))?;
        if let Some(what) = found.as_ref().and_then(|(theirs, _)| theirs.difference(setup)) {
            let old = path.with_added_extension("old");
            fs::rename(path, &old).map_err(unusable)?;
            let warning =
                format!("{name} was made for {what}; starting afresh, and keeping it as {}", old.display());
            return Ok((Self::open(path, setup)?.0, Some(warning)));
        }
        file.set_len(whole as u64).map_err(unusable)?;
        if found.is_none() {
            append(&file, &Header { risec_tuning_log: FORMAT, setup: setup.clone() }).map_err(unusable)?;
        }
        let trials = found.map_or(Vec::new(), |(_, trials)| trials);
        Ok((Self { file: Some((path.into(), file)), resumed: trials.len(), trials }, None))
    }

    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// How many trials this run has made.
    pub fn added(&self) -> usize {
        self.trials.len() - self.resumed
    }

    /// Removes a log in which nothing worked, so that the next run tries again.
    pub fn discard_if_useless(self) {
        if let Some((path, _)) = self.file.filter(|_| leader(&self.trials).is_none()) {
            let _ = fs::remove_file(path);
        }
    }

    pub(super) fn add(&mut self, trial: Trial) -> Result<()> {
        if let Some((path, file)) = &self.file {
            append(file, &trial).map_err(|cause| format!("cannot write {}: {cause}", path.display()))?;
        }
        self.trials.push(trial);
        Ok(())
    }
}

impl Trial {
    pub fn leads(&self) -> bool {
        self.outcome.as_ref().is_ok_and(|outcome| outcome.leads)
    }
}

/// The position of the last trial that took the lead.
pub(super) fn leader(trials: &[Trial]) -> Option<usize> {
    trials.iter().rposition(Trial::leads)
}

/// The best time seen of a trial. One that led was timed again in each later duel.
pub(crate) fn best_seconds(trials: &[Trial], position: usize) -> Option<f64> {
    let own = trials[position].outcome.as_ref().ok()?;
    let reign = trials[position + 1..].iter().take_while(|later| own.leads && !later.leads());
    let again = reign.filter_map(|later| Some(later.outcome.as_ref().ok()?.leader_seconds));
    Some(again.fold(own.seconds, f64::min))
}

impl Setup {
    /// FNV-1a, which unlike the standard library's hashes is the same in every build.
    pub fn hash(text: &str) -> String {
        let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        format!("{:016x}", text.bytes().fold(0xcbf2_9ce4_8422_2325, step))
    }

    fn difference(&self, other: &Self) -> Option<&'static str> {
        let checks = [
            (self.entry == other.entry && self.program == other.program, "another program"),
            (self.sizes == other.sizes, "other sizes"),
            (self.strategy == other.strategy, "another strategy"),
            (self.target == other.target, "another target"),
            (self.threads == other.threads, "another number of threads"),
            (self.compiler == other.compiler, "another version of risec"),
            (self == other, "another treatment of floats"),
        ];
        checks.into_iter().find(|(is_same, _)| !is_same).map(|(_, what)| what)
    }
}

/// Whole lines as a setup and its trials, or nothing if there are none.
fn parse(bytes: &[u8]) -> std::result::Result<Option<(Setup, Vec<Trial>)>, String> {
    let mut lines = bytes.split_inclusive(|byte| *byte == b'\n').zip(1..);
    let Some((first, _)) = lines.next() else { return Ok(None) };
    let damaged = |number: usize| move |_| format!("is damaged in line {number}");
    let header: serde_json::Value = serde_json::from_slice(first).map_err(damaged(1))?;
    if header["risec_tuning_log"] != FORMAT {
        return Err(format!(
            "has format {}, and this risec reads format {FORMAT}",
            header["risec_tuning_log"]
        ));
    }
    let Header { setup, .. } = serde_json::from_value(header).map_err(damaged(1))?;
    let trials = lines.map(|(line, number)| serde_json::from_slice(line).map_err(damaged(number)));
    Ok(Some((setup, trials.collect::<std::result::Result<_, _>>()?)))
}

/// One write for the whole line.
fn append(mut file: &File, value: &impl Serialize) -> io::Result<()> {
    file.write_all(format!("{}\n", serde_json::to_string(value)?).as_bytes())
}
