//! Linear structure over GF(2).

/// How far the rank of a square matrix falls short. Each row is so many words.
pub fn rank_deficit(mut rows: Vec<Vec<u64>>) -> usize {
    let mut deficit = 0;
    while let Some(pivot) = rows.pop() {
        let Some(word) = pivot.iter().position(|&word| word != 0) else {
            deficit += 1;
            continue;
        };
        for row in rows.iter_mut().filter(|row| row[word] & (pivot[word] & pivot[word].wrapping_neg()) != 0) {
            row.iter_mut().zip(&pivot).for_each(|(own, other)| *own ^= other);
        }
    }
    deficit
}

/// Multiplies a polynomial by x, and adds a constant.
fn shift_in(words: &mut [u64], constant: bool) {
    words.iter_mut().fold(u64::from(constant), |carry, word| std::mem::replace(word, *word << 1 | carry) >> 63);
}

/// The length of the shortest linear recurrence that gives these bits, by Berlekamp and Massey's algorithm.
pub fn complexity(bits: impl ExactSizeIterator<Item = bool>) -> usize {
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
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_that_is_the_sum_of_others_lowers_the_rank() {
        let deficit = |rows: [u64; 3]| rank_deficit(rows.map(|row| vec![0, row]).into());
        assert_eq!([[1, 3, 7], [3, 5, 6], [0, 4, 4]].map(deficit), [0, 1, 2]);
    }

    #[test]
    fn a_shift_register_has_its_own_length_as_complexity() {
        let mut bits: Vec<bool> = (0..127).map(|place| place == 5).collect();
        (127..400).for_each(|place| bits.push(bits[place - 127] ^ bits[place - 126]));
        assert_eq!([complexity(bits.into_iter()), complexity([false, false, true].into_iter())], [127, 3]);
    }
}
