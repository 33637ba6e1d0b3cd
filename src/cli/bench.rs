//! `risec bench`

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use risec::report::{History, Page, Roofline};
use risec::{Result, Signature, Target, Timing, readable_seconds};
use serde_json::{Value, json};

use super::entry::{Entry, EntryOptions};
use super::inputs::{InputOptions, Missing};
use super::output;

/// The OpenMP runtime aborts if it cannot start a thread, so the count must stay within reason.
const MAX_THREADS: i64 = 1024;

#[derive(clap::Args)]
pub struct Bench {
    #[command(flatten)]
    entry: EntryOptions,
    #[command(flatten)]
    inputs: InputOptions,
    #[command(flatten)]
    timing: TimingOptions,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// The options of every command that times a kernel.
#[derive(clap::Args)]
pub struct TimingOptions {
    /// Threads for parallel loops [default: OMP_NUM_THREADS, else every core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS))]
    threads: Option<u16>,
    /// Also write a page with the times, the roofline, the strategy and its loops
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

impl TimingOptions {
    /// Checks that the entry can be timed here, in the way that is asked for.
    pub fn check(&self, entry: &Entry) -> Result<()> {
        let options = [("--threads", self.threads.is_some()), ("--report", self.report.is_some())];
        match options.into_iter().find(|option| option.1).zip(entry.target().accelerator()) {
            Some(((option, _), device)) => {
                Err(format!("{option} is for CPUs, not for {}", device.name()).into())
            }
            None => entry.check_runs_here(),
        }
    }

    pub fn threads(&self) -> Option<NonZeroUsize> {
        self.threads.and_then(|threads| NonZeroUsize::new(threads.into()))
    }
}

impl Bench {
    pub fn execute(&self) -> Result<()> {
        let entry = self.entry.load()?;
        let program = &entry.program;
        output::check_distinct(&self.entry.sources(), self.timing.report.as_deref())?;
        let (sizes, inputs) = self.inputs.bind(&entry, Missing::Draw)?;
        self.timing.check(&entry)?;
        let compilation = entry.compile(&sizes)?;
        let mut executable = compilation.load()?;
        if let Some(threads) = self.timing.threads() {
            executable.set_threads(threads);
        }
        let report = Report {
            entry: &program.name,
            sizes: program.sizes.iter().map(|size| (size.label(), sizes[size])).collect(),
            strategy: self.entry.strategy(),
            target: entry.target(),
            device: risec::device_name(&entry.target())?,
            threads: executable.threads(),
            timing: executable.time(&sizes, &inputs)?,
            flops: risec::float_operations(program, &sizes),
            bytes: Signature::of(program).bytes(&sizes)? as u64,
        };
        if let Some(path) = &self.timing.report {
            // A strategy that has no recipe can still be named.
            let recipe = compilation.strategy();
            let page = Page {
                program,
                sizes: &sizes,
                target: &report.target,
                threads: report.threads,
                seconds: report.timing.best_seconds,
                history: History::Samples(&report.timing),
                roofline: Roofline::measure(program, &sizes, &report.target, self.timing.threads())?,
                strategy: recipe.unwrap_or(report.strategy),
                compilation: &compilation,
            };
            output::write_files(&[(path.clone(), page.html()?.into())])?;
        }
        output::print(
            |out| if self.json { writeln!(out, "{}", report.json()) } else { write!(out, "{report}") },
        )
    }
}

struct Report<'a> {
    entry: &'a str,
    sizes: Vec<(&'a str, i64)>,
    strategy: &'a str,
    target: Target,
    device: Option<String>,
    threads: usize,
    timing: Timing,
    flops: Option<f64>,
    bytes: u64,
}

impl Report<'_> {
    /// Thousands of millions per second, in the best call.
    fn rate(&self, count: f64) -> f64 {
        count / self.timing.best_seconds / 1e9
    }

    fn json(&self) -> Value {
        json!({
            "entry": self.entry,
            "sizes": self.sizes.iter().copied().collect::<Value>(),
            "strategy": self.strategy,
            "target": self.target.name(),
            "device": self.device,
            "threads": self.threads,
            "calls": self.timing.calls,
            "best_seconds": self.timing.best_seconds,
            "median_seconds": self.timing.median_seconds,
            "flops": self.flops,
            "bytes": self.bytes,
            "gflop_per_second": self.flops.map(|flops| self.rate(flops)),
            "gb_per_second": self.rate(self.bytes as f64),
        })
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { entry, strategy, threads, timing, .. } = self;
        let sizes: String = self.sizes.iter().map(|(size, value)| format!(" {size}={value}")).collect();
        let plural = if *threads == 1 { "" } else { "s" };
        let place = match &self.device {
            Some(device) => format!("{} on {device}", self.target),
            None => format!("{threads} thread{plural} on {}", self.target.cpu()),
        };
        writeln!(f, "{entry}{sizes}, strategy {strategy}, {place}")?;
        let (best, median) = (readable_seconds(timing.best_seconds), readable_seconds(timing.median_seconds));
        writeln!(f, "  time     {best} best, {median} median of {} calls", timing.calls)?;
        match self.flops {
            Some(flops) => writeln!(f, "  compute  {:.2} GFLOP/s", self.rate(flops))?,
            None => writeln!(f, "  compute  GFLOP/s unknown: the program has a `while`")?,
        }
        writeln!(f, "  memory   {:.2} GB/s", self.rate(self.bytes as f64))
    }
}
