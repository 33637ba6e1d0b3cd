//! The attribute `rise.entry`, which holds what MLIR's types cannot say about an exported function: names, tuples,
//! signs, bounds of indices, relations between sizes, and size conditions. Each is spelt as in RISE source.

use melior::ir::attribute::{DictionaryAttribute, StringAttribute};
use melior::ir::operation::{OperationLike, OperationRef};
use rise::{Diagnostic, InOut, Module, Nat, Program, Relation, Symbol, Type};

use crate::attributes;
use crate::text::{list, quoted};

pub const ATTRIBUTE: &str = "rise.entry";
/// That of every exported form. It goes up when a release exports what the one before cannot read, and each
/// earlier version stays readable.
pub const VERSION: i64 = 1;
/// Marks the functions that were added to a module for a replaced body.
pub const GENERATED: &str = "rise.generated";

#[derive(Default)]
pub struct Entry {
    pub sizes: Vec<String>,
    pub inputs: Vec<String>,
    /// Those of the inputs, then that of the result.
    pub types: Vec<String>,
    pub conditions: Vec<String>,
    /// The inputs that are `inout`, and those among them whose old value a kernel does not take.
    pub inout: Vec<String>,
    pub unread: Vec<String>,
    /// The types of a kernel's heap buffers.
    pub scratch: Vec<String>,
}

/// An entry once it is parsed and checked.
pub struct Signature {
    /// It has the sizes, parameters and conditions, and no meaningful body.
    pub program: Program,
    pub result: Type,
    pub scratch: Vec<Type>,
    /// Positions among the parameters.
    pub inout: Vec<usize>,
    pub unread: Vec<usize>,
}

/// A size that follows from a length: that of `dimension` of leaf `input` is `factor * size + rest`.
pub struct Measured {
    pub size: Symbol,
    pub input: usize,
    pub dimension: usize,
    pub factor: i64,
    pub rest: Nat,
}

impl Entry {
    pub fn of(program: &Program) -> Self {
        let name = program.names();
        let types = program.params.iter().map(|param| &param.ty).chain([program.body.ty()]);
        let conditions = program.conditions.iter().map(|condition| {
            let relation = if condition.relation == Relation::Equal { "==" } else { "<=" };
            format!("{} {relation} {}", condition.left.to_source(&name), condition.right.to_source(&name))
        });
        let inout = |each: &InOut| name(&program.params[each.param].symbol);
        Self {
            inout: program.inout.iter().map(inout).collect(),
            unread: program.inout.iter().filter(|each| !each.is_read).map(inout).collect(),
            scratch: Vec::new(),
            sizes: program.sizes.iter().map(&name).collect(),
            inputs: program.params.iter().map(|param| name(&param.symbol)).collect(),
            types: types.map(|ty| ty.to_source(&name)).collect(),
            conditions: conditions.collect(),
        }
    }

    /// `rise.entry = {...}`
    pub fn attribute(&self) -> String {
        format!("{ATTRIBUTE} = {}", self.dictionary())
    }

    pub fn dictionary(&self) -> String {
        let fields = [
            ("sizes", &self.sizes),
            ("inputs", &self.inputs),
            ("types", &self.types),
            ("conditions", &self.conditions),
            ("inout", &self.inout),
            ("unread", &self.unread),
            ("scratch", &self.scratch),
        ];
        let fields = fields.into_iter().filter(|(_, items)| !items.is_empty());
        let each = fields.map(|(field, items)| format!(", {field} = [{}]", list(items, |item| quoted(item))));
        format!("{{version = {VERSION}{}}}", each.collect::<String>())
    }

    /// The function's attribute, if it has one, or what is wrong with it.
    pub fn read(function: OperationRef) -> Result<Option<Self>, String> {
        let Ok(attribute) = function.attribute(ATTRIBUTE) else { return Ok(None) };
        let fields = DictionaryAttribute::try_from(attribute)
            .map_err(|_| format!("`{ATTRIBUTE}` is not a dictionary"))?;
        check_version(fields.element_by_name("version").and_then(attributes::integer))?;
        let strings = |field: &str| {
            let Some(items) = fields.element_by_name(field) else { return Ok(Vec::new()) };
            let each =
                attributes::elements(items).and_then(|items| items.into_iter().map(fragment).collect());
            each.ok_or_else(|| format!("`{field}` in `{ATTRIBUTE}` is not a list of names, sizes or types"))
        };
        Ok(Some(Self {
            sizes: strings("sizes")?,
            inputs: strings("inputs")?,
            types: strings("types")?,
            conditions: strings("conditions")?,
            inout: strings("inout")?,
            unread: strings("unread")?,
            scratch: strings("scratch")?,
        }))
    }

    /// Vectors become arrays, as in the loop form.
    pub fn signature(&self, name: &str) -> Result<Signature, Diagnostic> {
        if self.types.len() != self.inputs.len() + 1 {
            return Err(Diagnostic::new(format!(
                "`{ATTRIBUTE}` needs a type for each input and for the result"
            )));
        }
        // The other types are read as those of further parameters.
        let more = (0..=self.scratch.len()).map(|position| format!("type''{position}"));
        let header = Self {
            sizes: self.sizes.clone(),
            inputs: self.inputs.iter().cloned().chain(more).collect(),
            types: self.types.iter().chain(&self.scratch).cloned().chain(["bool".into()]).collect(),
            conditions: self.conditions.clone(),
            ..Self::default()
        };
        let mut program =
            Module::from_source(ATTRIBUTE, &header.definition("entry", "true"))?.program(None)?;
        if program.params.len() != header.inputs.len() {
            return Err(Diagnostic::new(format!("an input or a type in `{ATTRIBUTE}` is really several")));
        }
        program.name = name.into();
        program.params.iter_mut().for_each(|param| param.ty = rewrite::without_vectors(&param.ty));
        let mut types: Vec<Type> =
            program.params.split_off(self.inputs.len()).into_iter().map(|param| param.ty).collect();
        let positions = |names: &[String]| {
            (0..self.inputs.len()).filter(|at| names.contains(&self.inputs[*at])).collect()
        };
        let (inout, unread) = (positions(&self.inout), positions(&self.unread));
        Ok(Signature { program, result: types.remove(0), scratch: types, inout, unread })
    }

    /// RISE source for a definition with this signature, which has a type for each input and the result.
    pub fn definition(&self, name: &str, body: &str) -> String {
        let params = list(self.inputs.iter().zip(&self.types), |(name, ty)| {
            format!("{}{name}: {ty}", if self.inout.contains(name) { "inout " } else { "" })
        });
        let conditions = if self.conditions.is_empty() { "" } else { "\n    where " };
        format!(
            "def {}{{{}}}({params}): {}{conditions}{} =\n{body}\n",
            rise::identifier(name),
            self.sizes.join(", "),
            self.types.last().map_or("", String::as_str),
            self.conditions.join(", ")
        )
    }
}

fn check_version(version: Option<i64>) -> Result<(), String> {
    match version {
        Some(VERSION) => Ok(()),
        Some(later) if later > VERSION => Err(format!(
            "this was exported by a later risec: `{ATTRIBUTE}` has version {later}, and this one reads version {VERSION}"
        )),
        _ => Err(format!("`{ATTRIBUTE}` needs `version = {VERSION}`")),
    }
}

/// Where a text that does not parse states a later version, and the complaint about that. Such an export may have
/// operations, types and syntax that are not known yet.
pub fn later_version(text: &str) -> Option<(usize, String)> {
    text.match_indices(&format!("{ATTRIBUTE} = {{")).find_map(|(at, _)| {
        let fields = text[at..].split('}').next()?;
        let digits = fields.split_once("version = ")?.1.split(|c: char| !c.is_ascii_digit()).next()?;
        let version = digits.parse().ok().filter(|version| *version > VERSION)?;
        Some((at, check_version(Some(version)).err()?))
    })
}

/// The text of a string attribute, if that holds a piece of RISE source.
pub fn fragment(attribute: melior::ir::Attribute) -> Option<String> {
    let printed = StringAttribute::try_from(attribute).ok()?.to_string();
    fragment_of(printed.strip_prefix('"')?.strip_suffix('"')?)
}

/// What MLIR has printed between quotes, unless it holds something that could end the piece that it stands for.
pub fn fragment_of(escaped: &str) -> Option<String> {
    let mut parts = escaped.split('\\');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (digits, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    let text = String::from_utf8(bytes).ok()?;
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || " _.'$+-*/%()[],<=".contains(c));
    (is_plain && !text.contains("//") && !text.contains("/*")).then_some(text)
}

/// The sizes that follow from the inputs' shapes, each from those before it, and the others.
pub fn sources_of_sizes(program: &Program) -> (Vec<Measured>, Vec<Symbol>) {
    let leaves: Vec<_> = program.params.iter().flat_map(|param| param.ty.leaves()).collect();
    let (mut measured, mut open) = (Vec::new(), program.sizes.clone());
    loop {
        let lengths = leaves.iter().enumerate().flat_map(|(input, leaf)| {
            leaf.shape.iter().enumerate().map(move |(dimension, length)| (input, dimension, length))
        });
        let solved = lengths.filter_map(|(input, dimension, length)| {
            let [size] = open.iter().filter(|size| length.mentions(size)).collect::<Vec<_>>()[..] else {
                return None;
            };
            let (factor, rest) = length.linear_in(size)?;
            let factor = factor.as_constant().filter(|factor| *factor > 0)?;
            Some(Measured { size: size.clone(), input, dimension, factor, rest })
        });
        let Some(next) = solved.min_by_key(|found| (found.factor, found.rest.complexity())) else {
            return (measured, open);
        };
        open.retain(|size| *size != next.size);
        measured.push(next);
    }
}
