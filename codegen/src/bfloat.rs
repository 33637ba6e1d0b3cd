//! Rounding `f32` to `bf16` in integer arithmetic.
//!
//! Left to itself, LLVM either calls `__truncsfbf2` once per lane, which libgcc lacks before version 13, or
//! uses an x86 instruction that flushes subnormals to zero. The expansion is exact and vectorises.

use inkwell::builder::Builder;
use inkwell::context::ContextRef;
use inkwell::module::{Linkage, Module};
use inkwell::types::{AnyTypeEnum, BasicTypeEnum, VectorType};
use inkwell::values::{AsValueRef, BasicValueEnum, InstructionOpcode, InstructionValue, IntMathValue};
use inkwell::{GlobalVisibility, IntPredicate, llvm_sys};

use crate::Error;

/// Replaces each `fptrunc` from `f32` to `bf16`, on scalars and on vectors.
pub fn expand_roundings(module: &Module) -> Result<(), Error> {
    let context = module.get_context();
    let builder = context.create_builder();
    for instruction in instructions(module) {
        if instruction.get_opcode() != InstructionOpcode::FPTrunc || !yields_bf16(context, instruction) {
            continue;
        }
        let Some(operand) = instruction.get_operand(0).and_then(|operand| operand.value()) else { continue };
        if element_type(operand.get_type()) == context.f32_type().into() {
            builder.position_before(&instruction);
            let rounded = round(context, &builder, operand)?;
            // SAFETY: both values are live, and they have the same type.
            unsafe {
                llvm_sys::core::LLVMReplaceAllUsesWith(instruction.as_value_ref(), rounded.as_value_ref())
            };
            instruction.erase_from_basic_block();
        }
    }
    Ok(())
}

/// Defines `__truncsfbf2` if any `bf16` value is left: the code generator widens such values to move them
/// between blocks, and calls this routine to narrow them again.
pub fn define_rounding_routine(module: &Module) -> Result<(), Error> {
    let context = module.get_context();
    if !instructions(module).into_iter().any(|instruction| yields_bf16(context, instruction)) {
        return Ok(());
    }
    let signature = context.bf16_type().fn_type(&[context.f32_type().into()], false);
    let routine = module.add_function("__truncsfbf2", signature, Some(Linkage::WeakAny));
    routine.as_global_value().set_visibility(GlobalVisibility::Hidden);
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(routine, ""));
    builder.build_return(Some(&round(context, &builder, routine.get_params()[0])?))?;
    Ok(())
}

fn round<'c>(
    context: ContextRef<'c>,
    builder: &Builder<'c>,
    value: BasicValueEnum<'c>,
) -> Result<BasicValueEnum<'c>, Error> {
    let (word, half_word, bf16) = (context.i32_type(), context.i16_type(), context.bf16_type());
    if let BasicValueEnum::VectorValue(vector) = value {
        let lanes = vector.get_type().get_size();
        let splat = |n| VectorType::const_vector(&vec![word.const_int(n, false); lanes as usize]);
        let bits = builder.build_bit_cast(value, word.vec_type(lanes), "")?.into_vector_value();
        let rounded = round_bits(builder, bits, splat)?.into_vector_value();
        let narrow = builder.build_int_truncate(rounded, half_word.vec_type(lanes), "")?;
        Ok(builder.build_bit_cast(narrow, bf16.vec_type(lanes), "")?)
    } else {
        let bits = builder.build_bit_cast(value, word, "")?.into_int_value();
        let rounded = round_bits(builder, bits, |n| word.const_int(n, false))?.into_int_value();
        let narrow = builder.build_int_truncate(rounded, half_word, "")?;
        Ok(builder.build_bit_cast(narrow, bf16, "")?)
    }
}

/// The upper half of an `f32`'s bits, rounded to nearest with ties to even. A NaN stays a NaN.
fn round_bits<'c, T: IntMathValue<'c> + Copy>(
    builder: &Builder<'c>,
    bits: T,
    constant: impl Fn(u64) -> T,
) -> Result<BasicValueEnum<'c>, Error> {
    let upper_half = |bits| builder.build_right_shift(bits, constant(16), false, "");
    let parity = builder.build_and(upper_half(bits)?, constant(1), "")?;
    let bias = builder.build_int_add(parity, constant(0x7fff), "")?;
    let nearest = upper_half(builder.build_int_add(bits, bias, "")?)?;
    let quiet_nan = builder.build_or(upper_half(bits)?, constant(0x40), "")?;
    let magnitude = builder.build_and(bits, constant(0x7fff_ffff), "")?;
    let infinity = constant(f32::INFINITY.to_bits().into());
    let is_nan = builder.build_int_compare(IntPredicate::UGT, magnitude, infinity, "")?;
    Ok(builder.build_select(is_nan, quiet_nan, nearest, "")?)
}

fn instructions<'c>(module: &Module<'c>) -> Vec<InstructionValue<'c>> {
    let blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    blocks.flat_map(|block| block.get_instructions()).collect()
}

fn yields_bf16<'c>(context: ContextRef<'c>, instruction: InstructionValue<'c>) -> bool {
    match instruction.get_type() {
        AnyTypeEnum::FloatType(scalar) => scalar == context.bf16_type(),
        AnyTypeEnum::VectorType(vector) => vector.get_element_type() == context.bf16_type().into(),
        _ => false,
    }
}

fn element_type(ty: BasicTypeEnum) -> BasicTypeEnum {
    match ty {
        BasicTypeEnum::VectorType(vector) => vector.get_element_type(),
        scalar => scalar,
    }
}
