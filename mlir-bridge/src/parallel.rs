//! Parallel loops. Each is cut into tasks, and a task is a function in which the buffers are again known not
//! to alias, outer counters are affine symbols, and stack buffers belong to the thread.

use std::collections::BTreeSet;

use dpia::flat::{BufferId, Stmt};
use rise::{Mode, Nat, Symbol};

use crate::builder::{Compare, Type, Value};
use crate::entry::{is_per_thread, slice_bytes};
use crate::scope::Scope;
use crate::visit::{self, Use};

/// Enough for idle threads to even out the work, and few enough to cost nothing.
const TASKS_PER_THREAD: i64 = 32;

impl Scope<'_, '_> {
    pub fn parallel_loop(&self, index: &Symbol, start: &Nat, end: &Nat, body: &[Stmt]) {
        let b = self.b;
        let (buffers, variables) = self.captures(body);
        let [first, last] = ["first", "end"].map(Symbol::fresh);
        let (from, to) = (Nat::var(&first), Nat::var(&last));
        let task = [Stmt::For {
            index: index.clone(),
            start: from,
            end: to,
            mode: Mode::Sequential,
            body: body.into(),
        }];
        b.when(b.compare(self.nat(start), Compare::Lt, self.nat(end)), || {
            let count = b.binary("arith.subi", self.nat(end), self.nat(start));
            let share = |parts| {
                b.immediate(
                    "arith.addi",
                    b.binary("arith.divui", b.immediate("arith.subi", count, 1), parts),
                    1,
                )
            };
            let threads = self.unit.ask_openmp(b, "omp_get_max_threads");
            let length = share(b.immediate("arith.muli", threads, TASKS_PER_THREAD));
            b.parallel_for(b.index(0), b.to_index(share(length)), |counter| {
                let done = b.binary("arith.muli", b.to_i64(counter), length);
                let from = b.binary("arith.addi", self.nat(start), done);
                let to = b.binary(
                    "arith.addi",
                    from,
                    b.binary("arith.minui", length, b.binary("arith.subi", count, done)),
                );
                let arguments: Vec<Value> = (buffers.iter().map(|&buffer| self.pass(buffer)))
                    .chain(variables.iter().map(|name| self.variables[name].value))
                    .chain([from, to])
                    .collect();
                let parameters: Vec<Type> = arguments.iter().map(|argument| argument.ty).collect();
                let name = self.unit.parallel_body_name();
                self.unit.define(&name, &parameters, |b, arguments| {
                    let (memrefs, scalars) = arguments.split_at(buffers.len());
                    let mut scope = Scope::new(self.unit, b, self.in_range(index, start, end).facts);
                    let names = variables.iter().chain([&first, &last]);
                    names.zip(scalars).for_each(|(name, &value)| scope.bind(name, value));
                    buffers.iter().zip(memrefs).for_each(|(&buffer, &value)| scope.receive(buffer, value));
                    scope.function_body(&task);
                    None
                });
                b.call(&name, &arguments, &[]);
            });
        });
    }

    /// The buffers and variables of this scope that `body` needs.
    fn captures(&self, body: &[Stmt]) -> (Vec<BufferId>, Vec<Symbol>) {
        let mut buffers = BTreeSet::new();
        let mut variables: BTreeSet<Symbol> = self.unit.kernel.sizes.iter().cloned().collect();
        visit::uses(body, &mut |used| match used {
            Use::Access(buffer, offset) => {
                buffers.insert(buffer);
                variables.extend(offset.vars());
            }
            Use::Index(value) | Use::Test(value) => variables.extend(value.vars()),
            Use::Variable(name) => variables.extend([name.clone()]),
        });
        buffers.retain(|buffer| self.buffers.contains_key(buffer));
        let mut variables = Vec::from_iter(variables.into_iter().filter(|v| self.variables.contains_key(v)));
        variables.sort_by_key(|name| self.variables[name].rank);
        (Vec::from_iter(buffers), variables)
    }

    /// A buffer under its parameter type. Of a per-thread buffer, it is the running thread's slice.
    fn pass(&self, buffer: BufferId) -> Value {
        let (b, value, ty) = (self.b, self.buffers[&buffer], self.unit.parameter_type(buffer));
        if let Some(local) = self.locals.get(&buffer) {
            local.escape();
        }
        if is_per_thread(&self.unit.kernel.buffers[buffer]) {
            let thread = self.unit.ask_openmp(b, "omp_get_thread_num");
            b.view(value, b.to_index(b.binary("arith.muli", thread, slice_bytes(self, buffer))), ty)
        } else if value.ty == ty {
            value
        } else {
            b.resize(value, None)
        }
    }
}
