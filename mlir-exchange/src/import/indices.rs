//! Integer arithmetic that stays an index expression, which the prover and the dependence test can see through.
//! Those never wrap around, so what might do so stays plain arithmetic.

use rise::{Atom, Nat, NatOp, ScalarType, Summand};

use super::importer::Importer;
use super::value::Value;

/// An index expression with a larger coefficient or degree might overflow for some sizes.
const MAX_COEFFICIENT: u128 = 1 << 40;
const MAX_DEGREE: usize = 4;
/// What a variable counts as, where its range is not a constant.
const TYPICAL: f64 = 256.0;

impl Importer<'_> {
    /// The result as an index expression, where that is known not to wrap around.
    pub fn on_indices(&self, name: &str, operands: &[Value], ty: ScalarType) -> Option<Nat> {
        let facts = &self.place.facts;
        if let ("select", [condition, Value::Index(a, _), Value::Index(b, _)]) = (name, operands) {
            return self.chosen_index(&condition.term().as_guard()?, a, b);
        }
        let indices: Vec<&Nat> = operands.iter().map(Value::as_index).collect::<Option<_>>()?;
        let are_natural = || indices.iter().all(|index| facts.proves_nonnegative(index));
        let power = |count: &Nat| {
            count.as_constant().filter(|count| (0..31).contains(count)).map(|count| 1i64 << count)
        };
        let result = match (name, &indices[..]) {
            ("index_cast" | "extsi" | "trunci", [a]) => (*a).clone(),
            ("index_castui" | "extui", [a]) if are_natural() => (*a).clone(),
            ("addi", [a, b]) => *a + *b,
            ("subi", [a, b]) => *a - *b,
            ("muli", [a, b]) => *a * *b,
            ("shli", [a, count]) => *a * power(count)?,
            ("shrsi", [a, count]) => *a / power(count)?,
            ("minsi", [a, b]) => a.least(b),
            ("maxsi", [a, b]) => a.greatest(b),
            // The bounds on a quotient of counters take it to grow with its dividend.
            ("floordivsi", [a, b]) if facts.proves_nonnegative(b) || self.is_invariant(a) => *a / *b,
            ("mod", [a, b]) => *a % *b,
            ("ceildivsi" | "ceildivui", [a, b])
                if facts.proves_nonnegative(b) && (name == "ceildivsi" || are_natural()) =>
            {
                a.div_ceil(b)
            }
            (_, [a, b]) if are_natural() => match name {
                "divsi" | "divui" => *a / *b,
                "remsi" | "remui" => *a % *b,
                "minui" => a.least(b),
                "maxui" => a.greatest(b),
                "shrui" => *a / power(b)?,
                _ => return None,
            },
            _ => return None,
        };
        let result = facts.simplify(&result);
        let fits = || {
            facts.proves_le(&(ty.range().0 as i64).into(), &result)
                && facts.proves_le(&result, &(ty.range().1 as i64).into())
        };
        let is_exact = ty.is_signed_integer() && (ty == ScalarType::I64 || fits());
        (is_exact && self.is_manageable(&result)).then_some(result)
    }

    /// `a` where the guard holds, and else `b`.
    fn chosen_index(&self, guard: &[Nat], a: &Nat, b: &Nat) -> Option<Nat> {
        let decides = |difference: Nat| matches!(guard, [gap] if (&difference - gap).as_constant().is_some_and(|rest| rest == 0 || rest == 1));
        // A size must be an expression. An index into an array would lose more by this product than by being data.
        let blended = || {
            guard.iter().chain([a, b]).all(|each| self.is_invariant(each)).then_some(())?;
            let holds = |gap: &Nat| (gap + 1).greatest(&0.into()).least(&1.into());
            let size =
                self.place.facts.simplify(&(b + guard.iter().fold(a - b, |rest, gap| rest * holds(gap))));
            self.is_manageable(&size).then_some(size)
        };
        decides(a - b).then(|| a.greatest(b)).or_else(|| decides(b - a).then(|| a.least(b))).or_else(blended)
    }

    fn is_manageable(&self, index: &Nat) -> bool {
        let is_small = |part: &Summand| {
            part.coefficient.unsigned_abs() <= MAX_COEFFICIENT >> (8 * part.factors.len().min(4))
                && part.factors.len() <= MAX_DEGREE
        };
        let parts: Vec<Summand> = index.summands().iter().map(|part| self.without_dimensions(part)).collect();
        parts.iter().all(is_small)
            && index.complexity() <= 200
            && parts.iter().map(|part| self.magnitude_of(part)).sum::<f64>() < i64::MAX as f64
    }

    /// A long product less the dimensions of one array, which fit in an index however many they are.
    fn without_dimensions(&self, part: &Summand) -> Summand {
        let cancel = |count: &Summand| {
            let mut rest = part.clone();
            for factor in &count.factors {
                if let Some(at) = rest.factors.iter().position(|own| own == factor) {
                    rest.factors.remove(at);
                }
            }
            rest
        };
        if part.factors.len() <= MAX_DEGREE {
            return part.clone();
        }
        let rests = self.element_counts.iter().flat_map(Nat::summands).map(cancel);
        rests.filter(|rest| rest.factors.len() <= 1).min().unwrap_or_else(|| part.clone())
    }

    /// How far from zero the expression gets, by its constants and those of the loops around it.
    fn magnitude(&self, index: &Nat) -> f64 {
        index.summands().iter().map(|part| self.magnitude_of(part)).sum()
    }

    fn magnitude_of(&self, part: &Summand) -> f64 {
        let factor = |atom: &Atom| match atom {
            Atom::Var(symbol) => {
                let range = self.place.ranges.iter().find(|range| range.index == *symbol);
                range
                    .and_then(|range| range.last.as_ref()?.as_constant())
                    .map_or(TYPICAL, |last| last.max(1) as f64)
            }
            Atom::Binary(NatOp::Div, a, b) => {
                self.magnitude(a) / b.as_constant().map_or(1.0, |b| b.unsigned_abs().max(1) as f64)
            }
            Atom::Binary(NatOp::Mod, _, b) => self.magnitude(b),
            Atom::Binary(_, a, b) => self.magnitude(a).max(self.magnitude(b)),
        };
        part.coefficient.unsigned_abs() as f64 * part.factors.iter().map(factor).product::<f64>()
    }
}
