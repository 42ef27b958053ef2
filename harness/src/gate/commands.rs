//! Gating two commands. They run in pairs, each pair in a random order, so whatever the machine does, it does to both.

use std::time::{Duration, Instant};

use regex::Regex;
use spincheck_kernels::Scalar;
use spincheck_kernels::rng::{Seed, philox};
use spincheck_reports::{Gate, Outcome, Record, Remark, Unreadable};
use statrs::statistics::{Data, Median};

use super::{Terms, changes, shell};
use crate::stats::{Paired, fewest_pairs};
use crate::stored::{self, Figure, Results};
use crate::{Error, Result};

/// The unit of a time that is taken from outside.
const WHOLE: &str = "s";
const SIDES: [&str; 2] = ["--base", "--new"];

/// Two commands for the shell, and how to measure them.
#[derive(Debug, Clone)]
pub struct Commands {
    /// The base, and the new.
    pub lines: [String; 2],
    /// What a lone figure is called.
    pub name: String,
    /// What runs once before all else.
    pub setup: Option<String>,
    /// For each run of any of these.
    pub timeout: Duration,
    /// For all runs but the setup.
    pub budget: Duration,
    /// What finds a figure in the output: by its first group, or as a whole.
    pub metric: Option<Regex>,
    /// Whether that figure is a speed.
    pub higher_is_better: bool,
    /// Of the order within each pair.
    pub seed: Seed,
}

/// The pairs of one figure.
struct Tally {
    /// That of the new side, and its name on each.
    like: Figure,
    names: [String; 2],
    pairs: Vec<[f64; 2]>,
    logarithms: Vec<f64>,
    outcome: Outcome,
}

impl Commands {
    fn failure(&self, side: usize, what: impl std::fmt::Display) -> Error {
        Error::Device(format!("{} `{}` {what}", SIDES[side], self.lines[side]))
    }

    /// Runs one side. Of a time as a whole, the shell's `overhead` is left out.
    fn measure(&self, side: usize, overhead: f64) -> Result<Results> {
        let ran = shell::run(&self.lines[side], self.timeout, false).map_err(|what| self.failure(side, what))?;
        let lone = |unit: &str, value, higher_is_better| Results {
            figures: vec![Figure {
                name: self.name.clone(),
                unit: unit.into(),
                value,
                higher_is_better,
                ..Figure::default()
            }],
            ..Results::default()
        };
        if let Some(metric) = &self.metric {
            let figure =
                ran.output.ok_or("printed over 64 MiB".into()).and_then(|texts| matched(metric, &texts.join("\n")));
            return Ok(lone("metric", figure.map_err(|what| self.failure(side, what))?, self.higher_is_better));
        }
        let ([text, _], whole) =
            (ran.output.unwrap_or_default(), lone(WHOLE, (ran.seconds - overhead).max(1e-6), false));
        match Results::parse(&text) {
            Ok(results) if !results.record.failures.is_empty() => {
                Err(self.failure(side, format!("could not run {}", results.record.failures[0].subject)))
            }
            Ok(results) if !results.figures.is_empty() => Ok(results),
            Ok(results) if results.record.format == 0 => {
                Err(self.failure(side, "printed results with no time in them"))
            }
            Ok(Results { record, .. }) => Ok(Results { record, ..whole }),
            Err(Unreadable::Foreign(_) | Unreadable::Truncated) if !stored::is_self_timed(&text) => Ok(whole),
            Err(why) => {
                let advice = "have it print only those, as spincheck does with --json, or give --metric";
                Err(self.failure(side, format!("printed timings that cannot be read: {why}; {advice}")))
            }
        }
    }

    /// The figures that the first runs have in common. Two lone ones go together, whatever their names.
    fn tallies(&self, [base, new]: &[Results; 2]) -> Result<Vec<Tally>> {
        if let Some(side) = [base, new].iter().position(|results| results.figures[0].unit == WHOLE)
            && base.figures[0].unit != new.figures[0].unit
        {
            return Err(self.failure(side, "printed no timing, and the other command did"));
        }
        let are_lone = base.figures.len() == 1 && new.figures.len() == 1;
        let tally = |like: &Figure| {
            let old = base.figures.iter().find(|old| old.unit == like.unit && (are_lone || old.name == like.name))?;
            Some(Tally {
                like: like.clone(),
                names: [old.name.clone(), like.name.clone()],
                pairs: vec![],
                logarithms: vec![],
                outcome: Outcome::Inconclusive,
            })
        };
        let tallies: Vec<_> = new.figures.iter().filter_map(tally).collect();
        let refusal = || Error::Input("the two commands have no case in common; time the same cases in both".into());
        Some(tallies).filter(|tallies| !tallies.is_empty()).ok_or_else(refusal)
    }

    /// Runs both, in the order of the pair with this number.
    fn pair(&self, number: u32, overhead: f64) -> Result<[Results; 2]> {
        let [[Scalar(random), ..]] = philox([[Scalar(number); 4]], self.seed.key().map(Scalar));
        let first = random as usize % 2;
        let mut both = [self.measure(first, overhead)?, self.measure(1 - first, overhead)?];
        both.rotate_left(first);
        Ok(both)
    }
}

/// The one figure that a pattern finds.
fn matched(metric: &Regex, text: &str) -> Result<f64, String> {
    let mut matches = metric.captures_iter(text);
    let found = matches.next().ok_or("printed nothing that matches --metric")?;
    if matches.next().is_some() {
        return Err(
            "printed several figures that match --metric; narrow it, or put (?s).* before it for the last".into()
        );
    }
    let word = found.iter().skip(1).flatten().next().map_or(&found[0], |group| group.as_str()).trim();
    let figure = word.parse().ok().filter(|figure: &f64| figure.is_normal() && *figure > 0.0);
    figure.ok_or_else(|| format!("printed `{word:.80}` for --metric, which is no positive number"))
}

impl Tally {
    fn is_open(&self) -> bool {
        self.outcome == Outcome::Inconclusive
    }

    fn gate(self, terms: &Terms, alpha: f64, seconds_per_pair: f64) -> Gate {
        let Paired { outcome, interval, is_uneven } = Paired::judge(&self.logarithms, terms.threshold.ln_1p(), alpha);
        let figures =
            [0, 1].map(|side| Data::new(self.pairs.iter().map(|pair| pair[side]).collect::<Vec<_>>()).median());
        let (mut gate, count, fewest) =
            (terms.of_speed(&self.like, figures, outcome, interval), self.pairs.len(), fewest_pairs(alpha));
        if interval.is_none() {
            gate.reason = format!(
                "it takes {fewest} pairs, and so a --budget of {:.0}s",
                (1.2 * (fewest + 1) as f64 * seconds_per_pair).ceil()
            );
        }
        gate.reason += if is_uneven { " on average, as some runs are far slower" } else { "" };
        gate.reason +=
            &format!("; {count} pairs ran{}", if gate.unit == WHOLE { ", each command timed as a whole" } else { "" });
        gate.reason += if outcome == Outcome::Inconclusive && interval.is_some() { "; raise --budget" } else { "" };
        Gate { pairs: self.pairs, ..gate }
    }
}

/// Runs pairs until every figure is decided, or the budget ends. `progress` is told of each.
pub fn gate_commands(commands: &Commands, terms: &Terms, mut progress: impl FnMut(String)) -> Result<Record> {
    if let Some(setup) = &commands.setup {
        shell::run(setup, commands.timeout, true).map_err(|what| Error::Device(format!("--setup `{setup}` {what}")))?;
    }
    // The first pair warms the caches, and only says what there is to compare.
    let start = Instant::now();
    let first = [commands.measure(0, 0.0)?, commands.measure(1, 0.0)?];
    let mut tallies = commands.tallies(&first)?;
    let overhead = shell::overhead().map_err(Error::Device)?.min(first[0].figures[0].value / 2.0);
    let (alpha, mut count) = (terms.alpha / tallies.len() as f64, 0);
    while tallies.iter().any(Tally::is_open)
        && (count == 0 || start.elapsed() * (count + 2) / (count + 1) <= commands.budget)
    {
        count += 1;
        progress(format!("pair {count}"));
        let both = commands.pair(count, overhead)?;
        for tally in tallies.iter_mut().filter(|tally| tally.is_open()) {
            let [base, new] = [0, 1].map(|side| {
                let figure = both[side]
                    .figures
                    .iter()
                    .find(|figure| figure.name == tally.names[side] && figure.unit == tally.like.unit);
                figure.ok_or_else(|| {
                    commands.failure(side, format!("no longer printed a figure for {}", tally.names[side]))
                })
            });
            let (base, new) = (base?, new?);
            tally.pairs.push([base.value, new.value]);
            tally.logarithms.push(new.log_time() - base.log_time());
            // Each look sorts all the pairs, so they get rarer as those get many.
            if count.is_multiple_of(1 + count / 256) {
                tally.outcome = Paired::judge(&tally.logarithms, terms.threshold.ln_1p(), alpha).outcome;
            }
        }
    }
    let [base, new] = first;
    let sides = [(SIDES[0].into(), base), (SIDES[1].into(), new)];
    let hardware = stored::check_hardware(&sides, "the gate compares that too");
    let [base, new] = sides.map(|(_, results)| [results]);
    let (others, mut warnings) = match &tallies[0].names {
        [old, name] if old != name => {
            (vec![], vec![Remark::new(name, format!("it is set against another case, {old}"))])
        }
        _ => changes::between(&base, &new),
    };
    warnings.extend(hardware.err().map(|why| Remark::new("the two commands", why)));
    let seconds_per_pair = start.elapsed().as_secs_f64() / f64::from(count + 1);
    Ok(terms.record(
        tallies.into_iter().map(|tally| tally.gate(terms, alpha, seconds_per_pair)).chain(others).collect(),
        warnings,
    ))
}
