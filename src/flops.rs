//! Counting the floating-point operations of a program as it is written.

use std::collections::HashMap;

use rise::{Nat, Op, Prim, Program, Sizes, Symbol, Term, Type};

/// The operations on floats in one call-by-value run, or `None` if a `while` makes that depend on data.
///
/// `+ - * / %`, `min`, `max`, `sqrt` and the transcendental functions count one each. Comparisons,
/// casts, rounding and changes of sign count nothing, and an `if` counts its dearer branch.
pub fn float_operations(program: &Program, sizes: &Sizes) -> Option<f64> {
    Counter { sizes, functions: HashMap::new() }.count(&program.body)
}

struct Counter<'a> {
    sizes: &'a Sizes,
    /// The cost of a call, for each variable that names a function.
    functions: HashMap<Symbol, f64>,
}

impl Counter<'_> {
    /// The cost of evaluating data, or of calling a function once.
    fn count(&mut self, term: &Term) -> Option<f64> {
        let Some((prim, args)) = term.as_prim() else {
            return match term.open() {
                Some((_, body)) => self.count(&body),
                None => Some(term.as_var().and_then(|name| self.functions.get(name).copied()).unwrap_or(0.0)),
            };
        };
        if let (Prim::Let, [value, function]) | (Prim::Apply, [function, value]) = (prim, args)
            && !value.ty().is_data()
            && let Some((var, body)) = function.open()
        {
            let cost = self.count(value)?;
            self.functions.insert(var.symbol, cost);
            return self.count(&body);
        }
        if let (Prim::If, [condition, then, otherwise]) = (prim, args) {
            return Some(self.count(condition)? + self.count(then)?.max(self.count(otherwise)?));
        }
        let calls = self.calls(prim, args)?;
        let mut total = if let Prim::Op(op) = prim { self.operation(*op, args[0].ty())? } else { 0.0 };
        for arg in args {
            total += self.count(arg)? * if arg.ty().is_data() { 1.0 } else { calls };
        }
        Some(total)
    }

    /// How often a primitive calls the function that it is given.
    fn calls(&self, prim: &Prim, args: &[Term]) -> Option<f64> {
        let Some(last) = args.last().map(Term::ty) else { return Some(0.0) };
        match prim {
            Prim::While => None,
            Prim::Generate(n) | Prim::Iterate(n) => self.value(n),
            Prim::Map(_) | Prim::Reduce(_) | Prim::Scan(_) | Prim::ReduceByIndex => {
                self.value(last.as_array()?.0)
            }
            Prim::Nest(loops, _) => self.iterations(last, loops.len()),
            Prim::Fold(..) | Prim::FoldAll(..) => self.iterations(last, 1),
            _ => Some(1.0),
        }
    }

    /// The combinations of the first `loops` parameters of a loop body, which are indices.
    fn iterations(&self, body: &Type, loops: usize) -> Option<f64> {
        match body.as_function() {
            Some((Type::Idx(n), rest)) if loops > 0 => {
                Some(self.value(n)? * self.iterations(rest, loops - 1)?)
            }
            _ => Some(1.0),
        }
    }

    fn operation(&self, op: Op, operand: &Type) -> Option<f64> {
        use Op::*;
        let counts = op.is_transcendental() || matches!(op, Add | Sub | Mul | Div | Rem | Min | Max | Sqrt);
        let floats = operand.leaves().into_iter().filter(|leaf| counts && leaf.element.is_float());
        floats.map(|leaf| self.value(&leaf.length())).sum()
    }

    fn value(&self, size: &Nat) -> Option<f64> {
        size.evaluate(&|symbol| self.sizes.get(symbol).copied()).map(|value| value as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The count for a function of `xs: Array[n, f32]`, at `n = 10`.
    fn count(body: &str) -> Option<f64> {
        let source = format!("def main{{n}}(xs: Array[n, f32]) = {body}");
        let program = rise::Module::from_source("test.rise", &source).unwrap().program(None).unwrap();
        float_operations(&program, &Sizes::from([(program.sizes[0].clone(), 10)]))
    }

    #[test]
    fn loops_multiply_and_names_share() {
        assert_eq!(count("dot(xs, xs)"), Some(20.0));
        assert_eq!(count("xs |> map(fun(x => x / sum(xs)))"), Some(110.0));
        assert_eq!(count("let total = sum(xs) in xs |> map(fun(x => x / total))"), Some(20.0));
        assert_eq!(count("let f = fun(x => exp(x) + 1.0) in xs |> iterate(3, map(f))"), Some(60.0));
    }

    #[test]
    fn only_float_arithmetic_counts() {
        assert_eq!(count("xs |> map(fun(x => cast(i32, -x) + 1))"), Some(0.0));
        assert_eq!(count("xs |> map(fun(x => if x < 0.0 then x * x * x else x + 1.0))"), Some(20.0));
    }

    #[test]
    fn a_table_costs_nothing() {
        assert_eq!(count(r#"sum(xs) + sum(fromBase64(f32, [2], "AACAPwAAAEA="))"#), Some(13.0));
    }

    #[test]
    fn a_while_has_no_count() {
        assert_eq!(count("while(fun(x => x < 9.0), fun(x => x + 1.0), sum(xs))"), None);
    }
}
