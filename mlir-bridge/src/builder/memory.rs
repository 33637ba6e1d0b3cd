//! Buffers and accesses to them. Offsets are `index` values, and a `bool` is a byte in memory.

use melior::ir::Attribute;
use melior::ir::attribute::{DenseI64ArrayAttribute, FlatSymbolRefAttribute};
use rise::ScalarType::{self, Bool, I32, I64, U8};

use super::{Builder, Compare, DYNAMIC, Type, Value, stored};

impl<'c> Builder<'c> {
    /// The alignment of every buffer that a kernel makes: a cache line, and the widest vector.
    pub const ALIGNMENT: i64 = 64;

    pub fn alloca(&self, element: ScalarType, length: i64) -> Value {
        let attributes = [self.alignment(Self::ALIGNMENT), self.segments(&[0, 0])];
        self.at_top(|| self.value("memref.alloca", &[], &attributes, Type::Memref(element, Some(length))))
    }

    /// Heap memory, whose address is zero if there was none.
    pub fn allocate(&self, bytes: Value) -> Value {
        let attributes = [self.alignment(Self::ALIGNMENT), self.segments(&[1, 0])];
        self.value("memref.alloc", &[bytes], &attributes, Type::Memref(U8, None))
    }

    pub fn global(&self, name: &str, ty: Type) -> Value {
        let name = FlatSymbolRefAttribute::new(self.context, name).into();
        self.pure("memref.get_global", &[], &[("name", name)], ty)
    }

    /// The part of a buffer of bytes that starts at `offset`, as a memref of static type.
    pub fn view(&self, bytes: Value, offset: Value, ty: Type) -> Value {
        self.pure("memref.view", &[bytes, offset], &[], ty)
    }

    /// The same memory with a run-time `length`, or else with length zero.
    pub fn resize(&self, buffer: Value, length: Option<Value>) -> Value {
        let list = |value| DenseI64ArrayAttribute::new(self.context, &[value]).into();
        let fixed = length.is_none().then_some(0);
        let attributes = [
            ("static_offsets", list(0)),
            ("static_sizes", list(fixed.unwrap_or(DYNAMIC))),
            ("static_strides", list(1)),
            self.segments(&[1, 0, length.is_some().into(), 0]),
        ];
        let operands: Vec<Value> = [buffer].into_iter().chain(length).collect();
        self.pure("memref.reinterpret_cast", &operands, &attributes, Type::Memref(buffer.element(), fixed))
    }

    /// Where a buffer starts, as an `i64`.
    pub fn address(&self, buffer: Value) -> Value {
        self.to_i64(self.pure("memref.extract_aligned_pointer_as_index", &[buffer], &[], Type::Index))
    }

    /// Reads consecutive elements.
    pub fn load(&self, buffer: Value, offset: Value, lanes: usize) -> Value {
        let name = if lanes == 1 { "memref.load" } else { "vector.load" };
        let ty = Type::Number(stored(buffer.element()), lanes);
        self.decode(self.value(name, &[buffer, offset], &[], ty), buffer.element())
    }

    pub fn store(&self, buffer: Value, offset: Value, value: Value) {
        let name = if value.is_vector() { "vector.store" } else { "memref.store" };
        self.effect(name, &[self.encode(value), buffer, offset], &[]);
    }

    /// Writes a vector past the caches.
    pub fn stream(&self, buffer: Value, offset: Value, value: Value, alignment: i64) {
        let attributes = [("nontemporal", self.integer_attribute(Bool, 1)), self.alignment(alignment)];
        self.effect("vector.store", &[self.encode(value), buffer, offset], &attributes);
    }

    /// Orders streamed writes before all that follows.
    pub fn fence(&self) {
        const SEQUENTIALLY_CONSISTENT: i64 = 7;
        self.effect("llvm.fence", &[], &[("ordering", self.integer_attribute(I64, SEQUENTIALLY_CONSISTENT))]);
    }

    /// Lanes that are off read nothing, and are zero.
    pub fn masked_load(&self, buffer: Value, offset: Value, mask: Value) -> Value {
        self.masked_read("vector.maskedload", &[buffer, offset], mask)
    }

    pub fn masked_store(&self, buffer: Value, offset: Value, mask: Value, value: Value) {
        self.effect("vector.maskedstore", &[buffer, offset, mask, self.encode(value)], &[]);
    }

    pub fn gather(&self, buffer: Value, base: Value, offsets: Value, mask: Value) -> Value {
        self.masked_read("vector.gather", &[buffer, base, offsets], mask)
    }

    pub fn scatter(&self, buffer: Value, base: Value, offsets: Value, mask: Value, value: Value) {
        self.effect("vector.scatter", &[buffer, base, offsets, mask, self.encode(value)], &[]);
    }

    pub fn prefetch(&self, buffer: Value, offset: Value) {
        let attributes = [
            ("isWrite", self.integer_attribute(Bool, 0)),
            ("isDataCache", self.integer_attribute(Bool, 1)),
            ("localityHint", self.integer_attribute(I32, 3)),
        ];
        self.effect("memref.prefetch", &[buffer, offset], &attributes);
    }

    /// The `element` that a value from memory or from C stands for.
    pub fn decode(&self, value: Value, element: ScalarType) -> Value {
        if element == Bool { self.test(value, Compare::Ne, 0) } else { value }
    }

    fn encode(&self, value: Value) -> Value {
        if value.element() == Bool { self.convert("arith.extui", value, U8) } else { value }
    }

    fn masked_read(&self, name: &str, place: &[Value], mask: Value) -> Value {
        let zeros = self.zeros(stored(place[0].element()), mask.lanes());
        self.decode(self.value(name, &[place, &[mask, zeros]].concat(), &[], zeros.ty), place[0].element())
    }

    pub fn alignment(&self, bytes: i64) -> (&'static str, Attribute<'c>) {
        ("alignment", self.integer_attribute(I64, bytes))
    }
}
