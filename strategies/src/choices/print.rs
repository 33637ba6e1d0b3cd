//! Recipes as source text.

use std::fmt;

use rise::{StrategyExpr, StrategyForm};

use super::Recipe;

/// A definition that is longer than this gets one line for each step.
const WIDTH: usize = 80;

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for definition in &self.definitions {
            let head = match &definition.params[..] {
                [] => format!("strategy {} =", definition.name),
                params => format!("strategy {}({}) =", definition.name, params.join(", ")),
            };
            let line = format!("{head} {}", text(&definition.body));
            if line.len() <= WIDTH {
                writeln!(f, "{line}")?;
            } else {
                let steps: Vec<String> = steps(&definition.body).into_iter().map(text).collect();
                writeln!(f, "{head}\n  {}", steps.join(" ;\n  "))?;
            }
        }
        Ok(())
    }
}

/// The operands of a chain of `;`.
fn steps(expr: &StrategyExpr) -> Vec<&StrategyExpr> {
    match &expr.form {
        StrategyForm::Then(a, b) => [steps(a), steps(b)].concat(),
        _ => vec![expr],
    }
}

pub(super) fn text(expr: &StrategyExpr) -> String {
    let list = |parts: &[StrategyExpr]| parts.iter().map(text).collect::<Vec<_>>().join(", ");
    // Every operator associates to the left.
    let binary = |a: &StrategyExpr, operator: &str, b: &StrategyExpr| {
        format!("{} {operator} {}", operand(a, tightness(expr)), operand(b, tightness(expr) + 1))
    };
    match &expr.form {
        StrategyForm::Name(name) => name.clone(),
        StrategyForm::Number(value) => value.to_string(),
        StrategyForm::Text(text) => format!("\"{text}\""),
        StrategyForm::Call(name, args) => format!("{name}({})", list(args)),
        StrategyForm::List(parts) => format!("[{}]", list(parts)),
        StrategyForm::Arithmetic(operator, a, b) => binary(a, &operator.to_string(), b),
        StrategyForm::Then(..) => steps(expr).into_iter().map(text).collect::<Vec<_>>().join(" ; "),
        StrategyForm::Or(a, b) => binary(a, "<+", b),
        StrategyForm::At(a, b) => binary(a, "@", b),
        StrategyForm::Either(a, b) => binary(a, "||", b),
        StrategyForm::Typed(a, b) => binary(a, ":", b),
    }
}

fn operand(expr: &StrategyExpr, least: u8) -> String {
    if tightness(expr) >= least { text(expr) } else { format!("({})", text(expr)) }
}

fn tightness(expr: &StrategyExpr) -> u8 {
    match expr.form {
        StrategyForm::Then(..) => 0,
        StrategyForm::Or(..) => 1,
        StrategyForm::At(..) => 2,
        StrategyForm::Either(..) => 3,
        StrategyForm::Typed(..) => 4,
        StrategyForm::Arithmetic('+' | '-', ..) => 5,
        StrategyForm::Arithmetic(..) => 6,
        _ => 7,
    }
}
