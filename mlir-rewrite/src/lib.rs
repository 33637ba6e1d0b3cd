//! ELEVATE strategies for any MLIR: `pdl` patterns as rules, applied where a strategy says, on an immutable
//! view of the module.

mod conversion;
mod dialect;
mod effects;
mod ir;
mod names;
mod parse;
mod place;
mod plan;
mod resolve;
mod rule;
mod run;
mod stock;

use std::path::Path;
use std::rc::Rc;

use melior::Context;
use melior::ir::Module;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use mlir_exchange::{Source, attributes};
use rise::{Diagnostic, StrategyDef, StrategyExpr, StrategyForm};
use strategies::elevate::Stop;

use effects::Effects;
use ir::Ir;
use place::Place;
use rule::Rule;
use run::Runner;
use stock::Stock;

/// Rules and strategy definitions, and the dialects that they and the modules use.
pub struct Rewriter<'c> {
    context: &'c Context,
    rules: Vec<Rc<Rule<'c>>>,
    definitions: Vec<StrategyDef>,
    effects: Effects<'c>,
}

/// A strategy whose names are all known.
pub struct Strategy<'c>(plan::Plan<'c>);

/// Optimises the module's functions in place, or only the one that is named, with a strategy for RISE.
pub type Optimiser<'a> =
    &'a dyn for<'c> Fn(&'c Context, &mut Module<'c>, Option<&str>, &str) -> Result<Vec<Report>, Diagnostic>;

/// What an [`Optimiser`] did with one function.
pub struct Report {
    pub is_optimised: bool,
    pub text: String,
}

/// What a strategy made of a module.
pub struct Rewritten<'c> {
    module: Module<'c>,
    /// What was said about functions that went through RISE.
    pub reports: Vec<Report>,
    /// Freeing these takes a while, which a process that is about to end can save by forgetting all of this.
    _versions: [Place<'c>; 2],
}

impl Rewritten<'_> {
    pub fn text(&self, flags: OperationPrintingFlags) -> Result<String, melior::Error> {
        // SAFETY: the flags are live, and the module was verified when it was written.
        unsafe { mlir_sys::mlirOpPrintingFlagsAssumeVerified(flags.to_raw()) };
        self.module.as_operation().to_string_with_flags(flags)
    }
}

/// Is shown each step's name, and the module after it, which need not be valid.
pub type Observer<'a> = &'a mut dyn FnMut(&str, &Module);

impl<'c> Rewriter<'c> {
    /// From then on, the context allows unregistered dialects.
    pub fn new(context: &'c Context) -> Result<Self, Diagnostic> {
        context.set_allow_unregistered_dialects(true);
        let rewriter =
            Self { context, rules: Vec::new(), definitions: Vec::new(), effects: Effects::new(context) };
        rewriter.add_dialects(&Source::new("elevate.irdl.mlir", dialect::DEFINITION))?;
        Ok(rewriter)
    }

    /// Registers the dialects that an IRDL file defines.
    pub fn add_dialects(&self, source: &Source) -> Result<(), Diagnostic> {
        let module = source.parse(self.context)?;
        let mut dialects = ir::operations(module.as_operation());
        dialects.retain(|op| ir::name(*op) == "irdl.dialect");
        if dialects.is_empty() {
            return Err(Diagnostic::new(format!("`{}` has no `irdl.dialect`", source.name())));
        }
        for op in dialects {
            let name = op.attribute("sym_name").ok().and_then(attributes::text).unwrap_or_default();
            if names::is_dialect(self.context, name) {
                return Err(source.error(op.location(), format!("there is a dialect `{name}` already")));
            }
        }
        source.diagnose(self.context, || melior::utility::load_irdl_dialects(&module).then_some(()))
    }

    /// Reads a `.rise` file's strategies, or an MLIR file's patterns and strategies.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Diagnostic> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rise")) {
            self.definitions.extend_from_slice(rise::Module::load(path)?.strategies());
            return Ok(());
        }
        self.add_rules(Source::load(path)?)
    }

    pub fn add_rules(&mut self, source: Source) -> Result<(), Diagnostic> {
        let (ir, source) = (Ir::read(source.parse(self.context)?), Rc::new(source));
        let (mut expressions, mut pending) = (dialect::Expressions::default(), vec![Ir::ROOT]);
        while let Some(op) = pending.pop() {
            let header = &ir.op(op).header;
            match header.name() {
                "builtin.module" => pending.extend(ir.children(op).collect::<Vec<_>>().into_iter().rev()),
                "pdl.pattern" => {
                    self.rules.push(Rule::load(self.context, &source, &ir, op, &self.rules)?.into())
                }
                "elevate.pure" => {
                    self.effects
                        .pure
                        .0
                        .extend(header.attribute("name").and_then(attributes::text).map(String::from));
                }
                name if names::dialect(name) == "elevate" => {
                    self.definitions.extend(expressions.read(&source, &ir, op)?)
                }
                name => {
                    return Err(source
                        .error(header.location(), format!("`{name}` is neither a pattern nor a strategy")));
                }
            }
        }
        Ok(())
    }

    /// `spec` is an expression, or a file whose last strategy is meant. Without it, that is the last strategy so
    /// far; else `greedy` if there are rules; else `rise`.
    pub fn strategy(&mut self, spec: Option<&str>) -> Result<Strategy<'c>, Diagnostic> {
        let is_file = |spec: &&str| {
            Path::new(spec)
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("rise") || end.eq_ignore_ascii_case("mlir"))
        };
        if let Some(file) = spec.filter(is_file) {
            let before = self.definitions.len();
            self.add_file(Path::new(file))?;
            if self.definitions.len() == before {
                return Err(Diagnostic::new(format!("{file} defines no strategy")));
            }
        }
        let expr = match (spec.filter(|spec| !is_file(spec)), self.definitions.last()) {
            (Some(text), _) => rise::parse_strategy("--strategy", text)?,
            (None, Some(last)) => {
                StrategyExpr { form: StrategyForm::Name(last.name.clone()), span: last.span.clone() }
            }
            (None, None) => {
                rise::parse_strategy("--strategy", if self.rules.is_empty() { "rise" } else { "greedy" })?
            }
        };
        resolve::resolve(self.context, &self.definitions, &self.rules, &expr).map(Strategy)
    }

    /// The result is verified.
    pub fn apply(
        &self,
        strategy: &Strategy<'c>,
        source: &Source,
        optimiser: Optimiser,
        observer: Option<Observer>,
    ) -> Result<Rewritten<'c>, Diagnostic> {
        let start = Place::root(Ir::read(source.parse(self.context)?));
        let stock = Stock { context: self.context, source, effects: &self.effects };
        let run = |is_traced: bool| {
            let mut runner = Runner::new(self.context, &self.effects, source, optimiser);
            runner.trace = is_traced.then(Vec::new);
            let end = runner.run(&strategy.0, &start);
            (end.map_err(|(Stop::Fail(why) | Stop::Error(why))| why.explain(source)), runner)
        };
        let (end, runner) = run(observer.is_some());
        if let Some(observer) = observer {
            for (step, ir) in runner.trace.iter().flatten() {
                ir.write(self.context).iter().for_each(|module| observer(step, module));
            }
        }
        let end = end?;
        let module = stock.write(&end.ir).map_err(|error| {
            let trace = run(true).1.trace.unwrap_or_default();
            match trace.get(trace.partition_point(|(_, ir)| stock.write(ir).is_ok())) {
                Some((step, _)) => error.note(format!("the module is invalid after `{step}`")),
                None => error,
            }
        })?;
        Ok(Rewritten { module, reports: runner.reports, _versions: [start, end] })
    }
}
