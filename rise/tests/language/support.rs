//! What the tests share.

use std::path::{Path, PathBuf};

use rise::{Diagnostic, Module, Nat, Node, Program, Symbol, Term};

pub fn compile(source: &str) -> Result<Program, Diagnostic> {
    Module::from_source("test.rise", source)?.program(None)
}

/// The `.rise` files in a folder, which is given relative to this crate.
pub fn rise_files(folder: &str) -> Vec<PathBuf> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "rise"));
    files.sort();
    assert!(!files.is_empty(), "{folder} has no programs");
    files
}

/// The labels of all binders, in the order of the arguments.
pub fn labels(term: &Term) -> Vec<String> {
    match (term.open(), term.node()) {
        (Some((var, body)), _) => [vec![var.label().into()], labels(&body)].concat(),
        (None, Node::Prim(_, args)) => args.iter().flat_map(labels).collect(),
        _ => Vec::new(),
    }
}

/// The text with each run of white space as one space.
pub fn one_line(text: impl ToString) -> String {
    text.to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Prints the program and parses it again. Gives the result if its term and labels are the same.
pub fn round_trip(program: &Program) -> Result<Program, String> {
    let source = program.to_string();
    let again = compile(&source).map_err(|error| format!("{source}\ndoes not parse:\n{error}"))?;
    let names = |program: &Program| {
        let params = program.params.iter().map(|param| &param.symbol);
        let declared = program.sizes.iter().chain(params).map(|symbol| symbol.label().to_string());
        [vec![program.name.clone()], declared.collect(), labels(&program.body)].concat()
    };
    let size =
        |symbol: &Symbol| Some(Nat::var(&program.sizes[again.sizes.iter().position(|own| own == symbol)?]));
    if names(program) != names(&again) || closed(program) != closed(&again).instantiate(&size, &|_| None) {
        return Err(format!("{source}\nparses to another program:\n{again}"));
    }
    Ok(again)
}

fn closed(program: &Program) -> Term {
    program.params.iter().rfold(program.body.clone(), |body, param| Term::lambda(param, body))
}

/// Runs `work` with as much stack as the command line gives the compiler.
pub fn with_large_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(512 << 20).spawn(work).unwrap().join().unwrap();
}
