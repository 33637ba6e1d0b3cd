//! The search for a program that fits a sketch.

use std::collections::HashSet;

use rise::Term;

use super::fitting::cheapest_fit;
use super::graph::Graph;
use super::matching::{Instance, apply_everywhere};
use super::moves::{silhouette, towards};
use super::proof::Proof;
use super::search::{Limits, Search, Stop};
use super::sketch::Sketch;
use crate::{Context, Rule};

/// The rules that match almost anything, each with the primitives for which a sketch gets it.
const ON_DEMAND: [(&str, &[&str]); 13] = [
    ("splitJoin", &["split", "join"]),
    ("splitReduce", &["split"]),
    ("splitToSlide", &["slide"]),
    ("vectorizeMap", &["asVector", "asScalar"]),
    ("mapSeq", &["mapSeq"]),
    ("mapPar", &["mapPar"]),
    ("mapVec", &["mapVec"]),
    ("mapUnroll", &["mapUnroll"]),
    ("reduceSeq", &["reduceSeq"]),
    ("toMem", &["toMem"]),
    ("addTranspose", &[]),
    ("addSplit", &[]),
    ("addAsVector", &[]),
];

/// A search that did not reach its sketch.
pub struct Missed {
    pub stop: Stop,
    /// The program that meets the most of the sketch's demands, counted from the outside.
    pub nearest: Term,
    pub met: usize,
    pub demands: usize,
    /// A side condition that failed on the way.
    pub refusal: Option<String>,
}

/// The cheapest of the first programs found that fit. For a sketch of loops, `term` is in loop form.
/// `rules` serve beside those that the sketch calls for.
pub fn guide(
    term: &Term,
    sketch: &Sketch,
    rules: &[Instance],
    limits: Limits,
    context: &Context,
) -> Result<(Term, Proof), Missed> {
    let rules =
        [rules, &if sketch.has_loops() { Vec::new() } else { classic_rules(sketch, context) }].concat();
    let mut search = Search::new(Graph::new(true), context, limits);
    let source = search.graph.add(term);
    let (mut frontier, mut seen, mut fit) = (vec![source], HashSet::from([silhouette(term)]), None);
    let iteration = |search: &mut Search| {
        for id in std::mem::take(&mut frontier) {
            for step in towards(sketch, &search.term(id), context) {
                let number = search.number(step);
                let new = search.limit().is_none().then(|| search.attempt(number, id).ok()?).flatten();
                frontier.extend(new.filter(|new| seen.insert(silhouette(&search.term(*new)))));
            }
        }
        apply_everywhere(search, &rules);
    };
    let stop = search.run(iteration, |search| {
        fit = cheapest_fit(search, sketch, source);
        fit.is_some()
    });
    if let Some(fit) = fit {
        return Ok((search.term(fit), search.proof(source, fit)));
    }
    let demands = sketch.demands();
    let partly = |met| cheapest_fit(&mut search, &sketch.shortened(met), source).map(|fit| (met, fit));
    let (met, nearest) = (0..demands).rev().find_map(partly).unwrap_or((0, source));
    Err(Missed { stop, nearest: search.term(nearest), met, demands, refusal: search.refusal })
}

/// The classic equations that could help, with the sketch's numbers for their sizes.
fn classic_rules(sketch: &Sketch, context: &Context) -> Vec<Instance> {
    let (mut names, mut numbers) = (Vec::new(), Vec::new());
    for part in sketch.parts() {
        if let Sketch::Primitive { name, sizes, .. } = part {
            names.push(name.as_str());
            numbers.extend(sizes.iter().filter_map(|size| size.number(context)));
        }
    }
    numbers.sort_unstable();
    numbers.dedup();
    let helps = |rule: &Rule| match ON_DEMAND.iter().find(|(name, _)| *name == rule.name()) {
        Some((_, makes)) => makes.iter().any(|name| names.contains(name)),
        None => rule.definition().is_some(),
    };
    let instances = |rule: Rule| match rule.parameters().len() {
        0 => vec![(rule, Vec::new())],
        count => numbers.iter().map(|number| (rule.clone(), vec![*number; count])).collect(),
    };
    Rule::built_in_names().filter_map(Rule::built_in).filter(helps).flat_map(instances).collect()
}
