//! `audit` on snapshots: seams are found, and sound or ordered data is never called biased.

use std::fs;
use std::path::Path;

use spincheck::reports::{Audit, Record, Verdict};
use spincheck_kernels::Scalar;
use spincheck_kernels::rng::philox;
use tempfile::TempDir;

use crate::binary::{command, finish};

/// A folder to work in.
pub struct Desk(pub TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    /// The record of a command that ends with one of these statuses.
    #[track_caller]
    pub fn record(&self, line: &str, statuses: &[i32]) -> Record {
        let outcome = finish(command(&format!("{line} --json")).current_dir(&self.0));
        assert!(
            statuses.contains(&outcome.status),
            "{line}: {}\n{}\n{}",
            outcome.status,
            outcome.stdout,
            outcome.stderr
        );
        serde_json::from_str(&outcome.stdout).unwrap()
    }

    pub fn dump(&self, name: &str, case: &str, seed: u32) {
        self.record(&format!("sim --backend cpu --seed {seed} --dump {name} {case}"), &[0]);
    }

    /// The last test of an audit.
    #[track_caller]
    pub fn audit(&self, options: &str, status: i32) -> Audit {
        self.record(&format!("audit --seed 1 {options}"), &[status]).audits.pop().unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, options: &str, cause: &str) {
        let outcome = finish(command(&format!("audit {options}")).current_dir(&self.0));
        assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{options}: {}", outcome.stderr);
    }

    /// Audits raw frames in which the site at a time and a place is 1 with some chance.
    fn audit_chances(
        &self,
        frames: u32,
        size: [u32; 3],
        options: &str,
        chance: impl Fn(u32, [u32; 3]) -> f64,
    ) -> Audit {
        let [width, height, depth] = size;
        let sites = (0..width * height * depth).map(|at| [at % width, at / width % height, at / width / height]);
        let mut random = uniform(1);
        let frame = |time| sites.clone().map(|site| u8::from(random() < chance(time, site))).collect::<Vec<_>>();
        self.write("frames", (0..frames).flat_map(frame).collect::<Vec<_>>());
        let line = format!("audit frames --shape {depth}x{height}x{width} --dtype uint8 {options}");
        self.record(&line, &[0, 1, 3]).audits.remove(0)
    }
}

fn uniform(stream: u32) -> impl FnMut() -> f64 {
    let mut words = (0..).flat_map(move |block| philox([[stream, block, 0, 0].map(Scalar)], [Scalar(0); 2])[0]);
    move || f64::from(words.next().unwrap().0) / 2f64.powi(32)
}

/// 1, but for `height` more on each multiple of `period` and as much less on the line before.
fn step(line: u32, period: u32, height: f64) -> f64 {
    1.0 + height * (f64::from(line.is_multiple_of(period)) - f64::from(line % period == period - 1))
}

#[test]
fn the_sectors_of_spparks_are_named_and_its_serial_run_passes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/reference/spparks");
    if !folder.is_dir() {
        return crate::equipment::announce("the dumps of SPPARKS", "../shared/reference/spparks is absent");
    }
    let desk = Desk::new();
    let [biased, sound] = [("yes", 1), ("no", 0)].map(|(name, status)| {
        desk.write(name, fs::read(folder.join(format!("sector_{name}.dump.gz"))).unwrap());
        desk.audit(name, status)
    });
    assert_eq!(biased.seams.iter().map(|seam| seam.places.join(" ")).collect::<Vec<_>>(), ["15|16 31|0"; 2]);
    assert!((2.0 * biased.effect.unwrap().value - 0.217).abs() < 0.03);
    assert!(sound.bound < Some(0.1) && sound.limits.contains("spincheck audit no --against"));
}

#[test]
fn a_planted_seam_is_placed_and_measured_in_each_dimension() {
    let desk = Desk::new();
    let cases =
        [([192, 1, 1], 0, 48, 4000), ([30, 50, 1], 1, 25, 400), ([100, 16, 1], 0, 12, 400), ([12, 12, 16], 2, 8, 200)];
    for (size, axis, period, frames) in cases {
        let audit = desk.audit_chances(frames, size, "", |_, site| 0.3 * step(site[axis], period, 0.15));
        let [seam] = &audit.seams[..] else { panic!("{audit:?}") };
        assert_eq!((&*seam.axis, seam.period, seam.is_step), (["x", "y", "z"][axis], period as usize, true));
        assert!(seam.places.contains(&format!("{}|{period}", period - 1)), "{seam:?}");
        assert!(seam.effect.low < 0.15 && 0.15 < seam.effect.high, "{seam:?}");
    }
}

#[test]
fn a_pass_bounds_the_seam_that_it_missed_and_a_known_tile_pays_for_fewer_candidates() {
    let desk = Desk::new();
    let weak = |options: &str, height: f64| {
        desk.audit_chances(400, [32, 32, 1], options, |_, [x, ..]| 0.3 * step(x, 16, height))
    };
    let missed = weak("", 0.02);
    assert!(missed.verdict == Verdict::Pass && missed.bound > Some(0.02));
    assert!(weak("--tile 16", 0.06).p_value < weak("", 0.06).p_value);
    assert_eq!(weak("--resolution 2%", 0.0).verdict, Verdict::Inconclusive);
    assert_eq!([weak("", 0.1).verdict, weak("--tolerance 20%", 0.1).verdict], [Verdict::Biased, Verdict::Pass]);
}

#[test]
fn a_seam_whose_sign_changes_along_it_is_found_and_a_wide_one_does_not_pass() {
    let desk = Desk::new();
    let chequered = |_, [x, y, _]: [u32; 3]| 0.3 * step(x, 16, if (x + 1) / 16 % 2 == y / 16 { 0.1 } else { -0.1 });
    assert_eq!(desk.audit_chances(400, [32, 32, 1], "", chequered).seams[0].places, ["15|16", "31|0"]);
    let ridge = |_, [x, ..]: [u32; 3]| 0.3 + 0.12 * (-(f64::from(x % 32) - 16.0).powi(2) / 32.0).exp();
    assert_eq!(desk.audit_chances(200, [64, 64, 1], "", ridge).verdict, Verdict::Inconclusive);
}

/// On a honeycomb every third line has no site.
#[test]
fn a_lattice_whose_lines_differ_has_no_seam_until_one_is_planted() {
    let sites: Vec<_> = (0..32 * 48u32)
        .map(|at| (at % 32, at / 32))
        .filter(|(x, y)| y % 3 < 2 && (x + y.div_ceil(3)) % 2 == 0)
        .collect();
    let (desk, mut random) = (Desk::new(), uniform(2));
    for (height, status) in [(0.0, 0), (0.2, 1)] {
        let frame = |number: u32| {
            let row = |&(x, y): &(u32, u32)| format!("{} {x} {y} 0\n", u8::from(random() < 0.3 * step(x, 16, height)));
            let head = format!(
                "ITEM: TIMESTEP\n{number} 0\nITEM: NUMBER OF ATOMS\n{}\nITEM: BOX BOUNDS\n0 32\n0 48\n0 1",
                sites.len()
            );
            format!("{head}\nITEM: ATOMS type x y z\n{}", sites.iter().map(row).collect::<String>())
        };
        desk.write("honeycomb", (0..1200).map(frame).collect::<String>());
        desk.audit("honeycomb", status);
    }
}

#[test]
fn walls_are_no_seams_and_hide_none_once_they_are_named() {
    let desk = Desk::new();
    let walled = |options: &str, height: f64| {
        desk.audit_chances(
            200,
            [64, 32, 1],
            options,
            |_, [x, ..]| if x % 63 == 0 { 0.9 } else { 0.3 * step(x, 32, height) },
        )
    };
    let unnamed = walled("", 0.0);
    assert!(unnamed.verdict == Verdict::Inconclusive && unnamed.reason.contains("--open x"), "{unnamed:?}");
    assert_eq!(walled("--open x --resolution 15%", 0.0).verdict, Verdict::Pass);
    assert_eq!(walled("--open x", 0.2).seams[0].places, ["31|32"]);
}

#[test]
fn order_and_what_is_left_of_a_start_are_never_biased() {
    type Pattern = fn(u32, u32) -> bool;
    let patterns: [Pattern; 8] = [
        |x, y| (x + y) % 2 == 0,
        |x, _| x % 2 == 0,
        |x, _| x / 4 % 2 == 0,
        |x, _| x % 4 == 0,
        |x, y| (x / 8 + y / 8) % 2 == 0,
        |_, y| y < 16,
        |x, _| x < 11,
        |x, y| (8..24).contains(&x) && (8..24).contains(&y),
    ];
    let desk = Desk::new();
    for (number, pattern) in patterns.into_iter().enumerate() {
        let strengths: [fn(u32) -> f64; 4] = [|_| 0.5, |_| 0.3, |_| 0.1, |time| 0.5 * (-f64::from(time) / 60.0).exp()];
        for strength in strengths {
            let chance = |time, [x, y, _]: [u32; 3]| 0.5 + strength(time) * if pattern(x, y) { 1.0 } else { -1.0 };
            let audit = desk.audit_chances(300, [32, 32, 1], "", chance);
            assert_ne!(audit.verdict, Verdict::Biased, "pattern {number}: {}", audit.reason);
        }
    }
    for length in [4.0, 5.0, 6.0, 8.0] {
        let wave = |_, [x, ..]: [u32; 3]| 0.3 + 0.03 * (f64::from(x) * std::f64::consts::TAU / length).cos();
        assert_eq!(desk.audit_chances(300, [120, 32, 1], "", wave).verdict, Verdict::Inconclusive, "{length}");
    }
    let long = |_, [x, ..]: [u32; 3]| 0.5 + 0.15 * (f64::from(x) * std::f64::consts::TAU / 16.0).cos();
    assert_eq!(desk.audit_chances(1500, [32, 32, 1], "", long).verdict, Verdict::Inconclusive);
    let fading = |time, [x, ..]: [u32; 3]| 0.3 * step(x, 16, 0.6 * (-f64::from(time) / 300.0).exp());
    assert_eq!(desk.audit_chances(400, [32, 32, 1], "", fading).verdict, Verdict::Inconclusive);
}

#[test]
fn fixed_origins_are_caught_with_no_hint() {
    let cases = [
        ("a.npy", "--model kpz --size 128 --scheme tiled:origin=fixed --until 200", "7|8"),
        ("e.npy", "--model kpz --size 96 --scheme tiled:tile=8,origin=fixed,order=fixed --until 200", "3|4"),
        ("b.dump", "--model kpz --size 64 --scheme dead-border:origin=fixed --until 100", "31"),
        ("c.npy", "--model ising2d --size 64 --scheme dead-border:tile=16,origin=fixed --until 100", "15"),
        (
            "d.dump",
            "--model fcc-kmc --set move=particle --scheme tiled:tile=8,origin=fixed,order=fixed --until 100",
            "3|4",
        ),
    ];
    let desk = Desk::new();
    for (name, case, place) in cases {
        desk.dump(name, case, 1);
        let audit = desk.audit(name, 1);
        assert!(audit.seams[0].places.contains(&place.into()), "{case}: {}", audit.reason);
    }
}

/// Frames one sweep apart at the critical point, in coarsening and on a rough surface are far from independent.
#[test]
fn correlated_sound_frames_raise_no_more_false_alarms_than_alpha() {
    let cases = [
        "--model ising2d --size 32 --until 100",
        "--model ising2d --size 32 --set T=1.2 --scheme exact --until 100",
        "--model kpz --size 32 --until 50 --every 1",
        "--model fcc-kmc --size 16 --set eps=1.5 --until 200 --every 4",
    ];
    let desk = Desk::new();
    let is_alarm = |&seed: &u32| {
        desk.dump(&format!("{seed}.npy"), cases[seed as usize % cases.len()], seed);
        desk.record(&format!("audit {seed}.npy --alpha 0.05"), &[0, 1, 3]).audits[0].verdict == Verdict::Biased
    };
    assert!((0..80).filter(is_alarm).count() <= 4);
}

#[test]
fn a_report_has_the_map_and_keeps_a_file_name_as_text() {
    let desk = Desk::new();
    desk.dump("=<b>.npy", "--model kpz --size 64 --scheme dead-border:origin=fixed --until 20", 1);
    let outcome = finish(command("audit =<b>.npy --out found").current_dir(&desk.0));
    assert!(outcome.status == 1 && outcome.stdout.contains("Map of"), "{}", outcome.stdout);
    let read = |name: &str| fs::read_to_string(desk.0.path().join("found").join(name)).unwrap();
    assert!(read("report.html").contains("Map of") && !read("report.html").contains("=<b>"));
    assert!(read("audits.csv").contains("'=<b>.npy,seams,,biased") && read("junit.xml").contains("<failure"));
}

#[test]
fn what_cannot_be_audited_is_refused_with_its_cure() {
    let desk = Desk::new();
    desk.dump("a.npy", "--model ising2d --until 20", 1);
    desk.dump("twin.npy", "--model ising2d --until 20", 1);
    desk.dump("wide.npy", "--model ising2d --size 32 --until 20", 1);
    desk.write("series.csv", "t,x\n1,2\n2,3\n");
    let cases = [
        ("absent", "absent: No such file"),
        ("a.npy twin.npy", "runs must be independent"),
        ("a.npy wide.npy", "its frames are 32x32"),
        ("a.npy --against wide.npy", "both sides must be alike"),
        ("a.npy --discard 20", "leaves nothing"),
        ("a.npy --tile 64", "--tile does not fit"),
        ("a.npy --model ising2d --size 32", "check --size"),
        ("series.csv", "give --against or --model"),
        ("series.csv --model ising2d", "give --size"),
        ("series.csv --model ising2d --size 16", "--column NAME=OBSERVABLE"),
        ("a.npy series.csv --against a.npy", "cannot be audited together"),
    ];
    cases.into_iter().for_each(|(options, cause)| desk.assert_refused(options, cause));
}
