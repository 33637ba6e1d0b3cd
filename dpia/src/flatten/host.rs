//! What lies outside every GPU loop: control flow goes to the host, and the rest to kernels of one thread.

use rise::{FloatMode, Level, Nat, Op, Symbol, Var};

use super::levels::{Team, Workgroup};
use super::{Flattener, Scope, branch};
use crate::flat::{Buffer, BufferId, Expr, Stmt, Storage, mentioned};
use crate::gpu::{Body, Kernels, Limits, Mapped, nesting};
use crate::launch::{Argument, Launch, Plan, Step};
use crate::{Comm, Exp, Result};

/// A kernel with scratch memory in global memory runs this many threads at a time, or else this many workgroups.
const BATCH_THREADS: i64 = 1 << 15;
const BATCH_WORKGROUPS: i64 = 1024;

impl Mapped {
    /// Cuts the procedure into kernels, and says how the host launches them.
    pub fn flatten(&self, floats: FloatMode) -> Result<Kernels> {
        if floats == FloatMode::Strict && self.procedure.body.multiplies_fragments() {
            return Err(crate::Error(
                "a matrix unit rounds its sums its own way, which `--strict-float` forbids".into(),
            ));
        }
        let (mut launches, mut bodies, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        let interface = self.procedure.flatten_by(floats, |flattener, scope| {
            let (integers, limits) = (self.procedure.source.sizes.clone(), self.limits);
            let mut host = Host { flattener, limits, integers, values: Vec::new(), kernels: Vec::new() };
            steps = host.steps(&self.procedure.body, scope)?;
            (launches, bodies) = host.kernels.into_iter().unzip();
            Ok(Vec::new())
        })?;
        let (buffers, sizes, conditions) = (interface.buffers, interface.sizes, interface.conditions);
        Ok(Kernels { plan: Plan { buffers, sizes, conditions, launches, steps }, bodies, floats })
    }
}

struct Host<'f> {
    flattener: &'f mut Flattener,
    limits: Limits,
    /// What the host can compute with: the sizes, and the indices of its loops.
    integers: Vec<Symbol>,
    /// The other names in scope. A kernel that needs one starts by computing it.
    values: Vec<(Symbol, Expr)>,
    kernels: Vec<(Launch, Body)>,
}

impl Host<'_> {
    fn steps(&mut self, comm: &Comm, scope: &Scope) -> Result<Vec<Step>> {
        match comm {
            _ if comm.level().is_some() || !comm.has_gpu_loop() => self.kernel(comm, scope),
            Comm::Seq(parts) => {
                let mut steps = Vec::new();
                for run in parts.chunk_by(|a, b| !a.has_gpu_loop() && !b.has_gpu_loop()) {
                    steps.extend(match run {
                        [only] => self.steps(only, scope)?,
                        _ => self.kernel(&Comm::Seq(run.to_vec()), scope)?,
                    });
                }
                Ok(steps)
            }
            Comm::New { var, body, .. } => {
                self.flattener.declare(var, |_| Storage::Heap { per_thread: false });
                self.steps(body, scope)
            }
            Comm::Let { var, value, body } => self.let_in(var, value, body, scope),
            Comm::For { over, body } | Comm::ParFor { over, body, .. } => {
                if let Comm::ParFor { out, slot, .. } = comm {
                    self.flattener.slots.enter(slot, out, over.index());
                }
                let (index, end) = (Symbol::fresh(over.name()), over.extent().clone());
                self.flattener.indices.insert(over.var.symbol.clone(), Nat::var(&index));
                self.integers.push(index.clone());
                let body = self.steps(body, &scope.with_guard(&[&end - 1 - Nat::var(&index)], true))?;
                self.integers.pop();
                Ok(vec![Step::For { index, start: 0.into(), end, body }])
            }
            Comm::If { condition, then, otherwise } => match self.flattener.condition(condition, scope) {
                (Expr::Literal(known), _) => {
                    self.steps(if known.is_true() { then } else { otherwise }, scope)
                }
                (test, [yes, no]) => {
                    let (mut steps, condition) = self.test(test)?;
                    let (then, otherwise) = (self.steps(then, &yes)?, self.steps(otherwise, &no)?);
                    steps.push(Step::If { condition, then, otherwise });
                    Ok(steps)
                }
            },
            Comm::While { head, condition, body } => {
                let head = self.steps(head, scope)?;
                let (test, condition) = self.test(self.flattener.expr(condition, scope))?;
                Ok(vec![Step::While {
                    head: [head, test].concat(),
                    condition,
                    body: self.steps(body, scope)?,
                }])
            }
            _ => unreachable!("only a command with parts holds a loop"),
        }
    }

    /// A value that reads memory is kept in a buffer of its own, since later kernels may overwrite what it read.
    fn let_in(&mut self, var: &Var, value: &Exp, body: &Comm, scope: &Scope) -> Result<Vec<Step>> {
        let (name, value, scope) = self.flattener.named(var, value, scope);
        let (buffers, _) = mentioned(&[Stmt::Let { name: name.clone(), value: value.clone() }]);
        let reads_memory = buffers.iter().any(|buffer| !self.is_by_value(*buffer));
        let (element, kept) = (value.ty(), reads_memory.then(|| self.cell(var.label(), &value)));
        let load = |buffer| Expr::Load { buffer, offset: 0.into(), element };
        self.values.push((name, kept.map_or(value.clone(), load)));
        let steps = self.steps(body, &scope)?;
        self.values.pop();
        let is_used = |buffer: &BufferId| {
            self.kernels.iter().any(|(launch, _)| launch.arguments.contains(&Argument::Buffer(*buffer)))
        };
        match kept.filter(is_used) {
            Some(buffer) => Ok([self.store(buffer, value)?, steps].concat()),
            None => Ok(steps),
        }
    }

    /// The steps after which the host knows a value that is at least zero exactly if `condition` holds.
    fn test(&mut self, condition: Expr) -> Result<(Vec<Step>, Nat)> {
        if let Some(known) = self.known(&condition) {
            return Ok((Vec::new(), known));
        }
        let (mut steps, buffer) = match condition {
            Expr::Load { buffer, offset, .. } if offset.is(0) && !self.is_by_value(buffer) => {
                (Vec::new(), buffer)
            }
            _ => {
                let buffer = self.cell("condition", &condition);
                (self.store(buffer, condition)?, buffer)
            }
        };
        let name = Symbol::fresh("holds");
        steps.push(Step::Read { name: name.clone(), buffer, offset: 0.into() });
        Ok((steps, Nat::var(&name) - 1))
    }

    fn known(&self, condition: &Expr) -> Option<Nat> {
        match condition {
            Expr::NotNegative(value) if value.vars().iter().all(|name| self.integers.contains(name)) => {
                Some(value.clone())
            }
            Expr::Op(Op::BitAnd, both) => Some(self.known(&both[0])?.least(&self.known(&both[1])?)),
            _ => None,
        }
    }

    /// A new buffer that can hold the value.
    fn cell(&mut self, name: &str, value: &Expr) -> BufferId {
        let storage = Storage::Heap { per_thread: false };
        self.flattener.buffers.push(Buffer {
            name: name.into(),
            element: value.ty(),
            length: 1.into(),
            storage,
        });
        self.flattener.buffers.len() - 1
    }

    fn store(&mut self, buffer: BufferId, value: Expr) -> Result<Vec<Step>> {
        let name = self.flattener.buffers[buffer].name.clone();
        let store = Stmt::Store { buffer, offset: 0.into(), value, streaming: false };
        self.launch(&name, Workgroup::new(1, self.limits), 1.into(), vec![store])
    }

    /// A GPU loop, or else a command for one thread.
    fn kernel(&mut self, comm: &Comm, scope: &Scope) -> Result<Vec<Step>> {
        let threads = comm.level().map_or(1, |_| nesting::threads(comm));
        let (name, count, team) = match (comm, comm.level()) {
            (Comm::ParFor { over, .. }, Some(Level::Grid)) => {
                (over.name(), nesting::iterations(comm, Level::Grid).div_ceil(&threads.into()), None)
            }
            (Comm::ParFor { over, .. }, Some(level)) => (over.name(), nesting::iterations(comm, level), None),
            _ => ("single", 1.into(), Some(Team::single())),
        };
        let workgroup = Workgroup::new(threads, self.limits);
        let known = [Nat::from(threads - 1) - Nat::var(&workgroup.thread)];
        self.flattener.workgroup = Some(workgroup);
        let statements = self.flattener.comm(comm, &Scope { team, ..scope.with_guard(&known, true) })?;
        let workgroup = self.flattener.workgroup.take().expect("it was just put there");
        self.launch(name, workgroup, count, statements)
    }

    fn launch(&mut self, name: &str, group: Workgroup, count: Nat, mut body: Vec<Stmt>) -> Result<Vec<Step>> {
        if body.is_empty() {
            return Ok(Vec::new());
        }
        // Scratch memory is for one batch of workgroups, so that it does not grow with the grid.
        let (batch, in_batch) = (Symbol::fresh("batch"), Symbol::fresh("workgroup"));
        let length = Nat::from((BATCH_THREADS / group.threads).min(BATCH_WORKGROUPS));
        let at_once = count.least(&length).greatest(&0.into());
        let placed = group.place(&mut self.flattener.buffers, &mut body, &in_batch, &at_once, name)?;
        let is_batched = placed.has_scratch && at_once != count;
        let first = if is_batched { Nat::var(&batch) * &length } else { 0.into() };
        let grid = if is_batched { (&count - &first).least(&length) } else { count.clone() };

        // Even a kernel for one thread is launched as a whole warp.
        if group.threads == 1 {
            body = branch(Expr::NotNegative(-&Nat::var(&group.thread)), body, Vec::new());
        }
        let number = (group.number.clone(), Expr::Index(first + Nat::var(&in_batch)));
        let (mut buffers, mut names) = mentioned(&body);
        for (name, value) in self.values.iter().chain([&number]).rev() {
            if names.contains(name) {
                body.insert(0, Stmt::Let { name: name.clone(), value: value.clone() });
                let (more_buffers, more_names) = mentioned(&body[..1]);
                buffers.extend(more_buffers);
                names.extend(more_names);
            }
        }
        let memory = buffers.into_iter().filter(|id| self.flattener.buffers[*id].storage != Storage::Stack);
        let memory =
            memory.map(|id| if self.is_by_value(id) { Argument::Scalar(id) } else { Argument::Buffer(id) });
        let integers = self.integers.iter().chain([&batch]).filter(|name| names.contains(name));
        let launch = Launch {
            name: format!(
                "k{}_{}",
                self.kernels.len(),
                name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
            ),
            arguments: memory.chain(integers.map(|name| Argument::Integer(Nat::var(name)))).collect(),
            grid: [grid, 1.into(), 1.into()],
            threads: [group.threads.max(Level::WARP_THREADS) as u32, 1, 1],
        };
        let run = vec![Step::Launch(self.kernels.len())];
        let body = Body { workgroup: in_batch, thread: group.thread, local: placed.local, statements: body };
        self.kernels.push((launch, body));
        Ok(match is_batched {
            true => {
                vec![Step::For { index: batch, start: 0.into(), end: count.div_ceil(&length), body: run }]
            }
            false => run,
        })
    }

    fn is_by_value(&self, buffer: BufferId) -> bool {
        self.flattener.buffers[buffer].is_by_value()
    }
}
