//! Patterns for types, on their text: MLIR's C interface cannot take apart the types of most dialects.

use rise::Span;

/// `type(FROM, TO, ...)`. In `FROM`, a `$NAME` matches any text whose brackets balance.
pub struct Template {
    pub from: String,
    pub to: Vec<String>,
    pub span: Span,
}

impl Template {
    /// What the type that prints as `text` becomes.
    pub fn apply(&self, text: &str) -> Option<Vec<String>> {
        let mut bound = Vec::new();
        fits(&self.from, text, &mut bound).then(|| self.to.iter().map(|to| filled(to, &bound)).collect())
    }
}

fn fits<'a>(pattern: &'a str, text: &'a str, bound: &mut Vec<(&'a str, &'a str)>) -> bool {
    let Some((before, name, after)) = first_variable(pattern) else { return pattern == text };
    let Some(text) = text.strip_prefix(before) else { return false };
    if let Some((_, value)) = bound.iter().find(|(own, _)| *own == name) {
        return text.strip_prefix(value).is_some_and(|rest| fits(after, rest, bound));
    }
    let (mut depth, mut previous) = (0, ' ');
    for (position, c) in text.char_indices() {
        match c {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' if previous == '-' => {}
            '>' | ')' | ']' | '}' if depth == 0 => break,
            '>' | ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        previous = c;
        let (value, rest) = text.split_at(position + c.len_utf8());
        bound.push((name, value));
        if depth == 0 && fits(after, rest, bound) {
            return true;
        }
        bound.pop();
    }
    false
}

fn filled(template: &str, bound: &[(&str, &str)]) -> String {
    let Some((before, name, after)) = first_variable(template) else { return template.into() };
    let value = bound.iter().find(|(own, _)| *own == name).map_or(name, |(_, value)| value);
    format!("{before}{value}{}", filled(after, bound))
}

/// The text before the first variable, the variable, and the text after it. A name is `$` and capitals, so that
/// `$Nx$T` is two variables.
fn first_variable(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.find('$')?);
    let (name, after) =
        rest.split_at(rest[1..].find(|c: char| !c.is_ascii_uppercase()).map_or(rest.len(), |end| end + 1));
    Some((before, name, after))
}
