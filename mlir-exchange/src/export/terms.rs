//! The terms that do not loop, and reading and writing tensors.

use rise::{Diagnostic, Fold, Nat, Nest, Node, Prim, Scalar, ScalarType, Table, Term, Type};

use super::{Exported, Exporter, Value};
use crate::text::{dense_bytes, list, signless};

impl Exporter {
    pub(super) fn term(&mut self, term: &Term) -> Exported<Vec<Value>> {
        let (prim, args) = match term.node() {
            Node::Var(symbol) if let Some(values) = self.values.get(symbol) => return Ok(values.clone()),
            Node::Var(symbol) => return Ok(vec![self.integer_of(&Nat::var(symbol))]),
            Node::Nat(value) => return Ok(vec![self.integer_of(value)]),
            Node::Literal(value) => return Ok(vec![self.literal(*value)]),
            Node::Lambda(_) => {
                return Err(Diagnostic::new("internal error: a function is left in the loop form"));
            }
            Node::Prim(prim, args) => (prim, args.as_slice()),
        };
        if term.is_unspecified() {
            return Ok(self.anything(term.ty()));
        }
        if let Some(guard) = term.as_guard() {
            return Ok(vec![self.guard(&guard)]);
        }
        if let Some(table) = term.as_table() {
            return Ok(vec![self.table(&table)]);
        }
        if let Some((var, value, body)) = term.as_let() {
            let values = self.term(value)?;
            let values = self.with_scalars_read(values);
            self.values.insert(var.symbol.clone(), values);
            self.facts = self.facts.with_var(&var);
            return self.term(&body);
        }
        // What a loop's stages establish holds only if the loop runs.
        if let Some(nest) = Nest::open(term) {
            return self.forgetting(|this| this.nest(&[], nest));
        }
        if let Some(fold) = Fold::open(term) {
            return self.forgetting(|this| this.fold(term, &fold));
        }
        Ok(match (prim, args) {
            (Prim::Op(op), [first, ..]) => {
                let operands = args.iter().map(|arg| self.scalar(arg)).collect::<Exported<Vec<_>>>()?;
                let known = args.last().and_then(Term::as_literal);
                let refusal = || unsupported(&format!("`{}` of {}", op.name(), first.ty()));
                vec![self.apply(*op, &operands, known).ok_or_else(refusal)?]
            }
            (Prim::If, [condition, then, otherwise]) => self.choice(condition, [then, otherwise])?,
            (Prim::Pair, [first, second]) => [self.term(first)?, self.term(second)?].concat(),
            (Prim::Fst, [pair]) => self.term(pair)?[..term.ty().leaves().len()].to_vec(),
            (Prim::Snd, [pair]) => {
                self.term(pair)?.split_off(pair.ty().leaves().len() - term.ty().leaves().len())
            }
            (Prim::ClampIdx(n), [value]) if let Some(index) = value.as_nat() => {
                vec![self.integer_of(&self.clamped(index, n))]
            }
            (Prim::ClampIdx(n), [value]) => {
                let value = self.scalar(value)?;
                vec![self.clamp(value, n)]
            }
            (Prim::Index, [array, index]) if let Some(index) = index.as_nat() => {
                let parts = self.term(array)?;
                parts.iter().map(|part| part.at(&[self.clamped(index, &part.rest()[0])])).collect()
            }
            (Prim::Array, elements) => {
                let mut array = self.anything(term.ty());
                for (element, position) in elements.iter().zip(0i64..) {
                    let element = self.term(element)?;
                    array = self.insert(&element, &array, &[position.into()]);
                }
                array
            }
            (Prim::Update, [array, value, position @ ..]) => {
                let position: Option<Vec<Nat>> =
                    position.iter().map(|index| index.as_nat().cloned()).collect();
                self.update(array, value, &position.ok_or_else(|| unsupported("this `update`"))?)?
            }
            (Prim::While, [test, step, start]) => self.repeat(test, step, start)?,
            (Prim::Combine(_), [f, a, b]) => self.term(&applied(f, &[a, b]))?,
            (Prim::ToMem(_) | Prim::Stream | Prim::Prefetch, [.., value]) => self.term(value)?,
            (Prim::Window { slots, .. }, [first, rows]) if let Some(first) = first.as_nat() => {
                let slot = rise::Loop::new("slot", slots);
                let row = rows.at(&[first + slot.index()]);
                self.nest(&[], Nest::plain(vec![slot], row))?
            }
            _ => return Err(unsupported(&format!("{prim:?}"))),
        })
    }

    pub(super) fn scalar(&mut self, term: &Term) -> Exported<Value> {
        let values = self.term(term)?;
        Ok(self.read(&values[0]))
    }

    fn forgetting<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (facts, result) = (self.facts.clone(), work(self));
        self.facts = facts;
        result
    }

    fn choice(&mut self, condition: &Term, branches: [&Term; 2]) -> Exported<Vec<Value>> {
        let (test, ty) = (self.scalar(condition)?.name, branches[0].ty());
        let needs_branch =
            |prim: &Prim| !matches!(prim, Prim::Op(_) | Prim::If | Prim::Pair | Prim::Fst | Prim::Snd);
        if !ty.holds_array() && !branches.iter().any(|branch| branch.contains(&needs_branch)) {
            let (then, otherwise) = (self.term(branches[0])?, self.term(branches[1])?);
            let each = then.iter().zip(&otherwise).map(|(a, b)| {
                let (a, b) = (self.read(a), self.read(b));
                self.select(&test, &a, &b)
            });
            return Ok(each.collect());
        }
        let guard = condition.as_guard();
        let mut branch = |which: usize| {
            let facts =
                guard.as_ref().map_or(self.facts.clone(), |guard| self.facts.with_guard(guard, which == 0));
            self.region(facts, |this| {
                let values = this.term(branches[which])?;
                Ok(this.finish_with("scf.yield", &values, ty))
            })
        };
        let (then, otherwise) = (branch(0)?.0, branch(1)?.0);
        Ok(self
            .operation(ty, |types| format!("scf.if {test} -> ({types}) {{\n{then}}} else {{\n{otherwise}}}")))
    }

    /// Out of range, an update does nothing.
    fn update(&mut self, array: &Term, value: &Term, position: &[Nat]) -> Exported<Vec<Value>> {
        let (new, ty) = (self.term(value)?, array.ty());
        let (new, old) = (self.with_scalars_read(new), self.term(array)?);
        let old = self.conformed(&old, ty);
        let bounds =
            position.iter().zip(ty.shape()).flat_map(|(index, length)| [index.clone(), length - 1 - index]);
        let Some(guard) = self.facts.undecided(&bounds.collect::<Vec<_>>()) else { return Ok(old) };
        if guard.is_empty() {
            return Ok(self.insert(&new, &old, position));
        }
        let test = self.guard(&guard).name;
        let (then, _) = self.region(self.facts.with_guard(&guard, true), |this| {
            let updated = this.insert(&new, &old, position);
            Ok(this.finish_with("scf.yield", &updated, ty))
        })?;
        let otherwise = format!("scf.yield {}\n", super::operands(&old));
        Ok(self
            .operation(ty, |types| format!("scf.if {test} -> ({types}) {{\n{then}}} else {{\n{otherwise}}}")))
    }

    /// Any value of the type.
    pub(super) fn anything(&mut self, ty: &Type) -> Vec<Value> {
        let each = ty.leaves().into_iter().map(|leaf| match leaf.shape.is_empty() {
            true => self.literal(Scalar::zero(leaf.element)),
            false => self.empty(leaf.element, leaf.shape),
        });
        each.collect()
    }

    pub(super) fn empty(&mut self, element: ScalarType, shape: Vec<Nat>) -> Value {
        let lengths =
            list(shape.iter().filter(|length| length.as_constant().is_none()), |length| self.length(length));
        let tensor = Value::tensor(String::new(), element, shape);
        Value { name: self.code.value(format!("tensor.empty({lengths}) : {}", tensor.ty())), ..tensor }
    }

    fn table(&mut self, table: &Table) -> Value {
        let tensor = Value::tensor(String::new(), table.element(), table.ty().shape());
        let name = self.code.table(table, || {
            let elements = match table.element() {
                ScalarType::Bool if !table.is_empty() => {
                    format!(
                        "dense<{}>",
                        Term::written_out(&table.scalars().collect::<Vec<_>>(), table.shape())
                    )
                }
                _ => dense_bytes(table),
            };
            format!("arith.constant {elements} : {}", tensor.ty())
        });
        Value { name, ..tensor }
    }

    /// A read that may overhang its array is moved inside, since MLIR would give it no meaning.
    fn clamped(&self, index: &Nat, length: &Nat) -> Nat {
        match self.facts.proves_in_range(index, length) {
            true => index.clone(),
            false => self.facts.simplify(&index.clamp_below(length)),
        }
    }

    /// Reads scalars now, so that a later update of their tensor can work in place.
    fn with_scalars_read(&mut self, values: Vec<Value>) -> Vec<Value> {
        values
            .into_iter()
            .map(|value| if value.rest().is_empty() { self.read(&value) } else { value })
            .collect()
    }

    /// The part of a tensor as a value of its own.
    pub(super) fn read(&mut self, part: &Value) -> Value {
        if part.shape.is_none() || part.position.is_empty() && !part.rest().is_empty() {
            return part.clone();
        }
        if has_no_elements(part.rest()) {
            return self.empty(part.element, part.rest().to_vec());
        }
        if !part.rest().is_empty() {
            let (slice, place) =
                (Value::tensor(String::new(), part.element, part.rest().to_vec()), self.slice(part));
            let name =
                self.code.value(format!("tensor.extract_slice {place} : {} to {}", part.ty(), slice.ty()));
            return Value { name, ..slice };
        }
        let name = self.generic_input(part).unwrap_or_else(|| {
            let indices = list(&part.position, |index| self.nat(index));
            self.code.value(format!("tensor.extract {}[{indices}] : {}", part.name, part.ty()))
        });
        Value::scalar(name, part.element)
    }

    /// The tensors with the values put in at `position`, which is in range.
    pub(super) fn insert(&mut self, values: &[Value], tensors: &[Value], position: &[Nat]) -> Vec<Value> {
        let each = values.iter().zip(tensors).map(|(value, tensor)| {
            let part = tensor.at(position);
            if has_no_elements(part.rest()) {
                return tensor.clone();
            }
            let value = self.with_shape(value, part.rest());
            let operation = if part.rest().is_empty() {
                let indices = list(position, |index| self.nat(index));
                format!("tensor.insert {} into {}[{indices}] : {}", value.name, tensor.name, tensor.ty())
            } else {
                let place = self.slice(&part);
                format!(
                    "tensor.insert_slice {} into {place} : {} into {}",
                    value.name,
                    value.ty(),
                    tensor.ty()
                )
            };
            Value { name: self.code.value(operation), ..tensor.clone() }
        });
        each.collect()
    }

    /// `%tensor[offsets] [sizes] [strides]`
    fn slice(&mut self, part: &Value) -> String {
        let ones = |count| std::iter::repeat_n("1".to_owned(), count);
        let mut offsets: Vec<String> = part.position.iter().map(|index| self.nat(index)).collect();
        offsets.extend(part.rest().iter().map(|_| "0".into()));
        let lengths = part
            .rest()
            .iter()
            .map(|n| n.as_constant().map_or_else(|| self.length(n), |n| n.max(0).to_string()));
        let sizes = list(ones(part.position.len()).chain(lengths), |size| size);
        format!("{}[{}] [{sizes}] [{}]", part.name, offsets.join(", "), list(ones(offsets.len()), |one| one))
    }

    /// The values under exactly the MLIR types of `ty`. Equal sizes may differ in whether they are literal.
    pub(super) fn conformed(&mut self, values: &[Value], ty: &Type) -> Vec<Value> {
        values.iter().zip(ty.leaves()).map(|(value, leaf)| self.with_shape(value, &leaf.shape)).collect()
    }

    fn with_shape(&mut self, value: &Value, shape: &[Nat]) -> Value {
        let value = self.read(value);
        if shape.is_empty() {
            return value;
        }
        let wanted = Value::tensor(value.name(), value.element, shape.to_vec());
        match value.ty() == wanted.ty() {
            true => wanted,
            false => {
                let cast = format!("tensor.cast {} : {} to {}", value.name, value.ty(), wanted.ty());
                Value { name: self.code.value(cast), ..wanted }
            }
        }
    }

    pub(super) fn select(&mut self, test: &str, a: &Value, b: &Value) -> Value {
        let name =
            self.code.value(format!("arith.select {test}, {}, {} : {}", a.name, b.name, signless(a.element)));
        Value::scalar(name, a.element)
    }
}

/// A function's body, with its parameters bound to the arguments.
pub(super) fn applied(function: &Term, arguments: &[&Term]) -> Term {
    match (arguments.split_first(), function.open()) {
        (Some((first, rest)), Some((var, body))) => {
            Term::let_in(&var, (*first).clone(), applied(&body, rest))
        }
        _ => function.clone(),
    }
}

/// MLIR refuses a slice of such a tensor, since even offset 0 is out of its bounds.
fn has_no_elements(shape: &[Nat]) -> bool {
    shape.iter().filter_map(Nat::as_constant).any(|length| length <= 0)
}

fn unsupported(what: &str) -> Diagnostic {
    Diagnostic::new(format!("{what} has no form on tensors")).help("`--emit mlir-rise` can hold any program")
}
