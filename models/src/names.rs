//! The error for a name that is not on its list.

use spincheck_kernels::Error;

/// Says that `given` is no `kind` of thing that is known, with the nearest name and all the others.
pub fn unknown<'a>(kind: &str, given: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let known: Vec<_> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&name.to_lowercase(), &given.to_lowercase());
    let nearest =
        known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) > 0.7);
    let hint = nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
    let choices = if known.is_empty() { "none".into() } else { known.join(", ") };
    Error::Input(format!("unknown {kind} `{given}`{hint} (choices: {choices})"))
}
