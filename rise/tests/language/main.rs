//! Tests of the front end: parsing, inference, elaboration, imports and printing.

mod cases;
mod files;
mod limits;
mod printing;
mod rules;
mod support;
