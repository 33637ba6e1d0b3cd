//! To PTX, through the NVVM dialect and LLVM's NVPTX back end. It needs nothing from the CUDA toolkit.

use inkwell::OptimizationLevel;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Linkage;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine, TargetTriple};
use inkwell::values::BasicMetadataValueEnum;
use melior::Context;
use melior::ir::attribute::TypeAttribute;
use melior::ir::operation::{
    OperationBuilder, OperationLike, OperationMutLike, OperationRefMut, WalkOrder, WalkResult,
};
use melior::ir::r#type::{FunctionType, IntegerType};
use melior::ir::{BlockLike, Location, Module, OperationRef, Type, Value, ValueLike};
use mlir_sys as sys;

use super::{Function, Shape, axis, container, name};
use crate::Error;
use crate::lower::{self, Pass};

const TRIPLE: &str = "nvptx64-nvidia-cuda";
/// The driver compiles PTX for this architecture on it and on every later one.
const CHIP: &str = "sm_80";
const PTX_VERSION: &str = "+ptx78";
/// Of every buffer in global and local memory: what a matrix fragment needs.
const ALIGNMENT: u32 = 32;
const LOCAL_ADDRESS_SPACE: u16 = 3;

/// The NVVM conversion calls libdevice even for what is one instruction. Each such routine, and its intrinsic.
const ROUTINES: [(&str, &str); 7] = [
    ("abs", "llvm.abs"),
    ("fabs", "llvm.fabs"),
    ("floor", "llvm.floor"),
    ("rint", "llvm.roundeven"),
    ("sqrt", "llvm.sqrt"),
    ("copysign", "llvm.copysign"),
    ("fma", "llvm.fma"),
];

const PREPARE: &[Pass] = &[("lower-affine", sys::mlirRegisterConversionLowerAffinePass)];
const LOWER: &[Pass] = &[
    ("convert-scf-to-cf", sys::mlirRegisterConversionSCFToControlFlowPass),
    (
        "gpu.module(convert-gpu-to-nvvm{use-bare-ptr-memref-call-conv=true})",
        sys::mlirRegisterConversionConvertGpuOpsToNVVMOps,
    ),
    ("convert-math-to-llvm", sys::mlirRegisterConversionConvertMathToLLVMPass),
    ("reconcile-unrealized-casts", sys::mlirRegisterConversionReconcileUnrealizedCastsPass),
];

/// Kernels for NVIDIA's GPUs. Each takes its own parameters, then its first workgroup as three `i64`s.
pub struct Ptx {
    /// The optimised LLVM IR that the text was made from.
    pub llvm_ir: String,
    pub text: String,
}

impl Ptx {
    pub fn new(mut module: Module, shapes: &[Shape]) -> Result<Self, Error> {
        let context = module.context();
        // SAFETY: the context outlives its module, and the handle that is borrowed lives in the shadowed variable.
        let context = unsafe { context.to_ref() };
        context.get_or_load_dialect("arith");
        lower::run(&mut module, PREPARE)?;
        let mut unshared = Vec::new();
        for shape in shapes {
            let function = Function::find(&module, &shape.name)?;
            // LLVM would move a `noalias` access across a barrier, past another thread's write.
            let is_unshared = |&parameter: &Value| !function.synchronises() || !function.may_write(parameter);
            unshared.push(function.parameters().iter().map(is_unshared).collect::<Vec<_>>());
            add_first_workgroup(context, function, shape);
        }
        lower::run(&mut module, LOWER)?;

        let llvm = inkwell::context::Context::create();
        let kernels = lower::translate(context, container(&module)?, &llvm)?;
        for (shape, unshared) in shapes.iter().zip(&unshared) {
            annotate(&kernels, shape, unshared)?;
        }
        define_routines(&kernels)?;
        generate(&kernels)
    }
}

/// Appends three parameters, and adds them to the workgroup's position along the axes that may be cut.
fn add_first_workgroup<'c>(context: &'c Context, function: Function<'c, '_>, shape: &Shape) {
    let (location, wide) = (Location::unknown(context), Type::from(IntegerType::new(context, 64)));
    let mut types: Vec<Type> = function.parameters().iter().map(ValueLike::r#type).collect();
    let first = [0, 1, 2].map(|axis| function.body().insert_argument(types.len() + axis, wide, location));
    types.extend([wide; 3]);
    // SAFETY: the operation is live, and nothing else is looking at its attributes.
    let mut editable = unsafe { OperationRefMut::from_raw(function.0.to_raw()) };
    editable.set_attribute(
        "function_type",
        TypeAttribute::new(FunctionType::new(context, &types, &[]).into()).into(),
    );

    let mut positions = Vec::new();
    function.0.walk(WalkOrder::PreOrder, |operation| {
        if name(operation) == "gpu.block_id" && shape.is_cut[axis(operation)] {
            positions.push(operation.to_raw());
        }
        WalkResult::Advance
    });
    for position in positions {
        // SAFETY: no operation has been erased since the walk.
        let position = unsafe { OperationRef::from_raw(position) };
        let block = position.block().expect("it was found in a block");
        let insert = |after, name, operands: &[Value<'c, '_>]| {
            let builder = OperationBuilder::new(name, location).add_operands(operands);
            let built = builder.add_results(&[Type::index(context)]).build().expect("nothing is inferred");
            block.insert_operation_after(after, built)
        };
        let start = insert(position, "arith.index_cast", &[first[axis(position)]]);
        let sum = insert(start, "arith.addi", &[result(start), result(start)]);
        // SAFETY: all three are live, and the sum comes before every other use of the position.
        unsafe {
            sys::mlirValueReplaceAllUsesOfWith(result(position).to_raw(), result(sum).to_raw());
            sys::mlirOperationSetOperand(sum.to_raw(), 0, result(position).to_raw());
        }
    }
}

fn result<'c: 'm, 'm>(operation: OperationRef<'c, 'm>) -> Value<'c, 'm> {
    operation.result(0).expect("it has a result").into()
}

fn annotate(module: &inkwell::module::Module, shape: &Shape, unshared: &[bool]) -> Result<(), Error> {
    let context = module.get_context();
    let kernel = module.get_function(&shape.name).ok_or_else(|| Error::llvm("a kernel has gone missing"))?;
    let threads = shape.threads.map(|count| count.to_string()).join(",");
    kernel.add_attribute(AttributeLoc::Function, context.create_string_attribute("nvvm.reqntid", &threads));
    let known = |name, value| context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), value);
    for ((position, parameter), &is_unshared) in (0..).zip(kernel.get_param_iter()).zip(unshared) {
        if parameter.is_pointer_value() {
            kernel.add_attribute(AttributeLoc::Param(position), known("align", ALIGNMENT.into()));
            if is_unshared {
                kernel.add_attribute(AttributeLoc::Param(position), known("noalias", 0));
            }
        }
    }
    Ok(())
}

fn define_routines(module: &inkwell::module::Module) -> Result<(), Error> {
    let context = module.get_context();
    for (name, intrinsic) in ROUTINES {
        for routine in
            ["", "f"].into_iter().filter_map(|suffix| module.get_function(&format!("__nv_{name}{suffix}")))
        {
            let operands = routine.get_params();
            let declared = Intrinsic::find(intrinsic)
                .and_then(|it| it.get_declaration(module, &[operands[0].get_type()]));
            let callee = declared.ok_or_else(|| Error::llvm(format!("there is no {intrinsic}")))?;
            // The least integer is its own magnitude, and not poison.
            let flag = operands[0].is_int_value().then(|| context.bool_type().const_zero().into());
            let arguments: Vec<BasicMetadataValueEnum> =
                operands.iter().map(|&it| it.into()).chain(flag).collect();
            let builder = context.create_builder();
            builder.position_at_end(context.append_basic_block(routine, ""));
            let call = builder.build_call(callee, &arguments, "")?;
            builder.build_return(Some(&call.try_as_basic_value().unwrap_basic()))?;
            routine.set_linkage(Linkage::Internal);
        }
    }
    Ok(())
}

fn generate(module: &inkwell::module::Module) -> Result<Ptx, Error> {
    let machine = machine()?;
    module.set_source_file_name("risec");
    crate::llvm::set_machine(module, &machine);
    for global in module.get_globals() {
        if global.as_pointer_value().get_type().get_address_space() == LOCAL_ADDRESS_SPACE.into() {
            global.set_alignment(ALIGNMENT);
        }
    }
    module.verify().map_err(Error::llvm)?;
    module.run_passes("default<O3>", &machine, PassBuilderOptions::create()).map_err(Error::llvm)?;
    let mut external = module.get_functions().filter(|function| function.as_global_value().is_declaration());
    if let Some(routine) = external.find(|function| function.get_intrinsic_id() == 0) {
        return Err(Error::llvm(format!("a kernel calls {:?}, which the driver lacks", routine.get_name())));
    }
    let llvm_ir = module.to_string();
    let text = machine.write_to_memory_buffer(module, FileType::Assembly).map_err(Error::llvm)?;
    Ok(Ptx { llvm_ir, text: String::from_utf8_lossy(text.as_slice()).trim_end_matches('\0').to_owned() })
}

fn machine() -> Result<TargetMachine, Error> {
    inkwell::targets::Target::initialize_nvptx(&InitializationConfig::default());
    let triple = TargetTriple::create(TRIPLE);
    let backend = inkwell::targets::Target::from_triple(&triple).map_err(Error::llvm)?;
    let level = OptimizationLevel::Aggressive;
    backend
        .create_target_machine(&triple, CHIP, PTX_VERSION, level, RelocMode::Default, CodeModel::Default)
        .ok_or_else(|| Error::llvm("no code generator for PTX"))
}
