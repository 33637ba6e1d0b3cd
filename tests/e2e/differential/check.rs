//! Compiling a case, calling the code and comparing its results.

use std::ffi::c_void;

use rise::{Module, Program, Scalar, ScalarType, Sizes, Tensor};
use risec::{Compilation, Emit, MlirSource, Signature, Slot, Strategy};
use serde::{Deserialize, Serialize};

use super::case::Case;
use super::expected::Expected;
use super::guarded::{Guard, Memory};

/// The later interpreters are slow, so they see only a run of at most this many steps.
const MAX_STAGED_STEPS: u64 = 20_000;

/// Parts of the errors with which a GPU turns down a schedule. None of `auto`'s may get one.
const BAD_MAPPINGS: [&str; 5] =
    ["-level loop", "local memory", "private memory", "shifted inward", "must wait together"];
/// And a program that is beyond Vulkan's limit on scalar inputs.
const TOO_MANY_SCALARS: &str = "bytes of scalars and sizes";
/// And one that is beyond lavapipe's 65,535 loop iterations. In a short run that would be an endless loop.
const TOO_MANY_ITERATIONS: &str = "stops a thread after";
const LONG_RUN_STEPS: u64 = 10_000;

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Agreed {
        calls: usize,
        elements: usize,
        unbounded: usize,
    },
    /// The target refused, or the interpreter could afford no run.
    NotRun(String),
    Failed(Fault),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub stage: Stage,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Interpreter,
    Strategy,
    Exchange,
    RewrittenProgram,
    Dpia,
    Codegen,
    NativeCode,
    Device,
}

impl Fault {
    /// What two faults have in common if they seem to have one cause: the first words, less names and numbers.
    pub fn kind(&self) -> String {
        let first = self.message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        let words = first.split(' ').filter(|word| word.chars().all(|c| c.is_alphabetic() || c == ':'));
        let count = if first.starts_with("output") { 1 } else { 5 };
        format!("{:?}: {}", self.stage, words.take(count).collect::<Vec<_>>().join(" "))
    }
}

/// `enter` hears of each stage as it starts. An error belongs to the last of those.
pub fn check(case: &Case, enter: &mut dyn FnMut(Stage)) -> risec::Result<Outcome> {
    enter(Stage::Interpreter);
    let mut runs: Vec<Expected> = case.runs.iter().filter_map(|run| Expected::of(case, run)).collect();
    if runs.is_empty() {
        return Ok(Outcome::NotRun("the interpreter finished no run".into()));
    }
    let is_long = runs.iter().any(|run| run.steps + run.elements as u64 >= LONG_RUN_STEPS);
    let is_refusal = |error: &str| {
        error.contains(TOO_MANY_SCALARS)
            || is_long && error.contains(TOO_MANY_ITERATIONS)
            || case.strategy != "auto" && BAD_MAPPINGS.iter().any(|part| error.contains(part))
    };
    match agree(case, &mut runs, enter) {
        Err(error) if case.is_for_gpu() && is_refusal(&error.to_string()) => {
            Ok(Outcome::NotRun(error.to_string()))
        }
        outcome => outcome,
    }
}

fn agree(case: &Case, runs: &mut [Expected], enter: &mut dyn FnMut(Stage)) -> risec::Result<Outcome> {
    let (compilation, program) = compile(case, runs, enter)?;
    if case.is_for_gpu() {
        // A mapping that this refuses may have races.
        enter(Stage::Codegen);
        compilation.kernels()?;
    }
    // The stages are checked in order, so that the first to go wrong is the one that is named.
    if let Some(run) = runs.iter().filter(|run| run.steps <= MAX_STAGED_STEPS).max_by_key(|run| run.steps) {
        enter(Stage::RewrittenProgram);
        run.check(&compilation.program().interpret(&run.sizes, &run.inputs)?)?;
        enter(Stage::Dpia);
        run.check(&match case.is_for_gpu() {
            true => compilation.on_gpu()?.interpret(&run.sizes, &run.inputs)?,
            false => compilation.procedure()?.interpret(&run.sizes, &run.inputs)?,
        })?;
    }
    enter(Stage::Codegen);
    if case.is_for_gpu() {
        let code = compilation.load()?;
        enter(Stage::Device);
        for run in &*runs {
            run.check(&code.call(&run.sizes, &run.inputs)?)?;
        }
    } else {
        let mut kernel = compilation.image()?.load()?;
        kernel.set_threads(3.try_into().unwrap());
        enter(Stage::NativeCode);
        for run in &*runs {
            for guard in Guard::ALL {
                run.check(&call(&kernel, &program, run, guard)?)?;
            }
        }
    }
    let elements = runs.iter().map(|run| run.elements).sum();
    Ok(Outcome::Agreed { calls: runs.len(), elements, unbounded: runs.iter().map(Expected::unbounded).sum() })
}

/// The compilation, and the program whose signature its code has. `runs` get that program's sizes.
fn compile(
    case: &Case,
    runs: &mut [Expected],
    enter: &mut dyn FnMut(Stage),
) -> risec::Result<(Compilation, Program)> {
    let (empty, options) = (Module::from_source("empty.rise", "")?, case.options()?);
    enter(Stage::Strategy);
    let direct =
        Compilation::new(&case.program, &Strategy::resolve(&case.strategy, &empty)?, options.clone())?;
    let source = case.program.specialise(&options.sizes)?;
    let form = match case.through.as_deref() {
        None => return Ok((direct, source)),
        Some("mlir-linalg") => Emit::MlirLinalg,
        Some("mlir-rise") => Emit::MlirRise,
        Some("mlir") => Emit::Mlir,
        Some(other) => return Err(format!("`{other}` is no form of MLIR").into()),
    };
    enter(Stage::Exchange);
    let back = risec::import(&MlirSource::new("case.mlir", direct.emit(form, "f")?))?.program(None)?;
    for run in runs {
        run.sizes =
            back.sizes.iter().zip(&source.sizes).map(|(new, old)| (new.clone(), run.sizes[old])).collect();
    }
    enter(Stage::Strategy);
    let options = options.with_sizes(Sizes::new());
    Ok((Compilation::new(&back, &Strategy::resolve(&case.then, &empty)?, options)?, back))
}

/// Calls the kernel as a C program would, with outputs that are not cleared.
fn call(
    kernel: &codegen::Kernel,
    program: &Program,
    run: &Expected,
    guard: Guard,
) -> Result<Vec<Tensor>, String> {
    let signature = Signature::of(program);
    signature.check_inputs(&run.sizes, &run.inputs)?;
    let outputs = signature.outputs.iter().map(|output| output.zeros(&run.sizes));
    let mut outputs = outputs.collect::<Result<Vec<_>, _>>()?;
    let fill = |slot: &Slot| match *slot {
        Slot::Input(input) | Slot::InOut { input, .. } => {
            Memory::new(run.inputs[input].element(), guard, run.inputs[input].scalars().map(Scalar::bits))
        }
        Slot::Output { output, .. } => {
            Memory::new(outputs[output].element(), guard, vec![0x6b6b_6b6b_6b6b_6b6b; outputs[output].len()])
        }
    };
    let buffers: Vec<Memory> = signature.slots.iter().map(fill).collect();
    let sizes: Vec<i64> = program.sizes.iter().map(|size| run.sizes[size]).collect();
    let size_slots = sizes.iter().map(|size| std::ptr::from_ref(size).cast_mut().cast());
    let slots: Vec<*mut c_void> = buffers.iter().map(Memory::slot).chain(size_slots).collect();
    // SAFETY: each buffer has the type and the shape that the signature gives for these sizes.
    let status = unsafe { kernel.call(&slots) };
    if status != 0 {
        return Err(format!("the kernel gave status {status}"));
    }
    for (slot, buffer) in signature.slots.iter().zip(&buffers) {
        let (name, bits) = (&signature.argument(*slot).name, buffer.bits());
        if !buffer.has_clean_margins() {
            return Err(format!("the kernel wrote outside `{name}`"));
        }
        match *slot {
            Slot::Input(input) if run.inputs[input].scalars().map(Scalar::bits).eq(bits.iter().copied()) => {}
            Slot::Input(_) => return Err(format!("the kernel wrote to its input `{name}`")),
            Slot::InOut { output, .. } | Slot::Output { output, .. } => {
                let (ty, tensor) = (outputs[output].element(), &mut outputs[output]);
                if ty == ScalarType::Bool && bits.iter().any(|byte| *byte > 1) {
                    return Err(format!("output {output} holds a `bool` that is neither 0 nor 1"));
                }
                bits.iter()
                    .enumerate()
                    .for_each(|(position, bits)| tensor.set(position, Scalar::from_bits(ty, *bits)));
            }
        }
    }
    Ok(outputs)
}
