//! The `spincheck` command.

#[allow(unsafe_code)]
fn main() -> std::process::ExitCode {
    // Mesa's layer for choosing the display's GPU prints errors where there is no display, and is of no use here.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    spincheck::cli::main()
}
