//! Where the variables of a kernel on a GPU live: in registers, in local memory, or in global scratch memory.
//!
//! A team's variable is *distributed* if each of its elements is only ever used by one thread. Each thread then
//! keeps its own elements in registers. That is how an accumulator outlives the barriers in a loop.

use std::collections::{BTreeSet, HashMap};

use rise::{AddressSpace, Leaf, Level, Nat, Symbol, Var};

use super::levels::Workgroup;
use super::memory::{Array, strides};
use super::{Flattener, Scope, Variable};
use crate::flat::{Buffer, BufferId, Stmt, Storage, Use, move_accesses, visit_uses};
use crate::{Comm, Error, Result};

/// The most that one variable takes of a thread's own memory.
const PRIVATE_BYTES: i64 = 4096;
/// Shared rows of a multiple of this many bytes would put a column into one or two banks, and are padded.
const BANKED_ROW_BYTES: i64 = 64;
const ROW_PADDING_BYTES: i64 = 16;
/// Each slice in local memory starts at a multiple of this, which the matrix units need.
const LOCAL_ALIGNMENT: i64 = 32;

/// A buffer of which each team of one level has a slice.
pub(super) struct Sliced {
    buffer: BufferId,
    level: Level,
    space: Option<AddressSpace>,
}

pub(super) struct Placed {
    pub local: Vec<BufferId>,
    pub has_scratch: bool,
}

impl Flattener {
    pub(super) fn team_variable(
        &mut self,
        var: &Var,
        space: Option<AddressSpace>,
        level: Level,
        body: &Comm,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        // The copies that unrolling makes of a declaration share their memory, as the loop's iterations would.
        if space == Some(AddressSpace::Local) && !self.group().local.insert(var.symbol.clone()) {
            return self.comm(body, scope);
        }
        let is_private = space == Some(AddressSpace::Private);
        let is_shared = !is_private && matches!(level, Level::Workgroup | Level::Warp);
        if is_private {
            self.group().private.insert(var.symbol.clone());
        }
        let arrays: Vec<Array> = super::fragments::in_registers(&var.ty)
            .leaves()
            .into_iter()
            .map(|leaf| self.array(var, leaf, is_shared))
            .collect();
        let buffers: Vec<BufferId> = arrays.iter().map(|array| array.buffer).collect();
        self.variables.insert(var.symbol.clone(), Variable::Memory { arrays, lane: None });
        let mut body = self.comm(body, scope)?;

        for (leaf, buffer) in buffers.into_iter().enumerate() {
            let group = self.workgroup.as_mut().expect("a kernel is being made");
            let writers = group.writers.remove(&(var.symbol.clone(), leaf)).unwrap_or_default();
            let is_own = match (space, writers.last()) {
                (Some(AddressSpace::Local | AddressSpace::Global), _) => false,
                (_, None) => true,
                _ if !is_shared && writers == BTreeSet::from([level]) => true,
                (_, Some(&owner)) => {
                    (is_private || writers == BTreeSet::from([Level::Thread]))
                        && group.distribute(&mut self.buffers, buffer, [level, owner], &mut body)
                }
            };
            if is_private && !is_own {
                return Err(Error(format!(
                    "`{}` cannot be in private memory: every element must be used by one thread alone, at a \
                     place that unrolling makes constant",
                    var.label()
                )));
            }
            if is_own && bytes(&self.buffers[buffer]).is_some_and(|bytes| bytes <= PRIVATE_BYTES) {
                body = vec![Stmt::Local { buffer, per_lane: false, body }];
            } else if is_own {
                group.sliced.push(Sliced { buffer, level: Level::Thread, space: Some(AddressSpace::Global) });
            } else {
                group.sliced.push(Sliced { buffer, level, space });
            }
        }
        Ok(body)
    }

    fn array(&mut self, var: &Var, leaf: Leaf, is_shared: bool) -> Array {
        let (width, mut padded) = (leaf.element.bytes() as i64, leaf.shape.clone());
        if let [_, .., row] = padded.as_mut_slice()
            && is_shared
            && (&*row * width).as_constant().is_some_and(|bytes| bytes % BANKED_ROW_BYTES == 0)
        {
            *row = &*row + ROW_PADDING_BYTES / width;
        }
        let (strides, length) = strides(&padded, |stride| stride);
        let buffer = self.buffer(var, &leaf, length.greatest(&1.into()), Storage::Stack);
        Array { buffer, shape: leaf.shape, strides, margin: 0 }
    }
}

impl Workgroup {
    /// Gives each team of level `owner` a buffer of just its own elements, if no element of a `team`'s
    /// variable has two owners.
    ///
    /// Every offset must be a function of the thread alone. Offsets that are the same function share a slot,
    /// and trying all threads shows whether two slots or two owners ever meet in one element.
    fn distribute(
        &self,
        buffers: &mut [Buffer],
        buffer: BufferId,
        [team, owner]: [Level; 2],
        body: &mut [Stmt],
    ) -> bool {
        let mut offsets = BTreeSet::new();
        visit_uses(body, &mut |used| match used {
            Use::Access(own, offset) if own == buffer => offsets.extend([offset.clone()]),
            _ => {}
        });
        let (mut users, mut slots) = (HashMap::new(), HashMap::new());
        for offset in offsets {
            let Some(elements) = self.for_each_thread(&offset) else { return false };
            let elements: Vec<_> =
                elements.into_iter().map(|(thread, at)| (thread, (thread / self.width(team), at))).collect();
            let known = elements.iter().find_map(|(_, element)| users.get(element).map(|(slot, _)| *slot));
            let slot = known.unwrap_or_else(|| slots.values().max().map_or(0, |last| last + 1));
            for (thread, element) in elements {
                let user = (slot, thread / self.width(owner));
                if *users.entry(element).or_insert(user) != user {
                    return false;
                }
            }
            slots.insert(offset, slot);
        }
        if users.values().collect::<BTreeSet<_>>().len() < users.len() {
            return false;
        }
        buffers[buffer].length = slots.values().max().map_or(1, |last| last + 1).into();
        move_accesses(body, buffer, |offset| slots[offset].into());
        true
    }

    /// The value of an offset in each thread that may reach it.
    fn for_each_thread(&self, offset: &Nat) -> Option<Vec<(i64, i64)>> {
        let indices: Vec<_> =
            offset.vars().iter().map(|name| self.indices.get(name)).collect::<Option<_>>()?;
        let offset = offset.substitute(&|name| self.indices.get(name).map(|(value, _)| value.clone()));
        let mut elements = Vec::new();
        for thread in 0..self.threads {
            let value = |value: &Nat| value.evaluate(&|name| (*name == self.thread).then_some(thread));
            if indices
                .iter()
                .flat_map(|(_, active)| active)
                .all(|guard| value(guard).is_none_or(|at| at >= 0))
            {
                elements.push((thread, value(&offset)?));
            }
        }
        Some(elements)
    }

    /// Puts the sliced buffers in local memory: those that ask for it, and then the smallest of those that do
    /// not say, while there is room. The rest get global memory for `at_once` workgroups, of which this is `slot`.
    pub fn place(
        &self,
        buffers: &mut [Buffer],
        body: &mut [Stmt],
        slot: &Symbol,
        at_once: &Nat,
        kernel: &str,
    ) -> Result<Placed> {
        let mut order: Vec<&Sliced> = self.sliced.iter().collect();
        order.sort_by_key(|own| (own.space != Some(AddressSpace::Local), bytes(&buffers[own.buffer])));
        let (mut placed, mut taken) = (Placed { local: Vec::new(), has_scratch: false }, 0i64);
        for &Sliced { buffer: id, level, space } in order {
            let (buffer, width) = (&mut buffers[id], self.width(level));
            let teams = self.threads / width;
            let team = if teams == 1 { 0.into() } else { Nat::var(&self.thread) / width };
            let grain = if width == 1 { 1 } else { LOCAL_ALIGNMENT / buffer.element.bytes() as i64 };
            let slice = buffer.length.div_ceil(&grain.into()) * grain;
            buffer.length = &slice * teams;
            let total = bytes(buffer).map(|bytes| taken.saturating_add(bytes));
            let first = match total.filter(|total| *total <= self.limits.local_bytes) {
                Some(total) if space != Some(AddressSpace::Global) => {
                    taken = (total + LOCAL_ALIGNMENT - 1) / LOCAL_ALIGNMENT * LOCAL_ALIGNMENT;
                    placed.local.push(id);
                    0.into()
                }
                _ if space == Some(AddressSpace::Local) => return Err(self.overflow(buffer, total, kernel)),
                _ => {
                    let first = Nat::var(slot) * &buffer.length;
                    (buffer.length, buffer.storage) =
                        (&buffer.length * at_once, Storage::Heap { per_thread: false });
                    placed.has_scratch = true;
                    first
                }
            };
            // The slices of single threads are interleaved, so that neighbours use neighbouring elements.
            let (between, within) = if width == 1 { (1.into(), teams) } else { (slice, 1) };
            move_accesses(body, id, |offset| &first + &team * &between + offset * within);
        }
        Ok(placed)
    }

    fn overflow(&self, buffer: &Buffer, total: Option<i64>, kernel: &str) -> Error {
        let (name, limit) = (&buffer.name, self.limits.local_bytes);
        Error(match total {
            Some(total) => format!(
                "too much local memory: with `{name}`, a workgroup of `{kernel}` needs {total} bytes, and the \
                 target has {limit}"
            ),
            None => format!("`{name}` is in local memory, so its size must be known at compile time"),
        })
    }
}

fn bytes(buffer: &Buffer) -> Option<i64> {
    buffer.bytes().as_constant()
}
