//! The cheapest term of a class that fits a sketch.

use std::collections::HashMap;

use egg::Id;
use rise::{Mode, Nat, Prim, Type};

use super::graph::{ENode, Shape};
use super::search::Search;
use super::sketch::{Sketch, spelling};

type Fits = HashMap<(*const Sketch, Id), Option<Id>>;

pub(super) fn cheapest_fit(search: &mut Search, sketch: &Sketch, class: Id) -> Option<Id> {
    let mut fitter = Fitter { search, earlier: Fits::new(), fits: Fits::new() };
    // A class that is met again on a cycle answers with what the previous pass found.
    loop {
        let best = fitter.in_class(sketch, class);
        let count = |fits: &Fits| fits.values().flatten().count();
        if best.is_some() || count(&fitter.fits) <= count(&fitter.earlier) {
            return best;
        }
        fitter.earlier = std::mem::take(&mut fitter.fits);
    }
}

struct Fitter<'s> {
    search: &'s mut Search,
    earlier: Fits,
    fits: Fits,
}

impl Fitter<'_> {
    fn in_class(&mut self, sketch: &Sketch, id: Id) -> Option<Id> {
        if let Sketch::Any = sketch {
            return Some(self.search.cheapest(id));
        }
        let key = (std::ptr::from_ref(sketch), self.search.graph.egg.find(id));
        if let Some(known) = self.fits.get(&key) {
            return *known;
        }
        self.fits.insert(key, self.earlier.get(&key).copied().flatten());
        let nodes = self.search.graph.egg[id].nodes.clone();
        let fits: Vec<Id> = nodes.iter().flat_map(|node| self.at_node(sketch, node)).collect();
        let costs: Vec<_> = fits.into_iter().map(|fit| (self.search.cost(fit), fit)).collect();
        let best =
            costs.into_iter().reduce(|best, next| if next < best { next } else { best }).map(|(_, fit)| fit);
        self.fits.insert(key, best);
        best
    }

    /// The best fits that start with this node.
    fn at_node(&mut self, sketch: &Sketch, node: &ENode) -> Vec<Id> {
        let context = self.search.context.clone();
        let Shape::Prim(prim) = &node.head.shape else {
            return match sketch {
                _ if !node.children.is_empty() => self.in_some_child(sketch, node),
                _ if fits_leaf(sketch, &node.head.ty, &context) => {
                    vec![self.search.graph.with_children(node, Vec::new())]
                }
                _ => Vec::new(),
            };
        };
        let function = node.children.last().map(|last| self.search.graph.egg[*last].data.ty.clone());
        match (sketch, prim) {
            (Sketch::Any, _) => vec![self.search.extractor.completed(node, &mut self.search.graph)],
            (Sketch::Either(both), _) => both.iter().flat_map(|each| self.at_node(each, node)).collect(),
            (Sketch::Typed(inner, ty), _) if ty.admits(&node.head.ty, &context) => self.at_node(inner, node),
            (Sketch::Typed(..), _) => Vec::new(),
            (Sketch::Loop(..) | Sketch::Contains(_), Prim::Nest(schedules, _)) if !schedules.is_empty() => {
                let (extents, body) = indices(function.as_ref(), schedules.len());
                let loops: Vec<(Nat, Mode)> =
                    extents.into_iter().zip(schedules.iter().map(|each| each.mode)).collect();
                let mut fits =
                    if let Sketch::Contains(inner) = sketch { self.at_node(inner, node) } else { Vec::new() };
                for rest in after_loops(sketch, &loops, &body, &context) {
                    fits.extend(self.in_child(rest, node, 0));
                }
                fits
            }
            (Sketch::Contains(inner), _) => {
                [self.at_node(inner, node), self.in_some_child(sketch, node)].concat()
            }
            (Sketch::Loop(over, inner), Prim::Fold(schedule, _) | Prim::FoldAll(schedule, _)) => {
                let fits = over.admits(true, &indices(function.as_ref(), 1).0[0], schedule.mode, &context);
                fits.then(|| self.in_child(inner, node, 1)).flatten().into_iter().collect()
            }
            (Sketch::Loop(..), _) => self.in_some_child(sketch, node),
            (Sketch::Primitive { name, sizes, args }, _) => {
                let (own_name, own_sizes) = spelling(prim);
                if own_name != *name
                    || !sizes.iter().zip(&own_sizes).all(|(ours, own)| ours.admits(own, &context))
                {
                    return Vec::new();
                }
                let args = args.iter().chain(std::iter::repeat(&Sketch::Any));
                let children: Option<_> =
                    node.children.iter().zip(args).map(|(id, arg)| self.in_class(arg, *id)).collect();
                children.map(|children| self.search.graph.with_children(node, children)).into_iter().collect()
            }
        }
    }

    fn in_some_child(&mut self, sketch: &Sketch, node: &ENode) -> Vec<Id> {
        (0..node.children.len()).filter_map(|at| self.in_child(sketch, node, at)).collect()
    }

    /// The node with a fit as child `at`, and the cheapest terms as the others.
    fn in_child(&mut self, sketch: &Sketch, node: &ENode, at: usize) -> Option<Id> {
        let fit = self.in_class(sketch, node.children[at])?;
        let child =
            |(position, id): (usize, &Id)| if position == at { fit } else { self.search.cheapest(*id) };
        let children = node.children.iter().enumerate().map(child).collect();
        Some(self.search.graph.with_children(node, children))
    }
}

fn fits_leaf(sketch: &Sketch, ty: &Type, context: &crate::Context) -> bool {
    match sketch {
        Sketch::Any => true,
        Sketch::Loop(..) | Sketch::Primitive { .. } => false,
        Sketch::Typed(_, own) if !own.admits(ty, context) => false,
        _ => sketch.inner().iter().any(|inner| fits_leaf(inner, ty, context)),
    }
}

/// The extents of the first `count` parameters of a function, and the type of what is left.
fn indices(function: Option<&Type>, count: usize) -> (Vec<Nat>, Type) {
    let (mut extents, mut rest) = (Vec::new(), function.expect("a loop has a function"));
    while let Some((Type::Idx(extent), inner)) = rest.as_function().filter(|_| extents.len() < count) {
        extents.push(extent.clone());
        rest = inner;
    }
    (extents, rest.clone())
}

/// The sketches of which the body of these loops must fit one.
fn after_loops<'k>(
    sketch: &'k Sketch,
    loops: &[(Nat, Mode)],
    body: &Type,
    context: &crate::Context,
) -> Vec<&'k Sketch> {
    let Some(((extent, mode), inside)) = loops.split_first() else { return vec![sketch] };
    let here = |sketch| after_loops(sketch, loops, body, context);
    let ty = || loops.iter().rfold(body.clone(), |element, (extent, _)| Type::array(extent, element));
    match sketch {
        Sketch::Any => vec![sketch],
        Sketch::Either(both) => both.iter().flat_map(here).collect(),
        Sketch::Contains(inner) => [here(inner), after_loops(sketch, inside, body, context)].concat(),
        Sketch::Typed(inner, own) if own.admits(&ty(), context) => here(inner),
        Sketch::Loop(over, inner) if over.admits(false, extent, *mode, context) => {
            after_loops(inner, inside, body, context)
        }
        _ => Vec::new(),
    }
}
