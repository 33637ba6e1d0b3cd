//! A timed kernel as one self-contained HTML page.

mod history;
mod plot;
mod probes;
mod roofline;

use rise::{Program, Sizes};

use crate::tune::{Trial, Tuned, best_seconds};
use crate::{Compilation, Emit, Result, Signature, Target, Timing, float_operations, readable_seconds};
pub use probes::Roofline;

/// The table of a search lists this many of its fastest trials.
const LISTED_TRIALS: usize = 10;

pub struct Page<'a> {
    pub program: &'a Program,
    pub sizes: &'a Sizes,
    pub target: &'a Target,
    pub threads: usize,
    /// Of the best call.
    pub seconds: f64,
    pub history: History<'a>,
    pub roofline: Roofline,
    pub strategy: &'a str,
    pub compilation: &'a Compilation,
}

/// How the best time came about.
pub enum History<'a> {
    Samples(&'a Timing),
    Search(&'a [Trial], &'a Tuned),
}

/// What one call does, and how fast.
#[derive(Clone, Copy)]
struct Work {
    /// None with a `while`.
    flops: Option<f64>,
    bytes: f64,
    seconds: f64,
}

impl Page<'_> {
    pub fn html(&self) -> Result<String> {
        let bytes = Signature::of(self.program).bytes(self.sizes)? as f64;
        let work = Work { flops: float_operations(self.program, self.sizes), bytes, seconds: self.seconds };
        let (command, history, trials) = match self.history {
            History::Samples(timing) => ("bench", history::of_samples(timing), String::new()),
            History::Search(trials, tuned) => {
                ("tune", history::of_trials(trials, tuned.trial), trial_table(trials, tuned.trial))
            }
        };
        let sizes = self.program.sizes.iter().map(|size| format!("{size} = {}", self.sizes[size]));
        let threads = format!("{} on {}", counted(self.threads, "thread"), self.target.cpu());
        Ok(format!(
            include_str!("report/page.html"),
            style = include_str!("report/style.css"),
            entry = escape(&self.program.name),
            command = command,
            setting = escape(&sizes.chain([threads]).collect::<Vec<_>>().join(", ")),
            figures = self.figures(work),
            history = history,
            roofline = roofline::section(&self.roofline, work),
            strategy = escape(self.strategy.trim_end()),
            loops =
                escape(String::from_utf8_lossy(&self.compilation.emit(Emit::Loops, "kernel")?).trim_end()),
            trials = trials,
        ))
    }

    fn figures(&self, work: Work) -> String {
        let mut figures = vec![(readable_seconds(work.seconds), "best time of one call".to_owned())];
        figures.push(match self.history {
            History::Samples(timing) => {
                (readable_seconds(timing.median_seconds), format!("median of {} calls", timing.calls))
            }
            History::Search(_, tuned) => {
                let start = readable_seconds(tuned.start_seconds);
                (
                    format!("{:.2}×", tuned.start_seconds / tuned.seconds),
                    format!("as fast as the start's {}", start.replace(' ', "&nbsp;")),
                )
            }
        });
        let rate = |count: f64| significant(count / work.seconds / 1e9);
        figures.extend(work.flops.filter(|flops| *flops > 0.0).map(|flops| (rate(flops), "GFLOP/s".into())));
        figures.push((rate(work.bytes), "GB/s of inputs and outputs".into()));
        let (least, bound) = self.roofline.limit(work.flops.unwrap_or(0.0), work.bytes);
        figures.push((format!("{:.0}%", 100.0 * least / work.seconds), format!("of the {bound} roof")));
        figures.iter().map(|(value, label)| format!("<li><b>{value}</b>{label}</li>")).collect()
    }
}

/// The chosen trial and the fastest others, then how many failed.
fn trial_table(trials: &[Trial], chosen: usize) -> String {
    let timed = (0..trials.len()).filter_map(|at| Some((at, best_seconds(trials, at)?)));
    let mut timed: Vec<(usize, f64)> = timed.collect();
    timed.sort_by(|(a, x), (b, y)| (*a != chosen).cmp(&(*b != chosen)).then(x.total_cmp(y)));
    let row = |position: usize, result: String| {
        let Trial { origin, strategy, .. } = &trials[position];
        let (origin, strategy) = (escape(origin), escape(strategy.trim_end()));
        let class = if position == chosen { " class=\"chosen\"" } else { "" };
        let details = format!("<details><summary>{origin}</summary><pre>{strategy}</pre></details>");
        format!("<tr{class}><td>{}</td><td>{result}</td><td>{details}</td></tr>\n", position + 1)
    };
    let table = |result: &str, rows: String| {
        format!("<table><tr><th>Trial</th><th>{result}</th><th>Origin and strategy</th></tr>\n{rows}</table>")
    };
    let fastest = timed.iter().take(LISTED_TRIALS).map(|(at, seconds)| row(*at, readable_seconds(*seconds)));
    let failed =
        trials.iter().enumerate().filter_map(|(at, trial)| Some((at, trial.outcome.as_ref().err()?)));
    let failed: Vec<String> = failed.map(|(at, failure)| row(at, escape(&failure.to_string()))).collect();
    let failures = match failed.len() {
        0 => String::new(),
        count => format!(
            "<details class=\"failures\"><summary>{} failed</summary>{}</details>",
            counted(count, "trial"),
            table("Failure", failed.concat())
        ),
    };
    format!(
        "<section class=\"wide\"><h2>The fastest trials</h2>{}{failures}</section>",
        table("Best&nbsp;time", fastest.collect())
    )
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At least three digits, without an exponent.
fn significant(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).max(0.0) as usize } else { 0 };
    format!("{value:.decimals$}")
}
