//! Places in source files, and errors that point at them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// Comparing two names takes time in the product of their lengths.
const LONGEST_TYPED_NAME: usize = 200;

/// An error for the user. `Display` renders it with the source line and a caret.
#[derive(Clone)]
pub struct Diagnostic(Box<Report>);

#[derive(Clone, Default)]
struct Report {
    message: String,
    span: Option<Span>,
    label: Option<String>,
    notes: Vec<String>,
    helps: Vec<String>,
}

/// A stretch of a source file. `Display` gives `file:line:column`.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    bytes: Range<usize>,
}

struct Source {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Report { message: message.into(), ..Report::default() }))
    }

    /// Puts the caret at `span`.
    #[must_use]
    pub fn at(mut self, span: &Span) -> Self {
        self.0.span = Some(span.clone());
        self
    }

    /// Sets the text beside the caret.
    #[must_use]
    pub fn label(mut self, text: impl Into<String>) -> Self {
        self.0.label = Some(text.into());
        self
    }

    #[must_use]
    pub fn note(mut self, text: impl Into<String>) -> Self {
        self.0.notes.push(text.into());
        self
    }

    #[must_use]
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.0.helps.push(text.into());
        self
    }

    /// Suggests the candidate that `name` is probably a misspelling of, if there is one.
    #[must_use]
    pub fn suggest<'a, S>(self, name: &str, candidates: impl IntoIterator<Item = &'a S>) -> Self
    where
        S: AsRef<str> + ?Sized + 'a,
    {
        match closest(name, candidates) {
            Some(close) => self.help(format!("did you mean `{close}`?")),
            None => self,
        }
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn span(&self) -> Option<&Span> {
        self.0.span.as_ref()
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a, S>(name: &str, candidates: impl IntoIterator<Item = &'a S>) -> Option<&'a str>
where
    S: AsRef<str> + ?Sized + 'a,
{
    let length = name.chars().count();
    let (folded, tolerance) = (name.to_lowercase(), (length + 1) / 3);
    let distance = |candidate: &str| strsim::osa_distance(&folded, &candidate.to_lowercase());
    let others = candidates.into_iter().map(AsRef::as_ref).filter(|candidate| *candidate != name);
    let others = others.filter(|candidate| length.max(candidate.len()) <= LONGEST_TYPED_NAME);
    let (distance, best) = others.map(|candidate| (distance(candidate), candidate)).min()?;
    (distance <= tolerance).then_some(best)
}

impl Span {
    /// All of a source text, which errors call `name`.
    pub fn whole(name: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { bytes: 0..text.len(), source: Arc::new(Source { name: name.into(), text, line_starts }) }
    }

    /// Other bytes of the same source.
    #[must_use]
    pub fn slice(&self, bytes: Range<usize>) -> Self {
        Self { source: self.source.clone(), bytes }
    }

    /// From the start of this span to the end of `last`.
    #[must_use]
    pub fn to(&self, last: &Span) -> Self {
        self.slice(self.bytes.start.min(last.bytes.start)..self.bytes.end.max(last.bytes.end))
    }

    pub fn contains(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.source, &other.source)
            && self.bytes.start <= other.bytes.start
            && other.bytes.end <= self.bytes.end
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.bytes.clone()]
    }

    pub fn file_name(&self) -> &str {
        &self.source.name
    }

    /// The line and column of the start, counted from one.
    pub fn position(&self) -> (usize, usize) {
        let line = self.source.line_starts.partition_point(|start| *start <= self.bytes.start);
        (line, self.source.text[self.source.line_starts[line - 1]..self.bytes.start].chars().count() + 1)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Report { message, span, label, notes, helps } = &*self.0;
        let mut group = Group::with_title(Level::ERROR.primary_title(message));
        if let Some(Span { source, bytes }) = span {
            let caret = AnnotationKind::Primary.span(bytes.clone()).label(label.as_deref());
            group = group.element(Snippet::source(&source.text).path(&source.name).annotation(caret));
        }
        let notes = label.iter().filter(|_| span.is_none()).chain(notes);
        let group = group
            .elements(notes.map(|note| Level::NOTE.message(note)))
            .elements(helps.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Diagnostic {}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (line, column) = self.position();
        write!(f, "{}:{line}:{column}", self.source.name)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
