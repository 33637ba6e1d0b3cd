//! The one error type of the driver.

use std::fmt;

use rise::Diagnostic;

pub type Result<T> = std::result::Result<T, Error>;

/// A fault in a program, a strategy or data, from any stage. `Display` renders it from `error:` on.
#[derive(Clone, Debug)]
pub struct Error(pub Diagnostic);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(diagnostic)
    }
}

macro_rules! from_message {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self(Diagnostic::new(cause.to_string()))
            }
        }
    )*};
}

from_message!(String, dpia::Error, mlir_bridge::Error, codegen::Error, devices::Error);
