//! A function with one fixed signature, through which Rust can call any entry.

use std::ffi::c_void;

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::FunctionValue;

use crate::Error;

/// The wrapper's symbol. The dot keeps it apart from every C identifier.
pub const SYMBOL: &str = "risec.call";

/// The wrapper takes one slot per parameter: a pointer itself, or the address of a scalar.
pub type Wrapper = unsafe extern "C" fn(slots: *const *mut c_void) -> i32;

/// A module of its own that holds the wrapper for `entry`, so that the code which runs is the code
/// which would be shipped.
pub fn build<'c>(
    context: &'c Context,
    entry: &str,
    function: FunctionValue<'c>,
) -> Result<Module<'c>, Error> {
    let (pointer, status) = (context.ptr_type(AddressSpace::default()), context.i32_type());
    let signature = function.get_type();
    if signature.get_return_type() != Some(status.into()) {
        return Err(Error::Load(format!("`{entry}` does not return an i32")));
    }
    let module = context.create_module(SYMBOL);
    let callee = module.add_function(entry, signature, None);
    let wrapper = module.add_function(SYMBOL, status.fn_type(&[pointer.into()], false), None);
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(wrapper, ""));

    let slots = wrapper.get_params()[0].into_pointer_value();
    let mut arguments = Vec::new();
    for (index, parameter) in signature.get_param_types().into_iter().enumerate() {
        let offset = context.i64_type().const_int(index as u64, false);
        // SAFETY: the offset is one index into an array of pointers, which is well formed.
        let address = unsafe { builder.build_gep(pointer, slots, &[offset], "") }?;
        let slot = builder.build_load(pointer, address, "")?.into_pointer_value();
        arguments.push(match parameter {
            BasicMetadataTypeEnum::PointerType(_) => slot.into(),
            BasicMetadataTypeEnum::IntType(ty) => builder.build_load(ty, slot, "")?.into(),
            BasicMetadataTypeEnum::FloatType(ty) => builder.build_load(ty, slot, "")?.into(),
            _ => return Err(Error::Load(format!("parameter {index} of `{entry}` is no pointer or scalar"))),
        });
    }
    let call = builder.build_call(callee, &arguments, "")?;
    // The entry may count on its caller to widen a narrow integer.
    for place in (0..function.count_params()).map(AttributeLoc::Param) {
        for kind in ["signext", "zeroext"].map(Attribute::get_named_enum_kind_id) {
            if let Some(extension) = function.get_enum_attribute(place, kind) {
                call.add_attribute(place, extension);
            }
        }
    }
    builder.build_return(Some(&call.try_as_basic_value().unwrap_basic()))?;
    Ok(module)
}
