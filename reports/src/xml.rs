//! What escaping leaves undone.

/// A document with spaces for the characters that XML has no way to write.
pub(crate) fn writable(document: &str) -> String {
    document.replace(
        |letter: char| (letter.is_control() && letter != '\n') || matches!(letter, '\u{FFFE}' | '\u{FFFF}'),
        " ",
    )
}
