//! Values written as text: `-3`, `true`, `[[1, 2], [3, 4]]`, `(0.5, [inf])`.

use std::fmt;

use rise::{Scalar, ScalarType, Tensor, Type};

/// How deeply brackets may nest.
const MAX_DEPTH: usize = 64;

/// A parsed literal. Its scalars stay text until their type is known, so that no digit is lost.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal<'a> {
    Scalar(&'a str),
    Array(Vec<Literal<'a>>),
    /// `(a, b, c)` is `(a, (b, c))`.
    Pair(Box<Literal<'a>>, Box<Literal<'a>>),
}

impl<'a> Literal<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let mut parser = Parser { text, rest: text };
        let literal = parser.literal(0)?;
        if parser.rest.trim_start().is_empty() { Ok(literal) } else { Err(parser.expected("the end")) }
    }

    /// Whether `text` is meant as a literal, and not as the name of a file.
    pub fn is_meant_by(text: &str) -> bool {
        let text = text.trim();
        text.starts_with(['[', '(']) || is_scalar(text)
    }

    pub fn holds_pair(&self) -> bool {
        match self {
            Literal::Scalar(_) => false,
            Literal::Array(elements) => elements.iter().any(Self::holds_pair),
            Literal::Pair(..) => true,
        }
    }

    /// How many flat arrays it spells.
    pub fn leaf_count(&self) -> usize {
        match self {
            Literal::Scalar(_) => 1,
            Literal::Array(elements) => elements.iter().map(Self::leaf_count).max().unwrap_or(1),
            Literal::Pair(first, second) => first.leaf_count() + second.leaf_count(),
        }
    }

    /// One literal for each of [`Type::leaves`]: an array of pairs becomes one array per component.
    pub fn leaves(&self, ty: &Type) -> Result<Vec<Self>, String> {
        let count = ty.leaves().len();
        match (self, ty.as_array(), ty.as_tuple()) {
            _ if count == 1 => Ok(vec![self.clone()]),
            (Literal::Pair(a, b), _, Some((s, t))) => Ok([a.leaves(s)?, b.leaves(t)?].concat()),
            (Literal::Array(elements), Some((_, element_type)), _) => {
                let mut columns = vec![Vec::new(); count];
                for element in elements {
                    let parts = element.leaves(element_type)?;
                    columns.iter_mut().zip(parts).for_each(|(column, part)| column.push(part));
                }
                Ok(columns.into_iter().map(Literal::Array).collect())
            }
            _ => Err(format!("expected {ty}, found {}", self.description())),
        }
    }

    /// The array that this spells. Its shape ends at the first length of zero.
    pub fn to_tensor(&self, element: ScalarType) -> Result<Tensor, String> {
        let rows = std::iter::successors(self.elements(), |row| row.first()?.elements());
        let shape: Vec<usize> = rows.map(<[_]>::len).collect();
        let mut words = Vec::new();
        self.collect(&shape, &mut words)?;
        let mut tensor = super::zeros(element, shape)?;
        for (position, word) in words.into_iter().enumerate() {
            let misfit = || format!("{word}{} does not fit in {element}", tensor.place(position));
            tensor.set(position, scalar(word, element).ok_or_else(misfit)?);
        }
        Ok(tensor)
    }

    fn elements(&self) -> Option<&[Self]> {
        if let Literal::Array(elements) = self { Some(elements) } else { None }
    }

    fn collect(&self, shape: &[usize], words: &mut Vec<&'a str>) -> Result<(), String> {
        let ragged = |expected: &str| {
            Err(format!("the array is ragged: expected {expected}, found {}", self.description()))
        };
        match (self, shape) {
            (Literal::Pair(..), _) => Err("expected a scalar or an array, found a tuple".into()),
            (Literal::Scalar(word), []) => {
                words.push(word);
                Ok(())
            }
            (Literal::Array(elements), [length, inner @ ..]) if elements.len() == *length => {
                elements.iter().try_for_each(|element| element.collect(inner, words))
            }
            (_, []) => ragged("a scalar"),
            (_, [length, ..]) => ragged(&format!("a row of length {length}")),
        }
    }

    fn description(&self) -> String {
        match self {
            Literal::Scalar(word) => format!("the scalar {word}"),
            Literal::Array(elements) => format!("a row of length {}", elements.len()),
            Literal::Pair(..) => "a tuple".into(),
        }
    }
}

/// A tensor as a literal, on one line, which reads back as the same values.
pub fn display(tensor: &Tensor) -> impl fmt::Display {
    fmt::from_fn(|f| write_array(f, tensor.shape(), &mut tensor.scalars()))
}

fn write_array(
    f: &mut fmt::Formatter,
    shape: &[usize],
    scalars: &mut impl Iterator<Item = Scalar>,
) -> fmt::Result {
    let [length, inner @ ..] = shape else {
        return write!(f, "{}", scalars.next().expect("a tensor has as many scalars as its shape says"));
    };
    f.write_str("[")?;
    for index in 0..*length {
        f.write_str(if index == 0 { "" } else { ", " })?;
        write_array(f, inner, scalars)?;
    }
    f.write_str("]")
}

fn is_scalar(word: &str) -> bool {
    word.parse::<bool>().is_ok() || word.parse::<f64>().is_ok()
}

/// The value of `word` at type `ty`, if it has one. Floats round, but not to infinity.
fn scalar(word: &str, ty: ScalarType) -> Option<Scalar> {
    if let Ok(truth) = word.parse::<bool>() {
        return (ty == ScalarType::Bool).then(|| truth.into());
    }
    if ty.is_float() {
        let number =
            if ty == ScalarType::F64 { word.parse().ok()? } else { word.parse::<f32>().ok()?.into() };
        let value = Scalar::from_float(ty, number);
        let has_digits = word.contains(|c: char| c.is_ascii_digit());
        return (value.to_float().is_finite() || !has_digits).then_some(value);
    }
    let (integer, (least, greatest)) = (whole_number(word)?, ty.range());
    (least..=greatest).contains(&integer).then(|| Scalar::from_integer(ty, integer))
}

/// The value of a number such as `-3`, `2.0` or `1.5e18`, if it is whole. A float would round its digits.
fn whole_number(word: &str) -> Option<i128> {
    let (mantissa, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let (integral, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{integral}{fraction}");
    if digits.parse::<i128>() == Ok(0) {
        return Some(0);
    }
    let significant = digits.trim_end_matches('0');
    let zeros = (digits.len() - significant.len()) as i64;
    let power = i64::from(exponent.parse::<i32>().ok()?) + zeros - fraction.len() as i64;
    significant.parse::<i128>().ok()?.checked_mul(10i128.checked_pow(power.try_into().ok()?)?)
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn literal(&mut self, depth: usize) -> Result<Literal<'a>, String> {
        if depth > MAX_DEPTH {
            return Err(format!("the literal nests more than {MAX_DEPTH} deep"));
        }
        if self.skip('[') {
            return self.list(']', |_| depth + 1).map(Literal::Array);
        }
        if self.skip('(') {
            let components = self.list(')', |index| depth + 1 + index)?.into_iter().rev();
            let pairs = components.reduce(|rest, first| Literal::Pair(first.into(), rest.into()));
            return pairs.ok_or_else(|| "a tuple cannot be empty".into());
        }
        let word = self.next_word();
        if !is_scalar(word) {
            return Err(self.expected("a number, `true`, `false`, `[` or `(`"));
        }
        self.rest = &self.rest[word.len()..];
        Ok(Literal::Scalar(word))
    }

    /// The items up to `close`. `depth` says how deep the item at each position lies.
    fn list(&mut self, close: char, depth: impl Fn(usize) -> usize) -> Result<Vec<Literal<'a>>, String> {
        let mut items = Vec::new();
        while !self.skip(close) {
            items.push(self.literal(depth(items.len()))?);
            if !self.skip(',') && !self.rest.starts_with(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(items)
    }

    /// Moves past white space, and past `punctuation` if that comes next.
    fn skip(&mut self, punctuation: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(punctuation).map(|rest| self.rest = rest).is_some()
    }

    fn next_word(&self) -> &'a str {
        let mut words = self.rest.trim_start().split(|c: char| c.is_whitespace() || "[](),".contains(c));
        words.next().unwrap_or_default()
    }

    fn expected(&self, what: &str) -> String {
        let rest = self.rest.trim_start();
        let column = self.text.chars().count() - rest.chars().count() + 1;
        match (rest.chars().next(), self.next_word()) {
            (None, _) => format!("expected {what}, but the literal ends"),
            (Some(found), "") => format!("expected {what} at character {column}, found `{found}`"),
            (_, found) => format!("expected {what} at character {column}, found `{found}`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use rise::ScalarType::*;

    use super::*;

    fn reprinted(text: &str, element: ScalarType) -> Result<String, String> {
        Ok(display(&Literal::parse(text)?.to_tensor(element)?).to_string())
    }

    #[test]
    fn literals_print_as_they_read() {
        for (text, element) in [
            ("-3", I8),
            ("18446744073709551615", U64),
            ("[true, false]", Bool),
            ("[[0.1, -0.0], [1e-30, 3.0]]", F32),
            ("[inf, -inf, nan]", F16),
            ("[]", F64),
            ("[[], []]", I32),
        ] {
            assert_eq!(reprinted(text, element).as_deref(), Ok(text));
        }
        assert_eq!(reprinted(" [ 1,2.0 ,\n1e3, ] ", I32).as_deref(), Ok("[1, 2, 1000]"));
    }

    #[test]
    fn integers_are_read_exactly_however_they_are_spelt() {
        assert_eq!(
            reprinted("[1.5e18, 9007199254740993.0, -0.0, +1200E-2, -.5e1]", I64).as_deref(),
            Ok("[1500000000000000000, 9007199254740993, 0, 12, -5]")
        );
        for text in ["4503599627370497.5", "0.99999999999999999999", "1e-400", "1e400", "1e19", "inf", "nan"]
        {
            assert!(reprinted(text, I64).unwrap_err().contains("does not fit"), "{text}");
        }
    }

    #[test]
    fn faults_are_named() {
        for (text, element, message) in [
            ("[[1, 2], [3]]", I32, "ragged: expected a row of length 2, found a row of length 1"),
            ("[[], 1]", I32, "ragged"),
            ("[1, [2]]", I32, "ragged"),
            ("[1 2]", I32, "expected `,` or `]` at character 4, found `2`"),
            ("[1, é]", I32, "at character 5, found `é`"),
            ("[,]", I32, "found `,`"),
            ("[1", I32, "the literal ends"),
            ("[1]]", I32, "expected the end"),
            ("[1, 128]", I8, "128 at [1] does not fit in i8"),
            ("0.5", I32, "does not fit"),
            ("true", F32, "does not fit"),
            ("70000", F16, "does not fit"),
            ("1e999", F64, "does not fit"),
            ("(1, 2)", I32, "found a tuple"),
            (&"[".repeat(100_000), I32, "nests more than"),
            (&format!("({})", "1,".repeat(100_000)), I32, "nests more than"),
        ] {
            let error = reprinted(text, element).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn an_array_of_tuples_splits_into_components() {
        let ty = Type::array(2, Type::tuple(I32.into(), Type::tuple(Type::BOOL, Type::array(1, F32.into()))));
        let leaves = Literal::parse("[(1, true, [2]), (3, (false, [4]))]").unwrap().leaves(&ty).unwrap();
        assert_eq!(leaves, ["[1, 3]", "[true, false]", "[[2], [4]]"].map(|t| Literal::parse(t).unwrap()));
        assert!(Literal::parse("[(1, true)]").unwrap().leaves(&ty).is_err());
    }
}
