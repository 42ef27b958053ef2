//! `--against`: two outputs of one program.

use spincheck_readers::plain_name;
use spincheck_reports::Audit;

use super::gauge::{GRADED, MEAN, UNLIKE, is_main};
use super::point::Pair;
use super::side::Column;
use super::steady::{self, Known};
use super::{chosen, conclude, curves, has_settled, listed, standard};
use crate::audit::data::Data;
use crate::audit::{AuditSpec, Mode};
use crate::stats::{FEWEST_POOLED, MIN_RUNS};
use crate::{Error, Result};

/// The share of the variance in one wave of the mean frame that shows a run to be stuck in a pattern.
const STUCK: f64 = 0.1;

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
            "the columns {own} and {other} do not match; pair them with --column NAME=OTHER"
        )));
    }
    Ok(pairs)
}

pub fn with_files(own: &Data, other: &Data, spec: &AuditSpec, alpha: f64) -> Result<Audit> {
    let (mut pairs, mut steady_pairs) = (pairs(own, other, spec)?, pairs(own, other, spec)?);
    if own.frames.is_some() {
        // A surface rises for ever, and an ordered state may have picked any label.
        let is_mixed = |column: &Column| column.name == UNLIKE && column.range()[0] >= 0.5;
        let is_graded = pairs.iter().any(|pair| is_mixed(&pair.own) || is_mixed(&pair.other));
        steady_pairs.retain(|pair| pair.own.name != MEAN && (is_graded || !GRADED.contains(&&*pair.own.name)));
        pairs.retain(|pair| is_graded || pair.own.name == MEAN || !GRADED.contains(&&*pair.own.name));
    }
    let main = || steady_pairs.iter().filter(|pair| pair.is_main);
    let is_settled = has_settled(&own.side, main().map(|pair| &pair.own))
        && has_settled(&other.side, main().map(|pair| &pair.other));
    let has_runs = own.side.runs() + other.side.runs() >= FEWEST_POOLED;
    let mode = spec.mode.unwrap_or(if is_settled || !has_runs { Mode::Equilibrium } else { Mode::Curves });
    let (points, doubt) = if mode == Mode::Equilibrium {
        let point = |(index, pair): (usize, &Pair)| {
            let [own, other] = [&pair.own, &pair.other].map(Column::range);
            let is_symmetric = own[0].min(other[0]) < 0.0 && own[1].max(other[1]) > 0.0;
            steady::point(index, pair, &Known::default(), is_symmetric, alpha / steady_pairs.len() as f64)
        };
        let doubt = [own, other]
            .into_iter()
            .find(|data| is_stuck(data))
            .map(|data| format!("{} keeps a pattern, and may be trapped in it", data.name));
        (steady_pairs.iter().enumerate().map(point).collect::<Vec<_>>(), doubt)
    } else if own.is_timed != other.is_timed {
        return Err(Error::Input("only one side has times; give both the same with --at or --every".into()));
    } else {
        let mut times = own.side.times();
        times.retain(|&time| !pairs[0].other.near(time, curves::NEAR).is_empty());
        let times = curves::thinned(&times);
        let alpha = alpha / (pairs.len() * times.len()) as f64;
        (
            pairs
                .iter()
                .enumerate()
                .flat_map(|(index, pair)| curves::points(index, pair, &times, 0.0, alpha))
                .collect(),
            None,
        )
    };
    let against = Some(format!("{}: {}", other.name, other.summary()));
    Ok(Audit { against, alpha, ..conclude(&points, mode, standard(spec), doubt) })
}

/// Whether a few runs keep one pattern throughout, such as a stripe.
fn is_stuck(data: &Data) -> bool {
    let shares = data
        .frames
        .as_ref()
        .filter(|_| data.side.runs() < MIN_RUNS)
        .map(|frames| frames.seams.mean.shares(frames.sites.lattice.size));
    shares.is_some_and(|shares| (0..3).any(|axis| shares.wave(axis, 1) * data.side.runs() as f64 > STUCK))
}
