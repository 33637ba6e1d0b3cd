//! Reading a kernel, which has one operation on each line.

use dpia::npu::Space;
use rise::{Scalar, ScalarType};

use super::Outcome;
use crate::Error;

pub struct Module {
    /// The name and the bytes of each global constant.
    pub tables: Vec<(String, Vec<u8>)>,
    pub parameters: Vec<String>,
    pub body: Vec<Line>,
}

pub struct Line {
    pub number: usize,
    pub result: Option<String>,
    pub name: String,
    /// Every other SSA name on the line.
    pub operands: Vec<String>,
    pub blocks: Vec<Vec<Line>>,
    /// Whether there is a `sync_block` in it.
    pub meets: bool,
    /// What follows the name.
    rest: String,
}

/// A type of one dimension.
pub struct Memref {
    pub length: Option<i64>,
    pub element: ScalarType,
    pub space: Space,
}

impl Module {
    pub fn parse(text: &str) -> Outcome<Self> {
        let code = (1..).zip(text.lines().map(|line| line.split("//").next().unwrap_or_default().trim()));
        let mut code =
            code.filter(|(_, line)| !line.is_empty() && !line.starts_with('#') && *line != "return");
        let (top, _) = block(&mut code);
        let (tables, functions): (Vec<Line>, Vec<Line>) =
            top.into_iter().partition(|line| line.name == "memref.global");
        let table = |line: &Line| {
            let digits = line.after("\"0x", '"')?;
            let bytes =
                (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
            Some((format!("@{}", line.after("@", ' ')?), bytes.collect::<Option<_>>()?))
        };
        let tables =
            tables.iter().map(table).collect::<Option<_>>().ok_or("a table is not in hexadecimal")?;
        match <[Line; 1]>::try_from(functions) {
            Ok([Line { name, operands, mut blocks, .. }]) if name == "func.func" && blocks.len() == 1 => {
                Ok(Self { tables, parameters: operands, body: blocks.remove(0) })
            }
            _ => Err("the module does not hold exactly one function".into()),
        }
    }
}

/// The lines up to a closing brace, and whether another block follows that.
fn block(code: &mut dyn Iterator<Item = (usize, &str)>) -> (Vec<Line>, bool) {
    let mut lines = Vec::new();
    while let Some((number, text)) = code.next() {
        if text.starts_with('}') {
            return (lines, text.ends_with('{'));
        }
        let (result, operation) = match text.split_once(" = ").filter(|_| text.starts_with('%')) {
            Some((result, operation)) => (Some(result.to_owned()), operation),
            None => (None, text),
        };
        let (name, rest) = operation.split_at(operation.find([' ', '(', '[']).unwrap_or(operation.len()));
        let (mut blocks, mut has_more) = (Vec::new(), text.ends_with('{'));
        while has_more {
            let inner = block(code);
            blocks.push(inner.0);
            has_more = inner.1;
        }
        let meets = name == "hivm.hir.sync_block" || blocks.iter().flatten().any(|line: &Line| line.meets);
        let operands = words(rest).filter(|word| word.starts_with('%')).map(str::to_owned).collect();
        lines.push(Line { number, result, name: name.into(), operands, blocks, meets, rest: rest.into() });
    }
    (lines, false)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| " ,:()[]{}<>".contains(c)).filter(|word| !word.is_empty())
}

impl Line {
    pub fn has(&self, word: &str) -> bool {
        words(&self.rest).any(|own| own == word)
    }

    /// What lies between the first `key` and the next `end`.
    pub fn after(&self, key: &str, end: char) -> Option<&str> {
        self.rest.split_once(key)?.1.split(end).next()
    }

    pub fn constant(&self) -> Outcome<Scalar> {
        let parse = |(value, ty): (&str, &str)| match value.strip_prefix("0x") {
            Some(digits) => Some(Scalar::from_bits(element(ty)?, u64::from_str_radix(digits, 16).ok()?)),
            None => Some(Scalar::from_integer(element(ty)?, value.parse().ok()?)),
        };
        self.rest.trim().split_once(" : ").and_then(parse).ok_or_else(|| "the constant is malformed".into())
    }

    /// The first memref type on the line.
    pub fn memref(&self) -> Outcome<Memref> {
        let spaces = [
            ("#gm", Space::Global),
            ("#ub", Space::Unified),
            ("#cbuf", Space::Operands),
            ("#cc", Space::Accumulator),
        ];
        let parse = |text: &str| {
            let (shape, space) = text.split_once(", ")?;
            let (length, ty) = shape.split_once('x')?;
            Some(Memref {
                length: length.parse().ok(),
                element: element(ty)?,
                space: spaces.iter().find(|it| it.0 == space)?.1,
            })
        };
        self.after("memref<", '>').and_then(parse).ok_or_else(|| "the type is malformed".into())
    }

    pub fn fault(&self, cause: String) -> Error {
        Error::Device(format!("line {} of the simulated kernel, `{}`: {cause}", self.number, self.name))
    }
}

fn element(name: &str) -> Option<ScalarType> {
    match name {
        "i1" => Some(ScalarType::Bool),
        "index" => Some(ScalarType::I64),
        _ => ScalarType::named(name),
    }
}
