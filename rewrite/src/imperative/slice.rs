//! The part of an array that one iteration of a loop has to itself.

use rise::{Facts, Loop, Nat, Nest, Term, Type, Var};

use super::dependence::{Access, Order, accesses};
use super::{For, Stmt, redirect};

/// A dimension this short may be copied to change one element of it.
pub(super) const SHORT: i64 = 4;

/// Every store of an iteration to `array` lies in the slice. Every read either does too, or sees what the array held
/// before the loop.
pub(super) struct Slice {
    pub array: Var,
    /// For each dimension, the index that all stores share, if they do.
    pub pinned: Vec<Option<Nat>>,
    /// Stands for the slice. It has the dimensions that are not pinned.
    pub var: Var,
}

impl Slice {
    /// A read outside the slice must not meet a store whose iteration relates to its own by `order`.
    pub fn find(each: &For, array: &Var, order: Order, facts: &Facts) -> Option<Self> {
        let (stores, reads): (Vec<Access>, _) =
            accesses(each, &each.body, array).into_iter().partition(|a| a.is_store);
        let shape = array.ty.shape();
        let shared = |dim: usize| {
            let index = stores.first()?.indices.get(dim)?;
            stores
                .iter()
                .all(|store| store.indices.get(dim) == Some(index) && !store.varies(index))
                .then(|| index.clone())
        };
        let pinned: Vec<Option<Nat>> = (0..shape.len()).map(shared).collect();
        let free: Vec<Nat> =
            shape.iter().zip(&pinned).filter(|(_, at)| at.is_none()).map(|(n, _)| n.clone()).collect();
        let var = Var::fresh(array.label(), Type::arrays(&free, array.ty.element(shape.len())?.clone()));
        let slice = Self { array: array.clone(), pinned, var };
        let is_old = |read: &Access| !stores.iter().any(|store| store.may_meet(read, order, each, facts));
        reads.iter().all(|read| slice.within(&read.indices).is_some() || is_old(read)).then_some(slice)
    }

    /// Whether some store runs over about all of the slice, so that copying it costs no more than the loop does.
    pub fn is_swept(&self, each: &For, covers: &dyn Fn(&Nat, &Nat) -> bool) -> bool {
        let shape = self.var.ty.shape();
        accesses(each, &each.body, &self.array).iter().filter(|access| access.is_store).any(|store| {
            let mut loops = store.inner.clone();
            self.within(&store.indices).unwrap_or_default().iter().zip(&shape).all(|(index, length)| {
                let sweeping = loops.extract_if(.., |(over, _)| index.mentions(over));
                let steps =
                    sweeping.filter_map(|(_, extent)| extent).reduce(|product, extent| product * extent);
                is_short(length) || steps.is_some_and(|steps| covers(&steps, length))
            })
        })
    }

    /// The statements, working on [`Self::var`] where they worked on the slice.
    pub fn narrow(&self, block: Vec<Stmt>) -> Vec<Stmt> {
        redirect(block, &self.array, &self.var, &|indices| self.within(indices))
    }

    /// What the slice holds before the loop.
    pub fn old(&self) -> Term {
        let loops = self.free_loops();
        let used = self.pinned.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let position = &self.position(&loops)[..used];
        let count = self.pinned[..used].iter().filter(|at| at.is_none()).count();
        Nest::plain(loops[..count].to_vec(), self.array.term().at(position)).close()
    }

    /// Whether its elements lie apart, as those of a column do.
    pub fn is_across(&self) -> bool {
        !self.pinned.is_sorted_by_key(Option::is_none)
    }

    /// A loop for each dimension of the slice.
    pub fn free_loops(&self) -> Vec<Loop> {
        self.var.ty.shape().iter().map(|extent| Loop::new("_j", extent)).collect()
    }

    /// The place in the array of the slice's element at the indices of `loops`.
    pub fn position(&self, loops: &[Loop]) -> Vec<Nat> {
        let mut free = loops.iter().map(Loop::index);
        self.pinned.iter().filter_map(|at| at.clone().or_else(|| free.next())).collect()
    }

    /// The indices into the slice, if these into the array are seen to lie in it.
    fn within(&self, indices: &[Nat]) -> Option<Vec<Nat>> {
        let mut each = self.pinned.iter().enumerate();
        each.all(|(dim, at)| at.is_none() || at.as_ref() == indices.get(dim)).then_some(())?;
        let is_free = |dim: &usize| self.pinned.get(*dim).is_none_or(Option::is_none);
        Some((0..indices.len()).filter(is_free).map(|dim| indices[dim].clone()).collect())
    }
}

pub(super) fn is_short(length: &Nat) -> bool {
    length.as_constant().is_some_and(|length| length <= SHORT)
}
