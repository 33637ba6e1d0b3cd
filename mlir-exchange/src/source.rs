//! MLIR text or bytecode, read by MLIR's own parser, and errors that point into it.

mod scan;

use std::cell::RefCell;
use std::fmt::Write;
use std::path::Path;
use std::rc::Rc;
use std::sync::OnceLock;

use melior::Context;
use melior::diagnostic::DiagnosticSeverity;
use melior::ir::{Location, Module};
use rise::{Diagnostic, Span};

use crate::{attributes, entry};
use scan::MAX_DEPTH;

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";
/// Bytecode is read only from an address that is as aligned as its most demanding resource.
const ALIGNMENT: usize = 4096;
/// What the parser calls the text that it is given.
const OWN_FILE: &str = "\"-\":";

pub struct Source {
    name: String,
    bytes: Vec<u8>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Errors call the contents `name`.
    pub fn new(name: impl Into<String>, contents: impl Into<Vec<u8>>) -> Self {
        let mut bytes = contents.into();
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        }
        if !bytes.starts_with(BYTECODE_MAGIC) {
            // MLIR counts only line feeds, and names and errors are found by their line.
            scan::lone_returns(&bytes).into_iter().for_each(|at| bytes[at] = b'\n');
        }
        Self { name: name.into(), bytes, line_starts: OnceLock::new() }
    }

    pub fn load(path: &Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        match std::fs::read(path) {
            Ok(bytes) => Ok(Self::new(name, bytes)),
            Err(cause) => Err(Diagnostic::new(format!("cannot read `{name}`: {cause}"))),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text, unless this is bytecode.
    pub fn text(&self) -> Option<&str> {
        std::str::from_utf8(&self.bytes).ok().filter(|_| !self.bytes.starts_with(BYTECODE_MAGIC))
    }

    /// The verified module. Operations at the top level are put into one.
    pub fn parse<'c>(&self, context: &'c Context) -> Result<Module<'c>, Diagnostic> {
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..0x7f, 0, 1..0x7f, 0, ..] | [0, 1..0x7f, 0, ..] =
            self.bytes[..]
        {
            return Err(Diagnostic::new(format!(
                "cannot read `{}`: it is in UTF-16; save it as UTF-8",
                self.name
            )));
        }
        if let Some(at) = scan::too_deep(&self.bytes).filter(|_| !self.bytes.starts_with(BYTECODE_MAGIC)) {
            let error = Diagnostic::new(format!("`{}` is nested too deeply", self.name));
            let error = self
                .text()
                .into_iter()
                .fold(error, |error, text| error.at(&Span::whole(&self.name, text).slice(at..at + 1)));
            return Err(error.note(format!("the limit is {MAX_DEPTH} levels of brackets")));
        }
        // The lexer also needs a zero after the end.
        let mut buffer = vec![0u8; self.bytes.len() + ALIGNMENT + 1];
        let start = buffer.as_ptr().align_offset(ALIGNMENT);
        buffer[start..][..self.bytes.len()].copy_from_slice(&self.bytes);
        let contents =
            mlir_sys::MlirStringRef { data: buffer[start..].as_ptr().cast(), length: self.bytes.len() };
        // SAFETY: `contents` lies within `buffer`, which outlives the call. The parser copies what it keeps, and
        // gives an owned module or null.
        let parse = || unsafe {
            Module::from_option_raw(mlir_sys::mlirModuleCreateParse(context.to_raw(), contents))
        };
        self.diagnose(context, parse).map_err(|error| self.later_version().unwrap_or(error))
    }

    fn later_version(&self) -> Option<Diagnostic> {
        let text = self.text()?;
        let (at, complaint) = entry::later_version(text)?;
        Some(
            Diagnostic::new(complaint)
                .at(&Span::whole(&self.name, text).slice(at..at + entry::ATTRIBUTE.len())),
        )
    }

    /// The same text with spaces for the attributes of its first module, if that has any.
    pub fn without_module_attributes(&self) -> Option<Self> {
        let text = self.text()?;
        let lines = text.split_inclusive('\n').map(|line| line.trim_start());
        let line = lines.clone().find(|line| line.starts_with("module ")).and_then(|line| {
            line.find("attributes").filter(|at| !line[..*at].contains('{')).map(|at| &line[at..])
        });
        // In generic form they follow the region, at the end.
        let generic = || {
            let rest = lines.rev().find_map(|line| line.strip_prefix("})"))?.trim_start();
            rest.starts_with('{').then_some(rest)
        };
        let start = line.or_else(|| text.contains("\"builtin.module\"").then(generic)?)?;
        let start = start.as_ptr().addr() - text.as_ptr().addr();
        let length = scan::closing_brace(&self.bytes[start..])?;
        let mut bytes = self.bytes.clone();
        bytes[start..=start + length].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        Some(Self::new(&self.name, bytes))
    }

    /// What `work` gives, or else the first error that MLIR reported meanwhile.
    pub fn diagnose<T>(&self, context: &Context, work: impl FnOnce() -> Option<T>) -> Result<T, Diagnostic> {
        let first = Rc::new(RefCell::new(None));
        let sink = Rc::clone(&first);
        let handler = context.attach_diagnostic_handler(move |report| {
            if matches!(report.severity(), DiagnosticSeverity::Error) {
                sink.borrow_mut().get_or_insert_with(|| {
                    let mut message = String::new();
                    if write!(message, "{report}").is_err() {
                        message = "this is not valid, and has a name that is not UTF-8".into();
                    }
                    (report.location().to_string(), message)
                });
            }
            true
        });
        let result = work();
        context.detach_diagnostic_handler(handler);
        result.ok_or_else(|| match first.take() {
            Some((location, message)) => self.place(Diagnostic::new(message), &location),
            None => Diagnostic::new(format!("`{}` is not valid MLIR", self.name)),
        })
    }

    /// An error at a location of the parsed module.
    pub fn error(&self, location: Location, message: impl Into<String>) -> Diagnostic {
        self.place(Diagnostic::new(message), &location.to_string())
    }

    /// The line and column in this text, of a location that the text does not override.
    pub fn position(location: Location) -> Option<(usize, usize)> {
        own_position(&location.to_string())
    }

    /// ` at FILE:LINE:COLUMN`, if the location is one in this text.
    pub(crate) fn at(&self, location: Location) -> String {
        Self::position(location)
            .map_or(String::new(), |(line, column)| format!(" at {}:{line}:{column}", self.name))
    }

    /// The name, without its `%`, of the block's argument that stands there, or of the operation's first result.
    /// A location that is a plain name gives that.
    pub(crate) fn value_name(&self, location: Location) -> Option<String> {
        if location.is_name() {
            let name = attributes::identifier(location.name_value()).to_owned();
            return name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then_some(name);
        }
        let (line, column) = Self::position(location)?;
        let starts = self.line_starts.get_or_init(|| {
            let breaks = self.bytes.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
            std::iter::once(0).chain(breaks.map(|(at, _)| at + 1)).collect()
        });
        let (before, here) =
            self.bytes[*starts.get(line.checked_sub(1)?)?..].split_at_checked(column.checked_sub(1)?)?;
        let name = here.strip_prefix(b"%").or_else(|| before.trim_ascii_start().strip_prefix(b"%"))?;
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$.-".contains(byte);
        Some(name.iter().take_while(is_part).map(|byte| char::from(*byte)).collect())
    }

    fn place(&self, error: Diagnostic, location: &str) -> Diagnostic {
        if let Some(span) = own_position(location).and_then(|(line, column)| self.span(line, column)) {
            return error.at(&span);
        }
        match location.strip_prefix("loc(").and_then(|inner| inner.strip_suffix(')')) {
            Some(inner) if inner != "unknown" && !inner.starts_with(OWN_FILE) => {
                error.note(format!("in {}, at {}", self.name, inner.replace('"', "")))
            }
            _ => error.note(format!("in {}", self.name)),
        }
    }

    /// The word that starts there.
    fn span(&self, line: usize, column: usize) -> Option<Span> {
        let text = self.text()?;
        let before: usize = text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
        let start = before + column.checked_sub(1)?;
        let word = text.get(start..)?.split(|c: char| c.is_whitespace() || "(<".contains(c)).next()?;
        Some(Span::whole(&self.name, text).slice(start..start + word.len()))
    }
}

fn own_position(location: &str) -> Option<(usize, usize)> {
    let mut numbers = location.split_once(OWN_FILE)?.1.split(|c: char| !c.is_ascii_digit());
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
}
