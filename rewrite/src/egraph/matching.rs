//! E-matching for the rules that strategies use.
//!
//! The primitives of a rule's left side are matched against every node of each class, and the rest is
//! filled with cheapest terms. The rule itself then runs on that term, with all its side conditions.

use std::mem::discriminant;

use egg::Id;
use rise::{Node, Prim, Term};

use super::graph::{ENode, Shape};
use super::proof::Move;
use super::search::Search;
use crate::Rule;

/// How many ways of matching are kept for one part of a pattern.
const MAX_WAYS: usize = 16;

/// A rule with the sizes that it takes.
pub type Instance = (Rule, Vec<i64>);

/// The primitives of a left side.
enum Skeleton {
    Any,
    Function(Box<Skeleton>),
    Prim(Prim, Vec<Skeleton>),
}

/// Tries each rule on each class.
pub(super) fn apply_everywhere(search: &mut Search, rules: &[Instance]) {
    let rules: Vec<(usize, Skeleton)> = rules
        .iter()
        .map(|(rule, sizes)| {
            (
                search.number(Move::Rule(rule.clone(), sizes.clone())),
                rule.pattern().map_or(Skeleton::Any, skeleton),
            )
        })
        .collect();
    let classes = search.graph.egg.classes().filter(|class| class.data.ty.is_data() && !rules.is_empty());
    let mut classes: Vec<Id> = classes.map(|class| class.id).collect();
    classes.sort();
    for class in classes {
        for (number, skeleton) in &rules {
            let nodes = search.graph.egg[class].nodes.clone();
            for node in &nodes {
                let ways = match skeleton {
                    Skeleton::Any => vec![search.extractor.completed(node, &mut search.graph)],
                    _ => at_node(search, skeleton, node),
                };
                for term in ways {
                    if search.limit().is_some() {
                        return;
                    }
                    // A refusal has been noted, and there is nothing else to do about it.
                    let _ = search.attempt(*number, term);
                }
            }
        }
    }
}

fn skeleton(pattern: &Term) -> Skeleton {
    match (pattern.node(), pattern.open()) {
        (_, Some((_, body))) => Skeleton::Function(skeleton(&body).into()),
        // A call of a parameter matches any term, and so may a constant.
        (Node::Prim(Prim::Apply | Prim::Array, _), _) => Skeleton::Any,
        (Node::Prim(prim, args), _) => Skeleton::Prim(prim.clone(), args.iter().map(skeleton).collect()),
        _ => Skeleton::Any,
    }
}

/// The terms that start with this node and may have the skeleton.
fn at_node(search: &mut Search, skeleton: &Skeleton, node: &ENode) -> Vec<Id> {
    let parts: Vec<&Skeleton> = match (skeleton, &node.head.shape) {
        (Skeleton::Function(body), Shape::Lambda(..)) => vec![body],
        (Skeleton::Prim(Prim::Op(ours), _), Shape::Prim(Prim::Op(theirs))) if ours != theirs => {
            return Vec::new();
        }
        (Skeleton::Prim(ours, args), Shape::Prim(theirs))
            if discriminant(ours) == discriminant(theirs) && args.len() == node.children.len() =>
        {
            args.iter().collect()
        }
        // A rule may look through a `let`.
        (Skeleton::Prim(..), Shape::Prim(Prim::Let)) => vec![&Skeleton::Any; 2],
        _ => return Vec::new(),
    };
    let mut ways: Vec<Vec<Id>> = vec![Vec::new()];
    for (part, child) in parts.into_iter().zip(&node.children) {
        let options = in_class(search, part, *child);
        let longer = ways.iter().flat_map(|way| options.iter().map(|option| [way, &[*option][..]].concat()));
        ways = longer.take(MAX_WAYS).collect();
    }
    ways.into_iter().map(|children| search.graph.with_children(node, children)).collect()
}

fn in_class(search: &mut Search, skeleton: &Skeleton, class: Id) -> Vec<Id> {
    let cheapest = search.cheapest(class);
    if let Skeleton::Any = skeleton {
        return vec![cheapest];
    }
    let nodes = search.graph.egg[class].nodes.clone();
    let mut ways: Vec<Id> =
        nodes.iter().flat_map(|node| at_node(search, skeleton, node)).take(MAX_WAYS).collect();
    // The rule may find a constant, or what a variable stands for, where no node fits.
    let is_opaque = matches!(search.graph.node(cheapest).head.shape, Shape::Bound(_) | Shape::Within(_));
    if is_opaque || search.term(cheapest).is_closed() {
        ways.push(cheapest);
    }
    ways
}
