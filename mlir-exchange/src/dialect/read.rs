//! A function in the dialect as RISE source, so that RISE's own checker sees to what IRDL cannot.

use std::collections::HashMap;

use melior::ir::attribute::DenseElementsAttribute;
use melior::ir::operation::OperationLike;
use melior::ir::{Attribute, AttributeLike, BlockLike, ValueLike};
use rise::{Diagnostic, Scalar, ScalarType, Table, Tensor, Term};

use super::operations::{OPERATIONS, is_conversion};
use super::types;
use crate::Source;
use crate::entry::{Entry, fragment};
use crate::ir::{Block, Op, Operation, Ssa, key, operations, uses};

type Read<T> = Result<T, Diagnostic>;

/// Whether the function is written in the dialect.
pub fn holds_terms(function: Op) -> bool {
    let body = function.body(0);
    let has_type = function.attribute("function_type").is_ok_and(|ty| ty.to_string().contains("!rise."));
    has_type || body.is_some_and(|body| operations(body).any(|each| each.kind().starts_with("rise.")))
}

/// The source of a definition called `name`, after those of its tables. The dialect must have been loaded.
pub fn read(source: &Source, function: Op, name: &str) -> Read<String> {
    let mut reader = Reader { source, values: HashMap::new(), tables: String::new(), names: 0 };
    let fault = |message: &str| source.error(function.location(), message);
    let body = function.body(0);
    let body = body
        .filter(|body| body.next_in_region().is_none())
        .ok_or_else(|| fault("expected a body of one block"))?;
    let context = function.context();
    // SAFETY: the reference points into the variable above, which outlives its use.
    if !unsafe { context.to_ref() }.is_registered_operation("rise.lambda") {
        return Err(fault("the `rise` dialect was not loaded when this was parsed"));
    }
    let mut entry = Entry::read(function).map_err(|cause| fault(&cause))?.unwrap_or_default();
    entry.types.clear();
    for argument in (0..body.argument_count()).filter_map(|position| body.argument(position).ok()) {
        let position = entry.types.len();
        if position >= entry.inputs.len() {
            entry.inputs.push(format!("arg{position}"));
        }
        entry.types.push(reader.ty(argument.into())?);
        reader.values.insert(key(argument.into()), Expression::atom(entry.inputs[position].clone()));
    }
    let (text, result) = reader.block(body)?;
    entry.inputs.truncate(entry.types.len());
    entry.types.push(reader.ty(result)?);
    Ok(reader.tables + &entry.definition(name, &text))
}

struct Reader<'a> {
    source: &'a Source,
    values: HashMap<usize, Expression>,
    /// Their definitions.
    tables: String,
    names: usize,
}

/// Source that binds as tightly as a name does.
#[derive(Clone, Default)]
struct Expression {
    text: String,
    /// Whether a copy costs nothing.
    is_atom: bool,
    /// If it is `fun(parameter => body)`, the length of the parameter.
    parameter: Option<usize>,
}

impl Expression {
    fn atom(text: String) -> Self {
        Self { text, is_atom: true, parameter: None }
    }

    fn new(text: String) -> Self {
        Self { text, is_atom: false, parameter: None }
    }
}

impl Reader<'_> {
    /// The source for the value that the block gives, and that value.
    fn block<'m>(&mut self, block: Block<'m>) -> Read<(String, Ssa<'m>)> {
        let mut lets = String::new();
        for operation in operations(block) {
            let name = operation.kind();
            if name == "rise.yield" || name == "func.return" {
                let [result] = operation.inputs()[..] else {
                    return Err(self.fault(operation, "a term has one result; `rise.pair` makes one of two"));
                };
                return Ok((lets + &self.take(result).text, result));
            }
            let (mut expression, result) = self.operation(operation, &name)?;
            // Copying a value that is used twice, or moving one into a function, would repeat its work.
            if name == "rise.let" || !expression.is_atom && !is_used_once_in(result, block) {
                let label = self.name(operation)?;
                lets += &format!("let {label}: {} = {} in\n", self.ty(result)?, expression.text);
                expression = Expression::atom(label);
            }
            self.values.insert(key(result), expression);
        }
        let parent = block.parent_operation().expect("a block of a module has a parent");
        Err(self.fault(parent, "this has no `rise.yield`"))
    }

    fn operation<'m>(&mut self, operation: Op<'m>, name: &str) -> Read<(Expression, Ssa<'m>)> {
        let definition = name
            .strip_prefix("rise.")
            .and_then(|name| OPERATIONS.iter().find(|each| each.mnemonic() == name));
        let (Some(definition), Some(&result)) = (definition, operation.outputs().first()) else {
            return Err(self.fault(
                operation,
                &format!("`{name}` cannot stand among the operations of the `rise` dialect"),
            ));
        };
        let operands: Vec<Expression> =
            operation.inputs().into_iter().map(|operand| self.take(operand)).collect();
        let texts: Vec<&str> = operands.iter().map(|operand| operand.text.as_str()).collect();
        let text = match (definition.name.as_str(), &texts[..]) {
            ("let" | "coerce" | "position", _) => return Ok((operands[0].clone(), result)),
            ("lambda", _) => return Ok((self.lambda(operation, result)?, result)),
            ("literal", _) => return Ok((Expression::atom(self.literal(operation, result)?), result)),
            ("table", _) => return Ok((Expression::atom(self.table(operation, result)?), result)),
            ("expression", _) => {
                let mut text = self.string(operation, "value")?;
                for (position, operand) in texts.iter().enumerate().rev() {
                    text =
                        text.replace(&format!("${position}"), operand.strip_prefix('#').unwrap_or(operand));
                }
                return Ok((Expression::atom(format!("#({text})")), result));
            }
            ("apply", [function, argument]) if let Some(length) = operands[0].parameter => {
                let (parameter, body) = function["fun(".len()..].split_at(length);
                format!("(let {parameter} = {argument} in{}", &body[" =>".len()..])
            }
            ("apply", [function, argument]) => format!("{function}({argument})"),
            ("if", [test, then, otherwise]) => format!("(if {test} then {then} else {otherwise})"),
            ("pair", [first, second]) => format!("({first}, {second})"),
            ("list", elements) => format!("[{}]", elements.join(", ")),
            ("index", [array, index]) => format!("{array}[{index}]"),
            ("update", [array, value, position @ ..]) => {
                format!("update({array}, [{}], {value})", position.join(", "))
            }
            (name, [operand]) if is_conversion(name) => {
                format!("{name}({}, {operand})", self.element(operation, result)?)
            }
            (name, operands) => {
                let leading =
                    definition.attributes.iter().map(|(attribute, _)| self.string(operation, attribute));
                let mut arguments = leading.collect::<Read<Vec<String>>>()?;
                arguments.extend(operands.iter().map(|operand| operand.to_string()));
                format!("{name}({})", arguments.join(", "))
            }
        };
        Ok((Expression::new(text), result))
    }

    fn lambda(&mut self, operation: Op, result: Ssa) -> Read<Expression> {
        let body = operation.body(0);
        let argument = body.and_then(|body| body.argument(0).ok());
        let (body, argument) =
            body.zip(argument).ok_or_else(|| self.fault(operation, "this has no parameter"))?;
        let name = self.name(operation)?;
        let parameter = format!("{name}: {}", self.ty(argument.into())?);
        self.values.insert(key(argument.into()), Expression::atom(name));
        let (text, given) = self.block(body)?;
        if result.r#type().to_string() != format!("!rise.fun<{}, {}>", argument.r#type(), given.r#type()) {
            let message =
                format!("this function yields `{}`, but its type is `{}`", given.r#type(), result.r#type());
            return Err(self.fault(operation, &message));
        }
        Ok(Expression {
            parameter: Some(parameter.len()),
            ..Expression::new(format!("fun({parameter} =>\n{text})"))
        })
    }

    fn literal(&self, operation: Op, result: Ssa) -> Read<String> {
        let ty = self.element(operation, result)?;
        let value = operation.attribute("value").ok().filter(|value| value.r#type() == result.r#type());
        let value = value.filter(|value| value.is_integer() || value.is_float());
        let printed =
            value.ok_or_else(|| self.fault(operation, "the value is not a number of this type"))?.to_string();
        let digits = printed.split(' ').next().unwrap_or_default();
        Ok(match digits.strip_prefix("0x").and_then(|bits| u64::from_str_radix(bits, 16).ok()) {
            Some(bits) => format!("({})", Term::literal(Scalar::from_bits(ty, bits))),
            None => format!("({digits}: {ty})"),
        })
    }

    /// Adds the table's definition, and gives its name.
    fn table(&mut self, operation: Op, result: Ssa) -> Read<String> {
        let (element, name) = (self.element(operation, result)?, self.name(operation)?);
        let tensor = operation.attribute("value").ok().and_then(|value| tensor(value, element));
        let tensor = tensor
            .ok_or_else(|| self.fault(operation, &format!("the value is not a dense tensor of {element}")))?;
        let table = Table::new(&name, tensor);
        self.tables +=
            &format!("def {name} = fromBase64({element}, {:?}, \"{}\")\n", table.shape(), table.to_base64());
        Ok(name)
    }

    fn take(&mut self, value: Ssa) -> Expression {
        let expression = self.values.entry(key(value)).or_default();
        if expression.is_atom { expression.clone() } else { std::mem::take(expression) }
    }

    /// A name that nothing else has, and whose label is the operation's.
    fn name(&mut self, operation: Op) -> Read<String> {
        let label =
            if operation.has_attribute("label") { self.string(operation, "label")? } else { "_x".into() };
        self.names += 1;
        Ok(format!("{}''{}", rise::identifier(&label), self.names))
    }

    fn string(&self, operation: Op, attribute: &str) -> Read<String> {
        let text = operation.attribute(attribute).ok().and_then(fragment);
        text.ok_or_else(|| self.fault(operation, &format!("`{attribute}` is not a piece of RISE source")))
    }

    fn ty(&self, value: Ssa) -> Read<String> {
        let printed = value.r#type().to_string();
        types::to_source(&printed)
            .ok_or_else(|| self.source.error(value.location(), format!("RISE has no type `{printed}`")))
    }

    /// The scalar type that the value's type ends in.
    fn element(&self, operation: Op, value: Ssa) -> Read<ScalarType> {
        let printed = value.r#type().to_string();
        let last = printed.trim_end_matches('>').rsplit([' ', ',']).next().and_then(types::scalar_named);
        last.ok_or_else(|| self.fault(operation, &format!("`{printed}` does not hold scalars")))
    }

    fn fault(&self, operation: Op, message: &str) -> Diagnostic {
        self.source.error(operation.location(), message)
    }
}

/// The contents of a dense attribute whose elements are stored as `element` is.
fn tensor(attribute: Attribute, element: ScalarType) -> Option<Tensor> {
    let (dense, ty) = (DenseElementsAttribute::try_from(attribute).ok()?, attribute.r#type().to_string());
    let (lengths, own) = ty.strip_prefix("tensor<")?.strip_suffix('>')?.rsplit_once('x')?;
    (types::scalar_named(own)? == if element == ScalarType::Bool { ScalarType::U8 } else { element })
        .then_some(())?;
    let mut tensor =
        Tensor::zeros(element, lengths.split('x').map(|length| length.parse().ok()).collect::<Option<_>>()?)?;
    if !tensor.is_empty() {
        let stored = if dense.is_splat() { element.bytes() } else { tensor.bytes().len() };
        // SAFETY: the attribute holds one element if it is a splat and else all, packed, while its context lives.
        let bytes = unsafe { std::slice::from_raw_parts(dense.raw_data().cast::<u8>(), stored) };
        tensor.bytes_mut().chunks_mut(stored).for_each(|chunk| chunk.copy_from_slice(bytes));
    }
    Some(tensor)
}

fn is_used_once_in<'m>(value: Ssa<'m>, block: Block<'m>) -> bool {
    let mut users = uses(value).map(|(user, _)| user);
    users.next().is_some_and(|user| user.block() == Some(block)) && users.next().is_none()
}
