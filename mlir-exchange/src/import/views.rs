//! The operations that give another way to index the same elements.

use rise::{Nat, Relation};

use super::Result;
use super::importer::Importer;
use super::operands::{mixed, segments};
use super::value::{Value, View, flatten, product, unflatten};
use crate::ir::{self, Op, Operation, Ssa};

impl<'m> Importer<'m> {
    pub fn view(&mut self, op: Op<'m>, name: &str, operands: &[Value]) -> Result<View> {
        let Some((Value::Array(source), rest)) = operands.split_first() else {
            return Err(self.unsupported(op));
        };
        let groups = || {
            op.list("reassociation").into_iter().map(|group| {
                let axes = ir::integers(group);
                axes[0] as usize..axes[0] as usize + axes.len()
            })
        };
        Ok(match name {
            "cast" | "memory_space_cast" | "assume_alignment" => {
                let declared = self.shape_of(op, op.outputs()[0])?.0.unwrap_or_default();
                for (length, declared) in source.shape.iter().zip(declared) {
                    self.require(op, length, Relation::Equal, &declared.map_or(length.clone(), Nat::from))?;
                }
                source.clone()
            }
            "extract_slice" | "subview" => {
                let [_, offsets, sizes, strides] = segments(op, operands);
                self.window(op, source, [offsets, sizes, strides], op.outputs()[0])?
            }
            "collapse_shape" => {
                let shape = groups().map(|axes| product(&source.shape[axes])).collect();
                source.reindexed(shape, |indices| {
                    let parts = indices
                        .iter()
                        .zip(groups())
                        .flat_map(|(index, axes)| unflatten(index, &source.shape[axes]));
                    parts.chain(std::iter::repeat(0.into())).take(source.shape.len()).collect()
                })
            }
            "expand_shape" => {
                let shape = self.sizes(op, "static_output_shape", rest)?;
                for (axes, length) in groups().zip(&source.shape) {
                    self.require(op, &product(&shape[axes]), Relation::Equal, length)?;
                }
                source.reindexed(shape.clone(), |indices| {
                    groups().map(|axes| flatten(&indices[axes.clone()], &shape[axes])).collect()
                })
            }
            "reshape" => {
                let lengths = self.listed(op, rest[0].view())?;
                let shape = self.result_shape(op, &lengths)?;
                self.require(op, &product(&shape), Relation::Equal, &product(&source.shape))?;
                source.reindexed(shape.clone(), |indices| unflatten(&flatten(indices, &shape), &source.shape))
            }
            "transpose" => {
                let map = op.map("permutation");
                let axes: Vec<usize> = (0..map.result_count())
                    .filter_map(|at| Some(map.result(at).ok()?.dim_position()))
                    .collect();
                source.reindexed(axes.iter().map(|axis| source.shape[*axis].clone()).collect(), |indices| {
                    let mut own = indices.to_vec();
                    axes.iter().zip(indices).for_each(|(axis, index)| own[*axis] = index.clone());
                    own
                })
            }
            // Its offset counts from the start of the allocation, whatever part of that the operand shows.
            "reinterpret_cast" => {
                let [_, offset, sizes, strides] = segments(op, operands);
                let whole = self.corners.get(&source.cell.symbol).cloned();
                let whole = whole.unwrap_or_else(|| View::of(&source.cell));
                let offset =
                    self.index(op, &mixed(op, "static_offsets", offset)[0], &product(&whole.shape))?;
                let strides = self.sizes(op, "static_strides", strides)?;
                whole.reindexed(self.sizes(op, "static_sizes", sizes)?, |indices| {
                    unflatten(
                        &indices
                            .iter()
                            .zip(&strides)
                            .fold(offset, |flat, (index, stride)| flat + index * stride),
                        &whole.shape,
                    )
                })
            }
            _ => return Err(self.unsupported(op)),
        })
    }

    /// The part of `source` that offsets, sizes and strides select, without the axes that the type of `like` drops.
    pub fn window(
        &mut self,
        op: Op<'m>,
        source: &View,
        [offsets, sizes, strides]: [&[Value]; 3],
        like: Ssa<'m>,
    ) -> Result<View> {
        let (sizes, strides) =
            (self.sizes(op, "static_sizes", sizes)?, self.sizes(op, "static_strides", strides)?);
        let mut starts = Vec::new();
        for (axis, offset) in mixed(op, "static_offsets", offsets).iter().enumerate() {
            let span = (&sizes[axis] - 1) * &strides[axis];
            let start = self.index(op, offset, &(&source.shape[axis] - &span))?;
            if offset.as_index().is_some() && !sizes[axis].is(0) {
                self.require_in_range(op, &(&start + span), &source.shape[axis])?;
            }
            starts.push(start);
        }
        let declared = self.shape_of(op, like)?.0.unwrap_or_default();
        let mut kept = Vec::new();
        for (axis, size) in op.integers("static_sizes").into_iter().enumerate() {
            let is_wanted = declared.get(kept.len()).is_some_and(|length| *length == Some(1));
            kept.extend((size != 1 || is_wanted).then_some(axis));
        }
        Ok(source.reindexed(kept.iter().map(|axis| sizes[*axis].clone()).collect(), |indices| {
            kept.iter()
                .zip(indices)
                .for_each(|(axis, index)| starts[*axis] = &starts[*axis] + index * &strides[*axis]);
            starts
        }))
    }

    fn sizes(&self, op: Op<'m>, name: &str, dynamic: &[Value]) -> Result<Vec<Nat>> {
        mixed(op, name, dynamic).iter().map(|size| self.size(op, size)).collect()
    }

    /// The dynamic lengths of the result, whose shape is the second operand.
    fn listed(&mut self, op: Op<'m>, lengths: &View) -> Result<Vec<Value>> {
        let maker = ir::maker(op.inputs()[1]).filter(|maker| maker.kind() == "tensor.from_elements");
        let shape = self.shape_of(op, op.outputs()[0])?.0.unwrap_or_default();
        let length = |axis: usize| match maker {
            Some(maker) => self.value(maker, maker.inputs()[axis]),
            None => self.load(op, lengths, &[Value::index(axis as i64)]),
        };
        (0..shape.len()).filter(|axis| shape[*axis].is_none()).map(length).collect()
    }
}
