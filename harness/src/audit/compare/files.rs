//! `--against`: two outputs of one program.

use spincheck_readers::plain_name;
use spincheck_reports::{Audit, Verdict};

use super::gauge::{GRADED, MEAN, UNLIKE, is_main};
use super::point::{Pair, Standard};
use super::side::Column;
use super::steady::{self, Known};
use super::{chosen, conclude, curves, has_settled, left_out, listed, standard};
use crate::audit::data::Data;
use crate::audit::{AuditSpec, Mode};
use crate::stats::FEWEST_POOLED;
use crate::{Error, Result};

fn pairs<'a>(own: &'a Data, other: &'a Data, spec: &'a AuditSpec) -> Result<Vec<Pair<'a>>> {
    let kind = |data: &Data| data.frames.as_ref().map(|frames| frames.sites.lattice.to_string());
    if kind(own) != kind(other) {
        let [own, other] = [own, other].map(|data| format!("{} has {}", data.name, data.summary()));
        return Err(Error::Input(format!("{own}, and {other}; both sides must be alike")));
    }
    let (owns, others) = (chosen(own, spec)?, other.side.columns());
    let pair = |(own, named): &(Column<'a>, Option<&str>)| {
        let name = named.unwrap_or(&own.name);
        let found = others.iter().find(|other| other.name == name);
        let other = found.or_else(|| others.iter().find(|other| plain_name(&other.name) == plain_name(name)))?;
        Some(Pair { own: own.clone(), other: other.clone(), is_main: is_main(name) })
    };
    let pairs: Vec<_> = owns.iter().filter_map(pair).collect();
    if pairs.is_empty() || own.frames.is_none() && !spec.columns.is_empty() && pairs.len() < owns.len() {
        let (own, other) = (listed(&own.side.columns()), listed(&others));
        return Err(Error::Input(format!(
            "the columns {own} and {other}, as the lines above the rows name them, do not match; pair them with --column NAME=OTHER"
        )));
    }
    Ok(pairs)
}

pub fn with_files(own: &Data, other: &Data, spec: &AuditSpec, alpha: f64) -> Result<Audit> {
    let all = pairs(own, other, spec)?;
    // Values are amounts if neighbours mostly differ. If not, an ordered state may have picked any label.
    let is_mixed = |column: &Column| column.name == UNLIKE && column.range()[0] >= 0.5;
    let is_graded = own.frames.is_none() || all.iter().any(|pair| is_mixed(&pair.own) || is_mixed(&pair.other));
    let is_mean = |pair: &Pair| own.frames.is_some() && pair.own.name == MEAN;
    let kinetic: Vec<_> =
        all.iter().filter(|pair| is_graded || is_mean(pair) || !GRADED.contains(&&*pair.own.name)).cloned().collect();
    // A surface rises for ever.
    let is_steady = |pair: &&Pair| !is_mean(pair) || pair.own.is_conserved() && pair.other.is_conserved();
    let steady: Vec<_> = kinetic.iter().filter(is_steady).cloned().collect();

    let main = || steady.iter().filter(|pair| pair.is_main);
    let is_settled = has_settled(&own.side, main().map(|pair| &pair.own))
        && has_settled(&other.side, main().map(|pair| &pair.other));
    let has_runs = own.side.runs() + other.side.runs() >= FEWEST_POOLED;
    let trial = Trial { own, other, standard: standard(spec), alpha };
    let labels = all.iter().filter(|pair| is_mean(pair) && !is_graded);
    let audit = match spec.mode {
        Some(Mode::Curves) => trial.curves(&kinetic)?,
        None if has_runs && !is_settled => trial.curves(&kinetic)?,
        None if has_runs && own.is_timed && other.is_timed => {
            let trial = Trial { alpha: alpha / 2.0, ..trial };
            either(trial.steady(&steady, labels), trial.curves(&kinetic)?, is_graded && own.frames.is_some())
        }
        _ => trial.steady(&steady, labels),
    };
    let against = Some(format!("{}: {}", other.name, other.summary()));
    Ok(Audit { against, alpha, limits: left_out(own, all.iter().map(|pair| &pair.own)) + &audit.limits, ..audit })
}

/// Kinetics that differ on the way to one equilibrium are a bias for some users and not for others. A surface has only kinetics.
fn either(steady: Audit, curves: Audit, is_surface: bool) -> Audit {
    match (steady.verdict, curves.verdict) {
        (Verdict::Pass, Verdict::Biased) if !is_surface => Audit {
            reason: format!(
                "the equilibrium agrees, but {}; say which matters with --as equilibrium or --as curves",
                curves.reason
            ),
            verdict: Verdict::Inconclusive,
            ..curves
        },
        (Verdict::Pass | Verdict::Inconclusive, Verdict::Biased) => curves,
        (Verdict::Pass, _) => Audit { limits: String::new(), ..steady },
        _ => steady,
    }
}

#[derive(Clone, Copy)]
struct Trial<'a> {
    own: &'a Data,
    other: &'a Data,
    standard: Standard,
    alpha: f64,
}

impl Trial<'_> {
    /// `labels` has the mean value of snapshots, if it is not an amount.
    fn steady<'p>(self, pairs: &[Pair], labels: impl Iterator<Item = &'p Pair<'p>>) -> Audit {
        let point = |index: usize, pair: &Pair, is_symmetric| {
            steady::point(index, pair, &Known::default(), is_symmetric, self.alpha / pairs.len() as f64)
        };
        let is_symmetric = |pair: &Pair| {
            let [own, other] = [&pair.own, &pair.other].map(Column::range);
            own[0].min(other[0]) < 0.0 && own[1].max(other[1]) > 0.0
        };
        let points: Vec<_> =
            pairs.iter().enumerate().map(|(index, pair)| point(index, pair, is_symmetric(pair))).collect();
        let audit =
            conclude(&points, Mode::Equilibrium, self.standard, self.own.stuck().or_else(|| self.other.stuck()));
        // The sign of a magnetisation is free. That of anything else may be, and so may the label that a state picks.
        let is_free = |pair: &&Pair| {
            ["m", "mx", "my", "mz"].contains(&&*plain_name(&pair.own.name))
                || plain_name(&pair.own.name).contains("mag")
        };
        let signed = pairs.iter().filter(|pair| is_symmetric(pair) && !is_free(pair)).map(|pair| point(0, pair, false));
        let labelled = labels.filter(|pair| !is_symmetric(pair)).map(|pair| point(0, pair, false));
        match signed
            .chain(labelled)
            .find(|point| point.difference().abs() > point.deviation && point.agrees(0.0) == Some(false))
        {
            Some(point) if audit.verdict == Verdict::Pass => {
                let cause = "all else agrees, so the sides may be mirror images; if they cannot be, that is a bias";
                Audit {
                    differences: audit.differences,
                    ..conclude(&[point], Mode::Equilibrium, self.standard, Some(cause.into()))
                }
            }
            _ => audit,
        }
    }

    fn curves(self, pairs: &[Pair]) -> Result<Audit> {
        if self.own.is_timed != self.other.is_timed {
            return Err(Error::Input("only one side has times; give both the same with --at or --every".into()));
        }
        let mut times = self.own.side.times();
        times.retain(|&time| !pairs[0].other.near(time, curves::NEAR).is_empty());
        let times = curves::thinned(&times);
        let alpha = self.alpha / (pairs.len() * times.len()) as f64;
        let points: Vec<_> = pairs
            .iter()
            .enumerate()
            .flat_map(|(index, pair)| curves::points(index, pair, &times, 0.0, alpha))
            .collect();
        Ok(conclude(&points, Mode::Curves, self.standard, None))
    }
}
