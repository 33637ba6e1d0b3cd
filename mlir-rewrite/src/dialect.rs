//! The `elevate` dialect: strategies written in MLIR, read into the expressions of the strategy language.

use std::collections::HashMap;

use mlir_exchange::Source;
use rise::{Diagnostic, Span, StrategyDef, StrategyExpr, StrategyForm};

use crate::attributes;
use crate::ir::{Ir, OpId, Value};

pub const DEFINITION: &str = include_str!("../elevate.irdl.mlir");

/// How many nodes an expression may have, where a value counts each time that it is used.
const MAX_NODES: usize = 10_000;

/// The expressions of one file so far, each with its number of nodes.
#[derive(Default)]
pub struct Expressions(HashMap<Value, (StrategyExpr, usize)>);

impl Expressions {
    /// Takes in one verified operation of the dialect, and gives the definition if it is one.
    pub fn read(&mut self, source: &Source, ir: &Ir, id: OpId) -> Result<Option<StrategyDef>, Diagnostic> {
        let op = ir.op(id);
        let error = |message: &str| source.error(op.header.location(), message);
        let name = op.header.attribute("name").and_then(attributes::text).unwrap_or_default().to_string();
        let span = error("").span().cloned().unwrap_or_else(|| Span::whole(source.name(), op.header.name()));
        let parts: Option<Vec<_>> = op.operands.iter().map(|value| self.0.get(value)).collect();
        let parts = parts.ok_or_else(|| error("this uses an expression that does not stand before it"))?;
        let nodes = 1 + parts.iter().map(|(_, nodes)| nodes).sum::<usize>();
        if nodes > MAX_NODES {
            return Err(error(&format!("the expression has over {MAX_NODES} parts")));
        }
        let mut parts: Vec<StrategyExpr> = parts.into_iter().map(|(part, _)| part.clone()).collect();
        let joined = |parts: Vec<StrategyExpr>, join: fn(_, _) -> StrategyForm| {
            let pair = |a: StrategyExpr, b: StrategyExpr| StrategyExpr {
                form: join(a.into(), b.into()),
                span: span.clone(),
            };
            parts
                .into_iter()
                .reduce(pair)
                .map(|whole| whole.form)
                .ok_or_else(|| error("this has no operands"))
        };
        let form = match (op.header.name(), op.header.attribute("value")) {
            ("elevate.define", _) => {
                let body = parts.remove(0);
                let param = |part: StrategyExpr| match part.form {
                    StrategyForm::Name(name) => Ok(name),
                    _ => Err(error("a parameter is an `elevate.apply` without arguments")),
                };
                let params = parts.into_iter().map(param).collect::<Result<_, _>>()?;
                return Ok(Some(StrategyDef { name, span, params, body }));
            }
            ("elevate.sequence", _) => joined(parts, StrategyForm::Then)?,
            ("elevate.choice", _) => joined(parts, StrategyForm::Or)?,
            ("elevate.at", _) => joined(parts, StrategyForm::At)?,
            ("elevate.constant", Some(value)) => match attributes::integer(value) {
                Some(number) => StrategyForm::Number(number),
                None => StrategyForm::Text(attributes::text(value).unwrap_or_default().into()),
            },
            _ if parts.is_empty() => StrategyForm::Name(name),
            _ => StrategyForm::Call(name, parts),
        };
        self.0.insert(op.results[0], (StrategyExpr { form, span }, nodes));
        Ok(None)
    }
}
