//! The record of a spincheck command, and every form that it takes: JSON, CSV, text, HTML, and those of CI services.
//!
//! Nothing here knows how a figure was obtained.

mod audits;
mod cases;
mod ci;
mod comparison;
mod folder;
mod gates;
mod generators;
mod glasses;
mod html;
mod numbers;
mod overview;
mod read;
mod record;
mod spreadsheets;
mod tables;
mod temperatures;
mod text;
mod tradeoff;
mod xml;

pub use folder::{Folder, FolderError, RECORD};
pub use html::html;
pub use numbers::{bound, digits, signed_percent};
pub use read::{MAX_RECORD_BYTES, Unreadable, decode, read_text};
pub use record::*;
pub use tables::grouped;
pub use text::text;
