//! The dialect's operations, each with the constraints on its attributes, operands and result.

use std::cell::RefCell;
use std::sync::LazyLock;

use rise::{Nat, Op, PrimitiveType, ScalarType, Symbol};

use super::types::Form::{self, Any, AnyString, OneOf, Rise};

pub struct Operation {
    /// As in RISE, if the operation is a primitive.
    pub name: String,
    /// Those of a primitive are its leading arguments, in order.
    pub attributes: Vec<(String, Form)>,
    pub operands: Vec<Form>,
    /// Whether the last operand stands for any number of them.
    pub is_variadic: bool,
    /// The argument of its region, if it has one.
    pub parameter: Option<Form>,
    pub result: Option<Form>,
}

pub static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let primitives = rise::primitive_types().into_iter().filter(|each| !is_conversion(&each.name));
    let derived = primitives.map(primitive).chain(rise::named_operations().into_iter().map(scalar_operation));
    structure().into_iter().chain(special_forms()).chain(derived).collect()
});

impl Operation {
    pub fn named(name: &str) -> Option<&'static Self> {
        OPERATIONS.iter().find(|each| each.name == name)
    }

    /// IRDL allows no capitals.
    pub fn mnemonic(&self) -> String {
        let lower = |c: char| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() };
        self.name.chars().map(lower).collect()
    }

    fn new(name: &str, operands: impl Into<Vec<Form>>, result: Form) -> Self {
        let (name, operands, attributes) = (name.into(), operands.into(), Vec::new());
        Self { name, attributes, operands, is_variadic: false, parameter: None, result: Some(result) }
    }

    fn with(mut self, attribute: &str, form: Form) -> Self {
        self.attributes.push((attribute.into(), form));
        self
    }

    fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }
}

/// Whether the primitive's leading argument is the scalar type of its result, and so needs no attribute.
pub fn is_conversion(name: &str) -> bool {
    name == "cast" || name == "bitcast"
}

/// Functions, names, constants and the primitives that RISE spells with punctuation.
fn structure() -> Vec<Operation> {
    let (s, t, n) = (|| Any.named("s"), || Any.named("t"), || AnyString.named("n"));
    let (integer, index) = (|| Form::scalar(ScalarType::I64), || Form::Exactly("index".into()));
    let (new, array) = (Operation::new, || Rise("array", vec![AnyString, t()]));
    let indexable = OneOf(vec![Rise("array", vec![n(), t()]), Rise("vec", vec![n(), t()])]);
    vec![
        Operation {
            parameter: Some(s()),
            ..new("lambda", vec![], Form::function(s(), Any)).with("label", AnyString)
        },
        Operation { result: None, ..new("yield", vec![Any], Any) },
        new("apply", vec![Form::function(s(), t()), s()], t()),
        new("let", vec![t()], t()).with("label", AnyString),
        new("coerce", vec![Any], Any),
        new("literal", vec![], Form::scalars(|_| true)).with("value", Any),
        new("table", vec![], array()).with("label", AnyString).with("value", Any),
        new("position", vec![OneOf(vec![Rise("idx", vec![AnyString]), integer()])], index()),
        new("expression", vec![index()], integer()).with("value", AnyString).variadic(),
        new("if", vec![Form::scalar(ScalarType::Bool), t(), t()], t()),
        new("pair", vec![s(), t()], Rise("tuple", vec![s(), t()])),
        new("list", vec![t()], array()).variadic(),
        new("index", vec![indexable, OneOf(vec![Rise("idx", vec![n()]), integer()])], t()),
        new("cast", vec![lanewise(|_| true, true)], lanewise(|_| true, false)),
        new("bitcast", vec![lanewise(|_| true, false)], lanewise(|_| true, false)),
    ]
}

/// The primitives that the type checker treats one by one.
fn special_forms() -> Vec<Operation> {
    let (t, n, new) = (|| Any.named("t"), || AnyString.named("n"), Operation::new);
    let fold = |name, result| {
        let step = Form::function(Rise("idx", vec![n()]), Form::function(t(), t()));
        new(name, vec![t(), step], result).with("schedule", AnyString)
    };
    vec![
        new("update", vec![t(), Any, Form::Exactly("index".into())], t()).variadic(),
        new("nest", vec![Any], Any).with("schedules", AnyString).with("layout", AnyString),
        new(
            "loadFragment",
            vec![Rise("array", vec![AnyString.named("m"), Rise("array", vec![n(), t()])])],
            Rise("fragment", vec![AnyString.named("role"), AnyString.named("m"), n(), t()]),
        )
        .with("role", AnyString.named("role")),
        fold("fold", t()),
        fold("foldSeq", t()),
        fold("foldAll", Rise("array", vec![n(), t()])),
        fold("foldAllSeq", Rise("array", vec![n(), t()])),
    ]
}

/// IRDL has no arithmetic, so a size that is not a variable may be anything.
fn primitive(PrimitiveType { name, statics, params, result }: PrimitiveType) -> Operation {
    let seen = RefCell::new(Vec::new());
    let named = |symbol: &Symbol, stem: &str, form: Form| {
        let mut seen = seen.borrow_mut();
        let number = seen.iter().position(|own| own == symbol).unwrap_or(seen.len());
        if number == seen.len() {
            seen.push(symbol.clone());
        }
        form.named(&format!("{stem}{number}"))
    };
    let size = |size: &Nat| size.as_var().map_or(AnyString, |symbol| named(symbol, "n", AnyString));
    let form = |ty| Form::of(ty, &size, &|symbol| named(symbol, "t", Any));
    let attributes =
        statics.iter().map(|symbol| (symbol.label().into(), named(symbol, "n", AnyString))).collect();
    Operation {
        attributes,
        ..Operation::new(&name, params.iter().map(form).collect::<Vec<_>>(), form(&result))
    }
}

fn scalar_operation(op: Op) -> Operation {
    let operand = lanewise(|scalar| op.result_type(scalar).is_some(), op.is_comparison()).named("t");
    let gives = |result| ScalarType::ALL.into_iter().any(|scalar| op.result_type(scalar) == Some(result));
    let keeps_type = ScalarType::ALL
        .into_iter()
        .all(|scalar| op.result_type(scalar).is_none_or(|result| result == scalar));
    let result = if keeps_type { operand.clone() } else { lanewise(gives, false) };
    Operation::new(&op.name(), vec![operand; op.arity()], result)
}

/// These scalars, vectors of them and, if asked, indices.
fn lanewise(admits: impl Fn(ScalarType) -> bool, with_indices: bool) -> Form {
    let scalars = Form::scalars(admits);
    let mut choices = vec![scalars.clone(), Rise("vec", vec![AnyString.named("lanes"), scalars])];
    choices.extend(with_indices.then(|| Rise("idx", vec![AnyString])));
    OneOf(choices)
}
