//! A term as a table, from which Python builds its tree.

use std::collections::HashMap;

use rise::{Node, Prim, Program, Symbol, Term};

/// A node's kind, its text, its type, the number of the variable that it is or binds, and how many children it
/// has. Those come before it.
pub type Row = (String, String, String, Option<usize>, usize);

/// The nodes of the program, as a function of its parameters, in post-order.
pub fn rows(program: &Program) -> Vec<Row> {
    let function = program.params.iter().rfold(program.body.clone(), |body, param| Term::lambda(param, body));
    let mut rows = Vec::new();
    add(&function, &mut HashMap::new(), &mut rows);
    rows
}

fn add(term: &Term, variables: &mut HashMap<Symbol, usize>, rows: &mut Vec<Row>) {
    let (kind, text, variable, children) = match term.node() {
        Node::Var(symbol) => ("var".into(), symbol.label().into(), variables.get(symbol).copied(), 0),
        Node::Literal(value) => ("literal".into(), value.to_string(), None, 0),
        Node::Nat(value) => ("nat".into(), value.to_string(), None, 0),
        Node::Lambda(_) => {
            let ((var, body), number) = (term.open().expect("it is a function"), variables.len());
            variables.insert(var.symbol.clone(), number);
            add(&body, variables, rows);
            ("fun".into(), var.label().into(), Some(number), 1)
        }
        Node::Prim(prim, args) => {
            args.iter().for_each(|arg| add(arg, variables, rows));
            let (kind, details) = describe(prim);
            (kind, details, None, args.len())
        }
    };
    rows.push((kind, text, term.ty().to_string(), variable, children));
}

/// The primitive's name, and its sizes and modes.
fn describe(prim: &Prim) -> (String, String) {
    let text = if let Prim::Op(op) = prim { format!("{op:?}") } else { format!("{prim:?}") };
    let (name, details) = text.split_at(text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()));
    let details = details.trim();
    let inner = details.get(1..details.len().saturating_sub(1)).unwrap_or_default();
    (name[..1].to_lowercase() + &name[1..], inner.trim().into())
}
