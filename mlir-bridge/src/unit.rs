//! The module under construction, and the functions and constants in it.

use std::cell::{Cell, RefCell};

use dpia::flat::{BufferId, Kernel, Storage};
use melior::Context;
use melior::ir::attribute::{ArrayAttribute, DenseElementsAttribute, DictionaryAttribute, TypeAttribute};
use melior::ir::r#type::{FunctionType, RankedTensorType};
use melior::ir::{Attribute, BlockLike, Identifier, Location, Module, Region};
use rise::{ScalarType, Tensor};

use crate::Features;
use crate::builder::{Builder, Type, Value, stored};

pub struct Unit<'a, 'c> {
    pub kernel: &'a Kernel,
    pub symbol: &'a str,
    pub features: Features,
    /// Whether the module must do without the OpenMP runtime.
    pub is_standalone: bool,
    pub module: Module<'c>,
    context: &'c Context,
    /// The constants and external functions that the module already has.
    declared: RefCell<Vec<String>>,
    parallel_loops: Cell<usize>,
}

impl<'a, 'c> Unit<'a, 'c> {
    pub fn new(context: &'c Context, kernel: &'a Kernel, symbol: &'a str, features: Features) -> Self {
        let module = Module::new(Location::unknown(context));
        let (declared, parallel_loops) = Default::default();
        Self { kernel, symbol, features, is_standalone: false, module, context, declared, parallel_loops }
    }

    /// Adds a function, which is private unless it has the kernel's name. `body` returns its result.
    pub fn define(
        &self,
        name: &str,
        parameters: &[Type],
        body: impl FnOnce(&Builder<'c>, &[Value]) -> Option<Value>,
    ) {
        let b = Builder::new(self.context);
        let mut results = Vec::new();
        let region = b.region(parameters, |arguments| {
            let result = body(&b, arguments);
            results.extend(result.map(|result| result.ty));
            b.effect("func.return", result.as_slice(), &[]);
        });
        self.add_function(name, parameters, &results, region);
    }

    /// A name for the body of one more parallel loop. The dot keeps it apart from every C identifier.
    pub fn parallel_body_name(&self) -> String {
        format!("{}.parallel{}", self.symbol, self.parallel_loops.replace(self.parallel_loops.get() + 1))
    }

    /// How many tasks of a parallel loop may run at once.
    pub fn threads(&self, b: &Builder) -> Value {
        const STANDALONE_TASKS: i64 = 64;
        if self.is_standalone { b.i64(STANDALONE_TASKS) } else { self.ask_openmp(b, "omp_get_max_threads") }
    }

    /// Calls an OpenMP routine that takes nothing and returns a count, which is widened to `i64`.
    pub fn ask_openmp(&self, b: &Builder, routine: &str) -> Value {
        let results = [ScalarType::I32.into()];
        if self.is_new(routine) {
            self.add_function(routine, &[], &results, Region::new());
        }
        b.convert("arith.extui", b.call(routine, &[], &results)[0], ScalarType::I64)
    }

    /// The memref that holds a constant buffer.
    pub fn constant(&self, b: &Builder<'c>, buffer: BufferId, values: &Tensor) -> Value {
        let name = format!("{}.constant{buffer}", self.symbol);
        let element = self.kernel.buffers[buffer].element;
        let ty = Type::Memref(element, Some(values.len() as i64));
        if self.is_new(&name) {
            let tensor = RankedTensorType::new(&[values.len() as u64], b.ty(stored(element).into()), None);
            let attributes = [
                ("sym_name", b.string_attribute(&name)),
                ("sym_visibility", b.string_attribute("private")),
                ("type", TypeAttribute::new(b.ty(ty)).into()),
                ("initial_value", DenseElementsAttribute::raw_buffer(tensor.into(), values.bytes()).into()),
                ("constant", Attribute::unit(self.context)),
                b.alignment(Builder::ALIGNMENT),
            ];
            self.module.body().append_operation(b.detached("memref.global", &[], &attributes, &[], vec![]));
        }
        b.global(&name, ty)
    }

    /// The type under which a buffer is passed. Only a static memref becomes a bare pointer, so one of
    /// run-time length travels with length zero and is resized on arrival.
    pub fn parameter_type(&self, buffer: BufferId) -> Type {
        let buffer = &self.kernel.buffers[buffer];
        match buffer.storage {
            Storage::Input { by_value: true, .. } => stored(buffer.element).into(),
            _ => Type::Memref(buffer.element, Some(buffer.length.as_constant().unwrap_or(0).max(0))),
        }
    }

    fn add_function(&self, name: &str, parameters: &[Type], results: &[Type], body: Region<'c>) {
        let b = Builder::new(self.context);
        let signature = FunctionType::new(self.context, &b.types(parameters), &b.types(results));
        let promises: Vec<_> = parameters.iter().map(|&ty| self.parameter_attributes(ty)).collect();
        let mut attributes = vec![
            ("sym_name", b.string_attribute(name)),
            ("function_type", TypeAttribute::new(signature.into()).into()),
            ("arg_attrs", ArrayAttribute::new(self.context, &promises).into()),
        ];
        if name != self.symbol {
            attributes.push(("sym_visibility", b.string_attribute("private")));
        }
        self.module.body().append_operation(b.detached("func.func", &[], &attributes, &[], vec![body]));
    }

    /// A narrow integer gets no extension attribute: the callee then widens it, whatever the caller did.
    fn parameter_attributes(&self, ty: Type) -> Attribute<'c> {
        let no_alias = (Identifier::new(self.context, "llvm.noalias"), Attribute::unit(self.context));
        DictionaryAttribute::new(self.context, matches!(ty, Type::Memref(..)).then_some(no_alias).as_slice())
            .into()
    }

    fn is_new(&self, name: &str) -> bool {
        let mut declared = self.declared.borrow_mut();
        let is_new = !declared.iter().any(|known| known == name);
        if is_new {
            declared.push(name.to_owned());
        }
        is_new
    }
}
