//! The command line: arguments in, a record out.

mod gate;
mod run;
mod worker;

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use clap::{Args, Parser, Subcommand};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use spincheck_kernels::backend::Backend;
use spincheck_reports::{Folder, Record, Remark};
use strum::VariantArray;

use crate::audit::{AuditSpec, audit};
use crate::comparison::{self, Contest, Stated};
use crate::devices::Pool;
use crate::jobs::Streams;
use crate::plan::{Job, RngSpec, Suite, values};
use crate::runner::given_or_drawn;
use crate::{Error, Plan, Result, Settings, Status, catalogue, machine};

/// Times parallel simulations, and tests them for the bias that domain decomposition causes
#[derive(Parser)]
#[command(name = "spincheck", version)]
#[command(after_help = "Exit status: 0 success, 1 a finding, 2 bad input, 3 inconclusive, 4 could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// Print the record as JSON, and nothing else, on standard output
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// Write record.json, report.html, CSV tables and the files for CI to this folder
    #[arg(long, global = true, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
    /// The chance that the whole command calls any sound case biased, or slower
    #[arg(long, global = true, default_value_t = Settings::default().alpha, allow_negative_numbers = true)]
    alpha: f64,
    /// Exit with 4 if no real GPU is reached, or if a job would run on a software adapter
    #[arg(long, global = true)]
    require_hardware: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Time and check a suite or a plan on every device, and write a report
    Run(run::Run),
    #[command(flatten)]
    Job(Box<Job>),
    /// Search another program's output for seams, or hold it against a serial run or a model
    Audit(Box<AuditSpec>),
    /// Decide whether something new is slower than its base, or worse
    Gate(Box<gate::Gate>),
    /// Set machines side by side, on the cases that all of them have
    Compare {
        /// A folder of records for each machine; ratios are to the first
        #[arg(value_name = "DIR", required = true)]
        paths: Vec<PathBuf>,
        /// The job whose time is given: so many steps of each case
        #[arg(long, default_value = "1e6", value_parser = values::count)]
        steps: u64,
        /// The power drawn: a figure for each machine in order, or MACHINE[:BACKEND]=FIGURE [default: by NVML]
        #[arg(long, value_delimiter = ',', value_parser = values::stated, allow_negative_numbers = true)]
        watts: Vec<Stated>,
        /// The price, in the same form
        #[arg(long = "price", value_delimiter = ',', value_parser = values::stated, allow_negative_numbers = true)]
        prices: Vec<Stated>,
        /// Add the published figures of other codes
        #[arg(long)]
        published: bool,
    },
    /// Draw one machine's records: the latest results, and the trend of each speed
    Report {
        /// Records, or folders with records in or below them
        #[arg(value_name = "DIR", required = true)]
        paths: Vec<PathBuf>,
        /// The least change of speed to mark
        #[arg(long, default_value = "5%", value_parser = values::share, allow_hyphen_values = true)]
        threshold: f64,
    },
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
        let (common, settings) = (&self.common, self.common.settings());
        settings.check()?;
        match self.command {
            Command::Run(run) => run.execute(common),
            Command::Job(job) => match *job {
                Job::Rng(spec) if spec.stdin || spec.emit => common.pipe(&spec),
                job => {
                    let prepared = crate::prepare(&job.into(), &settings)?;
                    prepared.steps().iter().try_for_each(|step| step.check_files())?;
                    common.work(|progress| Ok(prepared.run(|message| progress.show(message))))
                }
            },
            Command::Audit(spec) => common.work(|_| audit(&spec, &settings)),
            Command::Gate(gate) => {
                let (folder, record) = (open(common.out.clone())?, gate.execute(common.alpha, &Progress::new())?);
                common.deliver(&record, folder)
            }
            Command::Compare { paths, steps, watts, prices, published } => {
                common.draw(comparison::compare(&Contest { paths, steps, watts, prices, published })?)
            }
            Command::Report { paths, threshold } => common.draw(comparison::report(&paths, threshold, common.alpha)?),
            Command::Calibrate { plan, repeats, seed } => {
                let plan = plan.as_deref().map_or_else(|| Suite::Calibration.plan(), Plan::read)?;
                if !plan.jobs.iter().all(|planned| matches!(planned.job, Job::Check(_))) {
                    return Err(Error::Input("calibrate takes only [[check]] jobs".into()));
                }
                let prepared = crate::prepare(&plan, &Settings { seed, ..settings })?;
                common.work(|progress| Ok(prepared.calibrate(repeats, |message| progress.show(message))))
            }
            Command::List => common.work(|_| {
                Ok(Record { models: catalogue::models(), generators: catalogue::generators(), ..common.blank() })
            }),
            Command::Devices => {
                let pool = Pool::probe(Backend::VARIANTS, &[], common.require_hardware)?;
                common.work(|_| Ok(Record { alpha: common.alpha, ..pool.record() }))
            }
        }
    }
}

/// A line on a terminal, which is gone when this is.
struct Progress(ProgressBar);

impl Progress {
    fn new() -> Self {
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        spinner.set_style(ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}").expect("a valid template"));
        spinner.enable_steady_tick(Duration::from_millis(250));
        Self(spinner)
    }

    fn show(&self, message: String) {
        self.0.set_message(message);
    }

    /// A line that stays.
    fn note(&self, message: String) {
        self.0.println(message);
    }
}

impl Common {
    fn settings(&self) -> Settings {
        Settings { alpha: self.alpha, require_hardware: self.require_hardware, ..Settings::default() }
    }

    fn blank(&self) -> Record {
        Record { alpha: self.alpha, ..machine::record(&[]) }
    }

    /// Takes the folder, if one is named, before the work.
    fn work(&self, work: impl FnOnce(&Progress) -> Result<Record>) -> Result<Status> {
        let folder = open(self.out.clone())?;
        let record = work(&Progress::new())?;
        // A command that came to nothing leaves the folder free for another try.
        self.deliver(&record, folder.filter(|_| record.failures.is_empty() || record.has_results()))
    }

    /// Delivers what was only read. The findings in that are not this command's.
    fn draw(&self, record: Record) -> Result<Status> {
        let out = self.out.clone().or_else(|| (!self.json).then(fresh_folder));
        self.deliver(&record, open(out)?).map(|_| Status::Success)
    }

    /// Tests the words of standard input, or writes a generator's to standard output.
    fn pipe(&self, spec: &RngSpec) -> Result<Status> {
        let seed = given_or_drawn(None)?;
        let (job, output) = (Streams::new(spec, seed)?, std::io::stdout());
        if if spec.emit { output.is_terminal() } else { std::io::stdin().is_terminal() } {
            return Err(Error::Input("raw words do not suit a terminal; use a pipe or a file".into()));
        } else if spec.emit && (self.json || self.out.is_some()) {
            return Err(Error::Input("--emit makes no record; leave out --json and --out".into()));
        } else if spec.emit {
            if spec.seed.is_none() && std::io::stderr().is_terminal() {
                tell(format_args!("Seed {}.", seed.0));
            }
            return job.source()?.emit(output.lock()).map(|()| Status::Success);
        }
        let mut record = self.blank();
        self.work(|_| job.run(self.alpha, &mut record).map(|()| record))
    }

    /// Saves and prints the record. If one of the two fails, the other still has it.
    fn deliver(&self, record: &Record, folder: Option<Folder>) -> Result<Status> {
        let saved = folder.map(|folder| folder.save(record)).transpose();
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

/// Where a report goes, unless told.
fn fresh_folder() -> PathBuf {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string().replace(':', "");
    PathBuf::from("spincheck-results").join(format!("{now}-{}", std::process::id()))
}
