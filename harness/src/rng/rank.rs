//! The rank of matrices over GF(2).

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_that_is_the_sum_of_others_lowers_the_rank() {
        let deficit = |rows: [u64; 3]| rank_deficit(rows.map(|row| vec![0, row]).into());
        assert_eq!([[1, 3, 7], [3, 5, 6], [0, 4, 4]].map(deficit), [0, 1, 2]);
    }
}
