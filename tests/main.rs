//! Tests of the built binary, and of whatever needs a device or a file from outside. Every device present is used.

mod bad_input;
mod binary;
mod checks;
mod commands;
mod dumps;
mod equipment;
mod gas;
mod gas_checks;
mod generators;
mod grid;
mod growth;
mod hashes;
mod kinetics;
mod lattice;
mod oracle;
mod philox;
mod physics;
mod recorder;
mod streams;
mod translation;
mod words;
