//! `KEY=VALUE` settings, parsed against a list of keys.

use std::fmt;

use spincheck_kernels::{Error, Result};

use crate::unknown;

/// A setting that a model or a scheme takes.
pub struct Key {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub summary: &'static str,
    /// What it may be.
    pub domain: Domain,
}

/// The values of a key.
pub enum Domain {
    /// A number in a closed range.
    #[allow(missing_docs)]
    Real { default: f64, min: f64, max: f64 },
    /// One of some words. The first is the default.
    Choice(&'static [&'static str]),
}

/// The value of a key.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value {
    /// Of a [`Domain::Real`].
    Real(f64),
    /// Of a [`Domain::Choice`].
    Choice(&'static str),
}

impl Key {
    /// The value when none is set.
    pub fn default_value(&self) -> Value {
        match self.domain {
            Domain::Real { default, .. } => Value::Real(default),
            Domain::Choice(choices) => Value::Choice(choices[0]),
        }
    }

    fn parse(&self, text: &str) -> Result<Value> {
        let Self { name, summary, domain } = self;
        match *domain {
            Domain::Real { default, min, max } => match text.parse::<f64>() {
                // Adding zero turns −0 into 0.
                Ok(number) if (min..=max).contains(&number) => Ok(Value::Real(number + 0.0)),
                _ => Err(Error::Input(format!(
                    "{name}={text} is not allowed; the {summary} must be {domain}, such as {name}={default:?}"
                ))),
            },
            Domain::Choice(choices) => {
                let choice = choices.iter().find(|&&choice| choice == text);
                choice.map(|choice| Value::Choice(choice)).ok_or_else(|| unknown(name, text, choices.iter().copied()))
            }
        }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real { min, max, .. } => write!(f, "a number from {min} to {max}"),
            Self::Choice(choices) => f.write_str(&choices.join(" or ")),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(number) => number.fmt(f),
            Self::Choice(word) => word.fmt(f),
        }
    }
}

/// A value for every key of a list, in its order.
#[derive(Debug, Clone, PartialEq)]
pub struct Params(Vec<(&'static str, Value)>);

impl Params {
    /// Parses settings such as `T=2.1`. Keys that are not set take their defaults.
    pub fn parse<'a>(keys: &[Key], settings: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut values = vec![None; keys.len()];
        for setting in settings {
            let malformed = || Error::Input(format!("`{setting}` has no value; write KEY=VALUE"));
            let (name, text) = setting.split_once('=').ok_or_else(malformed)?;
            let (name, text) = (name.trim(), text.trim());
            let index = keys.iter().position(|key| key.name == name);
            let index = index.ok_or_else(|| unknown("key", name, keys.iter().map(|key| key.name)))?;
            if values[index].replace(keys[index].parse(text)?).is_some() {
                return Err(Error::Input(format!("{name} is set twice; keep one")));
            }
        }
        Ok(Self(keys.iter().zip(values).map(|(key, value)| (key.name, value.unwrap_or(key.default_value()))).collect()))
    }

    /// Each key with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Value)> {
        self.0.iter().copied()
    }

    /// The same, with another choice for one key.
    pub fn with(&self, key: &str, choice: &'static str) -> Self {
        Self(self.iter().map(|(name, value)| (name, if name == key { Value::Choice(choice) } else { value })).collect())
    }

    fn get(&self, key: &str) -> Option<Value> {
        self.iter().find_map(|(name, value)| (name == key).then_some(value))
    }

    /// The value of a key that was declared [`Domain::Real`].
    pub fn real(&self, key: &str) -> f64 {
        match self.get(key) {
            Some(Value::Real(number)) => number,
            _ => unreachable!("{key} is not declared as a number"),
        }
    }

    /// Whether a key has this choice.
    pub fn is(&self, key: &str, choice: &'static str) -> bool {
        self.get(key) == Some(Value::Choice(choice))
    }
}
