//! Stored records set side by side: of several machines, or of one through time.

mod history;
mod machines;

pub use history::report;
pub use machines::{Contest, Stated, compare};
