//! The generators, and `rng`.

use std::io::{Read, Write};
use std::process::Stdio;

use proptest::prelude::*;
use spincheck::reports::{Group, Record, Verdict};
use spincheck::rng::{Source, Trial};
use spincheck_kernels::Scalar;
use spincheck_kernels::rng::{Algorithm, Purpose};

use crate::binary::{command, record};
use crate::equipment::{seeded, skip};

/// So many words from a state.
fn words(algorithm: Algorithm, state: &[u32], count: usize) -> Vec<u32> {
    let (mut state, mut words): (Vec<_>, _) = (state.iter().copied().map(Scalar).collect(), Vec::new());
    assert_eq!(state.len(), algorithm.words());
    while words.len() < count {
        algorithm.step(&mut state, |word| words.push(word.0));
    }
    words[..count].into()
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
        let moment = spincheck_kernels::rng::Moment { key: [Scalar(3), Scalar(4)], time: Scalar(time) };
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
}

fn failures(record: &Record) -> Vec<&str> {
    record.streams.iter().filter(|found| found.verdict == Verdict::Biased).map(|found| found.test.as_str()).collect()
}

#[test]
fn philox_passes_and_the_twister_is_only_linear() {
    assert_eq!(record("rng --rng philox", 0).streams.len(), 12);
    let twister = record("rng --rng mt19937 --words 7e7", 1);
    assert_eq!(failures(&twister), ["linear-complexity"]);
    assert!(twister.streams.iter().all(|found| found.known == (found.verdict == Verdict::Biased)));
}

#[test]
fn distinct_streams_pass_and_each_bad_seeding_is_caught_across_them() {
    let sound = record("rng --rng philox --streams 100 --budget 10m", 0);
    assert_eq!((sound.streams.len(), sound.skipped.len()), (20, 1));
    for (options, test) in [
        ("philox --seeding same", "overlap"),
        ("xoshiro256 --seeding shifted", "overlap"),
        ("philox --seeding seed-plus-rank", "overlap"),
        ("lcg64 --seeding consecutive", "serial"),
    ] {
        let found = record(&format!("rng --rng {options} --streams 5 --words 7e7 --budget 10m"), 1).streams;
        let found = found.iter().find(|found| found.group == Group::Across && found.test == test).unwrap();
        assert_eq!(found.verdict, Verdict::Biased, "{options}");
    }
}

#[test]
fn a_linear_lowest_bit_shows_once_the_width_of_the_words_is_given() {
    // Vigna's xorshift128+.
    let mut state = [0x9E37_79B9_7F4A_7C15u64, 0xD1B5_4A32_D192_ED03];
    let mut next = || {
        let shifted = state[0] ^ state[0] << 23;
        state = [state[1], shifted ^ state[1] ^ shifted >> 18 ^ state[1] >> 5];
        state[0].wrapping_add(state[1]).to_le_bytes()
    };
    let bytes: Vec<u8> = (0..1 << 19).flat_map(|_| next()).collect();
    let caught = |bits| {
        let mut reader = bytes.as_slice();
        let mut source = Source::bytes("xorshift128+", &mut reader, 1, bits).unwrap();
        failures(&spincheck::rng::test(&mut source, &Trial::default()).unwrap()).contains(&"linear-complexity")
    };
    assert_eq!([32, 64].map(caught), [false, true]);
}

#[test]
fn the_bad_generators_are_caught_and_r250_biases_wolffs_clusters() {
    assert!(failures(&record("rng --rng r250 --budget 10m", 1)).contains(&"wolff-specific-heat"));
    for name in ["randu", "philox-4-rounds"] {
        assert!(!failures(&record(&format!("rng --rng {name} --words 7e7 --budget 10m"), 1)).is_empty());
    }
}

/// Every other word is nearer to zero than it should be.
struct Lopsided(u64, bool);

impl rand_core::RngCore for Lopsided {
    fn next_u32(&mut self) -> u32 {
        (self.0, self.1) = (self.0.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1), !self.1);
        ((self.0 >> 32) * if self.1 { 16 } else { 13 } / 16) as u32
    }

    fn next_u64(&mut self) -> u64 {
        rand_core::impls::next_u64_via_u32(self)
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        rand_core::impls::fill_bytes_via_next(self, bytes);
    }
}

#[test]
fn the_library_tests_any_generator_and_a_lopsided_one_biases_all_the_physics() {
    let trial = Trial { words: 1 << 26, budget: std::time::Duration::from_secs(600), ..Trial::default() };
    let record =
        spincheck::rng::test(&mut Source::generators("lopsided", [Lopsided(1, false)]).unwrap(), &trial).unwrap();
    assert!(
        record
            .streams
            .iter()
            .filter(|found| found.group == Group::Physics)
            .all(|found| found.verdict == Verdict::Biased)
    );
}

#[test]
fn emitted_bytes_read_back_as_the_same_stream_and_too_few_are_inconclusive() {
    let mut emitter =
        command("rng --rng randu --seed 1 --emit").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut bytes = vec![0; (4 << 20) + 5];
    emitter.stdout.take().unwrap().read_exact(&mut bytes).unwrap();
    let ended = emitter.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), vec![]));

    let read = |bytes: &[u8]| {
        let mut reader = command("rng --stdin --json").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        reader.stdin.take().unwrap().write_all(bytes).unwrap();
        let output = reader.wait_with_output().unwrap();
        (output.status.code().unwrap(), serde_json::from_slice::<Record>(&output.stdout).unwrap())
    };
    // Its lowest bit is never set, and its words recur too seldom.
    let ((status, piped), own) = (read(&bytes), record("rng --rng randu --words 7e7", 1));
    assert_eq!((status, piped.streams[0].p_value, piped.streams[1].p_value), (1, Some(0.0), own.streams[1].p_value));
    let (status, short) = read(&bytes[..1001]);
    assert!(
        status == 3
            && short
                .streams
                .iter()
                .all(|found| found.reason == "the input ended after 1001 bytes, and 1073741824 are needed")
    );
}
