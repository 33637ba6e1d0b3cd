//! The rules of scope, type and nesting that emission relies on.

use std::collections::HashMap;

use dpia::flat::{Buffer, BufferId, Expr, Kernel, Stmt, Storage};
use rise::{Mode, Nat, ScalarType, Symbol};

type Checked<T = ()> = Result<T, String>;

pub fn kernel(kernel: &Kernel) -> Checked {
    let variables = kernel.sizes.iter().map(|size| (size, ScalarType::I64)).collect();
    let top = Place { kernel, variables, locals: Vec::new(), in_parallel: false, in_vector: false };
    kernel.conditions.iter().try_for_each(|condition| top.nat(condition))?;
    for Buffer { name, element, length, storage } in &kernel.buffers {
        top.nat(length)?;
        let is_consistent = match storage {
            Storage::Input { bound: Some(bound), .. } => {
                top.nat(bound).map(|()| *element == ScalarType::I64)?
            }
            Storage::Constant(values) => length.is(values.len() as i64) && values.element() == *element,
            Storage::Stack => length.as_constant() >= Some(0),
            _ => true,
        };
        ensure(is_consistent, || format!("the type or length of `{name}` does not suit its storage"))?;
    }
    top.block(&kernel.body)
}

#[derive(Clone)]
struct Place<'k> {
    kernel: &'k Kernel,
    variables: HashMap<&'k Symbol, ScalarType>,
    locals: Vec<BufferId>,
    in_parallel: bool,
    in_vector: bool,
}

impl<'k> Place<'k> {
    fn block(mut self, statements: &'k [Stmt]) -> Checked {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &'k Stmt) -> Checked {
        match statement {
            Stmt::Store { buffer, offset, value, .. } => {
                let Buffer { name, element, storage, .. } = self.access(*buffer, offset)?;
                let is_fixed =
                    matches!(storage, Storage::Input { by_value: true, .. } | Storage::Constant(_));
                ensure(!is_fixed, || format!("`{name}` cannot be written"))?;
                self.expect(value, *element)
            }
            Stmt::Let { name, value } => {
                self.variables.insert(name, self.expression(value)?);
                Ok(())
            }
            Stmt::For { index, start, end, mode, body } => {
                self.nat(start).and(self.nat(end))?;
                let is_legal = match mode {
                    Mode::Vector => !self.in_vector && start.is(0) && end.as_constant().is_some(),
                    Mode::Parallel => !self.in_vector && !self.in_parallel,
                    Mode::Sequential | Mode::Unrolled => true,
                    Mode::Gpu(_) | Mode::Npu(_) => false,
                };
                ensure(is_legal, || format!("the loop over `{index}` cannot be {mode:?} here"))?;
                let mut inner = self.clone();
                inner.variables.insert(index, ScalarType::I64);
                inner.in_vector |= *mode == Mode::Vector;
                inner.in_parallel |= *mode == Mode::Parallel;
                inner.block(body)
            }
            Stmt::If { condition, then, otherwise } => {
                self.expect(condition, ScalarType::Bool)?;
                self.clone().block(then).and(self.clone().block(otherwise))
            }
            Stmt::While { head, condition, body } => {
                let mut inner = self.clone();
                head.iter().try_for_each(|statement| inner.statement(statement))?;
                inner.expect(condition, ScalarType::Bool).and(inner.block(body))
            }
            Stmt::Local { buffer, body, .. } => {
                let Buffer { name, storage, .. } = self.buffer(*buffer)?;
                ensure(*storage == Storage::Stack, || format!("`{name}` is not a stack buffer"))?;
                let mut inner = self.clone();
                inner.locals.push(*buffer);
                inner.block(body)
            }
            Stmt::Barrier(_) | Stmt::Matrix(_) => Err("only a GPU has barriers and matrix units".into()),
            Stmt::Prefetch { buffer, offset } => self.access(*buffer, offset).map(drop),
        }
    }

    fn expression(&self, expression: &Expr) -> Checked<ScalarType> {
        match expression {
            Expr::Literal(value) => Ok(value.ty()),
            Expr::Var(name, ty) => self.variable(name, *ty).map(|()| *ty),
            Expr::Index(value) | Expr::NotNegative(value) => self.nat(value).map(|()| expression.ty()),
            Expr::Load { buffer, offset, element } => {
                let buffer = self.access(*buffer, offset)?;
                ensure(buffer.element == *element, || format!("`{}` holds no {element}", buffer.name))?;
                Ok(*element)
            }
            Expr::Op(op, operands) => {
                ensure(operands.len() == op.arity(), || format!("`{}` has the wrong arity", op.name()))?;
                let ty = self.expression(&operands[0])?;
                operands[1..].iter().try_for_each(|operand| self.expect(operand, ty))?;
                op.result_type(ty).ok_or_else(|| format!("`{}` does not take {ty}", op.name()))
            }
            Expr::If(parts) => {
                let ty = self.expression(&parts[1])?;
                self.expect(&parts[0], ScalarType::Bool).and(self.expect(&parts[2], ty)).map(|()| ty)
            }
        }
    }

    fn expect(&self, expression: &Expr, expected: ScalarType) -> Checked {
        let found = self.expression(expression)?;
        ensure(found == expected, || format!("expected {expected}, found {found}"))
    }

    fn access(&self, id: BufferId, offset: &Nat) -> Checked<&'k Buffer> {
        let buffer = self.buffer(id)?;
        let is_in_scope = match buffer.storage {
            Storage::Stack => self.locals.contains(&id),
            Storage::Heap { per_thread: true } => self.in_parallel,
            _ => true,
        };
        ensure(is_in_scope, || format!("the buffer `{}` is not in scope", buffer.name))?;
        self.nat(offset).map(|()| buffer)
    }

    fn buffer(&self, id: BufferId) -> Checked<&'k Buffer> {
        self.kernel.buffers.get(id).ok_or_else(|| format!("there is no buffer {id}"))
    }

    fn nat(&self, value: &Nat) -> Checked {
        value.vars().iter().try_for_each(|name| self.variable(name, ScalarType::I64))
    }

    fn variable(&self, name: &Symbol, ty: ScalarType) -> Checked {
        ensure(self.variables.get(name) == Some(&ty), || format!("no {ty} called `{name}` is in scope"))
    }
}

fn ensure(condition: bool, complaint: impl FnOnce() -> String) -> Checked {
    if condition { Ok(()) } else { Err(complaint()) }
}
