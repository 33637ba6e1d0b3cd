//! Searching for a faster strategy by measurement.
//!
//! Every candidate lives in a child process. Times from different moments are never compared: a
//! candidate takes the lead only by winning a duel, in which it and the leader run in turns.

mod duel;
mod log;
mod search;
mod serve;
mod worker;

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use rise::{Sizes, Tensor};
use strategies::choices::Recipe;

use crate::Error;
use duel::duel;
pub(crate) use log::best_seconds;
pub use log::{Log, Outcome, Setup, Trial};
pub use search::Space;
use search::{Candidate, Search};
pub use serve::serve;
pub use worker::{Failure, FailureKind, Launcher};
use worker::{Stop, Worker, Workshop};

/// `naive` may take this share of the budget to make the expected outputs, and at least this long.
const REFERENCE_SHARE: f64 = 1.0 / 3.0;
const REFERENCE_LIMIT: Duration = Duration::from_secs(10);
/// Without a given limit, the start may take the budget and the others a multiple of what the start took.
const START_LIMIT: Duration = Duration::from_secs(60);
const TRIAL_LIMIT: Duration = Duration::from_secs(10);
const TRIAL_FACTOR: u32 = 5;
/// The most rounds of a challenge, and of the last duel against the start.
const CHALLENGE_ROUNDS: usize = 6;
const FINAL_ROUNDS: usize = 12;

/// What to tune, and within which bounds.
pub struct Task<'a> {
    pub space: Space,
    /// Text that goes before each candidate in its file, such as an `import`.
    pub preamble: String,
    pub sizes: &'a Sizes,
    pub inputs: &'a [Tensor],
    pub launcher: Launcher<'a>,
    /// When the budget began to run.
    pub started: Instant,
    pub budget: Duration,
    /// The most trials to add to the log.
    pub max_trials: Option<NonZeroUsize>,
    /// For compiling and checking one candidate.
    pub time_limit: Option<Duration>,
    /// How many candidates may compile at once. Only one is ever timed at once.
    pub jobs: NonZeroUsize,
}

/// Whoever waits for the search.
pub trait Observer {
    /// Asked many times a second. The search ends with the best so far once this is true.
    fn is_interrupted(&self) -> bool;
    fn stage(&self, what: &str);
    /// `trials` holds all so far, those of earlier runs too.
    fn recorded(&self, trials: &[Trial]);
    fn warn(&self, message: &str);
}

/// The result of a search.
pub struct Tuned {
    /// The winner's position in the log.
    pub trial: usize,
    pub recipe: Recipe,
    /// The best times of the winner and of the start, measured in turns unless the search was interrupted.
    pub seconds: f64,
    pub start_seconds: f64,
    pub threads: usize,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Budget,
    Trials,
    Exhausted,
    Interrupted,
}

/// Why a search has no result.
pub enum Untuned {
    /// No candidate worked, and this is how the first one failed.
    NothingWorked(Failure),
    Fault(Error),
}

/// Continues the search in `log`, and adds each trial to it.
pub fn tune(task: Task, log: &mut Log, observer: &dyn Observer) -> Result<Tuned, Untuned> {
    let workshop = Workshop::new(&task, observer)?;
    let mut tuner = Tuner { search: Search::new(&task.space), task: &task, workshop, log, observer };
    tuner.make_reference()?;
    let mut field = tuner.start()?;
    let ending = match tuner.resume(&mut field).and_then(|()| tuner.search(&mut field)) {
        Ok(ending) => ending,
        Err(Stop::Deadline) => Ending::Budget,
        Err(Stop::Interrupted) => Ending::Interrupted,
        Err(stop) => return Err(stop.into()),
    };
    tuner.finish(field, ending)
}

struct Tuner<'a> {
    task: &'a Task<'a>,
    search: Search<'a>,
    workshop: Workshop<'a>,
    log: &'a mut Log,
    observer: &'a dyn Observer,
}

/// The candidates that stay loaded.
struct Field<'a> {
    start: Entrant<'a>,
    /// None while the start leads.
    leader: Option<Entrant<'a>>,
    time_limit: Duration,
}

struct Entrant<'a> {
    /// Its position in the log.
    trial: usize,
    worker: Worker<'a>,
}

impl<'a> Field<'a> {
    fn leader(&mut self) -> &mut Entrant<'a> {
        self.leader.as_mut().unwrap_or(&mut self.start)
    }
}

impl<'a> Tuner<'a> {
    fn make_reference(&mut self) -> Result<(), Untuned> {
        self.observer.stage("running naive for the expected outputs");
        let limit = self.task.budget.mul_f64(REFERENCE_SHARE).max(REFERENCE_LIMIT);
        match self.workshop.spawn_naive(limit)?.ready(None) {
            Ok(()) => {}
            Err(Stop::Failed(failure)) => self.observer.warn(&format!(
                "`naive` {failure}; outputs are checked against those of the first candidate instead"
            )),
            Err(stop) => return Err(stop.into()),
        }
        Ok(())
    }

    /// Loads the first candidate that works. The budget does not cut this short.
    fn start(&mut self) -> Result<Field<'a>, Untuned> {
        self.observer.stage("measuring the start");
        let limit = self.task.time_limit.unwrap_or(self.task.budget.max(START_LIMIT));
        let logged = self.log.trials().iter().position(|trial| trial.outcome.is_ok());
        let mut first_failure = None;
        loop {
            let candidate = match logged {
                Some(trial) => Candidate::from(&self.log.trials()[trial]),
                None => match self.search.next(self.log.trials(), true) {
                    Some(candidate) if first_failure.is_none() || Instant::now() < self.deadline() => {
                        candidate
                    }
                    _ => return Err(self.nothing_worked(first_failure)),
                },
            };
            let (began, mut worker) = (Instant::now(), self.workshop.spawn(&candidate.strategy, limit)?);
            match worker.ready(None).and_then(|()| worker.round()) {
                Ok(seconds) => {
                    let trial = logged.unwrap_or(self.log.trials().len());
                    if logged.is_none() {
                        self.record(
                            candidate,
                            Ok(Outcome { seconds, leads: true, leader_seconds: seconds }),
                        )?;
                    }
                    let usual = (TRIAL_FACTOR * began.elapsed()).max(TRIAL_LIMIT);
                    let time_limit = self.task.time_limit.unwrap_or(usual);
                    return Ok(Field { start: Entrant { trial, worker }, leader: None, time_limit });
                }
                Err(Stop::Failed(failure)) if logged.is_none() => {
                    first_failure.get_or_insert(failure.clone());
                    self.record(candidate, Err(failure))?;
                }
                Err(stop) => return Err(stop.into()),
            }
        }
    }

    fn nothing_worked(&self, first: Option<Failure>) -> Untuned {
        let logged = self.log.trials().iter().find_map(|trial| trial.outcome.clone().err());
        logged
            .or(first)
            .map_or_else(|| Error::from("there is no candidate".to_owned()).into(), Untuned::NothingWorked)
    }

    /// Loads the log's leader. Like any other, it must beat the start again before it is chosen.
    fn resume(&mut self, field: &mut Field<'a>) -> Result<(), Stop> {
        let Some(trial) = log::leader(self.log.trials()).filter(|trial| *trial != field.start.trial) else {
            return Ok(());
        };
        let mut worker = self.workshop.spawn(&self.log.trials()[trial].strategy, field.time_limit)?;
        match worker.ready(None).and_then(|()| worker.round()) {
            Ok(_) => field.leader = Some(Entrant { trial, worker }),
            Err(Stop::Failed(failure)) => {
                self.observer.warn(&format!("trial {}, the log's best, {failure}", trial + 1));
            }
            // Without the log's best, a result would undo the earlier runs.
            Err(stop) => return Err(Stop::Fault(stop.into())),
        }
        Ok(())
    }

    fn search(&mut self, field: &mut Field<'a>) -> Result<Ending, Stop> {
        let most = self.task.max_trials.map_or(usize::MAX, NonZeroUsize::get);
        // Seeds get the first half of the time that is left.
        let halfway = Instant::now() + self.deadline().saturating_duration_since(Instant::now()) / 2;
        loop {
            let reserve = duel::length(&field.start.worker, FINAL_ROUNDS).min(self.task.budget / 4);
            let deadline = self.deadline() - reserve;
            let room = most.saturating_sub(self.log.added()).min(self.task.jobs.get());
            let wants_seeds = Instant::now() < halfway && self.log.added() < most.div_ceil(2);
            let batch: Vec<Candidate> =
                (0..room).map_while(|_| self.search.next(self.log.trials(), wants_seeds)).collect();
            if batch.is_empty() {
                return Ok(if room == 0 { Ending::Trials } else { Ending::Exhausted });
            }
            let workers = self.build(&batch, field.time_limit, deadline)?;
            for (candidate, worker) in batch.into_iter().zip(workers) {
                let outcome =
                    match worker.map_err(Stop::Failed).and_then(|w| self.challenge(field, w, deadline)) {
                        Ok(outcome) => Ok(outcome),
                        Err(Stop::Failed(failure)) => Err(failure),
                        Err(stop) => return Err(stop),
                    };
                self.record(candidate, outcome).map_err(Stop::Fault)?;
            }
        }
    }

    /// Compiles and checks candidates side by side. Afterwards nothing runs that could disturb a duel.
    fn build(
        &self,
        batch: &[Candidate],
        limit: Duration,
        deadline: Instant,
    ) -> Result<Vec<Result<Worker<'a>, Failure>>, Stop> {
        let workers = batch.iter().map(|candidate| self.workshop.spawn(&candidate.strategy, limit));
        let wait = |mut worker: Worker<'a>| match worker.ready(Some(deadline)) {
            Ok(()) => Ok(Ok(worker)),
            Err(Stop::Failed(failure)) => Ok(Err(failure)),
            Err(stop) => Err(stop),
        };
        workers.collect::<crate::Result<Vec<_>>>()?.into_iter().map(wait).collect()
    }

    fn challenge(
        &self,
        field: &mut Field<'a>,
        mut worker: Worker<'a>,
        deadline: Instant,
    ) -> Result<Outcome, Stop> {
        if Instant::now() > deadline {
            return Err(Stop::Deadline);
        }
        let leads = duel(&mut worker, &mut field.leader().worker, CHALLENGE_ROUNDS)?.is_won();
        let seconds = worker.best_seconds();
        if leads {
            field.leader = Some(Entrant { trial: self.log.trials().len(), worker });
        }
        Ok(Outcome { seconds, leads, leader_seconds: field.leader().worker.best_seconds() })
    }

    /// A chain of narrow wins may be luck, so the leader has to beat the start directly.
    fn finish(&mut self, field: Field<'a>, mut ending: Ending) -> Result<Tuned, Untuned> {
        let Field { mut start, mut leader, .. } = field;
        let mut times = None;
        if let Some(entrant) = leader.as_mut().filter(|_| ending != Ending::Interrupted) {
            self.observer.stage("measuring the best against the start");
            match duel(&mut entrant.worker, &mut start.worker, FINAL_ROUNDS) {
                Ok(score) if score.is_won() => times = Some(score.best_seconds()),
                Ok(_) | Err(Stop::Failed(_)) => leader = None,
                Err(Stop::Interrupted) => ending = Ending::Interrupted,
                Err(stop) => return Err(stop.into()),
            }
        }
        let Entrant { trial, worker } = leader.as_ref().unwrap_or(&start);
        let [seconds, start_seconds] = times.unwrap_or([worker.best_seconds(), start.worker.best_seconds()]);
        let recipe = Recipe::parse("the log", &self.log.trials()[*trial].strategy).map_err(Error::from)?;
        Ok(Tuned { trial: *trial, recipe, seconds, start_seconds, threads: worker.threads(), ending })
    }

    fn record(&mut self, candidate: Candidate, outcome: Result<Outcome, Failure>) -> crate::Result<()> {
        let Candidate { strategy, origin, picks } = candidate;
        self.log.add(Trial { strategy, origin, picks, outcome })?;
        self.observer.recorded(self.log.trials());
        Ok(())
    }

    fn deadline(&self) -> Instant {
        self.task.started + self.task.budget
    }
}

impl From<Error> for Untuned {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

impl From<Stop> for Untuned {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Failed(failure) => Self::NothingWorked(failure),
            other => Self::Fault(other.into()),
        }
    }
}
