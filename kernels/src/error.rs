//! What can stop a simulation.

/// Why a simulation did not start or finish. Each message names the cause and, where one exists, the cure.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// The request is wrong, on any machine.
    #[error("{0}")]
    Input(String),
    /// The request is sound, but this machine cannot carry it out.
    #[error("{0}")]
    Device(String),
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
