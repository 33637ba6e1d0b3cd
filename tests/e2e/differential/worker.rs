//! Cases are checked in a second copy of this test program, so that a crash or a hang is a fault like any other.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs, ptr};

use serde::{Deserialize, Serialize};

use super::case::Case;
use super::check::{Fault, Outcome, Stage, check};
use super::draw::draw;

/// The test that calls [`serve_if_asked`], and the variable that asks.
const TEST: &str = "differential::the_campaign_finds_no_fault";
const IS_WORKER: &str = "RISEC_AS_WORKER";
/// Sets a reply apart from what the test harness prints.
const MARK: &str = "reply ";

/// The processor time that a stage may take, which a busy machine does not stretch.
const STAGE_MILLISECONDS: i64 = 20_000;
const CALL_MILLISECONDS: i64 = 2_000;
/// A deadlock takes no processor time.
const WALL_SECONDS: u32 = 120;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Draw(u64),
    Check(String),
    /// With a tenth of the time, for shrinking.
    CheckHastily(String),
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Drew(String),
    Entered(Stage),
    Finished(Outcome),
}

/// Starts a process when it needs one.
#[derive(Default)]
pub struct Worker(Option<Process>);

struct Process {
    child: Child,
    replies: BufReader<ChildStdout>,
    stderr: fs::File,
}

impl Worker {
    /// The outcome, and the text of the case if it was drawn.
    pub fn ask(&mut self, request: &Request) -> (Outcome, String) {
        let process = self.0.get_or_insert_with(Process::start);
        let line = serde_json::to_string(request).unwrap() + "\n";
        process.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        let (mut text, mut stage) = (String::new(), Stage::Interpreter);
        for line in process.replies.by_ref().lines().map_while(Result::ok) {
            match line.strip_prefix(MARK).map(|reply| serde_json::from_str(reply).unwrap()) {
                Some(Reply::Drew(case)) => text = case,
                Some(Reply::Entered(entered)) => stage = entered,
                Some(Reply::Finished(outcome)) => return (outcome, text),
                None => {}
            }
        }
        (Outcome::Failed(Fault { stage, message: self.0.take().unwrap().cause_of_death() }), text)
    }
}

impl Process {
    fn start() -> Self {
        let stderr = tempfile::tempfile().unwrap();
        let mut child = Command::new(env::current_exe().unwrap())
            .args([TEST, "--exact", "--nocapture"])
            // The idle threads of one worker should not spin on the core of another.
            .envs([(IS_WORKER, "1"), ("KMP_BLOCKTIME", "0"), ("RUST_BACKTRACE", "0")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone().unwrap())
            .spawn()
            .unwrap();
        Self { replies: BufReader::new(child.stdout.take().unwrap()), child, stderr }
    }

    fn cause_of_death(mut self) -> String {
        use std::os::unix::process::ExitStatusExt;
        let (status, mut said) = (self.child.wait().unwrap(), String::new());
        self.stderr.rewind().and_then(|()| self.stderr.read_to_string(&mut said)).ok();
        match (status.signal(), said.split_once("panicked at ")) {
            (Some(libc::SIGPROF | libc::SIGALRM), _) => "it did not end in time".into(),
            (None, Some((_, place))) => format!("panicked: {}", place.replacen('\n', " ", 1).trim_end()),
            _ => format!("crashed with {status}\n{said}").trim_end().into(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.child.wait().ok();
    }
}

/// In a worker, answers requests until there are no more, and exits.
pub fn serve_if_asked() {
    if env::var_os(IS_WORKER).is_none() {
        return;
    }
    for (resource, bytes) in [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_DATA, 4 << 30)] {
        // SAFETY: the pointer is that of a value of the right type.
        unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }) };
    }
    let serve = || {
        for line in std::io::stdin().lines() {
            reply(&Reply::Finished(answer(&serde_json::from_str(&line.unwrap()).unwrap())));
            set_timers(0, 0);
        }
        Ok(())
    };
    risec::with_deep_stack(serve).unwrap();
    std::process::exit(0);
}

fn answer(request: &Request) -> Outcome {
    let (current, haste) =
        (Cell::new(Stage::Interpreter), if let Request::CheckHastily(_) = request { 10 } else { 1 });
    let mut enter = |stage| {
        current.set(stage);
        reply(&Reply::Entered(stage));
        let limit = if stage == Stage::NativeCode { CALL_MILLISECONDS } else { STAGE_MILLISECONDS };
        set_timers(limit / haste, WALL_SECONDS);
    };
    let show = |case: &Case| reply(&Reply::Drew(case.to_string()));
    enter(Stage::Strategy);
    let text = match request {
        Request::Draw(seed) => draw(*seed, show).inspect(show).map(|case| case.to_string()),
        Request::Check(text) | Request::CheckHastily(text) => Ok(text.clone()),
    };
    // What is checked is the text, so a saved file repeats the fault.
    let outcome = text.and_then(|text| check(&Case::parse(&text)?, &mut enter));
    outcome
        .unwrap_or_else(|error| Outcome::Failed(Fault { stage: current.get(), message: error.to_string() }))
}

fn reply(reply: &Reply) {
    println!("\n{MARK}{}", serde_json::to_string(reply).unwrap());
}

/// When either runs out, its signal ends the process. Zero stops it.
fn set_timers(processor_milliseconds: i64, wall_seconds: u32) {
    let time = |ms: i64| libc::timeval { tv_sec: ms / 1000, tv_usec: ms % 1000 * 1000 };
    let timer = libc::itimerval { it_interval: time(0), it_value: time(processor_milliseconds) };
    // SAFETY: one pointer is that of a value of the right type, and the other may be null.
    unsafe {
        libc::setitimer(libc::ITIMER_PROF, &timer, ptr::null_mut());
        libc::alarm(wall_seconds);
    }
}
