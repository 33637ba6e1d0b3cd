//! What a term costs: its operations, loads and stores, times the iterations of the loops around them.
//!
//! The unit is one addition. A `let` is paid once however often it is read, and is the only sharing.

use rise::{Nat, Prim, Type};

use super::graph::{Class, ENode, Graph, Shape};
use crate::Context;
use crate::loop_form::is_high_level;
use crate::terms::work_of;

/// What a size that is not known until run time counts as. Unlike in [`Context::estimate`], all count alike.
const OPEN_SIZE: i64 = 1024;
const WHILE_TRIPS: f64 = 16.0;
/// A load or store of this many bytes costs as much as an addition.
const BYTES_PER_UNIT: f64 = 4.0;
/// A stage that is larger also travels to memory and back.
const CACHE_BYTES: f64 = 256.0 * 1024.0;

/// What becomes of a program's stages after the search, which changes what they cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stages {
    /// Each is stored whole.
    #[default]
    Whole,
    /// Later directives will keep them in the cache.
    Tiled,
}

/// Ordered by its fields in turn, so that a term always costs more than its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(super) struct Cost {
    /// Whether it holds a high-level primitive, where those are ruled out.
    pub is_high_level: bool,
    pub work: f64,
    pub nodes: u64,
}

/// What a node adds to the cost of its children.
#[derive(Clone, Copy)]
pub(super) struct Price {
    own: f64,
    /// How often it calls the functions among its children.
    calls: f64,
    functions: u8,
    is_choice: bool,
    pub is_high_level: bool,
}

impl Price {
    pub fn of(node: &ENode, graph: &Graph, stages: Stages, context: &Context) -> Self {
        let children: Vec<&Class> = node.children.iter().map(|child| &graph.egg[*child].data).collect();
        let is_function = |at: &usize| !children[*at].ty.is_data();
        let (own, calls) = match &node.head.shape {
            Shape::Prim(prim) => own_and_calls(prim, &node.head.ty, &children, stages, context),
            _ => (0.0, 1.0),
        };
        Self {
            own,
            calls,
            functions: (0..children.len().min(8)).filter(is_function).map(|at| 1 << at).sum(),
            is_choice: node.as_prim() == Some(&Prim::If),
            is_high_level: node.as_prim().is_some_and(is_high_level),
        }
    }

    pub fn total(&self, children: &[Cost]) -> Cost {
        let times = |at: usize| if at < 8 && self.functions >> at & 1 == 1 { self.calls } else { 1.0 };
        let work = match children {
            [test, then, otherwise] if self.is_choice => test.work + then.work.max(otherwise.work),
            _ => children.iter().enumerate().map(|(at, child)| child.work * times(at)).sum(),
        };
        Cost {
            is_high_level: self.is_high_level || children.iter().any(|child| child.is_high_level),
            work: self.own + work,
            nodes: children.iter().fold(1, |nodes, child| nodes.saturating_add(child.nodes)),
        }
    }
}

fn own_and_calls(
    prim: &Prim,
    ty: &Type,
    children: &[&Class],
    stages: Stages,
    context: &Context,
) -> (f64, f64) {
    let count = |size: &Nat| {
        let value = size.evaluate(&|symbol| context.known(&Nat::var(symbol)).or(Some(OPEN_SIZE)));
        value.unwrap_or(i64::MAX).max(1) as f64
    };
    let bytes = |ty: &Type| -> f64 {
        let leaves = ty.leaves();
        leaves
            .iter()
            .map(|leaf| leaf.shape.iter().map(count).product::<f64>() * leaf.element.bytes() as f64)
            .sum()
    };
    // An array is paid for element by element, where those are read and written.
    let access = |ty: &Type| if ty.holds_array() { 0.0 } else { bytes(ty) / BYTES_PER_UNIT };
    let Some(last) = children.last().map(|child| &child.ty) else { return (0.0, 1.0) };
    // How often a curried function of `loops` indices runs, and what it gives.
    let iterations = |loops: usize| {
        let step = |(times, ty): (f64, &Type), _| match ty.as_function() {
            Some((Type::Idx(extent), rest)) => (times * count(extent), rest.clone()),
            _ => (times, ty.clone()),
        };
        (0..loops).fold((1.0, last.clone()), |(times, ty), at| step((times, &ty), at))
    };
    let over = |array: &Type| array.as_array().map_or((1.0, 0.0), |(n, element)| (count(n), access(element)));
    match prim {
        Prim::Op(op) => (work_of(*op) * over(ty).0, 1.0),
        Prim::If | Prim::ClampIdx(_) => (1.0, 1.0),
        Prim::Index if !children[0].is_table => (access(ty), 1.0),
        Prim::Update => (access(&children[1].ty), 1.0),
        // Tiling can pass the rows of a stage on in registers, but not the lanes of a single row.
        Prim::Let if stages == Stages::Tiled && children[0].ty.shape().len() == 1 => {
            (bytes(&children[0].ty) / BYTES_PER_UNIT, 1.0)
        }
        Prim::Let if stages == Stages::Tiled => (0.0, 1.0),
        Prim::Let if children[0].ty.holds_array() && bytes(&children[0].ty) > CACHE_BYTES => {
            (bytes(&children[0].ty) / BYTES_PER_UNIT, 1.0)
        }
        Prim::Nest(schedules, _) => {
            let (times, element) = iterations(schedules.len());
            (times * access(&element), times)
        }
        Prim::Fold(..) => (0.0, iterations(1).0),
        Prim::FoldAll(..) | Prim::Generate(_) => (over(ty).0 * over(ty).1, over(ty).0),
        Prim::Map(_) | Prim::Scan(_) => (over(ty).0 * (over(ty).1 + over(last).1), over(ty).0),
        Prim::Reduce(_) | Prim::ReduceByIndex => (over(last).0 * over(last).1, over(last).0),
        Prim::Iterate(steps) => (0.0, count(steps)),
        Prim::While => (0.0, WHILE_TRIPS),
        _ => (0.0, 1.0),
    }
}
