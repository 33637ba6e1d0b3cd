//! Procedures as text, for `--emit dpia`.

use std::collections::HashMap;
use std::fmt;

use rise::{Loop, Mode, Nat, Op, Step, Symbol, Var};

use crate::{Access, Comm, Exp, Fragment, Operation, PhraseType, Place, Procedure, View};

const SHOWN_CONSTANTS: usize = 128;

impl fmt::Display for Procedure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer { text: String::new(), depth: 1, names: HashMap::new() };
        self.source.sizes.iter().for_each(|size| drop(printer.name(size)));
        let params: Vec<String> =
            self.inputs.iter().chain([&self.output]).map(|var| printer.name(&var.symbol)).collect();
        for (var, values) in &self.constants {
            let more =
                values.len().checked_sub(SHOWN_CONSTANTS + 1).map(|rest| format!("and {} more", rest + 1));
            let values: Vec<String> =
                values.scalars().take(SHOWN_CONSTANTS).map(|value| value.to_string()).chain(more).collect();
            let declaration = printer.declaration(var);
            printer.line(&format!("constant {declaration} = [{}]", values.join(", ")));
        }
        printer.comm(&self.body);
        let name = &self.source.name;
        write!(f, "{name} : {}\n{name}({}) =\n{}", self.ty(), params.join(", "), printer.text)
    }
}

impl fmt::Display for PhraseType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            PhraseType::Exp(ty, access) => {
                write!(f, "Exp[{ty}, {}]", if *access == Access::Read { "Rd" } else { "Wr" })
            }
            PhraseType::Acc(ty) => write!(f, "Acc[{ty}]"),
            PhraseType::Comm => f.write_str("Comm"),
            PhraseType::Pair(a, b) => write!(f, "({a}, {b})"),
            PhraseType::Function(a, b) => write!(f, "{a} -> {b}"),
        }
    }
}

struct Printer {
    text: String,
    depth: usize,
    /// The variables in scope.
    names: HashMap<Symbol, String>,
}

impl Printer {
    fn comm(&mut self, comm: &Comm) {
        match comm {
            Comm::Seq(parts) => parts.iter().for_each(|part| self.comm(part)),
            Comm::Assign(place, value) => self.line(&format!("{} := {}", self.place(place), self.exp(value))),
            Comm::New { var, space, body } => {
                let space = space.map_or(String::new(), |space| format!(" in {space:?}").to_lowercase());
                let declaration = self.declaration(var);
                self.line(&format!("new {declaration}{space}"));
                self.comm(body);
                self.names.remove(&var.symbol);
            }
            Comm::Let { var, value, body } => {
                let (value, name) = (self.exp(value), self.name(&var.symbol));
                self.line(&format!("let {name} = {value}"));
                self.comm(body);
                self.names.remove(&var.symbol);
            }
            Comm::For { over, body } => {
                let header = self.header(over);
                self.block(&format!("for{header}"), body);
                self.names.remove(&over.var.symbol);
            }
            Comm::ParFor { over, out, slot, body } => {
                let (header, name) = (self.header(over), self.name(&slot.symbol));
                self.block(
                    &format!("parFor{header} with {name} = {}", self.place(&out.at(over.index()))),
                    body,
                );
                self.names.retain(|symbol, _| ![&over.var.symbol, &slot.symbol].contains(&symbol));
            }
            Comm::If { condition, then, otherwise } => {
                self.block(&format!("if {}", self.exp(condition)), then);
                if !otherwise.is_skip() {
                    self.block("else", otherwise);
                }
            }
            Comm::While { head, condition, body } => {
                self.block("repeat", head);
                self.block(&format!("while {}", self.exp(condition)), body);
            }
            Comm::Barrier(level) => self.line(&format!("barrier[{}]", level.name())),
            Comm::Fragment(fragment) => self.fragment(fragment),
            Comm::Prefetch(place) => self.line(&format!("prefetch {}", self.place(place))),
        }
    }

    fn fragment(&mut self, Fragment { op, to, loops, definition }: &Fragment) {
        let to = self.place(to);
        match op {
            Operation::Load(element) => {
                let [row, column] = loops.each_ref().map(|over| self.name(&over.var.symbol));
                self.line(&format!("loadFragment {to}, {row}, {column} => {}", self.place(element)));
                self.names.retain(|symbol, _| loops.iter().all(|over| over.var.symbol != *symbol));
            }
            Operation::Store(from) => self.line(&format!("storeFragment {to}, {}", self.place(from))),
            Operation::MultiplyAdd(operands) => {
                let operands = operands.each_ref().map(|operand| self.place(operand));
                self.line(&format!("multiplyAdd {to}, {}", operands.join(", ")));
            }
            Operation::Elementwise(name) => self.block(&format!("{name}Fragment {to}"), definition),
        }
    }

    fn exp(&self, exp: &Exp) -> String {
        let operands: Vec<String> = exp.operands().iter().map(|operand| self.exp(operand)).collect();
        let list = operands.join(", ");
        match exp {
            Exp::Literal(value) => value.to_string(),
            Exp::Nat(value) => format!("#({})", self.nat(value)),
            Exp::Guard(values) => {
                values.iter().map(|x| format!("{} >= 0", self.nat(x))).collect::<Vec<_>>().join(" && ")
            }
            Exp::Read(place) => self.place(place),
            Exp::ClampIdx(n, _) => format!("clampIdx({}, {list})", self.nat(n)),
            Exp::Op(op @ (Op::Cast(to) | Op::Bitcast(to)), _) => format!("{}({to}, {list})", op.name()),
            Exp::Op(op, _) => match (op.symbol(), operands.as_slice()) {
                (Some(symbol), [a, b]) => format!("({a} {symbol} {b})"),
                _ => format!("{}({list})", op.name()),
            },
            Exp::If(_) => format!("(if {} then {} else {})", operands[0], operands[1], operands[2]),
            Exp::Pair(_) => format!("({list})"),
        }
    }

    fn place(&self, place: &Place) -> String {
        let step = |step: &Step| match step {
            Step::Permute(order) => format!(".permute{order:?}"),
            Step::Overlap { dim, extent } => format!(".overlap({dim}, {})", self.nat(extent)),
            Step::Merge { dim, extent } => format!(".merge({dim}, {})", self.nat(extent)),
            Step::Split { dim, inner, .. } => format!(".split({dim}, {})", self.nat(inner)),
        };
        place.views.iter().fold(self.spelling(&place.root.symbol), |text, view| match view {
            View::Index(index) => format!("{text}[{}]", self.nat(index)),
            View::Field(which) => format!("{}({text})", ["fst", "snd"][*which]),
            View::Layout { layout, .. } => {
                format!("layoutAcc{}({text})", layout.steps().iter().map(step).collect::<String>())
            }
            View::Ring { first, .. } => format!("ring({}, {text})", self.nat(first)),
            View::Elements => format!("elements({text})"),
            View::Streaming => format!("stream({text})"),
        })
    }

    fn header(&mut self, over: &Loop) -> String {
        let mode = match over.schedule.mode {
            Mode::Sequential => "",
            Mode::Unrolled => "[unrolled]",
            Mode::Vector => "[vector]",
            Mode::Parallel => "[threads]",
            Mode::Npu(unit) => &format!("[{}]", unit.name()),
            Mode::Gpu(level) => &format!("[{}]", level.name()),
        };
        format!("{mode} {} < {}", self.name(&over.var.symbol), self.nat(over.extent()))
    }

    fn declaration(&mut self, var: &Var) -> String {
        format!("{}: {}", self.name(&var.symbol), var.ty)
    }

    /// Brings a variable into scope under a name that none there has.
    fn name(&mut self, symbol: &Symbol) -> String {
        let (mut name, mut count) = (symbol.to_string(), 1);
        while self.names.values().any(|taken| *taken == name) {
            count += 1;
            name = format!("{symbol}'{count}");
        }
        self.names.insert(symbol.clone(), name.clone());
        name
    }

    fn spelling(&self, symbol: &Symbol) -> String {
        self.names.get(symbol).cloned().unwrap_or_else(|| symbol.to_string())
    }

    fn nat(&self, value: &Nat) -> String {
        value.to_source(&|symbol| self.spelling(symbol))
    }

    fn block(&mut self, header: &str, body: &Comm) {
        self.line(&format!("{header}:"));
        self.depth += 1;
        if body.is_skip() {
            self.line("skip")
        } else {
            self.comm(body)
        }
        self.depth -= 1;
    }

    fn line(&mut self, text: &str) {
        self.text += &format!("{}{text}\n", "  ".repeat(self.depth));
    }
}
