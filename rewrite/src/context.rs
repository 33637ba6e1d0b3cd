//! What a rule may rely on, and how it says no.

use std::convert::Infallible;
use std::sync::Arc;

use rise::{Facts, FloatMode, Nat, Program, Sizes, Symbol, Term};

/// The surroundings of the term that is being rewritten.
#[derive(Clone, Debug)]
pub struct Context {
    pub facts: Facts,
    pub floats: FloatMode,
    sizes: Arc<[Symbol]>,
    inputs: Arc<[Symbol]>,
    fixed: Arc<Sizes>,
}

/// Why a rule does not apply, as a sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

pub type Rewritten<T = Term> = Result<T, Refusal>;

/// Returns a [`Refusal`], with `format!` arguments.
#[macro_export]
macro_rules! refuse {
    ($($reason:tt)*) => {
        return Err($crate::Refusal(format!($($reason)*)))
    };
}

impl Context {
    /// The context of the program's body. `fixed` holds the sizes that will be put in afterwards.
    pub fn new(program: &Program, floats: FloatMode, fixed: &Sizes) -> Self {
        Self {
            facts: program.facts(),
            floats,
            sizes: program.sizes.as_slice().into(),
            inputs: program.params.iter().map(|param| param.symbol.clone()).collect(),
            fixed: fixed.clone().into(),
        }
    }

    #[must_use]
    pub fn with(&self, facts: Facts) -> Self {
        Self { facts, ..self.clone() }
    }

    /// The value that a size will have, if that is known at compile time.
    pub fn known(&self, size: &Nat) -> Option<i64> {
        size.evaluate(&|symbol| self.fixed.get(symbol).copied())
    }

    /// This context, with the values of the fixed sizes among its facts.
    #[must_use]
    pub(crate) fn with_known_sizes(&self) -> Self {
        let gaps = self.sizes.iter().filter_map(|size| Some(Nat::var(size) - *self.fixed.get(size)?));
        self.with(gaps.fold(self.facts.clone(), |facts, gap| facts.assume(&-&gap).assume(&gap)))
    }

    pub fn size_named(&self, name: &str) -> Option<Nat> {
        self.sizes.iter().find(|size| size.label() == name).map(Nat::var)
    }

    pub fn is_input(&self, symbol: &Symbol) -> bool {
        self.inputs.contains(symbol)
    }

    pub fn is_size(&self, symbol: &Symbol) -> bool {
        self.sizes.contains(symbol)
    }

    /// Whether the expression is the same throughout the program.
    pub fn is_invariant(&self, value: &Nat) -> bool {
        value.vars().iter().all(|symbol| self.is_size(symbol))
    }

    /// Rebuilds the term from what `child` makes of each child in its own context.
    pub fn try_map<E>(
        &self,
        term: &Term,
        mut child: impl FnMut(&Term, &Context) -> Result<Term, E>,
    ) -> Result<Term, E> {
        term.try_map_with_facts(&self.facts, |term, facts| child(term, &self.with(facts.clone())))
    }

    pub fn map(&self, term: &Term, mut child: impl FnMut(&Term, &Context) -> Term) -> Term {
        let Ok(term) = self.try_map(term, |term, context| Ok::<_, Infallible>(child(term, context)));
        term
    }
}
