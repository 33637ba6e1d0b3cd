//! An e-graph that grows in iterations, within limits, and keeps an account of its growth.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::time::{Duration, Instant};

use egg::Id;
use rise::Term;

use super::cost::Cost;
use super::extract::Extractor;
use super::graph::Graph;
use super::proof::{Move, Proof, context_for};
use crate::{Context, Refusal, Rewritten};

/// Without a time limit, the result is the same on every run.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub nodes: usize,
    pub iterations: usize,
    pub time: Option<Duration>,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// No rule had anything to add.
    Saturated,
    /// It found what it was looking for.
    Goal,
    Nodes(usize),
    Iterations(usize),
    Time(Duration),
}

/// The graph after one iteration.
#[derive(Clone, Debug)]
pub struct Iteration {
    pub nodes: usize,
    pub classes: usize,
    /// What each rule that applied has added.
    pub rules: BTreeMap<String, Growth>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Growth {
    pub applications: usize,
    pub nodes: usize,
}

pub(super) struct Search {
    pub graph: Graph,
    pub context: Context,
    pub limits: Limits,
    pub history: Vec<Iteration>,
    /// The first side condition that failed.
    pub refusal: Option<String>,
    pub extractor: Extractor,
    started: Instant,
    /// Each move is known to egg's explanations by its position here.
    moves: Vec<Move>,
    tried: HashMap<(usize, Id), Rewritten<Option<Id>>>,
    /// The equalities that this iteration has found.
    found: Vec<(Id, Id, usize)>,
    growth: BTreeMap<String, Growth>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { nodes: 100_000, iterations: 40, time: None }
    }
}

impl Search {
    pub fn new(graph: Graph, context: &Context, limits: Limits) -> Self {
        let (history, refusal, extractor, moves, tried, found, growth) = Default::default();
        let (context, started) = (context.clone(), Instant::now());
        Self { graph, context, limits, history, refusal, extractor, started, moves, tried, found, growth }
    }

    /// The number by which [`Self::attempt`] knows a move.
    pub fn number(&mut self, step: Move) -> usize {
        self.moves.iter().position(|own| *own == step).unwrap_or_else(|| {
            self.moves.push(step);
            self.moves.len() - 1
        })
    }

    /// What the move makes of a definite term. The two become equal when the iteration ends.
    pub fn attempt(&mut self, number: usize, id: Id) -> Rewritten<Option<Id>> {
        if let Some(outcome) = self.tried.get(&(number, id)) {
            return outcome.clone();
        }
        let (term, step) = (self.graph.term(id), &self.moves[number]);
        let outcome = step.apply(&term, &context_for(&term, &self.graph.free_vars(id), &self.context));
        let before = self.graph.egg.total_size();
        let outcome = outcome.map(|new| new.map(|new| self.graph.add_rewritten(id, &new)));
        match &outcome {
            Ok(Some(new)) if *new != id => {
                let growth = self.growth.entry(step.name().into()).or_default();
                growth.applications += 1;
                growth.nodes += self.graph.egg.total_size() - before;
                self.found.push((id, *new, number));
            }
            Err(Refusal(why)) => {
                self.refusal.get_or_insert_with(|| format!("`{step}` does not apply: {why}"));
            }
            Ok(_) => {}
        }
        self.tried.insert((number, id), outcome.clone());
        outcome
    }

    /// The limit that forbids more attempts.
    pub fn limit(&self) -> Option<Stop> {
        match self.limits {
            Limits { nodes, .. } if self.graph.egg.total_size() >= nodes => Some(Stop::Nodes(nodes)),
            Limits { iterations, .. } if self.history.len() >= iterations => {
                Some(Stop::Iterations(iterations))
            }
            Limits { time, .. } => time.filter(|time| self.started.elapsed() >= *time).map(Stop::Time),
        }
    }

    /// Runs iterations until one finds nothing, the goal is reached, or a limit is.
    pub fn run(
        &mut self,
        mut iteration: impl FnMut(&mut Self),
        mut is_done: impl FnMut(&mut Self) -> bool,
    ) -> Stop {
        self.merge();
        loop {
            if is_done(self) {
                return Stop::Goal;
            }
            if let Some(limit) = self.limit() {
                return limit;
            }
            iteration(self);
            if self.found.is_empty() {
                return self.limit().unwrap_or(Stop::Saturated);
            }
            self.merge();
            let (nodes, classes) =
                (self.graph.egg.total_number_of_nodes(), self.graph.egg.number_of_classes());
            self.history.push(Iteration { nodes, classes, rules: std::mem::take(&mut self.growth) });
        }
    }

    /// Makes equal what has been found to be.
    pub fn merge(&mut self) {
        for (old, new, number) in self.found.drain(..) {
            self.graph.egg.union_trusted(old, new, number.to_string());
        }
        self.graph.egg.rebuild();
        self.extractor.update(&self.graph, &self.context);
    }

    pub fn cheapest(&mut self, id: Id) -> Id {
        self.extractor.cheapest(id, &mut self.graph)
    }

    pub fn ranked(&mut self, id: Id, count: usize) -> Vec<Id> {
        self.extractor.ranked(id, count, &mut self.graph, &self.context)
    }

    pub fn cost(&mut self, id: Id) -> Cost {
        self.extractor.cost(id, &self.graph, &self.context)
    }

    pub fn term(&mut self, id: Id) -> Term {
        self.graph.term(id)
    }

    pub fn are_equal(&self, a: Id, b: Id) -> bool {
        self.graph.egg.find(a) == self.graph.egg.find(b)
    }

    /// The steps from one definite term to another of its class.
    pub fn proof(&mut self, from: Id, to: Id) -> Proof {
        Proof::from_graph(&mut self.graph, &self.moves, from, to)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Stop::Saturated => f.write_str("no rule had anything to add"),
            Stop::Goal => f.write_str("it reached its goal"),
            Stop::Nodes(limit) => write!(f, "it reached the limit of {limit} nodes"),
            Stop::Iterations(limit) => write!(f, "it reached the limit of {limit} iterations"),
            Stop::Time(limit) => write!(f, "it reached the limit of {} seconds", limit.as_secs_f64()),
        }
    }
}
