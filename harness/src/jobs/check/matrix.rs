//! The exact transition matrix of a small case, and the kernel's transitions against it.
//!
//! The law and ergodicity always count towards the verdict. Detailed balance counts if the scheme claims the true
//! kinetics. Transitions are counted out of the likeliest states, which are chosen before any run.

use std::collections::HashMap;
use std::time::Instant;

use spincheck_kernels::backend::{Cpu, Device};
use spincheck_kernels::oracle::{Chain, Findings, ranked};
use spincheck_models::{Enumerated, Enumeration, Field};
use spincheck_reports::{self as reports, Check, Matrix, Picture, Verdict};

use super::Terms;
use crate::Result;
use crate::case::Case;
use crate::devices::fastest;
use crate::jobs::proof::exact_check;
use crate::jobs::slices::SPINS;
use crate::stats::Fit;

pub const TRANSITION_MATRIX: &str = "transition-matrix";

/// The work of applying one sweep: the most for a check that was named, and for one that was not.
pub const MOST_WORK: f64 = (1u64 << 31) as f64;
pub const UNASKED_WORK: f64 = (1u64 << 27) as f64;
/// The rows that the kernel is held to, at most, and the work that they may take.
const ROWS: usize = 256;
const ROW_WORK: f64 = (1u64 << 27) as f64;
/// The child of the case's seed, beyond those of any study.
const STREAM: u32 = 1 << 16;
const BATCH_RUNS: u32 = 1 << 13;
const SWEEPS: u64 = 32;
/// The transitions that a pass takes, and the most batches that go into finding them.
const ENOUGH: u64 = 10_000;
const MAX_BATCHES: u32 = 256;

/// The kernel's transitions, as far as they were counted.
struct Counted<'d> {
    fit: Fit,
    runs: u32,
    device: &'d Device,
}

fn count<'d>(terms: Terms<'d>, chain: &Chain, sources: &[usize]) -> Result<Counted<'d>> {
    let rows = chain.rows(sources);
    let rarest_first: Vec<Vec<usize>> = rows.iter().map(|row| ranked(row).into_iter().rev().collect()).collect();
    let mut counts: HashMap<usize, HashMap<usize, u64>> =
        sources.iter().map(|&source| (source, HashMap::new())).collect();
    let case = terms.case.reshaped(&terms.case.facts.size, BATCH_RUNS, &terms.case.facts.scheme)?;
    let mut counted = Counted { fit: Fit::default(), runs: 0, device: fastest(terms.devices, &case) };
    let times: Vec<u64> = (0..=SWEEPS).map(|sweep| sweep * u64::from(chain.span())).collect();
    for batch in 0..MAX_BATCHES {
        let (mut before, mut fit) = (Vec::new(), Fit::default());
        Case { rng: case.rng.child(STREAM).child(batch), ..case.clone() }.start(counted.device)?.snapshots(
            &times,
            &mut |_, bits| {
                let now = bits.map_runs(|run| chain.number(bits, run));
                fit.is_impossible |= now.contains(&None);
                for (from, to) in before.iter().zip(&now).filter_map(|(&from, &to): (&Option<usize>, _)| from.zip(to)) {
                    counts.entry(from).and_modify(|row| *row.entry(to).or_default() += 1);
                }
                before = now;
            },
        )?;
        for ((source, row), order) in sources.iter().zip(&rows).zip(&rarest_first) {
            let mut found = vec![0; row.len()];
            counts[source].iter().for_each(|(&to, &count)| found[to] = count);
            fit.add(order.iter().map(|&to| (row[to], found[to])));
        }
        (counted.fit, counted.runs) = (fit, counted.runs + BATCH_RUNS);
        if counted.fit.tested >= ENOUGH
            || counted.fit.is_impossible
            || terms.deadline.is_some_and(|end| Instant::now() > end)
        {
            break;
        }
    }
    Ok(counted)
}

fn pictures(chain: &Chain, found: &Findings, field: Field) -> Vec<Picture> {
    let meanings = if let Field::Spins = field { SPINS } else { [('#', "particle"), ('.', "empty")] };
    let picture = |(title, pair): (&str, [usize; 2])| {
        let [first, second] = pair.map(|state| chain.draw(state));
        let legend = meanings.map(|(letter, name)| (letter, name.into())).into();
        Picture { title: title.into(), rows: [first, vec![String::new()], second].concat(), legend }
    };
    let unbalanced = (!found.obeys_balance())
        .then_some(("The largest net flux, from the upper state to the lower", found.worst_pair));
    unbalanced
        .into_iter()
        .chain(found.apart.map(|pair| ("Two states that do not both lead to the other", pair)))
        .map(picture)
        .collect()
}

pub(super) fn check(terms: Terms, enumeration: &Enumeration) -> Result<Check> {
    let case = terms.case;
    let Enumerated { chain, log_weights } = enumeration(&Cpu::new(case.tuning.threads, None)?);
    let found = chain.examine(&log_weights);
    let mut sources = ranked(&log_weights);
    sources.truncate(chain.affordable_rows(ROW_WORK).min(ROWS));
    let Counted { fit, runs, device } = count(terms, &chain, &sources)?;
    let kernel = match fit.p_value() {
        Some(p) if p < terms.alpha => Verdict::Biased,
        _ if fit.tested >= ENOUGH => Verdict::Pass,
        _ => Verdict::Inconclusive,
    };
    let faults = [
        (!found.keeps_law(), "does not keep the Boltzmann law"),
        (!found.obeys_balance() && case.facts.claims_kinetics, "breaks detailed balance"),
        (!found.is_ergodic(), "is not ergodic"),
        (kernel == Verdict::Biased, "is not what the kernel does"),
    ];
    let faults: Vec<_> = faults.into_iter().filter(|(applies, _)| *applies).map(|(_, fault)| fault).collect();
    let balance = if found.obeys_balance() {
        "obeys detailed balance"
    } else {
        "breaks detailed balance, which it does not promise,"
    };
    let reason = match (&faults[..], kernel) {
        ([], Verdict::Pass) => {
            format!("a sweep keeps the Boltzmann law, {balance} and is ergodic; the kernel follows it")
        }
        ([], _) => format!(
            "the matrix is sound, but only {} transitions could be tested, and it takes {ENOUGH}; raise --budget",
            fit.tested
        ),
        _ => format!("a sweep {}", faults.join(", and ")),
    };
    let matrix = Matrix {
        states: log_weights.len(),
        keeps_law: found.keeps_law(),
        law: found.law,
        detailed_balance: found.obeys_balance(),
        balance: found.balance,
        exhaustive: found.exhaustive,
        rounding: found.rounding,
        ergodic: found.is_ergodic(),
        cycles: found.cycles,
        weight_apart: found.weight_apart,
        changes_per_sweep: found.changes,
        kernel,
        transitions: fit.tested,
        p_value: fit.p_value(),
        pictures: pictures(&chain, &found, case.model.about().field),
    };
    let check = exact_check(case, device, TRANSITION_MATRIX, faults.is_empty(), reason);
    let verdict = if faults.is_empty() { kernel } else { Verdict::Biased };
    Ok(Check { case: reports::Case { runs, ..check.case.clone() }, verdict, matrix: Some(matrix), ..check })
}
