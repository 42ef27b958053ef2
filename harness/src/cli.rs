//! The command line: arguments in, a record out.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use clap::{Args, Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use spincheck_kernels::backend::Backend;
use spincheck_reports::{Folder, Record, Remark};
use strum::VariantArray;

use crate::devices::Pool;
use crate::jobs::Streams;
use crate::plan::{Job, RngSpec, Suite};
use crate::runner::given_or_drawn;
use crate::{Error, Plan, Result, Settings, Status, catalogue, machine};

/// Times parallel simulations, and tests them for the bias that domain decomposition causes
#[derive(Parser)]
#[command(name = "spincheck", version)]
#[command(after_help = "Exit status: 0 success, 1 a finding, 2 bad input, 3 inconclusive, 4 could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the record as JSON, and nothing else, on standard output
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// Write record.json, CSV tables and report.html to this folder
    #[arg(long, global = true, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// The chance that the whole command calls any sound case biased
    #[arg(long, global = true, default_value_t = Settings::default().alpha, allow_negative_numbers = true)]
    alpha: f64,
    /// Exit with 4 if no real GPU is reached, or if a job would run on a software adapter
    #[arg(long, global = true)]
    require_hardware: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Time and check a suite or a plan on every device, and write a report
    Run(Run),
    #[command(flatten)]
    Job(Box<Job>),
    /// Measure the false-alarm rate, coverage and power of the checks
    Calibrate {
        /// Check jobs in TOML, in place of the built-in ones
        #[arg(value_name = "PLAN.toml")]
        plan: Option<PathBuf>,
        /// The seeds to try each job under
        #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
        repeats: u32,
        /// The seed that those derive from [default: drawn]
        #[arg(long)]
        seed: Option<u64>,
    },
    /// List the models, with their keys, schemes and checks
    List,
    /// List the devices of each backend, and why a backend is absent
    Devices,
}

#[derive(Args)]
struct Run {
    /// A plan in TOML, in place of a suite
    #[arg(value_name = "PLAN.toml", conflicts_with = "suite")]
    plan: Option<PathBuf>,
    /// A built-in plan
    #[arg(long, default_value = "quick")]
    suite: Suite,
    /// Keep to the jobs of this model (repeatable)
    #[arg(long = "model", value_name = "MODEL")]
    models: Vec<String>,
    /// Keep to this backend, which must be present (repeatable)
    #[arg(long = "backend", value_name = "BACKEND", value_parser = crate::plan::named::<Backend>())]
    backends: Vec<Backend>,
    /// The effect that every check puts up with, such as 0.1%
    #[arg(long, value_parser = crate::plan::tolerance, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// The seed of the jobs that name none [default: drawn, and recorded]
    #[arg(long)]
    seed: Option<u64>,
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let status = Cli::parse().execute().unwrap_or_else(|error| {
        tell(format_args!("error: {error}"));
        Status::from(&error)
    });
    ExitCode::from(status as u8)
}

impl Cli {
    fn execute(self) -> Result<Status> {
        let settings = Settings { alpha: self.alpha, require_hardware: self.require_hardware, ..Settings::default() };
        let (prepared, out) = match &self.command {
            Command::List => {
                return self.deliver_listing(Record {
                    models: catalogue::models(),
                    generators: catalogue::generators(),
                    ..machine::record(&[])
                });
            }
            Command::Devices => {
                return self.deliver_listing(Pool::probe(Backend::VARIANTS, &[], self.require_hardware)?.record());
            }
            Command::Job(job) => match &**job {
                Job::Rng(spec) if spec.stdin || spec.emit => return self.pipe(spec, &settings),
                job => (crate::prepare(&Plan { jobs: vec![job.clone()] }, &settings)?, self.out.clone()),
            },
            Command::Calibrate { plan, seed, .. } => {
                let plan = plan.as_deref().map_or_else(|| Suite::Calibration.plan(), Plan::read)?;
                if !plan.jobs.iter().all(|job| matches!(job, Job::Check(_))) {
                    return Err(Error::Input("calibrate takes only [[check]] jobs".into()));
                }
                (crate::prepare(&plan, &Settings { seed: *seed, ..settings })?, self.out.clone())
            }
            Command::Run(run) => {
                let plan = run
                    .plan
                    .as_deref()
                    .map_or_else(|| run.suite.plan(), Plan::read)?
                    .only(&run.models)?
                    .tolerating(run.tolerance);
                let settings =
                    Settings { seed: run.seed, backends: run.backends.clone(), time_everywhere: true, ..settings };
                (crate::prepare(&plan, &settings)?, Some(self.out.clone().unwrap_or_else(fresh_folder)))
            }
        };
        let folder = open(out)?;
        let spinner = ProgressBar::new_spinner();
        spinner.set_style(ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template"));
        spinner.enable_steady_tick(Duration::from_millis(250));
        let progress = |progress| spinner.set_message(progress);
        let record = match self.command {
            Command::Calibrate { repeats, .. } => prepared.calibrate(repeats, progress),
            _ => prepared.run(progress),
        };
        spinner.finish_and_clear();
        self.deliver(&record, folder)
    }

    /// Tests the words of standard input, or writes a generator's to standard output.
    fn pipe(&self, spec: &RngSpec, settings: &Settings) -> Result<Status> {
        let (job, output) = (Streams::new(spec, given_or_drawn(None)?)?, std::io::stdout());
        if if spec.emit { output.is_terminal() } else { std::io::stdin().is_terminal() } {
            return Err(Error::Input("raw words do not suit a terminal; use a pipe or a file".into()));
        } else if spec.emit && (self.json || self.out.is_some()) {
            return Err(Error::Input("--emit makes no record; leave out --json and --out".into()));
        } else if spec.emit {
            return job.source()?.emit(output.lock()).map(|()| Status::Success);
        }
        settings.check()?;
        let (folder, mut record) = (open(self.out.clone())?, Record { alpha: self.alpha, ..machine::record(&[]) });
        job.run(self.alpha, &mut record)?;
        self.deliver(&record, folder)
    }

    fn deliver_listing(&self, record: Record) -> Result<Status> {
        self.deliver(&Record { alpha: self.alpha, ..record }, open(self.out.clone())?)
    }

    /// Saves and prints the record. If one of the two fails, the other still has it.
    fn deliver(&self, record: &Record, folder: Option<Folder>) -> Result<Status> {
        let only_failed = !record.failures.is_empty() && !record.has_results();
        let saved = folder.filter(|_| !only_failed).map(|folder| folder.save(record)).transpose();
        let text = if self.json { record.json() } else { spincheck_reports::text(record) };
        let printed = std::io::stdout().write_all(text.as_bytes());
        for (label, remarks) in [("warning", &record.warnings), ("error", &record.failures)] {
            remarks.iter().for_each(|Remark { subject, reason }| tell(format_args!("{label}: {subject}: {reason}")));
        }
        if let Some(report) = saved.map_err(|error| Error::Device(error.to_string()))? {
            let line = format!("Report: {}", report.display());
            if self.json { tell(line) } else { drop(writeln!(std::io::stdout(), "{line}")) }
        }
        match printed {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                Err(Error::Device(format!("cannot write to standard output: {error}")))
            }
            _ => Ok(Status::of(record)),
        }
    }
}

/// Writes a line to standard error. If that is closed, the exit status still has to come out right.
fn tell(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

fn open(out: Option<PathBuf>) -> Result<Option<Folder>> {
    out.map(|path| Folder::prepare(&path).map_err(|error| Error::Input(error.to_string()))).transpose()
}

/// Where `run` writes, unless told.
fn fresh_folder() -> PathBuf {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "");
    PathBuf::from("spincheck-results").join(format!("{now}-{}", std::process::id()))
}
