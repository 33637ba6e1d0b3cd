//! MLIR's dialect conversion as a strategy.
//!
//! Each operation, in the order of the text, is made legal by the first pattern whose own new operations can be
//! made legal in turn. To take a pattern back is to keep the earlier version of the module.

use strategies::elevate::Stop;

use super::{Outcome, Runner, Why, fails, wrong};
use crate::conversion::{CAST, Types, undone};
use crate::ir::{Change, Ir, OpId};
use crate::names::dialect;
use crate::place::Place;
use crate::plan::{Conversion, Legality, Plan};

impl<'a, 'c> Runner<'a, 'c> {
    /// Converts `scope` and what is inside it. The module itself is always legal.
    pub(super) fn convert(
        &mut self,
        conversion: &'a Conversion<'c>,
        ir: &Ir<'c>,
        scope: OpId,
    ) -> Outcome<'a, 'c> {
        let outer = self.types.replace(&conversion.types);
        let outcome = self.convert_each(conversion, ir, scope);
        self.types = outer;
        conversion.types.check().map_err(wrong)?;
        let mut new = outcome?;
        let casts: Vec<OpId> = created(&new.ir, ir).filter(|op| new.ir.name(*op) == CAST).collect();
        for cast in &casts {
            let op = new.ir.op(*cast);
            if let Some(values) = undone(&new.ir, &op.operands, &new.ir.types(&op.results)) {
                new.ir.replace(*cast, &values);
            }
        }
        self.effects.sweep(&mut new.ir, ir);
        match casts.into_iter().find(|cast| conversion.is_full && new.ir.is_live(*cast)) {
            Some(cast) => Err(Stop::Fail(self.unconverted(&conversion.types, &new.ir, cast))),
            None => Ok(new),
        }
    }

    pub(super) fn retype(&mut self, plan: &'a Plan<'c>, ir: &Ir<'c>, op: OpId) -> Outcome<'a, 'c> {
        let (types, mut new) = (self.types(plan)?, ir.clone());
        if op == Ir::ROOT || types.are_legal(ir, op) {
            return Err(fails(plan, "the types are legal already"));
        }
        let refused = |why| Stop::Fail(Why::Told(self.source.error(ir.op(op).header.location(), why)));
        let op = types.retype(&mut new, op).map_err(refused)?;
        Ok(Place::at(new, Some(op)))
    }

    fn convert_each(&mut self, conversion: &'a Conversion<'c>, ir: &Ir<'c>, scope: OpId) -> Outcome<'a, 'c> {
        let mut current = Place::at(ir.clone(), Some(scope));
        for op in ir.pre_order(scope).into_iter().filter(|op| *op != Ir::ROOT) {
            let place = Place::at(current.ir.clone(), Some(op));
            match self.legalise(conversion, &place, &mut Vec::new()) {
                Ok(new) if op == scope => current = new,
                Ok(new) => current.ir = new.ir,
                Err(Stop::Fail(_)) if !conversion.is_full && self.is_legal(conversion, &place)?.is_none() => {
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(current)
    }

    /// The patterns that are `under_way` made this operation, and are not tried on it, so that this ends.
    fn legalise(
        &mut self,
        conversion: &'a Conversion<'c>,
        place: &Place<'c>,
        under_way: &mut Vec<usize>,
    ) -> Outcome<'a, 'c> {
        let Some(op) = place.op() else { return Ok(place.clone()) };
        if self.is_legal(conversion, place)? == Some(true) {
            return Ok(place.clone());
        }
        let mut cause = None;
        for (position, pattern) in conversion.patterns.iter().enumerate() {
            if under_way.contains(&position) {
                continue;
            }
            let mark = self.mark();
            under_way.push(position);
            let outcome = self.run(pattern, place).and_then(|mut new| {
                if new.ir.is_live(op) && self.is_legal(conversion, &new.moved(place.focus))? != Some(true) {
                    return Err(fails(pattern, "the operation is still there"));
                }
                for made in created(&new.ir, &place.ir).collect::<Vec<_>>() {
                    let legal =
                        self.legalise(conversion, &Place::at(new.ir.clone(), Some(made)), under_way)?;
                    new = if new.op() == Some(made) { legal } else { legal.moved(new.focus) };
                }
                Ok(new)
            });
            under_way.pop();
            match outcome {
                Err(Stop::Fail(why)) => cause = why.is_near().then(|| why.into()).or(cause),
                outcome => return outcome,
            }
            self.rewind(mark);
        }
        let header = &place.ir.op(op).header;
        Err(Stop::Fail(Why::Illegal { name: header.name(), op: header.location(), cause }))
    }

    /// `None` if the target does not mention it.
    fn is_legal(
        &mut self,
        conversion: &'a Conversion<'c>,
        place: &Place<'c>,
    ) -> Outcome<'a, 'c, Option<bool>> {
        let name = place.op().map_or(CAST, |op| place.ir.name(op));
        let entry = |name| conversion.target.iter().rfind(|(names, _)| names.has_exactly(name));
        Ok(match entry(name).or_else(|| entry(dialect(name))) {
            _ if name == CAST => Some(true),
            Some((_, Legality::Legal)) => Some(true),
            Some((_, Legality::Illegal)) => Some(false),
            Some((_, Legality::If(test))) => Some(self.test(test, place)?),
            None => None,
        })
    }

    /// Blames the operation that a remaining cast is there for: the one that makes or takes the old type.
    fn unconverted(&self, types: &Types<'c>, ir: &Ir<'c>, cast: OpId) -> Why<'a, 'c> {
        let op = ir.op(cast);
        let has_argument =
            |outer: &OpId, value| ir.blocks_of(*outer).any(|block| ir.arguments(block).contains(value));
        let guilty = match &op.operands[..] {
            [old] if types.one(ir.ty(*old)) != [ir.ty(*old)] => {
                ir.definer(*old).or_else(|| ir.ancestors(cast).find(|outer| has_argument(outer, old)))
            }
            _ => op.results.iter().flat_map(|result| ir.users(*result)).next(),
        };
        let header = &ir.op(guilty.unwrap_or(cast)).header;
        let list = |values| ir.types(values).iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        let (name, from, to) = (header.name(), list(&op.operands), list(&op.results));
        let message = format!("the conversion failed: `{name}` would need a cast from ({from}) to ({to})");
        let help = "what is legal whatever its types is not converted: use `legalIf(NAME, hasLegalTypes)`";
        Why::Told(self.source.error(header.location(), message).help(help))
    }
}

/// The operations that are new since `earlier` and still there.
fn created<'i, 'c>(ir: &'i Ir<'c>, earlier: &'i Ir<'c>) -> impl Iterator<Item = OpId> {
    ir.changes_since(earlier)
        .filter(|(op, change)| *change == Change::Created && ir.is_live(*op))
        .map(|(op, _)| op)
}
