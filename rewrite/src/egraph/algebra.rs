//! Where the algebraic rules are tried.
//!
//! Trying them on every term would multiply the choices of one stage by those of the next. So they see
//! the leads, and the cheapest term that equals each. A lead is the program itself, a term that may cost
//! more but opens further steps, or a new stage, whose cost decides about the rule that made it.

use std::collections::HashSet;

use egg::Id;
use rise::Prim;

use super::cost::Stages;
use super::graph::Shape;
use super::proof::Move;
use super::search::Search;
use crate::Rule;
use crate::labels::is_new_stage;
use crate::terms::is_sealed;

/// How many ways of applying one rule to one term are tried.
const MAX_CHOICES: i64 = 32;

pub(super) struct Algebra {
    programs: Vec<Id>,
    leads: Vec<(Id, Place)>,
    visited: HashSet<(Id, Place)>,
}

/// What the rules that were tried further out have covered.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Place {
    /// They have regrouped the sums in here, and taken work out of them.
    sums: bool,
    /// They have expanded the chains of products in here.
    chains: bool,
    /// A lead has an earlier product expanded, and goes on to those in here.
    products: bool,
}

impl Algebra {
    pub fn new(programs: &[Id]) -> Self {
        Self { programs: programs.to_vec(), leads: Vec::new(), visited: HashSet::new() }
    }

    pub fn iterate(&mut self, search: &mut Search) {
        for program in self.programs.clone() {
            let step = |id, name| choices(search, name, id).pop().unwrap_or(id);
            let even = ["foldIndices", "foldTables", "shareCommon"].into_iter().fold(program, step);
            self.follow(even, Place::default());
            let cheapest = search.cheapest(program);
            choices(search, "shareCommon", cheapest);
        }
        for (lead, place) in self.leads.clone() {
            let cheapest = search.cheapest(lead);
            self.visit(search, lead, place);
            self.visit(search, cheapest, place);
        }
    }

    fn visit(&mut self, search: &mut Search, id: Id, mut place: Place) {
        if search.limit().is_some() || !self.visited.insert((id, place)) {
            return;
        }
        let node = search.graph.node(id).clone();
        match node.as_prim() {
            Some(prim) if is_sealed(prim) => return,
            Some(Prim::Let) if search.graph.egg[node.children[0]].data.ty.holds_array() => {
                let starts_chain =
                    search.term(node.children[0]).contains(&|prim| matches!(prim, Prim::Fold(..)));
                let outer = place;
                self.expand(search, id, starts_chain, &mut place);
                // A schedule that tiles inlines what it wants to, and needs the other stages for their loops.
                if search.extractor.stages == Stages::Tiled {
                    return node.children.iter().for_each(|child| self.visit(search, *child, place));
                }
                // Going on from a fusion that pays takes n stages in n steps, and not in n rounds.
                let cost = search.cost(id);
                if let Some(fused) =
                    choices(search, "fuseStage", id).pop().filter(|new| search.cost(*new) < cost)
                {
                    return self.visit(search, fused, Place { chains: place.chains, ..outer });
                }
            }
            Some(Prim::Nest(..)) => {
                self.expand(search, id, true, &mut place);
                choices(search, "rollTaps", id).into_iter().for_each(|lead| self.follow(lead, place));
                self.in_loop(search, id, &mut place);
            }
            Some(Prim::Fold(..) | Prim::FoldAll(..)) if node.head.ty.holds_array() => {
                choices(search, "hoistInvariants", id);
                choices(search, "tabulate", id);
            }
            Some(Prim::Fold(..)) if !place.sums => self.in_loop(search, id, &mut place),
            _ => {}
        }
        node.children.iter().for_each(|child| self.visit(search, *child, place));
    }

    fn expand(&mut self, search: &mut Search, id: Id, starts_chain: bool, place: &mut Place) {
        let is_covered = if starts_chain { &mut place.chains } else { &mut place.products };
        let leads = if *is_covered { Vec::new() } else { choices(search, "expandProducts", id) };
        *is_covered |= !leads.is_empty();
        leads.into_iter().for_each(|lead| self.follow(lead, *place));
    }

    fn in_loop(&mut self, search: &mut Search, id: Id, place: &mut Place) {
        choices(search, "hoistInvariants", id);
        choices(search, "tabulate", id);
        for new in choices(search, "regroup", id) {
            self.follow_new_stages(search, new);
        }
        place.sums = true;
    }

    fn follow(&mut self, lead: Id, place: Place) {
        let lead = (lead, Place { chains: place.chains, ..Place::default() });
        if !self.leads.contains(&lead) {
            self.leads.push(lead);
        }
    }

    fn follow_new_stages(&mut self, search: &Search, id: Id) {
        let node = search.graph.node(id);
        if let (Some(Prim::Let), [value, body]) = (node.as_prim(), node.children.as_slice())
            && matches!(&search.graph.node(*body).head.shape, Shape::Lambda(_, label) if is_new_stage(label))
        {
            self.follow(*value, Place::default());
        }
        node.children.iter().for_each(|child| self.follow_new_stages(search, *child));
    }
}

/// What a built-in rule makes of a term, in each of its ways.
pub(super) fn choices(search: &mut Search, name: &str, id: Id) -> Vec<Id> {
    let rule = Rule::built_in(name).expect("the rule is built in");
    let (arity, mut results) = (rule.parameters().len(), Vec::new());
    for choice in 0..if arity == 0 { 1 } else { MAX_CHOICES } {
        if search.limit().is_some() {
            break;
        }
        let number = search.number(Move::Rule(rule.clone(), vec![choice; arity]));
        match search.attempt(number, id) {
            Ok(None) => break,
            outcome => results.extend(outcome.ok().flatten()),
        }
    }
    results
}
