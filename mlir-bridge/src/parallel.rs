//! Parallel loops. Each is cut into tasks, and a task is a function in which the buffers are again known not
//! to alias, outer counters are affine symbols, and stack buffers belong to the thread.

use std::cell::Cell;

use dpia::flat::{BufferId, Stmt, mentioned, visit_uses};
use rise::ScalarType::{F64, I64};
use rise::{Atom, Mode, Nat, NatOp, Symbol};

use crate::builder::{Compare, Type, Value};
use crate::entry::{is_per_thread, slice_bytes};
use crate::scope::Scope;

/// Enough for idle threads to even out the work.
const TASKS_PER_THREAD: f64 = 32.0;
/// Fetching a task takes a quarter of a microsecond, so each should use at least this many values.
const TASK_WORK: f64 = 60_000.0;
/// A loop that uses fewer values than this takes a few microseconds, as starting threads does.
const SHORT_WORK: f64 = 30_000.0;
/// This many lanes count as one value.
const LANES_PER_VALUE: i64 = 8;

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
        let name = self.unit.parallel_body_name();
        let arguments = |task: Option<Value>, from: Value, to: Value| -> Vec<Value> {
            let variables = variables.iter().map(|name| self.variables[name].value);
            buffers.iter().map(|&buffer| self.pass(buffer, task)).chain(variables).chain([from, to]).collect()
        };
        let parameters = buffers.iter().map(|&buffer| self.unit.parameter_type(buffer));
        let parameters = parameters.chain(variables.iter().map(|name| self.variables[name].value.ty));
        self.unit.define(&name, &parameters.chain([I64.into(); 2]).collect::<Vec<Type>>(), |b, arguments| {
            let (memrefs, scalars) = arguments.split_at(buffers.len());
            let mut scope = Scope::new(self.unit, b, self.in_range(index, start, end).facts);
            let names = variables.iter().chain([&first, &last]);
            names.zip(scalars).for_each(|(name, &value)| scope.bind(name, value));
            buffers.iter().zip(memrefs).for_each(|(&buffer, &value)| scope.receive(buffer, value));
            scope.function_body(&task);
            None
        });
        let run = |task, from, to| drop(b.call(&name, &arguments(task, from, to), &[]));
        b.when(b.compare(self.nat(start), Compare::Lt, self.nat(end)), || {
            // The estimate only chooses between ways to the same result, so it need not be exact.
            let is_open = Cell::new((end - start).as_constant().is_none());
            let float = |value: &Nat| b.convert("arith.sitofp", self.nat(value), F64);
            let work = self
                .work(body, &float, &is_open)
                .map(|each| b.binary("arith.mulf", float(&(end - start)), each));
            let alone = || run(None, self.nat(start), self.nat(end));
            let shared = || {
                let threads = self.unit.threads(b);
                let in_tasks = || self.in_tasks(self.nat(start), self.nat(end), work, threads, &run);
                b.branch(b.test(threads, Compare::Ge, 2), in_tasks, alone);
            };
            match work.filter(|_| is_open.get()) {
                Some(work) => {
                    let is_short = b.compare(work, Compare::Lt, b.float(F64, SHORT_WORK));
                    b.branch(is_short, alone, shared);
                }
                None => shared(),
            }
        });
    }

    /// Cuts a range that is not empty into tasks, and runs each on some thread.
    fn in_tasks(
        &self,
        start: Value,
        end: Value,
        work: Option<Value>,
        threads: Value,
        run: &dyn Fn(Option<Value>, Value, Value),
    ) {
        let b = self.b;
        let count = b.binary("arith.subi", end, start);
        let share = |parts| {
            b.immediate("arith.addi", b.binary("arith.divui", b.immediate("arith.subi", count, 1), parts), 1)
        };
        let most = b.float(F64, if self.unit.is_standalone { 1.0 } else { TASKS_PER_THREAD });
        let each = work.map_or(most, |work| {
            let all =
                b.binary("arith.mulf", b.convert("arith.sitofp", threads, F64), b.float(F64, TASK_WORK));
            let at_most = b.binary("arith.minnumf", b.binary("arith.divf", work, all), most);
            b.binary("arith.maxnumf", at_most, b.float(F64, 1.0))
        });
        let length = share(b.binary("arith.muli", threads, b.convert("arith.fptosi", each, I64)));
        b.parallel_for(b.index(0), b.to_index(share(length)), |counter| {
            let done = b.binary("arith.muli", b.to_i64(counter), length);
            let from = b.binary("arith.addi", start, done);
            run(
                Some(b.to_i64(counter)),
                from,
                b.binary(
                    "arith.addi",
                    from,
                    b.binary("arith.minui", length, b.binary("arith.subi", count, done)),
                ),
            );
        });
    }

    /// About how many values the statements use, unless a `while` or a bound from inside hides that.
    fn work(
        &self,
        statements: &[Stmt],
        float: &dyn Fn(&Nat) -> Value,
        is_open: &Cell<bool>,
    ) -> Option<Value> {
        let b = self.b;
        let is_here = |value: &Nat| value.vars().iter().all(|name| self.variables.contains_key(name));
        let (mut straight, mut sum) = (0.0, b.float(F64, 0.0));
        for statement in statements {
            let inside = match statement {
                Stmt::Local { body, .. } => self.work(body, float, is_open)?,
                Stmt::For { mode: Mode::Vector, end, body, .. } => b.binary(
                    "arith.mulf",
                    float(&end.div_ceil(&LANES_PER_VALUE.into())),
                    self.work(body, float, is_open)?,
                ),
                Stmt::For { start, end, body, .. } => {
                    let count =
                        upper_bound(&(end - start), &is_here).or_else(|| upper_bound(end, &is_here))?;
                    is_open.set(is_open.get() || count.as_constant().is_none());
                    b.binary("arith.mulf", float(&count), self.work(body, float, is_open)?)
                }
                Stmt::If { then, otherwise, .. } => b.binary(
                    "arith.maximumf",
                    self.work(then, float, is_open)?,
                    self.work(otherwise, float, is_open)?,
                ),
                Stmt::While { .. } => return None,
                _ => {
                    visit_uses(std::slice::from_ref(statement), &mut |_| straight += 1.0);
                    continue;
                }
            };
            sum = b.binary("arith.addf", sum, inside);
        }
        Some(b.binary("arith.addf", sum, b.float(F64, straight)))
    }

    /// The buffers and variables of this scope that `body` needs.
    fn captures(&self, body: &[Stmt]) -> (Vec<BufferId>, Vec<Symbol>) {
        let (mut buffers, mut variables) = mentioned(body);
        variables.extend(self.unit.kernel.sizes.iter().cloned());
        buffers.retain(|buffer| self.buffers.contains_key(buffer));
        let mut variables = Vec::from_iter(variables.into_iter().filter(|v| self.variables.contains_key(v)));
        variables.sort_by_key(|name| self.variables[name].rank);
        (Vec::from_iter(buffers), variables)
    }

    /// A buffer under its parameter type. Of a per-thread buffer, it is the running thread's slice.
    /// There is no `task` if the calling thread runs the whole loop.
    fn pass(&self, buffer: BufferId, task: Option<Value>) -> Value {
        let (b, value, ty) = (self.b, self.buffers[&buffer], self.unit.parameter_type(buffer));
        if let Some(local) = self.locals.get(&buffer) {
            local.escape();
        }
        if is_per_thread(&self.unit.kernel.buffers[buffer]) {
            let thread = match task {
                // OpenMP would give its number in the caller's own team, which may be beyond the last slice.
                None => b.i64(0),
                Some(task) if self.unit.is_standalone => task,
                Some(_) => self.unit.ask_openmp(b, "omp_get_thread_num"),
            };
            b.view(value, b.to_index(b.binary("arith.muli", thread, slice_bytes(self, buffer))), ty)
        } else if value.ty == ty {
            value
        } else {
            b.resize(value, None)
        }
    }
}

/// The value itself if it can be computed, and else a side of the `min` that it is.
fn upper_bound(value: &Nat, is_here: &dyn Fn(&Nat) -> bool) -> Option<Nat> {
    match value.as_atom() {
        _ if is_here(value) => Some(value.clone()),
        Some(Atom::Binary(NatOp::Min, a, b)) => upper_bound(a, is_here).or_else(|| upper_bound(b, is_here)),
        Some(Atom::Binary(NatOp::Max, a, b)) => {
            Some(upper_bound(a, is_here)?.greatest(&upper_bound(b, is_here)?))
        }
        _ => None,
    }
}
