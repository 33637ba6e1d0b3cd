//! Finding sizes from the shapes of the inputs.

use std::collections::HashMap;

use rise::{Atom, Condition, Nat, Sizes, Summand, Symbol};

/// One dimension of one input: `size`, from its type, must come to `length`.
pub struct Dimension {
    pub size: Nat,
    pub length: usize,
    /// The input's name.
    pub input: String,
    pub axis: usize,
}

/// Extends `given` with every size that some dimension pins down once the others in it are known,
/// and checks each dimension whose sizes are then all known.
pub fn solve(dimensions: &[Dimension], given: &Sizes) -> Result<Sizes, String> {
    let mut solver = Solver { sizes: given.clone(), origins: HashMap::new() };
    loop {
        let known = solver.sizes.len();
        dimensions.iter().try_for_each(|dimension| solver.learn_from(dimension))?;
        if solver.sizes.len() == known {
            return Ok(solver.sizes);
        }
    }
}

/// The least value that the conditions allow for `size`, if one bounds it in terms of the `known` sizes.
pub fn least(size: &Symbol, conditions: &[Condition], known: &Sizes) -> Option<i64> {
    let bound = |gap: Nat| {
        let (slope, rest) = gap.linear_in(size)?;
        let [slope, rest] = [slope, rest].map(|part| part.evaluate(&|symbol| known.get(symbol).copied()));
        Some(rest?.div_euclid(slope.filter(|slope| *slope > 0)?).checked_neg()?.max(0))
    };
    conditions.iter().flat_map(Condition::nonnegatives).filter_map(bound).max()
}

struct Solver<'a> {
    sizes: Sizes,
    /// The input that each size came from, unless it was given.
    origins: HashMap<Symbol, &'a str>,
}

impl<'a> Solver<'a> {
    fn learn_from(&mut self, dimension: &'a Dimension) -> Result<(), String> {
        let length = i64::try_from(dimension.length).map_err(|_| self.misfit(dimension, "is less"))?;
        let rest = dimension.size.substitute(&|symbol| self.sizes.get(symbol).map(|&size| size.into()));
        match rest.vars().as_slice() {
            [] if rest.is(length) => {}
            [] if dimension.size.as_constant().is_some() => return Err(self.misfit(dimension, "")),
            [] => return Err(self.misfit(dimension, &format!("is {rest}"))),
            [unknown] => {
                let Some(rising) = rising(&(rest - length)) else { return Ok(()) };
                let cannot = || self.misfit(dimension, &format!("is that for no size {unknown}"));
                self.sizes.insert(unknown.clone(), root(&rising).ok_or_else(cannot)?);
                self.origins.insert(unknown.clone(), &dimension.input);
            }
            _ => {}
        }
        Ok(())
    }

    fn misfit(&self, Dimension { size, length, input, axis }: &Dimension, verdict: &str) -> String {
        let known = size.vars().into_iter().filter_map(|symbol| {
            let value = self.sizes.get(&symbol)?;
            Some(match self.origins.get(&symbol) {
                Some(origin) => format!("{symbol} = {value} from input `{origin}`"),
                None => format!("{symbol} = {value} as given"),
            })
        });
        let known = known.collect::<Vec<_>>().join(", ");
        let found =
            format!("input `{input}` has length {length} along axis {axis}, but its type says {size}");
        match (verdict, known.as_str()) {
            ("", _) => found,
            (_, "") => format!("{found}, which {verdict}"),
            _ => format!("{found}, which {verdict} ({known})"),
        }
    }
}

/// A polynomial in one variable, or its negation, if that rises strictly and so has at most one root.
fn rising(polynomial: &Nat) -> Option<Nat> {
    let rises = |Summand { factors, coefficient }: &Summand| {
        factors.is_empty() || *coefficient > 0 && factors.iter().all(|atom| matches!(atom, Atom::Var(_)))
    };
    [polynomial.clone(), -polynomial].into_iter().find(|each| each.summands().iter().all(rises))
}

/// The size at which a rising polynomial is zero, by bisection.
fn root(rising: &Nat) -> Option<i64> {
    let value = |size| rising.evaluate(&|_| Some(size));
    let (mut low, mut high) = (0, i64::MAX);
    while low < high {
        let middle = low + (high - low) / 2;
        if value(middle).is_some_and(i64::is_negative) { low = middle + 1 } else { high = middle }
    }
    (value(low) == Some(0)).then_some(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values of `m` and `n` that the dimensions give.
    fn solved(dimensions: impl Fn(&Nat, &Nat) -> Vec<(Nat, usize)>) -> Result<[Option<i64>; 2], String> {
        let symbols = ["m", "n"].map(Symbol::fresh);
        let dimensions = dimensions(&Nat::var(&symbols[0]), &Nat::var(&symbols[1])).into_iter().enumerate();
        let dimension = |(axis, (size, length))| Dimension { size, length, input: "xs".into(), axis };
        let sizes = solve(&dimensions.map(dimension).collect::<Vec<_>>(), &Sizes::new())?;
        Ok(symbols.map(|symbol| sizes.get(&symbol).copied()))
    }

    #[test]
    fn sizes_are_found_in_any_order() {
        assert_eq!(solved(|m, n| vec![(m * n, 12), (n * 2 + 1, 9)]), Ok([Some(3), Some(4)]));
        assert_eq!(solved(|m, n| vec![(m * m + m, 56), (m - n, 7)]), Ok([Some(7), Some(0)]));
    }

    #[test]
    fn sizes_with_several_solutions_stay_open() {
        assert_eq!(solved(|m, n| vec![(m * n, 12)]), Ok([None, None]));
        assert_eq!(solved(|m, n| vec![(m * n, 0), (n.clone(), 0)]), Ok([None, Some(0)]));
        assert_eq!(solved(|m, _| vec![(m / 2, 3)]), Ok([None, None]));
    }

    #[test]
    fn misfits_say_where_each_size_came_from() {
        assert_eq!(
            solved(|_, n| vec![(n.clone(), 3), (n + 2, 4)]).unwrap_err(),
            "input `xs` has length 4 along axis 1, but its type says n + 2, which is 5 (n = 3 from input `xs`)"
        );
        assert!(solved(|_, n| vec![(n + 2, 1)]).unwrap_err().ends_with("which is that for no size n"));
        assert!(solved(|_, n| vec![(n * 2, 5)]).is_err());
        assert!(solved(|_, _| vec![(3.into(), 5)]).unwrap_err().ends_with("its type says 3"));
    }
}
