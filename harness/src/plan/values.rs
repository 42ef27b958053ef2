//! The values that options take.

use std::str::FromStr;
use std::time::Duration;

use crate::comparison::Stated;

/// The most times that a series can have.
pub const MAX_TIMES: u64 = 2_000_000;

/// `N`, `NxM` or `NxMxK`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Size(pub Vec<u32>);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let edges = text.split(['x', 'X', '×']).map(|edge| edge.trim().parse()).collect::<Result<_, _>>();
        edges.map(Self).map_err(|_| "write N or NxM in whole numbers below 2^32, such as 1024 or 64x32".into())
    }
}

/// A whole number of steps, which may have an exponent.
pub fn time(text: &str) -> Result<u64, String> {
    match text.trim().parse::<f64>() {
        Ok(time) if (0.0..=2f64.powi(53)).contains(&time) && time.fract() == 0.0 => Ok(time as u64),
        _ => Err(format!("`{text}` is not a time; write a whole number of steps from 0 up, such as 3000 or 1e5")),
    }
}

/// The same, of things.
pub fn count(text: &str) -> Result<u64, String> {
    time(text).map_err(|_| "write a whole number, such as 268435456 or 3e8".into())
}

/// Ascending times, none twice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Times(pub Vec<u64>);

impl FromStr for Times {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut times = match text.strip_prefix("log:") {
            Some(range) => logarithmic(range).ok_or(format!(
                "write log:FIRST..LAST/COUNT with 1 ≤ FIRST < LAST and 2 ≤ COUNT ≤ {MAX_TIMES}, such as log:1..1e5/50"
            ))?,
            // `1,000` is a thousand to some, and two times to others.
            None if text
                .split(',')
                .skip(1)
                .any(|time| time.len() == 3 && time.starts_with('0') && !time.contains('.')) =>
            {
                return Err("commas separate times; write a thousand as 1000".into());
            }
            None => text.split(',').map(time).collect::<Result<_, _>>()?,
        };
        times.sort_unstable();
        times.dedup();
        Ok(Self(times))
    }
}

fn logarithmic(text: &str) -> Option<Vec<u64>> {
    let (first, rest) = text.split_once("..")?;
    let (last, count) = rest.split_once('/')?;
    let (first, last, count) = (time(first).ok()? as f64, time(last).ok()? as f64, time(count).ok()?);
    let point = |index| (first * (last / first).powf(index as f64 / (count - 1) as f64)).round() as u64;
    (1.0 <= first && first < last && (2..=MAX_TIMES).contains(&count)).then(|| (0..count).map(point).collect())
}

/// A percentage, or a ratio that is not likely to be one without its sign.
pub fn share(text: &str) -> Result<f64, String> {
    let (number, unit, most) = text.strip_suffix('%').map_or((text, 1.0, 1.0), |number| (number, 100.0, 1e9));
    let number = number.trim().parse().ok().filter(|number| (0.0..most).contains(number));
    number
        .map(|number| number / unit)
        .ok_or("write a percentage from 0 up with its sign, or a ratio below 1, such as 5% or 0.05".into())
}

pub fn budget(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_millis(10)..=Duration::from_secs(24 * 3600);
    let budget = humantime::parse_duration(text).ok().filter(|budget| allowed.contains(budget));
    budget.ok_or("write a time from 10ms to 24h with its unit, such as 500ms or 10s".into())
}

pub fn timeout(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_millis(10)..=Duration::from_secs(365 * 24 * 3600);
    let timeout = humantime::parse_duration(text).ok().filter(|timeout| allowed.contains(timeout));
    timeout.ok_or("write a time from 10ms to 365days with its unit, such as 30s or 2h".into())
}

pub fn stated(text: &str) -> Result<Stated, String> {
    let (owner, figure) =
        text.rsplit_once('=').map_or((None, text), |(owner, figure)| (Some(owner.trim().into()), figure));
    let value = figure.trim().parse().ok().filter(|value| (1e-9..1e15).contains(value));
    value
        .map(|value| Stated { owner, value })
        .ok_or("write a positive number with no unit or separator, such as 700 or h100:cuda=700".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_come_out_ascending_and_distinct() {
        assert_eq!("30, 1e1,10,0".parse(), Ok(Times(vec![0, 10, 30])));
        assert_eq!("log:1..1e3/4".parse(), Ok(Times(vec![1, 10, 100, 1000])));
        assert_eq!("log:1..3/50".parse(), Ok(Times(vec![1, 2, 3])));
    }

    #[test]
    fn malformed_times_are_refused() {
        for text in ["", "1.5", "-1", "nan", "1,000", "log:0..10/5", "log:10..1/5", "log:1..10/1", "log:1..10", "1e300"]
        {
            assert!(text.parse::<Times>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_tolerance_may_be_a_percentage() {
        assert_eq!(["0.02", "2%"].map(share), [Ok(0.02), Ok(0.02)]);
    }
}
