//! The names of cases.

use std::fmt;

use crate::{Case, Param, Record};

/// Whether a list is a ladder of even steps, and long enough to be written as that. Lists of times have whole numbers.
fn is_even(numbers: &[f64]) -> bool {
    let is_straight = numbers.windows(3).all(|three| (three[0] - 2.0 * three[1] + three[2]).abs() < 1e-10 * three[2]);
    numbers.len() > 3 && is_straight && numbers.iter().any(|number| number.fract() != 0.0)
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::List(numbers) if is_even(numbers) => {
                write!(f, "{}..{}/{}", numbers[0], numbers[numbers.len() - 1], numbers.len())
            }
            Self::List(numbers) if numbers.is_empty() => f.write_str("none"),
            Self::List(numbers) => numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(",").fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl Case {
    pub(crate) fn edges(&self) -> String {
        self.size.iter().map(u32::to_string).collect::<Vec<_>>().join("x")
    }

    /// The parameters, but for those `hidden`.
    pub(crate) fn settings_without(&self, hidden: &[String]) -> String {
        let shown = self.params.iter().filter(|(key, _)| !hidden.contains(key));
        shown.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn settings(&self) -> String {
        self.settings_without(&self.untouched)
    }

    /// The size, and the number of runs if there are several.
    pub(crate) fn systems(&self) -> String {
        if self.runs == 1 { self.edges() } else { format!("{}, {} runs", self.edges(), self.runs) }
    }

    /// What is simulated, but for its size.
    pub(crate) fn physics(&self) -> String {
        let flaw = if self.known_flaw.is_some() { " (known to be biased)" } else { "" };
        format!("{} {}{}{flaw} {}", self.model, self.scheme, self.under(), self.settings())
    }

    /// All that decides its trajectory, but for the seed.
    pub fn workload(&self) -> String {
        format!("{} {}{} {}, {}", self.model, self.scheme, self.under(), self.settings(), self.systems())
    }

    /// Words that name its generator, unless that is the default.
    pub(crate) fn under(&self) -> String {
        if self.generator() == "philox" { String::new() } else { format!(" under {}", self.generator()) }
    }

    /// Words for whatever may make its random numbers cheaper than the default ones.
    pub(crate) fn randomness(&self) -> String {
        let is_shared = self.params.get("shared_random").is_some_and(|value| value.to_string() == "true");
        self.under() + if is_shared { " with shared random numbers" } else { "" }
    }

    /// With its seeding, if that is a mistake.
    pub(crate) fn generator(&self) -> String {
        if self.seeding == "distinct" { self.rng.clone() } else { format!("{}, {} seeding", self.rng, self.seeding) }
    }

    /// The backend, with whatever bears on its speed.
    pub(crate) fn engine(&self) -> String {
        let notes = [
            self.simd.as_ref().map(|simd| format!("{} × {simd}", self.threads)),
            self.software.then(|| "software".into()),
            self.group_size.map(|threads| format!("groups of {threads}")),
            self.portable.then(|| "portable".into()),
            (self.slabs > 1).then(|| format!("--slabs {}", self.slabs)),
        ];
        let notes: Vec<String> = notes.into_iter().flatten().collect();
        if notes.is_empty() { self.backend.clone() } else { format!("{} ({})", self.backend, notes.join(", ")) }
    }
}

impl Record {
    /// A name for one of its cases that another run gives it too. It has the device only if the backend has several.
    pub fn name_of(&self, case: &Case) -> String {
        let mut others = self.machine.devices.iter().filter(|device| device.backend == case.backend);
        let is_shared = others.any(|device| device.name != case.device && device.software == case.software);
        let device = if is_shared { format!(", {}", case.device) } else { String::new() };
        format!("{}, on {}{device}", case.workload(), case.engine())
    }
}
