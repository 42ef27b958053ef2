//! Tests of the built binary, and of whatever needs a device or a file from outside. Every device present is used.

mod bad_input;
mod binary;
mod browser;
mod checks;
mod commands;
mod comparison;
mod dumps;
mod equipment;
mod gas;
mod gas_checks;
mod gate;
mod generators;
mod grid;
mod growth;
mod hashes;
mod kinetics;
mod lattice;
mod oracle;
mod philox;
mod physics;
mod plans;
mod recorder;
mod stored;
mod streams;
mod translation;
mod words;
