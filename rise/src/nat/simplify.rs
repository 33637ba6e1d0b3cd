//! Simplification of index expressions from the ranges of their variables.

use super::{Atom, Facts, Nat, NatOp, gcd};

impl Facts {
    /// An expression that equals `value` wherever these facts hold.
    pub fn simplify(&self, value: &Nat) -> Nat {
        let simple = value.map_atoms(&mut |atom| {
            let Atom::Binary(op, a, b) = atom else { return None };
            Some(self.simplify_binary(*op, &self.simplify(a), &self.simplify(b)))
        });
        recombine(simple)
    }

    fn simplify_binary(&self, op: NatOp, a: &Nat, b: &Nat) -> Nat {
        let (low, high) = match op {
            NatOp::Div | NatOp::Mod => {
                return match self.divide(a, b) {
                    Some((quotient, _)) if op == NatOp::Div => quotient,
                    Some((_, remainder)) => remainder,
                    None => Nat::binary(op, a, b),
                };
            }
            _ if self.proves_le(a, b) => (a, b),
            _ if self.proves_le(b, a) => (b, a),
            _ => return Nat::binary(op, a, b),
        };
        if op == NatOp::Min { low } else { high }.clone()
    }

    /// The quotient and the remainder, for a positive divisor.
    fn divide(&self, value: &Nat, divisor: &Nat) -> Option<(Nat, Nat)> {
        if !self.proves_nonnegative(&(divisor - 1)) {
            return None;
        }
        let (whole, rest) = value.long_division(divisor);
        // The long division may have taken one divisor too many or too few.
        for carry in [0, -1, 1] {
            let remainder = &rest - divisor * carry;
            if self.proves_in_range(&remainder, divisor) {
                return Some((whole + carry, remainder));
            }
        }
        // With 0 <= low < g: (g * high + low) / (g * d) = high / d.
        if let Some(d) = divisor.wide_constant() {
            for summand in rest.summands().iter().filter(|summand| !summand.factors.is_empty()) {
                let common = gcd(summand.coefficient, d);
                let g = Nat::wide(common);
                let (high, low) = rest.long_division(&g);
                if 1 < common && common < d && self.proves_in_range(&low, &g) {
                    let (quotient, remainder) = self.divide(&high, &Nat::wide(d / common))?;
                    return Some((whole + quotient, remainder * g + low));
                }
            }
        }
        Some((whole + &rest / divisor, rest % divisor))
    }
}

/// Applies `(x / d) * d + x % d = x` wherever that shortens the expression.
fn recombine(value: Nat) -> Nat {
    let shorter = value.atoms().find_map(|atom| {
        let Atom::Binary(NatOp::Mod, x, d) = atom else { return None };
        let (coefficient, rest) = value.factor_out(atom);
        Some(coefficient * (x - d * (x / d)) + rest).filter(|other| other.complexity() < value.complexity())
    });
    shorter.map_or(value, recombine)
}
