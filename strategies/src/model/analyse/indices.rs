//! How loads and stores move with the loops. Indices are sampled, so any expression has a slope.

use rise::{Atom, Nat, NatOp, Prim, Symbol, Term, Type, Var};

use super::{Analyser, Place, Value};
use crate::model::profile::{Access, Block, Loops};

/// How many iterations of a loop are tried against a guard.
const GUARD_SAMPLES: i64 = 16;

impl Analyser<'_> {
    /// The value of a term that selects scalars from an array variable.
    pub(super) fn read(&mut self, term: &Term, block: &mut Block) -> Option<Value> {
        let (mut base, mut indices, mut fields) = (term, Vec::new(), Vec::new());
        loop {
            base = match base.as_prim() {
                Some((Prim::Index, [array, index])) => {
                    indices.insert(0, index.as_nat()?.clone());
                    array
                }
                Some((prim @ (Prim::Fst | Prim::Snd), [pair])) => {
                    fields.insert(0, usize::from(*prim == Prim::Snd));
                    pair
                }
                _ => break,
            };
        }
        let symbol = base.as_var().filter(|_| !indices.is_empty() && !term.ty().holds_array())?;
        let root = Var { symbol: symbol.clone(), ty: base.ty().clone() };
        if !term.is_unspecified() {
            self.access(&root, fields, term.ty(), &indices, false, block);
        }
        let varies = indices.iter().fold(Loops::default(), |by, index| by | self.varies(index));
        let declared_in = self.declared.get(symbol).map_or(0, |root| root.depth);
        Some(Value { varies: varies | Loops::first(declared_in), ..Value::default() })
    }

    pub(super) fn write(&mut self, place: &Place, ty: &Type, block: &mut Block) {
        self.access(&place.root, place.fields.clone(), ty, &(place.locate)(Vec::new()), true, block);
    }

    fn access(
        &mut self,
        root: &Var,
        fields: Vec<usize>,
        ty: &Type,
        at: &[Nat],
        writes: bool,
        block: &mut Block,
    ) {
        if let Some((first, second)) = ty.as_tuple() {
            for (which, part) in [first, second].into_iter().enumerate() {
                self.access(root, [fields.as_slice(), &[which]].concat(), part, at, writes, block);
            }
            return;
        }
        let array = self.array(root, &fields);
        if at.len() != self.profile.arrays[array].shape.len() {
            return;
        }
        let slopes: Vec<Vec<f64>> = at
            .iter()
            .map(|index| (0..self.path.len()).map(|depth| self.slope(index, depth)).collect())
            .collect();
        let irregular: Vec<Loops> = at.iter().map(|index| self.irregular(index)).collect();
        let offset: Vec<i64> = at.iter().map(|index| self.sample(index, None).unwrap_or(0)).collect();
        let is_alike = |other: &&mut Access| {
            (other.array, other.writes) == (array, writes)
                && other.slopes == slopes
                && other.irregular == irregular
        };
        if let Some(alike) = block.work.accesses.iter_mut().find(is_alike) {
            if alike.offsets.contains(&offset) {
                alike.repeats = true;
            } else {
                for (dim, spread) in alike.spreads.iter_mut().enumerate() {
                    let gaps = alike.offsets.iter().map(|other| other[dim].abs_diff(offset[dim]) as f64);
                    *spread = gaps.fold(*spread, f64::max);
                }
                alike.offsets.push(offset);
            }
            return;
        }
        let varies = at.iter().fold(Loops::default(), |by, index| by | self.varies(index));
        let (spreads, warm) = (vec![0.0; at.len()], if writes { 0 } else { self.warmth(array) });
        block.work.accesses.push(Access {
            array,
            writes,
            slopes,
            offsets: vec![offset],
            repeats: false,
            spreads,
            varies,
            irregular,
            warm,
        });
    }

    /// How many loops are around both this read and the one before, if that was in an earlier inner loop.
    fn warmth(&mut self, array: usize) -> usize {
        let here: Vec<usize> = self.path.iter().map(|level| level.serial).collect();
        let before = self.last_read.insert(array, here.clone()).unwrap_or_default();
        let shared = here.iter().zip(&before).take_while(|(a, b)| a == b).count();
        if shared < here.len().min(before.len()) { shared } else { 0 }
    }

    pub(super) fn varies(&self, index: &Nat) -> Loops {
        index.vars().iter().fold(Loops::default(), |by, symbol| {
            let own = self.path.iter().position(|level| level.index == *symbol).map(Loops::only);
            by | own.or_else(|| self.values.get(symbol).map(|value| value.varies)).unwrap_or_default()
        })
    }

    /// The loops on which the index depends through data, or through a product of two of them.
    fn irregular(&self, index: &Nat) -> Loops {
        let data =
            index.vars().into_iter().filter_map(|symbol| self.values.get(&symbol).map(|value| value.varies));
        let products = index.summands().iter().filter_map(|summand| {
            let each = summand.factors.iter().map(|atom| self.varies(&atom.clone().into()));
            let moving: Vec<Loops> = each.filter(|loops| !loops.is_empty()).collect();
            (moving.len() > 1).then_some(moving)
        });
        data.chain(products.flatten()).fold(Loops::default(), |all, loops| all | loops)
    }

    /// The mean step of an index over the middle of a loop. A remainder has the step between its wraps.
    pub(super) fn slope(&self, index: &Nat, depth: usize) -> f64 {
        let level = &self.path[depth];
        if !index.mentions(&level.index) {
            return 0.0;
        }
        let mut wraps = false;
        index.for_each_atom(&mut |atom| {
            wraps |= matches!(atom, Atom::Binary(NatOp::Mod, ..)) && atom.mentions(&level.index);
        });
        let from = if wraps { 0 } else { level.extent / 4 };
        let by = if wraps { 1 } else { 1 << (level.extent / 2).max(1).ilog2() };
        let [a, b] = [from, from + by].map(|at| self.sample(index, Some((&level.index, at))).unwrap_or(0));
        (b as f64 - a as f64) / by as f64
    }

    /// The share of the innermost loop's iterations in which a guard holds, unless that depends on data.
    pub(super) fn share_that_holds(&self, guard: &[Nat]) -> Option<f64> {
        let level = self.path.last()?;
        if guard.iter().flat_map(Nat::vars).any(|symbol| self.values.contains_key(&symbol)) {
            return None;
        }
        let holds = |part: &i64| {
            let at =
                level.extent / GUARD_SAMPLES * part + level.extent % GUARD_SAMPLES * part / GUARD_SAMPLES;
            guard.iter().all(|value| self.sample(value, Some((&level.index, at))) >= Some(0))
        };
        Some((0..GUARD_SAMPLES).filter(holds).count().max(1) as f64 / GUARD_SAMPLES as f64)
    }

    /// The index at the sampled iteration, with one loop `moved`. What depends on data counts as zero.
    fn sample(&self, index: &Nat, moved: Option<(&Symbol, i64)>) -> Option<i64> {
        index.evaluate(&|symbol| {
            Some(match (moved, self.point.get(symbol)) {
                (Some((own, at)), _) if own == symbol => at,
                (_, Some(at)) => *at,
                _ if self.context.is_size(symbol) => self.context.estimate(&Nat::var(symbol)) as i64,
                _ => 0,
            })
        })
    }
}
