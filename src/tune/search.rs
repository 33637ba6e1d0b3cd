//! Which candidate to try next. That depends only on the trials so far, so a search resumes from its log.

use std::collections::{HashMap, HashSet};

use strategies::choices::Recipe;

use super::log::{self, Trial, best_seconds};

/// How many of the fastest trials have their neighbours tried.
const PARENTS: usize = 4;
/// Far more combinations than a search can measure.
const MAX_SCANNED: usize = 100_000;

/// The strategies that a search may try.
pub enum Space {
    /// Every way to fix the recipe's `oneOf`s, and nothing else.
    Choices(Recipe),
    /// These, the likeliest first, and whatever small changes lead to from there.
    Around(Vec<Recipe>),
}

pub struct Candidate {
    /// The text of a recipe.
    pub strategy: String,
    pub origin: String,
    /// In a space of choices, the alternative taken at each.
    pub picks: Vec<usize>,
}

pub struct Search<'a> {
    space: &'a Space,
    /// The strategies that were handed out, which the log may not have yet.
    issued: HashSet<String>,
}

impl<'a> Search<'a> {
    pub fn new(space: &'a Space) -> Self {
        Self { space, issued: HashSet::new() }
    }

    /// A candidate that is new, if there is one. Seeds come before neighbours while `wants_seeds`.
    pub fn next(&mut self, trials: &[Trial], wants_seeds: bool) -> Option<Candidate> {
        self.issued.extend(trials.iter().map(|trial| trial.strategy.clone()));
        let candidate = match self.space {
            Space::Choices(recipe) => self.choice(recipe, trials),
            Space::Around(seeds) if wants_seeds => self.seed(seeds).or_else(|| self.neighbour(trials)),
            Space::Around(seeds) => self.neighbour(trials).or_else(|| self.seed(seeds)),
        }?;
        self.issued.insert(candidate.strategy.clone());
        Some(candidate)
    }

    fn seed(&self, seeds: &[Recipe]) -> Option<Candidate> {
        let mut texts = seeds.iter().map(Recipe::to_string).enumerate();
        let (rank, strategy) = texts.find(|(_, text)| !self.issued.contains(text))?;
        Some(Candidate { strategy, origin: format!("candidate {}", rank + 1), picks: Vec::new() })
    }

    /// Prefers faster parents, coarse changes, and changes that have not lost before.
    fn neighbour(&self, trials: &[Trial]) -> Option<Candidate> {
        let mut record = HashMap::<&str, i64>::new();
        for trial in trials {
            let losses = record.entry(&trial.origin).or_default();
            *losses = if trial.leads() { -1 } else { (*losses).max(0) + 1 };
        }
        let parents = ranking(trials).into_iter().filter(|trial| trial.outcome.is_ok()).take(PARENTS);
        let recipes = parents.filter_map(|parent| Recipe::parse("the log", &parent.strategy).ok());
        let neighbours = recipes.zip(0..).flat_map(|(recipe, rank)| {
            recipe.neighbours().into_iter().map(move |neighbour| (neighbour, rank))
        });
        let mut queue: Vec<_> = neighbours.collect();
        queue.sort_by_cached_key(|(neighbour, rank)| {
            2 * (rank + record.get(neighbour.change.as_str()).unwrap_or(&0)) + i64::from(neighbour.is_fine)
        });
        let mut candidates = queue.into_iter().map(|(neighbour, _)| Candidate {
            strategy: neighbour.recipe.to_string(),
            origin: neighbour.change,
            picks: Vec::new(),
        });
        candidates.find(|candidate| !self.issued.contains(&candidate.strategy))
    }

    /// The first alternatives; then one choice changed in the fastest trial that has such a change left;
    /// then whatever remains, which only a choice within a choice can leave.
    fn choice(&self, recipe: &Recipe, trials: &[Trial]) -> Option<Candidate> {
        let counts = &recipe.choices();
        let fits = |picks: &&Vec<usize>| {
            picks.len() == counts.len() && picks.iter().zip(counts).all(|(pick, count)| pick < count)
        };
        let first = vec![0; counts.len()];
        let parents = ranking(trials).into_iter().map(|trial| &trial.picks).filter(fits).chain([&first]);
        let near = parents.flat_map(|picks| one_change(picks, counts));
        let all = std::iter::successors(Some(first.clone()), |picks| successor(picks, counts));
        let mut candidates =
            [first.clone()].into_iter().chain(near).chain(all.take(MAX_SCANNED)).map(|picks| {
                let (fixed, chosen) = recipe.fixed(&picks);
                Candidate {
                    strategy: fixed.to_string(),
                    origin: format!("with {}", chosen.join(", ")),
                    picks,
                }
            });
        candidates.find(|candidate| !self.issued.contains(&candidate.strategy))
    }
}

/// The leader, then the others by their time, then the failures.
fn ranking(trials: &[Trial]) -> Vec<&Trial> {
    let leader = log::leader(trials);
    let mut ranked: Vec<(f64, &Trial)> = Vec::new();
    for (position, trial) in trials.iter().enumerate() {
        let seconds = best_seconds(trials, position).unwrap_or(f64::INFINITY);
        ranked.push((if leader == Some(position) { 0.0 } else { seconds }, trial));
    }
    ranked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    ranked.into_iter().map(|(_, trial)| trial).collect()
}

/// Each choice's nearest alternatives come first, since lists of sizes tend to be in order.
fn one_change(picks: &[usize], counts: &[usize]) -> Vec<Vec<usize>> {
    let each = counts.iter().enumerate().flat_map(|(choice, count)| (0..*count).map(move |to| (choice, to)));
    let mut changes: Vec<_> = each.filter(|(choice, to)| picks[*choice] != *to).collect();
    changes.sort_by_key(|(choice, to)| picks[*choice].abs_diff(*to));
    changes.into_iter().map(|(choice, to)| [&picks[..choice], &[to], &picks[choice + 1..]].concat()).collect()
}

/// Counts like an odometer.
fn successor(picks: &[usize], counts: &[usize]) -> Option<Vec<usize>> {
    let choice = (0..picks.len()).rfind(|choice| picks[*choice] + 1 < counts[*choice])?;
    let mut next = [&picks[..choice], &[picks[choice] + 1]].concat();
    next.resize(picks.len(), 0);
    Some(next)
}

impl From<&Trial> for Candidate {
    fn from(trial: &Trial) -> Self {
        Self { strategy: trial.strategy.clone(), origin: trial.origin.clone(), picks: trial.picks.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tune::Outcome;

    /// The strategies that a search tries, in order, on a machine where each takes `cost` of its numbers.
    fn explore(space: &Space, limit: usize, cost: fn(&[f64]) -> f64) -> Vec<Trial> {
        let (mut search, mut trials, mut best) = (Search::new(space), Vec::new(), f64::INFINITY);
        while trials.len() < limit
            && let Some(Candidate { strategy, origin, picks }) = search.next(&trials, true)
        {
            let numbers = strategy.split(|c: char| !c.is_ascii_digit()).filter_map(|word| word.parse().ok());
            let seconds = cost(&numbers.collect::<Vec<f64>>());
            let outcome = Ok(Outcome { seconds, leads: seconds < best, leader_seconds: best.min(seconds) });
            best = best.min(seconds);
            trials.push(Trial { strategy, origin, picks, outcome });
        }
        trials
    }

    fn recipe(body: &str) -> Recipe {
        Recipe::parse("test", &format!("strategy s = {body}")).unwrap()
    }

    #[test]
    fn neighbours_climb_to_a_distant_optimum() {
        let space = Space::Around(vec![recipe("split(x, 4) ; split(y, 512)")]);
        let trials = explore(&space, 30, |n| 1.0 + (n[0] / 96.0).ln().abs() + (n[1] / 7.0).ln().abs());
        assert_eq!(
            trials[log::leader(&trials).unwrap()].strategy,
            "strategy s = split(x, 96) ; split(y, 7)\n"
        );
    }

    #[test]
    fn every_combination_of_nested_choices_is_tried_once() {
        let space = Space::Choices(recipe("oneOf(a(1), b(oneOf(2, 3), oneOf(4, 5))) ; c(oneOf(6, 7, 8))"));
        let trials = explore(&space, 99, |n| n.iter().sum());
        assert_eq!(trials[0].strategy, "strategy s = a(1) ; c(6)\n");
        assert_eq!(trials.iter().map(|trial| &trial.strategy).collect::<HashSet<_>>().len(), 15);
        assert_eq!(trials.len(), 15);
    }
}
