//! ELEVATE strategies: the combinators, the strategy language and the schedule library.

mod auto;
pub mod choices;
mod directives;
pub mod elevate;
pub mod expand;
mod explain;
pub mod explore;
mod machine;
mod model;
mod plan;
mod predicates;
#[doc(hidden)]
pub mod random;
mod resolve;
mod run;

use std::collections::HashSet;
use std::path::Path;

use rewrite::outline::{outline, render};
use rewrite::{Context, Rule};
use rise::{Diagnostic, FloatMode, Module, Program, Sizes, StrategyExpr, StrategyForm, Var};

use elevate::Stop;
pub use machine::{Gpu, Machine, Npu};
use resolve::Resolver;
use run::Runner;

/// A strategy whose names are all known.
pub struct Strategy<'m> {
    module: &'m Module,
    /// The file that the strategy was read from, if it has its own.
    file: Option<Module>,
    /// The rules of both, checked.
    rules: Vec<Rule>,
    expr: StrategyExpr,
}

/// What a strategy may know about the compilation.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Sizes to fix. They are put in after the strategy has run.
    pub sizes: Sizes,
    pub floats: FloatMode,
    pub machine: Machine,
    pub trace: bool,
}

/// A program in loop form, ready for translation.
#[derive(Clone, Debug)]
pub struct Scheduled {
    pub program: Program,
    /// Its loops and stages as the strategy left them, under the names that directives take.
    pub loops: String,
    /// The steps taken, if [`Settings::trace`] asked for them.
    pub trace: String,
    /// A strategy file that gives the same result, with what `auto` chose written out, or why there is none.
    pub strategy: Result<String, Diagnostic>,
    /// A line for each nest that `auto` could not schedule.
    pub warnings: Vec<String>,
    /// The program as the strategy left it.
    unfinished: Program,
}

impl<'m> Strategy<'m> {
    /// `spec` is an expression over the module's strategies, or a `.rise` file whose last strategy is meant.
    pub fn resolve(spec: &str, module: &'m Module) -> Result<Self, Diagnostic> {
        let path = Path::new(spec);
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rise")) {
            choices::check_format(path)?;
            return Self::last_of(Module::load(path)?, module);
        }
        let rules = Rule::all_checked(module)?;
        Self { module, file: None, rules, expr: rise::parse_strategy("--strategy", spec)? }.resolved()
    }

    /// The last strategy of `file`, which may use the rules and strategies of both modules.
    pub fn last_of(file: Module, module: &'m Module) -> Result<Self, Diagnostic> {
        let missing = || {
            Diagnostic::new(format!(
                "{} defines no strategy",
                file.files().first().map_or("the file", |own| &own.name)
            ))
        };
        let last = file.strategies().last().ok_or_else(missing)?;
        let expr = StrategyExpr { form: StrategyForm::Name(last.name.clone()), span: last.span.clone() };
        let mut rules = Rule::all_checked(module)?;
        rules.extend(Rule::all_checked(&file)?);
        Self { module, file: Some(file), rules, expr }.resolved()
    }

    fn resolved(self) -> Result<Self, Diagnostic> {
        for file in [self.module].into_iter().chain(&self.file).flat_map(Module::files) {
            choices::check_mark(&file.name, &file.text)?;
        }
        self.resolver(16, 32).resolve(&self.expr)?;
        Ok(self)
    }

    /// Rewrites the program, lowers what is still high-level, and fixes the sizes.
    pub fn apply(&self, program: &Program, settings: &Settings) -> Result<Scheduled, Diagnostic> {
        program.check_sizes(&settings.sizes).map_err(Diagnostic::new)?;
        rewrite::check_laws(program)?;
        // To schedules and the cost model, a table is an array in memory like any input.
        let tables = program.tables();
        let program = &program.taking_tables(&tables);
        let plan = self.plan(program, settings)?;

        let context = Context::new(program, settings.floats, &settings.sizes);
        let mut runner = Runner::new(program, settings, &self.rules);
        let term =
            runner.run(&plan, &program.body, &context).map_err(|(Stop::Fail(why) | Stop::Error(why))| why)?;
        let term = runner.lower(&term, &context);
        runner.check_marks_of_rules(&plan, &term, &context)?;

        let fixed = checked(&program.with_body(term), settings, "lowering")?;
        let finished =
            rewrite::schedule::finish(&fixed.body, &Context::new(&fixed, settings.floats, &Sizes::new()));
        Ok(Scheduled {
            program: checked(&fixed.with_body(finished), settings, "finishing")?.holding_tables(&tables),
            loops: render(&outline(&fixed.body)),
            strategy: self.written_out(&runner.chosen),
            trace: runner.trace,
            warnings: runner.warnings,
            unfinished: fixed,
        })
    }

    /// Different strategy expressions for a program, the likeliest to be fastest first. That one is what `auto`
    /// chooses with this strategy's rules, and each takes as long to find.
    pub fn candidates(&self, program: &Program, settings: &Settings) -> impl Iterator<Item = String> {
        let program = program.taking_tables(&program.tables());
        let (context, mut seen) = (Context::new(&program, settings.floats, &settings.sizes), HashSet::new());
        let each = auto::Taste::all().into_iter();
        each.map(move |taste| {
            auto::schedule(&program.body, &program, settings, &self.rules, &context, taste).text()
        })
        .filter(move |text| seen.insert(text.clone()))
    }

    fn plan(&self, program: &Program, settings: &Settings) -> Result<plan::Plan, Diagnostic> {
        let [lanes, registers] = constants(program, settings);
        self.resolver(lanes, registers).resolve(&self.expr)
    }

    fn resolver(&self, lanes: i64, registers: i64) -> Resolver<'_> {
        Resolver::new(
            &[self.module].into_iter().chain(&self.file).collect::<Vec<_>>(),
            &self.rules,
            lanes,
            registers,
        )
    }
}

impl Scheduled {
    /// What bounds each stage, why loops stayed scalar and where copies are made. `settings` are those it was
    /// made with.
    pub fn explain(&self, settings: &Settings) -> String {
        let settings = Settings { sizes: Sizes::new(), trace: false, ..settings.clone() };
        let context = Context::new(&self.unfinished, settings.floats, &settings.sizes);
        explain::explain(&self.unfinished, &settings, &context)
    }
}

/// The plan for an expression that sees none of the user's definitions.
fn library_plan(text: &str, program: &Program, settings: &Settings) -> Result<plan::Plan, Diagnostic> {
    let [lanes, registers] = constants(program, settings);
    Resolver::new(&[], &[], lanes, registers).resolve(&rise::parse_strategy("auto", text)?)
}

/// The values of `lanes` and `registers`.
fn constants(program: &Program, settings: &Settings) -> [i64; 2] {
    let element_bytes = program.body.ty().leaves().first().map_or(4, |leaf| leaf.element.bytes());
    [(settings.machine.vector_bytes / element_bytes).max(1), settings.machine.vector_registers]
        .map(|value| value as i64)
}

/// Tries each of the module's rules against the interpreter, as [`Strategy::resolve`] does.
pub fn check_rules(module: &Module) -> Result<(), Diagnostic> {
    Rule::all_checked(module).map(drop)
}

/// Checks the sketches that have no parameters. The others have a meaning only where they are used.
pub fn check_sketches(module: &Module) -> Result<(), Diagnostic> {
    Resolver::new(&[module], &[], 16, 32).check_sketches()
}

/// The program with its sizes fixed. It is type-checked, so that a faulty `step` is named at once.
fn checked(program: &Program, settings: &Settings, step: &str) -> Result<Program, Diagnostic> {
    let mut fixed = program.specialise(&settings.sizes).map_err(Diagnostic::new)?;
    let Err(fault) = fixed.verify() else { return Ok(fixed) };
    fixed.params = inputs_in_loop_form(&fixed);
    match fixed.verify() {
        Ok(()) => Ok(fixed),
        Err(_) => {
            Err(Diagnostic::new(format!("internal error: the program is ill-typed after {step}: {fault}")))
        }
    }
}

/// In loop form, vectors have become arrays.
fn inputs_in_loop_form(program: &Program) -> Vec<Var> {
    let plain = |param: &Var| Var { ty: rewrite::without_vectors(&param.ty), ..param.clone() };
    program.params.iter().map(plain).collect()
}
