//! Stack buffers, emitted so that LLVM can keep them in registers.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use dpia::flat::{BufferId, Stmt};
use rise::Nat;

use crate::builder::Value;
use crate::scope::Scope;

/// No processor has more bytes of registers.
const REGISTER_BYTES: i64 = 2048;

/// One declaration of a stack buffer.
pub struct Local {
    pub per_lane: bool,
    /// The lanes that were active at the declaration, if not all.
    pub mask: Option<Value>,
    depth: usize,
    /// Whether all offsets so far were constants, without which it stays in memory.
    fits_registers: Cell<bool>,
    /// Each offset and width that was written, and whether its first write is sure to happen in full.
    writes: RefCell<BTreeMap<(i64, usize), bool>>,
}

impl Local {
    /// Records that the buffer has to be in memory.
    pub fn escape(&self) {
        self.fits_registers.set(false);
    }
}

impl Scope<'_, '_> {
    pub fn local(&self, buffer: BufferId, per_lane: bool, body: &[Stmt]) {
        let (b, declared) = (self.b, &self.unit.kernel.buffers[buffer]);
        let length = declared.length.as_constant().expect("a stack buffer has a constant length");
        let is_small = length <= REGISTER_BYTES / declared.element.bytes() as i64;
        // Copies of one declaration share stack space, unless each might live in registers of its own.
        let alloca = || b.alloca(declared.element, length);
        let memref = match is_small {
            true => alloca(),
            false => *self.function.large_locals.borrow_mut().entry(buffer).or_insert_with(alloca),
        };
        let local = Rc::new(Local {
            per_lane,
            mask: self.mask(),
            depth: b.depth(),
            fits_registers: is_small.into(),
            writes: RefCell::default(),
        });
        let mut inner = self.clone();
        inner.buffers.insert(buffer, memref);
        inner.locals.insert(buffer, Rc::clone(&local));
        inner.block(body);

        // What is written only under a condition would seem to LLVM to carry over into the next iteration
        // of a loop around it, and would hold a register all the while. These stores cost nothing.
        if local.fits_registers.get() && local.depth > 0 {
            for (&(offset, lanes), _) in local.writes.borrow().iter().filter(|(_, is_sure)| !**is_sure) {
                b.store(memref, b.index(offset), b.zeros(declared.element, lanes));
            }
        }
    }

    pub fn note_read(&self, buffer: BufferId, offset: &Nat) {
        if let Some(local) = self.locals.get(&buffer).filter(|_| offset.as_constant().is_none()) {
            local.escape();
        }
    }

    pub fn note_write(&self, buffer: BufferId, offset: &Nat, lanes: usize) {
        let Some(local) = self.locals.get(&buffer) else { return };
        let room = (&self.unit.kernel.buffers[buffer].length - lanes as i64).as_constant();
        match offset.as_constant().filter(|&offset| 0 <= offset && Some(offset) <= room) {
            Some(offset) => {
                let is_sure = self.b.depth() == local.depth && self.mask().is_none();
                local.writes.borrow_mut().entry((offset, lanes)).or_insert(is_sure);
            }
            None => local.escape(),
        }
    }
}
