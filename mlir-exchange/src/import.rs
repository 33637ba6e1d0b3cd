//! A function of MLIR as a RISE program.
//!
//! Each operation, on tensors or on memrefs, becomes statements that store to arrays. The rules of
//! [`rewrite::imperative`] then make maps and reductions of the loops that allow it.

mod affine;
mod arrays;
mod branches;
mod carried;
mod constants;
mod control;
mod exported;
mod importer;
mod indices;
mod induction;
mod lazy;
mod library;
mod linalg;
mod loops;
mod operands;
mod readable;
mod replaceable;
mod scalars;
mod shapes;
mod sharing;
mod signature;
mod sizes;
mod triton;
mod value;
mod views;

use std::collections::HashMap;

use melior::Context;
use melior::ir::Module;
use melior::ir::operation::OperationLike;
use melior::pass::PassManager;
use rewrite::imperative::{Stmt, to_term, tuple, written};
use rise::{Diagnostic, FloatMode, Nat, Program, Sizes, Symbol};

use crate::Source;
use crate::ir::{self, Op, Operation};
use importer::Importer;
use sizes::Requirements;
use value::{Value, View};

type Result<T> = std::result::Result<T, Diagnostic>;

/// The functions of a module, ready to be imported.
pub struct Functions<'c> {
    source: &'c Source,
    /// A copy in which named `linalg` operations are generic, and loops of branches are `scf`.
    module: Module<'c>,
    resources: constants::Resources,
}

impl<'c> Functions<'c> {
    /// `module` was parsed from `source`, and stays as it is.
    pub fn new(context: &'c Context, source: &'c Source, module: &Module<'c>) -> Result<Self> {
        melior::utility::register_all_passes();
        // MLIR's verifier lets a step of zero pass, and its folding then divides by it.
        if let Some(op) = find(module.body(), stands_still) {
            return Err(source.error(op.location(), "the step of `affine.for` must be positive"));
        }
        let copy = |module: &Module<'c>| {
            Module::from_operation((*module.as_operation()).clone()).expect("it is a module")
        };
        let run = |module: &Module<'c>, pass: &str| {
            let (passes, pipeline) = (PassManager::new(context), format!("builtin.module({pass})"));
            melior::utility::parse_pass_pipeline(passes.as_operation_pass_manager(), &pipeline)
                .expect("the pass is registered");
            let mut changed = copy(module);
            source.diagnose(context, || passes.run(&mut changed).ok()).map(|()| changed)
        };
        let mut module = match run(module, "linalg-generalize-named-ops") {
            // The pass also folds, and that breaks a `min` or `max` bound inside an empty `affine.for`.
            Err(_) if find(module.body(), is_linalg).is_none() => copy(module),
            generalised => generalised?,
        };
        if ir::operations(module.body()).any(branches::has_tangled_branches) {
            // If this fails, a function that has such branches says so, and the others are imported.
            module = run(&module, "lift-cf-to-scf").unwrap_or(module);
        }
        Ok(Self { source, module, resources: Default::default() })
    }

    /// The public functions that have a body, in order.
    pub fn names(&self) -> Vec<String> {
        let is_public = |op: &Op| op.text("sym_visibility").is_none_or(|visibility| visibility == "public");
        let functions = self.symbols().filter(|op| is_function(*op));
        functions.filter(is_public).filter_map(|op| op.text("sym_name")).collect()
    }

    /// The program has a parameter or a size for each argument. Its result is the returned values, and then the memrefs that
    /// the function writes, whose parameters are `inout`. An export gets back the signature that it had.
    pub fn import(&self, name: &str) -> Result<Program> {
        let function = self.function(name)?;
        self.exported(function, name)?.map_or_else(|| self.import_plainly(function, name), Ok)
    }

    fn function(&self, name: &str) -> Result<Op<'_>> {
        let function = self.symbol(name).filter(|op| is_function(*op));
        let missing = || Diagnostic::new(format!("`{}` has no function called `{name}`", self.source.name()));
        function.ok_or_else(missing)
    }

    fn import_plainly(&self, function: Op, name: &str) -> Result<Program> {
        let (mut requirements, mut sizes) = (Requirements::default(), HashMap::new());
        // What one reading finds out about the sizes, the next knows from its start.
        loop {
            let known = requirements.len();
            let mut importer = Importer::new(self, &mut requirements);
            let ((params, arguments), mut results, mut passed) = if function.kind() == "tt.func" {
                (importer.launch(function)?, Vec::new(), Vec::new())
            } else {
                let (params, mut arguments) = importer.parameters(function, &mut sizes)?;
                let results = importer.call(function, arguments.clone())?;
                let passed = arguments.iter().filter_map(Value::as_index).cloned().collect();
                arguments.retain(|argument| argument.as_index().is_none());
                ((params, arguments), results, passed)
            };
            let (changed, returned) = (written(&importer.block), results.len());
            let is_written =
                |at: &usize| arguments[*at].as_view().is_some_and(|view| changed.contains(&view.cell));
            let inout: Vec<usize> = (0..params.len()).filter(is_written).collect();
            for view in arguments.iter().filter_map(Value::as_view) {
                importer.check_current(&view.cell.symbol)?;
            }
            results.extend(inout.iter().map(|at| arguments[*at].clone()));
            if results.is_empty() {
                let message = format!("`@{name}` returns nothing and writes to none of its arguments");
                return Err(importer.error(function, message));
            }
            let output = |(at, value): (usize, &Value)| {
                let element = match at.checked_sub(returned) {
                    Some(which) => View::of(&params[inout[which]]).element(),
                    None => signature::declared(function, "res_attrs", at, value.ty()),
                };
                Ok(signature::with_elements(importer.whole(function, value)?, element))
            };
            let results: Vec<_> = results.iter().enumerate().map(output).collect::<Result<_>>()?;
            let block = importer.finish();
            if requirements.len() > known {
                continue;
            }
            passed.extend(params.iter().flat_map(|param| param.ty.shape()));
            let mut sizes: Vec<Symbol> = passed.iter().flat_map(Nat::vars).collect();
            sizes.sort();
            sizes.dedup();
            let (conditions, body) = (requirements.into_conditions(), tuple(results.into_iter()));
            let program = Program { name: name.into(), sizes, params, conditions, inout: Vec::new(), body };
            return finished(program, block, &inout).map_err(|cause| {
                self.source.error(function.location(), format!("the import of `@{name}` is faulty: {cause}"))
            });
        }
    }

    fn symbols(&self) -> impl Iterator<Item = Op<'_>> {
        ir::operations(self.module.body())
    }

    fn symbol(&self, name: &str) -> Option<Op<'_>> {
        self.symbols().find(|op| op.text("sym_name").as_deref() == Some(name))
    }
}

/// The first operation, at any depth, that passes the test.
fn find<'m>(block: ir::Block<'m>, test: fn(Op<'m>) -> bool) -> Option<Op<'m>> {
    ir::operations(block).find_map(|op| {
        if test(op) { Some(op) } else { ir::regions(op).flatten().find_map(|inner| find(inner, test)) }
    })
}

fn is_linalg(op: Op) -> bool {
    op.kind().starts_with("linalg.")
}

fn stands_still(op: Op) -> bool {
    op.kind() == "affine.for" && op.integer("step").is_some_and(|step| step <= 0)
}

fn is_function(op: Op) -> bool {
    matches!(&*op.kind(), "func.func" | "tt.func") && op.body(0).is_some()
}

/// The program whose body is evaluated after the statements.
fn finished(program: Program, block: Vec<Stmt>, inout: &[usize]) -> std::result::Result<Program, String> {
    // Whether floats may be regrouped is for the later compilation to say.
    let context = rewrite::Context::new(&program, FloatMode::Strict, &Sizes::new());
    let body = rewrite::to_loop_form(&to_term(block, &program.body, &context), &context);
    let program = program.with_body(readable::readable(&body)).with_inout(inout)?;
    program.verify().map(|()| program)
}
