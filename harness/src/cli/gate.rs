//! The options of `gate`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, ValueEnum};
use regex::Regex;
use spincheck_reports::{Outcome, Record, Remark};

use super::Progress;
use crate::gate::{Commands, Records, Terms, gate_commands, gate_records};
use crate::plan::values;
use crate::runner::given_or_drawn;
use crate::{Error, Result, machine};

#[derive(Clone, Copy, ValueEnum)]
enum Open {
    Pass,
    Fail,
}

#[derive(Args)]
#[command(group(ArgGroup::new("sides").required(true).args(["old_records", "base"])))]
#[command(group(ArgGroup::new("live").multiple(true).conflicts_with("old_records")))]
pub struct Gate {
    /// The stored base: records, or the output of criterion or Google Benchmark, in a file or a folder
    #[arg(value_name = "BASE", requires = "new_records")]
    old_records: Option<PathBuf>,
    /// The same, of what is new
    #[arg(value_name = "NEW")]
    new_records: Option<PathBuf>,
    /// The slowdown to put up with
    #[arg(long, default_value = "5%", value_parser = values::share, allow_hyphen_values = true)]
    threshold: f64,
    /// What a comparison counts as if the noise leaves it open [default: exit status 3]
    #[arg(long, value_name = "pass|fail")]
    inconclusive: Option<Open>,
    /// Admit an intended change: speed, vanished, verdict, hash, part of a case's name, or all [default: all] (repeatable)
    #[arg(long, value_name = "WHAT", num_args = 0..=1, default_missing_value = "all", value_parser = NonEmptyStringValueParser::new(), action = clap::ArgAction::Append)]
    accept: Vec<String>,

    /// The standard deviation of a time between processes, unless the records show more [default: 2%]
    #[arg(long, value_parser = values::share, conflicts_with = "base", help_heading = "Stored results")]
    noise: Option<f64>,
    /// Compare records from different hardware
    #[arg(long, conflicts_with = "base", help_heading = "Stored results")]
    any_hardware: bool,

    /// The command that sets the standard
    #[arg(long, value_name = "COMMAND", requires = "new", group = "live", help_heading = "Commands")]
    base: Option<String>,
    /// The command that must keep to it
    #[arg(long, value_name = "COMMAND", group = "live", help_heading = "Commands")]
    new: Option<String>,
    /// What the results call the case [default: the new command]
    #[arg(long, group = "live", allow_hyphen_values = true, help_heading = "Commands")]
    name: Option<String>,
    /// A command to run once before both
    #[arg(long, value_name = "COMMAND", group = "live", help_heading = "Commands")]
    setup: Option<String>,
    /// How long any one command may take
    #[arg(long, default_value = "30m", value_parser = values::timeout, group = "live", help_heading = "Commands")]
    timeout: Duration,
    /// How long to run the two for, at most
    #[arg(long, default_value = "60s", value_parser = values::budget, group = "live", help_heading = "Commands")]
    budget: Duration,
    /// Take the figure that this finds in the output, such as 'time: (\S+)'
    #[arg(long, value_name = "REGEX", group = "live", allow_hyphen_values = true, help_heading = "Commands")]
    metric: Option<String>,
    /// That figure is a speed, and no time
    #[arg(long, requires = "metric", group = "live", help_heading = "Commands")]
    higher_is_better: bool,
    /// The seed of the order within each pair [default: drawn]
    #[arg(long, group = "live", help_heading = "Commands")]
    seed: Option<u64>,
}

impl Gate {
    pub fn execute(&self, alpha: f64, progress: &Progress) -> Result<Record> {
        let inconclusive = match self.inconclusive {
            Some(Open::Pass) => Outcome::Pass,
            Some(Open::Fail) => Outcome::Regression,
            None => Outcome::Inconclusive,
        };
        let terms = Terms { threshold: self.threshold, alpha, inconclusive, accepted: self.accept.clone() };
        if let (Some(base), Some(new)) = (&self.old_records, &self.new_records) {
            let usual = Records::new(base, new);
            return gate_records(
                &Records { noise: self.noise.unwrap_or(usual.noise), any_hardware: self.any_hardware, ..usual },
                &terms,
            );
        }
        let lines = [&self.base, &self.new].map(|line| line.clone().unwrap_or_default());
        if lines.iter().any(|line| line.trim().is_empty()) {
            return Err(Error::Input("--base and --new each take a command, and one is empty".into()));
        }
        // In a pattern, ^ and $ stand for the ends of a line.
        let pattern = |pattern: &String| Regex::new(pattern).and_then(|_| Regex::new(&format!("(?mR){pattern}")));
        let metric = self
            .metric
            .as_ref()
            .map(pattern)
            .transpose()
            .map_err(|error| Error::Input(format!("--metric: {error}")))?;
        let name = self.name.clone().unwrap_or_else(|| lines[1].clone());
        let Self { timeout, budget, higher_is_better, .. } = *self;
        let commands = Commands {
            name: name.clone(),
            lines,
            setup: self.setup.clone(),
            timeout,
            budget,
            metric,
            higher_is_better,
            seed: given_or_drawn(self.seed)?,
        };
        // CI is to have its summary of a command that failed, too.
        gate_commands(&commands, &terms, |message| progress.show(message)).or_else(|error| match error {
            Error::Device(why) => Ok(Record { alpha, failures: vec![Remark::new(name, why)], ..machine::record(&[]) }),
            Error::Input(_) => Err(error),
        })
    }
}
