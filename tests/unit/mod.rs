//! Tests that need the crate's internals. `lib.rs` includes them, so `cargo test --lib` runs them.

mod edit_properties;
mod fast_paths;
mod invariants;
mod lint_fix;
#[cfg(feature = "cli")]
mod locked_file;
#[cfg(feature = "cli")]
mod matrix_preferences;
mod proofs;
mod properties;
#[cfg(feature = "cli")]
mod reader_properties;
#[cfg(feature = "cli")]
mod secrets;
mod token_proofs;
mod verdicts;
