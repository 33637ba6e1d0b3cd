//! Strategies that hand the module to other code: MLIR's folders, its passes, and the RISE optimiser.
//!
//! That code edits in place, so it gets a copy. Only the operation in focus is read back, and the rest of the
//! module stays shared.

use std::collections::HashSet;

use melior::ir::operation::{OperationLike, OperationPrintingFlags, WalkOrder, WalkResult};
use melior::ir::{Module, OperationRef};
use melior::utility::{parse_pass_pipeline, register_all_passes};
use melior::{Context, GreedyRewriteDriverConfig, StringRef, pass::PassManager};
use mlir_exchange::Source;
use rise::{Diagnostic, Span};
use strategies::elevate::{Outcome, Stop};

use crate::effects::{Effects, drive_without_patterns};
use crate::ir::{Detail, INPUT, Ir, OUTPUT, OpId, Point, Reader, name, operations};
use crate::place::Place;
use crate::{Optimiser, Report, attributes};

#[derive(Clone, Copy)]
pub struct Stock<'a, 'c> {
    pub context: &'c Context,
    pub source: &'a Source,
    pub effects: &'a Effects<'c>,
}

impl<'c> Stock<'_, 'c> {
    /// The module as MLIR's own, verified.
    pub fn write(&self, ir: &Ir<'c>) -> Result<Module<'c>, Diagnostic> {
        let module = ir.write(self.context).map_err(|op| self.dangling(ir, op))?;
        self.source.diagnose(self.context, || module.as_operation().verify().then_some(()))?;
        Ok(module)
    }

    /// What MLIR's greedy driver does without patterns. It is `None` if that changes nothing.
    pub fn fold(&self, ir: &Ir<'c>, op: OpId, is_top_down: bool) -> Result<Option<Place<'c>>, Diagnostic> {
        if op == Ir::ROOT {
            let module = self.write(ir)?;
            return Ok(self.fold_module(&module, is_top_down).then(|| Place::root(Ir::read(module))));
        }
        if !ir.op(op).successors.is_empty() || (ir.next(op).is_none() && ir.op(op).regions.is_empty()) {
            return Ok(None);
        }
        let excerpt = ir.excerpt(self.context, op, Detail::Whole).map_err(|op| self.dangling(ir, op))?;
        // A valid operation may fail to verify out of its surroundings. Then the whole module decides.
        let written = operations(excerpt.module.as_operation()).into_iter().nth_back(1);
        if self.source.diagnose(self.context, || written.filter(|op| op.verify())).is_err() {
            self.write(ir)?;
        }
        if !self.fold_module(&excerpt.module, is_top_down) {
            return Ok(None);
        }
        let (mut new, mut reader) = (ir.clone(), Reader::new(excerpt.module));
        let (inputs, rest): (Vec<_>, Vec<_>) =
            operations(reader.root()).into_iter().partition(|op| name(*op) == INPUT);
        let (outputs, body): (Vec<_>, Vec<_>) = rest.into_iter().partition(|op| name(*op) == OUTPUT);
        for (input, value) in inputs.iter().flat_map(|input| input.results()).zip(excerpt.inputs) {
            reader.identify(input, value);
        }
        let spliced = reader.splice(&mut new, &body, Point::Before(op));
        new.replace(op, &reader.operands(outputs[0]));
        self.effects.sweep(&mut new, ir);
        let focus = spliced.into_iter().rfind(|op| new.is_live(*op));
        Ok(Some(Place::at(new, focus)))
    }

    pub fn passes(
        &self,
        ir: &Ir<'c>,
        op: OpId,
        pipeline: &str,
        span: &Span,
    ) -> Outcome<Place<'c>, Diagnostic> {
        let module = self.write(ir).map_err(Stop::Error)?;
        let (manager, target) = (
            manager(self.context, ir.name(op), pipeline).map_err(|why| Stop::Fail(why.at(span)))?,
            find(ir, op, module.as_operation()),
        );
        let text = || {
            target.to_string_with_flags(
                OperationPrintingFlags::new().print_generic_operation_form().use_local_scope(),
            )
        };
        let before = text().ok();
        // SAFETY: the manager and the operation are alive, and the module is this function's own.
        let run =
            || unsafe { mlir_sys::mlirPassManagerRunOnOp(manager.to_raw(), target.to_raw()).value != 0 };
        self.source.diagnose(self.context, || run().then_some(())).map_err(Stop::Fail)?;
        Ok(if text().ok() == before { Place::at(ir.clone(), Some(op)) } else { read_back(ir, op, module) })
    }

    /// At the module, every function that can be optimised is. At a function, it fails if that one cannot be.
    pub fn rise(
        &self,
        ir: &Ir<'c>,
        op: OpId,
        strategy: &str,
        optimiser: Optimiser,
    ) -> Outcome<(Place<'c>, Vec<Report>), Diagnostic> {
        let refused = |why: &str| Stop::Fail(self.source.error(ir.op(op).header.location(), why));
        let function = ir
            .op(op)
            .header
            .symbol()
            .filter(|_| ir.name(op) == "func.func" && ir.parent(op) == Some(Ir::ROOT));
        if function.is_none() && op != Ir::ROOT {
            return Err(refused("`rise` applies to the module, or to one of its functions"));
        }
        let mut module = self.write(ir).map_err(Stop::Error)?;
        let reports = optimiser(self.context, &mut module, function, strategy).map_err(Stop::Error)?;
        match (reports.iter().any(|report| report.is_optimised), function) {
            (true, _) => Ok((read_back(ir, op, module), reports)),
            (false, None) => Ok((Place::root(ir.clone()), reports)),
            (false, Some(_)) => {
                Err(refused(reports.first().map_or("the function has no body", |report| &report.text)))
            }
        }
    }

    /// Whether it changed.
    fn fold_module(&self, module: &Module<'c>, is_top_down: bool) -> bool {
        let (config, before) = (GreedyRewriteDriverConfig::new(), addresses(module));
        config.set_use_top_down_traversal(is_top_down);
        // An iteration that folds something has not converged. Merging and hoisting constants does not count.
        config.set_max_iterations(1);
        if drive_without_patterns(self.context, module, &config) {
            return addresses(module) != before;
        }
        config.set_max_iterations(GreedyRewriteDriverConfig::new().max_iterations());
        drive_without_patterns(self.context, module, &config);
        true
    }

    fn dangling(&self, ir: &Ir<'c>, op: OpId) -> Diagnostic {
        let message = format!("`{}` uses a value or a block that is no longer there", ir.name(op));
        self.source.error(ir.op(op).header.location(), message)
    }
}

/// Checks the syntax, and the names of passes and options.
pub fn check_pipeline(context: &Context, pipeline: &str) -> Result<(), Diagnostic> {
    manager(
        context,
        "any",
        pipeline.strip_prefix("builtin.module(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(pipeline),
    )
    .map(drop)
}

/// The pipeline may name its `anchor`, as it must for `mlir-opt`.
fn manager<'c>(context: &'c Context, anchor: &str, pipeline: &str) -> Result<PassManager<'c>, Diagnostic> {
    register_all_passes();
    // SAFETY: both arguments outlive the call, and the new manager has no other owner.
    let manager = unsafe {
        PassManager::from_raw(mlir_sys::mlirPassManagerCreateOnOperation(
            context.to_raw(),
            StringRef::new(anchor).to_raw(),
        ))
    };
    let pipeline = pipeline.trim();
    let is_anchored =
        pipeline.strip_prefix(anchor).is_some_and(|rest| rest.starts_with('(') && rest.ends_with(')'));
    let anchored = if is_anchored { pipeline.into() } else { format!("{anchor}({pipeline})") };
    match parse_pass_pipeline(manager.as_operation_pass_manager(), &anchored) {
        Ok(()) => Ok(manager),
        Err(melior::Error::ParsePassPipeline(why)) => {
            let why = why.lines().next().unwrap_or_default();
            Err(Diagnostic::new(format!("bad pipeline: {}", why.rsplit("error: ").next().unwrap_or(why))))
        }
        Err(other) => Err(Diagnostic::new(other.to_string())),
    }
}

/// The operation under `root`, that of a written module, which stands where `op` does.
fn find<'c, 'm>(ir: &Ir<'c>, op: OpId, root: OperationRef<'c, 'm>) -> OperationRef<'c, 'm> {
    ir.parent(op).map_or(root, |parent| {
        let position = ir.children(parent).take_while(|child| *child != op).count();
        operations(find(ir, parent, root))[position]
    })
}

/// Takes `op` from a written module that other code has changed, with any symbols that it added beside it.
fn read_back<'c>(ir: &Ir<'c>, op: OpId, module: Module<'c>) -> Place<'c> {
    let Some(parent) = ir.parent(op) else { return Place::root(Ir::read(module)) };
    let (mut new, mut reader) = (ir.clone(), Reader::new(module));
    let mut added = operations(find(ir, parent, reader.root()));
    let symbol = |op: &OperationRef<'c, 'c>| op.attribute("sym_name").ok().and_then(attributes::text);
    let named = ir.op(op).header.symbol().and_then(|own| added.iter().find(|op| symbol(op) == Some(own)));
    let own = named.copied().unwrap_or_else(|| find(ir, op, reader.root()));
    let known: HashSet<&str> = ir.children(parent).filter_map(|child| ir.op(child).header.symbol()).collect();
    added.retain(|op| *op != own && symbol(op).is_some_and(|name| !known.contains(name)));
    // An operation that passes can run on is isolated, so its own operands are all that it takes from outside.
    own.operands().zip(&ir.op(op).operands).for_each(|(operand, value)| reader.identify(operand, *value));
    let focus = reader.splice(&mut new, &[own], Point::Before(op))[0];
    reader.splice(&mut new, &added, Point::Before(op));
    let results = new.op(focus).results.clone();
    new.replace(op, &results);
    Place::at(new, Some(focus))
}

/// Those of its operations, in order.
fn addresses(module: &Module) -> Vec<usize> {
    let mut found = Vec::new();
    module.as_operation().walk(WalkOrder::PreOrder, |op| {
        found.push(op.to_raw().ptr.addr());
        WalkResult::Advance
    });
    found
}
