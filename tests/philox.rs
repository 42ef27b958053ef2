//! Philox4x32-10 against the known answers of Random123 1.14 (D. E. Shaw Research).

use spincheck_kernels::Scalar;
use spincheck_kernels::rng::philox;

use crate::equipment::skip;

/// Checks one vector: four words of counter, two of key, four of output.
fn assert_known(words: &[u32]) {
    let word = |index: usize| Scalar(words[index]);
    assert_eq!(philox([[0, 1, 2, 3].map(word)], [4, 5].map(word)), [[6, 7, 8, 9].map(word)]);
}

#[test]
fn the_digits_of_pi_give_the_published_block() {
    let counter = [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344];
    let output = [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1];
    assert_known(&[&counter[..], &[0xa409_3822, 0x299f_31d0], &output].concat());
}

#[test]
fn every_vector_of_the_reference_file_is_reproduced() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/reference/rng/random123_kat.txt");
    let Ok(file) = std::fs::read_to_string(path) else {
        return skip("Random123's file of vectors", "../shared/reference/rng is not beside the checkout");
    };
    let vectors: Vec<_> = file.lines().filter_map(|line| line.strip_prefix("philox4x32 10 ")).collect();
    assert_eq!(vectors.len(), 3);
    for vector in vectors {
        assert_known(&vector.split_whitespace().map(|word| u32::from_str_radix(word, 16).unwrap()).collect::<Vec<_>>());
    }
}
