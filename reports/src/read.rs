//! Reading what users stored.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{Estimate, FORMAT, Record};

/// The most bytes of a record, or of another program's results.
pub const MAX_RECORD_BYTES: u64 = 1 << 30;

/// Bytes as text: UTF-8, or UTF-16 if a mark at the start says so.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into()
}

/// The text of a file of at most so many bytes.
pub fn read_text(path: &Path, most: u64) -> io::Result<String> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > most || file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::other(format!("it may be at most {} MiB long", most >> 20)));
    }
    Ok(decode(&bytes))
}

/// Why a text is no record.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Unreadable {
    #[error("it is empty, or cut short")]
    Truncated,
    #[error("it is not a spincheck record: {0}")]
    Foreign(String),
    #[error("it has format {0}, and this spincheck reads up to {FORMAT}; use a newer one")]
    Newer(u64),
    #[error("it is damaged: {0}")]
    Damaged(String),
}

/// What every format begins with.
#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Head {
    format: u64,
    machine: Option<IgnoredAny>,
}

impl Record {
    /// A record from its JSON.
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        match serde_json::from_str(text) {
            Err(error) if error.is_eof() => return Err(Unreadable::Truncated),
            Err(error) => return Err(Unreadable::Foreign(error.to_string())),
            Ok(Head { format, .. }) if format > FORMAT.into() => return Err(Unreadable::Newer(format)),
            Ok(Head { machine: None, .. } | Head { format: 0, .. }) => {
                return Err(Unreadable::Foreign("it lacks a machine, or a format".into()));
            }
            Ok(_) => {}
        }
        let record: Self = serde_json::from_str(text).map_err(|error| Unreadable::Damaged(error.to_string()))?;
        record.fault().map_or(Ok(record), |fault| Err(Unreadable::Damaged(fault)))
    }

    /// What no command writes, and no chart could show.
    fn fault(&self) -> Option<String> {
        let is_speed =
            |Estimate { value, low, high }| [value, low, high].iter().all(|figure| (1e-30..1e30).contains(figure));
        let timing =
            self.timings.iter().find(|timing| !is_speed(timing.updates_per_s) || !is_speed(timing.ns_per_update));
        let series = self.series.iter().find(|series| {
            let is_short = |curve: &crate::Curve| [curve.mean.len(), curve.error.len()] != [series.t.len(); 2];
            series.t.is_empty() || series.observables.values().any(is_short)
        });
        let mut cases =
            self.timings.iter().map(|timing| &timing.case).chain(self.standings.iter().map(|found| &found.case));
        if let Some(case) = cases.find(|case| case.size.is_empty() || case.size.contains(&0)) {
            return Some(format!("{} has no size", case.workload()));
        }
        let timing = timing.map(|timing| format!("the speed of {} is no positive number", timing.case.workload()));
        timing.or(series.map(|series| format!("the series of {} lacks values", series.case.workload())))
    }
}
