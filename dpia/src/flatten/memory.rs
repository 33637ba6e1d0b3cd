//! Where each variable lives, and how its elements are arranged there.

use rise::{AddressSpace, Leaf, Nat, Var};

use super::{Flattener, Scope, Variable};
use crate::flat::{Buffer, BufferId, Stmt, Storage};
use crate::{Comm, Procedure, Result};

/// A buffer of up to this many bytes is always on the stack, from where it can move to registers.
const REGISTER_BYTES: i64 = 4096;
/// Larger ones share this much stack; the rest go to the heap.
const STACK_BYTES: i64 = 128 * 1024;
const CACHE_LINE: i64 = 64;
/// Rows of at least this many bytes each start on a cache line.
const ALIGNED_ROW_BYTES: i64 = 256;
const MAX_PADDED_BYTES: i64 = 1 << 48;
/// Addresses a whole number of pages apart share a cache set, and a load waits for a store at one of
/// them as if they were equal. Such rows are moved apart by a few lines.
const PAGE: i64 = 4096;
const SKEW_LINES: i64 = 5;

/// One leaf of a variable, in a buffer.
#[derive(Clone)]
pub(super) struct Array {
    pub buffer: BufferId,
    pub shape: Vec<Nat>,
    /// In elements, per dimension.
    pub strides: Vec<Nat>,
    /// Spare elements at both ends of the buffer, so that a vector may overhang a row with no mask.
    pub margin: i64,
}

impl Flattener {
    /// Gives the inputs and the output their buffers, in the order of the C ABI.
    pub(super) fn declare_arguments(&mut self, procedure: &Procedure) {
        let output = &procedure.output;
        let leaves = output.ty.leaves();
        let mut shared = vec![None; leaves.len()];
        for (position, input) in procedure.inputs.iter().enumerate() {
            match procedure.inout.iter().find(|(own, _)| own.param == position) {
                None => self.declare(input, |leaf| Storage::Input {
                    by_value: leaf.shape.is_empty(),
                    bound: leaf.bound.clone(),
                }),
                Some((own, home)) => {
                    for leaf in home.leaves().filter(|_| own.is_read) {
                        shared[leaf] = Some(self.dense(input, leaves[leaf].clone(), Storage::InOut));
                    }
                }
            }
        }
        let each = leaves.into_iter().zip(shared);
        let arrays =
            each.map(|(leaf, shared)| shared.unwrap_or_else(|| self.dense(output, leaf, Storage::Output)));
        let arrays = arrays.collect();
        self.variables.insert(output.symbol.clone(), Variable::Memory { arrays, lane: None });
    }

    /// Gives a variable of the interface its dense buffers.
    pub(super) fn declare(&mut self, var: &Var, storage: impl Fn(&Leaf) -> Storage) {
        let each = var.ty.leaves().into_iter().map(|leaf| {
            let storage = storage(&leaf);
            self.dense(var, leaf, storage)
        });
        let arrays = each.collect();
        self.variables.insert(var.symbol.clone(), Variable::Memory { arrays, lane: None });
    }

    fn dense(&mut self, var: &Var, leaf: Leaf, storage: Storage) -> Array {
        let buffer = self.buffer(var, &leaf, leaf.length(), storage);
        Array { buffer, strides: strides(&leaf.shape, |stride| stride).0, shape: leaf.shape, margin: 0 }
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
        let width = leaf.element.bytes() as i64;
        let per_line = CACHE_LINE / width;
        let is_small = (leaf.length() * width).as_constant().is_some_and(|bytes| bytes <= REGISTER_BYTES);
        let margin = if is_small || scope.lane.is_some() { 0 } else { per_line };
        let (strides, length) = strides(&leaf.shape, |stride| match (&stride * width).as_constant() {
            Some(bytes @ ALIGNED_ROW_BYTES..MAX_PADDED_BYTES) if margin > 0 => {
                let lines = (bytes + CACHE_LINE - 1) / CACHE_LINE;
                Nat::from(if (lines * CACHE_LINE) % PAGE == 0 { lines + SKEW_LINES } else { lines })
                    * per_line
            }
            _ => stride,
        });
        let length = (length + 2 * margin).greatest(&1.into());
        let storage = match (&length * width).as_constant() {
            Some(bytes) if space != Some(AddressSpace::Global) && (is_small || self.reserve_stack(bytes)) => {
                Storage::Stack
            }
            _ => Storage::Heap { per_thread: scope.in_parallel },
        };
        Array { buffer: self.buffer(var, &leaf, length, storage), shape: leaf.shape, strides, margin }
    }

    fn reserve_stack(&mut self, bytes: i64) -> bool {
        let fits = bytes <= STACK_BYTES - self.stack_bytes;
        self.stack_bytes += if fits { bytes } else { 0 };
        fits
    }

    pub(super) fn buffer(&mut self, var: &Var, leaf: &Leaf, length: Nat, storage: Storage) -> BufferId {
        self.buffers.push(Buffer { name: var.label().into(), element: leaf.element, length, storage });
        self.buffers.len() - 1
    }
}

/// The row-major strides and the length, with each level of the array grown by `pad`.
pub(super) fn strides(shape: &[Nat], pad: impl Fn(Nat) -> Nat) -> (Vec<Nat>, Nat) {
    let (mut strides, mut length) = (Vec::new(), Nat::from(1));
    for extent in shape.iter().rev() {
        strides.insert(0, length.clone());
        length = pad(length * extent);
    }
    (strides, length)
}
