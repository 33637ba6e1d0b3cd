//! An entry point with every definition inlined: what the rest of the compiler works on.

use std::collections::HashMap;
use std::fmt;

use crate::{Facts, InOut, Nat, Symbol, Term, Type, Var};

/// Values for size variables.
pub type Sizes = HashMap<Symbol, i64>;

#[derive(Clone, Debug)]
pub struct Program {
    pub name: String,
    /// The size variables, implicit and explicit, in declaration order.
    pub sizes: Vec<Symbol>,
    pub params: Vec<Var>,
    /// The parameters whose new values end the result, in order. [`Self::with_inout`] sets them.
    pub inout: Vec<InOut>,
    /// What the sizes must satisfy. Rewriting relies on these and never adds one.
    pub conditions: Vec<Condition>,
    pub body: Term,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub left: Nat,
    pub relation: Relation,
    pub right: Nat,
    /// Who asks, for an error message: "`split` at a.rise:3:9 must fit exactly".
    pub reason: String,
    /// What to do if it does not hold.
    pub advice: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    AtMost,
}

/// How freely floating-point arithmetic may be rewritten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FloatMode {
    #[default]
    Relaxed,
    Strict,
}

impl Program {
    /// The largest of [`Self::counts`]. No memory bounds those, and index arithmetic must be able to add to them.
    pub const MAX_COUNT: i64 = 1 << 62;

    /// What the conditions establish.
    pub fn facts(&self) -> Facts {
        let each = self.conditions.iter().flat_map(Condition::nonnegatives);
        each.fold(Facts::default(), |facts, value| facts.assume(&value))
    }

    #[must_use]
    pub fn with_body(&self, body: Term) -> Self {
        Self { body, ..self.clone() }
    }

    /// The program with the given sizes fixed, or why they do not fit it.
    pub fn specialise(&self, sizes: &Sizes) -> Result<Self, String> {
        let value = |symbol: &Symbol| sizes.get(symbol).map(|&size| Nat::from(size));
        let size = |n: &Nat| n.substitute(&value);
        self.check_sizes(sizes)?;
        let fixed = |c: &Condition| Condition { left: size(&c.left), right: size(&c.right), ..c.clone() };
        let is_open = |c: &Condition| (&c.left - &c.right).as_constant().is_none();
        Ok(Self {
            name: self.name.clone(),
            sizes: self.sizes.iter().filter(|symbol| !sizes.contains_key(symbol)).cloned().collect(),
            params: self.params.iter().map(|p| Var { ty: p.ty.map(&size, &|_| None), ..p.clone() }).collect(),
            inout: self.inout.clone(),
            conditions: self.conditions.iter().map(fixed).filter(is_open).collect(),
            body: self.body.instantiate(&value, &|_| None),
        })
    }

    /// Checks every condition whose sizes are all given, and that the arguments' bytes can be counted.
    pub fn check_sizes(&self, sizes: &Sizes) -> Result<(), String> {
        let given = |n: &Nat| n.vars().iter().all(|symbol| sizes.contains_key(symbol));
        let value = |n: &Nat| n.evaluate(&|symbol| sizes.get(symbol).copied());
        let values = |mut vars: Vec<Symbol>| {
            vars.sort();
            vars.dedup();
            let each: Vec<String> =
                vars.iter().map(|symbol| format!("{symbol} = {}", sizes[symbol])).collect();
            if each.is_empty() { String::new() } else { format!(" for {}", each.join(", ")) }
        };
        if let Some(symbol) = self.sizes.iter().find(|symbol| sizes.get(symbol).is_some_and(|size| *size < 0))
        {
            return Err(format!("size {symbol} is {}, but a size cannot be negative", sizes[symbol]));
        }
        if let Some(symbol) = self.counts().find(|symbol| sizes.get(symbol) > Some(&Self::MAX_COUNT)) {
            return Err(format!(
                "size {symbol} is {}, but one that is in no shape may be at most 2^62",
                sizes[symbol]
            ));
        }
        for condition in self.conditions.iter().filter(|c| given(&c.left) && given(&c.right)) {
            if !condition.nonnegatives().iter().all(|n| value(n) >= Some(0)) {
                let values = values([condition.left.vars(), condition.right.vars()].concat());
                let advice = condition.advice.map_or(String::new(), |advice| format!("; {advice}"));
                return Err(format!("{}: {condition} does not hold{values}{advice}", condition.reason));
            }
        }
        for ty in self.params.iter().map(|param| &param.ty).chain([self.body.ty()]) {
            for (length, width) in ty.leaves().iter().map(|leaf| (leaf.length(), leaf.element.bytes() as i64))
            {
                if given(&length) && value(&length).and_then(|length| length.checked_mul(width)).is_none() {
                    return Err(format!("{ty} has 2^63 bytes or more{}", values(length.vars())));
                }
            }
        }
        Ok(())
    }

    /// The sizes that are in the shape of no parameter or result, such as a number of steps.
    pub fn counts(&self) -> impl Iterator<Item = &Symbol> {
        let types = self.params.iter().map(|param| &param.ty).chain([self.body.ty()]);
        let lengths: Vec<Nat> = types.flat_map(Type::leaves).flat_map(|leaf| leaf.shape).collect();
        self.sizes.iter().filter(move |size| !lengths.iter().any(|length| length.mentions(size)))
    }
}

impl Condition {
    /// Source text, with each variable spelt by `name`.
    pub fn to_source(&self, name: &impl Fn(&Symbol) -> String) -> String {
        let relation = if self.relation == Relation::Equal { "==" } else { "<=" };
        format!("{} {relation} {}", self.left.to_source(name), self.right.to_source(name))
    }

    /// Expressions that are all at least zero exactly when the condition holds.
    pub fn nonnegatives(&self) -> Vec<Nat> {
        let gap = &self.right - &self.left;
        match self.relation {
            Relation::Equal => vec![-&gap, gap],
            Relation::AtMost => vec![gap],
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.to_source(&Symbol::to_string))
    }
}
