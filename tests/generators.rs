//! The generators, and their words in the kernels.

use proptest::prelude::*;
use spincheck_kernels::backend::{Cpu, Engine};
use spincheck_kernels::lattice::Panel;
use spincheck_kernels::rng::{Algorithm, Moment, Purpose, Rng, Seed, Seeding, Sequence, Skip};
use spincheck_kernels::{Result, Scalar};
use spincheck_models::Params;
use strum::VariantArray;

use crate::equipment::{seeded, skip};

/// So many words from a state.
fn words(algorithm: Algorithm, state: &[u32], count: usize) -> Vec<u32> {
    let mut words = vec![0; count];
    Sequence::new(algorithm, state).fill(&mut words);
    words
}

/// Knuth's multiplier, as both of Matsumoto's generators are seeded with it.
fn scrambled(before: u32, place: usize) -> u32 {
    (before ^ before >> 30).wrapping_mul(1_812_433_253).wrapping_add(place as u32)
}

#[test]
fn three_generators_give_their_authors_numbers() {
    let mut tiny = [1, 0x8F70_11EE, 0xFC78_FF1F, 0x3793_FDFF];
    (1..8).for_each(|place| tiny[place % 4] ^= scrambled(tiny[(place - 1) % 4], place));
    let mut twister = vec![5489];
    (1..624).for_each(|place| twister.push(scrambled(twister[place - 1], place)));
    let wide = |words: &[u32]| words.iter().copied().map(u64::from).collect::<Vec<_>>();
    let joined = wide(&words(Algorithm::Xoshiro256, &[1, 0, 2, 0, 3, 0, 4, 0], 20))
        .chunks(2)
        .map(|pair| pair[0] | pair[1] << 32)
        .collect();
    for (file, found) in [
        // Its first eight steps belong to the seeding.
        ("tinymt32_seed1", wide(&words(Algorithm::TinyMt32, &tiny, 58)[8..])),
        ("mt19937_seed5489", wide(&words(Algorithm::Mt19937, &twister, 10_000))),
        ("xoshiro256pp_state1234", joined),
    ] {
        let Ok(text) =
            std::fs::read_to_string(format!("{}/../../shared/reference/rng/{file}.txt", env!("CARGO_MANIFEST_DIR")))
        else {
            return skip("the generators' known numbers", "../shared/reference/rng is not beside the checkout");
        };
        let known: Vec<_> =
            text.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' ')).collect();
        assert!(known.len() >= 10);
        for (index, value) in known {
            assert_eq!(found[index.parse::<usize>().unwrap() - 1].to_string(), value.trim(), "{file} at {index}");
        }
    }
}

#[test]
fn philox_gives_the_words_of_the_kernels_at_consecutive_places() {
    let block = |time, place| {
        let moment = Moment::new(Seed(4 << 32 | 3), time, Scalar(0));
        moment.stream(Purpose::Sweep(0), Scalar(0), Scalar(place)).block(Scalar(0)).map(|word| word.0)
    };
    assert_eq!(words(Algorithm::Philox, &[u32::MAX, 7, 3, 4], 8), [block(7, u32::MAX), block(8, 0)].concat());
}

/// A recurrence on a list that only grows.
fn grown(state: &[u32], count: usize, next: impl Fn(&dyn Fn(usize) -> u32) -> u32) -> Vec<u32> {
    let mut all = state.to_vec();
    (0..count).for_each(|_| all.push(next(&|lag| all[all.len() - lag])));
    all
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn the_others_match_their_definitions(state in proptest::collection::vec(any::<u32>(), 250)) {
        let found = |algorithm: Algorithm| words(algorithm, &state[..algorithm.words()], 600);
        let congruence = |first: u64, factor: u64, increment: u64, word: fn(u64) -> u32| -> Vec<u32> {
            std::iter::successors(Some(first), |x| Some(x.wrapping_mul(factor).wrapping_add(increment))).skip(1).take(600).map(word).collect()
        };
        let (low, whole) = (u64::from(state[0]), u64::from(state[0]) | u64::from(state[1]) << 32);
        prop_assert_eq!(found(Algorithm::Lcg64), congruence(whole, 0x5851_F42D_4C95_7F2D, 0x1405_7B7E_F767_814F, |x| (x >> 32) as u32));
        prop_assert_eq!(found(Algorithm::Lcg32), congruence(low, 0x19_660D, 0x3C6E_F35F, |x| x as u32));
        prop_assert_eq!(found(Algorithm::Randu), congruence(low | 1, 0x1_0003, 0, |x| 2 * (x % (1 << 31)) as u32));
        prop_assert_eq!(&found(Algorithm::R250), &grown(&state, 600, |back| back(103) ^ back(250))[250..]);

        let wheel = grown(&state[..61], 600, |back| back(24).wrapping_add(back(55)));
        prop_assert_eq!(found(Algorithm::ParisiRapuano), (0..600).map(|k| wheel[k + 61] ^ wheel[k]).collect::<Vec<_>>());
        let shifts = grown(&state[..5], 600, |back| {
            let t = back(5) ^ back(5) >> 2;
            back(1) ^ back(1) << 4 ^ t ^ t << 1
        });
        let with_counter = (1..=600).map(|k| shifts[k as usize + 4].wrapping_add(state[5]).wrapping_add(362_437 * k));
        prop_assert_eq!(found(Algorithm::Xorwow), with_counter.collect::<Vec<_>>());
    }

    #[test]
    fn skipping_ahead_equals_stepping(seed: u64, blocks in 0..40_000usize) {
        for &algorithm in Algorithm::VARIANTS {
            let Some(skip) = Skip::new(algorithm, blocks as u64) else { continue };
            let first = Rng { algorithm, ..Rng::philox(Seed(seed)) }.states(1);
            let stepped = words(algorithm, &first, 8 * blocks + 700);
            for (skip, passed) in [(skip.clone(), 4 * blocks), (skip.doubled(), 8 * blocks)] {
                let mut state = first.clone();
                skip.apply(&mut state);
                prop_assert_eq!(&words(algorithm, &state, 700), &stepped[passed..][..700], "{}", algorithm);
            }
        }
    }

    /// No stepping reaches so far, but two skips must make their sum.
    #[test]
    fn long_skips_add_up(blocks in [0..1u64 << 63, 0..1u64 << 63]) {
        for algorithm in [Algorithm::Lcg64, Algorithm::TinyMt32, Algorithm::Xorwow, Algorithm::Xoshiro256, Algorithm::Mt19937] {
            let after = |skips: &[u64]| {
                let mut state = Rng { algorithm, ..Rng::philox(Seed(1)) }.states(1);
                skips.iter().for_each(|&blocks| Skip::new(algorithm, blocks).unwrap().apply(&mut state));
                words(algorithm, &state, 8)
            };
            prop_assert_eq!(after(&blocks), after(&[blocks[0] + blocks[1]]), "{}", algorithm);
        }
    }
}

#[test]
fn distinct_streams_lie_a_fixed_skip_apart() {
    for (algorithm, blocks) in [(Algorithm::Lcg64, 0x278D_DE6E_5FD2_9F05), (Algorithm::Mt19937, 0x9E37_79B9_7F4A_7C15)]
    {
        let (states, skip) =
            (Rng { algorithm, ..Rng::philox(Seed(1)) }.states(11), Skip::new(algorithm, blocks).unwrap());
        let mut state = states[..algorithm.words()].to_vec();
        for next in states.chunks(algorithm.words()).skip(1) {
            skip.apply(&mut state);
            assert_eq!(words(algorithm, &state, 8), words(algorithm, next, 8));
        }
    }
}

/// At an infinite temperature, heat bath flips a spin if its first random bit is clear.
#[test]
fn the_words_that_are_tested_for_neighbours_are_those_of_the_kernel() -> Result<()> {
    let (model, cpu) = (spincheck_models::find("ising2d")?, Cpu::new(None, None)?);
    let params = Params::parse(model.about().keys, ["rule=heat-bath", "start=cold", "T=1e9"])?;
    for &algorithm in Algorithm::VARIANTS {
        let rng = Rng { algorithm, seeding: Seeding::Distinct, seed: Seed(1) };
        let words = Panel::new(rng, 2, [3, 5], &cpu)?.sweep();
        let mut ensemble = model.configure(&[192, 20], 2, &params, None)?.start(Engine::Cpu(cpu.clone()), rng, 1)?;
        ensemble.snapshots(&[1], &mut |_, bits| {
            // The other colour's words come later if any site of the first stays open for long.
            let sites = (0..2 * 20 * 192).map(|site| (site / 3840, site / 192 % 20, site % 192));
            let alike = sites.filter(|&(run, y, x)| {
                let word = words[((run * 5 + y / 4) * 3 + x / 64) * Panel::WORDS + y % 4];
                (x + y) % 2 == 0 && bits.run(run as u32)[y * 6 + x / 32] >> (x % 32) & 1 != word >> (x / 2 % 32) & 1
            });
            assert_eq!(alike.count(), 20 * 192, "{algorithm}");
        })?;
    }
    Ok(())
}
