//! Says in words what the parser expected.

use lalrpop_util::ParseError;

use super::lexer::{Lexer, Token};
use crate::{Diagnostic, Span};

/// A phrase, a terminal whose being expected calls for it, and the terminals that it stands for.
const PHRASES: [(&str, &str, &str); 5] = [
    ("an expression", "fun", "fun depFun let if name number string true false # ( [ - !"),
    ("a strategy", "number", "name number string ( [ - ?"),
    ("an operator", "|>", "-> |> >> || && == != < <= > >= + - * / % ( ["),
    ("an operator", "<+", "; <+ @ || : + - * / ( ["),
    ("`def`, `rule`, `strategy`, `sketch` or `import`", "def", "associative def rule strategy sketch import"),
];

pub fn explain(error: ParseError<usize, Token, Diagnostic>, source: &Span) -> Diagnostic {
    let (start, end, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => (start, end, expected),
        ParseError::UnrecognizedEof { location, expected } => (location, location, expected),
        ParseError::ExtraToken { token: (start, _, end) } => (start, end, Vec::new()),
        ParseError::InvalidToken { location } => (location, location, Vec::new()),
    };
    let expected = expected.iter().map(|terminal| terminal.trim_matches('"'));
    let expected: Vec<&str> = expected.filter(|terminal| *terminal != "inout").collect();
    let span = source.slice(start..end);
    let found = if start == end { "the end of the text".into() } else { format!("`{}`", span.text()) };
    let expects = |terminal| expected.contains(&terminal);
    // Nobody who forgets a `)` wants to hear that a type could be ascribed.
    let likely = expected.iter().copied().filter(|terminal| *terminal != ":" || !expects("|>")).collect();
    let error = Diagnostic::new(format!("expected {}, found {found}", in_words(likely))).at(&span);
    match (span.text(), unclosed_bracket(source, start)) {
        (word, _) if expects("name") && !expects("fun") && super::KEYWORDS.contains(&word) => {
            error.note(format!("`{word}` is a keyword, so it cannot be a name"))
        }
        ("=", _) if expects("then") => error.help("to compare, write `==`"),
        ("and" | "or", _) if expects("&&") => error.help("conditions are joined by `&&` and `||`"),
        ("?", _) if expects("|>") => error.help("a choice is written `if c then a else b`"),
        ("#", _) => error.help("a comment starts with `//`"),
        (";", None) if expects("|>") && expects("def") => error.help("a definition ends without a `;`"),
        (":", Some(open)) if open.text() == "[" => error.help("`take` and `drop` cut a part out of an array"),
        _ if expects("in") => error.help("a `let` is written `let x = a in b`"),
        _ if expects("then") || expects("else") => error.help("an `if` is written `if c then a else b`"),
        ("->", _) if expects("where") => error.help("a result type follows a colon: `def f(x: f32): f32`"),
        ("=>", _) => error.help("a function is written `fun(x => e)`"),
        ("<", _) if source.text()[..start].ends_with('<') => error.help("to shift bits, write `shl(x, n)`"),
        ("*", _) if source.text()[..start].ends_with('*') => error.help("for a power, write `pow(x, y)`"),
        (_, Some(open)) if expects(")") || expects("]") || expects("}") => {
            error.note(format!("the `{}` at {open} is still open", open.text()))
        }
        (word, _) => error.suggest(word, expected.iter().filter(|terminal| **terminal != "name")),
    }
}

fn in_words(mut terminals: Vec<&str>) -> String {
    let mut phrases = Vec::new();
    for (phrase, sign, covered) in PHRASES {
        if terminals.contains(&sign) {
            terminals.retain(|terminal| !covered.split(' ').any(|each| each == *terminal));
            phrases.push(phrase.to_string());
        }
    }
    let each = terminals.into_iter().map(|terminal| match terminal {
        "name" | "number" => format!("a {terminal}"),
        "string" => "a file name in quotes".into(),
        _ => format!("`{terminal}`"),
    });
    let mut choices: Vec<String> = each.chain(phrases).collect();
    match choices.pop() {
        None => "the end of the text".into(),
        Some(only) if choices.is_empty() => only,
        Some(last) if last.contains(" or ") => format!("{}, {last}", choices.join(", ")),
        Some(last) => format!("{} or {last}", choices.join(", ")),
    }
}

/// The innermost bracket that is open at byte `at`.
fn unclosed_bracket(source: &Span, at: usize) -> Option<Span> {
    let mut open = Vec::new();
    for (start, token, end) in Lexer::new(source).map_while(Result::ok).take_while(|token| token.0 < at) {
        match token {
            Token::Fixed("(" | "[" | "{") => open.push(start..end),
            Token::Fixed(")" | "]" | "}") => drop(open.pop()),
            _ => {}
        }
    }
    open.pop().map(|bytes| source.slice(bytes))
}
