//! Plans in TOML. A table `[[bench]]`, `[[check]]`, `[[sim]]` or `[[rng]]` holds the options of that command, and is
//! read by the command line's own parser, so the two cannot drift apart. A list of values is an axis of a matrix.

use std::collections::HashSet;
use std::path::Path;

use clap::{CommandFactory, Parser};
use spincheck_kernels::rng::Seed;
use spincheck_models::{models, unknown};
use spincheck_reports::{Remark, read_text};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Job, Plan, Planned, values};
use crate::jobs::Task;
use crate::stored::in_file;
use crate::{Error, Result};

const MAX_BYTES: u64 = 16 << 20;
const MAX_JOBS: usize = 10_000;
/// The options whose one value is a list.
const LISTS: [&str; 2] = ["at", "check"];
const SHAPE: &str = "a plan is a list of [[bench]], [[check]], [[sim]] and [[rng]] tables";

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, disable_help_subcommand = true)]
struct Line {
    #[command(subcommand)]
    job: Job,
    #[arg(long, global = true, value_parser = values::timeout)]
    timeout: Option<std::time::Duration>,
}

/// A key of a table, where it stands in the text, and the argument for each of its values. A flag that is off has none.
struct Axis<'a> {
    key: &'a str,
    start: usize,
    arguments: Vec<Option<String>>,
}

/// An error, and where in the text it lies.
type Fault = (usize, Error);

impl Plan {
    /// The text of a plan's file.
    pub(crate) fn text(path: &Path) -> Result<String> {
        read_text(path, MAX_BYTES).map_err(|error| in_file(path, error))
    }

    /// Reads a plan from a file.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&Self::text(path)?).map_err(|error| in_file(path, error))
    }

    /// Parses a plan, and makes sure that each job is valid. Jobs keep the order of the text.
    pub fn parse(text: &str) -> Result<Self> {
        let kinds = DeTable::parse(text).map_err(|error| Error::Input(error.to_string()))?;
        let mut plan = Self::default();
        plan.add_all(kinds.get_ref()).map_err(|(start, error)| {
            Error::Input(format!("line {}: {error}", 1 + text[..start].matches('\n').count()))
        })?;
        Ok(plan)
    }

    fn add_all(&mut self, kinds: &DeTable) -> Result<(), Fault> {
        let (mut line, mut tables) = (Line::command(), Vec::new());
        line.build();
        for (kind, list) in kinds {
            let (start, known) = (kind.span().start, line.get_subcommands().map(clap::Command::get_name));
            let misshapen = || (start, Error::Input(SHAPE.into()));
            let list = list.get_ref().as_array().ok_or_else(misshapen)?;
            let command = line
                .find_subcommand(&**kind.get_ref())
                .ok_or_else(|| (start, unknown("kind of job", kind.get_ref(), known)))?;
            for table in list.iter() {
                tables.push((table.span().start, command, table.get_ref().as_table().ok_or_else(misshapen)?));
            }
        }
        tables.sort_by_key(|table| table.0);
        tables
            .into_iter()
            .try_for_each(|(start, command, table)| self.add_matrix(start, command.get_name(), &axes(command, table)?))
    }

    /// A cell that cannot run is left out. A value that no cell can run with is an error.
    fn add_matrix(&mut self, start: usize, kind: &str, axes: &[Axis]) -> Result<(), Fault> {
        let count = axes.iter().fold(1usize, |count, axis| count.saturating_mul(axis.arguments.len()));
        if count > MAX_JOBS - self.jobs.len() - self.holes.len() {
            return Err((start, Error::Input(format!("a plan may have {MAX_JOBS} jobs"))));
        }
        let (mut served, mut refused) = (HashSet::new(), Vec::new());
        for mut rest in 0..count {
            let mut cell = vec![None; axes.len()];
            for (argument, axis) in cell.iter_mut().zip(axes).rev() {
                (*argument, rest) =
                    (axis.arguments[rest % axis.arguments.len()].as_deref(), rest / axis.arguments.len());
            }
            let cell: Vec<_> = [kind].into_iter().chain(cell.into_iter().flatten()).collect();
            match job(&cell) {
                Ok(planned) => {
                    self.jobs.push(planned);
                    served.extend(cell);
                }
                Err(error) => refused.push((cell, error)),
            }
        }
        for (cell, error) in refused {
            let idle = |argument: &str| cell.contains(&argument) && !served.contains(argument);
            let mut suspects: Vec<_> =
                axes.iter().filter(|axis| axis.arguments.iter().flatten().any(|argument| idle(argument))).collect();
            if idle(kind) || !suspects.is_empty() {
                suspects.retain(|axis| !served.is_empty() || names(&error, axis));
                return Err((suspects.first().map_or(start, |axis| axis.start), error));
            }
            self.holes.push(Remark::new(cell.join(" "), error));
        }
        Ok(())
    }
}

/// Whether a message is plainly about a key.
fn names(error: &Error, Axis { key, arguments, .. }: &Axis) -> bool {
    let values = arguments.iter().flatten().filter_map(|argument| argument.rsplit('=').next());
    let mut signs = [format!(" `{key}`;"), format!(" `{key}` ("), format!("for '--{key} ")]
        .into_iter()
        .chain(values.flat_map(|value| [format!("`{value}`"), format!("{key}={value} ")]));
    signs.any(|sign| error.to_string().contains(&sign))
}

/// The error for a key that is no option.
fn stray<'a>(key: &str, options: impl Iterator<Item = &'a str>) -> Error {
    if models().iter().flat_map(|model| model.about().keys).any(|known| known.name == key) {
        return Error::Input(format!("`{key}` is a model's parameter; write set = {{ {key} = ... }}"));
    }
    unknown("key", key, options)
}

/// In the order of the text.
fn axes<'a>(command: &clap::Command, table: &'a DeTable) -> Result<Vec<Axis<'a>>, Fault> {
    let mut axes = Vec::new();
    for (key, value) in table {
        let (name, start) = (&**key.get_ref(), key.span().start);
        let known = command.get_arguments().filter_map(clap::Arg::get_long);
        let option = command.get_arguments().find(|option| option.get_long() == Some(name));
        let is_flag = !option.ok_or_else(|| (start, stray(name, known)))?.get_action().takes_values();
        let settings: Vec<_> = match value.get_ref() {
            DeValue::Table(settings) if name == "set" => {
                settings.iter().map(|(key, value)| (key, value, format!("--set={}=", key.get_ref()))).collect()
            }
            DeValue::Array(_) if name == "set" => {
                return Err((start, Error::Input("write set = { KEY = VALUE, ... }".into())));
            }
            _ => vec![(key, value, format!("--{name}="))],
        };
        for (key, value, prefix) in settings {
            let argument = |value: &Spanned<DeValue>| match value.get_ref() {
                &DeValue::Boolean(is_on) if is_flag => is_on.then(|| format!("--{name}")),
                value => Some(format!("{prefix}{}", word(value))),
            };
            let arguments: Vec<_> = match value.get_ref() {
                DeValue::Array(values) if !LISTS.contains(&name) => values.iter().map(argument).collect(),
                _ => vec![argument(value)],
            };
            if arguments.is_empty() {
                return Err((key.span().start, Error::Input(format!("the list of `{}` is empty", key.get_ref()))));
            }
            axes.push(Axis { key: key.get_ref(), start: key.span().start, arguments });
        }
    }
    axes.sort_by_key(|axis| axis.start);
    Ok(axes)
}

fn job(arguments: &[&str]) -> Result<Planned> {
    let Line { job, timeout } = Line::try_parse_from(arguments).map_err(|error| {
        let message = error.to_string();
        let paragraphs = message
            .split("\n\n")
            .map(str::trim)
            .enumerate()
            .filter(|(number, text)| *number == 0 || text.starts_with("tip: a similar"));
        Error::Input(paragraphs.map(|(_, text)| text.trim_start_matches("error: ")).collect::<Vec<_>>().join("; "))
    })?;
    Task::new(&job, Seed(0))?;
    Ok(Planned { job, timeout })
}

fn word(value: &DeValue) -> String {
    match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(whole) => {
            i128::from_str_radix(whole.as_str(), whole.radix()).map_or(whole.to_string(), |whole| whole.to_string())
        }
        DeValue::Float(number) => number.to_string(),
        DeValue::Boolean(truth) => truth.to_string(),
        DeValue::Datetime(date) => date.to_string(),
        DeValue::Array(items) => items.iter().map(|item| word(item.get_ref())).collect::<Vec<_>>().join(","),
        DeValue::Table(_) => "{...}".into(),
    }
}
