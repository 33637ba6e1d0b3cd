//! Choosing the types, sizes and functions at which a rule is tried.

use std::cell::OnceCell;
use std::collections::HashMap;

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{Atom, Condition, Nat, Program, RuleDef, Scalar, ScalarType, Sizes, Symbol, Term, Type, Var};

use super::functions::{self, Style};
use crate::rule::build::reduced;
use crate::rule::walk::{sizes_in, subterms};

/// How many sets of sizes are drawn in search of one that meets the conditions.
const SIZE_ATTEMPTS: usize = 300;
/// The most elements that an argument or a result may have.
const MAX_ELEMENTS: i64 = 1 << 20;
/// The first draws get functions that a person can follow, for the sake of the counterexample.
const PLAIN_DRAWS: usize = 4;
/// One draw in this many has a size at or just past one of [`LONG_SIZES`], which outgrow the usual tiles.
const LONG_PERIOD: usize = 6;
const LONG_SIZES: [i64; 3] = [9, 17, 33];

/// A rule with nothing open but its data parameters.
pub(super) struct Instance {
    pub choice: Choice,
    pub functions: HashMap<Symbol, Term>,
    pub sides: [Program; 2],
    /// The same with every float an `f64`, once that is needed.
    pub wide: OnceCell<Option<[Program; 2]>>,
}

#[derive(Clone)]
pub(super) struct Choice {
    pub types: HashMap<Symbol, Type>,
    pub sizes: Sizes,
    pub style: Style,
    /// Decides the functions.
    pub seed: u64,
}

pub(super) struct Sampler<'r> {
    rule: &'r RuleDef,
    /// A rule is most likely to be wrong near the numbers that it mentions.
    pub literals: Vec<Scalar>,
    landmarks: Vec<i64>,
    /// The rule's conditions, and the sizes of its parameters.
    nonnegatives: Vec<Nat>,
    types: Vec<Type>,
}

impl<'r> Sampler<'r> {
    pub fn new(rule: &'r RuleDef) -> Self {
        let parts = [subterms(&rule.left), subterms(&rule.right)].concat();
        let literals: Vec<Scalar> = parts.iter().filter_map(Term::as_literal).collect();
        let conditions = rule.assumes.iter().chain(&rule.needs).flat_map(Condition::nonnegatives);
        let lengths = rule.params.iter().flat_map(|param| sizes_in(&param.ty));
        let open_lengths = lengths.filter(|length| length.as_constant().is_none()).cloned();
        let nonnegatives: Vec<Nat> = conditions.chain(open_lengths).collect();
        let mut inner_sizes: Vec<Nat> = Vec::new();
        for part in &parts {
            let of_prim = part.as_prim().into_iter().flat_map(|(prim, _)| prim.sizes());
            for size in sizes_in(part.ty()).cloned().chain(of_prim) {
                if !inner_sizes.contains(&size) {
                    inner_sizes.push(size);
                }
            }
        }
        let mut landmarks = Vec::new();
        nonnegatives
            .iter()
            .chain(parts.iter().filter_map(Term::as_nat))
            .chain(&inner_sizes)
            .for_each(|n| numbers(n, &mut landmarks));
        if parts.iter().any(|part| part.as_nat().is_some() || matches!(part.ty(), Type::Idx(_))) {
            let counts = literals.iter().filter_map(|literal| u8::try_from(literal.to_integer()).ok());
            landmarks.extend(counts.map(i64::from));
        }
        landmarks.retain(|number| (2..=MAX_ELEMENTS).contains(number));

        let (int, float) = (Type::from(ScalarType::I32), Type::from(ScalarType::F32));
        let mut types = vec![int.clone(); PLAIN_DRAWS];
        types.extend(ScalarType::ALL.map(Type::from));
        types.extend([
            Type::tuple(int.clone(), float.clone()),
            Type::array(2, int),
            Type::Vec(2.into(), float.into()),
            Type::Idx(3.into()),
        ]);
        Self { rule, literals, landmarks, nonnegatives, types }
    }

    /// The instance for draw number `draw`, or why it gives none. Even passes over the list of types
    /// give one type to all variables, so that each type is tried whatever the chance.
    pub fn instance(&self, draw: usize, rng: &mut impl Rng) -> Result<Instance, &'static str> {
        let is_uniform = (draw / self.types.len()).is_multiple_of(2);
        let types = self.rule.types.iter().map(|var| {
            let position = if is_uniform { draw } else { rng.random_range(0..self.types.len()) };
            (var.clone(), self.types[position % self.types.len()].clone())
        });
        let types = types.collect();
        let sizes = self.sizes(draw, rng).ok_or("no small sizes were found that meet its conditions")?;
        let style = if draw < PLAIN_DRAWS { Style::Plain } else { Style::Hash };
        Instance::new(self.rule, Choice { types, sizes, style, seed: rng.random() })
    }

    fn sizes(&self, draw: usize, rng: &mut impl Rng) -> Option<Sizes> {
        (0..SIZE_ATTEMPTS).find_map(|attempt| {
            // Zeros meet most conditions and show little, so they get only a share of the draws.
            let least = if attempt < SIZE_ATTEMPTS * 2 / 3 { [2, 1, 0, 1, 2][draw % 5] } else { 0 };
            let mut values: Vec<i64> = Vec::new();
            for _ in &self.rule.sizes {
                let small = rng.random_range(least..=if draw < PLAIN_DRAWS { 3 } else { 5 });
                let base = [&self.landmarks, &values].choose(rng).and_then(|pool| pool.choose(rng));
                values.push(match base.filter(|_| rng.random_bool(if attempt == 0 { 0.25 } else { 0.7 })) {
                    Some(base) => {
                        let offset = [0, 0, small, *self.landmarks.choose(rng).unwrap_or(&1)];
                        (base * rng.random_range(1..=3) + offset[rng.random_range(0..4)]).min(MAX_ELEMENTS)
                    }
                    None => small,
                });
                // Sizes that are built from each other go in every order.
                let (last, other) = (values.len() - 1, rng.random_range(0..values.len()));
                values.swap(last, other);
            }
            if (draw + 1).is_multiple_of(LONG_PERIOD) && attempt < SIZE_ATTEMPTS / 3 && !values.is_empty() {
                let which = rng.random_range(0..values.len());
                values[which] = LONG_SIZES[draw / LONG_PERIOD % LONG_SIZES.len()] + rng.random_range(0..=1);
            }
            let sizes: Sizes = self.rule.sizes.iter().cloned().zip(values).collect();
            let holds = |gap: &Nat| gap.evaluate(&|size| sizes.get(size).copied()) >= Some(0);
            self.nonnegatives.iter().all(holds).then_some(sizes)
        })
    }
}

impl Instance {
    pub fn new(rule: &RuleDef, choice: Choice) -> Result<Self, &'static str> {
        let size = |symbol: &Symbol| choice.sizes.get(symbol).map(|&value| Nat::from(value));
        let ty = |symbol: &Symbol| choice.types.get(symbol).cloned();
        let params = rule.params.iter().map(|param| Var {
            symbol: param.symbol.clone(),
            ty: param.ty.map(&|n| n.substitute(&size), &ty),
        });
        let (params, callees): (Vec<Var>, Vec<Var>) = params.partition(|param| param.ty.is_data());
        let result = rule.left.ty().map(&|n| n.substitute(&size), &ty);
        let leaves = params.iter().map(|param| &param.ty).chain([&result]).flat_map(Type::leaves);
        if leaves.into_iter().any(|leaf| leaf.length().as_constant().is_none_or(|n| n > MAX_ELEMENTS)) {
            return Err("its arrays are too large to try");
        }

        let ill_typed = "no types were found at which both sides are well typed";
        let mut rng = ChaCha8Rng::seed_from_u64(choice.seed);
        let functions = callees
            .into_iter()
            .map(|callee| Some((callee.symbol, functions::random(&callee.ty, choice.style, &mut rng)?)));
        let functions: HashMap<Symbol, Term> = functions.collect::<Option<_>>().ok_or(ill_typed)?;
        let side = |side: &Term| {
            let body = reduced(&side.instantiate(&size, &ty), &functions, &HashMap::new())?;
            let (name, params) = (rule.name.clone(), params.clone());
            Some(Program { name, sizes: Vec::new(), params, inout: Vec::new(), conditions: Vec::new(), body })
                .filter(|program| program.verify().is_ok())
        };
        let (left, right) = side(&rule.left).zip(side(&rule.right)).ok_or(ill_typed)?;
        if left.body.ty() != right.body.ty() {
            return Err(ill_typed);
        }
        Ok(Self { choice, functions, sides: [left, right], wide: OnceCell::new() })
    }
}

/// The coefficients and constants in a size.
fn numbers(size: &Nat, found: &mut Vec<i64>) {
    for summand in size.summands() {
        found.extend(i64::try_from(summand.coefficient.unsigned_abs()));
        for factor in &summand.factors {
            if let Atom::Binary(_, a, b) = factor {
                numbers(a, found);
                numbers(b, found);
            }
        }
    }
}
