//! Shorthand for building kernels and calling them.

use std::ffi::c_void;
use std::ptr;

use codegen::{Compiled, Target};
use dpia::flat::{Buffer, BufferId, Expr, Kernel, Stmt, Storage};
use mlir_bridge::Features;
use rise::{FloatMode, Mode, Nat, Op, Scalar, ScalarType, Symbol};

pub use crate::guarded::{Guard, Memory};

pub const INPUT: Storage = Storage::Input { by_value: false, bound: None };

pub struct Draft(pub Kernel);

#[derive(Clone, Copy)]
pub struct Array(pub BufferId, pub ScalarType);

impl Draft {
    pub fn new() -> Self {
        let (buffers, sizes, conditions, body) = Default::default();
        Self(Kernel { buffers, sizes, conditions, floats: FloatMode::Strict, body })
    }

    pub fn size(&mut self) -> Nat {
        let name = Symbol::fresh("n");
        self.0.sizes.push(name.clone());
        Nat::var(&name)
    }

    pub fn buffer(&mut self, storage: Storage, element: ScalarType, length: impl Into<Nat>) -> Array {
        let id = self.0.buffers.len();
        self.0.buffers.push(Buffer { name: format!("b{id}"), element, length: length.into(), storage });
        Array(id, element)
    }

    pub fn push(&mut self, statement: Stmt) {
        self.0.body.push(statement);
    }

    pub fn mlir(&self) -> Result<String, mlir_bridge::Error> {
        let context = mlir_bridge::context();
        Ok(mlir_bridge::emit(&context, &self.0, "kernel", Features::default())?.as_operation().to_string())
    }

    pub fn compile(&self, target: &Target) -> Compiled {
        let (context, features) = (
            mlir_bridge::context(),
            Features {
                avx512: target.has_feature("avx512f"),
                dots: mlir_bridge::Dots::of(|name| target.has_feature(name)),
                ..Features::default()
            },
        );
        Compiled::new(mlir_bridge::emit(&context, &self.0, "kernel", features).unwrap(), target).unwrap()
    }

    pub fn load(&self) -> Loaded {
        self.load_for(&Target::host())
    }

    pub fn load_for(&self, target: &Target) -> Loaded {
        let mut kernel = self.compile(target).load("kernel").unwrap();
        kernel.set_threads(3.try_into().unwrap());
        Loaded(kernel)
    }

    /// Loads the code that a GPU would get, which calls no library.
    pub fn load_as_for_gpu(&self) -> Loaded {
        let (context, features) = (mlir_bridge::context(), Features { gpu: true, ..Default::default() });
        let module = mlir_bridge::emit(&context, &self.0, "kernel", features).unwrap();
        Loaded(Compiled::new(module, &Target::host()).unwrap().load("kernel").unwrap())
    }

    /// The code for a processor with AVX-512.
    pub fn assembly(&self) -> String {
        self.compile(&Target::named("skylake-avx512").unwrap()).assembly().unwrap()
    }
}

/// This machine, and the oldest of its kind, which on x86 has neither masks nor fused multiplication.
pub fn targets() -> [Target; 2] {
    [Target::host(), Target::named(std::env::consts::ARCH).unwrap()]
}

pub struct Loaded(codegen::Kernel);

impl Loaded {
    pub fn call(&self, buffers: &[&Memory], sizes: &[i64]) -> i32 {
        let sizes = sizes.iter().map(|size| ptr::from_ref(size).cast_mut().cast());
        let slots: Vec<*mut c_void> = buffers.iter().map(|buffer| buffer.slot()).chain(sizes).collect();
        // SAFETY: each test passes buffers of the lengths that its kernel declares.
        let status = unsafe { self.0.call(&slots) };
        assert!(buffers.iter().all(|buffer| buffer.has_clean_margins()));
        status
    }
}

impl Array {
    pub fn at(self, offset: impl Into<Nat>) -> Expr {
        Expr::Load { buffer: self.0, offset: offset.into(), element: self.1 }
    }

    pub fn set(self, offset: impl Into<Nat>, value: Expr) -> Stmt {
        Stmt::Store { buffer: self.0, offset: offset.into(), value, streaming: false }
    }

    pub fn declare(self, per_lane: bool, body: Vec<Stmt>) -> Stmt {
        Stmt::Local { buffer: self.0, per_lane, body }
    }
}

pub fn range(
    mode: Mode,
    start: impl Into<Nat>,
    end: impl Into<Nat>,
    body: impl FnOnce(&Nat) -> Vec<Stmt>,
) -> Stmt {
    let index = Symbol::fresh("i");
    Stmt::For { body: body(&Nat::var(&index)), index, start: start.into(), end: end.into(), mode }
}

pub fn each(end: impl Into<Nat>, body: impl FnOnce(&Nat) -> Vec<Stmt>) -> Stmt {
    range(Mode::Sequential, 0, end, body)
}

pub fn vector(lanes: i64, body: impl FnOnce(&Nat) -> Vec<Stmt>) -> Stmt {
    range(Mode::Vector, 0, lanes, body)
}

/// A loop up to `end` in vectors, the last of which is masked.
pub fn vectors(end: &Nat, lanes: i64, body: impl FnOnce(&Nat) -> Vec<Stmt>) -> Stmt {
    each(end.div_ceil(&lanes.into()), |tile| {
        vec![vector(lanes, |lane| {
            let index = tile * lanes + lane;
            vec![when(below(&index, end), body(&index))]
        })]
    })
}

pub fn when(condition: Expr, then: Vec<Stmt>) -> Stmt {
    Stmt::If { condition, then, otherwise: Vec::new() }
}

pub fn choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr::If(Box::new([condition, then, otherwise]))
}

pub fn below(index: &Nat, end: impl Into<Nat>) -> Expr {
    Expr::NotNegative(end.into() - 1 - index)
}

pub fn op<const N: usize>(op: Op, operands: [Expr; N]) -> Expr {
    Expr::Op(op, operands.into())
}

pub fn literal(ty: ScalarType, value: i64) -> Expr {
    Expr::Literal(Scalar::from_integer(ty, value.into()))
}

impl Memory {
    pub fn of(ty: ScalarType, values: impl IntoIterator<Item = i64>) -> Self {
        Self::new(ty, Guard::After, values.into_iter().map(|x| Scalar::from_integer(ty, x.into()).bits()))
    }

    pub fn filled(ty: ScalarType, length: i64, value: i64) -> Self {
        Self::of(ty, (0..length).map(|_| value))
    }

    pub fn values(&self) -> Vec<i64> {
        self.bits().into_iter().map(|bits| Scalar::from_bits(self.ty, bits).to_integer() as i64).collect()
    }
}
