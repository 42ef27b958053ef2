//! Running the built binary.

use std::process::Command;

use spincheck::reports::Record;

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The binary, with arguments that are separated by spaces.
pub fn command(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spincheck"));
    command.args(line.split_whitespace());
    command
}

pub fn finish(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr }
}

/// The record of a seeded command, which must end with `status`.
pub fn record(line: &str, status: i32) -> Record {
    let outcome = finish(&mut command(&format!("{line} --seed 1 --json")));
    assert_eq!(outcome.status, status, "{line}\n{}\n{}", outcome.stdout, outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}
