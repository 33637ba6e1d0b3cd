//! Size conditions as the source states them, and how they become a program's conditions.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use crate::{Condition, Diagnostic, Facts, Nat, Relation, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    pub left: Nat,
    pub test: Test,
    pub right: Nat,
    /// With `demand`, a sentence: "`split`", "must fit exactly".
    pub subject: Arc<str>,
    pub demand: &'static str,
    /// What to do if it cannot hold.
    pub advice: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Equal,
    AtMost,
    Below,
    MultipleOf,
}

impl Need {
    pub fn new(subject: &str, demand: &'static str, left: impl Into<Nat>, test: Test, right: &Nat) -> Self {
        Self { left: left.into(), test, right: right.clone(), subject: subject.into(), demand, advice: None }
    }

    #[must_use]
    pub fn advising(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }

    pub fn not_negative(subject: &str, size: &Nat) -> Self {
        Self::new(subject, "must not be negative", 0, Test::AtMost, size)
    }

    pub fn in_range(index: &Nat, length: &Nat) -> [Self; 2] {
        let below = Self::new("the index", "must be in range", index, Test::Below, length);
        [Self::not_negative("the index", index).advising("the last of `n` elements is `xs[n - 1]`"), below]
    }

    #[must_use]
    pub fn map(&self, size: &mut impl FnMut(&Nat) -> Nat) -> Self {
        Self { left: size(&self.left), right: size(&self.right), ..self.clone() }
    }

    /// Whether it holds, if its sizes make that plain.
    pub fn decide(&self) -> Option<bool> {
        let (left, relation, right) = self.sides();
        let gap = right - left;
        match (relation, gap.as_constant()) {
            (Relation::Equal, gap) => gap.map(|gap| gap == 0),
            (Relation::AtMost, Some(gap)) => Some(gap >= 0),
            (Relation::AtMost, None) => Facts::default().decide(&gap),
        }
    }

    /// An error if it can never hold.
    pub fn check(&self, span: &Span) -> Result<(), Diagnostic> {
        if self.decide() != Some(false) {
            return Ok(());
        }
        let is = match self.test {
            Test::Equal => "is not",
            Test::AtMost => "is more than",
            Test::Below => "is not below",
            Test::MultipleOf => "is not a multiple of",
        };
        let show = |size: &Nat| size.as_constant().map_or_else(|| format!("`{size}`"), |n| n.to_string());
        let label = match self.test == Test::AtMost && self.left.is(0) {
            true => format!("it is {}", show(&self.right)),
            false => format!("{} {is} {}", show(&self.left), show(&self.right)),
        };
        let error = Diagnostic::new(format!("{} {}", self.subject, self.demand)).at(span).label(label);
        Err(self.advice.into_iter().fold(error, Diagnostic::help))
    }

    pub fn at(&self, span: &Span) -> Condition {
        let (left, relation, right) = self.sides();
        let reason = format!("{} at {span} {}", self.subject, self.demand);
        Condition { left, relation, right, reason, advice: self.advice }
    }

    fn sides(&self) -> (Nat, Relation, Nat) {
        let (left, right) = (self.left.clone(), self.right.clone());
        match self.test {
            Test::Equal => (left, Relation::Equal, right),
            Test::AtMost if left.is(0) => {
                let subtracted = right.summands().iter().filter(|summand| summand.coefficient < 0);
                let left = -&Nat::from_summands(subtracted.cloned().collect());
                (left.clone(), Relation::AtMost, right + left)
            }
            Test::AtMost => (left, Relation::AtMost, right),
            Test::Below => (left + 1, Relation::AtMost, right),
            Test::MultipleOf if left.exact_div(&right).is_some() => (0.into(), Relation::Equal, 0.into()),
            Test::MultipleOf => (left % right, Relation::Equal, 0.into()),
        }
    }
}

/// The conditions that follow neither from `facts` nor from each other. `facts` learns them.
pub fn unproved(conditions: Vec<Condition>, facts: &mut Facts) -> Vec<Condition> {
    let mut kept = Vec::new();
    for condition in strongest(conditions) {
        let (left, right) = (facts.simplify(&condition.left), facts.simplify(&condition.right));
        let holds = match condition.relation {
            Relation::Equal => facts.proves_eq(&left, &right),
            Relation::AtMost => facts.proves_le(&left, &right),
        };
        if !holds {
            let condition = Condition { left, right, ..condition };
            condition.nonnegatives().iter().for_each(|value| *facts = facts.assume(value));
            kept.push(condition);
        }
    }
    kept
}

/// Of the bounds that differ by a constant, keeps the tightest, in the place of the first.
fn strongest(conditions: Vec<Condition>) -> Vec<Condition> {
    let gap = |condition: &Condition| &condition.right - &condition.left;
    let (mut kept, mut places) = (Vec::<Condition>::new(), HashMap::new());
    for condition in conditions {
        let is_bound = condition.relation == Relation::AtMost;
        let mut summands = gap(&condition).summands().to_vec();
        summands.retain(|summand| !is_bound || !summand.factors.is_empty());
        match places.entry((is_bound, summands)) {
            Entry::Vacant(place) => {
                place.insert(kept.len());
                kept.push(condition);
            }
            Entry::Occupied(place) => {
                let earlier = &mut kept[*place.get()];
                if gap(&condition).constant_part() < gap(earlier).constant_part() {
                    *earlier = condition;
                }
            }
        }
    }
    kept
}
