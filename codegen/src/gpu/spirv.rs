//! To SPIR-V 1.5, for Vulkan 1.2.
//!
//! MLIR's own conversion is not used. It leaves variables outside a function's first block, takes no
//! workgroup attributions, gets the remainder of the least integer wrong and lets drivers regroup floats.

mod arithmetic;
mod control;
mod writer;

use std::collections::HashMap;

use melior::ir::operation::OperationLike;
use melior::ir::{BlockRef, Module, OperationRef, ValueLike};
use mlir_sys as sys;
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, MemorySemantics, Op, Scope, StorageClass};

use super::{Function, Shape, arguments, axis, key, name, operations};
use crate::Error;
use crate::lower::{self, Pass};
use writer::{Id, Number, Section, Writer};

const PREPARE: &[Pass] = &[("lower-affine", sys::mlirRegisterConversionLowerAffinePass)];
/// The first workgroup comes before the integer parameters, as three 32-bit numbers.
const FIRST_INTEGER_OFFSET: u32 = 16;

/// One module with an entry point for each kernel.
///
/// A kernel's memrefs are storage buffers in set 0, bound from 0 in the order of its parameters. Its push
/// constants are its first workgroup, then from byte 16 its `i64` parameters. An `index` has 64 bits, as a
/// loop may count further than any buffer reaches. An access takes the low 32.
pub struct Spirv {
    pub words: Vec<u32>,
    /// The optional features that the device must have, as Vulkan names them.
    pub features: Vec<&'static str>,
    /// The local memory of each kernel.
    pub local_bytes: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SpirvOptions {
    /// For drivers that end loops early. Each kernel takes one more buffer, of two 32-bit words. If the
    /// first holds 2, the kernel sets the second when its loops no longer repeat.
    pub watch_loops: bool,
}

impl Spirv {
    pub fn new(mut module: Module, shapes: &[Shape], options: SpirvOptions) -> Result<Self, Error> {
        lower::run(&mut module, PREPARE)?;
        let (mut writer, mut local_bytes) = (Writer::new(), Vec::new());
        for shape in shapes {
            let function = Function::find(&module, &shape.name)?;
            local_bytes.push(Kernel::new(&mut writer, shape).define(function, options)?);
        }
        Ok(Self { features: writer.features(), words: writer.finish(), local_bytes })
    }
}

/// An entry point under construction.
struct Kernel<'a> {
    w: &'a mut Writer,
    shape: &'a Shape,
    values: HashMap<usize, Value>,
    memories: HashMap<usize, Memory>,
    /// The global variables that it uses.
    interface: Vec<Id>,
    /// Its positions in the grid and in the workgroup.
    workgroup: Vec<Value>,
    thread: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Value {
    id: Id,
    ty: Number,
}

#[derive(Clone, Copy)]
struct Memory {
    variable: Id,
    class: StorageClass,
    element: Number,
}

impl<'a> Kernel<'a> {
    fn new(w: &'a mut Writer, shape: &'a Shape) -> Self {
        let (values, memories, interface, workgroup, thread) = Default::default();
        Self { w, shape, values, memories, interface, workgroup, thread }
    }

    /// Gives the bytes of local memory.
    fn define(mut self, function: Function, options: SpirvOptions) -> Result<u64, Error> {
        let entry = self.w.begin_function();
        let (parameters, synchronises) = (function.parameters(), function.synchronises());
        let (memrefs, integers): (Vec<_>, Vec<_>) =
            parameters.iter().partition(|it| memref_type(**it).is_some());
        for (binding, &&memref) in (0..).zip(&memrefs) {
            let memory = self.storage_buffer(binding, sized_memref(memref)?.1);
            match function.may_write(memref) {
                false => self.w.decorate(memory.variable, Decoration::NonWritable, &[]),
                true if synchronises => self.w.decorate(memory.variable, Decoration::Coherent, &[]),
                true => {}
            }
            self.memories.insert(key(memref), memory);
        }
        let pushed = self.push_constants(integers.len());
        self.values.extend(integers.iter().map(|&&integer| key(integer)).zip(pushed[3..].iter().copied()));
        self.thread = self.built_in(BuiltIn::LocalInvocationId);
        for (within, &first) in self.built_in(BuiltIn::WorkgroupId).into_iter().zip(&pushed) {
            let position = self.binary(Op::IAdd, within, first);
            self.workgroup.push(position);
        }
        let mut local_bytes = 0;
        for attribution in arguments(function.body()).skip(parameters.len()) {
            local_bytes += self.allocate(attribution)?;
        }

        self.block(function.body())?;
        if options.watch_loops {
            let report = self.storage_buffer(memrefs.len() as u32, Number::I32);
            self.watch_loops(report);
        }
        self.w.end_function();
        let header = [ExecutionModel::GLCompute as u32, entry];
        let operands = [&header[..], &writer::string(&self.shape.name), &self.interface].concat();
        self.w.add(Section::EntryPoints, Op::EntryPoint, &operands);
        let size = [&[entry, ExecutionMode::LocalSize as u32][..], &self.shape.threads].concat();
        self.w.add(Section::Modes, Op::ExecutionMode, &size);
        self.w.keep_special_floats(entry);
        Ok(local_bytes)
    }

    /// Gives the operands of the block's terminator.
    fn block(&mut self, block: BlockRef) -> Result<Vec<Value>, Error> {
        for operation in operations(block) {
            if operation.next_in_block().is_none() {
                return self.operands(operation);
            }
            let results = self.operation(operation)?;
            self.values.extend(operation.results().map(|result| key(result.into())).zip(results));
        }
        Ok(Vec::new())
    }

    fn operation(&mut self, operation: OperationRef) -> Result<Vec<Value>, Error> {
        Ok(match name(operation).as_str() {
            "scf.if" => self.branch(operation)?,
            "scf.for" => self.counted_loop(operation)?,
            "scf.while" => self.while_loop(operation)?,
            "gpu.block_id" => vec![self.convert(Op::UConvert, self.workgroup[axis(operation)], Number::I64)],
            "gpu.thread_id" => vec![self.convert(Op::UConvert, self.thread[axis(operation)], Number::I64)],
            "gpu.block_dim" => vec![self.constant(Number::I64, self.shape.threads[axis(operation)].into())],
            "gpu.barrier" => {
                let memory = MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::UNIFORM_MEMORY;
                let order =
                    self.w.constant(Number::I32, (memory | MemorySemantics::ACQUIRE_RELEASE).bits().into());
                let scope = self.w.constant(Number::I32, Scope::Workgroup as u64);
                self.w.effect(Op::ControlBarrier, &[scope, scope, order]);
                Vec::new()
            }
            "memref.alloca" => {
                self.allocate(operation.result(0).expect("it has a result").into())?;
                Vec::new()
            }
            "memref.load" => {
                let (memory, operands) = (self.memory(operation, 0)?, self.operands(operation)?);
                vec![self.load(memory, operands[0])]
            }
            "memref.store" => {
                let (memory, operands) = (self.memory(operation, 1)?, self.operands(operation)?);
                self.store(memory, operands[1], operands[0]);
                Vec::new()
            }
            _ => vec![self.arithmetic(operation)?],
        })
    }

    /// The operands that are not memrefs.
    fn operands(&self, operation: OperationRef) -> Result<Vec<Value>, Error> {
        let numbers = operation.operands().map(key).filter(|operand| !self.memories.contains_key(operand));
        numbers
            .map(|operand| self.values.get(&operand).copied().ok_or_else(|| unsupported(operation)))
            .collect()
    }

    fn memory(&self, operation: OperationRef, position: usize) -> Result<Memory, Error> {
        let memory = operation.operand(position).ok().and_then(|operand| self.memories.get(&key(operand)));
        memory.copied().ok_or_else(|| unsupported(operation))
    }

    fn load(&mut self, memory: Memory, index: Value) -> Value {
        let pointer = self.element(memory, index);
        self.apply(Op::Load, memory.element, &[pointer])
    }

    fn store(&mut self, memory: Memory, index: Value, value: Value) {
        let pointer = self.element(memory, index);
        self.w.effect(Op::Store, &[pointer, value.id]);
    }

    fn element(&mut self, memory: Memory, index: Value) -> Id {
        let index = self.convert(Op::UConvert, index, Number::I32);
        let member = (memory.class == StorageClass::StorageBuffer).then(|| self.w.constant(Number::I32, 0));
        let path: Vec<Id> = [memory.variable].into_iter().chain(member).chain([index.id]).collect();
        self.w.access(memory.class, memory.element, &path)
    }

    /// Declares local or private memory. Gives the bytes of the former.
    fn allocate(&mut self, memref: melior::ir::Value) -> Result<u64, Error> {
        let (length, element) = sized_memref(memref)?;
        let is_local = memref.r#type().to_string().contains("workgroup");
        let class = if is_local { StorageClass::Workgroup } else { StorageClass::Function };
        let array = self.w.array(element, length.max(1));
        let variable = self.variable(class, array);
        self.memories.insert(key(memref), Memory { variable, class, element });
        Ok(if is_local { length * u64::from(element.bits().div_ceil(8)) } else { 0 })
    }

    fn storage_buffer(&mut self, binding: u32, element: Number) -> Memory {
        let (class, block) = (StorageClass::StorageBuffer, self.w.buffer_block(element));
        let variable = self.variable(class, block);
        self.w.decorate(variable, Decoration::DescriptorSet, &[0]);
        self.w.decorate(variable, Decoration::Binding, &[binding]);
        Memory { variable, class, element }
    }

    fn push_constants(&mut self, integers: usize) -> Vec<Value> {
        let first = (0..3).map(|axis| (Number::I32, 4 * axis));
        let rest = (0..integers as u32).map(|position| (Number::I64, FIRST_INTEGER_OFFSET + 8 * position));
        let members: Vec<(Number, u32)> = first.chain(rest).collect();
        let typed: Vec<(Id, u32)> = members.iter().map(|&(ty, offset)| (self.w.number(ty), offset)).collect();
        let block = self.w.block(&typed);
        let variable = self.variable(StorageClass::PushConstant, block);
        self.members(StorageClass::PushConstant, variable, members.iter().map(|member| member.0))
    }

    fn built_in(&mut self, which: BuiltIn) -> Vec<Value> {
        let component = self.w.number(Number::I32);
        let vector = self.w.ty(Op::TypeVector, &[component, 3]);
        let variable = self.variable(StorageClass::Input, vector);
        self.w.decorate(variable, Decoration::BuiltIn, &[which as u32]);
        self.members(StorageClass::Input, variable, [Number::I32; 3].into_iter())
    }

    fn members(
        &mut self,
        class: StorageClass,
        variable: Id,
        types: impl Iterator<Item = Number>,
    ) -> Vec<Value> {
        let load = |(position, ty)| {
            let position = self.w.constant(Number::I32, position);
            let pointer = self.w.access(class, ty, &[variable, position]);
            self.apply(Op::Load, ty, &[pointer])
        };
        (0..).zip(types).map(load).collect()
    }

    fn variable(&mut self, class: StorageClass, ty: Id) -> Id {
        let variable = self.w.variable(class, ty);
        self.interface.extend((class != StorageClass::Function).then_some(variable));
        variable
    }

    fn constant(&mut self, ty: Number, bits: u64) -> Value {
        Value { id: self.w.constant(ty, bits), ty }
    }

    fn apply(&mut self, op: Op, ty: Number, operands: &[Id]) -> Value {
        let result = self.w.number(ty);
        Value { id: self.w.value(op, result, operands), ty }
    }

    fn binary(&mut self, op: Op, x: Value, y: Value) -> Value {
        self.apply(op, x.ty, &[x.id, y.id])
    }
}

/// The text between the brackets of a memref's type.
fn memref_type(value: melior::ir::Value) -> Option<String> {
    Some(value.r#type().to_string().strip_prefix("memref<")?.strip_suffix('>')?.to_owned())
}

fn sized_memref(value: melior::ir::Value) -> Result<(u64, Number), Error> {
    let parse = |text: String| {
        let (length, element) = text.split(',').next()?.split_once('x')?;
        Some((length.parse().ok()?, Number::named(element)?))
    };
    memref_type(value).and_then(parse).ok_or_else(|| unsupported_type(value))
}

fn number_type(value: melior::ir::Value) -> Result<Number, Error> {
    Number::named(&value.r#type().to_string()).ok_or_else(|| unsupported_type(value))
}

fn unsupported_type(value: melior::ir::Value) -> Error {
    Error::Mlir(format!("the type {} has no translation to SPIR-V", value.r#type()))
}

fn unsupported(operation: OperationRef) -> Error {
    Error::Mlir(format!("this `{}` has no translation to SPIR-V", name(operation)))
}
