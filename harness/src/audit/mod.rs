//! Audits the output of other programs: for seams, and against a run or a model that is trusted.

mod compare;
mod data;
mod order;
mod seams;
mod sites;
mod spec;

use spincheck_reports::{Audit, Expected, Record, Verdict};

use crate::jobs::clocked;
use crate::{Error, Result, Settings, machine};
use compare::Reference;
use data::{Data, Frames};
pub use spec::{AuditSpec, Axis, Clock, Factor, Mode, ReferenceSpec};

/// The bound on seams that a pass needs, unless another is asked for.
const SEAM_RESOLUTION: f64 = 0.1;

/// Reads the files and judges them.
pub fn audit(spec: &AuditSpec, settings: &Settings) -> Result<Record> {
    settings.check()?;
    if !spec.at.is_sorted_by(|a, b| a < b) {
        return Err(Error::Input("the times of --at must rise".into()));
    }
    let model = spec.reference.model.as_deref().map(spincheck_models::find).transpose()?;
    let is_compared = model.is_some() || !spec.against.is_empty();
    let mut record = Record { alpha: settings.alpha, ..machine::record(&[]) };
    let (mut own, reading_s) = clocked(|| Data::read(&spec.files, spec, model, &mut record.warnings))?;
    let alpha = settings.alpha / if is_compared && own.frames.is_some() { 2.0 } else { 1.0 };
    let seams = own.frames.as_mut().map(|frames| search(frames, spec, alpha)).transpose()?;
    let comparison = if model.is_some() {
        let reference = Reference::new(spec, &own, settings)?;
        record.machine = reference.pool.record().machine;
        Some(compare::with_model(&own, &reference, spec, alpha)?)
    } else if is_compared {
        Some(compare::with_files(&own, &Data::read(&spec.against, spec, None, &mut record.warnings)?, spec, alpha)?)
    } else {
        None
    };
    // Beside a comparison, which sees more, a search that is left open does not count.
    let seams = seams.map(|seams| match seams.verdict {
        Verdict::Inconclusive if is_compared => Audit { expected: Expected::Any, ..seams },
        Verdict::Pass | Verdict::Inconclusive if !is_compared => Audit { limits: limits(spec), ..seams },
        _ => seams,
    });
    let named = |audit| Audit {
        files: own.name.clone(),
        data: own.summary(),
        bytes: own.bytes,
        reading_s,
        tolerance: spec.tolerance,
        ..audit
    };
    record.audits = seams.into_iter().chain(comparison).map(named).collect();
    Ok(record)
}

fn search(frames: &mut Frames, spec: &AuditSpec, alpha: f64) -> Result<Audit> {
    let (lattice, given) = (&frames.sites.lattice, spec.tile.as_ref().map_or(&[][..], |tile| &tile.0));
    let tile =
        [0, 1, 2].map(|axis| given.get(axis).or(given.first().filter(|_| given.len() == 1)).map(|&edge| edge as usize));
    let fits = |axis: usize| tile[axis].is_some_and(|edge| (4..=lattice.size[axis]).contains(&edge));
    if !given.is_empty() && (!(0..3).any(fits) || given.len() > 1 && given.len() != lattice.edges().len()) {
        return Err(Error::Input(format!("--tile does not fit frames of {lattice}; give edges from 4 up to theirs")));
    }
    let terms = seams::Terms {
        tile,
        open: [Axis::X, Axis::Y, Axis::Z].map(|axis| spec.open.contains(&axis)),
        alpha,
        tolerance: spec.tolerance,
        resolution: spec.resolution.unwrap_or(SEAM_RESOLUTION),
    };
    Ok(frames.seams.judge(&frames.sites, terms))
}

/// What a search for seams cannot see, and the commands that can.
fn limits(spec: &AuditSpec) -> String {
    let mut words: Vec<String> = spec.files.iter().take(4).map(|path| path.display().to_string()).collect();
    let more = if spec.files.len() > words.len() { " ..." } else { "" };
    let shape = spec.shape.iter().map(|shape| shape.0.iter().map(u32::to_string).collect::<Vec<_>>().join("x"));
    let dtype = spec.dtype.iter().map(ToString::to_string);
    let options = [("--shape", shape.collect()), ("--dtype", dtype.collect()), ("--column", spec.columns.clone())];
    let files = words.len();
    words.extend(
        options.into_iter().flat_map(|(name, values)| values.into_iter().flat_map(|value| [name.into(), value])),
    );
    let quoted = |words: &[String]| shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    let command = format!("spincheck audit {}{more} {}", quoted(&words[..files]), quoted(&words[files..]));
    format!(
        "This does not show that the simulation is unbiased. Tiles with a random origin leave no seam and keep their \
         bias, and an error that is the same everywhere leaves none either. To see those, compare it with a serial run, \
         or with one of the models that `spincheck list` shows:\n  {0} --against SERIAL_FILE\n  {0} --model MODEL --set \
         KEY=VALUE",
        command.trim_end()
    )
}
