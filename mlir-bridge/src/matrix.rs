//! The instructions of a matrix unit, as `gpu.subgroup_mma_*`.
//!
//! No memref can hold a `!gpu.mma_matrix`, so between operations a fragment is in the registers that NVVM will
//! give it. The casts to and from those cancel against the lowering's own.

use dpia::flat::{Expr, Matrix, Registers, Tile};
use melior::ir::Attribute;
use melior::ir::attribute::DenseI64ArrayAttribute;
use rise::ScalarType::{F16, F32, U32};
use rise::{Order, Role, Symbol};

use crate::builder::{Type, Value};
use crate::scope::Scope;

const CAST: &str = "builtin.unrealized_conversion_cast";
const PAIR: &str = "vector<2xf16>";

impl<'c> Scope<'_, 'c> {
    pub fn matrix(&mut self, instruction: &Matrix) {
        let b = self.b;
        match instruction {
            Matrix::Load { from, to } => {
                let (place, attributes) = self.tile(from);
                self.unpack(
                    b.foreign("gpu.subgroup_mma_load_matrix", &place, &attributes, &matrix_type(to)),
                    to,
                );
            }
            Matrix::MultiplyAdd { operands, to } => {
                let flags = operands.iter().filter_map(|operand| match operand.role {
                    Role::Left(Order::ColumnMajor) => Some(("a_transpose", Attribute::unit(b.context))),
                    Role::Right(Order::ColumnMajor) => Some(("b_transpose", Attribute::unit(b.context))),
                    _ => None,
                });
                let (flags, operands) =
                    (flags.collect::<Vec<_>>(), operands.each_ref().map(|each| self.pack(each)));
                self.unpack(b.foreign("gpu.subgroup_mma_compute", &operands, &flags, &matrix_type(to)), to);
            }
            Matrix::Store { from, to } => {
                let ([memref, offset], attributes) = self.tile(to);
                b.effect("gpu.subgroup_mma_store_matrix", &[self.pack(from), memref, offset], &attributes);
            }
        }
    }

    /// The memref and the offset of a tile, and the attributes that give its layout.
    fn tile(&self, tile: &Tile) -> ([Value; 2], Vec<(&'static str, Attribute<'c>)>) {
        let (b, mut memref) = (self.b, self.memref(tile.buffer));
        // Everywhere else, a 16-bit float is its bits.
        if memref.element() == F16 {
            memref = b.foreign(CAST, &[memref], &[], &b.ty(memref.ty).to_string().replace("xi16", "xf16"));
        }
        let by_columns =
            (tile.order == Order::ColumnMajor).then(|| ("transpose", Attribute::unit(b.context)));
        let stride = ("leadDimension", b.integer_attribute(Type::Index, tile.stride));
        ([memref, self.offset(&tile.offset)], [stride].into_iter().chain(by_columns).collect())
    }

    fn pack(&self, registers: &Registers<Expr>) -> Value {
        let (b, ty) = (self.b, struct_type(registers));
        let mut all = b.foreign("llvm.mlir.poison", &[], &[], &ty);
        for (value, position) in registers.values.iter().zip(0..) {
            let value = match (self.expression(value), registers.role) {
                (value, Role::Accumulator) => value,
                (bits, _) => b.foreign("llvm.bitcast", &[bits], &[], PAIR),
            };
            all = b.foreign("llvm.insertvalue", &[all, value], &self.field(position), &ty);
        }
        b.foreign(CAST, &[all], &[], &matrix_type(registers))
    }

    fn unpack(&mut self, matrix: Value, registers: &Registers<Symbol>) {
        let b = self.b;
        let all = b.foreign(CAST, &[matrix], &[], &struct_type(registers));
        for (name, position) in registers.values.iter().zip(0..) {
            let value = match registers.role {
                Role::Accumulator => b.value("llvm.extractvalue", &[all], &self.field(position), F32.into()),
                _ => {
                    let pair = b.foreign("llvm.extractvalue", &[all], &self.field(position), PAIR);
                    b.value("llvm.bitcast", &[pair], &[], U32.into())
                }
            };
            self.bind(name, value);
        }
    }

    fn field(&self, position: i64) -> [(&'static str, Attribute<'c>); 1] {
        [("position", DenseI64ArrayAttribute::new(self.b.context, &[position]).into())]
    }
}

fn matrix_type<T>(Registers { role, shape: [rows, columns], .. }: &Registers<T>) -> String {
    let (element, operand) = match role {
        Role::Left(_) => (F16, "AOp"),
        Role::Right(_) => (F16, "BOp"),
        Role::Accumulator => (F32, "COp"),
    };
    format!("!gpu.mma_matrix<{rows}x{columns}x{element}, \"{operand}\">")
}

fn struct_type<T>(registers: &Registers<T>) -> String {
    let field = if registers.role == Role::Accumulator { "f32" } else { PAIR };
    format!("!llvm.struct<({})>", vec![field; registers.values.len()].join(", "))
}
