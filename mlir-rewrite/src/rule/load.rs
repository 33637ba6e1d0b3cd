//! From a verified `pdl.pattern` to a rule.

use std::collections::HashMap;
use std::rc::Rc;

use melior::Context;
use mlir_exchange::Source;
use rise::Diagnostic;

use super::functions::{self, FILLING};
use super::{Call, Form, Handle, Kind, Operation, Rule, Slot, Step, Variable};
use crate::attributes::{self, OPERAND_GROUPS};
use crate::ir::{Header, Ir, OpId, Value};
use crate::names;

type Loaded<T> = Result<T, Diagnostic>;

struct Loader<'a, 'c> {
    context: &'c Context,
    ir: &'a Ir<'c>,
    earlier: &'a [Rc<Rule<'c>>],
    slots: HashMap<Value, Slot>,
    rule: Rule<'c>,
}

impl<'c> Rule<'c> {
    /// `ir` is that of `source`. The pattern may apply the `earlier` rules.
    pub fn load(
        context: &'c Context,
        source: &Rc<Source>,
        ir: &Ir<'c>,
        pattern: OpId,
        earlier: &[Rc<Self>],
    ) -> Loaded<Self> {
        let header = &ir.op(pattern).header;
        let rule = Rule {
            name: header.symbol().map_or_else(|| format!("pattern {}", earlier.len() + 1), String::from),
            benefit: header.attribute("benefit").and_then(attributes::integer).unwrap_or(0),
            source: source.clone(),
            variables: Vec::new(),
            matched: 0,
            root: 0,
            parameters: Vec::new(),
            constraints: Vec::new(),
            steps: Vec::new(),
        };
        let mut loader = Loader { context, ir, earlier, slots: HashMap::new(), rule };
        ir.children(pattern).try_for_each(|op| loader.matching(op))?;
        Ok(loader.rule)
    }
}

impl<'c> Loader<'_, 'c> {
    fn matching(&mut self, op: OpId) -> Loaded<()> {
        match self.ir.name(op) {
            "pdl.rewrite" => return self.rewrite(op),
            "pdl.apply_native_constraint" => {
                let call = self.call(op, false)?;
                if call.function == "parameters" {
                    self.rule.parameters.extend(call.results);
                } else {
                    self.rule.constraints.push(call);
                }
            }
            _ => drop(self.variable(op)?),
        }
        Ok(())
    }

    fn rewrite(&mut self, rewrite: OpId) -> Loaded<()> {
        let ir = self.ir;
        if let Some(name) = self.text(rewrite, "name") {
            let error = self.error(rewrite, format!("there is no external rewriter `{name}`"));
            return Err(error.help("give `pdl.rewrite` a body"));
        }
        self.rule.matched = self.rule.variables.len();
        let last =
            self.rule.variables.iter().rposition(|variable| matches!(variable.form, Form::Operation(_)));
        let root = self.operands(rewrite)?.first().copied().or(last);
        self.rule.root = root.ok_or_else(|| self.error(rewrite, "the pattern matches no operation"))?;
        for op in ir.children(rewrite) {
            let (location, operands) = (ir.op(op).header.location(), self.operands(op)?);
            let step = match ir.name(op) {
                "pdl.apply_native_rewrite" => Step::Call(self.call(op, true)?),
                "pdl.erase" => Step::Erase { op: operands[0], location },
                "pdl.replace" => {
                    if let Some(new) = operands.get(1).and_then(|with| self.created(*with)) {
                        new.replaces = Some(operands[0]);
                    }
                    Step::Replace { op: operands[0], with: operands[1..].to_vec(), location }
                }
                _ => Step::Define(self.variable(op)?),
            };
            self.rule.steps.push(step);
        }
        Ok(())
    }

    fn variable(&mut self, op: OpId) -> Loaded<Slot> {
        let (header, operands) = (&self.ir.op(op).header, self.operands(op)?);
        let index = header.attribute("index").and_then(attributes::integer).map(|index| index as usize);
        let constant = match header.name() {
            "pdl.attribute" => header.attribute("value").map(Handle::Attribute),
            "pdl.type" => {
                header.attribute("constantType").and_then(attributes::ty).map(|ty| Handle::Types(vec![ty]))
            }
            "pdl.types" => (header.attribute("constantTypes").and_then(attributes::elements))
                .map(|types| Handle::Types(types.into_iter().filter_map(attributes::ty).collect())),
            _ => None,
        };
        let form = match (header.name(), constant) {
            (_, Some(constant)) => Form::Constant(constant),
            ("pdl.attribute" | "pdl.type" | "pdl.types" | "pdl.operand" | "pdl.operands", _) => {
                Form::Any { ty: operands.first().copied() }
            }
            ("pdl.operation", _) => Form::Operation(self.operation(op, &operands)?),
            ("pdl.result", _) => Form::Result { op: operands[0], index: index.unwrap_or(0) },
            ("pdl.results", _) => Form::Results { op: operands[0], group: index },
            ("pdl.range", _) => Form::Range(operands),
            (name, _) => return Err(self.error(op, format!("`{name}` cannot stand here"))),
        };
        self.declare(op, self.ir.op(op).results[0], form)
    }

    fn operation(&self, op: OpId, slots: &[Slot]) -> Loaded<Operation<'c>> {
        let (header, name) = (&self.ir.op(op).header, self.text(op, "opName"));
        name.map_or(Ok(()), |name| names::load(self.context, name)).map_err(|why| self.error(op, why))?;
        let groups = header.attribute(OPERAND_GROUPS).and_then(|sizes| attributes::groups(sizes, slots));
        let Some([operands, values, types]) = groups.as_deref() else {
            return Err(self.error(op, "the operation is malformed"));
        };
        let names =
            header.attribute("attributeValueNames").and_then(attributes::elements).unwrap_or_default();
        let attributes = names.into_iter().filter_map(attributes::text).zip(values.iter().copied()).collect();
        let groups = name.and_then(|name| Header::group_count(self.context, name));
        let (operands, types) = (operands.to_vec(), types.to_vec());
        Ok(Operation { name, operands, attributes, types, groups, regions: 0, replaces: None })
    }

    fn call(&mut self, op: OpId, is_rewrite: bool) -> Loaded<Call<'c>> {
        let (ir, function, arguments) =
            (self.ir, self.text(op, "name").unwrap_or_default(), self.operands(op)?);
        let header = &ir.op(op).header;
        functions::check(function, arguments.len(), is_rewrite, |message| self.error(op, message))?;
        let results = ir.op(op).results.iter().map(|result| self.declare(op, *result, Form::Computed));
        let results = results.collect::<Loaded<Vec<_>>>()?;
        let mut fills = 0;
        if FILLING.contains(&function) {
            let Some(new) = self.created(arguments[0]) else {
                return Err(self
                    .error(op, format!("`{function}` first takes an operation that this rewrite creates")));
            };
            (fills, new.regions) = (new.regions, new.regions + 1);
        }
        let region = match header.attribute("region") {
            Some(region) => attributes::integer(region).and_then(|region| usize::try_from(region).ok()),
            None => Some(0),
        };
        Ok(Call {
            function,
            pattern: (function == "applyInside").then(|| self.pattern(op, &arguments[1..])).transpose()?,
            arguments,
            results,
            is_negated: header
                .attribute("isNegated")
                .and_then(attributes::integer)
                .is_some_and(|flag| flag != 0),
            region: region.ok_or_else(|| self.error(op, "`region` is a number, counted from 0"))?,
            fills,
            location: header.location(),
        })
    }

    fn pattern(&self, op: OpId, arguments: &[Slot]) -> Loaded<Rc<Rule<'c>>> {
        let name = self
            .text(op, "pattern")
            .ok_or_else(|| self.error(op, "`applyInside` needs `{pattern = @NAME}`"))?;
        let Some(rule) = self.earlier.iter().rfind(|rule| rule.name == name) else {
            let error = self.error(op, format!("no pattern `{name}` stands before this one"));
            return Err(error.suggest(name, self.earlier.iter().map(|rule| &rule.name)));
        };
        if rule.parameters() != self.rule.kinds(arguments) {
            return Err(
                self.error(op, format!("the arguments after the first are not the parameters of `{name}`"))
            );
        }
        Ok(rule.clone())
    }

    fn declare(&mut self, op: OpId, value: Value, form: Form<'c>) -> Loaded<Slot> {
        let (ty, location) = (self.ir.ty(value), self.ir.op(op).header.location());
        let kind = Kind::of(ty).ok_or_else(|| self.error(op, format!("a rule cannot hold a `{ty}`")))?;
        self.slots.insert(value, self.rule.variables.len());
        self.rule.variables.push(Variable { form, kind, location });
        Ok(self.rule.variables.len() - 1)
    }

    /// The operation, if the rewrite creates it.
    fn created(&mut self, slot: Slot) -> Option<&mut Operation<'c>> {
        match &mut self.rule.variables[slot].form {
            Form::Operation(operation) if slot >= self.rule.matched => Some(operation),
            _ => None,
        }
    }

    fn operands(&self, op: OpId) -> Loaded<Vec<Slot>> {
        let slots: Option<_> =
            self.ir.op(op).operands.iter().map(|value| self.slots.get(value).copied()).collect();
        slots.ok_or_else(|| self.error(op, "this uses a value from outside the pattern"))
    }

    fn text(&self, op: OpId, attribute: &str) -> Option<&'c str> {
        self.ir.op(op).header.attribute(attribute).and_then(attributes::text)
    }

    fn error(&self, op: OpId, message: impl Into<String>) -> Diagnostic {
        self.rule.source.error(self.ir.op(op).header.location(), message)
    }
}
