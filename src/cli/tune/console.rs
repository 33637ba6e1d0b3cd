//! What the user sees of a search, and how they stop it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use risec::readable_seconds;
use risec::tune::{Ending, Log, Observer, Trial, Tuned};

use crate::cli::say;

const SIGNALS: [libc::c_int; 2] = [libc::SIGINT, libc::SIGTERM];
const TEMPLATE: &str = "{spinner} {bar:30} {prefix}  {wide_msg}";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// While it lives, Ctrl-C only asks the search to end. The bar draws itself only on a terminal.
pub struct Console {
    bar: ProgressBar,
    started: Instant,
    budget: Duration,
    /// What [`SIGNALS`] did before.
    handlers: [libc::sighandler_t; 2],
}

impl Console {
    pub fn new(started: Instant, budget: Duration) -> Self {
        extern "C" fn interrupt(_: libc::c_int) {
            INTERRUPTED.store(true, Ordering::Relaxed);
        }
        let handler = interrupt as extern "C" fn(libc::c_int) as libc::sighandler_t;
        // SAFETY: the handler only stores to an atomic.
        let handlers = SIGNALS.map(|signal| unsafe { libc::signal(signal, handler) });
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        Self { bar: ProgressBar::new(budget.as_millis() as u64).with_style(style), started, budget, handlers }
    }
}

impl Observer for Console {
    /// The search asks this all the time, so it also moves the bar.
    fn is_interrupted(&self) -> bool {
        let elapsed = self.started.elapsed();
        self.bar.set_position(elapsed.as_millis() as u64);
        self.bar.set_prefix(format!("{}/{:.0} s", elapsed.as_secs(), self.budget.as_secs_f64()));
        INTERRUPTED.load(Ordering::Relaxed)
    }

    fn stage(&self, what: &str) {
        self.bar.set_message(what.to_owned());
    }

    fn recorded(&self, trials: &[Trial]) {
        let Some(last) = trials.iter().rev().find_map(|trial| trial.outcome.as_ref().ok()) else { return };
        let (count, best) = (trials.len(), readable_seconds(last.leader_seconds));
        self.bar.set_message(format!("trial {count}, best {best}"));
        if let Some(trial) = trials.last().filter(|trial| trial.leads()) {
            self.bar.suspend(|| say(format_args!("trial {count:>3}  {best:>9}  {}", trial.origin)));
        }
    }

    fn warn(&self, message: &str) {
        self.bar.suspend(|| say(format_args!("warning: {message}")));
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        for (signal, handler) in SIGNALS.into_iter().zip(self.handlers) {
            // SAFETY: this puts back what `signal` returned.
            unsafe { libc::signal(signal, handler) };
        }
    }
}

pub fn summarise(tuned: &Tuned, log: &Log, elapsed: Duration) {
    let why = match tuned.ending {
        Ending::Budget => "the budget is spent",
        Ending::Trials => "--trials is reached",
        Ending::Exhausted => "nothing is left to try",
        Ending::Interrupted => "interrupted",
    };
    let plural = if log.added() == 1 { "" } else { "s" };
    say(format_args!("{} trial{plural} in {:.1} s; {why}", log.added(), elapsed.as_secs_f64()));
    let mut failures = BTreeMap::new();
    for (position, trial) in log.trials().iter().enumerate().skip(log.trials().len() - log.added()) {
        if let Err(failure) = &trial.outcome {
            failures.entry(failure.kind).or_insert((0, position + 1, &failure.message)).0 += 1;
        }
    }
    for (kind, (count, first, message)) in failures {
        say(format_args!("  {count} {kind}; trial {first}: {message}"));
    }
    let (time, start) = (readable_seconds(tuned.seconds), readable_seconds(tuned.start_seconds));
    let (trial, speed) = (tuned.trial + 1, tuned.start_seconds / tuned.seconds);
    match log.trials().iter().position(Trial::leads) == Some(tuned.trial) {
        true => say(format_args!("best: trial {trial}, {time}; nothing beat the start")),
        false => {
            say(format_args!("best: trial {trial}, {time}, {speed:.2}x the speed of the start ({start})"))
        }
    }
}
