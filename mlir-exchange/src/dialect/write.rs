//! A program as a function whose body is in the dialect. Each value is a term, which one operation uses.

use std::collections::HashMap;

use rise::{Diagnostic, Nat, Node, Prim, Program, ScalarType, Symbol, Term, Type};

use super::operations::{Operation, is_conversion};
use super::types::{Bindings, Form};
use crate::entry::Entry;
use crate::text::{self, Code, dense_bytes, list, quoted, scalar_attribute};

/// The text of a module whose one function is called `symbol`.
pub fn write(program: &Program, symbol: &str) -> Result<String, Diagnostic> {
    let mut writer = Writer { code: Code::default(), names: &program.names(), values: HashMap::new() };
    let parameters = list(&program.params, |param| {
        let value = Value { name: writer.code.fresh(), ty: writer.ty(&param.ty) };
        let declaration = format!("{}: {}", value.name, value.ty);
        writer.values.insert(param.symbol.clone(), value);
        declaration
    });
    let (result, ty) = (writer.block(&program.body)?, writer.ty(program.body.ty()));
    let Value { name, ty } = writer.coerced(result, ty);
    let (entry, body) = (Entry { types: Vec::new(), ..Entry::of(program) }.attribute(), writer.code.finish());
    let symbol = quoted(symbol);
    let module = format!(
        "func.func @{symbol}({parameters}) -> {ty} attributes {{{entry}}} {{\n{body}return {name} : {ty}\n}}"
    );
    let context = text::context();
    super::load(&context);
    text::tidied(&context, &module, false)
}

struct Writer<'a> {
    code: Code,
    names: &'a dyn Fn(&Symbol) -> String,
    values: HashMap<Symbol, Value>,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: Form,
}

type Written = Result<Value, Diagnostic>;

impl Writer<'_> {
    /// A term that ends its block, so that its `let`s need no regions.
    fn block(&mut self, term: &Term) -> Written {
        let mut rest = term.clone();
        while let Some((var, value, body)) = rest.as_let() {
            let value = self.term(value)?;
            let named = self.operation("let", &[var.label().into()], vec![value], self.ty(&var.ty))?;
            self.values.insert(var.symbol, named);
            rest = body;
        }
        self.term(&rest)
    }

    fn term(&mut self, term: &Term) -> Written {
        let ty = self.ty(term.ty());
        let (prim, args) = match term.node() {
            Node::Var(symbol) => return Ok(self.values[symbol].clone()),
            Node::Literal(value) => {
                let value = scalar_attribute(*value, &ty.to_string());
                return Ok(Value {
                    name: self.code.value(format!("\"rise.literal\"() {{value = {value}}} : () -> {ty}")),
                    ty,
                });
            }
            Node::Nat(value) => return self.expression(value),
            Node::Lambda(_) => return self.lambda(term),
            Node::Prim(prim, args) => (prim, args),
        };
        let mut operands = args.iter().map(|arg| self.term(arg)).collect::<Result<Vec<_>, _>>()?;
        let (name, mut attributes) = match prim {
            Prim::Table(table) => {
                let name = self.code.table(table, || {
                    let stored =
                        if table.element() == ScalarType::Bool { ScalarType::U8 } else { table.element() };
                    let shape: String = table.shape().iter().map(|length| format!("{length}x")).collect();
                    let value = format!("{} : tensor<{shape}{}>", dense_bytes(table), Form::scalar(stored));
                    format!(
                        "\"rise.table\"() {{label = {}, value = {value}}} : () -> {ty}",
                        quoted(table.name())
                    )
                });
                return Ok(Value { name, ty });
            }
            Prim::Let | Prim::Apply => ("apply".into(), Vec::new()),
            Prim::If => ("if".into(), Vec::new()),
            Prim::Pair => ("pair".into(), Vec::new()),
            Prim::Array => ("list".into(), Vec::new()),
            Prim::Index => ("index".into(), Vec::new()),
            _ => prim.spelling(&|size| size.to_source(&self.names)),
        };
        match prim {
            Prim::Let => operands.reverse(),
            Prim::Update => {
                let positions = operands.split_off(2).into_iter().map(|index| self.position(index));
                operands.extend(positions.collect::<Result<Vec<_>, _>>()?);
            }
            _ if is_conversion(&name) => attributes.clear(),
            _ => {}
        }
        self.operation(&name, &attributes, operands, ty)
    }

    fn lambda(&mut self, term: &Term) -> Written {
        let (var, body) = term.open().expect("it is a function");
        let (argument, from, outer) = (self.code.fresh(), self.ty(&var.ty), self.code.open_region());
        self.values.insert(var.symbol.clone(), Value { name: argument.clone(), ty: from.clone() });
        let Value { name: result, ty: to } = self.block(&body)?;
        let (body, label) = (self.code.close_region(outer), quoted(var.label()));
        // IRDL cannot declare a terminator.
        let region = format!(
            "^bb0({argument}: {from}):\n{body}\"rise.yield\"({result}) : ({to}) -> ()\nub.unreachable"
        );
        let ty = Form::function(from, to);
        Ok(Value {
            name: self
                .code
                .value(format!("\"rise.lambda\"() ({{\n{region}\n}}) {{label = {label}}} : () -> {ty}")),
            ty,
        })
    }

    /// An index expression, in which `$0`, `$1` and so on are the operands.
    fn expression(&mut self, value: &Nat) -> Written {
        let mut indices = value.vars();
        indices.retain(|symbol| self.values.contains_key(symbol));
        let text = value.to_source(&|symbol| match indices.iter().position(|own| own == symbol) {
            Some(position) => format!("${position}"),
            None => (self.names)(symbol),
        });
        let operands = indices
            .iter()
            .map(|index| self.position(self.values[index].clone()))
            .collect::<Result<_, _>>()?;
        self.operation("expression", &[text], operands, self.ty(&Type::I64))
    }

    /// In IRDL, operands of which there may be any number have one type.
    fn position(&mut self, index: Value) -> Written {
        self.operation("position", &[], vec![index], Form::Exactly("index".into()))
    }

    fn operation(
        &mut self,
        name: &str,
        attributes: &[String],
        operands: Vec<Value>,
        result: Form,
    ) -> Written {
        let operation =
            Operation::named(name).filter(|operation| operation.attributes.len() == attributes.len());
        let operation =
            operation.ok_or_else(|| Diagnostic::new(format!("the `rise` dialect has no `{name}`")))?;
        let mut bindings = Bindings::new();
        let attributes = list(operation.attributes.iter().zip(attributes), |((name, constraint), text)| {
            format!("{name} = {}", constraint.conform(&Form::string(text), &mut bindings))
        });
        let ty = operation
            .result
            .as_ref()
            .map_or(result.clone(), |constraint| constraint.conform(&result, &mut bindings));
        let constraints = operation.operands.iter().chain(operation.operands.last().into_iter().cycle());
        let operands = operands.into_iter().zip(constraints).map(|(operand, constraint)| {
            let wanted = constraint.conform(&operand.ty, &mut bindings);
            self.coerced(operand, wanted)
        });
        let operands: Vec<Value> = operands.collect();
        let (names, types) =
            (list(&operands, |each| each.name.clone()), list(&operands, |each| each.ty.to_string()));
        let text = format!("\"rise.{}\"({names}) {{{attributes}}} : ({types}) -> {ty}", operation.mnemonic());
        Ok(Value { name: self.code.value(text), ty })
    }

    /// MLIR compares sizes by their spelling, so it must be told where two spellings are equal.
    fn coerced(&mut self, value: Value, ty: Form) -> Value {
        if value.ty == ty {
            return value;
        }
        Value {
            name: self.code.value(format!("\"rise.coerce\"({}) : ({}) -> {ty}", value.name, value.ty)),
            ty,
        }
    }

    fn ty(&self, ty: &Type) -> Form {
        Form::of(ty, &|size| Form::string(&size.to_source(&self.names)), &|_| Form::Any)
    }
}
