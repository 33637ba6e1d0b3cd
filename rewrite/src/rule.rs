//! Rules that a strategy applies at the root of a term: the user's own, and the classic ones.

mod algebra;
mod build;
mod check;
mod classic;
mod equation;
mod laws;
mod lets;
mod matcher;
mod native;
mod sizes;
mod walk;

use std::sync::Arc;

use rand::Rng;
use rise::{Diagnostic, Module, Program, RuleDef, Term};

use crate::{Context, Rewritten, refuse};
pub use check::wide_inputs;
use equation::Equation;
pub use laws::check_laws;

/// A rewrite that keeps a term's type and meaning. Cloning is cheap.
#[derive(Clone)]
pub struct Rule(Kind);

#[derive(Clone)]
enum Kind {
    Equation(Arc<Equation>),
    Native(&'static native::Native),
}

impl Rule {
    /// The user's rule, unless it is ill-formed or the interpreter finds a counterexample.
    pub fn checked(definition: &RuleDef) -> Result<Self, Diagnostic> {
        let mut equation = Equation::new(definition)?;
        equation.rounding = check::check(definition, check::Claim::Rule)?;
        Ok(Self(Kind::Equation(equation.into())))
    }

    /// All of a module's rules, each [checked](Self::checked). Its `associative def`s are tried too.
    pub fn all_checked(module: &Module) -> Result<Vec<Self>, Diagnostic> {
        module.declarations().iter().try_for_each(laws::check_declaration)?;
        module.rules().iter().map(Self::checked).collect()
    }

    /// The built-in rule of this name. Only the file that defines it is parsed.
    pub fn built_in(name: &str) -> Option<Self> {
        let native = native::RULES.iter().chain(&algebra::RULES).find(|rule| rule.name == name);
        native.map(Kind::Native).or_else(|| classic::named(name).map(Kind::Equation)).map(Self)
    }

    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        native::RULES.iter().chain(&algebra::RULES).map(|rule| rule.name).chain(classic::names())
    }

    pub fn name(&self) -> &str {
        match &self.0 {
            Kind::Equation(equation) => &equation.definition.name,
            Kind::Native(native) => native.name,
        }
    }

    /// The names of the sizes that a strategy passes to it.
    pub fn parameters(&self) -> Vec<&str> {
        match &self.0 {
            Kind::Equation(equation) => equation.arguments.iter().map(|size| size.label()).collect(),
            Kind::Native(native) => native.parameters.to_vec(),
        }
    }

    /// Its equation, if it is written in RISE.
    pub fn definition(&self) -> Option<&RuleDef> {
        if let Kind::Equation(equation) = &self.0 { Some(&equation.definition) } else { None }
    }

    pub(crate) fn is_same(&self, other: &Rule) -> bool {
        match (&self.0, &other.0) {
            (Kind::Equation(a), Kind::Equation(b)) => Arc::ptr_eq(a, b),
            (Kind::Native(a), Kind::Native(b)) => a.name == b.name,
            _ => false,
        }
    }

    /// What a term must look like for the rule to match it, if it is written in RISE.
    pub(crate) fn pattern(&self) -> Option<&Term> {
        if let Kind::Equation(equation) = &self.0 { Some(&equation.pattern) } else { None }
    }

    /// The term rewritten at its root, `None` if it has another form, or the side condition that fails.
    pub fn apply(&self, term: &Term, arguments: &[i64], context: &Context) -> Rewritten<Option<Term>> {
        if arguments.len() != self.parameters().len() {
            refuse!("it takes {} sizes, but got {}", self.parameters().len(), arguments.len());
        }
        // Reads and writes need their positions as index expressions, so these are never replaced.
        if term.as_nat().is_some() {
            return Ok(None);
        }
        match &self.0 {
            Kind::Equation(equation) => equation.apply(term, arguments, context),
            Kind::Native(native) => (native.apply)(term, arguments, context),
        }
    }

    /// A random instance of the left side of its equation, with the arguments that go with it.
    /// It is `None` if this draw is ill-typed, or the rule has no equation.
    pub fn example(&self, rng: &mut impl Rng) -> Option<(Program, Vec<i64>)> {
        let Kind::Equation(equation) = &self.0 else { return None };
        let (program, sizes) = check::example(&equation.definition, rng)?;
        Some((program, equation.arguments.iter().map(|size| sizes[size]).collect()))
    }
}
