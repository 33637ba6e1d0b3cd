//! The cheapest terms of each class.

use std::collections::HashMap;

use egg::Id;

use super::cost::{Cost, Price, Stages};
use super::graph::{ENode, Graph};
use crate::Context;

#[derive(Default)]
pub(super) struct Extractor {
    /// Whether a term with a high-level primitive loses to every term in loop form.
    pub wants_loop_form: bool,
    /// Set before the first node is priced.
    pub stages: Stages,
    /// By id: the price of its node and the cost of its definite term.
    known: Vec<(Price, Cost)>,
    /// By class: the lowest cost, and the oldest node that has it.
    best: HashMap<Id, (Cost, Id)>,
    built: HashMap<Id, Id>,
}

impl Extractor {
    /// Brings the costs up to date, after the graph has been rebuilt.
    pub fn update(&mut self, graph: &Graph, context: &Context) {
        self.price_new_nodes(graph, context);
        let egg = &graph.egg;
        let mut best: Vec<Option<(Cost, Id)>> = vec![None; egg.nodes().len()];
        let (mut is_settled, mut costs) = (false, Vec::new());
        while !std::mem::replace(&mut is_settled, true) {
            for (at, node) in egg.nodes().iter().enumerate() {
                costs.clear();
                let children = node.children.iter().map_while(|child| best[usize::from(egg.find(*child))]);
                costs.extend(children.map(|(cost, _)| cost));
                let own = Some((self.total(Id::from(at), &costs), Id::from(at)));
                let so_far = &mut best[usize::from(egg.find(Id::from(at)))];
                if costs.len() == node.children.len() && (so_far.is_none() || own < *so_far) {
                    (*so_far, is_settled) = (own, false);
                }
            }
        }
        self.best = best.into_iter().enumerate().filter_map(|(at, best)| Some((at.into(), best?))).collect();
        self.built.clear();
    }

    /// The cost of a node whose children cost this much.
    pub fn total(&self, id: Id, children: &[Cost]) -> Cost {
        let cost = self.known[usize::from(id)].0.total(children);
        Cost { is_high_level: cost.is_high_level && self.wants_loop_form, ..cost }
    }

    /// The cost of the definite term that an id stands for.
    pub fn cost(&mut self, id: Id, graph: &Graph, context: &Context) -> Cost {
        self.price_new_nodes(graph, context);
        let cost = self.known[usize::from(id)].1;
        Cost { is_high_level: cost.is_high_level && self.wants_loop_form, ..cost }
    }

    /// The cheapest term of a class. One that is newer than the last update has only itself.
    pub fn cheapest(&mut self, id: Id, graph: &mut Graph) -> Id {
        let class = graph.egg.find(id);
        let Some((_, best)) = self.best.get(&class) else { return id };
        if let Some(built) = self.built.get(&class) {
            return *built;
        }
        let built = self.completed(&graph.node(*best).clone(), graph);
        self.built.insert(class, built);
        built
    }

    /// The node with the cheapest term of each child.
    pub fn completed(&mut self, node: &ENode, graph: &mut Graph) -> Id {
        let children = node.children.iter().map(|child| self.cheapest(*child, graph)).collect();
        graph.with_children(node, children)
    }

    /// Up to `count` terms of a class, cheapest first. A cycle is followed once.
    pub fn ranked(&mut self, id: Id, count: usize, graph: &mut Graph, context: &Context) -> Vec<Id> {
        Ranking { extractor: self, graph, context, count, done: HashMap::new() }.of(id)
    }

    fn price_new_nodes(&mut self, graph: &Graph, context: &Context) {
        for node in &graph.egg.nodes()[self.known.len()..] {
            let children: Vec<Cost> =
                node.children.iter().map(|child| self.known[usize::from(*child)].1).collect();
            let price = Price::of(node, graph, self.stages, context);
            self.known.push((price, price.total(&children)));
        }
    }
}

struct Ranking<'a> {
    extractor: &'a mut Extractor,
    graph: &'a mut Graph,
    context: &'a Context,
    count: usize,
    done: HashMap<Id, Vec<Id>>,
}

impl Ranking<'_> {
    fn of(&mut self, id: Id) -> Vec<Id> {
        let class = self.graph.egg.find(id);
        if let Some(done) = self.done.get(&class) {
            return done.clone();
        }
        let mut all = vec![self.extractor.cheapest(id, self.graph)];
        self.done.insert(class, all.clone());
        for node in self.graph.egg[class].nodes.clone() {
            let mut own = vec![self.extractor.completed(&node, self.graph)];
            for (at, child) in node.children.iter().enumerate() {
                let (others, earlier) = (self.of(*child), own.clone());
                // Choice `i` of one part with choice `j` of another has `i * j` combinations below it.
                for (rank, term) in earlier.into_iter().enumerate() {
                    for other in others.iter().take(self.count / (rank + 1)).skip(1) {
                        let mut children = self.graph.node(term).children.clone();
                        children[at] = *other;
                        own.push(self.graph.with_children(&node, children));
                    }
                }
                self.keep_cheapest(&mut own);
            }
            all.extend(own);
            self.keep_cheapest(&mut all);
        }
        self.done.insert(class, all.clone());
        all
    }

    fn keep_cheapest(&mut self, terms: &mut Vec<Id>) {
        let mut costed: Vec<(Cost, Id)> = Vec::new();
        for id in terms.iter() {
            if !costed.iter().any(|(_, own)| own == id) {
                costed.push((self.extractor.cost(*id, self.graph, self.context), *id));
            }
        }
        costed.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("no cost is NaN"));
        *terms = costed.into_iter().take(self.count).map(|(_, id)| id).collect();
    }
}
