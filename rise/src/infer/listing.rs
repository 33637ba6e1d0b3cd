//! The primitives and their types, for those who describe the language elsewhere.

use std::collections::HashMap;

use super::primitives::{self, Builtin};
use super::{Checker, Context, Ty};
use crate::syntax::{self, Item};
use crate::{Span, Symbol, Type};

/// `name(statics, params): result`. Each size or type variable in it stands for any.
pub struct PrimitiveType {
    pub name: String,
    /// The leading parameters that are sizes, types or address spaces.
    pub statics: Vec<Symbol>,
    pub params: Vec<Type>,
    pub result: Type,
}

/// The primitives that are ordinary functions, by name. Scalar operations are [`crate::Op`]s.
pub fn primitive_types() -> Vec<PrimitiveType> {
    let items = syntax::parse_file(&Span::whole("", "def any = true"));
    let Ok([Item::Def(definition)]) = items.as_deref() else { unreachable!("that is a definition") };
    let context = Context { visible: &HashMap::new(), later: &[], in_prelude: true, is_rule: false };
    let core = |ty: &Ty| ty.to_core().expect("no primitive takes a dependent function");
    let typed = |name: String| {
        let signature = Checker::new(&context, definition).signature(&name);
        let statics = signature.statics.into_iter().map(|(symbol, _)| symbol).collect();
        let params = signature.params.iter().map(core).collect();
        PrimitiveType { name, statics, params, result: core(&signature.result) }
    };
    names_of(|builtin| matches!(builtin, Builtin::Function(_))).into_iter().map(typed).collect()
}

/// The scalar operations that are functions, by name.
pub fn named_operations() -> Vec<crate::Op> {
    let names = names_of(|_| true).into_iter();
    names
        .filter_map(|name| if let Builtin::Op(op) = primitives::named(&name)? { Some(op) } else { None })
        .collect()
}

/// The names of the primitives some of whose arguments are not expressions, such as `nest`.
pub fn special_forms() -> Vec<String> {
    names_of(|builtin| matches!(builtin, Builtin::Special(_)))
}

fn names_of(kind: impl Fn(Builtin) -> bool) -> Vec<String> {
    let mut names = primitives::names();
    names.retain(|name| primitives::named(name).is_some_and(&kind));
    names.sort();
    names
}
