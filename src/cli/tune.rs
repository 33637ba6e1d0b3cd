//! `risec tune`

mod console;
mod strategy_file;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use rise::{Diagnostic, FloatMode, Sizes, Tolerance};
use risec::report::{History, Page, Roofline};
use risec::tune::{self, Failure, FailureKind, Log, Setup, Space, Task, Tuned, Untuned};
use risec::{Compilation, Error, Options, Result, Signature, Target};
use strategies::choices::Recipe;

use super::bench::TimingOptions;
use super::entry::{Entry, EntryOptions};
use super::inputs::{InputOptions, Missing};
use super::output::{self, say};
use console::Console;
use strategy_file::StrategyFile;

/// Listing the candidates of `auto` takes no more of the budget than one part in this many.
const CANDIDATES_SHARE: u32 = 8;
/// More candidates at once would be chosen without knowing how the others did.
const MAX_JOBS: usize = 4;
/// A child holds its data twice, and the compiler.
const COMPILER_BYTES: u128 = 500 << 20;
/// Longer than anyone waits, and short enough to add to a clock.
const MAX_SECONDS: f64 = 1e8;

#[derive(clap::Args)]
pub struct Tune {
    #[command(flatten)]
    entry: EntryOptions,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    timing: TimingOptions,
    /// How long to search
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    budget: Duration,
    /// Stop after this many trials, even with time left
    #[arg(long, value_name = "N")]
    trials: Option<NonZeroUsize>,
    /// The strategy file to write [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The log to add to and resume from [default: the output's path, ending in .tuning.jsonl]
    #[arg(long, value_name = "PATH")]
    log: Option<PathBuf>,
    /// For compiling and checking one candidate [default: five times what the first took, at least 10]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
    /// How far an f32 output may be from naive's, as a share of the largest [default: as for run --verify]
    #[arg(long, value_name = "X", value_parser = parse_tolerance)]
    tolerance: Option<f64>,
    /// Hold one candidate for the tuner that was started with the same arguments
    #[arg(long, hide = true)]
    child: bool,
}

impl Tune {
    pub fn execute(&self) -> Result<()> {
        let (started, entry) = (Instant::now(), self.entry.load()?);
        if self.child {
            return self.serve(&entry);
        }
        self.timing.check(&entry)?;
        let (log_path, sources) = (self.log_path(), self.entry.sources());
        let outputs = [&self.output, &self.timing.report, &log_path];
        output::check_distinct(&sources, outputs.into_iter().flatten().map(PathBuf::as_path))?;
        let strategy = entry.resolve(self.entry.strategy())?;
        let recipe = Recipe::of(&strategy)?;
        let file = StrategyFile::new(sources.get(1).copied().filter(|_| strategy.has_own_rules()))?;
        let (sizes, inputs) = self.inputs.bind(&entry, Missing::Draw)?;
        let setup = self.setup(&entry, &sizes, &recipe);
        let space = space(&entry, &sizes, recipe, self.budget)?;
        let mut log = open_log(log_path.as_deref(), &setup)?;

        let launcher =
            super::process::again("--child").map_err(|cause| format!("cannot find risec itself: {cause}"))?;
        let task = Task {
            space,
            preamble: file.import(None),
            sizes: &sizes,
            inputs: &inputs,
            launcher: &launcher,
            started,
            budget: self.budget,
            max_trials: self.trials,
            time_limit: self.time_limit,
            jobs: jobs(Signature::of(&entry.program).bytes(&sizes)?),
        };
        let result = tune::tune(task, &mut log, &Console::new(started, self.budget));
        let tuned = match result {
            Ok(tuned) => tuned,
            Err(untuned) => {
                log.discard_if_useless();
                return Err(explain(untuned, &entry, &sizes));
            }
        };
        file.write(self.output.as_deref(), &tuned, &setup)?;
        console::summarise(&tuned, &log, started.elapsed());
        self.timing
            .report
            .as_ref()
            .map_or(Ok(()), |path| self.report(path, &entry, &sizes, &file, &tuned, &log))
    }

    fn serve(&self, entry: &Entry) -> Result<()> {
        let usual = super::run::tolerance(&entry.program, self.entry.floats());
        let tolerance = self.tolerance.map_or(usual, Tolerance::Relative);
        tune::serve(&entry.program, tolerance, self.entry.floats(), |strategy, sizes| {
            // On a GPU, `naive` would be one thread. The CPU gives the expected outputs instead.
            if strategy == "naive" && entry.target().accelerator().is_some() {
                let options = Options { target: Target::host(), ..entry.options(sizes) };
                return Compilation::new(&entry.program, &entry.resolve(strategy)?, options)?.load();
            }
            let mut executable = entry.compile_with(strategy, sizes)?.load()?;
            self.timing.threads().into_iter().for_each(|threads| executable.set_threads(threads));
            Ok(executable)
        })
    }

    fn log_path(&self) -> Option<PathBuf> {
        let is_stream = |path: &&PathBuf| matches!(output::destination(path), Ok(None));
        let beside = self.output.as_ref().filter(|path| !is_stream(path));
        self.log.clone().or_else(|| beside.map(|path| path.with_extension("tuning.jsonl")))
    }

    fn setup(&self, entry: &Entry, sizes: &Sizes, recipe: &Recipe) -> Setup {
        let from_environment = || env::var("OMP_NUM_THREADS").ok()?.split(',').next()?.trim().parse().ok();
        Setup {
            compiler: env!("CARGO_PKG_VERSION").into(),
            entry: entry.program.name.clone(),
            program: Setup::hash(&entry.program.to_string()),
            sizes: sizes.iter().map(|(size, value)| (size.label().into(), *value)).collect(),
            strategy: recipe.to_string(),
            target: risec::device_name(&entry.target())
                .ok()
                .flatten()
                .unwrap_or_else(|| entry.target().to_string()),
            threads: self.timing.threads().or_else(from_environment).map_or_else(cores, NonZeroUsize::get),
            strict_float: self.entry.floats() == FloatMode::Strict,
            tolerance: self.tolerance,
        }
    }

    fn report(
        &self,
        path: &Path,
        entry: &Entry,
        sizes: &Sizes,
        file: &StrategyFile,
        tuned: &Tuned,
        log: &Log,
    ) -> Result<()> {
        let temporary = file.temporary(&tuned.recipe)?;
        let compilation = entry.compile_with(&temporary.path().to_string_lossy(), sizes)?;
        let (program, target) = (&entry.program, &entry.target());
        let page = Page {
            program,
            sizes,
            target,
            threads: tuned.threads,
            seconds: tuned.seconds,
            history: History::Search(log.trials(), tuned),
            roofline: Roofline::measure(program, sizes, target, self.timing.threads())?,
            strategy: &tuned.recipe.to_string(),
            compilation: &compilation,
        };
        output::write_files(&[(path.into(), page.html()?.into())])
    }
}

fn space(entry: &Entry, sizes: &Sizes, recipe: Recipe, budget: Duration) -> Result<Space> {
    if !recipe.choices().is_empty() {
        return Ok(Space::Choices(recipe));
    }
    if !recipe.is_auto() {
        return Ok(Space::Around(vec![recipe]));
    }
    let (settings, start) = (entry.options(sizes).settings(), Instant::now());
    let mut seeds = Vec::new();
    for text in entry.resolve("auto")?.candidates(&entry.program, &settings) {
        seeds.push(Recipe::of(&entry.resolve(&text)?)?);
        if start.elapsed() > budget / CANDIDATES_SHARE {
            break;
        }
    }
    Ok(Space::Around(seeds))
}

fn open_log(path: Option<&Path>, setup: &Setup) -> Result<Log> {
    let Some(path) = path else { return Ok(Log::in_memory()) };
    let (log, warning) = Log::open(path, setup)?;
    if let Some(warning) = warning {
        say(format_args!("warning: {warning}"));
    }
    if !log.trials().is_empty() {
        say(format_args!("resuming after trial {} of {}", log.trials().len(), path.display()));
    }
    Ok(log)
}

/// As many as the cores and the memory allow, beside the start and the leader.
fn jobs(data_bytes: u128) -> NonZeroUsize {
    let each = data_bytes.saturating_mul(2).saturating_add(COMPILER_BYTES);
    let room =
        rise::available_memory().map_or(MAX_JOBS, |free| (free as u128 / each).saturating_sub(2) as usize);
    NonZeroUsize::new(cores().min(MAX_JOBS).min(room)).unwrap_or(NonZeroUsize::MIN)
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

fn explain(untuned: Untuned, entry: &Entry, sizes: &Sizes) -> Error {
    let failure = match untuned {
        Untuned::Fault(error) => return error,
        Untuned::NothingWorked(failure) => failure,
    };
    let error = Diagnostic::new(format!("no candidate worked; the first {failure}"));
    match failure {
        // The child saw a copy of the strategy. This way the error points into the user's own text.
        Failure { kind: FailureKind::Refused, .. } => entry.compile(sizes).err().unwrap_or(error.into()),
        Failure { kind: FailureKind::Wrong, .. } => error
            .note("outputs are checked against those of `naive`, which adds floats in the written order")
            .help("if rounding explains the difference, use --tolerance or --strict-float")
            .into(),
        Failure { kind: FailureKind::TimedOut, .. } => error.help("raise --time-limit").into(),
        Failure { kind: FailureKind::Crashed, .. } => error.into(),
    }
}

fn parse_seconds(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| 0.0 < *seconds && *seconds <= MAX_SECONDS);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("expected seconds above 0 and up to {MAX_SECONDS:e}"))
}

fn parse_tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..1.0).contains(share)).ok_or("expected a number from 0 to below 1")
}
