//! `KEY=VALUE` settings, parsed against a list of keys.

use std::fmt;
use std::sync::Arc;

use spincheck_kernels::{Error, Result};

use crate::{Bond, BondFile, unknown};

/// The most values in a list.
const MAX_LIST: usize = 16;
const MAX_RUNGS: usize = 1024;

/// A setting that a model or a scheme takes.
#[derive(Clone, Copy)]
pub struct Key {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub summary: &'static str,
    /// What it may be.
    pub domain: Domain,
}

/// The values of a key.
#[derive(Clone, Copy)]
pub enum Domain {
    /// A number in a closed range.
    #[allow(missing_docs)]
    Real { default: f64, min: f64, max: f64 },
    /// A whole number from 1 up, with its default.
    Whole(u32),
    /// A whole number from 0, which is the default, up to this.
    Count(u32),
    /// Up to 16 times, separated by commas, with the one that is the default.
    Times(u32),
    /// No temperatures, or several that ascend: a list, or `FIRST..LAST/COUNT` in even steps.
    Ladder,
    /// One of some words. The first is the default.
    Choice(&'static [&'static str]),
    /// The same, or else the name of a file of bonds. That also sets `samples`, unless it is given.
    Bonds(&'static [&'static str]),
}

/// The value of a key.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// Of a [`Domain::Real`].
    Real(f64),
    /// Of a [`Domain::Whole`], or of [`Domain::Times`].
    Wholes(Vec<u32>),
    /// Of a [`Domain::Ladder`].
    Reals(Vec<f64>),
    /// Of a [`Domain::Choice`].
    Choice(&'static str),
    /// Of a [`Domain::Bonds`], if it is a file.
    Bonds(Arc<BondFile>),
}

impl Key {
    /// The value when none is set.
    pub fn default_value(&self) -> Value {
        match self.domain {
            Domain::Real { default, .. } => Value::Real(default),
            Domain::Whole(default) | Domain::Times(default) => Value::Wholes(vec![default]),
            Domain::Ladder => Value::Reals(Vec::new()),
            Domain::Count(_) => Value::Wholes(vec![0]),
            Domain::Choice(choices) | Domain::Bonds(choices) => Value::Choice(choices[0]),
        }
    }

    fn parse(&self, text: &str, read: ReadBonds) -> Result<Value> {
        let Self { name, summary, domain } = self;
        let wholes = || text.split(',').map(|item| item.trim().parse().ok()).collect::<Option<Vec<u32>>>();
        let value = match *domain {
            // Adding zero turns −0 into 0.
            Domain::Real { min, max, .. } => {
                text.parse().ok().filter(|x| (min..=max).contains(x)).map(|x: f64| Value::Real(x + 0.0))
            }
            Domain::Whole(_) => wholes().filter(|list| list.len() == 1 && list[0] > 0).map(Value::Wholes),
            Domain::Times(_) => {
                wholes().filter(|list| list.len() <= MAX_LIST && list.is_sorted_by(|a, b| a < b)).map(Value::Wholes)
            }
            Domain::Ladder => ladder(text).map(Value::Reals),
            Domain::Count(most) => wholes().filter(|list| list.len() == 1 && list[0] <= most).map(Value::Wholes),
            Domain::Bonds(choices) if !choices.contains(&text) => {
                let refused = |why| Error::Input(format!("{name}={text}: {why}. It must be {domain}"));
                return Ok(Value::Bonds(BondFile::new(text, read(text).map_err(refused)?).into()));
            }
            Domain::Choice(choices) | Domain::Bonds(choices) => {
                let choice = choices.iter().find(|&&choice| choice == text);
                return choice
                    .map(|choice| Value::Choice(choice))
                    .ok_or_else(|| unknown(name, text, choices.iter().copied()));
            }
        };
        let default = if let Domain::Ladder = domain { "1.0..2.0/40".into() } else { self.default_value().to_string() };
        value.ok_or_else(|| {
            Error::Input(format!(
                "{name}={text} is not allowed; the {summary} must be {domain}, such as {name}={default}"
            ))
        })
    }
}

fn ladder(text: &str) -> Option<Vec<f64>> {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let rungs = match text.split_once("..") {
        Some((first, rest)) => {
            let (last, count) = rest.split_once('/')?;
            let (first, last, count) =
                (number(first)?, number(last)?, count.trim().parse::<usize>().ok()?.min(MAX_RUNGS + 1));
            // Twelve digits keep a rung such as 1.1 what it seems.
            (0..count)
                .map(|rung| number(&format!("{:.11e}", first + (last - first) * rung as f64 / (count as f64 - 1.0))))
                .collect::<Option<Vec<_>>>()?
        }
        None if text == "none" => return Some(Vec::new()),
        None => text.split(',').map(number).collect::<Option<_>>()?,
    };
    let is_ladder = (2..=MAX_RUNGS).contains(&rungs.len()) && rungs.is_sorted_by(|a, b| a < b);
    (is_ladder && rungs.iter().all(|rung| (1e-3..=1e9).contains(rung))).then_some(rungs)
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real { min, max, .. } => write!(f, "a number from {min} to {max}"),
            Self::Whole(_) => f.write_str("a whole number from 1 up"),
            Self::Times(_) => write!(f, "a whole number of steps, or up to {MAX_LIST} in ascending order"),
            Self::Ladder => {
                write!(f, "2 to {MAX_RUNGS} ascending temperatures from 0.001 up, as a list or FIRST..LAST/COUNT")
            }
            Self::Count(most) => write!(f, "a whole number from 0 to {most}"),
            Self::Choice(choices) => f.write_str(&choices.join(" or ")),
            Self::Bonds(choices) => {
                write!(f, "{}, or a file with a line `[sample] site site J` for each bond", choices.join(" or "))
            }
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(number) => number.fmt(f),
            Self::Wholes(list) => list.iter().map(u32::to_string).collect::<Vec<_>>().join(",").fmt(f),
            Self::Reals(list) if list.is_empty() => f.write_str("none"),
            Self::Reals(list) => list.iter().map(f64::to_string).collect::<Vec<_>>().join(",").fmt(f),
            Self::Choice(word) => word.fmt(f),
            Self::Bonds(file) => file.name.fmt(f),
        }
    }
}

/// Gives the bonds of the file of some name.
pub type ReadBonds<'a> = &'a dyn Fn(&str) -> std::io::Result<Vec<Bond>>;

/// A key with its value.
pub type Setting = (&'static str, Value);

/// A value for every key of a list, in its order.
#[derive(Debug, Clone, PartialEq)]
pub struct Params(Vec<Setting>);

impl Params {
    /// Parses settings such as `T=2.1`. Keys that are not set take their defaults.
    pub fn parse<'a>(keys: &[Key], settings: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Self::parse_with(keys, settings, &|_| Err(std::io::Error::other("no files are read here")))
    }

    /// The same for settings that may name files.
    pub fn parse_with<'a>(keys: &[Key], settings: impl IntoIterator<Item = &'a str>, read: ReadBonds) -> Result<Self> {
        let mut values = vec![None; keys.len()];
        for setting in settings {
            let malformed = || Error::Input(format!("`{setting}` has no value; write KEY=VALUE"));
            let (name, text) = setting.split_once('=').ok_or_else(malformed)?;
            let (name, text) = (name.trim(), text.trim());
            let index = keys.iter().position(|key| key.name == name);
            let index = index.ok_or_else(|| unknown("key", name, keys.iter().map(|key| key.name)))?;
            if values[index].replace(keys[index].parse(text, read)?).is_some() {
                return Err(Error::Input(format!("{name} is set twice; keep one")));
            }
        }
        let samples = values.iter().find_map(|value| match value {
            Some(Value::Bonds(file)) => Some(Value::Wholes(vec![file.samples])),
            _ => None,
        });
        let unset = |key: &Key| samples.clone().filter(|_| key.name == "samples").unwrap_or(key.default_value());
        Ok(Self(keys.iter().zip(values).map(|(key, value)| (key.name, value.unwrap_or_else(|| unset(key)))).collect()))
    }

    /// Each key with its value.
    pub fn iter(&self) -> impl Iterator<Item = Setting> {
        self.0.iter().cloned()
    }

    /// The same, with other values for some keys.
    pub fn with(&self, settings: &[Setting]) -> Self {
        let new = |own: Setting| settings.iter().find(|(key, _)| *key == own.0).cloned().unwrap_or(own);
        Self(self.iter().map(new).collect())
    }

    pub(crate) fn get(&self, key: &str) -> Option<Value> {
        self.iter().find_map(|(name, value)| (name == key).then_some(value))
    }

    /// The value of a key that was declared [`Domain::Real`].
    pub fn real(&self, key: &str) -> f64 {
        match self.get(key) {
            Some(Value::Real(number)) => number,
            _ => unreachable!("{key} is not declared as a number"),
        }
    }

    /// The values of a key that was declared [`Domain::Whole`] or [`Domain::Times`].
    pub fn wholes(&self, key: &str) -> Vec<u32> {
        match self.get(key) {
            Some(Value::Wholes(list)) => list,
            _ => unreachable!("{key} is not declared as whole"),
        }
    }

    /// The first of those, or else a value for models without that key.
    pub(crate) fn whole_or(&self, key: &str, otherwise: u32) -> u32 {
        if let Some(Value::Wholes(list)) = self.get(key) { list[0] } else { otherwise }
    }

    /// The values of a key that was declared [`Domain::Ladder`].
    pub fn reals(&self, key: &str) -> Vec<f64> {
        match self.get(key) {
            Some(Value::Reals(list)) => list,
            _ => unreachable!("{key} is not declared as a ladder"),
        }
    }

    /// Whether a key has this choice.
    pub fn is(&self, key: &str, choice: &'static str) -> bool {
        self.get(key) == Some(Value::Choice(choice))
    }
}
