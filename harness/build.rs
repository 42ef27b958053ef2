//! Notes the compiler and the commit, for the record.

use std::path::Path;
use std::process::Command;

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

fn main() {
    let compiler = std::env::var("RUSTC").ok().and_then(|rustc| output(&rustc, &["--version"]));
    println!("cargo::rustc-env=SPINCHECK_COMPILER={}", compiler.unwrap_or_default());
    // Elsewhere than in its own checkout, git would find some other project's commit.
    if Path::new("../.git").exists()
        && let Some(commit) = output("git", &["describe", "--always", "--dirty", "--abbrev=12"])
    {
        println!("cargo::rustc-env=SPINCHECK_COMMIT={commit}");
        let history = output("git", &["rev-parse", "--git-path", "logs/HEAD"]).unwrap_or_default();
        for path in [&history, "src", "suites", "../kernels", "../models", "../reports"] {
            println!("cargo::rerun-if-changed={path}");
        }
    }
}
