//! Damages samples. Most changes are to whole words, so that many inputs get past the lexer and the parser.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Numbers at the edges of what types and limits hold.
const NUMBERS: &str = "0 1 2 3 -1 64 65 255 1025 65536 1073741824 2147483648 4294967296 4611686018427387904 \
    9223372036854775807 -9223372036854775808 18446744073709551616 170141183460469231731687303715884105727 \
    0.0 1e308 1e999 1e-999 0xffffffffffffffff 1u8 0.5f16";
const ODD_TEXT: [&str; 14] =
    ["\0", "\r", "\n", "\t", "\u{feff}", "\u{202e}", "é", "大", "e\u{301}", "\"", "/*", "//", "'", "\\"];

#[derive(Clone)]
pub struct Mutator {
    samples: Vec<Vec<Vec<u8>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Number,
    Name,
    Blank,
    Sign,
}

impl Mutator {
    pub fn new(samples: Vec<impl Into<Vec<u8>>>) -> Self {
        let mut samples: Vec<_> =
            samples.into_iter().map(Into::into).map(|sample: Vec<u8>| words(&sample)).collect();
        samples.retain(|words| !words.is_empty());
        Self { samples }
    }

    /// A sample after one to three changes, which never equals that sample.
    pub fn input(&self, number: u64) -> Vec<u8> {
        let rng = &mut ChaCha8Rng::seed_from_u64(number);
        let sample = self.samples.choose(rng).expect("there are samples");
        loop {
            let mut words = sample.clone();
            for _ in 0..*[1, 1, 2, 3].choose(rng).unwrap() {
                self.change(&mut words, rng);
            }
            let input = words.concat();
            if input != sample.concat() {
                return input;
            }
        }
    }

    fn change(&self, words: &mut Vec<Vec<u8>>, rng: &mut ChaCha8Rng) {
        let visible: Vec<usize> = (0..words.len()).filter(|at| class(&words[*at]) != Class::Blank).collect();
        let (Some(&at), Some(&other)) = (visible.choose(rng), visible.choose(rng)) else {
            return words.push(b"x".into());
        };
        let (run, donor) =
            (at..words.len().min(at + rng.random_range(1..8usize)), self.samples.choose(rng).unwrap());
        match rng.random_range(0..16u8) {
            0 => drop(words.drain(run)),
            1 => words.truncate(at),
            2 => words.swap(at, other),
            3 => words.insert(at, words[run].concat().repeat(rng.random_range(1..40))),
            4 => words.insert(at, ODD_TEXT.choose(rng).unwrap().as_bytes().into()),
            5 => {
                let position = rng.random_range(0..words[at].len());
                words[at][position] = rng.random();
            }
            6 => {
                let piece = donor.iter().skip(rng.random_range(0..donor.len())).take(rng.random_range(1..12));
                drop(words.splice(run, piece.cloned()));
            }
            7..=9 => {
                let numbers: Vec<&usize> =
                    visible.iter().filter(|at| class(&words[**at]) == Class::Number).collect();
                let edges: Vec<&str> = NUMBERS.split(' ').collect();
                words[numbers.choose(rng).map_or(at, |at| **at)] =
                    edges.choose(rng).unwrap().as_bytes().into();
            }
            which => {
                let source = if which % 2 == 0 { donor } else { &*words };
                let alike: Vec<_> = source.iter().filter(|word| class(word) == class(&words[at])).collect();
                if let Some(word) = alike.choose(rng).map(|word| word.to_vec()) {
                    words[at] = word;
                }
            }
        }
    }
}

/// Names, numbers, operators, runs of blanks, and single bytes of any other kind.
fn words(bytes: &[u8]) -> Vec<Vec<u8>> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    let in_operator = |byte: &u8| b"<>=|&+!".contains(byte);
    let kinds: [fn(&u8) -> bool; 3] = [in_name, in_operator, u8::is_ascii_whitespace];
    bytes.chunk_by(|a, b| kinds.iter().any(|holds| holds(a) && holds(b))).map(Vec::from).collect()
}

fn class(word: &[u8]) -> Class {
    match word[0] {
        byte if byte.is_ascii_digit() => Class::Number,
        byte if byte.is_ascii_alphabetic() => Class::Name,
        byte if byte.is_ascii_whitespace() => Class::Blank,
        _ => Class::Sign,
    }
}
