//! The state of the program generator, and its choice of sizes, types and binders.
//!
//! The generator knows the value of each size. It builds only what fits those values, and records
//! what it relied on as the program's conditions.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Options;
use crate::{Condition, Facts, Nat, Prim, Program, Relation, ScalarType, Sizes, Symbol, Term, Type, Var};

/// The scalars that one subterm may compute, over all the iterations of the loops around it.
const MAX_WORK: i64 = 3000;
const SMALL_LENGTHS: [i64; 16] = [0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8, 11];
/// Enough to fill a vector register or two.
const LARGE_LENGTHS: [i64; 8] = [13, 16, 17, 19, 32, 33, 37, 67];

pub struct Generator {
    pub rng: ChaCha8Rng,
    pub options: Options,
    pub params: Vec<Var>,
    pub place: Place,
    sizes: Vec<Symbol>,
    values: Sizes,
    conditions: Vec<Condition>,
    /// Most scalars have this type, so that a program is not all casts.
    usual_scalar: ScalarType,
    names_given: usize,
}

/// What surrounds the term being drawn.
#[derive(Clone, Default)]
pub struct Place {
    /// The innermost last.
    pub scope: Vec<Var>,
    /// How many more levels of terms may be drawn.
    pub depth: u32,
    /// How often the term runs.
    pub repeats: i64,
    pub in_parallel: bool,
    /// A vector loop's body computes no arrays.
    pub in_vector: bool,
}

impl Generator {
    pub fn new(options: Options, seed: u64) -> Self {
        let mut generator = Self {
            rng: ChaCha8Rng::seed_from_u64(seed),
            options,
            params: Vec::new(),
            place: Place { repeats: 1, ..Place::default() },
            sizes: Vec::new(),
            values: Sizes::new(),
            conditions: Vec::new(),
            usual_scalar: ScalarType::I32,
            names_given: 0,
        };
        generator.place.depth = generator.pick(&[2, 3, 3, 4, 4]);
        generator.usual_scalar = match generator.pick(&[0, 0, 1, 2, 2]) {
            0 if options.floats => ScalarType::F32,
            0 | 1 => ScalarType::I32,
            _ => generator.any_scalar_type(),
        };
        generator
    }

    pub fn program(mut self) -> (Program, Sizes) {
        let mut body = self.any_term();
        if self.options.floats && self.chance(0.15) {
            let inexact = Term::prim(Prim::Pair, [self.transcendental(), self.transcendental()]);
            body = Term::prim(Prim::Pair, [body, inexact]);
        }
        let Self { sizes, params, conditions, values, .. } = self;
        (Program { name: "main".into(), sizes, params, inout: Vec::new(), conditions, body }, values)
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.random_range(0..bound)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of the variables that `test` admits, the innermost most often.
    pub fn variable(&mut self, test: impl Fn(&Type) -> bool) -> Option<Var> {
        let vars: Vec<&Var> = self.params.iter().chain(&self.place.scope).filter(|v| test(&v.ty)).collect();
        let recent = if self.rng.random_bool(0.6) { vars.len().saturating_sub(2) } else { 0 };
        vars[recent..].choose(&mut self.rng).copied().cloned()
    }

    pub fn value(&self, size: &Nat) -> i64 {
        size.evaluate(&|symbol| self.values.get(symbol).copied()).expect("a size is small and has no index")
    }

    /// Whether `left <= right` for the chosen sizes. If so, the program now demands it.
    pub fn at_most(&mut self, left: impl Into<Nat>, right: &Nat) -> bool {
        self.demand(left.into(), Relation::AtMost, right.clone())
    }

    /// Like [`Self::at_most`], for `length % divisor == 0`.
    pub fn divides(&mut self, divisor: &Nat, length: &Nat) -> bool {
        self.demand(length % divisor, Relation::Equal, 0.into())
    }

    fn demand(&mut self, left: Nat, relation: Relation, right: Nat) -> bool {
        let condition =
            Condition { left, relation, right, reason: "the sizes must fit".into(), advice: None };
        let gaps = condition.nonnegatives();
        let holds = gaps.iter().all(|gap| self.value(gap) >= 0);
        let is_known = gaps.iter().all(|gap| Facts::default().proves_nonnegative(gap))
            || self.conditions.iter().any(|earlier| earlier.nonnegatives() == gaps);
        if holds && !is_known {
            self.conditions.push(condition);
        }
        holds
    }

    /// Whether a value of type `ty` is cheap enough to compute here.
    pub fn affords(&self, ty: &Type) -> bool {
        let scalars = |shape: &[Nat]| shape.iter().map(|n| self.value(n).max(1)).product::<i64>();
        self.place.repeats * ty.leaves().iter().map(|leaf| scalars(&leaf.shape)).sum::<i64>() <= MAX_WORK
    }

    pub fn length(&mut self) -> Nat {
        let length = match self.below(12) {
            0..=3 => self.length_value().into(),
            4 => self.size_variable() + self.pick(&[1, 2]),
            5 if self.chance(0.5) => self.size_variable() * self.pick(&[2, 4]),
            _ => self.size_variable(),
        };
        if self.place.repeats * self.value(&length) <= MAX_WORK { length } else { 2.into() }
    }

    fn size_variable(&mut self) -> Nat {
        if let Some(label) = ["n", "m", "k"].get(self.sizes.len())
            && (self.sizes.is_empty() || self.chance(0.3))
        {
            let (symbol, value) = (Symbol::fresh(*label), self.length_value());
            self.values.insert(symbol.clone(), value);
            self.sizes.push(symbol);
        }
        Nat::var(&self.pick(&self.sizes.clone()))
    }

    fn length_value(&mut self) -> i64 {
        if self.chance(0.15) { self.pick(&LARGE_LENGTHS) } else { self.pick(&SMALL_LENGTHS) }
    }

    /// A data type with at most `levels` of arrays and tuples.
    pub fn data_type(&mut self, levels: u32) -> Type {
        let ty = match self.below(20) {
            0..=8 if levels > 0 => Type::array(self.length(), self.data_type(levels - 1)),
            9..=10 if levels > 0 => Type::tuple(self.data_type(levels - 1), self.data_type(levels - 1)),
            11 if levels > 0 => {
                let half = self.data_type(levels - 1);
                Type::tuple(half.clone(), half)
            }
            12 if self.chance(0.5) => {
                let bound = self.length();
                Type::Idx(if self.at_most(1, &bound) { bound } else { bound + 1 })
            }
            13 if self.options.low_level => {
                Type::Vec(self.pick(&[2, 4, 8]).into(), Type::from(self.scalar_type()).into())
            }
            _ => self.scalar_type().into(),
        };
        if self.affords(&ty) { ty } else { self.scalar_type().into() }
    }

    pub fn scalar_type(&mut self) -> ScalarType {
        if self.chance(0.75) { self.usual_scalar } else { self.any_scalar_type() }
    }

    pub fn any_scalar_type(&mut self) -> ScalarType {
        let floats = self.options.floats;
        self.pick(&ScalarType::ALL.into_iter().filter(|ty| floats || !ty.is_float()).collect::<Vec<_>>())
    }

    pub fn new_param(&mut self, ty: &Type) -> Term {
        let param = Var::fresh(format!("p{}", self.params.len()), ty.clone());
        self.params.push(param.clone());
        param.term()
    }

    /// A variable for a binder, with a name of its own or with none.
    pub fn binder(&mut self, ty: &Type) -> Var {
        let stem = match ty {
            Type::Idx(_) => "i",
            Type::Array(..) => "row",
            _ => "x",
        };
        self.names_given += 1;
        let label = if self.chance(0.3) { format!("_{stem}") } else { format!("{stem}{}", self.names_given) };
        Var::fresh(label, ty.clone())
    }

    /// Runs `draw`, and then undoes what it did to the place.
    pub fn scoped<T>(&mut self, draw: impl FnOnce(&mut Self) -> T) -> T {
        let outside = self.place.clone();
        let result = draw(self);
        self.place = outside;
        result
    }

    /// Brings `var` into scope, for code that runs `calls` times.
    pub fn enter(&mut self, var: &Var, calls: &Nat) {
        self.place.scope.push(var.clone());
        self.place.repeats *= self.value(calls).max(1);
    }

    /// A function that is called `calls` times.
    pub fn lambda(&mut self, param: &Type, calls: &Nat, body: impl FnOnce(&mut Self, Term) -> Term) -> Term {
        let var = self.binder(param);
        self.scoped(|g| {
            g.enter(&var, calls);
            Term::lambda(&var, body(g, var.term()))
        })
    }

    /// A curried function of two parameters that is called `calls` times.
    pub fn lambda2(
        &mut self,
        (first, second): (&Type, &Type),
        calls: &Nat,
        body: impl FnOnce(&mut Self, Term, Term) -> Term,
    ) -> Term {
        self.lambda(first, calls, |g, a| g.lambda(second, &1.into(), |g, b| body(g, a, b)))
    }

    /// `let x = value in body(x)`
    pub fn bind(&mut self, value: Term, body: impl FnOnce(&mut Self, Term) -> Term) -> Term {
        let function = self.lambda(value.ty(), &1.into(), body);
        Term::prim(Prim::Let, [value, function])
    }
}
