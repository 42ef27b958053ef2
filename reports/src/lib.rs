//! The record of a spincheck command, and every form that it takes: JSON, CSV, text and HTML.
//!
//! Nothing here knows how a figure was obtained.

mod folder;
mod generators;
mod html;
mod numbers;
mod record;
mod spreadsheets;
mod tables;
mod text;
mod tradeoff;

pub use folder::{Folder, FolderError};
pub use html::html;
pub use numbers::bound;
pub use record::*;
pub use text::text;
