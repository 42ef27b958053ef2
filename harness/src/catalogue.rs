//! What `list` shows.

use spincheck_kernels::rng::{Algorithm, Rng, Seed};
use spincheck_models::{Key, SchemeEntry};
use spincheck_reports::{Entry, Model};
use strum::VariantArray;

use crate::jobs::check_names;
use crate::rng::known_failures;

pub fn models() -> Vec<Model> {
    let key = |key: &Key| Entry {
        name: key.name.into(),
        summary: format!("{}: {} (default {})", key.summary, key.domain, key.default_value()),
    };
    let scheme = |scheme: &SchemeEntry| {
        let options =
            scheme.options.iter().map(key).map(|option| format!("; :{}= sets the {}", option.name, option.summary));
        Entry { name: scheme.name.into(), summary: scheme.summary.to_string() + &options.collect::<String>() }
    };
    let model = |about: &'static spincheck_models::About| Model {
        name: about.name.into(),
        summary: about.summary.into(),
        keys: about.keys.iter().map(key).collect(),
        schemes: about.all_schemes().iter().map(scheme).collect(),
        holes: about.holes.iter().map(|&(cell, why)| Entry { name: cell.into(), summary: why.into() }).collect(),
        observables: about.observables.iter().map(|&name| name.into()).collect(),
        checks: check_names(about).map(String::from).collect(),
    };
    spincheck_models::models().iter().map(|entry| model(entry.about())).collect()
}

pub fn generators() -> Vec<Entry> {
    let entry = |&algorithm: &Algorithm| {
        let known = known_failures(Rng { algorithm, ..Rng::philox(Seed(0)) });
        let names: Vec<_> = known.into_iter().map(|(_, test)| test).collect();
        Entry { name: algorithm.to_string(), summary: if names.is_empty() { "none".into() } else { names.join(", ") } }
    };
    Algorithm::VARIANTS.iter().map(entry).collect()
}
