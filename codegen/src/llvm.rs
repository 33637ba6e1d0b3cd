//! LLVM's optimiser and code generator.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{FileType, TargetMachine};
use inkwell::values::GlobalValue;

use crate::{Error, Target, bfloat};

/// Specialises `module` to `target`, hides all but `exports`, and optimises it as `clang -O3` would.
pub fn optimise(module: &Module, exports: &[String], target: &Target) -> Result<(), Error> {
    let machine = target.machine()?;
    module.set_source_file_name("risec");
    set_machine(module, &machine);
    internalise(module, exports);
    bfloat::expand_roundings(module)?;
    set_function_attributes(module, target);
    module.verify().map_err(Error::llvm)?;

    let options = PassBuilderOptions::create();
    options.set_loop_vectorization(true);
    options.set_loop_interleaving(true);
    options.set_loop_slp_vectorization(true);
    module.run_passes("default<O3>", &machine, options).map_err(Error::llvm)?;
    bfloat::define_rounding_routine(module)
}

/// Generates machine code, which leaves `module` unfit for further use.
pub fn emit(module: &Module, target: &Target, kind: FileType) -> Result<Vec<u8>, Error> {
    let machine = target.machine()?;
    set_machine(module, &machine);
    let buffer = machine.write_to_memory_buffer(module, kind).map_err(Error::llvm)?;
    Ok(buffer.as_slice().to_vec())
}

pub fn set_machine(module: &Module, machine: &TargetMachine) {
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
}

/// MLIR's `private` does not become a linkage by itself.
fn internalise(module: &Module, exports: &[String]) {
    let is_exported =
        |value: &GlobalValue| exports.iter().any(|name| name.as_bytes() == value.get_name().to_bytes());
    for value in module.get_functions().map(|function| function.as_global_value()).chain(module.get_globals())
    {
        let is_visible = matches!(value.get_linkage(), Linkage::External | Linkage::Common);
        if is_visible && !value.is_declaration() && !is_exported(&value) {
            value.set_linkage(Linkage::Internal);
        }
    }
}

fn set_function_attributes(module: &Module, target: &Target) {
    let context = module.get_context();
    let mut attributes =
        vec![context.create_enum_attribute(Attribute::get_named_enum_kind_id("nounwind"), 0)];
    let for_target = target.function_attributes();
    attributes.extend(for_target.iter().map(|(key, value)| context.create_string_attribute(key, value)));
    for function in module.get_functions().filter(|function| !function.as_global_value().is_declaration()) {
        for &attribute in &attributes {
            function.add_attribute(AttributeLoc::Function, attribute);
        }
    }
}
