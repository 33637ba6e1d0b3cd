//! Why a strategy failed. Most failures are caught at once, so none is put into words until it is shown.

use melior::ir::Location;
use mlir_exchange::Source;
use rise::Diagnostic;
use strategies::elevate::{Reason, Stop};

use crate::plan::Plan;
use crate::rule::Rule;

#[derive(Clone)]
pub enum Why<'a, 'c> {
    Plain(&'a Plan<'c>, &'static str),
    /// The rule is for this operation, but a part of it does not hold.
    Unmet {
        rule: &'a Rule<'c>,
        part: Location<'c>,
        op: Location<'c>,
    },
    /// A traversal found no place. With it comes the last failure that says more than that.
    Nowhere(&'a Plan<'c>, Option<Box<Self>>),
    /// The conversion left this operation illegal, and a pattern may have come near.
    Illegal {
        name: &'c str,
        op: Location<'c>,
        cause: Option<Box<Self>>,
    },
    NoChild,
    Told(Diagnostic),
}

impl Reason for Why<'_, '_> {
    fn no_child() -> Self {
        Self::NoChild
    }
}

impl Why<'_, '_> {
    pub fn told(stop: Stop<Diagnostic>) -> Stop<Self> {
        match stop {
            Stop::Fail(why) => Stop::Fail(Self::Told(why)),
            Stop::Error(why) => Stop::Error(Self::Told(why)),
        }
    }

    /// Whether the strategy was at the right kind of place.
    pub fn is_near(&self) -> bool {
        !matches!(self, Self::Plain(..) | Self::NoChild | Self::Nowhere(_, None))
    }

    /// `source` is that of the module.
    pub fn explain(&self, source: &Source) -> Diagnostic {
        let with_cause = |error: Diagnostic, cause: &Option<Box<Self>>| match cause {
            Some(cause) => error.note(cause.summary(source)),
            None => error,
        };
        let inapplicable = |plan: &Plan| Diagnostic::new("the strategy does not apply").at(&plan.span);
        match self {
            Self::Plain(plan, reason) => inapplicable(plan).label(*reason),
            Self::Nowhere(plan, cause) => {
                with_cause(inapplicable(plan).label("it applies at none of the places tried"), cause)
            }
            Self::Unmet { rule, part, op } => {
                let message = format!("`{}` does not apply at {}", rule.name, place(source, *op));
                rule.source.error(*part, message).label("this does not hold")
            }
            Self::Illegal { name, op, cause } => with_cause(
                source.error(*op, format!("the conversion failed: `{name}` stayed illegal")),
                cause,
            ),
            Self::NoChild => Diagnostic::new("no operation inside fits"),
            Self::Told(error) => error.clone(),
        }
    }

    fn summary(&self, source: &Source) -> String {
        match self {
            Self::Nowhere(_, Some(cause)) => cause.summary(source),
            Self::Unmet { rule, part, op } => {
                format!(
                    "`{}` came near at {}, but {} does not hold",
                    rule.name,
                    place(source, *op),
                    place(&rule.source, *part)
                )
            }
            Self::Illegal { name, op, .. } => {
                format!("`{name}` at {} would stay illegal", place(source, *op))
            }
            _ => self.explain(source).message().into(),
        }
    }
}

fn place(source: &Source, location: Location) -> String {
    Source::position(location)
        .map_or_else(|| location.to_string(), |(line, column)| format!("{}:{line}:{column}", source.name()))
}
