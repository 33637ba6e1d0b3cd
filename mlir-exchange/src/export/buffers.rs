//! Between the tensors and memrefs of a function and the flat buffers of a kernel.

use rise::{Leaf, Nat, ScalarType, Symbol};

use super::Exporter;
use crate::text::{list, signless};

/// A value of the function, and what the program knows of it.
#[derive(Clone)]
pub(super) struct Operand {
    pub name: String,
    pub ty: String,
    pub leaf: Leaf,
}

/// The flat memory that stands for an operand during the call.
pub(super) struct Buffer {
    pub name: String,
    pub ty: String,
    /// The allocation behind it, if it is a copy.
    pub copy: Option<Operand>,
}

impl Exporter {
    /// A value of type `index` as an index expression.
    fn named(&mut self, value: String) -> Nat {
        let symbol = Symbol::fresh("value");
        self.indices.insert(symbol.clone(), value);
        Nat::var(&symbol)
    }

    /// The lengths that the operand has at run time.
    pub(super) fn measure(&mut self, Operand { name, ty, .. }: &Operand) -> Vec<Nat> {
        let Some((kind, _)) = ty.split_once('<') else { return Vec::new() };
        let each = lengths_of(ty).into_iter().zip(0i64..).map(|(length, axis)| match length.parse::<i64>() {
            Ok(length) => length.into(),
            Err(_) => {
                let axis = self.nat(&axis.into());
                let length = self.code.value(format!("{kind}.dim {name}, {axis} : {ty}"));
                self.named(length)
            }
        });
        each.collect()
    }

    /// The addresses between which a memref lies, and its strides.
    pub(super) fn placement(
        &mut self,
        Operand { name, ty, leaf }: &Operand,
        lengths: &[Nat],
    ) -> ([Nat; 2], Vec<Nat>) {
        let base = self.code.value(format!("memref.extract_aligned_pointer_as_index {name} : {ty} -> index"));
        let (base, rank) = (self.named(base), lengths.len());
        let (mut first, mut last) = (Nat::from(0), product(lengths) - 1);
        let mut strides: Vec<Nat> = (0..rank).map(|axis| product(&lengths[axis + 1..])).collect();
        if ty.contains("strided") {
            let mut types = vec![format!("memref<{}>", element_of(ty))];
            types.resize(2 + 2 * rank, "index".into());
            let parts = self.results(
                &types,
                format!("memref.extract_strided_metadata {name} : {ty} -> {}", types.join(", ")),
            );
            strides = parts[2 + rank..].iter().map(|stride| self.named(stride.clone())).collect();
            first = self.named(parts[1].clone());
            last = first.clone();
            for span in strides.iter().zip(lengths).map(|(stride, length)| stride * (length - 1)) {
                (first, last) = (first + span.least(&0.into()), last + span.greatest(&0.into()));
            }
        }
        let bytes = leaf.element.bytes() as i64;
        ([&base + first * bytes, base + (last + 1) * bytes], strides)
    }

    /// The operand as a kernel takes it.
    pub(super) fn input(&mut self, operand: &Operand, is_read: bool) -> Buffer {
        let (element, kept) = (element_of(&operand.ty), stored(operand.leaf.element));
        if !operand.ty.contains('<') {
            return Buffer { name: self.converted(&operand.name, element, &kept), ty: kept, copy: None };
        }
        let mut memref = operand.clone();
        if let Some(shape) = operand.ty.strip_prefix("tensor") {
            memref.ty = format!("memref{shape}");
            memref.name = self.code.value(format!(
                "bufferization.to_buffer {} read_only : {} to {}",
                operand.name, operand.ty, memref.ty
            ));
        }
        let copy = (element != kept || memref.ty.contains("strided"))
            .then(|| self.allocate(&kept, operand.leaf.clone()));
        if let Some(copy) = copy.as_ref().filter(|_| is_read) {
            self.copy(&memref, copy);
        }
        // A kernel takes an array of run-time length as one of length zero.
        let (Operand { name, ty, .. }, length) =
            (copy.as_ref().unwrap_or(&memref), operand.leaf.length().as_constant().unwrap_or(0));
        let flat = format!("memref<{length}x{kept}>");
        let name = self.code.value(format!(
            "memref.reinterpret_cast {name} to offset: [0], sizes: [{length}], strides: [1] : {ty} to {flat}"
        ));
        Buffer { name, ty: flat, copy }
    }

    /// A new memref as a result of type `ty`.
    pub(super) fn output(&mut self, memref: &Operand, ty: &str) -> String {
        let Operand { name, ty: own, .. } = memref;
        if ty.starts_with("memref") {
            return if own == ty {
                name.clone()
            } else {
                self.code.value(format!("memref.cast {name} : {own} to {ty}"))
            };
        }
        if ty.starts_with("tensor") {
            let exact = own.replacen("memref", "tensor", 1);
            let tensor = self
                .code
                .value(format!("bufferization.to_tensor {name} restrict writable : {own} to {exact}"));
            return if exact == ty {
                tensor
            } else {
                self.code.value(format!("tensor.cast {tensor} : {exact} to {ty}"))
            };
        }
        let scalar = self.code.value(format!("memref.load {name}[] : {own}"));
        self.free(memref);
        scalar
    }

    pub(super) fn allocate(&mut self, element: &str, leaf: Leaf) -> Operand {
        let shape =
            leaf.shape.iter().map(|length| length.as_constant().map_or("?x".into(), |n| format!("{n}x")));
        let ty = format!("memref<{}{element}>", shape.collect::<String>());
        let lengths = list(leaf.shape.iter().filter(|length| length.as_constant().is_none()), |length| {
            self.length(length)
        });
        Operand {
            name: self.code.value(format!("memref.alloc({lengths}) {{alignment = 64}} : {ty}")),
            ty,
            leaf,
        }
    }

    pub(super) fn free(&mut self, memref: &Operand) {
        self.code.line(format!("memref.dealloc {} : {}", memref.name, memref.ty));
    }

    pub(super) fn copy(&mut self, from: &Operand, to: &Operand) {
        let ends: Vec<String> = to.leaf.shape.iter().map(|length| self.nat(length)).collect();
        let (zero, one, mut indices) = (self.nat(&0.into()), self.nat(&1.into()), Vec::new());
        for end in &ends {
            let index = self.code.fresh();
            self.code.line(format!("scf.for {index} = {zero} to {end} step {one} {{"));
            indices.push(index);
        }
        let indices = indices.join(", ");
        let value = self.code.value(format!("memref.load {}[{indices}] : {}", from.name, from.ty));
        let value = self.converted(&value, element_of(&from.ty), element_of(&to.ty));
        self.code.line(format!(
            "memref.store {value}, {}[{indices}] : {}\n{}",
            to.name,
            to.ty,
            "}".repeat(ends.len())
        ));
    }

    /// Between an element and how a kernel stores it.
    fn converted(&mut self, value: &str, from: &str, to: &str) -> String {
        let operation = match (from, to) {
            _ if from == to => return value.into(),
            ("index", _) | (_, "index") => "index_cast",
            ("i1", _) => "extui",
            (_, "i1") => "trunci",
            _ => "bitcast",
        };
        self.code.value(format!("arith.{operation} {value} : {from} to {to}"))
    }
}

fn stored(element: ScalarType) -> String {
    if element.is_float() && element.bytes() > 2 {
        signless(element)
    } else {
        format!("i{}", 8 * element.bytes())
    }
}

fn product(lengths: &[Nat]) -> Nat {
    lengths.iter().fold(1.into(), |product, length| product * length)
}

/// `2x?xf32` of `memref<2x?xf32, ...>`, and a scalar type itself.
fn dimensions_of(ty: &str) -> &str {
    ty.split_once('<').map_or(ty, |(_, inside)| inside.split([',', '>']).next().unwrap_or(inside))
}

pub(super) fn element_of(ty: &str) -> &str {
    dimensions_of(ty).trim_start_matches(|c: char| c.is_ascii_digit() || "?x".contains(c))
}

fn lengths_of(ty: &str) -> Vec<&str> {
    let all = dimensions_of(ty);
    all[..all.len() - element_of(ty).len()].split_terminator('x').collect()
}
