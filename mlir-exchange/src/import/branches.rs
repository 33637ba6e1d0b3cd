//! The way through a region's blocks, each branch of which is followed to the end.

use melior::ir::operation::OperationLike;
use melior::ir::{TypeLike, ValueLike};
use rise::Term;

use super::Result;
use super::importer::Importer;
use super::operands::segments;
use super::value::Value;
use crate::ir::{self, Block, Op, Operation, Ssa};

const MAX_BRANCHES: usize = 64;
/// Each branch that is followed may double the code after it.
const MAX_BLOCKS: usize = 12;

/// The operations that end a region, whose results their operands are.
const YIELDS: [&str; 11] = [
    "func.return",
    "affine.yield",
    "linalg.yield",
    "memref.alloca_scope.return",
    "scf.condition",
    "scf.reduce.return",
    "scf.yield",
    "tensor.yield",
    "tt.reduce.return",
    "tt.return",
    "tt.scan.return",
];

impl<'m> Importer<'m> {
    /// Imports the operations up to the end of their region, and gives what that yields.
    pub fn follow(&mut self, ops: &[Op<'m>], path: &[Block<'m>]) -> Result<Vec<Value>> {
        let (last, others) = ops.split_last().expect("the verifier asks for a terminator");
        for (at, op) in others.iter().enumerate() {
            let picks = |test: &Ssa<'m>| ir::uses(*test).any(|(user, _)| picks_written_memref(user));
            let test = chosen_by(*op)
                .filter(picks)
                .map(|test| self.value(*op, test).map(|value| (test, value)))
                .transpose()?;
            let Some((test, value)) = test.filter(|(_, value)| value.term().as_literal().is_none()) else {
                self.define(*op)?;
                continue;
            };
            // A copy would not do for the memref, so all that follows is read once for each choice.
            let results = self.choose(*op, &value.term(), &mut |importer, holds| {
                importer.set(test, Value::Scalar(Term::literal(holds)));
                importer.follow(&ops[at..], path)
            });
            self.set(test, value);
            return results;
        }
        self.leave(*last, path)
    }

    /// Follows a block's last operation to the end of its region, and gives what that yields. Both ways of a branch
    /// are followed to the end, so `path`, the blocks so far, must not come again.
    fn leave(&mut self, last: Op<'m>, path: &[Block<'m>]) -> Result<Vec<Value>> {
        let operands = self.operands(last)?;
        let follow = |importer: &mut Self, which: usize, arguments: &[Value]| {
            let block = ir::successor(last, which);
            if path.contains(&block) || path.len() > MAX_BRANCHES {
                let message = format!("a loop or a long chain of `{}` is not supported here", last.kind());
                return Err(importer.error(last, message));
            }
            let ops = importer.enter(block, arguments.to_vec());
            importer.follow(&ops, &[path, &[block]].concat())
        };
        match &*last.kind() {
            "cf.br" => follow(self, 0, &operands),
            "cf.cond_br" => {
                let [condition, then, otherwise] = segments(last, &operands);
                self.choose(last, &condition[0].term(), &mut |importer, holds| {
                    follow(importer, usize::from(!holds), if holds { then } else { otherwise })
                })
            }
            kind if YIELDS.contains(&kind) => Ok(operands),
            _ => Err(self.unsupported(last)),
        }
    }
}

/// Whether there is a region inside whose branches are better made `scf` than followed.
pub(super) fn has_tangled_branches(op: Op) -> bool {
    ir::regions(op).any(|blocks| {
        let is_tangled = |(at, block): (usize, &Block)| {
            ir::operations(*block).any(|op| {
                let goes_back = |which| blocks[..=at].contains(&ir::successor(op, which));
                op.kind() == "cf.switch"
                    || (0..op.successor_count()).any(goes_back)
                    || has_tangled_branches(op)
            })
        };
        blocks.len() > MAX_BLOCKS || blocks.iter().enumerate().any(is_tangled)
    })
}

/// The condition, if the operation is a choice that gives a memref.
fn chosen_by(op: Op<'_>) -> Option<Ssa<'_>> {
    let is_choice = matches!(&*op.kind(), "arith.select" | "scf.if");
    (is_choice && op.outputs().iter().any(|output| output.r#type().is_mem_ref())).then(|| op.inputs()[0])
}

fn picks_written_memref(op: Op) -> bool {
    chosen_by(op).is_some() && op.outputs().into_iter().any(may_be_written)
}

fn may_be_written(value: Ssa) -> bool {
    value.r#type().is_mem_ref()
        && ir::uses(value).any(|(user, at)| match &*user.kind() {
            "memref.copy" => at == 1,
            "memref.store" | "affine.store" | "memref.atomic_rmw" | "func.call" => true,
            "linalg.generic" => at as i64 >= user.integers("operandSegmentSizes")[0],
            kind => kind.starts_with("linalg.") || user.outputs().into_iter().any(may_be_written),
        })
}
