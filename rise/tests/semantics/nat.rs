//! Size arithmetic and the prover, checked against evaluation at every small assignment.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rise::{Facts, Nat, Symbol};

const SEEDS: u64 = 400;
const VARIABLES: usize = 4;
type Assignment = [i64; VARIABLES];

/// An expression as written, which is evaluated without the help of [`Nat`].
#[derive(Debug)]
enum Expr {
    Constant(i64),
    Var(usize),
    Binary(char, Box<Expr>, Box<Expr>),
}

impl Expr {
    /// Over the first `vars` variables. `<` stands for `min` and `>` for `max`.
    fn draw(rng: &mut ChaCha8Rng, vars: usize, depth: u32) -> Self {
        if depth == 0 || rng.random_bool(0.15) {
            let is_var = rng.random_bool(0.7);
            return if is_var {
                Expr::Var(rng.random_range(0..vars))
            } else {
                Expr::Constant(rng.random_range(-2..7))
            };
        }
        let op = b"+++--***///%%<>"[rng.random_range(0..15)].into();
        let right = match "*/%".contains(op) && rng.random_bool(0.65) {
            true => Expr::Constant([2, 2, 3, 4, 4, 6, 8][rng.random_range(0..7)]),
            false => Self::draw(rng, vars, depth - 1),
        };
        Expr::Binary(op, Self::draw(rng, vars, depth - 1).into(), right.into())
    }

    fn value(&self, at: &Assignment) -> i64 {
        let (op, a, b) = match self {
            Expr::Constant(value) => return *value,
            Expr::Var(var) => return at[*var],
            Expr::Binary(op, a, b) => (op, a.value(at), b.value(at)),
        };
        let quotient = if b == 0 { 0 } else { (a as f64 / b as f64).floor() as i64 };
        match op {
            '+' => a + b,
            '-' => a - b,
            '*' => a * b,
            '/' => quotient,
            '%' => a - b * quotient,
            '<' => a.min(b),
            _ => a.max(b),
        }
    }

    fn nat(&self, symbols: &[Symbol]) -> Nat {
        let (op, a, b) = match self {
            Expr::Constant(value) => return (*value).into(),
            Expr::Var(var) => return Nat::var(&symbols[*var]),
            Expr::Binary(op, a, b) => (op, a.nat(symbols), b.nat(symbols)),
        };
        match op {
            '+' => a + b,
            '-' => a - b,
            '*' => a * b,
            '/' => a / b,
            '%' => a % b,
            '<' => a.least(&b),
            _ => a.greatest(&b),
        }
    }
}

/// Two sizes and two indices, with facts about them and the small assignments that satisfy those.
struct World {
    rng: ChaCha8Rng,
    symbols: [Symbol; VARIABLES],
    facts: Facts,
    assumed: Vec<Nat>,
    models: Vec<Assignment>,
}

impl World {
    fn unconstrained(seed: u64) -> Self {
        let models =
            (0..8 * 8 * 8 * 8).map(|code| [code % 8, code / 8 % 8, code / 64 % 8, code / 512]).collect();
        let (rng, symbols) = (ChaCha8Rng::seed_from_u64(seed), ["n", "m", "i", "j"].map(Symbol::fresh));
        Self { rng, symbols, facts: Facts::default(), assumed: Vec::new(), models }
    }

    fn draw(seed: u64) -> Self {
        let mut world = Self::unconstrained(seed);
        for _ in 0..world.rng.random_range(0..3) {
            let gap = world.nat(2, 2) - world.nat(2, 1);
            world.assume(&gap);
            if world.rng.random_bool(0.3) {
                world.assume(&-&gap);
            }
        }
        if world.rng.random_bool(0.3) {
            let remainder = world.nat(2, 1) % [2, 3, 4, 6, 8][world.rng.random_range(0..5)];
            world.assume(&-&remainder);
        }
        for index in 2..VARIABLES {
            let depth = world.rng.random_range(0..3);
            let gap = world.nat(2, depth) - 1 - Nat::var(&world.symbols[index]);
            world.assume(&gap);
        }
        if world.rng.random_bool(0.4) {
            let guard = world.nat(VARIABLES, 2) - world.nat(VARIABLES, 2);
            world.assume(&guard);
        }
        world
    }

    /// Adds a fact, unless no model would be left to test with.
    fn assume(&mut self, gap: &Nat) {
        let models: Vec<Assignment> =
            self.models.iter().filter(|at| self.value(gap, at) >= 0).copied().collect();
        if !models.is_empty() {
            (self.facts, self.models) = (self.facts.assume(gap), models);
            self.assumed.push(gap.clone());
        }
    }

    fn nat(&mut self, vars: usize, depth: u32) -> Nat {
        Expr::draw(&mut self.rng, vars, depth).nat(&self.symbols)
    }

    fn value(&self, nat: &Nat, at: &Assignment) -> i64 {
        nat.evaluate(&|symbol| Some(at[self.symbols.iter().position(|own| own == symbol)?])).unwrap()
    }

    /// The least and the greatest value.
    fn range(&self, nat: &Nat) -> (i64, i64) {
        let values = self.models.iter().map(|at| self.value(nat, at));
        values.fold((i64::MAX, i64::MIN), |(low, high), value| (low.min(value), high.max(value)))
    }
}

#[test]
fn the_canonical_form_keeps_the_value() {
    let mut world = World::unconstrained(0);
    for _ in 0..5000 {
        let expr = Expr::draw(&mut world.rng, VARIABLES, 4);
        let nat = expr.nat(&world.symbols);
        for at in world.models.iter().step_by(61) {
            assert_eq!(world.value(&nat, at), expr.value(at), "{expr:?} became {nat}, at {at:?}");
        }
    }
}

#[test]
fn equal_polynomials_have_one_form() {
    let mut world = World::unconstrained(1);
    for _ in 0..2000 {
        let [a, b, c] = [(); 3].map(|()| world.nat(VARIABLES, 2));
        assert_eq!((&a + &b) * &c, &c * &b + &a * &c);
        assert_eq!(a.least(&b), b.least(&a));
        let (quotient, rest) = a.long_division(&b);
        assert_eq!(quotient * &b + rest, a);
        assert_eq!((&a * &b).exact_div(&b), (!b.is(0)).then_some(a));
    }
}

#[test]
fn substitution_commutes_with_evaluation() {
    let mut world = World::unconstrained(2);
    for _ in 0..2000 {
        let (outer, inner) =
            (Expr::draw(&mut world.rng, VARIABLES, 3), Expr::draw(&mut world.rng, VARIABLES, 2));
        let nat = outer.nat(&world.symbols).with(&world.symbols[0], &inner.nat(&world.symbols));
        for at in world.models.iter().step_by(61) {
            let expected = outer.value(&[inner.value(at), at[1], at[2], at[3]]);
            assert_eq!(world.value(&nat, at), expected, "{inner:?} in {outer:?}, at {at:?}");
        }
    }
}

#[test]
fn simplifying_keeps_the_value() {
    let mut changed = 0;
    for mut world in (0..SEEDS).map(World::draw) {
        for _ in 0..10 {
            let nat = world.nat(VARIABLES, 4);
            let simple = world.facts.simplify(&nat);
            assert_eq!(
                world.range(&(&nat - &simple)),
                (0, 0),
                "{nat} became {simple} by {:?}",
                world.assumed
            );
            changed += u64::from(simple != nat);
        }
    }
    assert!(changed > SEEDS, "only {changed} expressions were simplified");
}

/// Each claim is false by exactly one, which is where an unsound step would show.
#[test]
fn nothing_false_is_proved() {
    let mut proved = 0;
    for mut world in (0..SEEDS).map(World::draw) {
        for _ in 0..10 {
            let (a, b) = (world.nat(VARIABLES, 3), world.nat(VARIABLES, 1));
            let (facts, gap) = (&world.facts, &b - &a);
            let (low, high) = world.range(&gap);
            let claim = format!("{gap} in {low}..={high} by {:?}", world.assumed);
            assert!(!facts.proves_le(&(&a + low + 1), &b), "{claim}");
            assert!(!facts.proves_lt(&b, &(&a + high)), "{claim}");
            assert!(!facts.proves_in_range(&(&gap - low), &(high - low).into()), "{claim}");
            assert!(low == high || !facts.proves_eq(&(&a + low), &b), "{claim}");
            assert_ne!(facts.decide(&(&gap - high)), Some(false), "{claim}");
            proved += u64::from(facts.decide(&(&gap - low)) == Some(true));
        }
    }
    assert!(proved > SEEDS, "only {proved} tight bounds were proved");
}

#[test]
fn overflow_gives_no_value_and_no_proof() {
    let (symbol, big) = (Symbol::fresh("n"), Nat::from(i64::MAX));
    let n = Nat::var(&symbol);
    assert_eq!((&n * &n).evaluate(&|_| Some(1 << 32)), None);
    assert_eq!((&big + 1).as_constant(), None);
    let huge = &big * &big * &big;
    assert_eq!(huge.as_constant(), None);
    assert_ne!((&huge * 2 - &huge).as_constant(), Some(0));
    assert_eq!((&huge / &big / &big).as_constant(), None);
    assert!(!Facts::default().proves_le(&(&huge * 2 * &n), &(&huge * &n)));
}
