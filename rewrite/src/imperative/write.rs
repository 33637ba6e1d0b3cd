//! From statements to a term. Each store binds its variable anew, and each loop carries those that it changes.

use rise::{Fold, Prim, Term, Var};

use super::{Stmt, component, tuple, written};

/// The value of `result` after the block. What it does not need is left out.
pub(super) fn write(block: &[Stmt], result: Term) -> Term {
    block.iter().rfold(result, |rest, stmt| match stmt {
        Stmt::Declare(var, value) => bind(std::slice::from_ref(var), value.clone(), rest),
        Stmt::Store { target, position, value } => {
            let args = [target.term(), value.clone()].into_iter().chain(position.iter().map(Term::nat));
            let new = match position.is_empty() {
                true => value.clone(),
                false => Term::prim(Prim::Update, args.collect::<Vec<_>>()),
            };
            bind(std::slice::from_ref(target), new, rest)
        }
        _ => control(stmt, rest),
    })
}

fn control(stmt: &Stmt, rest: Term) -> Term {
    let changed = written(std::slice::from_ref(stmt));
    let mut kept: Vec<Var> = changed.iter().filter(|var| rest.mentions(&var.symbol)).cloned().collect();
    if kept.is_empty() {
        return rest;
    }
    let state = |vars: &[Var]| tuple(vars.iter().map(Var::term));
    if let Stmt::If { condition, then, otherwise } = stmt {
        let [then, otherwise] = [then, otherwise].map(|block| write(block, state(&kept)));
        return bind(&kept, Term::if_else(condition.clone(), then, otherwise), rest);
    }
    // A loop also carries what one step leaves for the next.
    let step = loop {
        let step = write(stmt.blocks()[0], state(&kept));
        let is_read =
            |var: &Var| [Some(&step), stmt.term()].into_iter().flatten().any(|t| t.mentions(&var.symbol));
        let needed: Vec<Var> =
            changed.iter().filter(|var| kept.contains(var) || is_read(var)).cloned().collect();
        if needed.len() == kept.len() {
            break step;
        }
        kept = needed;
    };
    let init = state(&kept);
    let acc = if let [only] = &kept[..] { only.clone() } else { Var::fresh("_state", init.ty().clone()) };
    let opened = |term: Term| if kept.len() == 1 { term } else { unpack(&kept, &acc.term(), term) };
    let repeat = match stmt {
        Stmt::For(each) => {
            let (over, grouping, step) = (each.over.clone(), each.grouping, opened(step));
            Fold { over, grouping, keeps_all: false, init, acc, step }.close()
        }
        _ => {
            let test = stmt.term().expect("a `while` has a condition").clone();
            let [test, step] = [test, step].map(|term| Term::lambda(&acc, opened(term)));
            Term::prim(Prim::While, [test, step, init])
        }
    };
    bind(&kept, repeat, rest)
}

/// `let (vars...) = value in rest`
fn bind(vars: &[Var], value: Term, rest: Term) -> Term {
    match vars {
        _ if rest == tuple(vars.iter().map(Var::term)) => value,
        [var] if !rest.mentions(&var.symbol) => rest,
        [var] => Term::let_in(var, value, rest),
        _ => {
            let whole = Var::fresh("_state", value.ty().clone());
            Term::let_in(&whole, value, unpack(vars, &whole.term(), rest))
        }
    }
}

/// `rest`, with the parts of the tuple `whole` for `vars`.
fn unpack(vars: &[Var], whole: &Term, rest: Term) -> Term {
    // A branch that changes nothing gives the state itself, which is how a loop's bounds are recognised.
    let rest = rest.replace_all(&tuple(vars.iter().map(Var::term)), whole);
    vars.iter()
        .enumerate()
        .fold(rest, |rest, (which, var)| rest.substitute(var, &component(whole, which, vars.len())))
}
