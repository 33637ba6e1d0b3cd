//! Searching outside a strategy: the rules that serve by default, proofs as strategy files, and
//! comparing two definitions.

mod counterexample;

use std::fmt::Write;

use rewrite::egraph::{Instance, Limits, Proof, Stop, prove_equal};
use rewrite::{Context, Refusal, Rule, without_vectors};
use rise::{Condition, Diagnostic, FloatMode, Nat, Program, Sizes, Symbol, Term, Var};

pub use counterexample::Counterexample;

/// Classic rules that only tidy up, and so let the user's own match. The loop form has no need of them.
const TIDYING: [&str; 5] = ["mapFusion", "mapIdentity", "cancelTranspose", "cancelSplit", "cancelJoin"];

pub enum Verdict {
    /// The steps from the first definition to the second, and the first under the conditions of both.
    Equal(Proof, Program),
    Different(Counterexample),
    /// No proof was found, and this many trials showed no difference.
    Unknown(Stop, usize),
}

/// What `saturate` uses beside its algebra, given the user's rules.
pub fn default_rules(rules: &[Rule]) -> Vec<Instance> {
    let own = own_rules(rules);
    let tidying =
        TIDYING.iter().filter(|name| !own.is_empty() && rules.iter().all(|rule| rule.name() != **name));
    let tidying: Vec<Instance> =
        tidying.filter_map(|name| Some((Rule::built_in(name)?, Vec::new()))).collect();
    [own, tidying].concat()
}

/// The user's rules that take no sizes, and that no later rule hides.
pub(crate) fn own_rules(rules: &[Rule]) -> Vec<Instance> {
    let plain: Vec<&Rule> = rules.iter().filter(|rule| rule.parameters().is_empty()).collect();
    let is_visible = |at: &usize| plain[at + 1..].iter().all(|later| later.name() != plain[*at].name());
    (0..plain.len()).filter(is_visible).map(|at| (plain[at].clone(), Vec::new())).collect()
}

/// Whether two definitions give the same results, for all sizes that both accept. `sizes` are the first one's.
pub fn compare(
    [first, second]: [&Program; 2],
    rules: &[Rule],
    limits: Limits,
    floats: FloatMode,
    sizes: &Sizes,
) -> Result<Verdict, Diagnostic> {
    let mut both = first.clone();
    both.conditions.extend(conditions_over(second, first));
    let other = both.with_body(renamed(second, &both)?);
    let trials = match counterexample::find([&both, &other], floats, sizes) {
        Ok(counterexample) => return Ok(Verdict::Different(counterexample)),
        Err(trials) => trials,
    };
    let context = Context::new(&both, floats, sizes);
    Ok(match prove_equal([&both.body, &other.body], &default_rules(rules), limits, &context) {
        Ok(proof) => Verdict::Equal(proof, both),
        Err(stop) => Verdict::Unknown(stop, trials),
    })
}

/// A file whose strategy takes the proof's steps. They are checked on the way, without the e-graph.
/// Steps that go backwards start from a program, which the file defines.
pub fn proof_file(proof: &Proof, program: &Program, context: &Context) -> Result<String, Diagnostic> {
    let fault = |Refusal(why)| Diagnostic::new(format!("internal error: the proof does not replay: {why}"));
    let terms = proof.replay(&program.body, context).map_err(fault)?;
    let (mut text, mut steps, mut taken) = (String::new(), Vec::new(), 0);
    for run in proof.steps.chunk_by(|a, b| a.is_backwards() && b.is_backwards()) {
        taken += run.len();
        let forwards = run.iter().rev().map(ToString::to_string).collect::<Vec<_>>().join(" ; ");
        if run[0].is_backwards() {
            let source =
                Program { name: format!("step{taken}"), ..program.with_body(terms[taken - 1].clone()) };
            let _ = writeln!(text, "{}\n", source.to_string().trim_end());
            steps.push(format!("undo({}, {forwards})", source.name));
        } else {
            steps.push(forwards);
        }
    }
    let body = if steps.is_empty() { "id".into() } else { steps.join(" ;\n  ") };
    Ok(format!("{text}strategy proof =\n  {body}\n"))
}

/// The body of `definition` over the sizes and parameters of `program`, which it must ask no more of.
pub(crate) fn body_over(definition: &Program, program: &Program) -> Result<Term, Diagnostic> {
    let (body, facts) = (renamed(definition, program)?, program.facts());
    let holds =
        |condition: &Condition| condition.nonnegatives().iter().all(|value| facts.proves_nonnegative(value));
    match conditions_over(definition, program).into_iter().find(|condition| !holds(condition)) {
        Some(extra) => Err(Diagnostic::new(format!(
            "`{}` needs `{extra}`, and `{}` does not",
            definition.name, program.name
        ))),
        None => Ok(body),
    }
}

fn renamed(definition: &Program, program: &Program) -> Result<Term, Diagnostic> {
    let (size, facts) = (|symbol: &Symbol| size_over(symbol, definition, program), program.facts());
    let function =
        definition.params.iter().rfold(definition.body.clone(), |body, param| Term::lambda(param, body));
    let function = function.instantiate(&size, &|_| None);
    let wanted = program.params.iter().rfold(program.body.clone(), |body, param| Term::lambda(param, body));
    if definition.sizes.len() != program.sizes.len()
        || !without_vectors(function.ty()).equals(&without_vectors(wanted.ty()), &facts)
    {
        let signature = |each: &Program| {
            let list = |parts: Vec<String>| parts.join(", ");
            let sizes = list(each.sizes.iter().map(Symbol::to_string).collect());
            let params = list(each.params.iter().map(|param| param.ty.to_string()).collect());
            format!("{}{{{sizes}}}({params}): {}", each.name, each.body.ty())
        };
        let error =
            Diagnostic::new(format!("`{}` and `{}` have different types", program.name, definition.name));
        return Err(error
            .note(signature(program))
            .note(signature(definition))
            .help("sizes and parameters correspond by position"));
    }
    let apply = |function: Term, param: &Var| match function.open() {
        Some((own, body)) => body.substitute(&own, &param.term()),
        None => function,
    };
    Ok(program.params.iter().fold(function, apply))
}

fn conditions_over(definition: &Program, program: &Program) -> Vec<Condition> {
    let size = |value: &Nat| value.substitute(&|symbol| size_over(symbol, definition, program));
    let each = definition.conditions.iter();
    each.map(|own| Condition { left: size(&own.left), right: size(&own.right), ..own.clone() }).collect()
}

fn size_over(symbol: &Symbol, definition: &Program, program: &Program) -> Option<Nat> {
    program.sizes.get(definition.sizes.iter().position(|own| own == symbol)?).map(Nat::var)
}
