//! A memref that a loop or an `if` passes on is a copy in a variable of its own, though in MLIR it is the same memory.
//! The difference shows only if one is written and the other is used afterwards, and that is refused.

use std::collections::{BTreeMap, BTreeSet};

use rewrite::imperative::Stmt;
use rise::{Diagnostic, Symbol};

use super::Result;
use super::importer::Importer;
use crate::ir::{Op, Operation};

/// Variables that may be the same memory, each pair in both orders.
pub(super) type Pairs = BTreeSet<(Symbol, Symbol)>;

/// Variables that get new values together, each with those that its value may be the memory of.
pub(super) type Sources = Vec<(Symbol, BTreeSet<Symbol>)>;

#[derive(Clone, Default)]
pub(super) struct Sharing<'m> {
    pub pairs: Pairs,
    /// The variables that may have missed a write, each with the operation that made it.
    pub stale: BTreeMap<Symbol, Op<'m>>,
}

impl Sharing<'_> {
    /// The variable, and those that may be its memory and can still be used.
    pub fn with_partners(&self, cell: &Symbol) -> BTreeSet<Symbol> {
        let others = partners(&self.pairs, cell).filter(|other| !self.stale.contains_key(*other));
        others.chain([cell]).cloned().collect()
    }

    /// What holds after either of two branches.
    pub fn merge(&mut self, other: Self) {
        self.pairs.extend(other.pairs);
        self.stale.extend(other.stale);
    }
}

/// What shares with the variables once they have their new values, if `before` held of their old ones.
pub(super) fn passed_on(sources: &Sources, before: &Pairs, is_gone: impl Fn(&Symbol) -> bool) -> Pairs {
    let mut after = Pairs::new();
    for (cell, own) in sources {
        let all: BTreeSet<&Symbol> = own.iter().flat_map(|each| partners(before, each)).chain(own).collect();
        let lasting =
            all.iter().copied().filter(|each| !is_gone(each) && !sources.iter().any(|(old, _)| old == *each));
        let siblings = sources
            .iter()
            .filter(|(other, theirs)| other != cell && theirs.iter().any(|each| all.contains(each)));
        for other in lasting.chain(siblings.map(|(other, _)| other)) {
            after.extend([(cell.clone(), other.clone()), (other.clone(), cell.clone())]);
        }
    }
    after
}

/// Whether the variable is declared in the block, at any depth.
pub(super) fn is_local(cell: &Symbol, block: &[Stmt]) -> bool {
    block.iter().any(|stmt| stmt.any(&|stmt| matches!(stmt, Stmt::Declare(var, _) if var.symbol == *cell)))
}

fn partners<'p>(pairs: &'p Pairs, cell: &'p Symbol) -> impl Iterator<Item = &'p Symbol> {
    pairs.iter().filter(move |(own, _)| own == cell).map(|(_, other)| other)
}

impl<'m> Importer<'m> {
    /// Records that `op` writes to the variable.
    pub fn note_write(&mut self, op: Op<'m>, cell: &Symbol) -> Result<()> {
        self.check_current(cell)?;
        self.check_writable(op, cell)?;
        let mut others = self.sharing.with_partners(cell).into_iter().filter(|other| other != cell);
        others.try_for_each(|other| self.note_missed_write(op, other))
    }

    pub fn note_missed_write(&mut self, op: Op<'m>, cell: Symbol) -> Result<()> {
        self.check_writable(op, &cell)?;
        self.sharing.stale.insert(cell, op);
        Ok(())
    }

    pub fn check_current(&self, cell: &Symbol) -> Result<()> {
        self.sharing.stale.get(cell).map_or(Ok(()), |writer| Err(self.shared(*writer)))
    }

    /// Imports the step of a loop, in which each use also comes after the writes of the step before.
    pub fn repeated(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let start = self.block.len();
        step(self)?;
        let block = &self.block[start..];
        let is_used = |cell: &&Symbol| block.iter().any(|stmt| stmt.mentions(cell)) && !is_local(cell, block);
        self.sharing.stale.keys().filter(is_used).try_for_each(|cell| self.check_current(cell))
    }

    pub fn shared(&self, writer: Op<'m>) -> Diagnostic {
        let message = format!(
            "`{}` writes to memory that may be used afterwards as another memref, which is not supported",
            writer.kind()
        );
        self.error(writer, message).note("a loop or an `if` has passed it on under a second name")
    }

    fn check_writable(&self, op: Op<'m>, cell: &Symbol) -> Result<()> {
        match self.globals.iter().find(|(_, view)| view.cell.symbol == *cell) {
            Some((name, _)) => {
                let error = self.error(op, format!("`{}` cannot write to the global `@{name}`", op.kind()));
                Err(error.note("a kernel keeps nothing between calls"))
            }
            None => Ok(()),
        }
    }
}
