//! Numbers as people read them.

use crate::Measured;

/// `value` to some significant digits, with an exponent only if it is very large or small.
pub fn digits(value: f64, count: usize) -> String {
    let exponent = value.abs().log10().floor();
    if value == 0.0 {
        "0".into()
    } else if (-3.0..6.0).contains(&exponent) {
        format!("{value:.*}", (count as f64 - 1.0 - exponent).max(0.0) as usize)
    } else {
        format!("{value:.*e}", count - 1)
    }
}

/// A bound, in percent if it is `relative`, and rounded up to two digits so that it stays one.
pub fn bound(value: f64, relative: bool) -> String {
    let (value, sign) = if relative { (100.0 * value, "%") } else { (value, "") };
    let unit = 10f64.powf(value.log10().floor() - 1.0);
    let rounded = if unit > 0.0 { (value / unit - 1e-9).ceil() * unit } else { 0.0 };
    format!("{}{sign}", digits(rounded, 2))
}

/// A ratio in percent, with its sign.
pub fn signed_percent(ratio: f64) -> String {
    format!("{}{}%", if ratio > 0.0 { "+" } else { "" }, digits(100.0 * ratio, 3))
}

/// A mean with its error, if it has one.
pub(crate) fn measured(Measured { mean, error }: Measured) -> String {
    match (mean, error) {
        (Some(mean), Some(error)) => format!("{} ± {}", digits(mean, 7), digits(error, 2)),
        (Some(mean), None) => digits(mean, 7),
        (None, _) => "undefined".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_significant_digits() {
        let shown = [4728.7, 0.05684, 2.1e-4, -1.5, 4.7e12, 0.0].map(|value| digits(value, 3));
        assert_eq!(shown, ["4729", "0.0568", "2.10e-4", "-1.50", "4.70e12", "0"]);
    }

    #[test]
    fn a_bound_is_never_rounded_down() {
        assert_eq!([0.001_21, 0.05, 0.0].map(|ratio| bound(ratio, true)), ["0.13%", "5.0%", "0%"]);
    }
}
