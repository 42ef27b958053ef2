//! The record in the forms that CI services read.

mod junit;
mod markdown;
mod trackers;

use crate::Record;

/// A file's text, unless the record has nothing for it.
type Form = fn(&Record) -> Option<String>;

pub(crate) const FORMS: [(&str, Form); 4] = [
    ("summary.md", markdown::summary),
    ("junit.xml", junit::report),
    ("bencher.json", trackers::bencher),
    ("github-action-benchmark.json", trackers::github_action_benchmark),
];
