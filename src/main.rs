//! The `risec` command.

use std::env;
use std::process::ExitCode;

use risec::cli::{self, Invocation};

fn main() -> ExitCode {
    cli::main(Invocation { launcher: Vec::new(), arguments: env::args_os().skip(1).collect() }).into()
}
