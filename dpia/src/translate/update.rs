//! `update`: a copy of the old array, which storage removes where it can, and then a write.

use rise::{Mode, Prim, Symbol, Term, Var};

use super::{Translator, index};
use crate::copies::COPY_TO_UPDATE;
use crate::{Comm, Exp, Place, Result};

impl Translator {
    /// [`Self::acceptor`], for a value that will be updated in `out`.
    pub(super) fn start(&mut self, value: &Term, out: &Place) -> Result<Comm> {
        match value.as_prim() {
            Some((Prim::Pair, [a, b])) if value.ty().holds_array() && root(a).or(root(b)).is_some() => {
                let order = if b.ty().holds_array() { [(a, 0), (b, 1)] } else { [(b, 1), (a, 0)] };
                let each = order.into_iter().map(|(part, which)| self.start(part, &out.field(which)));
                Ok(Comm::Seq(each.collect::<Result<_>>()?))
            }
            _ if root(value).is_some() => self
                .continuation(value, Box::new(|t, old| t.copy(out, &old, COPY_TO_UPDATE, Mode::Sequential))),
            _ => self.acceptor(value, out),
        }
    }

    /// The new value is set aside before `out` is touched, since `out` may be the old array.
    pub(super) fn update(
        &mut self,
        array: &Term,
        value: &Term,
        position: &[Term],
        out: &Place,
    ) -> Result<Comm> {
        let (mut target, mut guards) = (out.clone(), Vec::new());
        for (term, extent) in position.iter().zip(array.ty().shape()) {
            let at = index(term)?;
            guards.extend([at.clone(), extent - 1 - at]);
            target = target.at(at);
        }
        if self.home(out).is_some()
            && let Some((part, step)) = from_own_part(array, value, position)
        {
            let change = self.in_place(&part, &step, &target)?;
            return Ok(Comm::Seq(vec![self.start(array, out)?, Comm::guarded(guards, change)]));
        }
        let write = |t: &mut Self, value: Exp| {
            Ok(Comm::Seq(vec![t.start(array, out)?, Comm::guarded(guards, t.assign(&target, &value)?)]))
        };
        self.store(value, None, Box::new(write))
    }
}

/// A variable for the old row, and the new row in terms of it, if that reads no other part of the array.
/// Such a row is changed where it lies, so that an update within an update costs one element.
fn from_own_part(array: &Term, value: &Term, position: &[Term]) -> Option<(Var, Term)> {
    let root = root(array).filter(|root| value.ty().holds_array() && value.mentions(root))?;
    let old = position.iter().fold(array.clone(), |array, at| Term::prim(Prim::Index, [array, at.clone()]));
    let part = Var::fresh("row", old.ty().clone());
    let step = value.replace_all(&old, &part.term());
    (!step.mentions(root)).then_some((part, step))
}

/// The variable that the term is, or is a part of.
fn root(term: &Term) -> Option<&Symbol> {
    match term.as_prim() {
        Some((Prim::Fst | Prim::Snd | Prim::Index, [whole, ..])) if !term.is_unspecified() => root(whole),
        _ => term.as_var(),
    }
}

/// A pair of arrays with a name for the new element of an `update` in its second half, which may read the
/// old array that the first half updates in place.
pub(super) fn with_updates_first(pair: &Term) -> Option<Term> {
    fn name_value(term: &Term) -> Option<(Var, Term, Term)> {
        let (prim, mut args) = term.as_prim().map(|(prim, args)| (prim.clone(), args.to_vec()))?;
        let (at, (var, value, part)) = match prim {
            Prim::Update if args[1].as_var().is_none() && !args[1].ty().holds_array() => {
                let var = Var::fresh("element", args[1].ty().clone());
                (1, (var.clone(), args[1].clone(), var.term()))
            }
            Prim::Update => (0, name_value(&args[0])?),
            Prim::Pair => (0..2).find_map(|at| Some((at, name_value(&args[at])?)))?,
            _ => return None,
        };
        args[at] = part;
        Some((var, value, Term::prim(prim, args)))
    }
    let (_, [first, second]) = pair.as_prim()? else { return None };
    let (var, value, second) = first.ty().holds_array().then(|| name_value(second))??;
    Some(Term::let_in(&var, value, Term::prim(Prim::Pair, [first.clone(), second])))
}
