//! Writing an array past the caches, which only whole vectors can do.

use rise::{Fold, Leaf, Loop, Mode, Nat, Nest, Prim, Term};

use super::stage::with_value;
use super::{Stage, map_stages};
use crate::terms::stored;
use crate::{Context, Rewritten, refuse};

/// A streaming store writes a multiple of this many bytes.
const STORE_BYTES: i64 = 16;

/// Writes a stage, or else the result, past the caches.
pub fn stream(term: &Term, name: Option<&str>, context: &Context) -> Rewritten {
    match name {
        Some(name) => map_stages(term, name, context, &mut |Stage { var, value, body }, context| {
            Ok(Term::let_in(&var, with_value(&value, streamed(stored(&value), context)?), body))
        }),
        None => streamed(term, context),
    }
}

fn streamed(term: &Term, context: &Context) -> Rewritten {
    if let Some((var, value, body)) = term.as_let() {
        return Ok(Term::let_in(&var, value.clone(), streamed(&body, context)?));
    }
    match term.as_prim() {
        Some((Prim::Stream, _)) => Ok(term.clone()),
        Some((Prim::Window { .. }, _)) => refuse!("a sliding window is read again at once"),
        _ if !term.ty().holds_array() => refuse!("only arrays can be streamed"),
        _ => check_stores(&stores(term), context).map(|()| Term::prim(Prim::Stream, [term.clone()])),
    }
}

/// Checks that at least one of the stores can stream.
fn check_stores(stores: &[Store], context: &Context) -> Rewritten<()> {
    let vectors: Vec<(&Loop, i64)> = stores.iter().filter_map(|store| store.vector(context)).collect();
    match vectors.first() {
        _ if vectors.iter().any(|(_, bytes)| bytes % STORE_BYTES == 0) => Ok(()),
        Some((lanes, bytes)) => refuse!(
            "`{}` writes {bytes} bytes at a time, and a streaming store takes a multiple of {STORE_BYTES}",
            lanes.name()
        ),
        None => refuse!("no vectorised loop writes the array along its last dimension: vectorise it first"),
    }
}

/// One place in the code that writes elements of an array.
struct Store {
    array: Leaf,
    position: Vec<Nat>,
    /// The vector loop around it.
    lanes: Option<Loop>,
}

fn stores(term: &Term) -> Vec<Store> {
    if let Some((_, _, body)) = term.as_let() {
        return stores(&body);
    }
    let scan = || Fold::open(term).filter(|fold| fold.keeps_all);
    if let Some(nest) =
        Nest::open(term).or_else(|| scan().map(|scan| Nest::plain(vec![scan.over], scan.step)))
    {
        return stores(&nest.body).into_iter().map(|store| store.inside(&nest)).collect();
    }
    match term.as_prim() {
        Some((Prim::If, [_, parts @ ..]) | (Prim::Pair, parts)) => parts.iter().flat_map(stores).collect(),
        Some((Prim::Prefetch | Prim::Stream, [.., value])) => stores(value),
        Some((Prim::Array, rows)) => {
            let all = Nest::plain(vec![Loop::new("_", rows.len() as i64)], term.clone());
            rows.iter().flat_map(stores).map(|store| store.inside(&all)).collect()
        }
        // Anything else is copied to its place one element at a time.
        _ => term.ty().leaves().into_iter().map(Store::copy).collect(),
    }
}

impl Store {
    fn copy(array: Leaf) -> Self {
        let position = array.shape.iter().map(|extent| Loop::new("_", extent).index()).collect();
        Self { array, position, lanes: None }
    }

    /// This store to the body of a nest, as one to the nest's result.
    fn inside(self, nest: &Nest) -> Self {
        let source: Vec<Nat> =
            nest.loops.iter().map(|over| over.extent().clone()).chain(self.array.shape).collect();
        let position: Vec<Nat> = nest.loops.iter().map(Loop::index).chain(self.position).collect();
        Self {
            array: Leaf { shape: nest.layout.shape(&source), ..self.array },
            position: nest.layout.target(&source, &position).0,
            lanes: nest.loops.iter().find(|over| over.schedule.mode == Mode::Vector).cloned().or(self.lanes),
        }
    }

    /// Its vector loop and the bytes that this writes, if they are contiguous.
    fn vector(&self, context: &Context) -> Option<(&Loop, i64)> {
        let lanes = self.lanes.as_ref()?;
        let dimensions = self.array.shape.iter().zip(&self.position);
        let offset = dimensions.fold(Nat::from(0), |offset, (extent, index)| offset * extent + index);
        let (stride, _) = context.facts.simplify(&offset).linear_in(&lanes.var.symbol)?;
        let bytes = context.known(lanes.extent())? * self.array.element.bytes() as i64;
        (context.known(&stride) == Some(1)).then_some((lanes, bytes))
    }
}
