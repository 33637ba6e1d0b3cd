//! Proving two terms equal, by growing one graph from both until they meet.

use egg::Id;
use rise::Term;

use super::algebra::choices;
use super::graph::Graph;
use super::matching::Instance;
use super::proof::{Move, Proof};
use super::saturate::explore;
use super::search::{Limits, Search, Stop};
use crate::Context;

/// How many of the cheapest programs of each side are brought to one spelling at the end.
const FINALISTS: usize = 4;

/// The steps from the first term to the second, or why the search for them ended.
pub fn prove_equal(
    terms: [&Term; 2],
    rules: &[Instance],
    limits: Limits,
    context: &Context,
) -> Result<Proof, Stop> {
    let mut search = Search::new(Graph::new(false), context, limits);
    let [a, b] = terms.map(|term| search.graph.add(term));
    let lower = search.number(Move::Lower);
    let lowered = [a, b].map(|id| search.attempt(lower, id).ok().flatten().unwrap_or(id));
    search.merge();
    if !search.are_equal(a, b) {
        respell(&mut search, &lowered);
    }
    if !search.are_equal(a, b) {
        let (_, stop) = explore(&mut search, &[a, b], rules, &mut |search| search.are_equal(a, b));
        if !search.are_equal(a, b) {
            let finalists = [a, b].map(|id| search.ranked(id, FINALISTS)).concat();
            respell(&mut search, &finalists);
        }
        if !search.are_equal(a, b) {
            return Err(stop);
        }
    }
    Ok(search.proof(a, b))
}

fn respell(search: &mut Search, programs: &[Id]) {
    for program in programs {
        let step = |id, name| choices(search, name, id).pop().unwrap_or(id);
        ["foldIndices", "foldTables", "rollTaps", "dropCopies", "sortOperands"]
            .into_iter()
            .fold(*program, step);
    }
    search.merge();
}
