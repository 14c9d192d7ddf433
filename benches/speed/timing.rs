//! Runs programs in a temporary directory and times them.
//!
//! A `command_line` holds a program's arguments, separated by spaces. It may end in `< FILE`.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_robotest");
/// A program is repeated until it reaches both minimums.
const MIN_RUNS: usize = 3;
const MIN_SECONDS: f64 = 0.5;

pub struct Bench {
    directory: TempDir,
    peer_binary: PathBuf,
}

/// A program and its command line.
#[derive(Clone, Copy)]
pub enum Run<'a> {
    Robotest(&'a str),
    /// The command line starts with the library's name.
    Peer(&'a str),
}

#[derive(Clone, Copy)]
pub struct Timing {
    pub wall_seconds: f64,
    /// Of all threads, in user and kernel mode.
    pub cpu_seconds: f64,
}

impl Bench {
    pub fn new() -> Result<Self> {
        Ok(Self {
            directory: TempDir::new()?,
            peer_binary: build_peer()?,
        })
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.directory.path().join(name);
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent)?;
        }
        Ok(fs::write(path, content)?)
    }

    pub fn create_file(&self, name: &str) -> Result<File> {
        Ok(File::create(self.directory.path().join(name))?)
    }

    /// The time of one run of another program, if it is installed and succeeds.
    pub fn time_if_installed(&self, program: &str, command_line: &str) -> Option<f64> {
        let start = Instant::now();
        let output = self
            .build_command(Path::new(program), command_line)
            .ok()?
            .output()
            .ok()?;
        output
            .status
            .success()
            .then(|| start.elapsed().as_secs_f64())
    }

    /// Runs robotest once, and returns its standard output.
    pub fn capture_stdout(&self, command_line: &str) -> Result<Vec<u8>> {
        let output = self
            .build_command(Path::new(BINARY), command_line)?
            .output()?;
        ensure_completed(command_line, output.status)?;
        Ok(output.stdout)
    }

    /// Fails unless robotest prints `expected` lines.
    pub fn ensure_row_count(&self, command_line: &str, expected: usize) -> Result<()> {
        let row_count = memchr::memchr_iter(b'\n', &self.capture_stdout(command_line)?).count();
        ensure!(
            row_count == expected,
            "`{command_line}` answered {row_count} of {expected} URLs"
        );
        Ok(())
    }

    /// The median time of robotest, in seconds.
    pub fn time_robotest(&self, command_line: &str) -> Result<f64> {
        let [timing] = self.measure_medians([Run::Robotest(command_line)])?;
        Ok(timing.wall_seconds)
    }

    /// The median time of a peer, in seconds.
    pub fn time_peer(&self, library: &str, command_line: &str) -> Result<f64> {
        let [timing] = self.measure_medians([Run::Peer(&format!("{library} {command_line}"))])?;
        Ok(timing.wall_seconds)
    }

    /// Alternates between `runs`, so that a change in the machine's load affects all of them.
    pub fn measure_medians<const COUNT: usize>(
        &self,
        runs: [Run<'_>; COUNT],
    ) -> Result<[Timing; COUNT]> {
        let start = Instant::now();
        let mut samples = runs.map(|_| Vec::new());
        while samples[0].len() < MIN_RUNS
            || start.elapsed().as_secs_f64() < MIN_SECONDS * COUNT as f64
        {
            for (&run, timings) in runs.iter().zip(&mut samples) {
                timings.push(self.measure_run(run)?);
            }
        }
        Ok(samples.map(|timings| Timing {
            wall_seconds: compute_median(timings.iter().map(|timing| timing.wall_seconds)),
            cpu_seconds: compute_median(timings.iter().map(|timing| timing.cpu_seconds)),
        }))
    }

    fn measure_run(&self, run: Run<'_>) -> Result<Timing> {
        let (program, command_line) = match run {
            Run::Robotest(command_line) => (Path::new(BINARY), command_line),
            Run::Peer(command_line) => (self.peer_binary.as_path(), command_line),
        };
        let mut command = self.build_command(program, command_line)?;
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let cpu_start = get_children_cpu_seconds()?;
        let start = Instant::now();
        let status = command.status()?;
        let wall_seconds = start.elapsed().as_secs_f64();
        ensure_completed(command_line, status)?;
        Ok(Timing {
            wall_seconds,
            cpu_seconds: get_children_cpu_seconds()? - cpu_start,
        })
    }

    fn build_command(&self, program: &Path, command_line: &str) -> Result<Command> {
        let mut command = Command::new(program);
        // Requests to loopback must not go to the user's proxy.
        command.current_dir(&self.directory).env("no_proxy", "*");
        match command_line.split_once(" < ") {
            Some((args, file)) => command
                .args(args.split(' '))
                .stdin(File::open(self.directory.path().join(file))?),
            None => command.args(command_line.split(' ')).stdin(Stdio::null()),
        };
        Ok(command)
    }
}

/// `cargo bench` builds no example, so this builds it beside the binary.
fn build_peer() -> Result<PathBuf> {
    let profile_directory = Path::new(BINARY)
        .parent()
        .context("the binary has no directory")?;
    let status = Command::new(env!("CARGO"))
        .args([
            "build",
            "--quiet",
            "--release",
            "--example",
            "peer",
            "--target-dir",
        ])
        .arg(profile_directory.join(".."))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status()?;
    ensure!(status.success(), "cannot build the peer program ({status})");
    Ok(profile_directory.join("examples/peer"))
}

#[cfg(unix)]
fn get_children_cpu_seconds() -> Result<f64> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// Not measured on this platform.
#[cfg(not(unix))]
fn get_children_cpu_seconds() -> Result<f64> {
    Ok(f64::NAN)
}

/// Panics if `values` is empty.
pub fn compute_median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Exit code 1 also counts as a completed run: it reports a result such as "disallowed".
fn ensure_completed(command_line: &str, status: ExitStatus) -> Result<()> {
    ensure!(
        matches!(status.code(), Some(0 | 1)),
        "`{command_line:.80}` gave no answer ({status})"
    );
    Ok(())
}

pub fn print_heading(title: &str) {
    println!("\n{title:<48}{:>10}{:>8}{:>8}", "ms", "ratio", "goal");
}

/// `max_ratio` is the highest `ratio` that meets the goal.
pub fn print_row(name: &str, seconds: f64, ratio: f64, max_ratio: f64) {
    let marker = if ratio > max_ratio { "  missed" } else { "" };
    println!(
        "{name:<48}{:>10.1}{ratio:>8.2}{max_ratio:>8}{marker}",
        seconds * 1e3
    );
}
