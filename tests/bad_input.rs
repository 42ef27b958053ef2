//! Bad input gets exit status 2, and a message that names the fix.

use crate::binary::{Outcome, command, finish};

#[track_caller]
fn assert_refused(outcome: &Outcome, input: &str, fix: &str) {
    assert!(outcome.status == 2 && outcome.stderr.contains(fix), "{input}: {}: {}", outcome.status, outcome.stderr);
    assert_eq!(outcome.stdout, "", "{input}");
}

#[test]
fn a_bad_case_is_refused_by_every_command() {
    let cases = [
        ("--size 25", "use 24 or 26"),
        ("--size 24x7", "use 6 or 8"),
        ("--size 2", "smallest size is 4"),
        ("--size -8", "N or NxM"),
        ("--size 8x8x8", "two dimensions"),
        ("--size 4000000000", "the limit is"),
        ("--size 65536 --scheme sequential", "at most 2^30 sites"),
        ("--set T=-1", "a number from 0"),
        ("--set T=NaN", "such as T=2.269"),
        ("--set T=2,3", "such as T=2.269"),
        ("--set h=inf", "a number from"),
        ("--set T", "KEY=VALUE"),
        ("--set t=2", "did you mean `T`"),
        ("--set beta=2", "T, h, rule, start"),
        ("--set T=2 --set T=3", "set twice"),
        ("--set rule=heatbath", "did you mean `heat-bath`"),
        ("--scheme chequerboard", "did you mean `checkerboard`"),
        ("--scheme sequential:clock=atomic", "poisson, fixed"),
        ("--scheme checkerboard:tile=8", "unknown key `tile`"),
        ("--runs 0", "not in 1.."),
        ("--threads 0", "not in 1.."),
        ("--backend opencl", "cpu, wgpu, cuda"),
        ("--rng mersenne", "mt19937"),
        ("--rng lcg64 --scheme exact", "counter-based"),
        ("--seeding same --scheme exact", "distinct seeding"),
        ("--alpha NaN", "give a chance"),
        // Bad input comes before an absent backend.
        ("--size 25 --backend cuda", "use 24 or 26"),
    ];
    for job in ["bench", "check", "sim --at 1"] {
        for (case, fix) in cases {
            assert_refused(&finish(&mut command(&format!("{job} --model ising2d {case}"))), case, fix);
        }
    }
}

#[test]
fn bad_options_of_a_command_are_refused() {
    let cases = [
        ("bench --model isnig2d", "did you mean `ising2d`"),
        ("run --model ising", "did you mean `ising2d`"),
        ("run no-such-plan.toml", "no-such-plan.toml"),
        ("bench --model ising2d --budget 5", "with its unit"),
        ("check --model ising2d --check enrgy", "did you mean `energy`"),
        ("check --model ising2d --check energy --set h=1", "only for h = 0"),
        ("check --model ising2d --tolerance -1", "from 0 up"),
        ("check --model ising2d --expect biased", "add --check"),
        ("check --model ising2d --discard 9 --until 9", "--until must be later"),
        ("check --model kpz --scheme tiled --size 100", "use 96 or 112"),
        ("check --model kpz --scheme tiled:tile=7", "use tile=8"),
        ("check --model kpz --scheme tiled:tile=0", "a whole number from 1 up"),
        ("check --model kpz --scheme two-layer:tile=40", "use tile=64,inner=16"),
        ("check --model kpz --set p=0", "nothing would move"),
        ("check --model kpz --set p=1.5", "a number from 0 to 1"),
        ("check --model kpz --set s=30,10", "ascending"),
        ("check --model kpz --until 5", "10 or more"),
        ("check --model kpz --discard 5", "leave out --discard"),
        ("check --model kpz --scheme all-at-once", "unknown scheme"),
        ("check --model kpz --check transition-matrix", "unknown check"),
        ("check --model ising2d --check transition-matrix", "too many states"),
        ("check --model ising2d --size 4 --set T=0.45 --check transition-matrix", "too cold"),
        ("check --model fcc-kmc --size 12 --set dim=1 --set eps=15 --check transition-matrix", "too cold"),
        ("check --model fcc-kmc --set c=0 --check transition-matrix", "only one state"),
        (
            "check --model fcc-kmc --size 8 --set c=0.008 --scheme tiled:tile=8 --check transition-matrix",
            "fix the origin",
        ),
        ("check --model fcc-kmc --size 30", "use 28 or 32"),
        ("check --model fcc-kmc --size 32x32", "three dimensions"),
        ("check --model fcc-kmc --size 4000000", "at most 2^32 sites"),
        ("check --model fcc-kmc --set dim=2", "dim=1 for a ring"),
        ("check --model fcc-kmc --scheme checkerboard", "unknown scheme"),
        ("check --model fcc-kmc --scheme tiled:tile=6", "use tile=8"),
        ("check --model fcc-kmc --scheme two-layer:inner=4", "use tile=64,inner=8"),
        ("check --model fcc-kmc --set c=0.9 --set inert=0.2", "more than 1"),
        ("check --model fcc-kmc --set recoil=0.1", "from 0 to 0.01"),
        ("check --model fcc-kmc --set recoil=1e-9", "1e-6 and more"),
        ("check --model fcc-kmc --set recoil=0.001 --size 4", "lower r_max"),
        ("check --model fcc-kmc --check recoil", "recoil above 0"),
        ("check --model fcc-kmc --check seam --set c=0", "no particle can hop"),
        ("check --model fcc-kmc --set start=slab100 --set c=0.01", "would have no layer"),
        ("check --model fcc-kmc --set start=slab111 --size 16x32x16", "needs a cube"),
        ("check --model fcc-kmc --until 11", "must be even"),
        ("sim --model fcc-kmc --at 1 --dump state.vtk", ".npy for numpy"),
        ("sim --model fcc-kmc --at 1 --runs 2 --dump state.dump", "holds one run"),
        ("sim --model fcc-kmc --at 1 --dump no-such-folder/state.npy", "folder does not exist"),
        ("rng", "--stdin"),
        ("rng --rng mersenne", "mt19937"),
        ("rng --rng philox --words 1000", "from 2^26"),
        ("rng --rng philox --streams 0", "from 1 to 1024"),
        ("rng --rng philox --streams 99999999999", "from 1 to 1024"),
        ("rng --rng philox --seeding same --streams 2 --emit", "--streams 3"),
        ("bench --model fcc-kmc --group-size 64", "leave out --group-size"),
        ("gate --base true", "--new"),
        ("gate --base true --new true --threshold 5", "such as 5%"),
        ("gate --base true --new true --metric (", "unclosed group"),
        ("gate a b --budget 1s", "cannot be used with"),
        ("gate no-base no-new", "no-base: "),
        ("rng --rng philox --expect biased", "known failures"),
        ("rng --rng philox --emit --json", "makes no record"),
        ("rng --stdin --word 16", "32 or 64"),
        ("rng --stdin --emit", "cannot be used with"),
        ("sim --model ising2d", "--at"),
        ("sim --model ising2d --at 1.5", "whole number"),
        ("sim --model ising2d --at 1e10", "clock ends at 4294967295"),
        ("sim --model ising2d --until 1e9 --every 1", "raise --every to 500"),
        ("sim --model ising2d --until 10 --every 0", "must be 1 or more"),
        ("sim --model ising2d --until 10 --discard 10", "--discard must be earlier"),
    ];
    for (line, fix) in cases {
        assert_refused(&finish(&mut command(line)), line, fix);
    }
}

#[test]
fn a_bad_plan_is_refused_with_its_line_before_anything_runs() {
    let good = "[[sim]]\nmodel = 'ising2d'\nat = 1\n\n";
    let cases = [
        ("[[bench]]\nmodel = 'ising2d'\nsise = 8", "line 7: unknown key `sise`; did you mean `size`"),
        (
            "[[bench]]\nmodel = 'ising2d'\n[bench.set]\nT = 2\nrul = 'heat-bath'",
            "line 9: unknown key `rul`; did you mean `rule`",
        ),
        ("[[bench]]\nmodel = 'ising2d'\nrng = ['philox', 'xorwoww']", "line 7: invalid value 'xorwoww'"),
        ("[[bench]]\nmodel = 'ising2d'\nsize = [8, 9]", "line 7: an edge of 9 is odd"),
        ("[[bench]]\nmodel = 'ising2d'\nsize = 9", "line 5: an edge of 9 is odd"),
        ("[[bench]]\nmodel = 'ising2d'\nset = { T = nan }", "T=nan is not allowed"),
        ("[[bench]]\nsize = 8", "--model"),
        ("[[bench]]\nmodel = 'ising2d'\nsize = []", "line 7: the list of `size` is empty"),
        ("[[bnch]]\nmodel = 'ising2d'", "did you mean `bench`"),
        ("[bench]\nmodel = 'ising2d'", "[[bench]]"),
        ("[[bench]]\nmodel = ising2d", "line 6"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (job, fix) in cases {
        std::fs::write(folder.path().join("plan.toml"), good.to_string() + job).unwrap();
        assert_refused(&finish(command("run plan.toml").current_dir(&folder)), job, fix);
    }
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
}
