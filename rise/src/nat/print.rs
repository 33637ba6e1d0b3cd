//! Sizes and indices in source syntax.

use std::fmt;

use super::{Atom, Nat, NatOp, Summand};
use crate::Symbol;

impl Nat {
    /// Source text, with each variable spelt by `name`.
    pub fn to_source(&self, name: &impl Fn(&Symbol) -> String) -> String {
        let mut summands: Vec<&Summand> = self.summands().iter().collect();
        // Outer loops first, then what is subtracted: `i * 6 + j - 1`.
        summands.sort_by_key(|s| (s.coefficient < 0, s.factors.is_empty(), s.factors.first()));
        let mut text = String::new();
        for summand in summands {
            text += match (text.is_empty(), summand.coefficient < 0) {
                (true, false) => "",
                (true, true) => "0 - ",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let size = summand.coefficient.unsigned_abs();
            let alone = size == 1 && summand.factors.len() == 1;
            let mut parts: Vec<String> = summand.factors.iter().map(|a| atom(a, alone, name)).collect();
            if size != 1 || parts.is_empty() {
                parts.push(size.to_string());
            }
            text += &parts.join(" * ");
        }
        if text.is_empty() { "0".into() } else { text }
    }
}

fn atom(atom: &Atom, alone: bool, name: &impl Fn(&Symbol) -> String) -> String {
    let operand = |x: &Nat| match x.as_var().is_some() || x.as_constant() >= Some(0) {
        true => x.to_source(name),
        false => format!("({})", x.to_source(name)),
    };
    match atom {
        Atom::Var(symbol) => name(symbol),
        Atom::Binary(NatOp::Min, a, b) => format!("min({}, {})", a.to_source(name), b.to_source(name)),
        Atom::Binary(NatOp::Max, a, b) => format!("max({}, {})", a.to_source(name), b.to_source(name)),
        Atom::Binary(op, a, b) => {
            let text = format!("{} {} {}", operand(a), if *op == NatOp::Div { '/' } else { '%' }, operand(b));
            if alone { text } else { format!("({text})") }
        }
    }
}

impl fmt::Display for Nat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.to_source(&Symbol::to_string))
    }
}

impl fmt::Debug for Nat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.to_source(&|symbol| format!("{symbol:?}")))
    }
}
