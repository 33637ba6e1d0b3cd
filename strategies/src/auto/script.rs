//! A strategy that is written one directive at a time, each tried as it is added.

use rewrite::outline::{Item, outline};
use rewrite::{Context, Rule};
use rise::{Diagnostic, Nat, Program, Term};

use crate::Settings;
use crate::elevate::Stop;
use crate::model::Profile;
use crate::run::Runner;

/// Lines are broken before this column.
const LINE_WIDTH: usize = 100;

pub(crate) struct Script<'a> {
    runner: Runner<'a>,
    program: &'a Program,
    settings: &'a Settings,
    context: &'a Context,
    state: Checkpoint,
    /// Why the last directive that did not apply was refused.
    refusal: Option<Diagnostic>,
}

#[derive(Clone)]
pub(crate) struct Checkpoint {
    /// In loop form.
    term: Term,
    /// The directives, with an empty one wherever a line should end.
    steps: Vec<String>,
    warnings: Vec<String>,
}

impl<'a> Script<'a> {
    /// An empty script. `rules` are the user's.
    pub fn new(
        term: &Term,
        program: &'a Program,
        settings: &'a Settings,
        rules: &'a [Rule],
        context: &'a Context,
    ) -> Self {
        let mut runner = Runner::new(program, settings, rules);
        let state = Checkpoint { term: runner.lower(term, context), steps: Vec::new(), warnings: Vec::new() };
        Self { runner, program, settings, context, state, refusal: None }
    }

    /// Starts with `saturate`, if that improves on the `source` of the script's term.
    pub fn saturate(&mut self, source: &Term) {
        const SATURATE: &str = "saturate(tiled)";
        let plan = crate::library_plan(SATURATE, self.program, self.settings).expect("it is built in");
        if let Some(term) = self.runner.search(&plan, source, self.context).ok().filter(|term| term != source)
        {
            self.state.advance(term, SATURATE.into());
        }
    }

    pub fn term(&self) -> &Term {
        &self.state.term
    }

    pub fn context(&self) -> &'a Context {
        self.context
    }

    pub fn profile(&self) -> Profile {
        Profile::of(self.term(), self.context)
    }

    pub fn estimate(&self, size: &Nat) -> f64 {
        self.context.estimate(size)
    }

    pub fn is_known(&self, size: &Nat) -> bool {
        self.context.known(size).is_some()
    }

    pub fn outline(&self) -> Vec<Item> {
        outline(self.term())
    }

    /// Adds a directive if it applies.
    pub fn add(&mut self, directive: String) -> bool {
        let outcome = self.outcome(&directive).map(|term| self.state.advance(term, directive));
        outcome.map_err(|why| self.refusal = Some(why)).is_ok()
    }

    /// Notes for the user that the nest of this loop stays as it is.
    pub fn give_up(&mut self, name: &str) {
        let why = self
            .refusal
            .as_ref()
            .map_or(String::new(), |why| format!(", most recently because {}", why.message()));
        let warning =
            format!("`auto` leaves loop `{name}` as it is written, since its plans were refused{why}");
        self.state.warnings.push(warning);
    }

    pub fn warnings(&self) -> &[String] {
        &self.state.warnings
    }

    /// Adds all of the directives, or none.
    pub fn add_all(&mut self, directives: impl IntoIterator<Item = String>) -> bool {
        let start = self.checkpoint();
        let applies = directives.into_iter().all(|directive| self.add(directive));
        if !applies {
            self.restore(&start);
        }
        applies
    }

    /// What a directive would make of the term.
    pub fn outcome(&mut self, directive: &str) -> Result<Term, Diagnostic> {
        let plan = crate::library_plan(directive, self.program, self.settings)?;
        let outcome = self.runner.run_on_loop_form(&plan, &self.state.term, self.context);
        outcome.map_err(|(Stop::Fail(why) | Stop::Error(why))| why)
    }

    pub fn end_line(&mut self) {
        self.state.steps.push(String::new());
    }

    pub fn checkpoint(&self) -> Checkpoint {
        self.state.clone()
    }

    pub fn restore(&mut self, checkpoint: &Checkpoint) {
        self.state = checkpoint.clone();
    }

    /// The directives as one expression, on as many lines as it takes.
    pub fn text(&self) -> String {
        let mut lines: Vec<String> = Vec::new();
        for group in self.state.steps.split(String::is_empty) {
            for (at, step) in group.iter().enumerate() {
                match lines.last_mut().filter(|line| at > 0 && line.len() + step.len() < LINE_WIDTH) {
                    Some(line) => *line += &format!(" ; {step}"),
                    None => lines.push(step.clone()),
                }
            }
        }
        if lines.is_empty() { "naive".into() } else { lines.join(" ;\n  ") }
    }
}

impl Checkpoint {
    fn advance(&mut self, term: Term, step: String) {
        self.term = term;
        self.steps.push(step);
    }
}
