//! Values for the variables under which a set of facts holds.
//!
//! Most inequalities that the prover is asked about are false, and a search for a proof of one runs
//! to exhaustion. A witness that contradicts it ends the search at once.

use super::Nat;
use crate::Symbol;

/// One bit per variable, in turn: whether it takes its greatest value or its least.
const CORNERS: [u32; 6] = [0, u32::MAX, 0x5555_5555, 0xaaaa_aaaa, 0x3333_3333, 0xcccc_cccc];
/// Stands in for "no greatest value". A prime, so that tiles do not divide it.
const LARGE: i64 = 1009;

#[derive(Debug)]
pub(super) struct Witness {
    values: Vec<(Symbol, i64)>,
    /// The value of each variable that no fact mentions.
    others: i64,
}

impl Witness {
    /// Some corners of the region in which none of `facts` is negative.
    pub fn corners(facts: &[&Nat]) -> Vec<Witness> {
        let mut by_newest: Vec<(Symbol, Option<&Nat>)> = Vec::new();
        for fact in facts {
            let vars = fact.vars();
            by_newest.extend(vars.last().map(|newest| (newest.clone(), Some(*fact))));
            by_newest.extend(vars.into_iter().map(|var| (var, None)));
        }
        by_newest.sort_by(|a, b| a.0.cmp(&b.0));
        CORNERS.iter().filter_map(|corner| Self::corner(*corner, &by_newest)).collect()
    }

    pub fn refutes(&self, nonnegative: &Nat) -> bool {
        self.value(nonnegative).is_some_and(|value| value < 0)
    }

    /// Fixes the variables from the oldest on, treating the facts as linear in each, then checks them.
    fn corner(mut choices: u32, by_newest: &[(Symbol, Option<&Nat>)]) -> Option<Witness> {
        let mut witness = Witness { values: Vec::new(), others: if choices & 2 == 0 { 0 } else { LARGE } };
        for group in by_newest.chunk_by(|a, b| a.0 == b.0) {
            let facts = || group.iter().filter_map(|(_, fact)| *fact);
            witness.values.push((group[0].0.clone(), 0));
            let (mut least, mut greatest) = (0, None);
            for fact in facts() {
                let at_zero = witness.with_newest(0).value(fact)?;
                match witness.with_newest(1).value(fact)?.checked_sub(at_zero)? {
                    0 => {}
                    slope @ 1.. => least = least.max(at_zero.div_euclid(slope).checked_neg()?),
                    slope => {
                        greatest =
                            Some(greatest.unwrap_or(i64::MAX).min(at_zero.div_euclid(slope.checked_neg()?)))
                    }
                }
            }
            let high = greatest.unwrap_or(least.saturating_add(LARGE));
            let tries = if choices & 1 == 0 { [least, high] } else { [high, least] };
            let fits = |value: &i64| {
                *value >= 0 && facts().all(|fact| witness.with_newest(*value).value(fact) >= Some(0))
            };
            let value = tries.into_iter().find(fits)?;
            witness.with_newest(value);
            choices = choices.rotate_right(1);
        }
        Some(witness)
    }

    fn with_newest(&mut self, value: i64) -> &Self {
        self.values.last_mut().into_iter().for_each(|newest| newest.1 = value);
        self
    }

    fn value(&self, nat: &Nat) -> Option<i64> {
        nat.evaluate(&|symbol| {
            Some(
                self.values
                    .binary_search_by(|(own, _)| own.cmp(symbol))
                    .map_or(self.others, |at| self.values[at].1),
            )
        })
    }
}
