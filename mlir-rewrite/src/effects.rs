//! Which operations may disappear once nothing uses them.
//!
//! MLIR's C interface has no query for effects. So an operation is copied into a module of its own, and MLIR is
//! asked to remove what is dead there.

use std::cell::RefCell;
use std::collections::HashMap;

use melior::ir::{Attribute, Module, Type};
use melior::{Context, GreedyRewriteDriverConfig, GreedySimplifyRegionLevel, RewritePatternSet};

use crate::ir::{Change, Detail, INPUT, Ir, OpId, name, operations};
use crate::names::Names;

pub struct Effects<'c> {
    context: &'c Context,
    /// What the user declared to have no effects.
    pub pure: Names,
    answers: RefCell<HashMap<Vec<Signature<'c>>, bool>>,
}

/// What an operation's own effects can depend on: its name, attributes, operand types and result types.
type Signature<'c> = (&'c str, Vec<(&'c str, Attribute<'c>)>, Vec<Type<'c>>, Vec<Type<'c>>);

impl<'c> Effects<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self { context, pure: Names::default(), answers: RefCell::default() }
    }

    /// Erases what the edits since `earlier` have left dead.
    pub fn sweep(&self, ir: &mut Ir<'c>, earlier: &Ir<'c>) {
        let mut seen = earlier.clone();
        loop {
            let changes = ir.changes_since(&seen).filter(|(_, change)| *change != Change::NewOperand);
            let dead: Vec<OpId> = changes.map(|(op, _)| op).filter(|op| self.is_dead(ir, *op)).collect();
            if dead.is_empty() {
                return;
            }
            seen = ir.clone();
            for op in dead {
                if ir.is_live(op) {
                    ir.erase(op);
                }
            }
        }
    }

    pub fn is_dead(&self, ir: &Ir<'c>, op: OpId) -> bool {
        ir.is_live(op) && ir.is_unused(op) && self.is_removable(ir, op)
    }

    /// Whether nothing would be lost but its results. As in MLIR, it may read and allocate.
    pub fn is_removable(&self, ir: &Ir<'c>, op: OpId) -> bool {
        // Without results, an operation is there for some other reason: it may end its block.
        let is_declared = self.pure.has(ir.name(op)) && !ir.op(op).results.is_empty();
        op != Ir::ROOT
            && ir.op(op).successors.is_empty()
            && (is_declared || self.mlir_removes(ir, op))
            && self.has_removable_contents(ir, op)
    }

    fn has_removable_contents(&self, ir: &Ir<'c>, op: OpId) -> bool {
        ir.children(op).all(|child| match ir.next(child).is_none() && ir.op(child).results.is_empty() {
            true => self.has_removable_contents(ir, child),
            false => self.is_removable(ir, child),
        })
    }

    fn mlir_removes(&self, ir: &Ir<'c>, op: OpId) -> bool {
        if !self.context.is_registered_operation(ir.name(op)) || ir.op(op).header.symbol().is_some() {
            return false;
        }
        let mut key = Vec::new();
        shell(ir, op, &mut key);
        *self.answers.borrow_mut().entry(key).or_insert_with(|| {
            let Ok(excerpt) = ir.excerpt(self.context, op, Detail::Shell) else { return false };
            let config = GreedyRewriteDriverConfig::new();
            config.enable_folding(false);
            config.enable_constant_cse(false);
            config.set_region_simplification_level(GreedySimplifyRegionLevel::Disabled);
            drive_without_patterns(self.context, &excerpt.module, &config);
            let left = operations(excerpt.module.as_operation());
            left.into_iter().all(|op| name(op) == INPUT)
        })
    }
}

/// Whether it converged.
pub fn drive_without_patterns(
    context: &Context,
    module: &Module,
    config: &GreedyRewriteDriverConfig,
) -> bool {
    melior::apply_patterns_and_fold_greedily(module, RewritePatternSet::new(context).freeze(), config).is_ok()
}

/// The signatures of what [`Detail::Shell`] writes.
fn shell<'c>(ir: &Ir<'c>, id: OpId, found: &mut Vec<Signature<'c>>) {
    let op = ir.op(id);
    found.push((op.header.name(), op.header.attributes(), ir.types(&op.operands), ir.types(&op.results)));
    ir.blocks_of(id).filter_map(|block| ir.block(block).last).for_each(|last| shell(ir, last, found));
}
