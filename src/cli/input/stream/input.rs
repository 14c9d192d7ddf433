//! A local source of bytes: a file or stdin.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, bail};

use super::digest::{HashingReader, StreamDigest};
use crate::escape::escape_control_chars;
use crate::robots::url::split::is_absolute_url;

pub type Stream = Box<dyn Read + Send>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Stdin,
    File(PathBuf),
    /// Another input, and the digest of its stream once that is read to its end.
    Hashed(Box<Input>, Arc<OnceLock<StreamDigest>>),
}

impl Input {
    /// `-` is stdin.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        if path.as_os_str() == "-" {
            Self::Stdin
        } else {
            Self::File(path.to_owned())
        }
    }

    /// Like [`Self::new`], and enables [`Self::get_digest`] for the result and its clones.
    pub fn new_hashed(path: impl AsRef<Path>) -> Self {
        Self::Hashed(Box::new(Self::new(path)), Arc::default())
    }

    pub fn get_digest(&self) -> Option<&StreamDigest> {
        match self {
            Self::Hashed(_, digest) => digest.get(),
            Self::Stdin | Self::File(_) => None,
        }
    }

    pub fn is_stdin(&self) -> bool {
        match self {
            Self::Stdin => true,
            Self::File(_) => false,
            Self::Hashed(input, _) => input.is_stdin(),
        }
    }

    pub fn get_name(&self) -> String {
        match self {
            Self::Hashed(input, _) => input.get_name(),
            Self::Stdin => "stdin".to_owned(),
            Self::File(path) => {
                escape_control_chars(path.as_os_str().as_encoded_bytes()).into_owned()
            }
        }
    }

    pub fn get_size(&self) -> Option<u64> {
        let path = match self {
            Self::Stdin => return None,
            Self::File(path) => path,
            Self::Hashed(input, _) => return input.get_size(),
        };
        path.metadata()
            .ok()
            .filter(|metadata| metadata.is_file())
            .map(|metadata| metadata.len())
    }

    /// Opens the raw byte stream, without decompression or decoding.
    pub fn open_stream(&self) -> Result<Stream> {
        self.ensure_not_directory()?;
        self.open_without_directory_check()
    }

    /// Opens the raw byte stream and passes it to `read`. Saves the system call with which
    /// [`Self::open_stream`] detects a directory in advance.
    pub fn read_stream<T>(&self, read: impl FnOnce(Stream) -> io::Result<T>) -> Result<T> {
        let result = self.open_without_directory_check().and_then(|stream| {
            read(stream).with_context(|| format!("cannot read {}", self.get_name()))
        });
        result.or_else(|error| self.ensure_not_directory().and(Err(error)))
    }

    fn ensure_not_directory(&self) -> Result<()> {
        match self {
            Self::File(path) if path.is_dir() => {
                bail!("{} is a directory, expected a file", self.get_name())
            }
            Self::Hashed(input, _) => input.ensure_not_directory(),
            Self::Stdin | Self::File(_) => Ok(()),
        }
    }

    fn open_without_directory_check(&self) -> Result<Stream> {
        let error = match self {
            Self::Stdin => return Ok(Box::new(io::stdin())),
            Self::Hashed(input, digest) => {
                let reader =
                    HashingReader::new(input.open_without_directory_check()?, Arc::clone(digest));
                return Ok(Box::new(reader));
            }
            Self::File(path) => match File::open(path) {
                Ok(file) => return Ok(Box::new(file)),
                Err(error) => error,
            },
        };
        let name = self.get_name();
        if is_absolute_url(&name) {
            bail!("{name} is a URL, expected a file; download it, or pipe it to stdin")
        } else if error.kind() == io::ErrorKind::NotFound {
            bail!("file {name} not found; check the path and the working directory")
        }
        Err(error).context(format!("cannot open {name}"))
    }
}
