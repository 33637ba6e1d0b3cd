//! Timing a call: a warm-up, then samples for a bounded while.

use std::time::{Duration, Instant};

use crate::Result;

const WARM_UP: Duration = Duration::from_millis(200);
/// Short calls are timed in batches of about this long, so that reading the clock costs nothing.
const SAMPLE: Duration = Duration::from_micros(200);
const BUDGET: Duration = Duration::from_secs(1);
/// Slow calls go over the budget to reach this many samples, but start none after `LIMIT`.
const ENOUGH_SAMPLES: usize = 3;
const LIMIT: Duration = Duration::from_secs(5);

/// How long one call takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timing {
    pub best_seconds: f64,
    pub median_seconds: f64,
    /// How many calls were timed.
    pub calls: u64,
    /// The seconds of one call in each sample, in the order of taking.
    pub samples: Vec<f64>,
}

impl Timing {
    /// Here and below, `call` gives the part of its time that does not count.
    pub(crate) fn measure(mut call: impl FnMut() -> Result<Duration>) -> Result<Self> {
        let batch = batch_for(warm_up(&mut call, WARM_UP)?);
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.is_empty()
            || start.elapsed() < if samples.len() < ENOUGH_SAMPLES { LIMIT } else { BUDGET }
        {
            samples.push(sample(&mut call, batch)?);
        }
        let mut sorted = samples.clone();
        sorted.sort_by(f64::total_cmp);
        let calls = batch * samples.len() as u64;
        Ok(Self { best_seconds: sorted[0], median_seconds: sorted[sorted.len() / 2], calls, samples })
    }

    /// The best time of one call in about `length`, warm-up included. A call that is longer runs once.
    pub(crate) fn round(mut call: impl FnMut() -> Result<Duration>, length: Duration) -> Result<f64> {
        let start = Instant::now();
        let mut best = warm_up(&mut call, length / 4)?;
        let batch = batch_for(best);
        while start.elapsed() < length {
            best = best.min(sample(&mut call, batch)?);
        }
        Ok(best)
    }
}

/// A time with two decimals, in the unit that suits it.
pub fn readable_seconds(seconds: f64) -> String {
    let units = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)];
    let (unit, scale) = units.into_iter().find(|(_, scale)| seconds >= *scale).unwrap_or(("ns", 1e-9));
    format!("{:.2} {unit}", seconds / scale)
}

/// Gives the mean seconds of a call.
fn warm_up(call: &mut impl FnMut() -> Result<Duration>, length: Duration) -> Result<f64> {
    let (start, mut calls, mut untimed) = (Instant::now(), 0u64, Duration::ZERO);
    while calls == 0 || start.elapsed() < length {
        untimed += call()?;
        calls += 1;
    }
    Ok((start.elapsed() - untimed).as_secs_f64() / calls as f64)
}

fn batch_for(call_seconds: f64) -> u64 {
    (SAMPLE.as_secs_f64() / call_seconds).ceil() as u64
}

fn sample(call: &mut impl FnMut() -> Result<Duration>, batch: u64) -> Result<f64> {
    let start = Instant::now();
    let untimed = (0..batch).map(|_| call()).sum::<Result<Duration>>()?;
    Ok((start.elapsed() - untimed).as_secs_f64() / batch as f64)
}
