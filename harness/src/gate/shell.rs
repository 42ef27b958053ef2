//! Running a command through the shell, against the clock.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use spincheck_reports::decode;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// So much of each output is kept.
const MAX_OUTPUT: u64 = 64 << 20;
/// A variable that marks all the processes of the two commands, even those whose parents have ended.
const MARK: &str = "SPINCHECK_GATE";
/// The lines of standard error that tell of a failure.
const LAST_LINES: usize = 5;
/// The time for an output to be read after its end.
const GRACE: Duration = Duration::from_millis(200);

/// A command that succeeded.
pub struct Ran {
    pub seconds: f64,
    /// Standard output and standard error, unless one was too long.
    pub output: Option<[String; 2]>,
}

fn shell(line: &str) -> Command {
    #[cfg(windows)]
    return {
        let mut command = Command::new("cmd");
        std::os::windows::process::CommandExt::raw_arg(command.arg("/C"), line);
        command
    };
    #[cfg(not(windows))]
    {
        let mut command = Command::new("sh");
        command.args(["-c", line]);
        command
    }
}

/// Reads a pipe to its end, and sends what it kept and whether that was all.
fn drain(mut pipe: impl Read + Send + 'static) -> Receiver<(Vec<u8>, bool)> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let rest =
            pipe.by_ref().take(MAX_OUTPUT).read_to_end(&mut bytes).and_then(|_| io::copy(&mut pipe, &mut io::sink()));
        sender.send((bytes, rest.is_ok_and(|rest| rest == 0)))
    });
    receiver
}

/// Ends a process and all that it started. They stay in this program's group, so that an interruption reaches them too.
fn kill_family(head: u32) {
    let (mut system, mark) = (System::new(), OsString::from(format!("{MARK}={}", std::process::id())));
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let marked = system.processes().values().filter(|process| process.environ().contains(&mark));
    let mut family: Vec<_> = marked.map(Process::pid).chain([Pid::from_u32(head)]).collect();
    while let Some(member) = family.pop() {
        system.process(member).map(Process::kill);
        family.extend(system.processes().values().filter(|other| other.parent() == Some(member)).map(Process::pid));
    }
}

/// Runs a command to its end, and times it. Unless it `is_setup`, which may leave a server behind, that is when
/// nothing has its output open any more. The error says what went wrong with it.
pub fn run(line: &str, timeout: Duration, is_setup: bool) -> Result<Ran, String> {
    let cannot = |error: io::Error| format!("could not be run: {error}");
    let ((out, out_end), (err, err_end)) = (io::pipe().map_err(cannot)?, io::pipe().map_err(cannot)?);
    let (pipes, (tell, news)) = ([drain(out), drain(err)], mpsc::channel());
    let watchdog = thread::spawn(move || {
        let late = news.recv().ok().filter(|_| news.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout));
        late.map(kill_family).is_some()
    });
    let (mark, start) = (if is_setup { "setup".into() } else { std::process::id().to_string() }, Instant::now());
    let child = shell(line).env(MARK, mark).stdin(Stdio::null()).stdout(out_end).stderr(err_end).spawn();
    let mut child = child.map_err(cannot)?;
    let _ = tell.send(child.id());
    let status = child.wait().map_err(cannot)?;
    let patience = || if is_setup { Duration::ZERO } else { timeout.saturating_sub(start.elapsed()) } + GRACE;
    let [out, err] = pipes.map(|pipe| pipe.recv_timeout(patience()).unwrap_or_default());
    let seconds = start.elapsed().as_secs_f64();
    drop(tell);
    if watchdog.join().unwrap_or(true) {
        return Err(format!("did not end within {}; raise --timeout", humantime::format_duration(timeout)));
    }
    let texts = [decode(&out.0), decode(&err.0)];
    if !status.success() {
        let mut last: Vec<_> = texts[1].lines().rev().take(LAST_LINES).map(|line| format!("\n  {line:.300}")).collect();
        last.reverse();
        return Err(format!("failed with {status}{}", last.concat()));
    }
    Ok(Ran { seconds, output: (out.1 && err.1).then_some(texts) })
}

/// The least time that the shell takes to do nothing.
pub fn overhead() -> Result<f64, String> {
    (0..5).try_fold(f64::MAX, |least, _| Ok(least.min(run("exit", Duration::from_secs(60), false)?.seconds)))
}
