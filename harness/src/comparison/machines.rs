//! Machines side by side, on the cases that all of them have.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use spincheck_reports::{Estimate, Mean, Published, RECORD, Record, Remark, Standing, Timing, grouped};
use statrs::statistics::{Data, Median, Statistics};

use crate::stats::{self, PROCESS_NOISE};
use crate::stored::{self, Results, in_file};
use crate::{Error, Result, machine};

/// A figure that the user gives for a machine, or for one backend of it.
#[derive(Debug, Clone)]
pub struct Stated {
    /// `MACHINE` or `MACHINE:BACKEND`. Without it, figures go to the machines in order.
    pub owner: Option<String>,
    /// Positive.
    pub value: f64,
}

/// What to compare.
#[derive(Debug, Clone, Default)]
pub struct Contest {
    /// Each machine's records. Ratios are to the first.
    pub paths: Vec<PathBuf>,
    /// The steps of the job whose time is given.
    pub steps: u64,
    /// The power drawn, in place of what was measured.
    pub watts: Vec<Stated>,
    /// In any one currency.
    pub prices: Vec<Stated>,
    /// Whether to add other codes' figures.
    pub published: bool,
}

/// A machine's figure for one case on one backend.
struct Entry {
    machine: usize,
    date: String,
    timing: Timing,
}

/// A ratio of speeds as its logarithm, with its error within the processes.
#[derive(Clone, Copy)]
struct Ratio(f64, f64);

impl Ratio {
    fn of(own: &Entry, other: &Entry) -> Self {
        let [own, other] = [own, other].map(|entry| &entry.timing);
        Self(
            (own.updates_per_s.value / other.updates_per_s.value).ln(),
            stats::error_within(own).hypot(stats::error_within(other)),
        )
    }

    /// One process may have timed all its cases, so its noise does not average out.
    fn estimate(ratios: &[Self]) -> Estimate {
        let variance = ratios.iter().map(|ratio| ratio.1.powi(2)).mean() / ratios.len() as f64;
        stats::ratio(ratios.iter().map(|ratio| ratio.0).mean(), (variance + 2.0 * PROCESS_NOISE.powi(2)).sqrt())
    }
}

fn fastest<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Option<&'a Entry> {
    entries.into_iter().max_by(|a, b| a.timing.updates_per_s.value.total_cmp(&b.timing.updates_per_s.value))
}

impl Contest {
    /// The last part of the paths that tells them all apart, or else the whole of each.
    fn labels(&self) -> Vec<String> {
        let part = |path: &PathBuf, back| {
            Some(path.iter().rev().filter(|part| *part != RECORD).nth(back)?.display().to_string())
        };
        let mut levels =
            (0..).map_while(|back| self.paths.iter().map(|path| part(path, back)).collect::<Option<Vec<_>>>());
        let distinct = levels.find(|parts| parts.iter().collect::<HashSet<_>>().len() == parts.len());
        distinct.unwrap_or_else(|| self.paths.iter().map(|path| path.display().to_string()).collect())
    }

    /// The latest timing of each of a machine's cases, on hardware.
    fn entries(&self, machine: usize, remarks: &mut Record) -> Result<Vec<Entry>> {
        let path = &self.paths[machine];
        let mut all = stored::records(path)?;
        all.retain(|(_, results)| !results.figures.is_empty());
        stored::check_hardware(&all, "name a folder for each machine")?;
        remarks.warnings.extend(all.iter().filter_map(stored::unfinished));
        all.sort_by(|a, b| b.1.record.machine.date.cmp(&a.1.record.machine.date));
        let (mut seen, mut entries) = (HashSet::new(), Vec::new());
        for (_, Results { record, .. }) in &all {
            let fresh = record.timings.iter().filter(|timing| seen.insert(record.name_of(&timing.case)));
            entries.extend(fresh.map(|timing| Entry {
                machine,
                date: record.machine.date.clone(),
                timing: timing.clone(),
            }));
        }
        if entries.extract_if(.., |entry| entry.timing.case.software).count() > 0 {
            remarks
                .skipped
                .push(Remark::new(format!("the software adapter of {}", path.display()), "it is no hardware"));
        }
        if entries.is_empty() { Err(in_file(path, "it holds no timing on hardware")) } else { Ok(entries) }
    }
}

/// Each stated figure by its owner.
fn by_owner(option: &str, stated: &[Stated], labels: &[String], entries: &[Entry]) -> Result<BTreeMap<String, f64>> {
    let of_backends = entries.iter().map(|entry| format!("{}:{}", labels[entry.machine], entry.timing.case.backend));
    let owners: std::collections::BTreeSet<_> = labels.iter().cloned().chain(of_backends).collect();
    let owned = |(place, Stated { owner, value }): (usize, &Stated)| match owner {
        Some(owner) if owners.contains(owner) => Ok((owner.clone(), *value)),
        Some(owner) => Err(spincheck_models::unknown("machine", owner, owners.iter().map(String::as_str))),
        None if stated.len() == labels.len() => Ok((labels[place].clone(), *value)),
        None => Err(Error::Input(format!("{option} takes a figure for each machine in order, or MACHINE=FIGURE"))),
    };
    stated.iter().enumerate().map(owned).collect()
}

/// Sets machines side by side. Where a backend timed a case in several ways, the fastest counts.
pub fn compare(contest: &Contest) -> Result<Record> {
    let (labels, mut record, mut entries) = (contest.labels(), machine::record(&[]), Vec::new());
    for machine in 0..labels.len() {
        entries.extend(contest.entries(machine, &mut record)?);
    }
    let (watts, prices) = (
        by_owner("--watts", &contest.watts, &labels, &entries)?,
        by_owner("--price", &contest.prices, &labels, &entries)?,
    );
    let is_common = |all: &[&Entry]| (0..labels.len()).all(|machine| all.iter().any(|entry| entry.machine == machine));
    let (common, partial): (Vec<_>, Vec<_>) =
        grouped(&entries, |entry| entry.timing.case.workload()).into_iter().partition(|(_, all)| is_common(all));
    if common.is_empty() {
        return Err(Error::Input("the machines have no case in common; run one plan on each".into()));
    } else if !partial.is_empty() {
        record.skipped.push(Remark::new(format!("{} cases", partial.len()), "not every machine has them"));
    }

    let drifting = common.iter().filter(|(_, all)| all.iter().any(|entry| entry.timing.drifting));
    record
        .warnings
        .extend(drifting.map(|(name, _)| Remark::new(name, "a timing of it drifted, which widens its intervals")));

    let mut ratios: BTreeMap<(usize, bool, String, String), Vec<Ratio>> = BTreeMap::new();
    for (_, all) in common {
        let by_backend = grouped(all, |entry| format!("{} {}", entry.machine, entry.timing.case.backend));
        let field: Vec<_> = by_backend.into_iter().filter_map(|(_, entries)| fastest(entries)).collect();
        let find = |machine, backend: Option<&str>| {
            fastest(field.iter().copied().filter(|entry| {
                entry.machine == machine && backend.is_none_or(|name| name == entry.timing.case.backend)
            }))
        };
        for &entry in &field {
            let (Entry { machine, timing, .. }, backend) = (entry, entry.timing.case.backend.as_str());
            let mut over = |other: Option<&Entry>, kind: &str, name: String| {
                let ratio = Ratio::of(entry, other.filter(|other| !std::ptr::eq(*other, entry))?);
                ratios.entry((*machine, kind == "best", kind.into(), name)).or_default().push(ratio);
                Some(Ratio::estimate(&[ratio]))
            };
            let is_best = find(*machine, None).is_some_and(|best| std::ptr::eq(best, entry));
            let stated = |figures: &BTreeMap<String, f64>| {
                figures.get(&format!("{}:{backend}", labels[*machine])).or(figures.get(&labels[*machine])).copied()
            };
            record.standings.push(Standing {
                machine: labels[*machine].clone(),
                case: timing.case.clone(),
                date: entry.date.clone(),
                updates_per_s: timing.updates_per_s,
                over_first: over(find(0, Some(backend)), backend, format!("{backend} of {}", labels[0])),
                over_first_best: over(find(0, None).filter(|_| is_best), "best", format!("the best of {}", labels[0])),
                over_cpu: over(find(*machine, Some("cpu")), backend, "its own CPU".into()),
                job_steps: contest.steps,
                job_s: Some(contest.steps as f64 * Data::new(timing.seconds_per_step()).median())
                    .filter(|seconds| seconds.is_finite()),
                share_of_ceiling: timing.share_of_ceiling,
                updates_per_joule: stated(&watts).or(timing.watts).map(|watts| timing.updates_per_s.value / watts),
                watts_are_stated: stated(&watts).is_some(),
                updates_per_s_per_price: stated(&prices).map(|price| timing.updates_per_s.value / price),
            });
        }
    }
    let mean = |((machine, _, backend, over), ratios): ((usize, _, _, _), Vec<_>)| Mean {
        machine: labels[machine].clone(),
        backend,
        over,
        cases: ratios.len(),
        ratio: Ratio::estimate(&ratios),
    };
    record.means = ratios.into_iter().map(mean).collect();
    let is_relevant =
        |figure: &Published| contest.published && record.standings.iter().any(|own| own.case.model == figure.model);
    record.published = published().filter(is_relevant).collect();
    Ok(record)
}

fn published() -> impl Iterator<Item = Published> {
    let tables: BTreeMap<String, Vec<Published>> =
        toml::from_str(include_str!("published.toml")).expect("the table is valid");
    tables.into_values().flatten()
}
