//! Timing two candidates in turns, so that a busy moment on the machine hits both.

use std::time::{Duration, Instant};

use super::worker::{Stop, Worker};

/// The challenger's best time must be below this share of the holder's.
const MARGIN: f64 = 0.99;
/// A challenger that is this much slower after [`LEAST_ROUNDS`] gets no more.
const HOPELESS: f64 = 1.1;
const LEAST_ROUNDS: usize = 2;
/// Slow kernels get fewer rounds, so that a duel lasts about this long for each round that was asked for.
const ROUND_ALLOWANCE: Duration = Duration::from_millis(250);

/// The challenger's and the holder's best time in each round.
pub struct Score(Vec<[f64; 2]>);

pub fn duel(challenger: &mut Worker, holder: &mut Worker, rounds: usize) -> Result<Score, Stop> {
    let (mut score, began) = (Score(Vec::new()), Instant::now());
    for played in 1..=rounds {
        let ours = challenger.round()?;
        let theirs = holder.round().map_err(|stop| match stop {
            Stop::Failed(failure) => Stop::Fault(format!("a candidate that had worked {failure}").into()),
            other => other,
        })?;
        score.0.push([ours, theirs]);
        let [ours, theirs] = score.best_seconds();
        let is_long = began.elapsed() > ROUND_ALLOWANCE * rounds as u32;
        if ours > 2.0 * theirs || played >= LEAST_ROUNDS && (ours > HOPELESS * theirs || is_long) {
            break;
        }
    }
    Ok(score)
}

/// About how long a duel against `holder` takes at most.
pub fn length(holder: &Worker, rounds: usize) -> Duration {
    let round = 2 * holder.round_length();
    (round.min(ROUND_ALLOWANCE) * rounds as u32).max(round * LEAST_ROUNDS as u32)
}

impl Score {
    /// One lucky call is not enough: the challenger needs the better best time and two rounds in three.
    pub fn is_won(&self) -> bool {
        let ([ours, theirs], rounds) = (self.best_seconds(), self.0.len());
        let wins = self.0.iter().filter(|[ours, theirs]| ours < theirs).count();
        ours < MARGIN * theirs && 3 * wins >= 2 * rounds
    }

    /// The challenger's and the holder's.
    pub fn best_seconds(&self) -> [f64; 2] {
        [0, 1].map(|side| self.0.iter().map(|round| round[side]).fold(f64::INFINITY, f64::min))
    }
}

#[cfg(test)]
mod tests {
    use super::Score;

    #[test]
    fn a_win_needs_a_margin_and_most_rounds() {
        assert!(Score(vec![[0.9, 1.0], [1.4, 1.5], [1.2, 1.0]]).is_won());
        assert!(!Score(vec![[0.5, 1.0], [1.1, 1.0], [1.1, 1.0]]).is_won());
        assert!(!Score(vec![[0.995, 1.0]; 3]).is_won());
    }
}
