//! Applying a strategy, and the check that every scheduled program goes through.

use rise::{Diagnostic, FloatMode, Module, Program, Sizes, Tensor, Tolerance};
use strategies::{Scheduled, Settings, Strategy};

/// Open sizes, and a target with sixteen vectors of four `i32`.
pub fn settings() -> Settings {
    Settings {
        sizes: Sizes::new(),
        floats: FloatMode::Strict,
        machine: strategies::Machine { vector_bytes: 16, ..Default::default() },
        trace: true,
    }
}

pub fn apply(source: &str, strategy: &str) -> Result<Scheduled, Diagnostic> {
    let module = Module::from_source("test.rise", source).unwrap_or_else(|error| panic!("{error}"));
    Strategy::resolve(strategy, &module)?.apply(&module.program(None)?, &settings())
}

/// Checks that the program gives `expected` as it is, once printed and parsed again, and as DPIA.
pub fn check_result(
    program: &Program,
    sizes: &Sizes,
    inputs: &[Tensor],
    expected: &[Tensor],
) -> Result<(), String> {
    let same = |who: &str, found: Result<Vec<Tensor>, String>| {
        found
            .and_then(|found| rise::compare(expected, &found, Tolerance::EXACT))
            .map_err(|fault| format!("{who}: {fault}"))
    };
    same("the scheduled program", program.interpret(sizes, inputs))?;

    let procedure = dpia::translate(program).map_err(|error| format!("translation: {error}"))?;
    same("its DPIA", procedure.interpret(sizes, inputs).map_err(|error| error.to_string()))?;
    procedure.flatten(FloatMode::Strict).map_err(|error| format!("flattening: {error}"))?;

    let parsed =
        Module::from_source("printed.rise", &program.to_string()).and_then(|module| module.program(None));
    let parsed = parsed.map_err(|error| format!("the printed program: {error}"))?;
    let values = program.sizes.iter().map(|size| sizes[size]);
    same("the printed program", parsed.interpret(&parsed.sizes.iter().cloned().zip(values).collect(), inputs))
}
