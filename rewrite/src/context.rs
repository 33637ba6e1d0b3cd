//! What a rule may rely on, and how it says no.

use std::convert::Infallible;
use std::sync::Arc;

use rise::{Atom, Facts, FloatMode, Nat, NatOp, Program, Sizes, Symbol, Term, Type};

/// Sizes that are left to run time are taken to give the largest argument about this many elements.
const OPEN_ELEMENTS: f64 = (1 << 22) as f64;
/// One that is in no argument's shape, such as a number of steps, counts as this.
const OPEN_COUNT: i64 = 256;
/// No loop that ends and no array in memory is longer than this.
const LONGEST: i64 = 1 << 40;

/// The surroundings of the term that is being rewritten.
#[derive(Clone, Debug)]
pub struct Context {
    pub facts: Facts,
    pub floats: FloatMode,
    sizes: Arc<[Symbol]>,
    inputs: Arc<[Symbol]>,
    /// The `inout` parameters.
    overwritten: Arc<[Symbol]>,
    fixed: Arc<Sizes>,
    /// The fixed sizes, and guesses for the others.
    likely: Arc<Sizes>,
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
            overwritten: program.inout.iter().map(|own| program.params[own.param].symbol.clone()).collect(),
            fixed: fixed.clone().into(),
            likely: likely_sizes(program, fixed).into(),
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

    /// Whether it is an input whose memory the kernel never writes.
    pub fn is_read_only(&self, symbol: &Symbol) -> bool {
        self.is_input(symbol) && !self.overwritten.contains(symbol)
    }

    pub fn has_inout(&self) -> bool {
        !self.overwritten.is_empty()
    }

    /// The value that a size will have, or a large one where that is left to run time.
    pub fn estimate(&self, size: &Nat) -> f64 {
        let value = size.evaluate(&|symbol| Some(self.likely.get(symbol).copied().unwrap_or(OPEN_COUNT)));
        value.map_or(i64::MAX as f64, |value| value.max(0) as f64)
    }

    /// Whether `i64` arithmetic on indices and sizes gives this value without wrapping around.
    pub(crate) fn fits_64_bits(&self, value: &Nat) -> bool {
        self.magnitude(value) < i64::MAX as f64
    }

    /// How far from zero the value can be. A product of variables is a position in an array, and counts as one.
    fn magnitude(&self, value: &Nat) -> f64 {
        let of_atom = |atom: &Atom| match atom {
            Atom::Var(size) if self.is_size(size) && !self.likely.contains_key(size) => {
                Program::MAX_COUNT as f64
            }
            Atom::Var(symbol) => self.fixed.get(symbol).map_or(LONGEST, |size| LONGEST.max(*size)) as f64,
            Atom::Binary(op, a, b) => match (op, b.as_constant()) {
                (NatOp::Div, Some(divisor @ 1..)) => self.magnitude(a) / divisor as f64 + 1.0,
                (NatOp::Mod, Some(divisor @ 1..)) => divisor as f64,
                _ => self.magnitude(a).max(self.magnitude(b)),
            },
        };
        let each = value.summands().iter().map(|summand| {
            summand.coefficient.unsigned_abs() as f64
                * summand.factors.iter().map(of_atom).fold(1.0, f64::max)
        });
        each.sum()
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

/// The open dimensions of an argument share its elements equally, in powers of two.
fn likely_sizes(program: &Program, fixed: &Sizes) -> Sizes {
    let mut likely = fixed.clone();
    let types = program.params.iter().map(|param| &param.ty).chain([program.body.ty()]);
    for leaf in types.flat_map(Type::leaves) {
        let open: Vec<Symbol> =
            leaf.shape.iter().flat_map(Nat::vars).filter(|size| !fixed.contains_key(size)).collect();
        let known = leaf.shape.iter().filter_map(|extent| extent.evaluate(&|size| fixed.get(size).copied()));
        let elements = OPEN_ELEMENTS / known.map(|extent| extent.max(1) as f64).product::<f64>();
        let each =
            (1 << (elements.log2() / open.len() as f64).ceil().clamp(0.0, 22.0) as u32).max(OPEN_COUNT / 4);
        for size in open {
            likely.entry(size).and_modify(|own| *own = each.min(*own)).or_insert(each);
        }
    }
    likely
}
