//! Turning a program's names into identifiers that both C and C++ accept.

use std::collections::HashSet;

use rise::{Op, Prim, Program};

/// The keywords of C23 and C++23, and GNU's.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t \
    char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum explicit export extern false \
    float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or \
    or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof \
    static static_assert static_cast struct switch template this thread_local throw true try typedef typeid \
    typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq";

/// What compilers and the commonest headers define, beside the keywords.
const PREDEFINED: &str = "linux unix std size_t NULL";

/// Macros of the standard headers that look like ordinary names.
const LOWLY_MACROS: &str = "I complex imaginary noreturn errno stdin stdout stderr";

/// Generated code calls these, and would call itself if it took one of their names.
const RUNTIME: &str = "aligned_alloc malloc free memcpy memmove memset";

/// The linker and its start-up files define these.
const LINKERS: &str = "_init _fini _start _end _edata _etext";

/// The symbol for an entry: its name, or `rise_NAME` if C has another use for that.
pub fn default_symbol(entry: &str) -> String {
    let name = identifier(entry);
    let is_taken =
        name == "main" || is_reserved(&name) || is_runtime(&name) || codegen::is_libc_symbol(&name);
    if is_taken { format!("rise_{name}") } else { name }
}

/// Checks a symbol that the user has chosen.
pub fn check_symbol(symbol: &str) -> Result<(), String> {
    if symbol != identifier(symbol) {
        Err("a symbol must be a C identifier".into())
    } else if is_reserved(symbol) {
        Err("C or C++ reserves this name".into())
    } else if is_runtime(symbol) {
        Err("the generated code needs the library function of this name".into())
    } else {
        Ok(())
    }
}

/// Refuses a symbol of libc or libm for a program that may call into libm, and so might call itself.
pub fn check_not_called(program: &Program, symbol: &str) -> Result<(), String> {
    let calls = |prim: &Prim| match prim {
        Prim::Op(op) => op.is_transcendental() || matches!(op, Op::Rem | Op::Floor | Op::Round),
        _ => false,
    };
    if program.body.contains(&calls) && codegen::is_libc_symbol(symbol) {
        return Err(format!("the symbol `{symbol}` belongs to the C library, which this program may call"));
    }
    Ok(())
}

/// A distinct, safe identifier for each of `wishes`. A wish that can be granted as it is comes first.
pub fn parameters(wishes: &[&str]) -> Vec<String> {
    let is_safe = |name: &str| {
        let may_be_macro = name.len() > 1 && !name.contains(|c: char| c.is_ascii_lowercase());
        !(may_be_macro || is_reserved(name) || is_among(LOWLY_MACROS, name))
    };
    let mut taken = HashSet::new();
    let granted: Vec<bool> = wishes
        .iter()
        .map(|&wish| wish == identifier(wish) && is_safe(wish) && taken.insert(wish.to_owned()))
        .collect();
    let name = |(&wish, granted): (&&str, bool)| {
        if granted {
            return wish.to_owned();
        }
        let mut stem = identifier(wish);
        if !is_safe(&stem) {
            stem = format!("arg_{}", stem.trim_start_matches('_'));
        }
        let mut candidates =
            std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}_{count}")));
        candidates.find(|name| taken.insert(name.clone())).expect("the candidates never run out")
    };
    wishes.iter().zip(granted).map(name).collect()
}

fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("_{name}") }
}

fn is_reserved(name: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let is_from_stdint = starts(&["int", "uint"]) && name.ends_with("_t")
        || starts(&["INT", "UINT", "SIZE_", "PTRDIFF_", "SIG_ATOMIC_", "WCHAR_", "WINT_"])
            && ["_MIN", "_MAX", "_WIDTH", "_C"].iter().any(|suffix| name.ends_with(suffix));
    let is_the_compilers = matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]);
    [KEYWORDS, PREDEFINED, LINKERS].iter().any(|words| is_among(words, name))
        || is_from_stdint
        || is_the_compilers
}

fn is_runtime(name: &str) -> bool {
    is_among(RUNTIME, name) || name.starts_with("omp_")
}

fn is_among(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_taken_names_get_the_prefix() {
        for name in ["matmul", "blur_t", "SIZE", "_private"] {
            assert_eq!(default_symbol(name), name);
        }
        for name in ["main", "double", "class", "exp", "read", "int32_t", "omp_get_thread_num", "_init"] {
            assert_eq!(default_symbol(name), format!("rise_{name}"));
        }
    }

    #[test]
    fn parameters_are_safe_and_distinct() {
        assert_eq!(
            parameters(&["p.0", "p_0", "out", "new", "arg_new", "EOF", "A", "__x", "out"]),
            ["p_0_2", "p_0", "out", "arg_new_2", "arg_new", "arg_EOF", "A", "arg_x", "out_2"]
        );
    }
}
