//! From MLIR's `gpu` dialect to PTX and to SPIR-V.
//!
//! The module holds one `gpu.module` of kernels, which call nothing. A parameter is an `i64` or a
//! one-dimensional memref, whose static length is ignored. Local memory is given as workgroup attributions.

mod ptx;
mod spirv;

use std::iter::successors;

use melior::ir::attribute::StringAttribute;
use melior::ir::operation::{OperationLike, WalkOrder, WalkResult};
use melior::ir::{BlockLike, BlockRef, Module, OperationRef, RegionLike, Value, ValueLike};

use crate::Error;
pub use ptx::Ptx;
pub use spirv::{Spirv, SpirvOptions};

/// How a kernel will be launched.
#[derive(Clone, Debug)]
pub struct Shape {
    pub name: String,
    pub threads: [u32; 3],
    /// The axes along which the grid may be launched in pieces, each told where it starts.
    pub is_cut: [bool; 3],
}

/// The operations that take a memref and only read it.
const READS: &[&str] = &["memref.load", "vector.load", "gpu.subgroup_mma_load_matrix"];

/// A `gpu.func`.
#[derive(Clone, Copy)]
struct Function<'c, 'm>(OperationRef<'c, 'm>);

impl<'c, 'm> Function<'c, 'm> {
    fn find(module: &'m Module<'c>, name: &str) -> Result<Self, Error> {
        let is_wanted = |function: &OperationRef| {
            let symbol =
                function.attribute("sym_name").ok().and_then(|it| StringAttribute::try_from(it).ok());
            symbol.is_some_and(|symbol| symbol.value() == name)
        };
        let found = operations(entry_block(container(module)?, 0)).find(is_wanted);
        found.map(Self).ok_or_else(|| Error::Mlir(format!("the module has no kernel `{name}`")))
    }

    fn body(self) -> BlockRef<'c, 'm> {
        entry_block(self.0, 0)
    }

    fn signature(self) -> melior::ir::r#type::FunctionType<'c> {
        let attribute =
            self.0.attribute("function_type").and_then(melior::ir::attribute::TypeAttribute::try_from);
        attribute.and_then(|attribute| attribute.value().try_into()).expect("the module is verified")
    }

    fn parameters(self) -> Vec<Value<'c, 'm>> {
        arguments(self.body()).take(self.signature().input_count()).collect()
    }

    fn may_write(self, memref: Value) -> bool {
        self.has(|operation| {
            !READS.contains(&name(operation).as_str())
                && operation.operands().any(|operand| key(operand) == key(memref))
        })
    }

    /// Whether its threads may see each other's writes.
    fn synchronises(self) -> bool {
        self.has(|operation| name(operation).contains("barrier") || name(operation).contains("warp.sync"))
    }

    fn has(self, test: impl Fn(OperationRef) -> bool) -> bool {
        let mut found = false;
        self.0.walk(WalkOrder::PreOrder, |operation| {
            found |= test(operation);
            WalkResult::Advance
        });
        found
    }
}

fn container<'c, 'm>(module: &'m Module<'c>) -> Result<OperationRef<'c, 'm>, Error> {
    let found = operations(module.body()).find(|operation| name(*operation) == "gpu.module");
    found.ok_or_else(|| Error::Mlir("there is no `gpu.module`".into()))
}

fn entry_block<'c: 'm, 'm>(operation: OperationRef<'c, 'm>, region: usize) -> BlockRef<'c, 'm> {
    optional_block(operation, region).expect("the module is verified")
}

fn optional_block<'c: 'm, 'm>(operation: OperationRef<'c, 'm>, region: usize) -> Option<BlockRef<'c, 'm>> {
    operation.region(region).ok()?.first_block()
}

fn operations<'c: 'm, 'm>(block: BlockRef<'c, 'm>) -> impl Iterator<Item = OperationRef<'c, 'm>> {
    successors(block.first_operation(), |operation| operation.next_in_block())
}

fn arguments<'c: 'm, 'm>(block: BlockRef<'c, 'm>) -> impl Iterator<Item = Value<'c, 'm>> {
    (0..block.argument_count()).filter_map(move |position| block.argument(position).ok()).map(Value::from)
}

fn name(operation: OperationRef) -> String {
    operation.name().as_string_ref().as_str().unwrap_or_default().to_owned()
}

/// What tells one SSA value from another.
fn key(value: Value) -> usize {
    value.to_raw().ptr.addr()
}

/// The axis of an operation such as `gpu.thread_id`.
fn axis(operation: OperationRef) -> usize {
    let text = operation.attribute("dimension").map(|it| it.to_string()).unwrap_or_default();
    ["x>", "y>", "z>"].iter().position(|end| text.ends_with(end)).expect("the module is verified")
}
