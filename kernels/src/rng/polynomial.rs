//! Polynomials over GF(2), as their coefficients from the constant on.

/// Multiplies a packed polynomial by x, and adds a constant.
fn shift_in(words: &mut [u64], constant: bool) {
    words.iter_mut().fold(u64::from(constant), |carry, word| std::mem::replace(word, *word << 1 | carry) >> 63);
}

/// The characteristic polynomial of the shortest linear recurrence that gives these bits, by Berlekamp and Massey's
/// algorithm. Its degree is the length of the recurrence.
pub fn shortest_recurrence(bits: impl ExactSizeIterator<Item = bool>) -> Vec<bool> {
    // The bits so far with the latest lowest, the recurrence, and the one before its last growth, kept in step.
    let [mut recent, mut current, mut earlier] = [(); 3].map(|()| vec![0u64; bits.len() / 64 + 2]);
    let mut length = 0;
    (current[0], earlier[0]) = (1, 1);
    for (count, bit) in bits.enumerate() {
        let used = count / 64 + 2;
        shift_in(&mut recent[..used], bit);
        shift_in(&mut earlier[..used], false);
        if current[..used].iter().zip(&recent).fold(0, |sum, (a, b)| sum ^ (a & b)).count_ones() % 2 == 1 {
            let grows = 2 * length <= count;
            for (current, earlier) in current[..used].iter_mut().zip(&mut earlier) {
                (*current, *earlier) = (*current ^ *earlier, if grows { *current } else { *earlier });
            }
            length = if grows { count + 1 - length } else { length };
        }
    }
    (0..=length).rev().map(|lag| current[lag / 64] >> (lag % 64) & 1 == 1).collect()
}

/// A polynomial to take remainders by.
#[derive(Clone)]
pub(super) struct Modulus {
    pub degree: usize,
    /// The exponents of its other terms, in ascending order.
    terms: Vec<usize>,
}

impl Modulus {
    pub fn new(polynomial: &[bool]) -> Self {
        let degree = polynomial.len() - 1;
        Self { degree, terms: (0..degree).filter(|&exponent| polynomial[exponent]).collect() }
    }

    /// The remainder of a polynomial's square, or of x times that.
    pub fn square(&self, polynomial: &[bool], times_x: bool) -> Vec<bool> {
        let mut square: Vec<_> = polynomial.iter().flat_map(|&term| [term && !times_x, term && times_x]).collect();
        // So many of the highest terms can be folded back at once, with none landing among them.
        let gap = self.degree - self.terms[self.terms.len() - 1];
        while square.len() > self.degree {
            let top = square.split_off(self.degree.max(square.len() - gap));
            let shift = square.len() - self.degree;
            for exponent in &self.terms {
                square[shift + exponent..].iter_mut().zip(&top).for_each(|(term, other)| *term ^= other);
            }
        }
        square
    }

    /// The remainder of a power of x.
    pub fn power(&self, exponent: u128) -> Vec<bool> {
        let bits = (0..u128::BITS - exponent.leading_zeros()).rev();
        bits.fold(vec![true], |power, bit| self.square(&power, exponent >> bit & 1 == 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shift_register_is_its_own_shortest_recurrence() {
        let mut bits: Vec<bool> = (0..127).map(|place| place == 5).collect();
        (127..400).for_each(|place| bits.push(bits[place - 127] ^ bits[place - 126]));
        let Modulus { degree, terms } = Modulus::new(&shortest_recurrence(bits.into_iter()));
        assert_eq!((degree, terms), (127, vec![0, 1]));
        assert_eq!(shortest_recurrence([false, false, true].into_iter()).len(), 4);
    }
}
