//! The ways in which a sound code's output may differ from a model's: units, signs, the clock and the start.
//!
//! Each is tried only after a difference is found, and makes the verdict inconclusive, never a pass.

use spincheck_models::{Domain, Value};

use super::curves::{self, Sample};
use super::model::Trial;
use super::point::{Pair, Point};
use super::side::Column;
use crate::Result;
use crate::case::Case;
use crate::stats::MIN_RUNS;

/// The bias that may remain once a gross difference is explained. It is found when the audit is repeated.
const SLACK: f64 = 0.03;
/// Beyond this ratio two figures are not the same quantity, whatever the units.
const FOREIGN: f64 = 8.0;
/// A clock that is off by less than this share is biased.
const OTHER_CLOCK: f64 = 0.1;
/// The least difference that another start or rule is tried for.
const GROSS: f64 = 0.05;

/// Whether points agree, and are sharp enough for that to mean something.
fn fit(points: &[Point], slack: f64) -> bool {
    let is_sharp =
        |point: &Point| point.is_fixed || point.margin.is_ok_and(|margin| margin < 0.25 * point.other.mean.abs());
    points.iter().all(|point| point.agrees(slack) != Some(false)) && points.iter().any(is_sharp)
}

/// A factor, an offset or another observable that makes a column agree.
pub fn of_values(pair: &Pair, others: &[Column], sites: f64, points: &dyn Fn(&Pair) -> Vec<Point>) -> Option<String> {
    let name = &pair.own.name;
    let with = |factor: f64, offset: f64| Pair { own: pair.own.converted(factor, offset), ..pair.clone() };
    let sizes = [
        ("1", 1.0),
        ("1/N", 1.0 / sites),
        ("N", sites),
        ("2", 2.0),
        ("1/2", 0.5),
        ("4", 4.0),
        ("1/4", 0.25),
        ("2/N", 2.0 / sites),
        ("1/2N", 0.5 / sites),
    ];
    let mut factors =
        sizes.into_iter().flat_map(|(text, size)| [(text.to_string(), size), (format!("-{text}"), -size)]).skip(1);
    let is_clear = |point: &Point| point.other.mean.abs() > FOREIGN * point.other.error;
    let ratios = points(pair).into_iter().filter(is_clear).map(|point| point.own.mean / point.other.mean);
    let ratios: Vec<_> = ratios.filter(|ratio| ratio.is_normal()).collect();
    let all = |holds: fn(&f64) -> bool| !ratios.is_empty() && ratios.iter().all(holds);
    if let Some((text, _)) = factors.find(|&(_, factor)| fit(&points(&with(factor, 0.0)), SLACK)) {
        Some(format!(
            "`{name}` agrees when multiplied by {text}, which is likely a convention; give --scale {}",
            shell(&format!("{name}={text}"))
        ))
    } else if let Some(other) = others.iter().find(|other| {
        other.name != pair.other.name && fit(&points(&Pair { other: (*other).clone(), ..pair.clone() }), 0.0)
    }) {
        Some(format!(
            "`{name}` agrees with another observable; give --column {}",
            shell(&format!("{name}={}", other.name))
        ))
    } else if let Some(offset) =
        [0.5, -0.5, 1.0, -1.0].into_iter().find(|&offset| fit(&points(&with(1.0, offset)), 0.0))
    {
        Some(format!("`{name}` agrees when {offset} is added, which is likely a convention about its zero"))
    } else if all(|ratio| !(1.0 / FOREIGN..FOREIGN).contains(&ratio.abs())) {
        Some(format!("`{name}` is so far off that it is likely another quantity, or in other units"))
    } else {
        let cure = shell(&format!("{name}=-1"));
        all(|ratio| *ratio < 0.0).then(|| {
            format!("`{name}` has the other sign throughout, which is likely a convention; give --scale {cure}")
        })
    }
}

fn shell(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}

/// A model's curve between its times, on a logarithmic scale: the value, and one run's scatter.
fn between(curve: &[Sample], time: f64) -> Option<(f64, f64)> {
    let pair = curve
        .windows(2)
        .find(|pair| (pair[0].time..=pair[1].time).contains(&time))
        .filter(|_| time >= 1.0 || time == 0.0)?;
    let share = (time.ln_1p() - pair[0].time.ln_1p()) / (pair[1].time.ln_1p() - pair[0].time.ln_1p());
    Some((
        pair[0].mean.mean + share * (pair[1].mean.mean - pair[0].mean.mean),
        pair[0].deviation.max(pair[1].deviation),
    ))
}

/// A constant factor in time, or a count of sweeps that is off by one, that makes all curves agree.
pub fn of_time(trial: &Trial, case: &Case) -> Result<Option<String>> {
    let last = (4.0 * trial.times[trial.times.len() - 1]).max(16.0).min(trial.reference.horizon(case)? / 4.0);
    let sweeps = std::iter::successors(Some(0), |sweep| Some(sweep + (sweep / 4).max(1)));
    let sweeps: Vec<u64> = sweeps.take_while(|&sweep| sweep as f64 <= last).collect();
    let (side, times) = (trial.reference.run(case, &sweeps, 4 * MIN_RUNS, 2, 0.25)?, curves::thinned(&trial.times));
    let sampled = |pair: &Pair| {
        let own: Vec<_> = times.iter().filter_map(|&time| Sample::of(&pair.own, time)).collect();
        (own, sweeps.iter().filter_map(|&sweep| Sample::of(&pair.other, sweep as f64)).collect::<Vec<_>>())
    };
    let curves: Vec<_> = trial.matched.pairs(&side).iter().filter(|pair| pair.is_main).map(sampled).collect();
    // The worst difference in units of what is allowed, if the curves overlap and one of them moves.
    let misfit = |factor: f64, shift: f64| {
        let (mut worst, mut moves) = (0f64, false);
        for (own, model) in &curves {
            let compare = |own: &Sample| {
                let (value, deviation) = between(model, factor * own.time + shift)?;
                let allowed = 5.0 * deviation * (1.0 / own.values.len() as f64 + 1.0 / side.runs() as f64).sqrt()
                    + SLACK * value.abs();
                Some((own.mean.mean, (own.mean.mean - value).abs() / allowed.max(1e-12), allowed))
            };
            let found: Vec<_> = own.iter().filter_map(compare).collect();
            worst = found.iter().map(|found| found.1).fold(worst, f64::max);
            moves |= 2 * found.len() >= own.len()
                && found.iter().any(|other| (other.0 - found[0].0).abs() > other.2 + found[0].2);
        }
        if moves { worst } else { f64::INFINITY }
    };
    let factors = (-4000..=4000).map(|step| 1.005f64.powi(step));
    let (factor, least) =
        factors.map(|factor| (factor, misfit(factor, 0.0))).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((1.0, 0.0));
    let sites = case.facts.sites;
    Ok(if misfit(1.0, 0.0) <= 1.5 {
        None
    } else if let Some(shift) = [1.0, -1.0].into_iter().find(|&shift| misfit(1.0, shift) <= least.min(1.0)) {
        Some(format!(
            "the curves agree when {shift} is added to each time, which is likely a way of counting sweeps; give the times with --at"
        ))
    } else {
        let whole = factor * trial.spec.reference.time_scale.at(sites);
        let usual = [
            ("1/N", 1.0 / sites),
            ("2/N", 2.0 / sites),
            ("1/4", 0.25),
            ("1/2", 0.5),
            ("1", 1.0),
            ("2", 2.0),
            ("4", 4.0),
        ];
        let text = usual
            .into_iter()
            .find(|usual| (whole / usual.1).ln().abs() < 0.07)
            .map_or(format!("{whole:.2e}").parse().unwrap_or(whole).to_string(), |usual| usual.0.into());
        (least <= 1.0 && factor.ln().abs() > OTHER_CLOCK)
            .then(|| format!("the curves agree after a constant factor in time, which is likely a convention; give --time-scale {text}"))
    })
}

/// Another scheme, start or rule, among those that the user left to their defaults, that makes all curves agree.
pub fn of_case(trial: &Trial, case: &Case, points: &[Point]) -> Result<Option<String>> {
    let given = &trial.spec.reference;
    if !points.iter().any(|point| point.is_main && point.agrees(GROSS) == Some(false)) {
        return Ok(None);
    }
    let mut variants = vec![(String::new(), case.clone())];
    let default = &trial.reference.case;
    if given.scheme.is_none() && given.clock.is_none() && default.facts.scheme != case.facts.scheme {
        variants.push((format!(" --scheme {}", default.facts.scheme), default.clone()));
    }
    let keys = case
        .model
        .about()
        .keys
        .iter()
        .filter_map(|key| if let Domain::Choice(choices) = key.domain { Some((key.name, choices)) } else { None });
    for (key, choices) in
        keys.take(2).filter(|(key, _)| given.set.iter().all(|set| set.split('=').next().map(str::trim) != Some(key)))
    {
        for ((options, case), choice) in
            variants.clone().iter().flat_map(|variant| choices[1..].iter().map(move |choice| (variant, choice)))
        {
            let params = case.params.with(&[(key, Value::Choice(choice))]);
            let other = Case { params, ..case.clone() }.reshaped(&case.facts.size, case.runs, &case.facts.scheme);
            variants.extend(other.ok().map(|other| (format!("{options} --set {key}={choice}"), other)));
        }
    }
    for (stream, (options, case)) in (3..).zip(&variants[1..]) {
        let (mut times, mut sweeps) = trial.schedule(case)?;
        let horizon = trial.reference.horizon(case)? / variants.len() as f64;
        times.retain(|&time| time <= horizon);
        sweeps.retain(|&sweep| sweep as f64 <= horizon);
        let side = trial.reference.run(case, &sweeps, 4 * MIN_RUNS, stream, 1.0 / variants.len() as f64)?;
        let points: Vec<_> =
            trial.matched.pairs(&side).iter().flat_map(|pair| trial.curve_points(0, pair, &times)).collect();
        if fit(&points, SLACK) {
            return Ok(Some(format!(
                "it agrees with another case of the model; if that is what your code means to do, give{options}"
            )));
        }
    }
    Ok(None)
}
