//! Moving a stage out of loops, by hoisting and fission.
//!
//! ```text
//! nest(i => let t = x in e)      =  let T = nest(i => x) in nest(i => e[t := T[i]])
//! fold(z, i, a => let t = x in s) = let T = nest(i => x) in fold(z, i, a => s[t := T[i]])    x without a
//! ```

use rise::{Fold, Loop, Nest, Prim, Term, Type, Var};

use super::{Site, map_loops};
use crate::labels::Namer;
use crate::terms::{bind, stored, tabulate, to_mem};
use crate::{Context, Rewritten, refuse};

/// Computes all of a stage before any loop around it starts.
pub fn compute_root(term: &Term, name: &str, _: &Context) -> Rewritten {
    let (lets, rest) = Raiser { name, namer: Namer::new(term), loops: 0 }.raise(term)?;
    Ok(lets.into_iter().rfold(rest, |body, (var, value)| Term::let_in(&var, value, body)))
}

/// Makes the result of fold `name` the stage `name.result`, and computes all of that first.
pub fn compute_apart(term: &Term, name: &str, context: &Context) -> Rewritten {
    let label = Namer::new(term).unique(&format!("{name}.result"));
    let named = map_loops(term, name, context, &mut |site, _| match site {
        Site::Fold(fold) => Ok(bind(&label, fold.close(), |result| result)),
        Site::Nest(..) => refuse!("`{name}` is a map, and only a fold's result can be computed apart"),
    })?;
    compute_root(&named, &label, context)
}

/// The `let`s on their way out, each before those that use it.
type Lets = Vec<(Var, Term)>;

struct Raiser<'a> {
    name: &'a str,
    namer: Namer<'a>,
    /// How many loops are around the term at hand.
    loops: usize,
}

impl Raiser<'_> {
    fn raise(&mut self, term: &Term) -> Rewritten<(Lets, Term)> {
        let name = self.name;
        if !term.binds(name) {
            return Ok((Vec::new(), term.clone()));
        }
        if let Some((var, value, body)) = term.as_let() {
            let (mut lets, value) = self.raise(value)?;
            let (later, body) = self.raise(&body)?;
            let goes =
                (var.label() == name && self.loops > 0) || later.iter().any(|(_, x)| x.mentions(&var.symbol));
            let rest = if goes {
                lets.push((var, value));
                body
            } else {
                Term::let_in(&var, value, body)
            };
            lets.extend(later);
            return Ok((lets, rest));
        }
        if let Some(nest) = Nest::open(term).filter(|nest| !nest.loops.is_empty()) {
            let nest = nest.cut(1);
            let (lets, body) = self.out_of(&nest.loops[0], &nest.body)?;
            return Ok((lets, Nest { body, ..nest }.close()));
        }
        if let Some(fold) = Fold::open(term) {
            let (mut lets, init) = self.raise(&fold.init)?;
            let (later, step) = self.out_of(&fold.over, &fold.step)?;
            if later.iter().any(|(_, value)| value.mentions(&fold.acc.symbol)) {
                refuse!("`{name}` depends on the accumulator of `{}`", fold.over.name());
            }
            lets.extend(later);
            return Ok((lets, Fold { init, step, ..fold }.close()));
        }
        if let Some((Prim::While | Prim::Window { .. }, _)) = term.as_prim() {
            refuse!("`{name}` is inside a `while` or a sliding window");
        }
        if matches!(term.as_prim(), Some((Prim::Combine(_), [f, ..])) if f.binds(name)) {
            refuse!("`{name}` is inside a declared operator");
        }
        let mut lets = Vec::new();
        let rest = term.try_map_children(|child, _| {
            self.raise(child).map(|(more, rest)| {
                lets.extend(more);
                rest
            })
        })?;
        Ok((lets, rest))
    }

    /// Takes the `let`s out of a loop's body. Those that change with the loop become arrays.
    fn out_of(&mut self, over: &Loop, body: &Term) -> Rewritten<(Lets, Term)> {
        self.loops += 1;
        let (mut lets, mut body) = self.raise(body)?;
        self.loops -= 1;
        for at in 0..lets.len() {
            let (var, value) = lets[at].clone();
            if value.contains(&|prim| *prim == Prim::While) {
                refuse!("`{}` holds a `while`, which must not run where it did not before", var.label());
            }
            if !value.mentions(&over.var.symbol) {
                continue;
            }
            if matches!(var.ty, Type::Idx(_)) || matches!(value.as_prim(), Some((Prim::Window { .. }, _))) {
                refuse!("`{}` needs an index or a window that is computed in `{}`", self.name, over.name());
            }
            let label = if crate::labels::is_named(var.label()) {
                var.label().into()
            } else {
                self.namer.unique(&format!("{}.input", self.name))
            };
            let own = Loop::new(&self.namer.unique(&format!("{label}.{}", over.name())), over.extent());
            let all =
                tabulate(own, |index| stored(&value).substitute_indices(&[(over.var.symbol.clone(), index)]));
            lets[at] = (Var::fresh(label, all.ty().clone()), to_mem(all));
            let element = lets[at].0.term().at(&[over.index()]);
            lets[at + 1..].iter_mut().for_each(|(_, later)| *later = later.substitute(&var, &element));
            body = body.substitute(&var, &element);
        }
        Ok((lets, body))
    }
}
