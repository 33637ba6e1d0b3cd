//! The parts of an operation that no edit changes: its name, attributes, properties and location.
//!
//! They stay in a real operation, which is cloned to write them. MLIR's C interface cannot list every
//! property, so nothing else would carry them all.

use std::rc::Rc;

use melior::ir::operation::{OperationBuilder, OperationLike, OperationPrintingFlags};
use melior::ir::r#type::id::TypeId;
use melior::ir::{
    Attribute, Block, BlockLike, Identifier, Location, Operation, OperationRef, Region, Type, Value,
    ValueLike,
};
use melior::{Context, IrRewriter};

use crate::attributes;

#[derive(Clone)]
pub struct Header<'c> {
    name: &'c str,
    original: OperationRef<'c, 'c>,
    _owner: Rc<dyn Owner + 'c>,
}

/// A module or a block that keeps operations alive.
pub(super) trait Owner {}

impl<T> Owner for T {}

/// What a new header is made from.
pub struct Blueprint<'a, 'c> {
    pub name: &'a str,
    pub location: Location<'c>,
    pub attributes: &'a [(&'c str, Attribute<'c>)],
    pub operands: &'a [Type<'c>],
    /// `None` asks the operation to infer them.
    pub results: Option<&'a [Type<'c>]>,
    pub regions: usize,
    pub successors: usize,
}

impl<'c> Header<'c> {
    pub(super) fn of(original: OperationRef<'c, 'c>, owner: Rc<dyn Owner + 'c>) -> Self {
        Self { name: attributes::identifier(original.name()), original, _owner: owner }
    }

    /// It is `None` if the result types are to be inferred and cannot be.
    pub fn new(context: &'c Context, blueprint: &Blueprint<'_, 'c>) -> Option<Self> {
        let Blueprint { name, location, attributes, operands, results, regions, successors } = *blueprint;
        let block = Block::new(&[]);
        let operands: Vec<Value> = operands.iter().map(|ty| block.add_argument(*ty, location)).collect();
        let attributes: Vec<_> =
            attributes.iter().map(|(name, value)| (Identifier::new(context, name), *value)).collect();
        let builder = OperationBuilder::new(name, location)
            .add_operands(&operands)
            .add_attributes(&attributes)
            .add_successors(&vec![&block; successors])
            .add_regions_vec((0..regions).map(|_| Region::new()).collect());
        let builder = match results {
            Some(types) => builder.add_results(types),
            None => builder.enable_result_type_inference(),
        };
        let original = block.append_operation(builder.build().ok()?);
        Some(Self::of(original, Rc::new(block)))
    }

    pub fn can_infer_types(context: &'c Context, name: &str) -> bool {
        // SAFETY: the identifier of an interface is a constant of the library.
        let interface = unsafe { TypeId::from_raw(mlir_sys::mlirInferTypeOpInterfaceTypeID()) };
        context.is_registered_operation(name)
            && Operation::implements_interface_static(name, context, interface)
    }

    /// How many groups of operands such an operation has, if it keeps their sizes.
    pub fn group_count(context: &'c Context, name: &str) -> Option<usize> {
        let bare = OperationBuilder::new(name, Location::unknown(context)).build().ok()?;
        let sizes = bare.attribute(attributes::OPERAND_GROUPS).ok()?;
        attributes::groups::<()>(sizes, &[]).map(|groups| groups.len())
    }

    pub fn name(&self) -> &'c str {
        self.name
    }

    pub fn location(&self) -> Location<'c> {
        self.original.location()
    }

    /// An attribute or a property.
    pub fn attribute(&self, name: &str) -> Option<Attribute<'c>> {
        self.original.attribute(name).ok()
    }

    /// All but [hidden properties](Self::has_hidden_properties).
    pub fn attributes(&self) -> Vec<(&'c str, Attribute<'c>)> {
        self.original.attributes().map(|(name, value)| (attributes::identifier(name), value)).collect()
    }

    /// Whether it is unregistered and has properties, which can be asked for only by name.
    pub fn has_hidden_properties(&self, context: &'c Context) -> bool {
        let flags = OperationPrintingFlags::new().print_generic_operation_form();
        let printed = || self.instantiate(&IrRewriter::new(context)).to_string_with_flags(flags);
        let follow_operands = |text: String| {
            let rest = text.split_once(')').map_or("", |(_, rest)| rest);
            let rest =
                if rest.starts_with('[') { rest.split_once(']').map_or("", |(_, rest)| rest) } else { rest };
            rest.starts_with(" <")
        };
        !context.is_registered_operation(self.name) && printed().is_ok_and(follow_operands)
    }

    pub fn symbol(&self) -> Option<&'c str> {
        attributes::text(self.attribute("sym_name")?)
    }

    /// Those that it was made with.
    pub fn result_types(&self) -> Vec<Type<'c>> {
        self.original.results().map(|result| result.r#type()).collect()
    }

    pub(super) fn region_count(&self) -> usize {
        self.original.region_count()
    }

    /// A copy with empty regions. Its operands and successors are still the original's.
    pub(super) fn instantiate(&self, rewriter: &IrRewriter<'c>) -> Operation<'c> {
        let copy = rewriter.as_rewriter_base().clone_op_without_regions(self.original);
        // SAFETY: no rewriter here has an insertion point, so nothing else owns the copy.
        unsafe { Operation::from_raw(copy.to_raw()) }
    }
}
