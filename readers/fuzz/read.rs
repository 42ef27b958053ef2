//! Any bytes give whole frames and rows, or an error. The first byte picks the hints.

#![no_main]

use std::io::Cursor;

use spincheck_readers::{Content, Hints, Reader, Sample};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, file)) = bytes.split_first() else { return };
    let hints = Hints {
        shape: (choice % 4 >= 2).then(|| vec![2, 4]),
        dtype: (choice % 4 == 3).then(|| ">f4".parse().unwrap()),
        times: (choice % 4 == 1).then(|| vec![1.0, 2.0]),
        column: None,
    };
    let mut visit = |sample: Sample| {
        match sample.content {
            Content::Frame(lattice, values) => assert_eq!(lattice.points(), values.len()),
            Content::Row(names, values) => assert_eq!(names.len(), values.len()),
        }
        assert!(sample.time.is_none_or(f64::is_finite));
        Ok(())
    };
    let _ = Reader::new(&hints, &mut visit).read(Cursor::new(file));
    let _ = spincheck_readers::bonds(Cursor::new(file));
});
