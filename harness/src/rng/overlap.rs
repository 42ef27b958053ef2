//! Whether two streams, or one stream twice, run through the same words, at any distance.

use std::collections::HashSet;

use super::battery::Test;

/// The marks that are kept. When there are more, half as many places are marked.
const MARKS: usize = 1 << 18;

/// A place is marked if its word is small, and known by that word and the next three. The mark depends on the words
/// alone, so streams that share a stretch share its marks.
#[derive(Default)]
pub struct Overlap {
    marks: HashSet<[u32; 4]>,
    halvings: u32,
    places: f64,
    met: bool,
}

impl Test for Overlap {
    fn take(&mut self, block: &[u32], _: u64) {
        let marked = |halvings, word: u32| word.leading_zeros() >= halvings;
        for window in block.windows(4) {
            if marked(self.halvings, window[0]) {
                self.met |= !self.marks.insert([window[0], window[1], window[2], window[3]]);
                if self.marks.len() > MARKS {
                    self.halvings += 1;
                    self.marks.retain(|mark| marked(self.halvings, mark[0]));
                }
            }
        }
        self.places += block.len() as f64;
    }

    /// Any two places agree with the chance 2⁻¹²⁸.
    fn p_value(&self) -> f64 {
        if self.met { self.places.powi(2) / 2f64.powi(129) } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::tests::philox;

    #[test]
    fn a_short_stretch_is_known_again_long_after() {
        let (words, mut test) = (philox(1, 1 << 23), Overlap::default());
        test.take(&words, 0);
        assert_eq!(test.p_value(), 1.0);
        test.take(&words[5000..7000], 1);
        assert!(test.p_value() < 1e-20 && test.marks.len() <= MARKS);
    }
}
