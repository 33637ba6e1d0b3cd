//! The dialect's definition in IRDL.

use std::collections::HashMap;

use super::operations::{OPERATIONS, Operation};
use super::types::{Form, TYPES};
use crate::text::list;

/// What `mlir-opt --irdl-file` reads.
pub fn definition() -> String {
    let types = TYPES.iter().map(|(name, _, parameters)| {
        let mut body = Body::default();
        let each = list(*parameters, |parameter| {
            format!("{parameter}: {}", body.constraint(&parameter_form(parameter)))
        });
        body.line(format!("irdl.parameters({each})"));
        format!("  irdl.type @{name} {{\n{}  }}\n", body.text)
    });
    let operations = OPERATIONS.iter().map(|operation| defined(operation, false));
    dialect("risec dialect", types.chain(operations))
}

/// What `mlir-translate --irdl-to-cpp` reads, which has no constraints, attributes, regions or types.
pub fn definition_for_cpp() -> String {
    dialect("risec dialect --for-cpp", OPERATIONS.iter().map(|operation| defined(operation, true)))
}

fn dialect(command: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.collect();
    format!(
        "// The `rise` dialect, version {}. `{command}` prints this.\nirdl.dialect @rise {{\n{items}}}\n",
        crate::entry::VERSION
    )
}

fn parameter_form(parameter: &str) -> Form {
    match parameter {
        "size" | "role" | "rows" | "columns" => Form::AnyString,
        "lane" => Form::scalars(|_| true),
        "from" | "to" => Form::Any,
        _ => {
            let data = TYPES.iter().filter(|(name, ..)| *name != "fun");
            let built = data.map(|(name, _, parameters)| {
                Form::Rise(name, parameters.iter().map(|_| Form::Any).collect())
            });
            Form::OneOf([Form::scalars(|_| true)].into_iter().chain(built).collect())
        }
    }
}

fn defined(operation: &Operation, is_weak: bool) -> String {
    let mut body = Body::default();
    let mut constraint = |form: &Form| body.constraint(if is_weak { &Form::Any } else { form });
    let count = operation.operands.len();
    let is_repeated = |position: usize| operation.is_variadic && position + 1 == count;
    // The C++ class does not count operands, so it takes those that it is not told of.
    let operands =
        operation.operands.iter().enumerate().filter(|(position, _)| !(is_weak && is_repeated(*position)));
    let operands = list(operands, |(position, form)| {
        let variadic = if is_repeated(position) { "variadic " } else { "" };
        format!("arg{position}: {variadic}{}", constraint(form))
    });
    let result = operation.result.as_ref().map(&mut constraint);
    let attributes = operation.attributes.iter().filter(|_| !is_weak);
    let attributes = list(attributes, |(name, form)| format!("\"{name}\" = {}", constraint(form)));
    // Nor does it count regions, and the translator's code for exactly one does not compile.
    if let Some(parameter) = operation.parameter.as_ref().filter(|_| !is_weak) {
        let parameter = constraint(parameter);
        body.line(format!("%body = irdl.region({parameter}) with size 1"));
        body.line("irdl.regions(body: %body)".into());
    }
    if !attributes.is_empty() {
        body.line(format!("irdl.attributes {{{attributes}}}"));
    }
    if !operands.is_empty() {
        body.line(format!("irdl.operands({operands})"));
    }
    if let Some(result) = result {
        body.line(format!("irdl.results(result: {result})"));
    }
    format!("  irdl.operation @{} {{\n{}  }}\n", operation.mnemonic(), body.text)
}

/// The constraints of one definition. Each is a variable, which stands for the same thing wherever it is used.
#[derive(Default)]
struct Body {
    text: String,
    named: HashMap<String, String>,
    count: usize,
}

impl Body {
    fn constraint(&mut self, form: &Form) -> String {
        let (name, form) = match form {
            Form::Named(name, form) => (Some(name), &**form),
            Form::Exactly(text) => (Some(text), form),
            _ => (None, form),
        };
        if let Some(known) = name.and_then(|name| self.named.get(name)) {
            return known.clone();
        }
        let definition = match form {
            Form::Exactly(text) => format!("irdl.is {text}"),
            Form::Rise(name, parts) => {
                format!("irdl.parametric @rise::@{name}<{}>", list(parts, |part| self.constraint(part)))
            }
            Form::Any => "irdl.any".into(),
            Form::AnyString => "irdl.base \"#builtin.string\"".into(),
            Form::OneOf(choices) => {
                format!("irdl.any_of({})", list(choices, |choice| self.constraint(choice)))
            }
            Form::Named(..) => return self.constraint(form),
        };
        self.count += usize::from(name.is_none());
        let variable = format!("%{}", name.cloned().unwrap_or_else(|| self.count.to_string()));
        let variable = variable.replace(['"', '(', ')'], "");
        self.named.extend(name.map(|name| (name.clone(), variable.clone())));
        self.line(format!("{variable} = {definition}"));
        variable
    }

    fn line(&mut self, line: String) {
        self.text += &format!("    {line}\n");
    }
}
