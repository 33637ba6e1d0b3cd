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
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub best_seconds: f64,
    pub median_seconds: f64,
    /// How many calls were timed.
    pub calls: u64,
}

impl Timing {
    pub(crate) fn measure(mut call: impl FnMut() -> Result<()>) -> Result<Self> {
        let (start, mut warm_calls) = (Instant::now(), 0u64);
        while warm_calls == 0 || start.elapsed() < WARM_UP {
            call()?;
            warm_calls += 1;
        }
        let batch = (warm_calls as f64 * SAMPLE.div_duration_f64(start.elapsed())).ceil() as u64;

        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.is_empty()
            || start.elapsed() < if samples.len() < ENOUGH_SAMPLES { LIMIT } else { BUDGET }
        {
            let sample_start = Instant::now();
            (0..batch).try_for_each(|_| call())?;
            samples.push(sample_start.elapsed().as_secs_f64() / batch as f64);
        }
        samples.sort_by(f64::total_cmp);
        let calls = batch * samples.len() as u64;
        Ok(Self { best_seconds: samples[0], median_seconds: samples[samples.len() / 2], calls })
    }
}
