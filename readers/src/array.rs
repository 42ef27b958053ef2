//! Binary stacks of frames: numpy's `.npy`, and raw values.
//!
//! An array's last axes are z, y and x, and those before them are time and then run. The arrays of `sim --dump` are
//! followed by a second one with their times.

use std::io::{self, ErrorKind, Read, Seek};

use npyz::{DType, NpyFile, NpyHeader, Order};

use crate::input::Input;
use crate::runs::{Runs, Stamp};
use crate::{Content, Dtype, Hints, Lattice, fault};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER: u32 = 4096;
/// What is held of frames whose values alternate in the file.
const BATCH_BYTES: usize = 1 << 27;

/// Appends so many bytes, or all that are left. Memory is taken only as they come.
fn append(input: &mut impl Read, count: usize, bytes: &mut Vec<u8>) -> io::Result<bool> {
    match input.take(count as u64).read_to_end(bytes) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        read => Ok(read? == count),
    }
}

/// The library trusts a header's length, nesting and sizes, so those are looked at first.
fn header(input: &mut impl Read) -> io::Result<NpyHeader> {
    let (mut bytes, damaged) = (Vec::new(), |cause: &str| fault(format!("its .npy header {cause}")));
    let mut take = |count| append(input, count, &mut bytes).map(|is_whole| is_whole.then(|| bytes.clone()));
    let length = match take(12)?.as_deref() {
        Some(&[.., 1, _, a, b, _, _]) => u32::from_le_bytes([a, b, 0, 0]).saturating_sub(2),
        Some(&[.., a, b, c, d]) => u32::from_le_bytes([a, b, c, d]),
        _ => return Err(damaged("is cut short")),
    };
    if length > MAX_HEADER {
        return Err(damaged(&format!("claims {length} bytes, and may have {MAX_HEADER}")));
    }
    let bytes = take(length as usize)?.ok_or_else(|| damaged("is cut short"))?;
    let text = String::from_utf8_lossy(&bytes[10..]);
    let shape = text.split(['(', ')']).nth(1).unwrap_or_default().split_terminator(',');
    let edge = |edge: &str| edge.trim().parse().map_or(f64::NAN, |edge: f64| edge.max(1.0));
    let values: f64 = shape.filter(|edge| !edge.trim().is_empty()).map(edge).product();
    if text.matches(['(', '[', '{']).count() != 2 || !text.contains('(') || values.is_nan() {
        return Err(damaged("is not that of a plain array of numbers"));
    } else if values > 1e15 {
        return Err(damaged("claims an absurd size: more than 1e15 values"));
    }
    NpyHeader::from_reader(&bytes[..]).map_err(|error| damaged(&format!("is damaged: {error}")))
}

/// The times that follow an array of `sim --dump`.
fn trailer(input: &mut Input<impl Read + Seek>, at: u64) -> Option<Vec<u64>> {
    input.length.filter(|&length| length > at)?;
    input.go_to(at).ok()?;
    NpyFile::with_header(header(input).ok()?, input).data().ok()?.collect::<io::Result<_>>().ok()
}

/// How many of an array's axes belong to a frame, and whether they come first.
fn frame_axes(shape: &[u64], hint: Option<&[u32]>, runs: &mut Runs) -> io::Result<(usize, bool)> {
    let hint: Option<Vec<u64>> = hint.map(|hint| hint.iter().map(|&edge| edge.into()).collect());
    match (hint, shape) {
        (Some(frame), _) if shape.ends_with(&frame) => Ok((frame.len(), false)),
        (Some(frame), _) if shape.starts_with(&frame) => Ok((frame.len(), true)),
        (Some(frame), _) => Err(fault(format!("its shape is {shape:?}, which has no frames of --shape {frame:?}"))),
        (_, &[a, b, c]) if a == b && b != c => {
            Err(fault(format!("time may be its first axis or its last; give --shape {b}x{c} or --shape {a}x{b}")))
        }
        (_, &[a, b]) if a == b => Ok((2, false)),
        (_, [_] | [_, _]) => Ok((1, false)),
        (_, &[_, a, b, c]) if a == b && b == c => Ok((3, false)),
        (_, &[_, count @ (2..), b, c]) => {
            runs.note(format!("its second axis was taken for {count} runs; if it is z, give --shape {count}x{b}x{c}"));
            Ok((2, false))
        }
        (_, [_, _, _] | [_, _, _, _]) => Ok((2, false)),
        _ => Ok((shape.len().min(3), false)),
    }
}

/// Where the frames of an array lie.
struct Stack {
    lattice: Lattice,
    dtype: Dtype,
    start: u64,
    /// The times and the runs.
    counts: [u64; 2],
    /// Whether a frame's values lie apart, with those of all other frames between.
    is_woven: bool,
    /// Whether the first axis is the fastest.
    is_fortran: bool,
}

impl Stack {
    /// A frame's place among all, in the file's order.
    fn place(&self, time: u64, run: u64) -> u64 {
        if self.is_fortran { run * self.counts[0] + time } else { time * self.counts[1] + run }
    }

    /// Gives `visit` the time, the run and the values of each frame, run after run.
    fn each(
        &self,
        input: &mut Input<impl Read + Seek>,
        mut visit: impl FnMut(u64, u64, &mut [f32]) -> io::Result<()>,
    ) -> io::Result<bool> {
        let ([times, runs], points, size) = (self.counts, self.lattice.points(), self.dtype.size);
        let batch = if self.is_woven { (BATCH_BYTES / (points * size)).max(1) as u64 } else { 1 };
        let (mut bytes, mut held, mut values, mut places) = (Vec::new(), Vec::new(), Vec::new(), 0..0);
        for (time, run) in (0..runs).flat_map(|run| (0..times).map(move |time| (time, run))) {
            let place = self.place(time, run);
            if !places.contains(&place) {
                places = place..(place + batch).min(times * runs);
                let (pieces, first, length) = match self.is_woven {
                    true => (points as u64, place, (places.end - place) as usize),
                    false => (1, place * points as u64, points),
                };
                bytes.clear();
                for piece in 0..pieces {
                    input.go_to(self.start + (piece * times * runs + first) * size as u64)?;
                    if !append(input, length * size, &mut bytes)? {
                        return Ok(bytes.is_empty());
                    }
                }
                held.clear();
                self.dtype.decode(&mut bytes, &mut held);
            }
            if self.is_woven || self.is_fortran {
                let ([width, height, depth], frames) = (self.lattice.size, (places.end - places.start) as usize);
                let turned = |at: usize| (at % width * height + at / width % height) * depth + at / width / height;
                let site = |at| if self.is_fortran { turned(at) } else { at };
                values.clear();
                values.extend((0..points).map(|at| held[site(at) * frames + (place - places.start) as usize]));
                visit(time, run, &mut values)?;
            } else {
                visit(time, run, &mut held)?;
            }
        }
        Ok(true)
    }
}

pub fn read_npy(mut input: Input<impl Read + Seek>, hints: &Hints, runs: &mut Runs) -> io::Result<()> {
    let header = header(&mut input)?;
    let (shape, start, is_fortran) = (header.shape(), input.position(), header.order() == Order::Fortran);
    let DType::Plain(name) = header.dtype() else { return Err(fault("it is not a plain array of numbers")) };
    let dtype: Dtype = name.to_string().parse().map_err(fault)?;
    let claimed = header.len() * dtype.size as u64;
    let times = trailer(&mut input, start + claimed).filter(|times| shape.len() > 2 && shape[0] == times.len() as u64);
    input.go_to(start)?;
    let (axes, is_time_last) = match times {
        Some(_) => (shape.len() - 2, false),
        None => frame_axes(shape, hints.shape.as_deref(), runs)?,
    };
    let (frame, outer) = match is_time_last {
        true => shape.split_at(axes),
        false => (&shape[shape.len() - axes..], &shape[..shape.len() - axes]),
    };
    if outer.len() > 2 {
        return Err(fault(format!("its shape is {shape:?}, and only time and run may come beside a frame's axes")));
    }
    let (lattice, counts) = (Lattice::new(frame.iter().rev().copied())?, [0, 1].map(|at| *outer.get(at).unwrap_or(&1)));
    let is_woven = is_fortran != is_time_last && counts != [1, 1];
    let mut stack = Stack { lattice, dtype, start, counts, is_woven, is_fortran };

    if let Some(held) = input.length.map(|length| length - start).filter(|&held| held < claimed) {
        if held < claimed / 100 || is_woven || is_fortran && counts[1] > 1 {
            return Err(fault(format!("its header claims {claimed} bytes of values, and it has {held}")));
        }
        stack.counts[0] = held / (claimed / counts[0]);
    }
    let (mut label, mut frames) = (Vec::new(), 0);
    stack.each(&mut input, |time, run, values| {
        stack.lattice.check_finite(values, runs.next_number())?;
        // In the arrays of `sim --dump`, −1 is no site unless it is a spin.
        if times.is_some() && axes == 3 && values.iter().any(|value| value.abs() != 1.0) {
            values.iter_mut().filter(|value| **value == -1.0).for_each(|value| *value = f32::NAN);
        }
        label.clear();
        label.extend(run.to_le_bytes().into_iter().filter(|_| counts[1] > 1 || times.is_some()));
        frames += 1;
        let time = times.as_ref().map(|times| times[time as usize] as f64);
        runs.add(Stamp { label: &label, time, ..Stamp::default() }, Content::Frame(&stack.lattice, values))
    })?;
    if frames < counts[0] * counts[1] {
        runs.note(format!("it is cut short; {frames} of its {} frames were read", counts[0] * counts[1]));
    }
    Ok(())
}

pub fn read_raw(mut input: Input<impl Read + Seek>, dtype: Dtype, hints: &Hints, runs: &mut Runs) -> io::Result<()> {
    let shape = hints.shape.as_deref().ok_or_else(|| fault("raw binary needs --shape as well as --dtype"))?;
    let lattice = Lattice::of_shape(shape)?;
    let frame = (lattice.points() * dtype.size) as u64;
    if let Some(length) = input.length.filter(|&length| length < frame) {
        return Err(fault(format!("it has {length} bytes, and one frame of that --shape and --dtype takes {frame}")));
    } else if input.length == Some(frame) && shape.len() == 3 && shape[0] != shape[1] {
        runs.note("it was taken for one frame in 3D; if the first figure of --shape counts frames, leave it out");
    }
    let stack = Stack { lattice, dtype, start: 0, counts: [u64::MAX, 1], is_woven: false, is_fortran: false };
    let is_whole = stack.each(&mut input, |_, _, values| {
        stack.lattice.check_finite(values, runs.next_number())?;
        runs.add(Stamp::default(), Content::Frame(&stack.lattice, values))
    })?;
    if !is_whole {
        runs.note_cut();
    }
    Ok(())
}
