//! The schedules of the examples that stream their results.

use rise::{FloatMode, Module, Prim};
use strategies::{Settings, Strategy};

use crate::support::settings;

#[test]
fn the_stencil_examples_stream() {
    for source in [include_str!("../../../examples/heat.rise"), include_str!("../../../examples/harris.rise")]
    {
        let module = Module::from_source("example.rise", source).unwrap();
        let settings = Settings { floats: FloatMode::Relaxed, ..settings() };
        let scheduled = Strategy::resolve("fast", &module)
            .and_then(|strategy| strategy.apply(&module.program(None)?, &settings))
            .unwrap_or_else(|error| panic!("{error}"));
        assert!(scheduled.program.body.contains(&|prim| *prim == Prim::Stream));
    }
}
