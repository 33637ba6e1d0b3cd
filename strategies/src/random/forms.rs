//! Every way to call a directive or a schedule of the library.

use std::sync::LazyLock;

use rise::StrategyDef;

use crate::directives::{DIRECTIVES, Param};
use crate::plan::{Form, NameKind, Plan};
use crate::resolve::{LIBRARY, Resolver};

pub(super) struct Call {
    pub name: &'static str,
    /// Without the word, which comes last.
    pub params: Vec<Param>,
    pub word: Option<&'static str>,
    pub usage: String,
}

pub(super) static CALLS: LazyLock<Vec<Call>> = LazyLock::new(|| {
    let mut calls = Vec::new();
    // Random programs hold no sum of narrow products.
    for directive in DIRECTIVES.iter().filter(|directive| directive.name != "tensorize") {
        let (name, usage) = (directive.name, directive.usage());
        match directive.params {
            [params @ .., Param::Word(words)] => calls.extend(words.iter().map(|word| Call {
                name,
                params: params.to_vec(),
                word: Some(word),
                usage: usage.replace(&words.join("|"), word),
            })),
            params => calls.push(Call { name, params: params.to_vec(), word: None, usage }),
        }
    }
    calls.extend(LIBRARY.strategies().iter().filter_map(library_call));
    calls
});

impl Call {
    pub fn is_for_npu(&self) -> bool {
        self.name.ends_with("Unit")
    }

    pub fn is_for_gpu(&self) -> bool {
        ["bind", "storeIn", "pipeline", "gpuTile", "gpuReduce", "cooperate", "cacheInLocal"]
            .contains(&self.name)
    }
}

/// Each form that [`super::Case::schedule`] draws for a CPU, such as `split(LOOP, NUMBER, peel)`.
pub fn forms() -> impl Iterator<Item = &'static str> {
    CALLS.iter().filter(|call| !call.is_for_gpu() && !call.is_for_npu()).map(|call| call.usage.as_str())
}

/// Parameters have no declared kind, so this finds the mix of names and numbers that resolves. A
/// definition that takes strategies, or runs no directive, is no schedule.
fn library_call(definition: &'static StrategyDef) -> Option<Call> {
    let call = |args: &[String]| match args {
        [] => definition.name.clone(),
        _ => format!("{}({})", definition.name, args.join(", ")),
    };
    (0..1 << definition.params.len()).find_map(|numbers: usize| {
        let arg = |at: usize| if numbers >> at & 1 == 1 { "1".into() } else { format!("name{at}") };
        let args: Vec<String> = (0..definition.params.len()).map(arg).collect();
        let expr = rise::parse_strategy("library", &call(&args)).ok()?;
        let plan = Resolver::new(&[], &[], 4, 16).resolve(&expr).ok().filter(Plan::schedules)?;
        let param = |arg: &String| match kind(&plan, arg) {
            _ if arg == "1" => Param::Number,
            Some(NameKind::Stage) => Param::Stage,
            Some(NameKind::Array) => Param::Array,
            Some(NameKind::Loop) | None => Param::Loop,
        };
        let params = args.iter().map(param).collect();
        Some(Call { name: &definition.name, params, word: None, usage: call(&definition.params) })
    })
}

/// What the first directive to be given `name` takes it for.
fn kind(plan: &Plan, name: &str) -> Option<NameKind> {
    match &plan.form {
        Form::Directive(_, arguments) => arguments.names.iter().find(|(own, _)| own == name).map(|own| own.1),
        Form::Then(a, b) | Form::Or(a, b) => kind(a, name).or_else(|| kind(b, name)),
        Form::IfElse(parts) => parts.iter().find_map(|part| kind(part, name)),
        Form::Combinator(_, inner) | Form::At(inner, _) => kind(inner, name),
        _ => None,
    }
}
