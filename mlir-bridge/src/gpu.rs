//! The kernels of a launch plan, as a module of the `gpu` dialect.

use dpia::flat::{Buffer, Kernel, Stmt};
use dpia::gpu::{Body, Kernels};
use dpia::launch::{Argument, Launch};
use melior::Context;
use melior::ir::attribute::{ArrayAttribute, TypeAttribute};
use melior::ir::operation::OperationMutLike;
use melior::ir::r#type::FunctionType;
use melior::ir::{Attribute, BlockLike, Module};
use rise::ScalarType::{self, F32, F64, I32, I64, U32};
use rise::{Facts, Nat};

use crate::builder::{Builder, Type, Value, stored};
use crate::scope::Scope;
use crate::unit::Unit;
use crate::{DIALECTS, Error, Features};

/// One `gpu.module` called `kernels`, with a `gpu.func` for each launch.
pub fn emit_gpu<'c>(
    context: &'c Context,
    kernels: &Kernels,
    features: Features,
) -> Result<Module<'c>, Error> {
    for dialect in DIALECTS.into_iter().chain(["gpu", "nvvm"]) {
        context.get_or_load_dialect(dialect);
    }
    let plan = &kernels.plan;
    let (buffers, sizes, conditions) = (plan.buffers.clone(), plan.sizes.clone(), plan.conditions.clone());
    let interface = Kernel { buffers, sizes, conditions, floats: kernels.floats, body: Vec::new() };
    let unit = Unit::new(context, &interface, "kernels", features);
    let b = Builder::new(context);
    let functions = b.region(&[], |_| {
        plan.launches.iter().zip(&kernels.bodies).for_each(|(launch, body)| define(&unit, &b, launch, body));
    });
    let name = [("sym_name", b.string_attribute(unit.symbol))];
    let mut module = unit.module;
    module.body().append_operation(b.detached("gpu.module", &[], &name, &[], vec![functions]));
    module.as_operation_mut().set_attribute("gpu.container_module", Attribute::unit(context));
    crate::verify(context, &module)?;
    Ok(module)
}

fn define<'c>(unit: &Unit<'_, 'c>, module: &Builder<'c>, launch: &Launch, body: &Body) {
    let (b, buffers) = (Builder::new(module.context), &unit.kernel.buffers);
    let parameter = |argument: &Argument| match argument {
        Argument::Buffer(buffer) => unit.parameter_type(*buffer),
        Argument::Scalar(_) | Argument::Integer(_) => I64.into(),
    };
    let local = |Buffer { element, length, .. }: &Buffer| {
        Type::Local(*element, length.as_constant().expect("local memory has a constant length"))
    };
    let parameters: Vec<Type> = launch.arguments.iter().map(parameter).collect();
    let attributions: Vec<Type> = body.local.iter().map(|buffer| local(&buffers[*buffer])).collect();
    let region = b.region(&[parameters.as_slice(), &attributions].concat(), |values| {
        let threads = i64::from(launch.threads[0]);
        let facts = unit.kernel.conditions.iter().fold(Facts::default(), |facts, value| facts.assume(value));
        let mut scope = Scope::new(unit, &b, facts.with_index(&body.thread, &Nat::from(threads)));
        for (argument, &value) in launch.arguments.iter().zip(values) {
            match argument {
                Argument::Buffer(buffer) => drop(scope.buffers.insert(*buffer, value)),
                Argument::Scalar(buffer) => {
                    scope.buffers.insert(*buffer, from_bits(&b, value, stored(buffers[*buffer].element)));
                }
                Argument::Integer(name) => scope.bind(name.as_var().expect("an integer has a name"), value),
            }
        }
        scope.buffers.extend(body.local.iter().copied().zip(values[parameters.len()..].iter().copied()));
        let workgroups = launch.grid[0].as_constant().filter(|count| (1..=i32::MAX.into()).contains(count));
        scope.bind(&body.workgroup, number(&b, "gpu.block_id", workgroups));
        scope.bind(&body.thread, number(&b, "gpu.thread_id", Some(threads)));
        scope.block(&body.statements);
        b.effect("gpu.return", &[], &[]);
    });
    let aligned = vec![b.enum_attribute("{llvm.align = 32 : i64}"); attributions.len()];
    let signature = FunctionType::new(b.context, &b.types(&parameters), &[]);
    let mut attributes = vec![
        ("sym_name", b.string_attribute(&launch.name)),
        ("function_type", TypeAttribute::new(signature.into()).into()),
        ("gpu.kernel", Attribute::unit(b.context)),
        ("workgroup_attributions", b.integer_attribute(I64, attributions.len() as i64)),
        ("workgroup_attrib_attrs", ArrayAttribute::new(b.context, &aligned).into()),
    ];
    if fits_twice(private_words(&body.statements, buffers), launch.threads[0].into()) {
        attributes.push(("nvvm.minctasm", b.integer_attribute(I32, 2)));
    }
    module.operation("gpu.func", &[], &attributes, &[], vec![region]);
}

/// Whether a kernel with blocks in registers leaves room for a second workgroup on its processor, to work while
/// the first waits at a barrier. Unless it is told so, NVIDIA's assembler takes all the registers it can use.
fn fits_twice(private_words: i64, threads: i64) -> bool {
    const PROCESSOR_REGISTERS: i64 = 65536;
    /// For addresses, counters and operands.
    const OTHER_REGISTERS: i64 = 48;
    const SMALLEST_BLOCK: i64 = 32;
    private_words >= SMALLEST_BLOCK && 2 * threads * (private_words + OTHER_REGISTERS) <= PROCESSOR_REGISTERS
}

/// The most 32-bit words of private memory that are in scope at one time.
fn private_words(statements: &[Stmt], buffers: &[Buffer]) -> i64 {
    let each = statements.iter().map(|statement| match statement {
        Stmt::Local { buffer, body, .. } => {
            let Buffer { element, length, .. } = &buffers[*buffer];
            length.as_constant().unwrap_or(0) * element.bytes() as i64 / 4 + private_words(body, buffers)
        }
        Stmt::For { body, .. } | Stmt::While { body, .. } => private_words(body, buffers),
        Stmt::If { then, otherwise, .. } => {
            private_words(then, buffers).max(private_words(otherwise, buffers))
        }
        _ => 0,
    });
    each.max().unwrap_or(0)
}

/// The number of the workgroup or the thread. Its bound lets LLVM compute indices in 32 bits.
fn number(b: &Builder, operation: &str, bound: Option<i64>) -> Value {
    let bound = bound.map(|bound| ("upper_bound", b.integer_attribute(Type::Index, bound)));
    let attributes: Vec<_> =
        [("dimension", b.enum_attribute("#gpu<dim x>"))].into_iter().chain(bound).collect();
    b.to_i64(b.value(operation, &[], &attributes, Type::Index))
}

/// The scalar in the low bits of an `i64`.
fn from_bits(b: &Builder, bits: Value, element: ScalarType) -> Value {
    match element {
        F64 => b.convert("arith.bitcast", bits, F64),
        F32 => b.convert("arith.bitcast", b.convert("arith.trunci", bits, U32), F32),
        _ if element.bytes() == 8 => bits.retyped(element),
        _ => b.convert("arith.trunci", bits, element),
    }
}
