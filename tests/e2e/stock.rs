//! Running an MLIR function with nothing but MLIR's own tools.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use rise::{Scalar, ScalarType, Tensor};

use crate::sandbox::Sandbox;

/// The pipeline of `docs/mlir-export.md`, in two parts.
const BUFFERIZE: &str = "--one-shot-bufferize=bufferize-function-boundaries=true,allow-return-allocs-from-loops=true \
    --convert-linalg-to-loops";
const LOWER: &str = "--expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-math-to-llvm \
    --convert-math-to-libm --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts";

pub fn llvm(path: &str) -> PathBuf {
    PathBuf::from(env!("MLIR_SYS_220_PREFIX")).join(path)
}

pub fn tool(name: &str) -> Command {
    Command::new(llvm("bin").join(name))
}

/// A caller under construction.
#[derive(Default)]
pub struct Caller {
    globals: String,
    body: String,
    names: usize,
}

/// A value of the caller, and its MLIR type.
#[derive(Clone)]
pub struct Value(pub String, pub String);

/// Calls the function, and gives the elements of each result and then of each memref argument, as bits.
pub fn call(module: &str, function: &str, arguments: &[Tensor]) -> Result<Vec<Vec<u64>>, String> {
    let mut caller = Caller::default();
    let types = signature(module, function).0;
    assert_eq!(types.len(), arguments.len(), "{function} takes {types:?}");
    let (passed, memory): (Vec<Value>, Vec<Value>) =
        arguments.iter().zip(&types).map(|(tensor, ty)| caller.argument(tensor, ty)).unzip();
    let results = caller.call(module, function, &passed);
    let memory = memory.into_iter().filter(|value| value.1.starts_with("memref"));
    results.into_iter().chain(memory).for_each(|value| caller.print(&value));
    caller.run(module)
}

/// `like`, with these elements.
pub fn filled(like: &Tensor, bits: &[u64]) -> Tensor {
    assert_eq!(like.len(), bits.len(), "the number of elements");
    let mut tensor = like.clone();
    bits.iter().enumerate().for_each(|(at, bits)| tensor.set(at, Scalar::from_bits(like.element(), *bits)));
    tensor
}

pub fn integer(value: i64) -> Tensor {
    filled(&Tensor::zeros(ScalarType::I64, Vec::new()).unwrap(), &[value as u64])
}

impl Caller {
    pub fn value(&mut self, operation: &str, ty: &str) -> Value {
        let name = self.fresh();
        writeln!(self.body, "{name} = {operation}").unwrap();
        Value(name, ty.into())
    }

    /// The tensor as a value of type `ty`, and the value through which all of it can be seen.
    pub fn argument(&mut self, tensor: &Tensor, ty: &str) -> (Value, Value) {
        let (kind, lengths, element) = parts(ty);
        let spelt = |value: Scalar| match element {
            "i1" => value.is_true().to_string(),
            _ if element.contains('f') => format!("{:#x}", value.bits()),
            "index" => (value.bits() as i64).to_string(),
            _ => value.bits().to_string(),
        };
        if kind.is_empty() {
            let typed = if element == "i1" { String::new() } else { format!(" : {ty}") };
            let value = self.value(&format!("arith.constant {}{typed}", spelt(tensor.get(0))), ty);
            return (value.clone(), value);
        }
        // A kernel of risec takes each array flat.
        let is_flat = lengths.len() != tensor.shape().len() || lengths == ["0"];
        let shape = if is_flat { vec![tensor.len()] } else { tensor.shape().to_vec() };
        let mut rows: Vec<String> = tensor.scalars().map(spelt).collect();
        for length in shape.iter().rev().filter(|_| !tensor.is_empty()) {
            rows = rows.chunks(*length).map(|row| format!("[{}]", row.join(", "))).collect();
        }
        let own = format!(
            "{kind}<{}{element}>",
            shape.iter().map(|length| format!("{length}x")).collect::<String>()
        );
        let whole = if kind == "tensor" {
            self.value(&format!("arith.constant dense<{}> : {own}", rows.concat()), &own)
        } else {
            let name = self.fresh().replace('%', "@");
            writeln!(self.globals, "memref.global \"private\" {name} : {own} = dense<{}>", rows.concat())
                .unwrap();
            self.value(&format!("memref.get_global {name} : {own}"), &own)
        };
        let cast = match lengths[..] {
            ["0"] if kind == "memref" => {
                format!("memref.reinterpret_cast {} to offset: [0], sizes: [0], strides: [1]", whole.0)
            }
            _ => format!("{kind}.cast {}", whole.0),
        };
        (self.value(&format!("{cast} : {own} to {ty}"), ty), whole)
    }

    pub fn call(&mut self, module: &str, function: &str, arguments: &[Value]) -> Vec<Value> {
        let (parameters, results) = signature(module, function);
        let results: Vec<Value> = results.into_iter().map(|ty| Value(self.fresh(), ty)).collect();
        let names =
            |values: &[Value]| values.iter().map(|value| value.0.as_str()).collect::<Vec<_>>().join(", ");
        let types: Vec<&str> = results.iter().map(|value| value.1.as_str()).collect();
        let assigned = if results.is_empty() { String::new() } else { names(&results) + " = " };
        let ty = format!("({}) -> ({})", parameters.join(", "), types.join(", "));
        writeln!(self.body, "{assigned}func.call @{function}({}) : {ty}", names(arguments)).unwrap();
        results
    }

    /// Prints the bits of each element on a line of its own, and then a line that ends the value.
    pub fn print(&mut self, Value(name, ty): &Value) {
        let ((kind, lengths, element), mut indices) = (parts(ty), Vec::new());
        for dimension in 0..lengths.len() {
            let [zero, one, at] =
                [0, 1, dimension].map(|n| self.value(&format!("arith.constant {n} : index"), "").0);
            let (length, index) =
                (self.value(&format!("{kind}.dim {name}, {at} : {ty}"), "").0, self.fresh());
            writeln!(self.body, "scf.for {index} = {zero} to {length} step {one} {{").unwrap();
            indices.push(index);
        }
        let mut value = match kind {
            "" => name.clone(),
            "tensor" => self.value(&format!("tensor.extract {name}[{}] : {ty}", indices.join(", ")), "").0,
            _ => self.value(&format!("memref.load {name}[{}] : {ty}", indices.join(", ")), "").0,
        };
        let bits = format!("i{}", element.trim_start_matches(char::is_alphabetic));
        if element.contains('f') {
            value = self.value(&format!("arith.bitcast {value} : {element} to {bits}"), "").0;
        }
        if bits != "i64" {
            let (cast, from) = if element == "index" { ("index_cast", element) } else { ("extui", &*bits) };
            value = self.value(&format!("arith.{cast} {value} : {from} to i64"), "").0;
        }
        writeln!(self.body, "vector.print {value} : i64\n{}", "}".repeat(lengths.len())).unwrap();
        self.body += "vector.print punctuation <close>\n";
    }

    /// What was printed.
    pub fn run(self, module: &str) -> Result<Vec<Vec<u64>>, String> {
        let (sandbox, end) = (Sandbox::with(""), module.rfind('}').unwrap());
        let main = format!("{}func.func @caller() {{\n{}return\n}}\n", self.globals, self.body);
        sandbox.write("all.mlir", format!("{}{main}{}", &module[..end], &module[end..]));
        let passes = format!("{BUFFERIZE} {LOWER}");
        let passes = passes.split_whitespace().map(|pass| pass.replace(',', " "));
        let lowered = sandbox.run(tool("mlir-opt").args(passes).args(["all.mlir", "-o", "low.mlir"]));
        if !lowered.is_success() {
            return Err(lowered.stderr);
        }
        let libraries = ["lib/libmlir_c_runner_utils.so", "lib/libmlir_float16_utils.so"];
        let libraries = libraries.map(|library| format!("--shared-libs={}", llvm(library).display()));
        let ran = sandbox.run(
            tool("mlir-runner")
                .args(["low.mlir", "-e", "caller", "--entry-point-result=void"])
                .args(libraries),
        );
        if !ran.is_success() {
            return Err(ran.stdout + &ran.stderr);
        }
        let elements =
            |text: &str| text.split_whitespace().map(|bits| bits.parse::<i64>().unwrap() as u64).collect();
        Ok(ran.stdout.split_terminator(')').map(elements).collect())
    }

    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%caller{}", self.names)
    }
}

/// The types of the parameters and results of a function that MLIR has printed.
fn signature(module: &str, function: &str) -> (Vec<String>, Vec<String>) {
    let line = module.split_once(&format!("func.func @{function}(")).unwrap().1.lines().next().unwrap();
    let line = line.split(" attributes ").next().unwrap().replace(" {llvm.noalias}", "");
    let (parameters, results) = line.split_once(')').unwrap();
    let parameters = parameters
        .split('%')
        .skip(1)
        .map(|each| each.split_once(": ").unwrap().1.trim_end_matches([',', ' ']));
    let results = results.trim_matches([' ', '-', '{']).trim_start_matches("> ").trim_matches(['(', ')']);
    (parameters.map(Into::into).collect(), results.split_terminator(", ").map(Into::into).collect())
}

/// `tensor`, `memref` or nothing; the lengths; and the element.
fn parts(ty: &str) -> (&str, Vec<&str>, &str) {
    let Some((kind, inside)) = ty.split_once('<') else { return ("", Vec::new(), ty) };
    let inside = inside.split([',', '>']).next().unwrap();
    let element = inside.trim_start_matches(|c: char| c.is_ascii_digit() || "?x".contains(c));
    (kind, inside[..inside.len() - element.len()].split_terminator('x').collect(), element)
}
