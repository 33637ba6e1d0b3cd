//! Many seeds on all cores, with a count for each route and a small file for each fault.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::case::Case;
use super::check::{Fault, Outcome};
use super::draw::Route;
use super::shrink::shrink;
use super::worker::{Request, Worker};

/// Later faults of a kind are saved as they were drawn.
const SHRUNK_OF_A_KIND: usize = 3;
const SEEDS_BETWEEN_NOTES: u64 = 1000;

#[derive(Default)]
pub struct Tally {
    pub routes: BTreeMap<String, Counts>,
    /// The seeds that failed, by [`Fault::kind`].
    pub faults: BTreeMap<String, Vec<u64>>,
    /// Hashes of the programs that agreed.
    programs: HashSet<u64>,
    /// The seeds that have not been started.
    rest: Range<u64>,
}

#[derive(Default)]
pub struct Counts {
    pub agreed: usize,
    pub not_run: usize,
    failed: usize,
    calls: usize,
    elements: usize,
    unbounded: usize,
    time: Duration,
}

/// Starts no seed after `time`.
pub fn run(seeds: Range<u64>, time: Duration, shrinking: Duration) -> Tally {
    let (start, tally) = (Instant::now(), Mutex::new(Tally { rest: seeds, ..Tally::default() }));
    super::on_all_cores(|| {
        let mut worker = Worker::default();
        let next = || (start.elapsed() < time).then(|| tally.lock().unwrap().rest.next())?;
        for seed in std::iter::from_fn(next) {
            if seed % SEEDS_BETWEEN_NOTES == 0 {
                eprintln!("at seed {seed} after {} s", start.elapsed().as_secs());
            }
            let begun = Instant::now();
            let (outcome, text) = worker.ask(&Request::Draw(seed));
            let earlier = tally.lock().unwrap().record(seed, &outcome, &text, begun.elapsed());
            if let Outcome::Failed(fault) = outcome {
                let time = if earlier < SHRUNK_OF_A_KIND { shrinking } else { Duration::ZERO };
                report(&format!("seed-{seed}"), &text, fault, &mut worker, time);
            }
        }
    });
    tally.into_inner().unwrap()
}

/// Shrinks the case, and saves it with its fault as a comment.
pub fn report(name: &str, text: &str, fault: Fault, worker: &mut Worker, time: Duration) {
    let (text, fault) = match Case::parse(text).map(|case| shrink(case, fault.clone(), worker, time)) {
        Ok((case, fault)) => (case.to_string(), fault),
        Err(_) => (text.into(), fault),
    };
    let target = std::env::current_exe().unwrap().ancestors().nth(3).unwrap().to_owned();
    let (folder, said) = (target.join("fuzz"), format!("{:?}: {}", fault.stage, fault.message));
    let (path, comment) =
        (folder.join(format!("{name}.rise")), said.lines().map(|line| format!("// {line}\n")));
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(&path, comment.chain([text]).collect::<String>()).unwrap();
    eprintln!("{}: {}", path.display(), said.lines().next().unwrap_or_default());
}

impl Tally {
    /// Gives the number of earlier faults of the same kind.
    fn record(&mut self, seed: u64, outcome: &Outcome, text: &str, time: Duration) -> usize {
        let counts = self.routes.entry(Route::of(seed).name()).or_default();
        counts.time += time;
        match outcome {
            Outcome::Agreed { calls, elements, unbounded } => {
                counts.agreed += 1;
                counts.calls += calls;
                counts.elements += elements;
                counts.unbounded += unbounded;
                let program: Vec<&str> = text.lines().filter(|line| !line.starts_with("//")).collect();
                self.programs.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(program));
            }
            Outcome::NotRun(why) => {
                counts.not_run += 1;
                eprintln!("seed {seed} was not run: {}", why.lines().next().unwrap_or_default());
            }
            Outcome::Failed(fault) => {
                counts.failed += 1;
                let seeds = self.faults.entry(fault.kind()).or_default();
                seeds.push(seed);
                return seeds.len() - 1;
            }
        }
        0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{:36} agreed not run  failed    runs   elements  unbounded  seconds", "route")?;
        for (route, Counts { agreed, not_run, failed, calls, elements, unbounded, time }) in &self.routes {
            let seconds = time.as_secs_f64();
            writeln!(
                f,
                "{route:35}{agreed:8}{not_run:8}{failed:8}{calls:8}{elements:11}{unbounded:11}{seconds:9.1}"
            )?;
        }
        let agreed: usize = self.routes.values().map(|counts| counts.agreed).sum();
        writeln!(f, "{agreed} cases agreed, with {} different programs", self.programs.len())?;
        self.faults.iter().try_for_each(|(kind, seeds)| writeln!(f, "FAULT {kind}: seeds {seeds:?}"))?;
        if self.rest.is_empty() {
            Ok(())
        } else {
            writeln!(f, "the time is up: go on with the seeds {:?}", self.rest)
        }
    }
}
