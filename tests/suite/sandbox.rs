//! Runs the binary in a temporary copy of `fixtures/`.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_robotest");

pub fn get_project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn encode_utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect()
}

pub struct Sandbox(TempDir);

fn copy_recursively(from: &Path, to: &Path) {
    if from.is_file() {
        return fs::write(to, fs::read(from).unwrap()).unwrap();
    }
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        copy_recursively(&entry.path(), &to.join(entry.file_name()));
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let directory = TempDir::new().unwrap();
        copy_recursively(&get_project_path("fixtures"), directory.path());
        Self(directory)
    }

    pub fn with_file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.get_path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap()
    }

    /// The permission bits.
    #[cfg(unix)]
    pub fn get_file_mode(&self, name: &str) -> u32 {
        use std::os::unix::fs::PermissionsExt;

        self.get_path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.get_path(name)).unwrap()).unwrap()
    }

    /// Builds a command with the binary on `PATH`, and without the inherited proxy, color and git
    /// environment variables.
    pub fn build_command(&self, program: &str) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let directories = Path::new(BINARY).parent().map(PathBuf::from).into_iter();
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if upper.ends_with("_PROXY") || upper.contains("COLOR") || upper.starts_with("GIT_") {
                command.env_remove(name);
            }
        }
        command.env(
            "PATH",
            std::env::join_paths(directories.chain(std::env::split_paths(&inherited))).unwrap(),
        );
        command
            .current_dir(self.0.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs robotest with empty stdin. `command_line` is split at spaces.
    pub fn run_command(&self, command_line: &str) -> CommandOutput {
        self.run_with_stdin("", command_line)
    }

    pub fn run_with_stdin(&self, stdin: impl AsRef<[u8]>, command_line: &str) -> CommandOutput {
        run_to_completion(
            self.build_command(BINARY).args(command_line.split(' ')),
            stdin.as_ref(),
        )
    }

    pub fn run_with_args(&self, args: &[impl AsRef<OsStr>]) -> CommandOutput {
        run_to_completion(self.build_command(BINARY).args(args), b"")
    }
}

pub fn run_to_completion(command: &mut Command, stdin: &[u8]) -> CommandOutput {
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // The program may exit before it reads all input, so a write error is ignored.
        scope.spawn(move || input.write_all(stdin).ok());
        child.wait_with_output().unwrap().into()
    })
}

#[derive(Debug, PartialEq, Eq)]
pub struct CommandOutput {
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for CommandOutput {
    fn from(
        Output {
            status,
            stdout,
            stderr,
        }: Output,
    ) -> Self {
        let [stdout_text, stderr_text] =
            [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            exit_code: status.code(),
            stdout: stdout_text,
            stderr: stderr_text,
        }
    }
}

/// Whether `text` contains `substring` after collapsing whitespace runs to one space, because text
/// output is wrapped.
fn contains_normalized(text: &str, substring: &str) -> bool {
    text.split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .contains(substring)
}

impl CommandOutput {
    #[track_caller]
    pub fn assert_exit_code(self, code: i32) -> Self {
        assert_eq!(self.exit_code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn assert_stdout_contains(self, text: &str) -> Self {
        assert!(
            contains_normalized(&self.stdout, text),
            "stdout lacks {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn assert_stderr_contains(self, text: &str) -> Self {
        assert!(
            contains_normalized(&self.stderr, text),
            "stderr lacks {text:?}: {self:#?}"
        );
        self
    }

    #[track_caller]
    pub fn assert_output_excludes(self, text: &str) -> Self {
        assert!(
            !contains_normalized(&self.stdout, text) && !contains_normalized(&self.stderr, text),
            "{text:?} is in {self:#?}"
        );
        self
    }

    /// Returns the cell at `index` of each TSV row on stdout.
    pub fn get_tsv_column(&self, index: usize) -> Vec<&str> {
        self.stdout
            .lines()
            .map(|row| row.split('\t').nth(index).unwrap())
            .collect()
    }

    pub fn parse_json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub fn parse_json_lines(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|json_line| serde_json::from_str(json_line).unwrap())
            .collect()
    }
}

/// Asserts that every key of `expected` has the same value in `actual`, which may have additional
/// keys.
#[track_caller]
pub fn assert_json_includes(actual: &Value, expected: &Value) {
    match (actual, expected) {
        (Value::Object(actual_value), Value::Object(expected_value)) => {
            expected_value.iter().for_each(|(key, value)| {
                assert_json_includes(
                    actual_value
                        .get(key)
                        .unwrap_or_else(|| panic!("no `{key}` in {actual}")),
                    value,
                );
            })
        }
        (Value::Array(actual_value), Value::Array(expected_value))
            if actual_value.len() == expected_value.len() =>
        {
            actual_value
                .iter()
                .zip(expected_value)
                .for_each(|(actual_value, expected_value)| {
                    assert_json_includes(actual_value, expected_value)
                });
        }
        _ => assert_eq!(actual, expected),
    }
}
