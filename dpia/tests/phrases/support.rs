//! Translating source text, and counting what a flat kernel does.

use dpia::flat::{Expr, Kernel, Stmt};
use dpia::{Comm, Procedure};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rise::{FloatMode, Module, Op, Scalar, Sizes, Tolerance};
use strategies::{Settings, Strategy};

/// The procedure, once it has been seen to give the source's result with every size at 4 and at 7.
pub fn translated(source: &str, strategy: &str) -> Procedure {
    let module = Module::from_source("test.rise", source).unwrap_or_else(|error| panic!("{error}"));
    let program = module.program(None).unwrap_or_else(|error| panic!("{error}"));
    let settings = Settings {
        sizes: Sizes::new(),
        floats: FloatMode::Strict,
        machine: strategies::Machine { vector_bytes: 16, ..Default::default() },
        trace: false,
    };
    let scheduled =
        Strategy::resolve(strategy, &module).and_then(|strategy| strategy.apply(&program, &settings));
    let procedure = dpia::translate(&scheduled.unwrap_or_else(|error| panic!("{error}")).program).unwrap();
    for value in [4, 7] {
        let sizes: Sizes = program.sizes.iter().map(|size| (size.clone(), value)).collect();
        let inputs = rise::random::inputs(&program, &sizes, &mut ChaCha8Rng::seed_from_u64(0)).unwrap();
        let (expected, found) = (program.interpret(&sizes, &inputs), procedure.interpret(&sizes, &inputs));
        rise::compare(&expected.unwrap(), &found.unwrap(), Tolerance::EXACT)
            .unwrap_or_else(|difference| panic!("{difference}\n{procedure}"));
    }
    procedure
}

/// Every command, outer ones first.
pub fn commands(comm: &Comm) -> Vec<&Comm> {
    [comm].into_iter().chain(comm.parts().into_iter().flat_map(commands)).collect()
}

/// What one run of a kernel executes.
#[derive(Debug, Default)]
pub struct Counts {
    /// The number of iterations of each loop that holds no other, each time that it is reached.
    pub trips: Vec<i64>,
    /// Conditions tested in such loops.
    pub inner_tests: usize,
    pub ops: Vec<Op>,
}

impl Counts {
    /// Runs the kernel on zeros, with `size` for every size. Only scalars in memory are remembered.
    pub fn of(procedure: &Procedure, size: i64) -> Self {
        let kernel: Kernel = procedure.flatten(FloatMode::Strict).unwrap();
        let names = kernel.sizes.iter().map(|symbol| (symbol.clone(), size)).collect();
        let mut run = Run { names, last_stored: vec![0; kernel.buffers.len()], counts: Self::default() };
        run.block(&kernel.body);
        run.counts
    }

    pub fn count(&self, op: Op) -> usize {
        self.ops.iter().filter(|own| **own == op).count()
    }
}

struct Run {
    names: Sizes,
    last_stored: Vec<u64>,
    counts: Counts,
}

impl Run {
    /// Gives the number of conditions tested outside any loop.
    fn block(&mut self, body: &[Stmt]) -> usize {
        let mut tests = 0;
        for stmt in body {
            match stmt {
                Stmt::Store { buffer, value, .. } => {
                    self.last_stored[*buffer] = self.value(value, &mut tests).bits()
                }
                Stmt::Let { name, value } => {
                    let value = self.value(value, &mut tests);
                    self.names.insert(name.clone(), value.bits() as i64);
                }
                Stmt::For { index, start, end, body, .. } => {
                    let (range, loops) = (self.index(start)..self.index(end), self.counts.trips.len());
                    let inside = range.clone().map(|value| {
                        self.names.insert(index.clone(), value);
                        self.block(body)
                    });
                    let inside: usize = inside.sum();
                    if self.counts.trips.len() == loops && !range.is_empty() {
                        self.counts.trips.push(range.end - range.start);
                        self.counts.inner_tests += inside;
                    }
                }
                Stmt::If { condition, then, otherwise } => {
                    let holds = self.value(condition, &mut tests).is_true();
                    tests += 1 + self.block(if holds { then } else { otherwise });
                }
                Stmt::Local { body, .. } => tests += self.block(body),
                Stmt::While { .. } | Stmt::Matrix(_) | Stmt::Prefetch { .. } | Stmt::Barrier(_) => {
                    panic!("no test counts {stmt:?}")
                }
            }
        }
        tests
    }

    fn value(&mut self, expr: &Expr, tests: &mut usize) -> Scalar {
        match expr {
            Expr::Literal(value) => *value,
            Expr::Var(name, ty) => Scalar::from_bits(*ty, self.names[name] as u64),
            Expr::Index(value) => self.index(value).into(),
            Expr::NotNegative(value) => (self.index(value) >= 0).into(),
            Expr::Load { buffer, element, .. } => Scalar::from_bits(*element, self.last_stored[*buffer]),
            Expr::Op(op, operands) => {
                self.counts.ops.push(*op);
                op.apply(&operands.iter().map(|operand| self.value(operand, tests)).collect::<Vec<_>>())
            }
            Expr::If(parts) => {
                *tests += 1;
                let taken = if self.value(&parts[0], tests).is_true() { 1 } else { 2 };
                self.value(&parts[taken], tests)
            }
        }
    }

    fn index(&self, value: &rise::Nat) -> i64 {
        value.evaluate(&|symbol| self.names.get(symbol).copied()).expect("every index has a value")
    }
}
