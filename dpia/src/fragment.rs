//! The imperative primitives on fragments.

use rise::Loop;

use crate::{Comm, Place};

/// One operation of a matrix unit, which all the threads of a warp carry out together.
#[derive(Clone, Debug)]
pub struct Fragment {
    pub op: Operation,
    /// The fragment that is written, or the tile for [`Operation::Store`].
    pub to: Place,
    /// The rows and columns of `to`.
    pub loops: [Loop; 2],
    /// The same effect from a `parFor` for each of `loops`. This is the primitive's meaning: it is what is checked,
    /// analysed and interpreted, and what runs where there is no matrix unit.
    pub definition: Comm,
}

#[derive(Clone, Debug)]
pub enum Operation {
    /// From memory. The place is the element at the indices of the two loops.
    Load(Place),
    /// From this accumulator to memory.
    Store(Place),
    /// `to := sum + left * right`, for `[left, right, sum]`.
    MultiplyAdd([Place; 3]),
    /// Each element is computed alike, from elements at the same place in fragments of the same type. So the
    /// definition can run on the registers as they lie. This is a fill, a map or a copy.
    Elementwise(&'static str),
}

impl Fragment {
    /// The places that are not in the definition.
    pub(crate) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let read = match &mut self.op {
            Operation::Load(place) | Operation::Store(place) => std::slice::from_mut(place),
            Operation::MultiplyAdd(places) => places.as_mut_slice(),
            Operation::Elementwise(_) => &mut [],
        };
        read.iter_mut().chain([&mut self.to])
    }
}

impl Comm {
    pub(crate) fn multiplies_fragments(&self) -> bool {
        matches!(self, Comm::Fragment(fragment) if matches!(fragment.op, Operation::MultiplyAdd(_)))
            || self.parts().into_iter().any(Comm::multiplies_fragments)
    }
}
