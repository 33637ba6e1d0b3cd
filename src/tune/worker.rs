//! The tuner's side of the child processes that hold candidates.
//!
//! A child reads a [`Request`] as one line of JSON and answers once it has compiled and checked its
//! candidate. After that, each empty line asks for a round of timing.

use std::cell::Cell;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::serve::{ROUND, Reply, Request, input_file};
use super::{Observer, Task};
use crate::Error;

/// How often a wait looks for an interruption.
const POLL: Duration = Duration::from_millis(20);

/// Makes the command for a process that calls `serve`.
pub type Launcher<'a> = &'a dyn Fn() -> Command;

/// Why a candidate has no time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    Refused,
    Wrong,
    TimedOut,
    Crashed,
}

/// Why a child gave no answer.
pub enum Stop {
    Failed(Failure),
    Deadline,
    Interrupted,
    /// No fault of the candidate.
    Fault(Error),
}

/// A temporary folder with the inputs and the expected outputs, from which children start.
pub struct Workshop<'a> {
    folder: TempDir,
    task: &'a Task<'a>,
    observer: &'a dyn Observer,
    spawned: Cell<usize>,
}

/// A child, which ends when this is dropped.
pub struct Worker<'a> {
    child: Child,
    lines: Receiver<(Instant, String)>,
    /// The file that takes its standard error.
    errors: PathBuf,
    observer: &'a dyn Observer,
    spawned: Instant,
    limit: Duration,
    threads: usize,
    best_seconds: f64,
}

impl<'a> Workshop<'a> {
    pub fn new(task: &'a Task<'a>, observer: &'a dyn Observer) -> crate::Result<Self> {
        let folder = TempDir::with_prefix("risec-tune-").map_err(no_room)?;
        for (position, input) in task.inputs.iter().enumerate() {
            fs::write(input_file(folder.path(), position), input.bytes()).map_err(no_room)?;
        }
        Ok(Self { folder, task, observer, spawned: Cell::new(0) })
    }

    pub fn spawn_naive(&self, limit: Duration) -> crate::Result<Worker<'a>> {
        self.launch("naive".into(), limit)
    }

    /// `strategy` is the text of a recipe.
    pub fn spawn(&self, strategy: &str, limit: Duration) -> crate::Result<Worker<'a>> {
        let file = self.folder.path().join(format!("candidate{}.rise", self.spawned.get()));
        fs::write(&file, format!("{}{strategy}", self.task.preamble)).map_err(no_room)?;
        self.launch(file.display().to_string(), limit)
    }

    fn launch(&self, strategy: String, limit: Duration) -> crate::Result<Worker<'a>> {
        let folder = self.folder.path();
        let errors = folder.join(format!("errors{}", self.spawned.replace(self.spawned.get() + 1)));
        let mut command = (self.task.launcher)();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&errors).map_err(no_room)?);
        // In a group of its own, a child does not hear Ctrl-C and can be ended along with its linker.
        command.process_group(0).env("TMPDIR", folder);
        // Threads that went on spinning after their round would slow the other side of a duel.
        command.env("KMP_BLOCKTIME", "2");
        if std::env::var_os("OMP_PROC_BIND").is_none() {
            // A round is too short for the system to part two threads that wake on one core.
            command.env("OMP_PROC_BIND", "true");
        }
        let mut child = command.spawn().map_err(|cause| format!("cannot start a child process: {cause}"))?;
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send((Instant::now(), line)))
        });
        let (observer, spawned) = (self.observer, Instant::now());
        let mut worker = Worker {
            child,
            lines,
            errors,
            observer,
            spawned,
            limit,
            threads: 1,
            best_seconds: f64::INFINITY,
        };
        let sizes = self.task.sizes.iter().map(|(size, value)| (size.label().into(), *value)).collect();
        let request = serde_json::to_string(&Request { strategy, sizes, folder: folder.into() });
        worker.send(&request.map_err(|cause| format!("cannot use the temporary folder: {cause}"))?);
        Ok(worker)
    }
}

impl Worker<'_> {
    /// Waits until the candidate is compiled and its outputs are checked.
    pub fn ready(&mut self, deadline: Option<Instant>) -> Result<(), Stop> {
        self.threads = self.receive(self.spawned + self.limit, deadline)?.threads;
        Ok(())
    }

    /// The best time of one call in a short round.
    pub fn round(&mut self) -> Result<f64, Stop> {
        self.send("");
        let seconds = self.receive(Instant::now() + self.limit + ROUND, None)?.seconds;
        self.best_seconds = self.best_seconds.min(seconds);
        Ok(seconds)
    }

    /// Over all rounds so far.
    pub fn best_seconds(&self) -> f64 {
        self.best_seconds
    }

    /// About how long a round takes, once there has been one.
    pub fn round_length(&self) -> Duration {
        ROUND + Duration::try_from_secs_f64(self.best_seconds).unwrap_or_default()
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// If the child has died, the wait for its answer says so.
    fn send(&mut self, line: &str) {
        let _ = writeln!(self.child.stdin.as_mut().expect("it is piped"), "{line}");
    }

    fn receive(&mut self, limit: Instant, deadline: Option<Instant>) -> Result<Reply, Stop> {
        let failed = |kind, message| Err(Stop::Failed(Failure { kind, message }));
        loop {
            if self.observer.is_interrupted() {
                return Err(Stop::Interrupted);
            }
            match self.lines.recv_timeout(POLL) {
                Ok((arrived, line)) if arrived <= limit => match serde_json::from_str(&line) {
                    Ok(Ok(reply)) => return Ok(reply),
                    Ok(Err(failure)) => return Err(Stop::Failed(failure)),
                    Err(_) => return failed(FailureKind::Crashed, format!("it printed `{line}`")),
                },
                Err(RecvTimeoutError::Disconnected) => {
                    return failed(FailureKind::Crashed, self.last_words());
                }
                Err(_) if deadline.is_some_and(|end| Instant::now() > end) => return Err(Stop::Deadline),
                Err(_) if Instant::now() <= limit => {}
                _ => return failed(FailureKind::TimedOut, format!("the limit is {:.1?}", self.limit)),
            }
        }
    }

    fn last_words(&mut self) -> String {
        let status = self.child.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string());
        let errors = fs::read_to_string(&self.errors).unwrap_or_default();
        errors.lines().next().map_or(status.clone(), |line| format!("{status}, after `{line}`"))
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            // SAFETY: this sends a signal to the child's own group, whose number is taken until it is reaped.
            unsafe { libc::killpg(self.child.id().cast_signed(), libc::SIGKILL) };
            let _ = self.child.wait();
        }
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Refused => "did not compile",
            Self::Wrong => "gave wrong outputs",
            Self::TimedOut => "ran out of time",
            Self::Crashed => "crashed",
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.message)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Failed(failure) => format!("a candidate {failure}").into(),
            Stop::Deadline => "the budget ran out before there was a result".to_owned().into(),
            Stop::Interrupted => "interrupted before there was a result".to_owned().into(),
            Stop::Fault(error) => error,
        }
    }
}

fn no_room(cause: io::Error) -> Error {
    format!("cannot write a temporary file: {cause}").into()
}
