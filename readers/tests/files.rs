//! Files as programs write them and people save them.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use spincheck_readers::{Content, Hints, Lattice, Reader, Sample};

#[derive(Debug, Default, PartialEq)]
struct Found {
    /// The run, the time and the values of each sample, with −9 for NaN.
    samples: Vec<(usize, Option<f64>, Vec<f64>)>,
    names: Vec<String>,
    lattice: Option<Lattice>,
    notes: Vec<String>,
}

fn read_all(files: &[&[u8]], hints: &Hints) -> Result<Found, String> {
    let (mut found, mut notes) = (Found::default(), Vec::new());
    let mut visit = |Sample { run, time, is_afresh, content }: Sample| {
        let values: Vec<f64> = match content {
            Content::Frame(lattice, values) => {
                found.lattice = Some(lattice.clone());
                values.iter().copied().map(f64::from).collect()
            }
            Content::Row(names, values) => {
                found.names = names.into();
                values.into()
            }
        };
        found.samples.retain(|sample| !is_afresh || sample.0 != run);
        found.samples.push((
            run,
            time,
            values.into_iter().map(|value| if value.is_nan() { -9.0 } else { value }).collect(),
        ));
        Ok(())
    };
    let mut reader = Reader::new(hints, &mut visit);
    for file in files {
        notes.extend(reader.read(Cursor::new(file)).map_err(|error| error.to_string())?);
    }
    Ok(Found { notes, ..found })
}

fn read(file: impl AsRef<[u8]>) -> Found {
    read_all(&[file.as_ref()], &Hints::default()).unwrap()
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, hints: &Hints, cause: &str) {
    let error = read_all(&[file.as_ref()], hints).unwrap_err();
    assert!(error.contains(cause), "{error}");
}

fn shaped(shape: &[u32], dtype: Option<&str>) -> Hints {
    Hints { shape: Some(shape.into()), dtype: dtype.map(|name| name.parse().unwrap()), ..Hints::default() }
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn runs(found: &Found) -> Vec<usize> {
    found.samples.iter().map(|sample| sample.0).collect()
}

fn values(found: &Found) -> Vec<f64> {
    found.samples.iter().flat_map(|sample| sample.2.clone()).collect()
}

const TABLE: &str = "t,energy,m\n1,-1.5,0.001\n2,-1.25,0.5\n3,-1,0.25\n4,-0.5,0\n";

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let clean = read(TABLE);
    assert_eq!(clean.names, ["energy", "m"]);
    assert_eq!(clean.samples[1], (0, Some(2.0), vec![-1.25, 0.5]));
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(TABLE.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let variants = [
        TABLE.replace(',', ";").replace('.', ","),
        TABLE.replace(',', "\t").replace('.', ","),
        TABLE.replace(',', "   "),
        TABLE.replace(',', ", "),
        TABLE.replace('\n', "\r\n"),
        TABLE.replace('\n', "\r"),
        TABLE.replace('\n', "\n,,\n\n"),
        TABLE.replace('\n', ",\n"),
        TABLE.replace("0.001", "1.0D-3").replace('-', "−").replace("D−", "D-"),
        TABLE.replace("-1.25", "\"-1.25\"").replace("energy", "\"energy\""),
        TABLE.replace("\n3", "\n# restarted\nt,energy,m\n3"),
        TABLE.replace('\n', ",\n").replacen(",\n", "\n", 1),
        TABLE.replacen('\n', "\n# time,step,fixed\n", 1),
        TABLE.trim_end().into(),
        format!("\u{feff}{TABLE}"),
        format!("Run 7 of 12, at T = 2.2,\n# L = 64\n\n# {TABLE}"),
        format!("L = 64\nT = 2.2\nseed = 1\n{}", TABLE.replace(',', " ")),
    ];
    for variant in variants.map(String::into_bytes).into_iter().chain([utf16, packed(TABLE.as_bytes())]) {
        assert_eq!(read(&variant), clean, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn what_is_wrong_with_a_table_is_named() {
    let hints = Hints::default();
    assert_refused(TABLE.replace("-1.25", "oops"), &hints, "line 3: `oops` under `energy` is not a number");
    assert_refused(TABLE.replace(",0.5\n", "\n"), &hints, "line 3: `2,-1.25` has 2 fields");
    assert_refused(TABLE.replace("4,", "\"4,000\","), &hints, "both points and commas");
    assert_refused(TABLE.replace("-1.5", "(1.5)"), &hints, "line 2: `(1.5)`");
    assert_refused(format!("{TABLE}1 000,1,1\n2 000,1,1\n"), &hints, "line 6: `1 000`");
    assert_refused("1,5\n1,25\n1,75\n", &hints, "commas may be decimal");
    assert_refused("", &hints, "no row of numbers");
    assert_refused([1, 0, 0, 1], &hints, "--shape and --dtype");
    let cut = read("1 -9.8145e-01\n".repeat(40) + "1 -9.8145");
    assert!(runs(&cut) == [0; 40] && cut.notes[0].contains("cut short"), "{cut:?}");
    let cut = read(&TABLE[..TABLE.len() - 4]);
    assert!(cut.samples.len() == 3 && cut.notes[0].contains("line 5"), "{cut:?}");
    assert_eq!(read(TABLE.replace("-1.5", "NaN").replace("0.25", "")).samples[2].2, [-1.0, -9.0]);
}

#[test]
fn runs_end_where_a_column_says_or_time_starts_again() {
    assert_eq!(runs(&read("run,t,e\na,1,5\nb,1,6\na,2,7\nb,2,8\n")), [0, 1, 0, 1]);
    assert_eq!(runs(&read("1 5\n2 6\n3 7\n\n1 8\n2 9\n3 1\n")), [0, 0, 0, 1, 1, 1]);
    assert_eq!(runs(&read("t e\n0.1 5\n0.1 6\n0.2 7\n0.2 8\n")), [0; 4]);
    let files: [&[u8]; 3] = [b"t e\n1 5\n2 6", b"t e\n3 5\n4 6", b"t e\n1 5\n2 6"];
    assert_eq!(runs(&read_all(&files, &Hints::default()).unwrap()), [0, 0, 0, 0, 1, 1]);
    let timed = read_all(&[b"e\n5\n6\n7\n8\n"], &Hints { times: Some(vec![1.0, 10.0]), ..Hints::default() }).unwrap();
    assert_eq!(timed.samples[3], (1, Some(10.0), vec![8.0]));
}

#[test]
fn a_log_gives_its_last_stage() {
    let stage = |rows: &str| format!("Step Temp PotEng\n{rows}Loop time of 0.1 on 1 procs\nPair 0.5 0.2\n");
    let stages = ["0 9 9\n5 9 9\n", "0 1 2\nWARNING: hot\n10 3 4\n", "10 3 4\n20 5 6\n"].map(stage).concat();
    let found = read(format!("LAMMPS (29 Aug 2024)\nrun 10\n{stages}"));
    assert_eq!((values(&found), runs(&found), found.notes.len()), (vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], vec![0; 3], 1));
    let found = read("SPPARKS (8 Oct 2025)\n Time Naccept Energy\n 0 0 7\n 1.5 3 8\nLoop time of 1\n");
    assert_eq!(found.samples[1], (0, Some(1.5), vec![3.0, 8.0]));
}

fn frame(step: &str, bounds: &str, columns: &str, rows: &[String]) -> String {
    let (count, rows) = (rows.len(), rows.concat());
    format!(
        "ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{count}\nITEM: BOX BOUNDS{bounds}\nITEM: ATOMS {columns}\n{rows}"
    )
}

/// Three frames of 4 by 2 sites, whose values count on from the frame's number.
fn dump(columns: &str, row: fn(usize, usize, usize, usize) -> String) -> String {
    let of_frame = |number: usize| {
        let rows: Vec<_> =
            (0..8).map(|at| (3 * at + number) % 8).map(|at| row(at + 1, at + number, at % 4, at / 4)).collect();
        frame(&format!("{number} {number}.5"), "\n0 4\n0 2\n-0.5 0.5", columns, &rows)
    };
    (0..3).map(of_frame).collect()
}

fn plain_dump() -> String {
    dump("id type x y z", |id, value, x, y| format!("{id} {value} {x} {y} 0 \n"))
}

#[test]
fn a_dump_reads_the_same_in_any_order_of_columns_and_sites() {
    let clean = read(plain_dump());
    assert_eq!(clean.samples[2], (0, Some(2.5), (2..10).map(f64::from).collect()));
    let variants = [
        dump("y element site x", |_, value, x, y| format!("{y}.0 Cu {value} {x}e0\r\n")),
        dump("id type xs ys zs", |id, value, x, y| format!("{id} {value} {} {} 0.5\n", x as f64 / 4.0, y as f64 / 2.0)),
        dump("id i1", |id, value, _, _| format!("{id} {value}\n")),
    ];
    for variant in variants.map(String::into_bytes).into_iter().chain([packed(plain_dump().as_bytes())]) {
        assert_eq!(read(variant), clean);
    }
}

#[test]
fn a_last_frame_that_is_cut_anywhere_is_reported_and_left_out() {
    let whole = plain_dump();
    for end in whole.len() / 3 * 2 + 6..whole.len() - 4 {
        for found in [read(&whole[..end]), read(&packed(whole.as_bytes())[..end + 15])] {
            assert!(
                found.samples == read(&whole).samples[..2] && found.notes[0].contains("cut short"),
                "{end}: {found:?}"
            );
        }
    }
    let found = read("1 2 3 4 5 6 7 8\n".repeat(8) + "\n1 2 3 4 5 6 7 8\n1 2");
    assert_eq!((found.samples.len(), found.notes), (1, vec!["frame 2 is cut short, and was left out".into()]));
}

#[test]
fn what_is_wrong_with_a_dump_is_named() {
    let (whole, hints) = (plain_dump(), Hints::default());
    assert_refused(whole.replacen("ATOMS\n8", "ATOMS\n999999999999", 1), &hints, "line 4: a frame has at most");
    assert_refused(whole.replacen("1 0 0 0 0", "1 nan 0 0 0", 1), &hints, "line 10: `1 nan 0 0 0` has a value");
    assert_refused(whole.replacen("ATOMS\n8", "ATOMS\n9", 1), &hints, "line 18");
    assert_refused(whole.replace("1 2 0 0 0", "1 2 1 0 0"), &hints, "frame 3 has two atoms at 1 0 0");
    assert_refused(whole.replacen("0 4\n", "0 4 0.5\n", 1), &hints, "tilted");
    assert_refused(whole, &Hints { column: Some("i2".into()), ..hints }, "no column `i2`");
}

#[test]
fn sites_particles_heights_and_liquids_each_find_their_grid() {
    let points = || (0..512).map(|at| [at % 8, at / 8 % 8, at / 64]);
    let line = |[x, y, z]: [f64; 3]| format!("1 {x:.4} {y:.4} {z:.4}\n");
    let one = |ends: &str, edge: f64, atoms: Vec<[f64; 3]>| {
        let bounds = format!(" pp pp {ends}{}", format!("\n0 {edge}").repeat(3));
        read(frame("0", &bounds, "type x y z", &atoms.into_iter().map(line).collect::<Vec<_>>()))
    };
    let fcc = points().filter(|point| point.iter().sum::<u32>() % 2 == 0).skip(6);
    let found = one("pp", 14.46, fcc.map(|point| point.map(|place| f64::from(place) * 1.8075)).collect());
    let count = |value: f64| values(&found).iter().filter(|&&own| own == value).count();
    assert_eq!([-9.0, 0.0, 1.0].map(count), [256, 6, 250]);

    let found = one("ff", 8.0, points().take(64).map(|[x, y, _]| [x, y, x * y].map(f64::from)).collect());
    assert_eq!((found.lattice.as_ref().unwrap().size, values(&found)[63]), ([8, 8, 1], 49.0));

    let scattered = |at: u32| [0.618_034, 0.414_214, 0.732_051].map(|step| (f64::from(at * at) * step).fract() * 10.0);
    let found = one("pp", 10.0, (0..512).map(scattered).collect());
    assert!(values(&found).iter().sum::<f64>() == 512.0 && found.lattice.is_some_and(|lattice| lattice.is_binned));
}

#[test]
fn matrices_end_at_a_gap_or_by_their_shape() {
    let rows = |count: usize| "1 -1 1 1 -1 1 1 1\n".repeat(count);
    let found = read(format!("# t = 5\n{}# t = 10\n{}", rows(3), rows(3)));
    assert_eq!((found.lattice.as_ref().unwrap().size, found.samples[1].1), ([8, 3, 1], Some(10.0)));
    assert_eq!(read(rows(8).replace(' ', ",")), read(rows(8).replace(' ', "; ").replace("-1", "-1,0")));
    assert_eq!(read_all(&[rows(12).as_bytes()], &shaped(&[2, 2, 8], None)).unwrap().samples.len(), 3);
    assert_refused(rows(24), &Hints::default(), "give --shape, such as 8x8");
    assert_refused(rows(24), &shaped(&[7, 7], None), "line 7: a frame of 49 sites ends within this line");
    assert_refused(rows(7) + "1 1 NaN 1 1 1 1 1\n", &Hints::default(), "NaN at x, y, z = 2, 7, 0");
}

fn npy(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn an_array_reads_the_same_in_any_type_and_order() {
    // The value at time t, row y and column x is 12 t + 4 y + x.
    let data: Vec<u8> = (0..24).collect();
    let clean = read(npy("|u1", false, "2, 3, 4", &data));
    assert_eq!((values(&clean)[13], runs(&clean), clean.lattice.as_ref().unwrap().size), (13.0, vec![0, 0], [4, 3, 1]));
    let wide: Vec<u8> = data.iter().flat_map(|&value| f64::from(value).to_be_bytes()).collect();
    let by = |value: fn(u8) -> u8| (0..24).map(value).collect::<Vec<_>>();
    let variants = [
        (npy(">f8", false, "2, 3, 4", &wide), Hints::default()),
        (npy("|i1", true, "2, 3, 4", &by(|at| at % 2 * 12 + at / 2 % 3 * 4 + at / 6)), Hints::default()),
        (npy("|i1", false, "3, 4, 2", &by(|at| at % 2 * 12 + at / 2)), shaped(&[3, 4], None)),
        (npy("|i1", true, "3, 4, 2", &by(|at| at / 12 * 12 + at % 3 * 4 + at / 3 % 4)), shaped(&[3, 4], None)),
        (packed(&npy("|u1", false, "2, 3, 4", &data)), Hints::default()),
        (wide, shaped(&[3, 4], Some(">float64"))),
    ];
    for (file, hints) in variants {
        assert_eq!(read_all(&[&file], &hints).unwrap(), clean);
    }
    let in_runs = read(npy("|u1", false, "3, 2, 1, 4", &data));
    assert_eq!((runs(&in_runs), in_runs.samples[1].2[0]), (vec![0, 0, 0, 1, 1, 1], 8.0));
    let cut = read(npy("|u1", false, "2, 3, 4", &data[..20]));
    assert!(cut.samples.len() == 1 && cut.notes[0].contains("1 of its 2 frames"));
}

#[test]
fn absurd_sizes_are_refused_at_once() {
    let hints = Hints::default();
    assert_refused(npy("<f8", false, "99999999999, 99999999999, 7", &[0; 64]), &hints, "absurd size");
    assert_refused(npy("|u1", false, "1, 100000, 100000", &[0; 64]), &hints, "a frame has 1 to");
    assert_refused(npy("|u1", false, "1000000000, 8, 8", &[0; 64]), &hints, "claims 64000000000 bytes");
    assert_refused(npy("|u1", false, &format!("{}1{}", "(".repeat(99), ")".repeat(99)), &[0]), &hints, "plain array");
    assert_refused(b"\x93NUMPY\x02\x00\xff\xff\xff\xff", &hints, "claims 4294967295 bytes");
    assert_refused(npy("|u1", false, "4, 4, 9", &[0; 144]), &hints, "first axis or its last");
    assert_refused([0; 64], &shaped(&[16384, 16384], Some("f8")), "it has 64 bytes");
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_gives_whole_finite_frames_or_an_error(
        kind in 0..4usize,
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"019e-.,; \n\r#\"x(\xff"[..]), 0..3u8), 1..6),
    ) {
        let matrix = ("1 0 1 1 0 1 1 1\n".repeat(8) + "\n").repeat(2);
        let mut file = [TABLE.into(), plain_dump().into_bytes(), matrix.into_bytes(), npy("|u1", true, "2, 3, 4", &[1; 24])][kind].clone();
        for (place, byte, edit) in edits {
            let at = place.index(file.len());
            file.splice(at..at + usize::from(edit > 0), (edit < 2).then_some(byte));
        }
        if let Ok(Found { samples, lattice: Some(lattice), .. }) = read_all(&[&file], &Hints::default()) {
            prop_assert!(samples.iter().all(|(.., values)| values.len() == lattice.points() && values.iter().all(|value| value.is_finite())));
        }
    }
}
