//! From the findings to a verdict.

use spincheck_reports::{Audit, AuditKind, Seam, Verdict, bound};

use super::findings::{Finding, Hunt, Measure, Terms};
use super::ledger::{Ledger, MIN_EDGE};
use super::wording::listed;
use super::{Seams, dead, picture};
use crate::audit::sites::{AXES, Feature, Sites};

impl Seams {
    pub fn judge(&mut self, sites: &Sites, terms: Terms) -> Audit {
        self.ledgers.iter_mut().for_each(Ledger::settle);
        let hunt = Hunt::new(self, sites, terms);
        let audit = Audit { test: AuditKind::Seams, alpha: terms.alpha, relative: true, ..Audit::default() };
        if hunt.axes.is_empty() {
            return Audit {
                reason: format!("a seam needs an edge of {MIN_EDGE} sites or more to show, and more between walls"),
                ..audit
            };
        }
        let measures = hunt.measures();
        let findings = hunt.run(&measures);
        let bounds = findings.iter().filter_map(|found| Some((found.task.measure, found.bound?)));
        let (Some(top), Some((loosest, reach))) = (findings.first(), bounds.max_by(|a, b| a.1.total_cmp(&b.1))) else {
            return Audit {
                reason: "the sites all have one value, in single precision, so no seam could show".into(),
                ..audit
            };
        };
        let dead = dead::lines(self, sites, &hunt.floor, &hunt.axes).filter(|_| terms.tolerance < 1.0);
        let changes = measures.iter().find(|measure| measure.ledger.feature == Feature::Changed);
        let (&Measure { ledger, scale, .. }, period) = match dead.as_ref().zip(changes) {
            Some((seams, changes)) => (changes, Some(seams[0].period)),
            None if top.best.is_significant => (top.task.measure, Some(top.best.comb.period)),
            None => (loosest, None),
        };
        let profile = |&axis: &usize| {
            (AXES[axis].into(), picture::profile(&hunt.floor.lines(ledger, &[axis], 1).means, period, scale))
        };
        let audit = Audit {
            pictured: ledger.feature.to_string(),
            map: picture::map(ledger, sites.lattice.size, &self.before, period, scale),
            profiles: hunt.axes.iter().map(profile).collect(),
            ..audit
        };
        let (allowed, p_value) =
            (terms.resolution.max(terms.tolerance), findings.iter().map(|found| found.best.p_value).reduce(f64::min));
        if let Some(seams) = dead {
            let reason = format!("no site ever changes on the lines {}", listed(&seams));
            Audit { verdict: Verdict::Biased, effect: Some(seams[0].effect), reason, seams, ..audit }
        } else if top.is_proven() {
            let (effect, p_value, seams) = (Some(top.effect()), Some(top.best.p_value), by_axis(&findings, sites));
            Audit { verdict: Verdict::Biased, effect, p_value, reason: top.sentence(sites), seams, ..audit }
        } else if let Some(doubt) = &top.doubt {
            Audit { reason: format!("{}, but {doubt}", top.sentence(sites)), ..audit }
        } else if reach <= allowed {
            let among =
                if terms.tile == [None; 3] { "" } else { " at the borders of that --tile; no other was looked for" };
            Audit {
                verdict: Verdict::Pass,
                bound: Some(reach),
                p_value,
                reason: format!("no seam above {}{among}", bound(reach, true)),
                ..audit
            }
        } else {
            let reason = format!(
                "no seam was found, but one of {} in {} is possible, and a pass needs {}; about {:.0} times as many \
                 independent frames would decide",
                bound(reach, true),
                ledger.feature,
                bound(allowed, true),
                (1.2 * reach / allowed).powi(2).ceil()
            );
            Audit { bound: Some(reach), p_value, reason, ..audit }
        }
    }
}

/// The first seam that is proven along each axis.
fn by_axis(findings: &[Finding], sites: &Sites) -> Vec<Seam> {
    let mut seams: Vec<_> =
        findings.iter().take_while(|found| found.is_proven()).flat_map(|found| found.seams(sites)).collect();
    seams.sort_by(|a, b| a.axis.cmp(&b.axis));
    seams.dedup_by(|later, first| later.axis == first.axis);
    seams
}
