//! A user's series or snapshots against those of a run that is trusted, or of a model.

mod conventions;
mod curves;
mod files;
mod gauge;
mod model;
mod point;
mod reference;
mod side;
mod steady;

use spincheck_readers::plain_name;
use spincheck_reports::{Audit, AuditKind, Verdict, bound, digits};

use super::data::Data;
use super::{AuditSpec, Mode};
use crate::{Error, Result};
pub use files::with_files;
pub use gauge::Gauge;
pub use model::with_model;
use point::{Point, Standard};
pub use reference::Reference;
use side::Column;
pub use side::Side;

/// Columns that say how a program fared, and the words that mark a name as such, or as an error's or a label's.
const BOOKKEEPING: &str =
    "cpuleft elaplong naccept nreject nsweeps nbuild ndanger runtime walltime cputime threads sample trial";
const MARKS: &str = "cpu elapsed wall time seconds sec s ms ns gflops throughput id index err error sigma std stderr";
/// The margins by which a column must differ to count while another has not settled, and may be dragging it along.
const BEYOND_DOUBT: f64 = 2.0;
/// The rows from which a run can show that it has settled.
const SETTLING_ROWS: u64 = 16;

fn is_bookkeeping(name: &str) -> bool {
    let plain = plain_name(name);
    BOOKKEEPING.split(' ').any(|known| known == plain)
        || plain != "s" && plain.split('_').any(|word| MARKS.split(' ').any(|mark| mark == word))
}

/// A sentence that names a table's columns that are not among those `compared`, if there are any.
fn left_out<'a>(data: &Data, compared: impl Iterator<Item = &'a Column<'a>> + Clone) -> String {
    let is_left = |name: &&String| data.frames.is_none() && compared.clone().all(|column| column.name != **name);
    let names: Vec<_> =
        data.side.names().iter().filter(is_left).map(|name| format!("`{}`", name.escape_debug())).collect();
    if names.is_empty() {
        String::new()
    } else {
        format!("NOT COMPARED: {}; --column picks and pairs columns. ", names.join(", "))
    }
}

/// The columns to compare, each with the observable that `--column` gives it.
fn chosen<'a>(data: &'a Data, spec: &'a AuditSpec) -> Result<Vec<(Column<'a>, Option<&'a str>)>> {
    let columns = data.side.columns();
    if spec.columns.is_empty() || data.frames.is_some() {
        return Ok(columns
            .into_iter()
            .filter(|column| !is_bookkeeping(&column.name))
            .map(|column| (column, None))
            .collect());
    }
    let choose = |given: &'a String| {
        let (name, observable) =
            given.rsplit_once('=').map_or((given.as_str(), None), |(name, observable)| (name, Some(observable)));
        let exact = columns.iter().find(|column| column.name == name);
        match (
            exact.or_else(|| columns.iter().find(|column| plain_name(&column.name) == plain_name(name))),
            &columns[..],
        ) {
            (Some(column), _) => Ok((column.clone(), observable)),
            (None, [only]) if observable.is_none() && only.name.parse::<u32>().is_ok() => {
                Ok((only.clone(), Some(name)))
            }
            _ => Err(Error::Input(format!(
                "{} has no column `{name}`; its measurements are {}",
                data.name,
                listed(&columns)
            ))),
        }
    };
    spec.columns.iter().map(choose).collect()
}

fn listed(columns: &[Column]) -> String {
    columns.iter().map(|column| format!("`{}`", column.name.escape_debug())).collect::<Vec<_>>().join(", ")
}

fn has_settled<'a>(side: &Side, mut columns: impl Iterator<Item = &'a Column<'a>>) -> bool {
    side.rows() >= SETTLING_ROWS * side.runs() as u64 && columns.all(steady::Level::exists)
}

fn standard(spec: &AuditSpec) -> Standard {
    Standard { tolerance: spec.tolerance, resolution: spec.resolution }
}

/// The points that say something: what is fixed and the same on both sides does not.
fn telling(points: &[Point]) -> impl Iterator<Item = &Point> + Clone {
    points.iter().filter(|point| !(point.is_fixed && point.agrees(0.0) == Some(true)))
}

/// The verdict on some points. A `doubt` is an innocent cause of any difference.
fn conclude(points: &[Point], mode: Mode, standard: Standard, doubt: Option<String>) -> Audit {
    let (points, figure) = (telling(points), |value: f64| digits(value, 5));
    let most = |key: &dyn Fn(&Point) -> f64, is_among: &dyn Fn(&Point) -> bool| {
        points.clone().filter(|point| is_among(point)).max_by(|a, b| key(a).total_cmp(&key(b)))
    };
    let is_biased = |point: &Point| point.verdict(standard) == Verdict::Biased;
    let biased = most(&|point| point.excess(standard, point.leeway), &is_biased);
    let moving = most(&|point| point.excess(standard, [0.0; 2]), &|point| point.excess(standard, [0.0; 2]) > 1.0);
    let loosest = most(&|point| point.reach(standard), &|point| point.is_main);
    let unlike = points.clone().find(|point| point.is_fixed || point.time == Some(0.0) && is_biased(point));
    let is_beyond_doubt = biased.is_some_and(|point| point.excess(standard, point.leeway) > BEYOND_DOUBT);
    let unsettled = loosest.filter(|point| point.time.is_none() && point.margin.is_err() && !is_beyond_doubt);
    let differs = |point: &Point| {
        format!("{} is {}, against {}", point.title(), figure(point.own.mean), figure(point.other.mean))
    };
    let (verdict, decisive, reason) = match (unlike.or(biased).or(moving), loosest) {
        (Some(point), _) if doubt.is_some() => {
            (Verdict::Inconclusive, Some(point), format!("{}, but {}", differs(point), doubt.unwrap_or_default()))
        }
        (Some(point), _) if unlike.is_some() => (
            Verdict::Inconclusive,
            Some(point),
            format!("{}; no update decides that, so the sides are not the same system", differs(point)),
        ),
        (Some(point), _) if biased.is_some() && unsettled.is_none() => (Verdict::Biased, Some(point), differs(point)),
        (Some(point), _) if unsettled.is_none() => (
            Verdict::Inconclusive,
            Some(point),
            format!(
                "{}, but a slow drift or a trapped run could explain that; run for longer, or from an ordered start",
                differs(point)
            ),
        ),
        (_, None) => (
            Verdict::Inconclusive,
            None,
            doubt.unwrap_or("the sides have no time in common at which anything varies".into()),
        ),
        (_, Some(point @ Point { margin: Err(why), .. })) => {
            let cure = if mode == Mode::Curves {
                "give more runs"
            } else {
                "run for longer, pick other columns, or give --as curves"
            };
            (Verdict::Inconclusive, Some(point), format!("{} {why}; {cure}", point.title()))
        }
        (_, Some(point)) if point.reach(standard) > 1.0 => {
            let unit = if point.is_relative() { point.other.mean.abs() } else { 1.0 };
            let [reach, allowed] = [point.reach(standard), 1.0]
                .map(|reach| bound(reach * point.allowed(standard) / unit, point.is_relative()));
            let reason = format!(
                "no bias was found, but one of {reach} in {} is possible, and a pass needs {allowed}; about {:.0} times as much data would decide",
                point.title(),
                (1.2 * point.reach(standard)).powi(2).ceil()
            );
            (Verdict::Inconclusive, Some(point), reason)
        }
        (_, Some(point)) => {
            let furthest = |point: &Point| point.effect().map_or(0.0, |effect| effect.high.max(-effect.low));
            let widest = most(&furthest, &|point| point.is_main && point.is_relative()).unwrap_or(point);
            let limit = bound(furthest(widest), widest.is_relative());
            (
                Verdict::Pass,
                Some(widest),
                format!("no difference was found; the widest bound is {limit}, on {}", widest.title()),
            )
        }
    };
    Audit {
        test: if mode == Mode::Curves { AuditKind::Curves } else { AuditKind::Equilibrium },
        verdict,
        effect: decisive.and_then(Point::effect),
        relative: decisive.is_some_and(Point::is_relative),
        reason,
        limits: match (mode, verdict) {
            (Mode::Equilibrium, Verdict::Pass) => "Only averages over time were compared. For the kinetics, give many runs from one start, and --as curves.",
            (Mode::Equilibrium, Verdict::Biased) => "A single run that is trapped in a metastable state looks the same; several runs tell them apart.",
            (Mode::Curves, Verdict::Biased) => "This holds if both sides have the same start and the same unit of time. Wrong kinetics can still lead to the right equilibrium.",
            _ => "",
        }
        .into(),
        differences: points.map(|point| point.record(standard)).collect(),
        ..Audit::default()
    }
}
