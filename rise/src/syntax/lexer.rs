//! Splits source text into tokens.

use super::Number;
use crate::{Diagnostic, Span, limits};

/// The words that cannot be names.
pub const KEYWORDS: [&str; 10] = ["def", "fun", "depFun", "let", "in", "if", "then", "else", "true", "false"];

/// Keywords only where no name could stand: at the start of the file, or straight after an expression.
const SOFT_KEYWORDS: [&str; 5] = ["import", "rule", "strategy", "sketch", "where"];

/// Longest first.
const PUNCTUATION: [&str; 33] = [
    "==>", "=>", "->", "|>", ">>", "||", "&&", "==", "!=", "<=", ">=", "<+", "<", ">", "=", "+", "-", "*",
    "/", "%", "!", "#", "@", ";", ":", ",", "(", ")", "[", "]", "{", "}", "?",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(String),
    Number(Number),
    Text(String),
    /// A keyword or punctuation.
    Fixed(&'static str),
}

pub struct Lexer<'a> {
    source: &'a Span,
    at: usize,
    /// Whether the last token was one that a name can follow.
    name_may_follow: bool,
    /// Whether the last token was a `(` or a `,`.
    starts_list_item: bool,
    tokens: usize,
    open_brackets: usize,
}

pub fn is_name_start(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

pub fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl Iterator for Lexer<'_> {
    type Item = Result<(usize, Token, usize), Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Err(error) = self.skip_blanks() {
            return Some(Err(error));
        }
        let (start, first) = (self.at, self.rest().chars().next()?);
        Some(self.token(first).and_then(|token| {
            self.name_may_follow =
                matches!(token, Token::Fixed(text) if ![")", "]", "}", "?", "true", "false"].contains(&text));
            self.starts_list_item = matches!(token, Token::Fixed("(" | ","));
            self.count(&token, start).map(|()| (start, token, self.at))
        }))
    }
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a Span) -> Self {
        Self { source, at: 0, name_may_follow: false, starts_list_item: false, tokens: 0, open_brackets: 0 }
    }

    /// The parser holds all that is still open, so its memory is bounded here.
    fn count(&mut self, token: &Token, start: usize) -> Result<(), Diagnostic> {
        self.tokens += 1;
        match token {
            Token::Fixed("(" | "[" | "{") => self.open_brackets += 1,
            Token::Fixed(")" | "]" | "}") => self.open_brackets = self.open_brackets.saturating_sub(1),
            _ => {}
        }
        if self.open_brackets > limits::SOURCE_DEPTH {
            Err(limits::too_deep(&self.source.slice(start..self.at)))
        } else if self.tokens > limits::FILE_TOKENS {
            Err(limits::too_long(&self.source.slice(start..self.at)))
        } else {
            Ok(())
        }
    }

    fn token(&mut self, first: char) -> Result<Token, Diagnostic> {
        let (start, rest) = (self.at, self.rest());
        if is_name_start(first) {
            return self.word();
        }
        if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
            return self.number();
        }
        if let Some(text) = PUNCTUATION.into_iter().find(|text| rest.starts_with(text)) {
            self.at += text.len();
            return Ok(Token::Fixed(text));
        }
        self.at += first.len_utf8();
        if first == '"' {
            let text = self.take_while(|c| c != '"' && c != '\n');
            return match self.take("\"") {
                true => Ok(Token::Text(text.into())),
                false => Err(self.error(start, "this string is not closed")),
            };
        }
        let error = self.error(start, format!("unexpected character `{}`", first.escape_debug()));
        Err(match first {
            '&' | '|' => error.help("the bit operations are `bitAnd`, `bitOr` and `bitXor`"),
            '^' => error.help("write `pow(x, y)` for a power, and `bitXor(x, y)` for the bit operation"),
            '−' | '–' | '—' => error.help("this is not the `-` of ASCII; type it again"),
            '“' | '”' | '„' | '‘' | '’' | '\'' => {
                error.help("a string stands between plain double quotes")
            }
            '.' => error.help("`fst` and `snd` take a pair apart, and `x |> f` applies a function"),
            _ => error,
        })
    }

    fn word(&mut self) -> Result<Token, Diagnostic> {
        let (start, rest) = (self.at, self.rest());
        self.take_while(is_name_part);
        while self.rest().strip_prefix('.').is_some_and(|segment| segment.starts_with(is_name_part)) {
            self.take(".");
            self.take_while(is_name_part);
        }
        while self.take("'") {
            self.take_while(|c| c.is_ascii_digit());
        }
        let word = &rest[..self.at - start];
        let soft: &[&str] = if self.name_may_follow { &[] } else { &SOFT_KEYWORDS };
        match (KEYWORDS.iter().chain(soft).find(|keyword| **keyword == word), word) {
            (Some(keyword), _) => Ok(Token::Fixed(keyword)),
            (_, "associative") if !self.name_may_follow => Ok(Token::Fixed("associative")),
            (_, "inout") if self.starts_list_item && self.rest().trim_start().starts_with(is_name_start) => {
                Ok(Token::Fixed("inout"))
            }
            (_, "commutative") if !self.name_may_follow => {
                Err(self.error(start, "`commutative` comes after `associative`").help(
                    "write `associative commutative def`: a fold is reordered only if it can be regrouped",
                ))
            }
            _ => Ok(Token::Name(word.into())),
        }
    }

    fn number(&mut self) -> Result<Token, Diagnostic> {
        let (start, rest) = (self.at, self.rest());
        let digits = self.take_while(|c| is_name_part(c) || c == '.');
        if digits.ends_with(['e', 'E']) && !digits.starts_with("0x") && (self.take("-") || self.take("+")) {
            self.take_while(is_name_part);
        }
        let text = &rest[..self.at - start];
        Number::parse(text).map(Token::Number).ok_or_else(|| {
            self.error(start, format!("`{text}` is not a number"))
                .note("numbers look like `12`, `0xff`, `0.5`, `1e-5`, `0.5f` or `3u8`")
        })
    }

    fn skip_blanks(&mut self) -> Result<(), Diagnostic> {
        loop {
            self.take_while(|c| c.is_whitespace() || c == '\u{feff}');
            let start = self.at;
            if self.take("//") {
                self.take_while(|c| c != '\n' && c != '\r');
            } else if self.take("/*") {
                let end = self.rest().find("*/");
                self.at += end.ok_or_else(|| self.error(start, "this comment is not closed"))? + 2;
            } else {
                return Ok(());
            }
        }
    }

    fn rest(&self) -> &'a str {
        &self.source.text()[self.at..]
    }

    fn take(&mut self, text: &str) -> bool {
        self.rest().starts_with(text).then(|| self.at += text.len()).is_some()
    }

    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !test(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn error(&self, start: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(&self.source.slice(start..self.at))
    }
}
