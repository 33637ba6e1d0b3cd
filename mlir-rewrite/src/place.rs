//! A module with a place in it: the tree that the combinators walk.
//!
//! A rewrite reaches beyond its operation, to the users of its results and to what it leaves unused. So a
//! child is not rebuilt and put back: it holds the whole module, which passes from one child to the next.

use std::iter::successors;

use strategies::elevate::Tree;

use crate::ir::{BlockId, Ir, OpId};

#[derive(Clone)]
pub struct Place<'c> {
    pub ir: Ir<'c>,
    pub focus: Focus,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Focus {
    Op(OpId),
    Region(OpId, usize),
    Block(BlockId),
    /// A rule erased the operation, or replaced it by a block's argument.
    Nothing,
}

/// How a traversal goes through children.
#[derive(Default)]
pub struct Walk {
    pub backwards: bool,
    /// The child to start at, then the child of that, and so on.
    pub resume: Vec<OpId>,
}

impl<'c> Place<'c> {
    pub fn root(ir: Ir<'c>) -> Self {
        Self { ir, focus: Focus::Op(Ir::ROOT) }
    }

    pub fn at(ir: Ir<'c>, op: Option<OpId>) -> Self {
        Self { ir, focus: op.map_or(Focus::Nothing, Focus::Op) }
    }

    #[must_use]
    pub fn moved(&self, focus: Focus) -> Self {
        Self { ir: self.ir.clone(), focus }
    }

    /// The operation in focus.
    pub fn op(&self) -> Option<OpId> {
        if let Focus::Op(op) = self.focus { Some(op).filter(|op| self.ir.is_live(*op)) } else { None }
    }

    /// The operation in focus, or the one that has the region or block in focus.
    pub fn owner(&self) -> Option<OpId> {
        match self.focus {
            Focus::Op(op) | Focus::Region(op, _) => Some(op),
            Focus::Block(block) => Some(self.ir.block(block).parent),
            Focus::Nothing => None,
        }
        .filter(|op| self.ir.is_live(*op))
    }

    pub fn blocks(&self) -> Vec<BlockId> {
        match (self.focus, self.owner()) {
            (Focus::Op(op), Some(_)) => self.ir.blocks_of(op).collect(),
            (Focus::Region(op, region), Some(_)) => self.ir.op(op).regions[region].clone(),
            (Focus::Block(block), Some(_)) => vec![block],
            _ => Vec::new(),
        }
    }

    /// The operations directly inside.
    pub fn children(&self, walk: &Walk) -> impl Iterator<Item = OpId> {
        let (ir, backwards, mut blocks) = (&self.ir, walk.backwards, self.blocks());
        if backwards {
            blocks.reverse();
        }
        let resumed =
            walk.resume.first().filter(|op| ir.is_live(**op)).and_then(|op| {
                Some((blocks.iter().position(|block| Some(*block) == ir.block_of(*op))?, *op))
            });
        let (skipped, mut start) = resumed.map_or((0, None), |(skipped, op)| (skipped, Some(op)));
        blocks.into_iter().skip(skipped).flat_map(move |block| {
            let end = if backwards { ir.block(block).last } else { ir.block(block).first };
            successors(
                start.take().or(end),
                move |op| if backwards { ir.previous(*op) } else { ir.next(*op) },
            )
        })
    }
}

impl Tree for Place<'_> {
    type Context = Walk;

    fn map_children<E>(
        &self,
        walk: &Walk,
        mut child: impl FnMut(&Self, &Walk) -> Result<Self, E>,
    ) -> Result<Self, E> {
        let new = self.replace_children(usize::MAX, walk, |place, walk| child(place, walk).map(Some))?;
        Ok(new.unwrap_or_else(|| self.clone()))
    }

    /// The children are those from before the first rewrite, without any that have been erased since.
    fn replace_children<E>(
        &self,
        limit: usize,
        walk: &Walk,
        mut child: impl FnMut(&Self, &Walk) -> Result<Option<Self>, E>,
    ) -> Result<Option<Self>, E> {
        let (mut current, mut replaced) = (self.clone(), 0);
        for op in self.children(walk) {
            if replaced == limit {
                break;
            }
            current.focus = Focus::Op(op);
            let resume = walk.resume.strip_prefix(&[op]).unwrap_or_default().to_vec();
            if current.ir.is_live(op)
                && let Some(new) = child(&current, &Walk { backwards: walk.backwards, resume })?
            {
                (current, replaced) = (new, replaced + 1);
            }
        }
        Ok((replaced > 0).then_some(Self { ir: current.ir, focus: self.focus }))
    }
}

/// Where a search from the top can go on after a rewrite at `old`, which gave `new`: at what now stands there.
pub fn resumption(old: &Place, new: &Ir, top: Option<OpId>) -> Vec<OpId> {
    let Some((op, block)) = old.op().and_then(|op| Some((op, old.ir.block_of(op)?))) else {
        return Vec::new();
    };
    if Some(op) == top {
        return Vec::new();
    }
    let before = successors(old.ir.previous(op), |op| old.ir.previous(*op)).find(|op| new.is_live(*op));
    let start = before.map_or(new.block(block).first, |before| new.next(before).or(Some(before)));
    let mut path: Vec<OpId> =
        start.into_iter().chain(old.ir.ancestors(op).take_while(|op| Some(*op) != top)).collect();
    path.reverse();
    path
}
