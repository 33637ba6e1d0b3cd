//! The `risec` command.

mod cli;

use std::backtrace::{Backtrace, BacktraceStatus};
use std::process::ExitCode;
use std::{panic, thread};

fn main() -> ExitCode {
    // SAFETY: ignoring a signal installs no handler. A write past `ulimit -f` now fails like any other.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    panic::set_hook(Box::new(report_panic));
    match thread::Builder::new().stack_size(risec::STACK_BYTES).spawn(cli::main) {
        Ok(compiler) => compiler.join().unwrap_or(ExitCode::FAILURE),
        Err(cause) => {
            cli::say(format_args!("error: cannot reserve the compiler's stack: {cause}"));
            ExitCode::FAILURE
        }
    }
}

fn report_panic(panic: &panic::PanicHookInfo) {
    cli::say(format_args!("error: internal error: {}", panic.payload_as_str().unwrap_or("no message")));
    let place = panic.location().map(|place| format!(", at {place}")).unwrap_or_default();
    cli::say(format_args!("  = note: this is a bug in risec{place}"));
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        cli::say(backtrace);
    }
}
