//! What can change besides speed: a case can vanish, a verdict can get worse, and a trajectory can differ.

use std::collections::{BTreeMap, BTreeSet};

use spincheck_reports::{Aspect, Case, Expected, Gate, Outcome, Proof, Record, Remark, Verdict};

use crate::stored::Results;

/// A case's hashes, by trajectory version, seed and time. There are several only if it does not repeat.
type Hashes = BTreeMap<(u32, u64, u64), BTreeSet<String>>;

/// What one side knows, by name.
#[derive(Default)]
struct Known {
    /// Everything that was timed, checked or simulated.
    present: BTreeSet<String>,
    /// The worst verdict of each check that has a say.
    verdicts: BTreeMap<String, (Outcome, Verdict)>,
    hashes: BTreeMap<String, Hashes>,
}

impl Known {
    fn new(side: &[Results]) -> Self {
        let mut known = Self::default();
        for Results { figures, record, .. } in side {
            known.present.extend(figures.iter().map(|figure| figure.name.clone()));
            for check in &record.checks {
                // A check takes as many runs as it needs, and its statistics whichever device suits those.
                let case = Case { runs: 1, ..check.case.clone() };
                let case = if check.proofs.is_empty() { case.workload() } else { record.name_of(&case) };
                let name = format!("{} of {case}", check.check);
                known.add_verdict(name, check.expected, check.verdict);
                known.add_proofs(record, &check.case, &check.proofs);
            }
            for found in &record.streams {
                known.add_verdict(
                    format!("{} ({}) of {}", found.test, found.group, found.rng),
                    found.expected,
                    found.verdict,
                );
            }
            record.timings.iter().for_each(|timing| known.add_proofs(record, &timing.case, &timing.proofs));
            for series in &record.series {
                let name = format!("sim of {}", record.name_of(&series.case));
                known.add_hash(&name, &series.case, series.t.last().copied().unwrap_or_default(), &series.state_hash);
                known.present.insert(name);
            }
        }
        known
    }

    fn add_verdict(&mut self, name: String, expected: Expected, verdict: Verdict) {
        if expected != Expected::Any {
            let found = (expected.outcome(verdict), verdict);
            let worst = self.verdicts.entry(name.clone()).or_insert(found);
            *worst = std::cmp::max_by_key(*worst, found, |found| found.0);
        }
        self.present.insert(name);
    }

    fn add_hash(&mut self, name: &str, case: &Case, time: u64, hash: &str) {
        self.hashes
            .entry(name.into())
            .or_default()
            .entry((case.trajectory, case.seed, time))
            .or_default()
            .insert(hash.into());
    }

    fn add_proofs(&mut self, record: &Record, case: &Case, proofs: &[Proof]) {
        for Proof { size, runs, steps, state_hash, .. } in proofs {
            let name =
                format!("proof of {}", record.name_of(&Case { size: size.clone(), runs: *runs, ..case.clone() }));
            self.add_hash(&name, case, *steps, state_hash);
        }
    }
}

/// A gate for all that both sides know, and for all that only the base has; and what could not be compared.
pub fn between(base: &[Results], new: &[Results]) -> (Vec<Gate>, Vec<Remark>) {
    let (base, new) = (Known::new(base), Known::new(new));
    let gate = |name: &String, aspect, is_worse, reason| {
        let outcome = if is_worse { Outcome::Regression } else { Outcome::Pass };
        Gate { name: name.clone(), aspect, outcome, reason, ..Gate::default() }
    };
    let vanished = base.present.iter().filter(|name| !new.present.contains(*name));
    let mut gates: Vec<_> =
        vanished.map(|name| gate(name, Aspect::Vanished, true, "only the base has it".into())).collect();
    for (name, after) in &new.verdicts {
        match base.verdicts.get(name) {
            Some(before) => gates.push(gate(
                name,
                Aspect::Verdict,
                after.0 > before.0,
                format!("it was {}, and is {}", before.1, after.1),
            )),
            None if after.0 == Outcome::Regression => {
                gates.push(gate(name, Aspect::Verdict, true, format!("it is new, and {}", after.1)))
            }
            None => {}
        }
    }
    let muted = base.verdicts.keys().filter(|name| new.present.contains(*name) && !new.verdicts.contains_key(*name));
    gates.extend(muted.map(|name| gate(name, Aspect::Verdict, true, "any verdict is now put up with".into())));
    for (name, hashes) in &base.hashes {
        let shared =
            || hashes.iter().filter_map(|(moment, before)| Some((moment, before, new.hashes.get(name)?.get(moment)?)));
        if let Some(((_, seed, time), before, after)) =
            shared().find(|(_, before, after)| !after.is_subset(before)).or(shared().next_back())
        {
            let [was, is] = [before, after].map(|hashes| hashes.iter().cloned().collect::<Vec<_>>().join(" or "));
            gates.push(gate(
                name,
                Aspect::Hash,
                !after.is_subset(before),
                format!("under seed {seed} at t = {time} it was {was}, and is {is}"),
            ));
        }
    }
    let [before, after] =
        [base, new].map(|side| side.hashes.values().flat_map(Hashes::keys).map(|moment| moment.0).max());
    let versions = before.zip(after).filter(|(before, after)| before != after);
    let warning = |(before, after)| {
        Remark::new(
            "state hashes",
            format!("they are not compared, as the trajectory version went from {before} to {after}"),
        )
    };
    (gates, versions.map(warning).into_iter().collect())
}

/// What could not run on the new side, unless it could not on the other either.
pub fn failures(base: &[Results], new: &[Results]) -> Vec<Remark> {
    let [old, all] = [base, new].map(|side| side.iter().flat_map(|results| &results.record.failures));
    all.filter(|failure| old.clone().all(|known| known.subject != failure.subject)).cloned().collect()
}

/// Whether anything was timed, checked or simulated on both sides.
pub fn overlap(base: &[Results], new: &[Results]) -> bool {
    let new = Known::new(new);
    Known::new(base).present.iter().any(|name| new.present.contains(name))
}
