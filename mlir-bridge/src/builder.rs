//! Appends operations to a function, and emits each pure one only once per scope.

mod arith;
mod control;
mod memory;

use std::cell::RefCell;
use std::collections::HashMap;

use melior::Context;
use melior::ir::attribute::{DenseI32ArrayAttribute, IntegerAttribute, StringAttribute};
use melior::ir::operation::{OperationBuilder, OperationLike};
use melior::ir::r#type::{IntegerType, MemRefType};
use melior::ir::{
    self, Attribute, AttributeLike, Block, BlockLike, Identifier, Location, Region, RegionLike, TypeLike,
    ValueLike,
};
use rise::ScalarType;

pub use arith::{Compare, FastMath};
pub use control::Bound;

/// How MLIR marks a size that is known only at run time.
const DYNAMIC: i64 = i64::MIN;

pub struct Builder<'c> {
    pub context: &'c Context,
    /// The blocks under construction, outermost first. An operation with regions is appended after they
    /// are complete, so whatever is added to an outer block meanwhile comes before it.
    frames: RefCell<Vec<Frame<'c>>>,
}

struct Frame<'c> {
    block: Block<'c>,
    /// Pure operations, by their name and the addresses of their operands, attributes and type.
    emitted: HashMap<(&'static str, Vec<usize>), Value>,
}

/// An SSA value. It must not outlive the module that it was made for.
#[derive(Clone, Copy)]
pub struct Value {
    raw: mlir_sys::MlirValue,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// A scalar if it has one lane, else a vector. A `bool` is an `i1`, and a 16-bit float is its bits.
    Number(ScalarType, usize),
    Index,
    /// A one-dimensional memref, with its length if that is static.
    Memref(ScalarType, Option<i64>),
    /// One in the local memory of a GPU's workgroup.
    Local(ScalarType, i64),
}

pub type Attributes<'a, 'c> = &'a [(&'a str, Attribute<'c>)];

impl<'c> Builder<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self { context, frames: RefCell::default() }
    }

    /// Appends an operation and returns its results.
    pub fn operation(
        &self,
        name: &str,
        operands: &[Value],
        attributes: Attributes<'_, 'c>,
        results: &[Type],
        regions: Vec<Region<'c>>,
    ) -> Vec<Value> {
        let operation = self.detached(name, operands, attributes, results, regions);
        let frames = self.frames.borrow();
        let operation = frames.last().expect("a block is open").block.append_operation(operation);
        operation.results().zip(results).map(|(result, &ty)| Value { raw: result.to_raw(), ty }).collect()
    }

    /// An operation that is in no block yet.
    pub fn detached(
        &self,
        name: &str,
        operands: &[Value],
        attributes: Attributes<'_, 'c>,
        results: &[Type],
        regions: Vec<Region<'c>>,
    ) -> ir::Operation<'c> {
        // SAFETY: no block is ever dropped before the module, so every value is still live.
        let operands = operands.iter().map(|operand| unsafe { ir::Value::from_raw(operand.raw) });
        let named = attributes.iter().map(|&(name, value)| (Identifier::new(self.context, name), value));
        OperationBuilder::new(name, Location::unknown(self.context))
            .add_operands(&operands.collect::<Vec<_>>())
            .add_attributes(&named.collect::<Vec<_>>())
            .add_results(&self.types(results))
            .add_regions_vec(regions)
            .build()
            .expect("only type inference can fail, and it is not used")
    }

    /// Appends an operation that has no result.
    pub fn effect(&self, name: &str, operands: &[Value], attributes: Attributes<'_, 'c>) {
        self.operation(name, operands, attributes, &[], Vec::new());
    }

    /// Appends an operation that has one result.
    pub fn value(&self, name: &str, operands: &[Value], attributes: Attributes<'_, 'c>, ty: Type) -> Value {
        self.operation(name, operands, attributes, &[ty], Vec::new())[0]
    }

    /// Like [`Self::value`], for a type that [`Type`] cannot spell. Nothing may ask the result for its type.
    pub fn foreign(&self, name: &str, operands: &[Value], attributes: Attributes<'_, 'c>, ty: &str) -> Value {
        let ty = ir::Type::parse(self.context, ty).expect("the dialect is loaded");
        let result = self.value(name, operands, attributes, Type::Index);
        // SAFETY: the value is live, and has no uses yet.
        unsafe { mlir_sys::mlirValueSetType(result.raw, ty.to_raw()) };
        result
    }

    /// Like [`Self::value`], but reuses the result of an equal operation that is in scope.
    pub fn pure(
        &self,
        name: &'static str,
        operands: &[Value],
        attributes: Attributes<'_, 'c>,
        ty: Type,
    ) -> Value {
        let addresses = (operands.iter().map(|operand| operand.raw.ptr))
            .chain(attributes.iter().map(|(_, attribute)| attribute.to_raw().ptr))
            .chain([self.ty(ty).to_raw().ptr]);
        let key = (name, addresses.map(<*const _>::addr).collect());
        if let Some(earlier) = self.frames.borrow().iter().find_map(|frame| frame.emitted.get(&key)) {
            return Value { ty, ..*earlier };
        }
        let value = self.value(name, operands, attributes, ty);
        self.frames.borrow_mut().last_mut().expect("a block is open").emitted.insert(key, value);
        value
    }

    /// Runs `build` in the function's outermost block, ahead of the statement in progress there.
    pub fn at_top<T>(&self, build: impl FnOnce() -> T) -> T {
        let inner = self.frames.borrow_mut().split_off(1);
        let result = build();
        self.frames.borrow_mut().extend(inner);
        result
    }

    /// How many regions lie between here and the function's outermost block.
    pub fn depth(&self) -> usize {
        self.frames.borrow().len() - 1
    }

    /// A region of one block, which `build` fills and terminates.
    pub fn region(&self, arguments: &[Type], build: impl FnOnce(&[Value])) -> Region<'c> {
        let (frame, arguments) = self.frame(arguments);
        self.within(frame, || build(&arguments)).0.into_region()
    }

    fn frame(&self, arguments: &[Type]) -> (Frame<'c>, Vec<Value>) {
        let block = Block::new(&[]);
        let location = Location::unknown(self.context);
        let add = |&ty: &Type| Value { raw: block.add_argument(self.ty(ty), location).to_raw(), ty };
        let arguments = arguments.iter().map(add).collect();
        (Frame { block, emitted: HashMap::new() }, arguments)
    }

    fn within<T>(&self, frame: Frame<'c>, build: impl FnOnce() -> T) -> (Frame<'c>, T) {
        self.frames.borrow_mut().push(frame);
        let result = build();
        (self.frames.borrow_mut().pop().expect("it was just pushed"), result)
    }

    pub fn ty(&self, ty: Type) -> ir::Type<'c> {
        match ty {
            Type::Number(ScalarType::Bool, 1) => IntegerType::new(self.context, 1).into(),
            Type::Number(ScalarType::F32, 1) => ir::Type::float32(self.context),
            Type::Number(ScalarType::F64, 1) => ir::Type::float64(self.context),
            Type::Number(element, 1) => IntegerType::new(self.context, 8 * element.bytes() as u32).into(),
            Type::Number(element, lanes) => ir::Type::vector(&[lanes as u64], self.ty(element.into())),
            Type::Local(element, length) => {
                let space = self.enum_attribute("#gpu.address_space<workgroup>");
                MemRefType::new(self.ty(stored(element).into()), &[length], None, Some(space)).into()
            }
            Type::Index => ir::Type::index(self.context),
            Type::Memref(element, length) => {
                let element = self.ty(stored(element).into());
                MemRefType::new(element, &[length.unwrap_or(DYNAMIC)], None, None).into()
            }
        }
    }

    pub fn types(&self, types: &[Type]) -> Vec<ir::Type<'c>> {
        types.iter().map(|&ty| self.ty(ty)).collect()
    }

    pub fn integer_attribute(&self, ty: impl Into<Type>, value: i64) -> Attribute<'c> {
        IntegerAttribute::new(self.ty(ty.into()), value).into()
    }

    pub fn string_attribute(&self, text: &str) -> Attribute<'c> {
        StringAttribute::new(self.context, text).into()
    }

    /// MLIR's C interface has no other way to make a dialect's enumeration.
    pub fn enum_attribute(&self, spelling: &str) -> Attribute<'c> {
        Attribute::parse(self.context, spelling).expect("the dialect is loaded")
    }

    /// How many operands belong to each of an operation's groups.
    fn segments(&self, sizes: &[i32]) -> (&'static str, Attribute<'c>) {
        ("operandSegmentSizes", DenseI32ArrayAttribute::new(self.context, sizes).into())
    }
}

impl<'c> Frame<'c> {
    fn into_region(self) -> Region<'c> {
        let region = Region::new();
        region.append_block(self.block);
        region
    }
}

impl Value {
    pub fn element(self) -> ScalarType {
        match self.ty {
            Type::Number(element, _) | Type::Memref(element, _) | Type::Local(element, _) => element,
            Type::Index => ScalarType::I64,
        }
    }

    pub fn lanes(self) -> usize {
        if let Type::Number(_, lanes) = self.ty { lanes } else { 1 }
    }

    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    /// The type with as many lanes as this value, and another element.
    pub fn shaped(self, element: ScalarType) -> Type {
        Type::Number(element, self.lanes())
    }

    /// This value under another element type that MLIR spells alike, such as `u16` for `f16`.
    pub fn retyped(self, element: ScalarType) -> Self {
        Self { ty: self.shaped(element), ..self }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.raw.ptr == other.raw.ptr
    }
}

impl From<ScalarType> for Type {
    fn from(element: ScalarType) -> Self {
        Type::Number(element, 1)
    }
}

/// The type that holds an `element` in memory and in the C ABI.
pub fn stored(element: ScalarType) -> ScalarType {
    if element == ScalarType::Bool { ScalarType::U8 } else { element }
}
