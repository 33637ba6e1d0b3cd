//! The public function, which checks the arguments and owns the heap buffers.

use dpia::flat::{Buffer, BufferId, Storage};
use rise::{Facts, ScalarType};

use crate::builder::{Builder, Compare, Type, Value};
use crate::conditions;
use crate::scope::Scope;
use crate::unit::Unit;

#[derive(Clone, Copy)]
enum Status {
    Done = 0,
    BadArguments = 1,
    OutOfMemory = 2,
}

pub fn define(unit: &Unit) {
    let kernel = unit.kernel;
    let buffers = buffers_where(unit, Storage::is_argument);
    let sizes = kernel.sizes.iter().map(|_| ScalarType::I64.into());
    let parameters: Vec<Type> = buffers.iter().map(|&id| unit.parameter_type(id)).chain(sizes).collect();
    unit.define(unit.symbol, &parameters, |b, arguments| {
        let (pointers, sizes) = arguments.split_at(buffers.len());
        let mut scope = Scope::new(unit, b, Facts::default());
        kernel.sizes.iter().zip(sizes).for_each(|(name, &size)| scope.bind(name, size));
        let arguments: Vec<_> = buffers.iter().copied().zip(pointers.iter().copied()).collect();
        Some(require(b, Some(conditions::hold(&scope)), Status::BadArguments, || {
            require(b, indices_in_range(&scope, &arguments), Status::BadArguments, || {
                with_heap(&scope, |heap| compute(unit, b, &[arguments.as_slice(), heap].concat(), sizes))
            })
        }))
    });
}

/// Defines and calls the function that runs the kernel's body.
fn compute(unit: &Unit, caller: &Builder, buffers: &[(BufferId, Value)], sizes: &[Value]) {
    let kernel = unit.kernel;
    let name = format!("{}.compute", unit.symbol);
    let arguments: Vec<Value> =
        buffers.iter().map(|&(_, value)| value).chain(sizes.iter().copied()).collect();
    let parameters: Vec<Type> = arguments.iter().map(|argument| argument.ty).collect();
    unit.define(&name, &parameters, |b, arguments| {
        let facts = kernel.conditions.iter().fold(Facts::default(), |facts, value| facts.assume(value));
        let mut scope = Scope::new(unit, b, facts);
        kernel.sizes.iter().zip(&arguments[buffers.len()..]).for_each(|(name, &size)| scope.bind(name, size));
        for (&(id, _), &argument) in buffers.iter().zip(arguments) {
            if is_per_thread(&kernel.buffers[id]) {
                scope.buffers.insert(id, argument);
            } else {
                scope.receive(id, argument);
            }
        }
        scope.function_body(&kernel.body);
        None
    });
    caller.call(&name, &arguments, &[]);
}

/// The status of `rest` if there is no condition or it holds, else `failure`.
fn require(b: &Builder, condition: Option<Value>, failure: Status, rest: impl FnOnce() -> Value) -> Value {
    match condition {
        Some(condition) => b.choose(condition, rest, || b.integer(ScalarType::I32, failure as i64)),
        None => rest(),
    }
}

/// Whether each input of index type is below its bound, if there are any.
fn indices_in_range(scope: &Scope, arguments: &[(BufferId, Value)]) -> Option<Value> {
    let (b, mut scope) = (scope.b, scope.clone());
    let mut checks = Vec::new();
    for &(id, argument) in arguments {
        let buffer = &scope.unit.kernel.buffers[id];
        let Storage::Input { by_value, bound: Some(bound) } = &buffer.storage else { continue };
        scope.receive(id, argument);
        let bound = scope.nat(bound);
        let fits = |index| b.all([b.test(index, Compare::Ge, 0), b.compare(index, Compare::Lt, bound)]);
        checks.push(match by_value {
            true => fits(argument),
            false => b.for_all(scope.offset(&buffer.length), |at| fits(b.load(scope.memref(id), at, 1))),
        });
    }
    (!checks.is_empty()).then(|| b.all(checks))
}

/// Allocates the heap buffers, runs `body` on them if all went well, frees them and gives the status.
fn with_heap(scope: &Scope, body: impl FnOnce(&[(BufferId, Value)])) -> Value {
    let (b, unit) = (scope.b, scope.unit);
    let heap = buffers_where(unit, |storage| matches!(storage, Storage::Heap { .. }));
    let blocks: Vec<Value> = heap.iter().map(|&id| b.allocate(b.to_index(heap_bytes(scope, id)))).collect();
    let present = blocks.iter().map(|&block| b.test(b.address(block), Compare::Ne, 0));
    let status = require(b, (!heap.is_empty()).then(|| b.all(present)), Status::OutOfMemory, || {
        let argument = |(&id, &block): (&BufferId, &Value)| match is_per_thread(&unit.kernel.buffers[id]) {
            true => (id, b.resize(block, None)),
            false => (id, b.view(block, b.index(0), unit.parameter_type(id))),
        };
        body(&heap.iter().zip(&blocks).map(argument).collect::<Vec<_>>());
        b.integer(ScalarType::I32, Status::Done as i64)
    });
    blocks.iter().for_each(|&block| b.effect("memref.dealloc", &[block], &[]));
    status
}

/// The bytes to allocate. Too many for an `i64` become its greatest value, which no allocator can supply.
fn heap_bytes(scope: &Scope, id: BufferId) -> Value {
    let (b, buffer) = (scope.b, &scope.unit.kernel.buffers[id]);
    if !is_per_thread(buffer) {
        return scope.nat(&buffer.bytes());
    }
    let (slice, threads) = (slice_bytes(scope, id), scope.unit.threads(b));
    let (total, fits) = conditions::multiply(b, slice, threads);
    b.select(b.all([fits, b.test(slice, Compare::Ge, 0)]), total, b.i64(i64::MAX))
}

/// The distance between two threads' slices of a buffer, which is negative if it overflows.
pub fn slice_bytes(scope: &Scope, id: BufferId) -> Value {
    // Processors fetch cache lines in pairs.
    const GRAIN: i64 = 2 * Builder::ALIGNMENT;
    let bytes = scope.nat(&scope.unit.kernel.buffers[id].bytes());
    scope.b.immediate("arith.andi", scope.b.immediate("arith.addi", bytes, 2 * GRAIN - 1), -GRAIN)
}

pub fn is_per_thread(buffer: &Buffer) -> bool {
    buffer.storage == Storage::Heap { per_thread: true }
}

fn buffers_where(unit: &Unit, test: impl Fn(&Storage) -> bool) -> Vec<BufferId> {
    let buffers = &unit.kernel.buffers;
    (0..buffers.len()).filter(|&id| test(&buffers[id].storage)).collect()
}
