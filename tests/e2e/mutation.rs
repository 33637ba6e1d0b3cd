//! Every reader of the user's text and data, on damaged samples: an error is fine, a panic or a hang is not.
//!
//! `RISEC_MUTATIONS` is the number of inputs over all of these tests. Each input follows from its number alone.

mod campaign;
mod mutator;

use std::fs;
use std::path::{Path, PathBuf};

use rise::{Leaf, Module, ScalarType, Type};
use risec::data::literal::Literal;
use risec::data::{self, npy};
use risec::tune::{Log, Setup};
use risec::{Options, Strategy};
use strategies::choices::Recipe;

use crate::sandbox::{Sandbox, tensor};
use campaign::campaign;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn programs() {
    let folders = ["examples", "examples/gpu", "tests/programs/everyday", "tests/programs/pitfalls"];
    let whole = folders.into_iter().chain(["tests/tensorize"]).flat_map(rise_files);
    let mut samples: Vec<String> = whole.map(|text| without_comments(&text)).collect();
    for cases in rise_files("rise/tests/language/cases") {
        samples.extend(cases.split("// ---").skip(1).map(|case| without_comments(&format!("//{case}"))));
    }
    for rules in rise_files("rewrite/rules") {
        samples.extend(without_comments(&rules).split("\nrule ").skip(1).map(|rule| format!("rule {rule}")));
    }
    campaign(45, samples, |bytes| {
        let module = Module::from_source("p.rise", &String::from_utf8_lossy(bytes))?;
        if module.has_definitions() {
            std::hint::black_box(module.program(None)?.to_string());
        }
        Ok(())
    });
}

#[test]
fn strategies_and_sketches() {
    let files = ["examples", "examples/gpu", "strategies/tests/files"].into_iter().flat_map(rise_files);
    let definitions = files.filter_map(|text| {
        let code = without_comments(&text);
        let first = ["\nstrategy ", "\nsketch "].iter().filter_map(|keyword| code.find(keyword)).min()?;
        Some(code[first..].to_owned())
    });
    let requests = rise_files("strategies/tests/files").into_iter().flat_map(|text| requests(&text));
    let samples = definitions.chain(requests.map(|request| format!("strategy s = {request}"))).collect();
    campaign(24, samples, |bytes| {
        let module = Module::from_source("s.rise", &String::from_utf8_lossy(bytes))?;
        strategies::check_sketches(&module)?;
        let recipe = Recipe::of(&Strategy::last_of(module.clone(), &module)?)?;
        Recipe::parse("printed", &recipe.to_string()).expect("a recipe prints as it parses");
        Ok(())
    });
}

#[test]
fn directives_on_a_program() {
    let files =
        ["product", "product_refusals"].map(|name| read(format!("strategies/tests/files/{name}.rise")));
    let (module, settings) =
        (Module::from_source("p.rise", &files[0]).unwrap(), Options::default().settings());
    let program = module.program(None).unwrap();
    campaign(1, files.iter().flat_map(|text| requests(text)).collect(), move |bytes| {
        Strategy::resolve(&String::from_utf8_lossy(bytes), &module)?.apply(&program, &settings)?;
        Ok(())
    });
}

#[test]
fn literals() {
    let samples = ["-3", "[true, false]", "[[0.5, -1e-5], [inf, nan]]", "[[], []]", "[(1, [2]), (3, [4])]"];
    let pairs = Type::array(2, Type::tuple(Type::I64, Type::array(1, Type::I64)));
    campaign(15, samples.to_vec(), move |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let literal = Literal::parse(&text)?;
        let leaves = if literal.holds_pair() { literal.leaves(&pairs)? } else { vec![literal] };
        let tensors = leaves.iter().flat_map(|leaf| ScalarType::ALL.map(|element| leaf.to_tensor(element)));
        Ok(tensors.reduce(Result::or).expect("there is a leaf").map(drop)?)
    });
}

#[test]
fn data_files() {
    let leaf = Leaf { shape: vec![2.into(), 3.into()], element: ScalarType::F32, bound: None };
    let rows = "[[0, 1, 1], [1, 0, 1]]";
    let mut samples: Vec<_> = ScalarType::ALL.map(|ty| npy::encode(&tensor(ty, rows)).unwrap()).into();
    samples.push(data::png::encode(&tensor(leaf.element, rows), &leaf).unwrap());
    let mut columns = samples[1].clone();
    let order = columns.windows(5).position(|word| word == b"False").unwrap();
    columns[order..][..5].copy_from_slice(b"True ");
    samples.push(columns);
    let sandbox = Sandbox::with("");
    campaign(5, samples, move |bytes| {
        sandbox.write("input", bytes);
        Ok(data::read(&sandbox.path("input"), &leaf).map(drop)?)
    });
}

#[test]
fn tuning_logs() {
    let (sample, sandbox) = (read("tests/formats/matmul.tuning.jsonl"), Sandbox::with(""));
    let setup: Setup = serde_json::from_str(sample.lines().next().unwrap()).unwrap();
    campaign(10, vec![sample], move |bytes| {
        sandbox.write("log", bytes);
        for trial in Log::open(&sandbox.path("log"), &setup)?.0.trials() {
            Recipe::parse("the log", &trial.strategy)?.neighbours();
        }
        Ok(())
    });
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

/// The text of each `.rise` file in a folder, in the order of their names.
fn rise_files(folder: &str) -> Vec<String> {
    let entries = Path::new(ROOT).join(folder).read_dir().unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "rise"))
        .map(read)
        .collect()
}

/// A change in a comment would be wasted.
fn without_comments(text: &str) -> String {
    text.lines().filter(|line| !line.starts_with("//")).flat_map(|line| ["\n", line]).collect()
}

/// The strategies that a file of `strategies/tests/files` asks for.
fn requests(text: &str) -> Vec<String> {
    let lines =
        text.lines().filter_map(|line| line.strip_prefix("// loops: ").or(line.strip_prefix("// error: ")));
    lines.map(|line| line.split_once(" with ").map_or(line, |(strategy, _)| strategy).to_owned()).collect()
}
