//! Where each variable lives, and how its elements are arranged there.

use rise::{AddressSpace, Leaf, Nat, Var};

use super::{Flattener, Scope, Variable};
use crate::flat::{Buffer, BufferId, Stmt, Storage};
use crate::{Comm, Result};

/// A buffer of up to this many bytes is always on the stack, from where it can move to registers.
const REGISTER_BYTES: i64 = 4096;
/// Larger ones share this much stack; the rest go to the heap.
const STACK_BYTES: i64 = 128 * 1024;
const CACHE_LINE: i64 = 64;
/// Rows of at least this many bytes each start on a cache line.
const ALIGNED_ROW_BYTES: i64 = 256;

/// One leaf of a variable, in a buffer.
#[derive(Clone)]
pub(super) struct Array {
    pub buffer: BufferId,
    pub shape: Vec<Nat>,
    /// The shape that offsets are computed from. Its rows may be longer.
    pub padded: Vec<Nat>,
    /// Spare elements at both ends of the buffer, so that a vector may overhang a row with no mask.
    pub margin: i64,
}

impl Flattener {
    /// Gives a variable of the interface its dense buffers.
    pub(super) fn declare(&mut self, var: &Var, storage: impl Fn(&Leaf) -> Storage) {
        let each = var.ty.leaves().into_iter().map(|leaf| {
            let buffer = self.buffer(var, &leaf, leaf.length(), storage(&leaf));
            Array { buffer, padded: leaf.shape.clone(), shape: leaf.shape, margin: 0 }
        });
        let arrays = each.collect();
        self.variables.insert(var.symbol.clone(), Variable::Memory { arrays, lane: None });
    }

    pub(super) fn local(
        &mut self,
        var: &Var,
        space: Option<AddressSpace>,
        body: &Comm,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        let arrays: Vec<Array> =
            var.ty.leaves().into_iter().map(|leaf| self.temporary(var, leaf, space, scope)).collect();
        let buffers: Vec<BufferId> = arrays.iter().map(|array| array.buffer).collect();
        self.variables.insert(var.symbol.clone(), Variable::Memory { arrays, lane: scope.lane.clone() });
        let body = self.comm(body, scope)?;
        let on_stack = buffers.into_iter().filter(|buffer| self.buffers[*buffer].storage == Storage::Stack);
        Ok(on_stack
            .fold(body, |body, buffer| vec![Stmt::Local { buffer, per_lane: scope.lane.is_some(), body }]))
    }

    fn temporary(&mut self, var: &Var, mut leaf: Leaf, space: Option<AddressSpace>, scope: &Scope) -> Array {
        leaf.shape.extend(scope.lane.as_ref().map(|lane| Nat::from(lane.count)));
        let (shape, width) = (leaf.shape.clone(), leaf.element.bytes() as i64);
        let per_line = CACHE_LINE / width;
        let is_small = (leaf.length() * width).as_constant().is_some_and(|bytes| bytes <= REGISTER_BYTES);
        let margin = if is_small || scope.lane.is_some() { 0 } else { per_line };
        if let [_, .., row] = leaf.shape.as_mut_slice()
            && margin > 0
            && row.as_constant() >= Some(ALIGNED_ROW_BYTES / width)
        {
            *row = row.div_ceil(&per_line.into()) * per_line;
        }
        let length = (leaf.length() + 2 * margin).greatest(&1.into());
        let storage = match (&length * width).as_constant() {
            Some(bytes) if space != Some(AddressSpace::Global) && (is_small || self.reserve_stack(bytes)) => {
                Storage::Stack
            }
            _ => Storage::Heap { per_thread: scope.in_parallel },
        };
        Array { buffer: self.buffer(var, &leaf, length, storage), shape, padded: leaf.shape, margin }
    }

    fn reserve_stack(&mut self, bytes: i64) -> bool {
        let fits = bytes <= STACK_BYTES - self.stack_bytes;
        self.stack_bytes += if fits { bytes } else { 0 };
        fits
    }

    fn buffer(&mut self, var: &Var, leaf: &Leaf, length: Nat, storage: Storage) -> BufferId {
        self.buffers.push(Buffer { name: var.label().into(), element: leaf.element, length, storage });
        self.buffers.len() - 1
    }
}
