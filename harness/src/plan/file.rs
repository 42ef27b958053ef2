//! Plans in TOML. A table `[[bench]]`, `[[check]]`, `[[sim]]` or `[[rng]]` holds the options of that command, and is read by
//! the command line's own parser, so the two cannot drift apart.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use clap::{CommandFactory, Parser};
use spincheck_kernels::rng::Seed;
use spincheck_models::unknown;
use toml::{Spanned, Table, Value};

use super::{Job, Plan};
use crate::jobs::Task;
use crate::{Error, Result};

const MAX_BYTES: u64 = 16 << 20;

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Line {
    #[command(subcommand)]
    job: Job,
}

impl Plan {
    /// Reads a plan from a file.
    pub fn read(path: &Path) -> Result<Self> {
        let in_file = |cause: &dyn std::fmt::Display| Error::Input(format!("{}: {cause}", path.display()));
        let mut text = String::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text));
        if read.map_err(|error| in_file(&error))? as u64 > MAX_BYTES {
            return Err(in_file(&"a plan may be at most 16 MiB long"));
        }
        Self::parse(&text).map_err(|error| in_file(&error))
    }

    /// Parses a plan, and makes sure that each job is valid. Jobs keep the order of the text.
    pub fn parse(text: &str) -> Result<Self> {
        let kinds: BTreeMap<String, Vec<Spanned<Table>>> = toml::from_str(text).map_err(|error| {
            Error::Input(format!("{error}A plan is a list of [[bench]], [[check]], [[sim]] and [[rng]] tables."))
        })?;
        let mut tables: Vec<_> =
            kinds.iter().flat_map(|(kind, tables)| tables.iter().map(move |table| (kind, table))).collect();
        tables.sort_by_key(|(_, table)| table.span().start);
        let parse = |(kind, table): (&String, &Spanned<Table>)| {
            job(kind, table.get_ref()).map_err(|error| {
                let line = 1 + text[..table.span().start].matches('\n').count();
                Error::Input(format!("the job at line {line}: {error}"))
            })
        };
        Ok(Self { jobs: tables.into_iter().map(parse).collect::<Result<_>>()? })
    }
}

fn job(kind: &str, table: &Table) -> Result<Job> {
    let line = Line::command();
    let kinds = line.get_subcommands().map(clap::Command::get_name);
    let command = line.find_subcommand(kind).ok_or_else(|| unknown("kind of job", kind, kinds))?;
    let keys: Vec<_> = command.get_arguments().filter_map(clap::Arg::get_long).collect();
    let mut words = vec![kind.to_string()];
    for (key, value) in table {
        match value {
            _ if !keys.contains(&key.as_str()) => return Err(unknown("key", key, keys)),
            Value::Boolean(false) if ["portable", "fail-fast"].contains(&key.as_str()) => {}
            Value::Boolean(true) => words.push(format!("--{key}")),
            Value::Table(settings) => {
                words.extend(settings.iter().map(|(name, value)| format!("--{key}={name}={}", word(value))))
            }
            _ => words.push(format!("--{key}={}", word(value))),
        }
    }
    let Line { job } = Line::try_parse_from(words).map_err(|error| {
        let message = error.to_string();
        Error::Input(message.split("\n\n").next().unwrap_or_default().trim().trim_start_matches("error: ").into())
    })?;
    Task::new(&job, Seed(0))?;
    Ok(job)
}

fn word(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(word).collect::<Vec<_>>().join(","),
        _ => value.to_string(),
    }
}
