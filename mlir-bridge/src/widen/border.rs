//! Comparisons and clamps that are linear in the lane, and so are decided by the first or the last lane.

use dpia::flat::{Stmt, Use, visit_uses};
use rise::ScalarType::I32;
use rise::{Atom, Nat, NatOp, Summand};

use crate::builder::{Compare, Value};
use crate::scope::Scope;

/// Slopes up to this, times any lane, fit in 32 bits with room to spare.
const MAX_REACH: i64 = 1 << 30;

/// `start + slope * lane`, where `start` is the same in all lanes.
#[derive(Clone)]
pub struct Line {
    pub start: Nat,
    pub slope: i64,
}

/// An offset in which the lane occurs once, under one or more of `min` and `max`. Over the lanes it is
/// first constant, then follows a line, and then is constant again.
pub struct Clamped {
    /// The offset in a lane where no clamp has an effect.
    pub free: Nat,
    /// Those are the lanes in which none of these is negative.
    pub margins: Vec<Line>,
}

impl Scope<'_, '_> {
    /// Whether `value >= 0` in each lane, if there is a cheaper way than to compute it.
    pub fn lane_test(&self, value: &Nat) -> Option<Value> {
        self.lanes.as_ref()?;
        Some(self.line_test(&self.line(&self.expand_aliases(value))?))
    }

    /// What has to be at least zero for the comparisons in `body` to hold and its clamps to be idle, in
    /// all lanes. It leaves out what cannot be tested ahead of `body`.
    pub(super) fn interior_tests(&self, body: &[Stmt]) -> Vec<Nat> {
        let is_bound = |value: &Nat| value.vars().iter().all(|name| self.variables.contains_key(name));
        let mut lines = Vec::new();
        visit_uses(body, &mut |used| match used {
            Use::Test(value) if is_bound(value) => lines.extend(self.line(value)),
            Use::Access(_, offset) => {
                // Only the clamps need to be bound: the rest may follow a loop inside this one.
                let mentions_lane = |atom: &&Atom| atom.mentions(&self.lanes().index);
                let atoms =
                    offset.summands().iter().flat_map(|summand| &summand.factors).filter(mentions_lane);
                let clamps = atoms.map(|atom| Nat::from(atom.clone())).filter(is_bound);
                lines.extend(clamps.filter_map(|clamp| self.clamped(&clamp)).flat_map(|found| found.margins));
            }
            _ => {}
        });
        // A test of a constant is either needless or would make the interior unreachable.
        lines.retain(|line| line.start.as_constant().is_none());
        self.open_tests(&lines)
    }

    /// Whether straight-line code has accesses that no instruction can mask or clamp. LLVM would branch on each lane
    /// of each, so a loop over the lanes is as fast and far shorter.
    pub(super) fn masks_poorly(&self, body: &[Stmt]) -> bool {
        let (index, mut is_poor) = (&self.lanes().index, false);
        visit_uses(body, &mut |used| {
            if let Use::Access(buffer, offset) = used {
                let moving = offset
                    .summands()
                    .iter()
                    .filter(|part| part.factors.iter().any(|atom| atom.mentions(index)));
                let is_narrow =
                    self.unit.kernel.buffers[buffer].element.bytes() < 4 && !self.unit.features.avx512;
                let is_clamped = |part: &Summand| {
                    part.factors.iter().any(|atom| matches!(atom, Atom::Binary(NatOp::Min | NatOp::Max, ..)))
                };
                is_poor |= moving
                    .into_iter()
                    .any(|part| is_narrow || (is_clamped(part) && part.coefficient.abs() > 1));
            }
        });
        is_poor && !has_loop(body)
    }

    /// The least value over the lanes of each line, less those that are already known not to be negative.
    pub(super) fn open_tests(&self, lines: &[Line]) -> Vec<Nat> {
        let mut tests: Vec<Nat> = Vec::new();
        for least in lines.iter().map(|line| self.least(line)) {
            if !self.is_known(&least) && !tests.iter().any(|test| implies(test, &least)) {
                tests.retain(|test| !implies(&least, test));
                tests.push(least);
            }
        }
        tests
    }

    pub(super) fn pass_all(&self, tests: &[Nat]) -> Value {
        self.b.all(tests.iter().map(|test| self.b.test(self.nat(test), Compare::Ge, 0)))
    }

    pub(super) fn line_test(&self, line: &Line) -> Value {
        let (b, count) = (self.b, self.lanes().count as i64);
        if self.is_known(&self.least(line)) {
            return b.constant(true.into());
        }
        // A start that is further from zero than any lane can reach decides all lanes alike.
        let reach = line.slope.abs() * count;
        let start =
            b.immediate("arith.maxsi", b.immediate("arith.minsi", self.nat(&line.start), reach), -reach);
        let steps = b.vector(I32, (0..count).map(|lane| -line.slope * lane));
        b.compare(b.convert("arith.trunci", start, I32), Compare::Ge, steps)
    }

    pub(super) fn clamped(&self, offset: &Nat) -> Option<Clamped> {
        let mut margins = Vec::new();
        let free = self.unclamp(offset, &mut margins)?;
        (!margins.is_empty()).then_some(Clamped { free, margins })
    }

    fn unclamp(&self, value: &Nat, margins: &mut Vec<Line>) -> Option<Nat> {
        let (fixed, varying) = self.separate(value);
        let [summand] = varying.summands() else { return None };
        let (op, left, right) = match summand.factors.as_slice() {
            [Atom::Var(name)] if *name == self.lanes().index => return Some(value.clone()),
            [Atom::Binary(op @ (NatOp::Min | NatOp::Max), left, right)] => (*op, left, right),
            _ => return None,
        };
        let (inner, limit) = if self.varies(left) { (left, right) } else { (right, left) };
        if self.varies(limit) {
            return None;
        }
        let inner = self.unclamp(inner, margins)?;
        margins.push(self.line(&if op == NatOp::Min { limit - &inner } else { &inner - limit })?);
        Some(fixed + inner * i64::try_from(summand.coefficient).ok()?)
    }

    fn line(&self, value: &Nat) -> Option<Line> {
        let lanes = self.lanes();
        let (slope, start) = value.linear_in(&lanes.index)?;
        let limit = MAX_REACH / lanes.count as i64;
        let slope = slope.as_constant().filter(|slope| *slope != 0 && (-limit..limit).contains(slope))?;
        (!self.varies(&start)).then_some(Line { start, slope })
    }

    fn least(&self, line: &Line) -> Nat {
        &line.start + line.slope.min(0) * (self.lanes().count as i64 - 1)
    }

    fn is_known(&self, value: &Nat) -> bool {
        self.lanes().tested.iter().any(|test| implies(test, value)) || self.facts.proves_nonnegative(value)
    }
}

/// Whether `weaker` is plainly at least zero if `stronger` is.
fn implies(stronger: &Nat, weaker: &Nat) -> bool {
    (weaker - stronger).as_constant() >= Some(0)
}

fn has_loop(statements: &[Stmt]) -> bool {
    statements.iter().any(|statement| match statement {
        Stmt::For { .. } | Stmt::While { .. } => true,
        Stmt::If { then, otherwise, .. } => has_loop(then) || has_loop(otherwise),
        Stmt::Local { body, .. } => has_loop(body),
        _ => false,
    })
}
