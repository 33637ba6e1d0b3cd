//! A strategy with its names resolved and its definitions expanded.

use rewrite::Rule;
use rewrite::egraph::{Instance, Limits, Sketch, Stages};
use rise::{Program, Span, Term};

use crate::directives::Directive;

pub(crate) struct Plan {
    pub form: Form,
    /// Where the user wrote it, or the call into the library that it comes from.
    pub span: Span,
}

pub(crate) enum Form {
    Id,
    Fail,
    Then(Box<Plan>, Box<Plan>),
    Or(Box<Plan>, Box<Plan>),
    /// `[test, then, otherwise]`
    IfElse(Box<[Plan; 3]>),
    Combinator(Combinator, Box<Plan>),
    /// The argument that has this many others after it.
    Argument(usize, Box<Plan>),
    At(Box<Plan>, Location),
    Predicate(Predicate),
    Directive(&'static Directive, Arguments),
    Rule(Rule, Vec<i64>),
    /// `naive`
    Lower,
    Auto,
    Saturate(Exploration, Stages),
    Guide(Vec<Goal>, Exploration),
    /// The definition that the plan rewrites to the program at hand.
    Undo(Program, Box<Plan>),
}

/// How an e-graph may grow.
#[derive(Default)]
pub(crate) struct Exploration {
    /// The rules that were picked, in place of the file's own.
    pub rules: Option<Vec<Instance>>,
    pub limits: Limits,
}

/// One of the sketches of a `guide`.
pub(crate) struct Goal {
    pub sketch: Sketch,
    pub span: Span,
    /// Where it names sizes, which the program must have.
    pub sizes: Vec<Span>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Combinator {
    Try,
    Not,
    Repeat,
    One,
    Some,
    All,
    TopDown,
    BottomUp,
    TryAll,
    Normalize,
    Body,
    Function,
}

pub(crate) const COMBINATORS: [(&str, Combinator); 12] = [
    ("try", Combinator::Try),
    ("not", Combinator::Not),
    ("repeat", Combinator::Repeat),
    ("one", Combinator::One),
    ("some", Combinator::Some),
    ("all", Combinator::All),
    ("topDown", Combinator::TopDown),
    ("bottomUp", Combinator::BottomUp),
    ("tryAll", Combinator::TryAll),
    ("normalize", Combinator::Normalize),
    ("body", Combinator::Body),
    ("function", Combinator::Function),
];

pub(crate) enum Location {
    /// Each loop or stage of this name.
    Named(String),
    Innermost(Box<Plan>),
    Every(Box<Plan>),
    /// Counted from 1, outer matches before inner ones and from left to right.
    Nth(usize, Box<Plan>),
    /// Positions of arguments, from the root.
    Path(Vec<usize>),
}

pub(crate) enum Predicate {
    Holds(fn(&Term) -> bool),
    /// This many maps directly inside each other.
    MapNest(usize),
    /// A loop of at most this many iterations.
    AtMost(i64),
    /// The term holds a fold of this name.
    HasFold(String),
}

/// The arguments of a directive, sorted by kind.
#[derive(Clone, Default)]
pub(crate) struct Arguments {
    pub names: Vec<(String, NameKind)>,
    pub numbers: Vec<i64>,
    pub word: Option<&'static str>,
    /// The call with its arguments worked out, for messages.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NameKind {
    Loop,
    Stage,
    /// A stage or an input.
    Array,
}

impl Plan {
    /// Whether it needs the loop form, and with it the names of loops and stages.
    pub fn schedules(&self) -> bool {
        match &self.form {
            Form::Then(a, b) | Form::Or(a, b) => a.schedules() || b.schedules(),
            Form::IfElse(parts) => parts.iter().any(Plan::schedules),
            Form::Guide(goals, _) => goals.iter().any(|goal| goal.sketch.has_loops()),
            Form::Saturate(..) => true,
            Form::At(_, Location::Named(_)) | Form::Directive(..) | Form::Lower | Form::Auto => true,
            Form::Combinator(_, inner) | Form::Argument(_, inner) | Form::At(inner, _) => inner.schedules(),
            Form::Predicate(predicate) => matches!(predicate, Predicate::HasFold(_)),
            Form::Id | Form::Fail | Form::Rule(..) | Form::Undo(..) => false,
        }
    }
}
