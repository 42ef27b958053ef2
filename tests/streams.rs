//! `rng`, and bad generators in other commands.

use std::io::{Read, Write};
use std::process::Stdio;

use spincheck::reports::{Group, Record, Verdict};
use spincheck::rng::{Source, Trial};
use spincheck_kernels::rng::{Algorithm, Sequence};

use crate::binary::{command, finish, record};

fn failures(record: &Record) -> Vec<&str> {
    record.streams.iter().filter(|found| found.verdict == Verdict::Biased).map(|found| found.test.as_str()).collect()
}

#[test]
fn philox_passes_and_the_twister_is_only_linear() {
    assert_eq!(record("rng --rng philox", 0).streams.len(), 25);
    let twister = record("rng --rng mt19937 --words 7e7", 1);
    assert_eq!(failures(&twister), ["linear-complexity"]);
    assert!(twister.streams.iter().all(|found| found.known == (found.verdict == Verdict::Biased)));
}

#[test]
fn distinct_streams_pass_and_each_bad_seeding_is_caught_across_them() {
    let sound = record("rng --rng philox --streams 100 --budget 10m", 0);
    assert_eq!((sound.streams.len(), sound.skipped.len()), (31, 1));
    for (options, test) in [
        ("philox --seeding same", "overlap"),
        ("xoshiro256 --seeding shifted", "overlap"),
        ("philox --seeding seed-plus-rank", "overlap"),
        ("lcg64 --seeding consecutive", "neighbours"),
    ] {
        let found = record(&format!("rng --rng {options} --streams 5 --words 7e7 --budget 10m"), 1).streams;
        let across = found.iter().filter(|found| found.group == Group::Across && found.test == test);
        let in_layout = found.iter().filter(|found| found.group == Group::Layout && found.known);
        assert_eq!(
            across.chain(in_layout).map(|found| found.verdict).collect::<Vec<_>>(),
            [Verdict::Biased; 2],
            "{options}"
        );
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
        let mut source = Source::bytes("xorshift128+", bytes.as_slice(), 1, bits).unwrap();
        failures(&spincheck::rng::test(&mut source, &Trial::default()).unwrap()).contains(&"linear-complexity")
    };
    assert_eq!([32, 64].map(caught), [false, true]);
}

/// What the battery finds in eight blocks of sound words, after `spoil`.
fn failures_after(streams: usize, bits: usize, spoil: impl Fn(&[u32], usize) -> u32) -> Vec<String> {
    let mut words = vec![0; 8 << 20];
    Sequence::new(Algorithm::Philox, &[0, 0, 1, 1]).fill(&mut words);
    (0..words.len()).for_each(|at| words[at] = spoil(&words, at));
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    let mut source = Source::bytes("spoilt", bytes.as_slice(), streams, bits).unwrap();
    let trial = Trial { budget: std::time::Duration::from_secs(600), ..Trial::default() };
    failures(&spincheck::rng::test(&mut source, &trial).unwrap()).into_iter().map(String::from).collect()
}

#[test]
fn a_fault_shows_in_a_later_stream_in_wide_neighbours_and_in_a_replay() {
    let linear = |words: &[u32], at: usize| match at.checked_sub(18_000) {
        Some(early) if at % 2 == 1 => words[at] & !1 | (words[early] ^ words[at - 154]) & 1,
        _ => words[at],
    };
    assert!(failures_after(2, 32, linear).contains(&"linear-complexity".into()));
    let alike =
        |words: &[u32], at: usize| if at % 100 == 2 { words[at] & !0x8000 | words[at - 2] & 0x8000 } else { words[at] };
    assert_eq!(failures_after(2, 64, alike), ["neighbours"]);
    assert_eq!(
        failures_after(1, 32, |words, at| words
            [if (7_000_000..7_020_000).contains(&at) { at - 5_000_000 } else { at }]),
        ["overlap"]
    );
}

#[test]
fn a_producer_that_stalls_is_left_when_the_budget_ends() {
    let (reader, _writer) = std::io::pipe().unwrap();
    let outcome = finish(command("rng --stdin --budget 10ms").stdin(reader));
    assert!(outcome.status == 3 && outcome.stdout.contains("raise --budget"));
}

#[test]
fn the_bad_generators_are_caught_and_r250_biases_wolffs_clusters() {
    assert!(failures(&record("rng --rng r250 --budget 10m --expect biased", 0)).contains(&"wolff-specific-heat"));
    for name in ["randu", "philox-4-rounds"] {
        assert!(!failures(&record(&format!("rng --rng {name} --budget 10m --expect biased"), 0)).is_empty());
    }
}

#[test]
fn a_control_that_is_cut_short_is_missed_and_a_gross_fault_ends_the_test_at_once() {
    assert!(!failures(&record("rng --rng r250 --budget 10ms --expect biased", 1)).contains(&"walk-side"));
    assert_eq!(failures(&record("rng --rng randu --fail-fast", 1)), ["bit-frequency"]);
}

#[test]
fn a_bad_generator_gets_a_warning_and_fails_a_models_check() {
    for (options, warnings) in [("--rng randu", 1), ("--rng xorwow --seeding same", 1), ("--rng xorwow", 0)] {
        let found = record(&format!("sim --model ising2d --backend cpu --at 1 {options}"), 0);
        assert_eq!((found.warnings.len(), found.series[0].case.known_flaw.iter().count()), (warnings, warnings));
    }
    for (generator, status) in [("lcg32", 1), ("lcg64", 0), ("mt19937", 0)] {
        record(
            &format!("check --model ising2d --backend cpu --size 8 --check energy --budget 10m --rng {generator}"),
            status,
        );
    }
    // The truth comes from Philox, or this would be set against itself.
    for (generator, status) in [("lcg32", 1), ("xoshiro256", 0)] {
        record(
            &format!(
                "check --model kpz --scheme sequential --size 32 --backend cpu --check growth --until 10 --budget 10m --rng {generator}"
            ),
            status,
        );
    }
}

/// Every other word is nearer to zero than it should be.
struct Lopsided(u64, bool);

impl rand_core::RngCore for Lopsided {
    fn next_u32(&mut self) -> u32 {
        (self.0, self.1) = (self.0.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1), !self.1);
        ((self.0 >> 32) * if self.1 { 16 } else { 15 } / 16) as u32
    }

    fn next_u64(&mut self) -> u64 {
        rand_core::impls::next_u64_via_u32(self)
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        rand_core::impls::fill_bytes_via_next(self, bytes);
    }
}

#[test]
fn the_library_tests_any_generator_and_a_lopsided_one_biases_all_that_takes_its_high_bits() {
    let trial = Trial { words: 1 << 26, budget: std::time::Duration::from_secs(600), ..Trial::default() };
    let record =
        spincheck::rng::test(&mut Source::generators("lopsided", [Lopsided(1, false)]).unwrap(), &trial).unwrap();
    for found in record.streams.iter().filter(|found| found.group == Group::Physics && !found.test.contains("modulo")) {
        assert_eq!(found.verdict, Verdict::Biased, "{}", found.test);
    }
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
