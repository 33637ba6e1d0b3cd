//! Reading the parts of a verified operation.

use std::iter::successors;

use melior::ir::operation::OperationLike;
use melior::ir::{
    AffineMap, Attribute, AttributeLike, BlockLike, BlockRef, OperationRef, RegionLike, Type, TypeLike,
    ValueLike,
};
use mlir_sys as sys;
use rise::ScalarType;

use crate::attributes;

pub type Op<'m> = OperationRef<'m, 'm>;
pub type Block<'m> = BlockRef<'m, 'm>;
pub type Ssa<'m> = melior::ir::Value<'m, 'm>;

/// What stands in a list of static sizes for one that an operand gives.
pub const DYNAMIC: i64 = i64::MIN;

pub trait Operation<'m> {
    fn kind(self) -> String;
    fn inputs(self) -> Vec<Ssa<'m>>;
    fn outputs(self) -> Vec<Ssa<'m>>;
    /// The first block of a region.
    fn body(self, region: usize) -> Option<Block<'m>>;
    /// A string or the name of a symbol.
    fn text(self, name: &str) -> Option<String>;
    fn integer(self, name: &str) -> Option<i64>;
    /// A list of integers, which is empty if there is no such attribute.
    fn integers(self, name: &str) -> Vec<i64>;
    fn list(self, name: &str) -> Vec<Attribute<'m>>;
    fn map(self, name: &str) -> AffineMap<'m>;
}

impl<'m> Operation<'m> for Op<'m> {
    fn kind(self) -> String {
        attributes::identifier(self.name()).into()
    }

    fn inputs(self) -> Vec<Ssa<'m>> {
        (0..self.operand_count()).filter_map(|at| OperationLike::<'m, 'm>::operand(&self, at).ok()).collect()
    }

    fn outputs(self) -> Vec<Ssa<'m>> {
        let each = (0..self.result_count()).filter_map(|at| OperationLike::<'m, 'm>::result(&self, at).ok());
        each.map(Into::into).collect()
    }

    fn body(self, region: usize) -> Option<Block<'m>> {
        OperationLike::<'m, 'm>::region(&self, region).ok()?.first_block()
    }

    fn text(self, name: &str) -> Option<String> {
        attributes::text(self.attribute(name).ok()?).map(Into::into)
    }

    fn integer(self, name: &str) -> Option<i64> {
        attributes::integer(self.attribute(name).ok()?)
    }

    fn integers(self, name: &str) -> Vec<i64> {
        self.attribute(name).map_or(Vec::new(), integers)
    }

    fn list(self, name: &str) -> Vec<Attribute<'m>> {
        self.attribute(name).ok().and_then(attributes::elements).unwrap_or_default()
    }

    fn map(self, name: &str) -> AffineMap<'m> {
        affine_map(self.attribute(name).expect("the verifier asks for the map"))
    }
}

pub fn operations(block: Block<'_>) -> impl Iterator<Item = Op<'_>> {
    successors(block.first_operation(), |op| op.next_in_block())
}

pub fn argument(block: Block<'_>, at: usize) -> Ssa<'_> {
    block.argument(at).expect("the verifier counts the arguments").into()
}

pub fn integers(attribute: Attribute) -> Vec<i64> {
    let raw = attribute.to_raw();
    // SAFETY: each kind of list is read as what it is, below its length.
    unsafe {
        let length = || 0..sys::mlirDenseArrayGetNumElements(raw);
        if sys::mlirAttributeIsADenseI32Array(raw) {
            return length().map(|at| sys::mlirDenseI32ArrayGetElement(raw, at).into()).collect();
        }
        if sys::mlirAttributeIsADenseI64Array(raw) {
            return length().map(|at| sys::mlirDenseI64ArrayGetElement(raw, at)).collect();
        }
        let element = || Type::from_raw(sys::mlirShapedTypeGetElementType(attribute.r#type().to_raw()));
        if attribute.is_dense_int_elements() && scalar_type(element()) == Some(ScalarType::I32) {
            let count = sys::mlirElementsAttrGetNumElements(raw) as isize;
            return (0..count).map(|at| sys::mlirDenseElementsAttrGetInt32Value(raw, at).into()).collect();
        }
    }
    attributes::elements(attribute).into_iter().flatten().filter_map(attributes::integer).collect()
}

pub fn affine_map(attribute: Attribute<'_>) -> AffineMap<'_> {
    assert!(attribute.is_affine_map(), "the verifier asks for a map");
    // SAFETY: the attribute holds a map, which lives as long as its context.
    unsafe { AffineMap::from_raw(sys::mlirAffineMapAttrGetValue(attribute.to_raw())) }
}

/// The lengths of a tensor or a memref, where they are static. A scalar has none.
pub type Shape = Option<Vec<Option<i64>>>;

/// The shape and the element type, if RISE has such a type.
pub fn describe(ty: Type) -> Option<(Shape, ScalarType)> {
    if !ty.is_ranked_tensor() && !ty.is_mem_ref() {
        return Some((None, scalar_type(ty)?));
    }
    let raw = ty.to_raw();
    // SAFETY: the type is shaped and ranked, and each axis is below its rank.
    unsafe {
        (ty.is_mem_ref() || sys::mlirRankedTensorTypeGetEncoding(raw).ptr.is_null()).then_some(())?;
        let lengths = (0..sys::mlirShapedTypeGetRank(raw) as isize)
            .map(|axis| sys::mlirShapedTypeGetDimSize(raw, axis));
        let shape = lengths.map(|length| (length != DYNAMIC).then_some(length)).collect();
        Some((Some(shape), scalar_type(Type::from_raw(sys::mlirShapedTypeGetElementType(raw)))?))
    }
}

/// An integer without a sign of its own counts as signed.
fn scalar_type(ty: Type) -> Option<ScalarType> {
    named(&ty.to_string())
}

fn named(name: &str) -> Option<ScalarType> {
    match name.strip_prefix('s').unwrap_or(name) {
        // A pointer of Triton is an offset into an array that its origin decides.
        name if name == "index" || name.starts_with(POINTER) => Some(ScalarType::I64),
        "i1" | "ui1" => Some(ScalarType::Bool),
        name => ScalarType::named(&name.replace("ui", "u")),
    }
}

/// What tells a value from all others of its module.
pub fn key(value: Ssa) -> usize {
    value.to_raw().ptr.addr()
}

/// The operation whose result the value is.
pub fn maker(value: Ssa<'_>) -> Option<Op<'_>> {
    // SAFETY: the value is a result, and its operation lives as long as it does.
    value
        .is_operation_result()
        .then(|| unsafe { OperationRef::from_raw(sys::mlirOpResultGetOwner(value.to_raw())) })
}

/// The operands of the last operation of a region of one block.
pub fn yielded(op: Op<'_>, region: usize) -> Vec<Ssa<'_>> {
    op.body(region).and_then(|body| operations(body).last()).map_or(Vec::new(), Operation::inputs)
}

pub fn is_tensor(value: Ssa) -> bool {
    value.r#type().is_ranked_tensor()
}

/// Whether it is a memref whose type has a layout or a memory space.
pub fn has_layout(value: Ssa) -> bool {
    value.r#type().is_mem_ref() && value.r#type().to_string().contains(',')
}

const POINTER: &str = "!tt.ptr<";

/// Whether it is a pointer of Triton, or a tensor of them.
pub fn is_pointer(value: Ssa) -> bool {
    value.r#type().to_string().contains(POINTER)
}

pub fn pointee(pointer: Ssa) -> Option<ScalarType> {
    named(pointer.r#type().to_string().split_once(POINTER)?.1.split([',', '>']).next()?)
}

pub fn is_used(value: Ssa) -> bool {
    uses(value).next().is_some()
}

/// The operations that have the value as an operand, each with its position there.
pub fn uses(value: Ssa<'_>) -> impl Iterator<Item = (Op<'_>, usize)> {
    // SAFETY: the value is live, a use is looked into only if it is not null, and its owner lives as long as the value.
    unsafe {
        let real = |each| (!sys::mlirOpOperandIsNull(each)).then_some(each);
        let first = real(sys::mlirValueGetFirstUse(value.to_raw()));
        successors(first, move |each| real(sys::mlirOpOperandGetNextUse(*each))).map(|each| {
            let owner = OperationRef::from_raw(sys::mlirOpOperandGetOwner(each));
            (owner, sys::mlirOpOperandGetOperandNumber(each) as usize)
        })
    }
}

/// The blocks of each region of the operation.
pub fn regions(op: Op<'_>) -> impl Iterator<Item = Vec<Block<'_>>> {
    (0..op.region_count()).map(move |at| successors(op.body(at), |block| block.next_in_region()).collect())
}

pub fn successor(op: Op<'_>, which: usize) -> Block<'_> {
    OperationLike::successor(&op, which).expect("the verifier counts the successors")
}

/// The operation that has the value as a result or as an argument of a block, and its position there.
pub fn origin(value: Ssa<'_>) -> Option<(Op<'_>, usize)> {
    let raw = value.to_raw();
    // SAFETY: the value is read as the kind that it is, and what owns it lives as long as it does.
    unsafe {
        if let Some(op) = maker(value) {
            return Some((op, sys::mlirOpResultGetResultNumber(raw) as usize));
        }
        let owner = OperationRef::from_option_raw(sys::mlirBlockGetParentOperation(
            sys::mlirBlockArgumentGetOwner(raw),
        ))?;
        Some((owner, sys::mlirBlockArgumentGetArgNumber(raw) as usize))
    }
}

/// Whether the value is defined within a region of `op`.
pub fn is_inside<'m>(value: Ssa<'m>, op: Op<'m>) -> bool {
    successors(origin(value).map(|(owner, _)| owner), |inner| inner.parent_operation())
        .any(|outer| outer == op)
}
