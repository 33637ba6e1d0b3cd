//! Branches that differ only in what they store to one place. One store of a blend is far quicker than masked stores.

use dpia::flat::{Expr, Stmt};

use crate::expression::tests_indices;
use crate::scope::Scope;

impl Scope<'_, '_> {
    /// The one store that does what the branch does.
    pub fn blended(&self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) -> Option<Stmt> {
        let side = |statements: &[Stmt]| match statements {
            [] => Some(None),
            [store @ Stmt::Store { .. }] => Some(Some(store.clone())),
            [Stmt::If { condition, then, otherwise }] => self.blended(condition, then, otherwise).map(Some),
            _ => None,
        };
        let sides = [side(then)?, side(otherwise)?];
        let Some(Stmt::Store { buffer, offset, value, streaming }) = sides.iter().flatten().next().cloned()
        else {
            return None;
        };
        // A lane may store back what its element of a local holds, unless a guard keeps it from that element.
        let may_keep = self.locals.contains_key(&buffer) && !tests_indices(condition);
        let kept = may_keep.then(|| Expr::Load { buffer, offset: offset.clone(), element: value.ty() });
        let [then, otherwise] = sides.map(|side| match side {
            Some(Stmt::Store { buffer: own, offset: at, value, .. }) => {
                (own == buffer && at == offset).then_some(value)
            }
            _ => kept.clone(),
        });
        let value = Expr::If([condition.clone(), then?, otherwise?].into());
        Some(Stmt::Store { buffer, offset, value, streaming })
    }
}
