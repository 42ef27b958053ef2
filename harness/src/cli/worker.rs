//! The process that takes a plan's steps. It is this program again, with the same arguments.
//!
//! It is sent an order as a line of JSON, and then an empty line for each step, which it answers with a line of JSON.
//! Between steps it waits, so that saving disturbs no timing. It ends as soon as its input closes.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use spincheck_reports::Record;

use crate::runner::Step;
use crate::{Error, Prepared, Result, Status};

const ROLE: &str = "SPINCHECK_WORKER";

/// The text of a plan, the seed of the jobs that name none, and the number of the first step to take.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub plan: String,
    pub seed: u64,
    pub first: usize,
}

/// The subject of a step, and what it found.
type Answer = (String, Record);

fn broken(error: impl std::fmt::Display) -> Error {
    Error::Device(format!("the worker process failed: {error}"))
}

impl Order {
    /// If this process is a worker.
    pub fn received() -> Result<Option<Self>> {
        let Some(line) = std::env::var_os(ROLE).and_then(|_| io::stdin().lines().next()) else { return Ok(None) };
        serde_json::from_str(&line.map_err(broken)?).map(Some).map_err(broken)
    }

    pub fn carry_out(&self, prepared: &Prepared) -> Result<Status> {
        let (sender, calls) = mpsc::channel();
        std::thread::spawn(move || {
            io::stdin().lines().map_while(|line| line.ok()).for_each(|line| drop(sender.send(line)));
            std::process::exit(Status::CouldNotRun as i32)
        });
        for (_, step) in calls.iter().zip(prepared.steps().iter().skip(self.first)) {
            let answer = serde_json::to_string(&(&step.subject, step.run())).map_err(broken)?;
            writeln!(io::stdout(), "\n{answer}").map_err(broken)?;
        }
        Ok(Status::Success)
    }
}

/// That process, from the outside.
pub struct Worker {
    child: Child,
    answers: Receiver<serde_json::Result<Answer>>,
}

impl Worker {
    pub fn start(order: &Order) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe().map_err(broken)?);
        command.args(std::env::args_os().skip(1)).env(ROLE, "1").stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut child, (sender, answers)) = (command.spawn().map_err(broken)?, mpsc::channel());
        let lines = BufReader::new(child.stdout.take().expect("it is piped")).split(b'\n').map_while(|line| line.ok());
        // A driver may print lines of its own.
        let answers_only = lines.filter(|line| line.starts_with(b"[\""));
        std::thread::spawn(move || {
            answers_only.map(|line| serde_json::from_slice(&line)).try_for_each(|answer| sender.send(answer).ok())
        });
        let mut worker = Self { child, answers };
        worker.tell(&serde_json::to_string(order).map_err(broken)?);
        Ok(worker)
    }

    /// If it is not there to be told, its answer will be missed.
    fn tell(&mut self, line: &str) {
        self.child.stdin.iter_mut().for_each(|input| drop(writeln!(input, "{line}")));
    }

    /// Has it take its next step. If that fails, it is not fit for another.
    pub fn finish(mut self, step: &Step) -> Result<(Record, Self)> {
        self.tell("");
        let timeout = step.timeout.unwrap_or(Duration::MAX);
        match self.answers.recv_timeout(timeout) {
            Ok(Ok((subject, record))) if subject == step.subject => Ok((record, self)),
            Ok(Ok(_)) => Err(broken("it found other devices")),
            Ok(Err(error)) => Err(broken(error)),
            Err(RecvTimeoutError::Disconnected) => {
                Err(Error::Device(format!("it crashed, with {}", self.child.wait().map_err(broken)?)))
            }
            Err(RecvTimeoutError::Timeout) => Err(Error::Device(format!(
                "it hung, or needs more than its timeout of {}, and was stopped",
                humantime::format_duration(timeout)
            ))),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
