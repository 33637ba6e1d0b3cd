//! What the interpreter remembers about each element, to tell whether threads could run in another order.
//!
//! Two uses of an element are ordered if they are in different launches, by one thread, or by one team with a
//! barrier of that team between them. If they are not, and one of them writes, there is a race.

use std::collections::HashMap;
use std::ops::Range;

use rise::{AddressSpace, Level, Symbol};

use super::Limits;

pub(crate) struct Watch {
    limits: Limits,
    /// The GPU loops around the command at hand, each with the number of its iteration in its nest.
    loops: Vec<(Level, i64)>,
    /// Counts launches, workgroups and barriers together, so that each has a number of its own.
    clock: u64,
    now: Moment,
    /// The latest barrier of each warp of the workgroup at hand.
    warp_barriers: HashMap<i64, u64>,
    variables: HashMap<Symbol, Variable>,
    elements: HashMap<(Symbol, Owner, usize, usize), History>,
    /// The local memory of the variables in scope.
    local_bytes: i64,
    /// Whether the command at hand is left to the first thread of its team.
    is_first_thread: bool,
    pub fault: Option<String>,
}

#[derive(Clone, Copy, Default)]
struct Moment {
    launch: u64,
    workgroup: u64,
    barrier: u64,
}

/// The workgroup and the first thread of those that one instance of a variable belongs to.
type Owner = (u64, i64);

struct Variable {
    owner: Owner,
    is_private: bool,
}

#[derive(Clone)]
struct Use {
    at: Moment,
    threads: Range<i64>,
    warp_barrier: u64,
}

#[derive(Default)]
struct History {
    write: Option<Use>,
    reads: Vec<Use>,
}

impl Watch {
    pub fn new(limits: Limits) -> Self {
        let (loops, now, warp_barriers, variables, elements) = Default::default();
        Self {
            limits,
            loops,
            clock: 0,
            now,
            warp_barriers,
            variables,
            elements,
            local_bytes: 0,
            is_first_thread: false,
            fault: None,
        }
    }

    pub fn start_loop(&mut self) {
        if self.loops.is_empty() {
            self.now.launch = self.tick();
        }
    }

    pub fn enter(&mut self, level: Level, index: i64, extent: i64) {
        let outer = self.loops.last().filter(|(own, _)| *own == level).map_or(0, |(_, number)| *number);
        self.loops.push((level, outer * extent + index));
        if level <= Level::Workgroup {
            self.now.workgroup = self.tick();
            self.warp_barriers.clear();
        }
    }

    pub fn leave(&mut self) {
        self.loops.pop();
    }

    pub fn barrier(&mut self, level: Level) {
        let time = self.tick();
        match self.loops.last() {
            Some(&(Level::Workgroup, _)) if level == Level::Workgroup => self.now.barrier = time,
            Some(&(Level::Warp, warp)) if level == Level::Warp => drop(self.warp_barriers.insert(warp, time)),
            _ => self.fail(format!("not all threads of the {} come to its barrier", level.name())),
        }
    }

    pub fn declare(&mut self, symbol: &Symbol, space: Option<AddressSpace>, bytes: i64) {
        let on_host = self.loops.is_empty();
        let owner = if on_host { (0, 0) } else { (self.now.workgroup, self.threads().start) };
        let is_private = !on_host && space == Some(AddressSpace::Private);
        self.variables.insert(symbol.clone(), Variable { owner, is_private });
        self.local_bytes += if space == Some(AddressSpace::Local) { bytes } else { 0 };
        if self.local_bytes > self.limits.local_bytes {
            let limit = self.limits.local_bytes;
            self.fail(format!("`{symbol}` overflows local memory: {} of {limit} bytes", self.local_bytes));
        }
    }

    pub fn release(&mut self, space: Option<AddressSpace>, bytes: i64) {
        self.local_bytes -= if space == Some(AddressSpace::Local) { bytes } else { 0 };
    }

    /// Notes which variable the command at hand assigns to, if any.
    pub fn assigning(&mut self, root: Option<&Symbol>) {
        self.is_first_thread =
            root.and_then(|root| self.variables.get(root)).is_some_and(|own| !own.is_private);
    }

    pub fn touch(&mut self, root: &Symbol, [leaf, offset]: [usize; 2], writes: bool) {
        let Some(&Variable { owner, is_private }) = self.variables.get(root) else { return };
        if self.loops.is_empty() {
            return;
        }
        let mut threads = self.threads();
        threads.end = if self.is_first_thread { threads.start + 1 } else { threads.end };
        let warp_barrier =
            self.warp_barriers.get(&(threads.start / Level::WARP_THREADS)).copied().unwrap_or(0);
        let new = Use { at: self.now, threads, warp_barrier };
        let history = self.elements.entry((root.clone(), owner, leaf, offset)).or_default();
        let fault = if is_private {
            let is_foreign =
                |old: &&Use| new.threads.start < old.threads.start || old.threads.end < new.threads.end;
            history
                .write
                .as_ref()
                .filter(|_| !writes)
                .filter(is_foreign)
                .map(|_| "is private to another thread")
        } else {
            let mut earlier = history.write.iter().chain(history.reads.iter().filter(|_| writes));
            earlier.find(|old| !old.precedes(&new)).map(|old| match old.at.workgroup == new.at.workgroup {
                true => "is used by two threads, of which one writes it, with no barrier between",
                false => "is used by two workgroups, of which one writes it",
            })
        };
        match writes {
            true => *history = History { write: Some(new), reads: Vec::new() },
            false => history.reads.push(new),
        }
        if let Some(fault) = fault {
            self.fail(format!("a race: element {offset} of `{root}` {fault}"));
        }
    }

    /// The threads of the workgroup that run the command at hand.
    fn threads(&self) -> Range<i64> {
        let number = |level| self.loops.iter().rfind(|(own, _)| *own == level).map(|(_, number)| *number);
        let first = |warp| warp * Level::WARP_THREADS;
        match (number(Level::Warp), number(Level::Thread)) {
            (Some(warp), Some(lane)) => {
                let thread = first(warp) + lane % Level::WARP_THREADS;
                thread..thread + 1
            }
            (Some(warp), None) => first(warp)..first(warp + 1),
            (None, Some(thread)) => thread..thread + 1,
            (None, None) if number(Level::Grid).is_some() => 0..1,
            (None, None) => 0..i64::MAX,
        }
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    fn fail(&mut self, fault: String) {
        self.fault.get_or_insert(fault);
    }
}

impl Use {
    fn precedes(&self, later: &Use) -> bool {
        let all = self.threads.start.min(later.threads.start)..self.threads.end.max(later.threads.end);
        let is_one_warp = all.start / Level::WARP_THREADS == (all.end - 1) / Level::WARP_THREADS;
        let is_ordered_in_workgroup = self.at.barrier != later.at.barrier
            || all.end - all.start == 1
            || (is_one_warp && self.warp_barrier != later.warp_barrier);
        self.at.launch != later.at.launch
            || (self.at.workgroup == later.at.workgroup && is_ordered_in_workgroup)
    }
}
