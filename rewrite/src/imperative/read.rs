//! From a term to statements. An array that is updated becomes one variable, provided that no older value of it is
//! read afterwards.

use std::collections::HashMap;

use rise::{Fold, Prim, Schedule, Symbol, Term, Type, Var};

use super::{For, Stmt};
use crate::terms::{field, is_rebuilt, pair};

/// Statements, and a term that has the value of `term` after them.
pub(super) fn read(term: &Term) -> Option<(Vec<Stmt>, Term)> {
    let mut reader =
        Reader { block: Vec::new(), current: HashMap::new(), owner: HashMap::new(), own: Vec::new() };
    let result = reader.value(term)?;
    let result = reader.now(&result)?;
    Some((reader.block, result))
}

/// The terms that the reader passes around mention versions: the values that variables had at some time.
struct Reader {
    block: Vec<Stmt>,
    /// The latest version of each variable that is stored to.
    current: HashMap<Symbol, Var>,
    /// The variable of each version.
    owner: HashMap<Symbol, Var>,
    /// The variables that the innermost loop declares or carries. It may not change any other.
    own: Vec<Var>,
}

impl Reader {
    /// Adds the statements that compute the term. What is left of it is cheap to copy.
    fn value(&mut self, term: &Term) -> Option<Term> {
        if let Some((var, value, body)) = term.as_let().filter(|_| is_imperative(term)) {
            let value = if is_imperative(value) || is_reference(value) {
                self.value(value)?
            } else {
                self.declare(var.label(), value)?
            };
            // An index expression takes only a variable. Substituting anything else would give this `let` again.
            let needs_name = matches!(var.ty, Type::Idx(_)) && value.as_var().is_none();
            let value = if needs_name { self.declare(var.label(), &value)? } else { value };
            return self.value(&with(&body, &var, &value));
        }
        if let Some(fold) = Fold::open(term).filter(|fold| is_imperative(term) && is_plain(fold)) {
            return self.fold(fold);
        }
        match term.as_prim() {
            Some((Prim::Pair, [a, b])) => {
                // What is not updated comes first, as it may read an array that the other half updates.
                let order = if is_imperative(a) && !is_imperative(b) { [1, 0] } else { [0, 1] };
                let mut parts = [a.clone(), b.clone()];
                for which in order {
                    parts[which] = self.value(&parts[which])?;
                }
                Some(Term::prim(Prim::Pair, parts))
            }
            Some((prim @ (Prim::Fst | Prim::Snd), [whole])) => {
                Some(part(usize::from(*prim == Prim::Snd), &self.value(whole)?))
            }
            Some((Prim::Update, [array, value, position @ ..])) => {
                let position = position.iter().map(|index| index.as_nat().cloned()).collect::<Option<_>>()?;
                let value =
                    if is_imperative(array) { self.declare("_element", value)? } else { value.clone() };
                let array = self.value(array)?;
                let (target, value) = (self.variable(&array)?, self.now(&value)?);
                self.block.push(Stmt::Store { target: target.clone(), position, value });
                Some(self.advance(&target))
            }
            Some((Prim::If, [condition, then, otherwise])) if is_imperative(term) => {
                self.branch(condition, [then, otherwise])
            }
            _ if is_reference(term) => Some(term.clone()),
            _ => self.declare("_value", term),
        }
    }

    fn fold(&mut self, fold: Fold) -> Option<Term> {
        let init = self.value(&fold.init)?;
        let mut carried: Vec<Var> = Vec::new();
        for leaf in leaves(&init) {
            // An array that the steps also read under its old name needs a copy.
            let is_shared = leaf.as_var().is_some_and(|version| fold.step.mentions(version));
            let reused = self.owned(&leaf).filter(|var| !is_shared && !carried.contains(var));
            carried.push(reused.or_else(|| self.copy(&leaf))?);
        }
        let (outer, own) =
            (std::mem::take(&mut self.block), std::mem::replace(&mut self.own, carried.clone()));
        let (mut guard, mut step) = (Vec::new(), &fold.step);
        while let Some((Prim::If, [condition, then, otherwise])) = step.as_prim()
            && let Some(more) = condition.as_guard().filter(|_| is_rebuilt(otherwise, &fold.acc.term()))
        {
            guard.extend(more);
            step = then;
        }
        let acc = self.state(&carried, init.ty())?;
        let next = self.value(&with(step, &fold.acc, &acc))?;
        self.move_into(&carried, &leaves(&next))?;
        let body = Stmt::guarded(&guard, std::mem::replace(&mut self.block, outer));
        self.own = own;
        self.block.push(Stmt::For(For { over: fold.over, grouping: fold.grouping, body }));
        self.state(&carried, init.ty())
    }

    /// Both branches must leave each array in the same variable, which was there before them.
    fn branch(&mut self, condition: &Term, branches: [&Term; 2]) -> Option<Term> {
        let (condition, ty) = (self.now(condition)?, branches[0].ty());
        let (before, own, outer) = (self.current.clone(), self.own.clone(), std::mem::take(&mut self.block));
        let (mut blocks, mut results, mut scalars) = (Vec::new(), Vec::<Var>::new(), Vec::new());
        for branch in branches {
            let value = self.value(branch)?;
            for (at, leaf) in leaves(&value).iter().enumerate() {
                let array = self.owned(leaf).filter(|var| own.contains(var));
                if results.len() == at && !leaf.ty().holds_array() {
                    scalars.push(Var::fresh("_chosen", leaf.ty().as_scalar()?.into()));
                    results.extend(scalars.last().cloned());
                } else if results.len() == at {
                    results.push(array?);
                } else if leaf.ty().holds_array() && array? != results[at] {
                    return None;
                }
            }
            self.move_into(&results, &leaves(&value))?;
            blocks.push(std::mem::take(&mut self.block));
            (self.current, self.own) = (before.clone(), own.clone());
        }
        self.block = outer;
        self.block.extend(scalars.iter().map(|var| Stmt::Declare(var.clone(), crate::terms::zeros(&var.ty))));
        let [then, otherwise] = blocks.try_into().ok()?;
        let choice = Stmt::If { condition, then, otherwise };
        for var in super::written(std::slice::from_ref(&choice)) {
            self.advance(&var);
        }
        self.block.push(choice);
        self.state(&results, ty)
    }

    /// Gives each variable its value, all at once.
    fn move_into(&mut self, vars: &[Var], values: &[Term]) -> Option<()> {
        let mut stores = Vec::new();
        for (var, value) in vars.iter().zip(values) {
            let value = self.now(value)?;
            if value.as_var() != Some(&var.symbol) {
                let aside = Var::fresh("_next", var.ty.clone());
                stores.push(Stmt::assign(var, aside.term()));
                self.block.push(Stmt::Declare(aside, value));
            }
        }
        self.block.extend(stores);
        Some(())
    }

    /// What the variables hold now, as a value of type `ty`. A scalar is read at once, so it never goes stale.
    fn state(&mut self, vars: &[Var], ty: &Type) -> Option<Term> {
        let Some((first, second)) = ty.as_tuple() else {
            let var = vars.first()?;
            return if ty.holds_array() {
                Some(self.advance(var))
            } else {
                self.declare("_now", &var.term())
            };
        };
        let (left, right) = vars.split_at(leaves(&Var::fresh("_", first.clone()).term()).len());
        let parts = [self.state(left, first)?, self.state(right, second)?];
        Some(pair(|which| parts[which].clone()))
    }

    /// A variable that holds the array and may be changed.
    fn variable(&mut self, array: &Term) -> Option<Var> {
        self.owned(array).or_else(|| self.copy(array))
    }

    fn owned(&self, array: &Term) -> Option<Var> {
        let var = self.owner.get(array.as_var()?)?;
        (self.own.contains(var) && self.current.get(&var.symbol)?.term() == *array).then(|| var.clone())
    }

    fn copy(&mut self, value: &Term) -> Option<Var> {
        let name = value.as_var().map_or("acc", |symbol| symbol.label().trim_start_matches('_'));
        let var = Var::fresh(format!("_{}", name.replace('.', "_")), value.ty().clone());
        (!matches!(var.ty, Type::Idx(_))).then_some(())?;
        self.block.push(Stmt::Declare(var.clone(), self.now(value)?));
        self.own.push(var.clone());
        Some(var)
    }

    fn declare(&mut self, label: &str, value: &Term) -> Option<Term> {
        let var = Var::fresh(label, value.ty().clone());
        self.block.push(Stmt::Declare(var.clone(), self.now(value)?));
        Some(var.term())
    }

    /// A new version of the variable.
    fn advance(&mut self, var: &Var) -> Term {
        let version = Var::fresh(var.label(), var.ty.clone());
        self.owner.insert(version.symbol.clone(), var.clone());
        self.current.insert(var.symbol.clone(), version.clone());
        version.term()
    }

    /// The term with variables for versions, unless it needs one that has been overwritten.
    fn now(&self, term: &Term) -> Option<Term> {
        let Some(symbol) = term.as_var() else {
            return term.try_map_children(|child, _| self.now(child).ok_or(())).ok();
        };
        let Some(var) = self.owner.get(symbol) else { return Some(term.clone()) };
        (self.current.get(&var.symbol)?.symbol == *symbol).then(|| var.term())
    }
}

fn is_imperative(term: &Term) -> bool {
    term.contains(&|prim| *prim == Prim::Update)
}

fn is_plain(fold: &Fold) -> bool {
    !fold.keeps_all && fold.over.schedule == Schedule::default()
}

fn is_reference(term: &Term) -> bool {
    match term.as_prim() {
        Some((Prim::Fst | Prim::Snd | Prim::Pair, parts)) => parts.iter().all(is_reference),
        _ => term.as_var().is_some() || term.as_literal().is_some(),
    }
}

fn part(which: usize, whole: &Term) -> Term {
    match whole.as_prim() {
        Some((Prim::Pair, parts)) => parts[which].clone(),
        _ => field(which, whole.clone()),
    }
}

fn with(body: &Term, var: &Var, value: &Term) -> Term {
    let body = body.substitute(var, value);
    if var.ty.as_tuple().is_some() { projected(&body) } else { body }
}

/// The term without the halves of pairs that it does not select.
fn projected(term: &Term) -> Term {
    match term.as_prim() {
        Some((prim @ (Prim::Fst | Prim::Snd), [whole])) => {
            part(usize::from(*prim == Prim::Snd), &projected(whole))
        }
        _ => term.map_children(|child, _| projected(child)),
    }
}

fn leaves(term: &Term) -> Vec<Term> {
    match term.ty().as_tuple() {
        Some(_) => (0..2).flat_map(|which| leaves(&part(which, term))).collect(),
        None => vec![term.clone()],
    }
}
