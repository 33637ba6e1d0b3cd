//! A function of MLIR as a RISE program.
//!
//! Each operation, on tensors or on memrefs, becomes statements that store to arrays. The rules of
//! [`rewrite::imperative`] then make maps and reductions of the loops that allow it.

mod affine;
mod arrays;
mod carried;
mod constants;
mod control;
mod exported;
mod importer;
mod induction;
pub(crate) mod ir;
mod lazy;
mod linalg;
mod loops;
mod readable;
mod replaceable;
mod scalars;
mod sizes;
mod triton;
mod value;
mod views;

use std::collections::HashMap;
use std::sync::Once;

use melior::Context;
use melior::ir::operation::OperationLike;
use melior::ir::{BlockLike, Module};
use melior::pass::PassManager;
use rewrite::imperative::{Stmt, to_term, tuple, written};
use rise::{Diagnostic, FloatMode, Nat, Program, Sizes, Symbol, Type, Var};

use crate::Source;
use importer::Importer;
use ir::{Op, Operation};
use sizes::Requirements;
use value::{Value, View};

type Result<T> = std::result::Result<T, Diagnostic>;

/// The functions of a module, ready to be imported.
pub struct Functions<'c> {
    source: &'c Source,
    /// A copy in which named `linalg` operations are generic.
    module: Module<'c>,
    resources: constants::Resources,
}

impl<'c> Functions<'c> {
    /// `module` was parsed from `source`, and stays as it is.
    pub fn new(context: &'c Context, source: &'c Source, module: &Module<'c>) -> Result<Self> {
        static REGISTER: Once = Once::new();
        // SAFETY: these only add to a table of names, which `Once` keeps two threads from doing together.
        REGISTER.call_once(|| unsafe {
            mlir_sys::mlirRegisterLinalgLinalgGeneralizeNamedOpsPass();
        });
        let mut module = Module::from_operation((*module.as_operation()).clone()).expect("it is a module");
        let passes = PassManager::new(context);
        melior::utility::parse_pass_pipeline(
            passes.as_operation_pass_manager(),
            "builtin.module(linalg-generalize-named-ops)",
        )
        .expect("the pass is registered");
        source.diagnose(context, || passes.run(&mut module).ok())?;
        Ok(Self { source, module, resources: Default::default() })
    }

    /// The public functions that have a body, in order.
    pub fn names(&self) -> Vec<String> {
        let is_public = |op: &Op| op.text("sym_visibility").is_none_or(|visibility| visibility == "public");
        let functions = self.symbols().filter(|op| is_function(*op));
        functions.filter(is_public).filter_map(|op| op.text("sym_name")).collect()
    }

    /// The program has a parameter for each argument. Its result is the returned values, and then the memrefs that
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
            let ((params, arguments), mut results) = if function.kind() == "tt.func" {
                (importer.launch(function)?, Vec::new())
            } else {
                let (params, arguments) = importer.parameters(function, &mut sizes)?;
                ((params, arguments.clone()), importer.call(function, arguments)?)
            };
            let changed = written(&importer.block);
            let is_written =
                |at: &usize| arguments[*at].as_view().is_some_and(|view| changed.contains(&view.cell));
            let inout: Vec<usize> = (0..params.len()).filter(is_written).collect();
            results.extend(inout.iter().map(|at| arguments[*at].clone()));
            if results.is_empty() {
                let message = format!("`@{name}` returns nothing and writes to none of its arguments");
                return Err(importer.error(function, message));
            }
            let results: Vec<_> =
                results.iter().map(|value| importer.whole(function, value)).collect::<Result<_>>()?;
            let block = importer.finish();
            if requirements.len() > known {
                continue;
            }
            let mut sizes: Vec<Symbol> =
                params.iter().flat_map(|p| p.ty.shape()).flat_map(|n| n.vars()).collect();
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

impl<'m> Importer<'m> {
    /// The parameters, and the values of the arguments. `sizes` has a symbol for each dynamic dimension.
    fn parameters(
        &mut self,
        function: Op<'m>,
        sizes: &mut HashMap<(usize, usize), Symbol>,
    ) -> Result<(Vec<Var>, Vec<Value>)> {
        let body = function.body(0).expect("the function has a body");
        let (mut params, mut values) = (Vec::new(), Vec::new());
        for at in 0..body.argument_count() {
            let argument = ir::argument(body, at);
            let name = self.parameter_name(argument, at, &params);
            let (shape, element) = self.shape_of(function, argument)?;
            let mut size = |(axis, length): (usize, &Option<i64>)| {
                let symbol =
                    sizes.entry((at, axis)).or_insert_with(|| Symbol::fresh(format!("{name}_{axis}")));
                length.map_or_else(|| self.requirements.resolve(&Nat::var(symbol)), Nat::from)
            };
            let lengths: Vec<Nat> = shape.iter().flatten().enumerate().map(&mut size).collect();
            let param = Var::fresh(name.as_str(), Type::arrays(&lengths, element.into()));
            values.push(match shape {
                Some(_) => Value::Array(View::of(&self.argument_cell(&name, &param))),
                None => Value::Scalar(param.term()),
            });
            params.push(param);
        }
        Ok((params, values))
    }
}
