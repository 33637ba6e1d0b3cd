//! Barriers for warps on a device that has none: the whole workgroup waits, so all of its threads must get
//! there. The conditions around a barrier move inwards, to the statements before and after it.

use std::collections::HashSet;

use rise::{Level, Loop, Op, Scalar, ScalarType, Symbol};

use crate::flat::{Expr, Stmt};
use crate::{Error, Result};

/// The statements of the loop `over` warps, with barriers of the workgroup for those of a warp.
pub(super) fn with_workgroup_barriers(statements: Vec<Stmt>, over: &Loop) -> Result<Vec<Stmt>> {
    under(None, statements, &mut HashSet::new()).ok_or_else(|| {
        Error(format!(
            "on this target the warps of `{}` must wait together, but they repeat a loop different numbers of times",
            over.name()
        ))
    })
}

/// `varying` has the names that may differ between warps.
fn under(active: Option<&Expr>, statements: Vec<Stmt>, varying: &mut HashSet<Symbol>) -> Option<Vec<Stmt>> {
    let only_if_active = |value: Expr| match active {
        Some(active) if !matches!(value, Expr::Index(_)) => {
            let zero = Expr::Literal(Scalar::zero(value.ty()));
            Expr::If([active.clone(), value, zero].into())
        }
        _ => value,
    };
    let mut done = Vec::new();
    for statement in statements {
        match statement {
            Stmt::Let { name, value } => {
                varying.insert(name.clone());
                done.push(Stmt::Let { name, value: only_if_active(value) });
            }
            Stmt::Barrier(_) => done.push(Stmt::Barrier(Level::Workgroup)),
            _ if !waits(&statement) => match (active, done.last_mut()) {
                (None, _) => done.push(statement),
                (Some(active), Some(Stmt::If { condition, then, .. })) if condition == active => {
                    then.push(statement)
                }
                (Some(active), _) => {
                    done.push(Stmt::If {
                        condition: active.clone(),
                        then: vec![statement],
                        otherwise: Vec::new(),
                    });
                }
            },
            Stmt::Local { buffer, per_lane, body } => {
                done.push(Stmt::Local { buffer, per_lane, body: under(active, body, varying)? });
            }
            Stmt::For { index, start, end, mode, body } => {
                [start.vars(), end.vars()]
                    .concat()
                    .iter()
                    .all(|name| !varying.contains(name))
                    .then_some(())?;
                done.push(Stmt::For { index, start, end, mode, body: under(active, body, varying)? });
            }
            Stmt::If { condition, then, otherwise } => {
                let [yes, no] = ["then", "otherwise"].map(Symbol::fresh);
                let [takes_then, takes_other] =
                    [&yes, &no].map(|name| Expr::Var(name.clone(), ScalarType::Bool));
                done.push(Stmt::Let { name: yes, value: only_if_active(condition) });
                done.push(Stmt::Let {
                    name: no,
                    value: only_if_active(Expr::Op(Op::Not, vec![takes_then.clone()])),
                });
                done.extend(under(Some(&takes_then), then, varying)?);
                done.extend(under(Some(&takes_other), otherwise, varying)?);
            }
            _ => return None,
        }
    }
    Some(done)
}

fn waits(statement: &Stmt) -> bool {
    match statement {
        Stmt::Barrier(_) => true,
        Stmt::For { body, .. } | Stmt::Local { body, .. } => body.iter().any(waits),
        Stmt::If { then: a, otherwise: b, .. } | Stmt::While { head: a, body: b, .. } => {
            a.iter().chain(b).any(waits)
        }
        _ => false,
    }
}
