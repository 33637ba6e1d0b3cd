//! The search for the cheapest equal program.
//!
//! Rules that are written in RISE run first, on the program as it is. The cheapest few results and the
//! program itself then go to the loop form, where the algebra takes over.

use egg::Id;
use rise::Term;

use super::algebra::{Algebra, choices};
use super::cost::Stages;
use super::graph::Graph;
use super::matching::{Instance, apply_everywhere};
use super::proof::{Move, Proof};
use super::search::{Iteration, Limits, Search, Stop};
use crate::loop_form::is_high_level;
use crate::{Context, to_loop_form};

/// How many results of the first rules are lowered.
const CANDIDATES: usize = 4;
/// The first rules may use up this part of the nodes and of the iterations.
const FIRST_SHARE: usize = 4;
/// A result must save this part of the work, since the costs are only estimates.
const LEAST_GAIN: f64 = 0.005;

/// An e-graph of programs that equal one term.
pub struct Saturation {
    search: Search,
    source: Id,
    lowered: Id,
    pub stop: Stop,
}

/// A program in loop form.
pub struct Found {
    pub term: Term,
    /// In additions.
    pub cost: f64,
    id: Id,
}

impl Saturation {
    pub fn new(term: &Term, rules: &[Instance], limits: Limits, stages: Stages, context: &Context) -> Self {
        let mut search = Search::new(Graph::new(true), context, limits);
        search.extractor.stages = stages;
        let source = search.graph.add(term);
        let (lowered, stop) = explore(&mut search, &[source], rules, &mut |_| false);
        Self { search, source, lowered: lowered[0], stop }
    }

    /// The cheapest program, if it beats the term as `naive` lowers it.
    pub fn improvement(&mut self) -> Option<Found> {
        let best = self.search.cheapest(self.source);
        let is_better = self.search.cost(best).work < self.naive_cost() * (1.0 - LEAST_GAIN);
        is_better.then(|| self.found(best))
    }

    pub fn naive_cost(&mut self) -> f64 {
        self.search.cost(self.lowered).work
    }

    /// Up to `count` programs that differ in more than names, cheapest first.
    pub fn cheapest(&mut self, count: usize) -> Vec<Found> {
        let mut distinct: Vec<Found> = Vec::new();
        for id in self.search.ranked(self.source, count.saturating_mul(3)) {
            if distinct.len() < count && !self.search.cost(id).is_high_level {
                let found = self.found(id);
                distinct
                    .extend(Some(found).filter(|found| distinct.iter().all(|own| own.term != found.term)));
            }
        }
        distinct
    }

    pub fn proof(&mut self, found: &Found) -> Proof {
        let mut proof = self.search.proof(self.source, found.id);
        if found.id != self.lowered {
            proof.push(Move::Lower);
        }
        proof
    }

    pub fn history(&self) -> &[Iteration] {
        &self.search.history
    }

    pub fn nodes(&self) -> usize {
        self.search.graph.egg.total_number_of_nodes()
    }

    /// The graph in Graphviz's language.
    pub fn dot(&self) -> String {
        self.search.graph.egg.dot().to_string()
    }

    fn found(&mut self, id: Id) -> Found {
        let term = self.search.term(id);
        // Lowering again gives the new loops and stages their names.
        let term = if id == self.lowered { term } else { to_loop_form(&term, &self.search.context) };
        Found { term, cost: self.search.cost(id).work, id }
    }
}

/// Grows the graph from each of `sources`, and gives their loop forms.
pub(super) fn explore(
    search: &mut Search,
    sources: &[Id],
    rules: &[Instance],
    is_done: &mut dyn FnMut(&mut Search) -> bool,
) -> (Vec<Id>, Stop) {
    let (limits, mut candidates, mut first_stop) = (search.limits, sources.to_vec(), Stop::Saturated);
    if !rules.is_empty() {
        sources.iter().for_each(|source| drop(choices(search, "foldConstants", *source)));
        let (nodes, iterations) = (limits.nodes / FIRST_SHARE, limits.iterations.div_ceil(FIRST_SHARE));
        search.limits = Limits { nodes, iterations, time: limits.time.map(|time| time / 2) };
        first_stop = search.run(|search| apply_everywhere(search, rules), &mut *is_done);
        search.limits = limits;
        for source in sources {
            let cheapest = search.ranked(*source, CANDIDATES);
            candidates.extend(cheapest.into_iter().filter(|id| !sources.contains(id)));
        }
    }
    let lower = search.number(Move::Lower);
    let lowered = |id: Id| search.attempt(lower, id).ok().flatten().expect("every term has a loop form");
    let programs: Vec<Id> = candidates.into_iter().map(lowered).collect();
    search.extractor.wants_loop_form = true;

    let suits_loops =
        |(rule, _): &&Instance| rule.pattern().is_some_and(|left| !left.contains(&is_high_level));
    let rules: Vec<Instance> = rules.iter().filter(suits_loops).cloned().collect();
    let mut algebra = Algebra::new(&programs);
    let iteration = |search: &mut Search| {
        algebra.iterate(search);
        apply_everywhere(search, &rules);
    };
    let stop = match search.run(iteration, is_done) {
        Stop::Saturated => first_stop,
        stop => stop,
    };
    (programs[..sources.len()].to_vec(), stop)
}
