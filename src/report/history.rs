//! The chart of the best time so far, against trials or samples.

use super::plot::{Axis, Plot, Point};
use crate::tune::Trial;
use crate::{Timing, readable_seconds};

/// Of more samples than this, only some get a dot.
const MAX_DOTS: usize = 400;
/// A sample of over this many times the median does not stretch the axis, and lies along its top.
const OUTLIER: f64 = 2.0;

pub fn of_trials(trials: &[Trial], chosen: usize) -> String {
    let numbered = || trials.iter().zip(1..).map(|(trial, number)| (trial, f64::from(number)));
    let timed = || numbered().filter_map(|(trial, at)| Some((at, trial.outcome.as_ref().ok()?)));
    let leader: Vec<Point> = timed().map(|(at, outcome)| (at, outcome.leader_seconds)).collect();
    let times = timed().map(|(_, outcome)| outcome.seconds).chain(leader.iter().map(|point| point.1));
    let (mut plot, unit) = frame("trial", trials.len(), times);
    plot.line("best", &staircase(&leader, trials.len(), unit));
    for (position, (trial, at)) in numbered().enumerate() {
        let hint = |result: String| format!("trial {at}, {}: {result}", trial.origin);
        match &trial.outcome {
            Err(failure) => plot.dot("failed", (at, f64::INFINITY), 3.0, &hint(failure.to_string())),
            Ok(outcome) => {
                let (class, radius) = match outcome.leads {
                    _ if position == chosen => ("kernel", 6.0),
                    true => ("leader", 4.0),
                    false => ("sample", 3.0),
                };
                plot.dot(
                    class,
                    (at, outcome.seconds / unit),
                    radius,
                    &hint(readable_seconds(outcome.seconds)),
                );
            }
        }
    }

    let caption = "The line is the leader's best time; each duel times it again. Blue trials took the lead, the \
                   orange one was chosen, and red ones along the top failed.";
    section("Best time against trials", plot, caption)
}

pub fn of_samples(timing: &Timing) -> String {
    let (samples, mut records) = (&timing.samples, Vec::<Point>::new());
    let shown = samples.iter().map(|seconds| seconds.min(OUTLIER * timing.median_seconds));
    let (mut plot, unit) = frame("sample", samples.len(), shown);
    for (position, &seconds) in samples.iter().enumerate() {
        let at = (position + 1) as f64;
        if records.last().is_none_or(|(_, best)| seconds < *best) {
            records.push((at, seconds));
        }
        if position % samples.len().div_ceil(MAX_DOTS) == 0 {
            plot.dot("sample", (at, seconds / unit), 2.0, &readable_seconds(seconds));
        }
    }
    plot.line("best", &staircase(&records, samples.len(), unit));
    let caption = "Dots are samples of the time of one call, and the line is the best so far. The spread above \
                   the line is the machine's noise.";
    section("Best time against samples", plot, caption)
}

/// Empty axes that hold all of `times`, and the seconds in one unit of theirs.
fn frame(noun: &str, count: usize, times: impl Iterator<Item = f64>) -> (Plot, f64) {
    let (least, most) = times.fold((f64::INFINITY, 0.0f64), |(least, most), t| (least.min(t), most.max(t)));
    let units = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)];
    let (name, unit) = units.into_iter().find(|(_, unit)| least >= *unit).unwrap_or(("ns", 1e-9));
    let (title, least, most) = (format!("time, {name}"), least / unit, most / unit);
    let y = match most > 4.0 * least {
        true => Axis::logarithmic(title, least / 1.5, most * 1.5),
        false => Axis::linear(title, most * 1.08, 0.0),
    };
    (Plot::new(Axis::linear(noun, count as f64, 1.0), y), unit)
}

/// A line that keeps each level until the next, and the last until `end`.
fn staircase(levels: &[Point], end: usize, unit: f64) -> Vec<Point> {
    let ends = levels.iter().skip(1).map(|(at, _)| *at).chain([end as f64]);
    levels
        .iter()
        .zip(ends)
        .flat_map(|(&(at, seconds), end)| [(at, seconds / unit), (end, seconds / unit)])
        .collect()
}

fn section(title: &str, plot: Plot, caption: &str) -> String {
    format!("<section><h2>{title}</h2>{}<p>{caption}</p></section>", plot.svg(title))
}
