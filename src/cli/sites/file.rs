//! A robots.txt and the details of its source.

use std::io;
use std::io::Read;
use std::sync::Arc;

use anyhow::{Result, bail};
use url::Url;

use super::review::validate_file;
use super::site::Site;
use crate::cli::diagnostic::{Diagnostic, collect_diagnostics};
use crate::cli::http::{Client, FetchError, Response, ResponseClass};
use crate::cli::input::stream::Input;
use crate::cli::output::terminal::Terminal;
use crate::crawlers::{Crawler, PolicySet};
use crate::robots::RobotsTxt;

/// Verdicts need only the first 500 KiB. The rest is read to count ignored rules and to compare
/// bodies.
pub const MAX_BODY_BYTES: usize = 16 << 20;

/// Holds most files, so that they need one read and no query of their size.
const INITIAL_BODY_CAPACITY: usize = 8 << 10;

/// How a file on disk is parsed.
#[derive(Clone, Copy)]
pub enum FileKind {
    /// An author's file, which may be a template.
    Source,
    /// A copy of what a site serves, which is parsed as crawlers parse it.
    Served,
}

#[derive(Clone, Debug, Default)]
pub struct RobotsFile {
    pub name: String,
    /// The file's site. Set only in a multi-site run.
    pub site: Option<Site>,
    pub robots: Arc<RobotsTxt>,
    /// Whether the body exceeded [`MAX_BODY_BYTES`].
    pub is_truncated: bool,
    /// Boxed, because a run keeps thousands of local files.
    pub response: Option<Box<Response>>,
    /// The body of an error response. Kept for reporting, and never parsed as a robots.txt.
    pub error_page: Vec<u8>,
    /// The error that makes every result based on this file incomplete. Set when the file is
    /// validated.
    pub error: Option<Diagnostic>,
}

impl RobotsFile {
    /// A local file.
    pub fn new(name: impl Into<String>, body: impl AsRef<[u8]>) -> Self {
        Self {
            name: name.into(),
            robots: Arc::new(RobotsTxt::parse_local(body)),
            ..Self::default()
        }
    }

    /// A revision of this file, with the same name and source.
    pub fn with_body(&self, body: Vec<u8>) -> Self {
        Self {
            name: self.name.clone(),
            robots: self.robots.parse_revision(body),
            response: self.response.clone(),
            ..Self::default()
        }
    }

    pub fn from_input(input: &Input, kind: FileKind) -> Result<Self> {
        let mut body = Vec::with_capacity(INITIAL_BODY_CAPACITY);
        let is_truncated = input.read_stream(|stream| read_bounded_body(stream, &mut body))?;
        if *input == Input::Stdin && body.is_empty() {
            bail!(
                "stdin is empty where a robots.txt was expected; the command before the pipe has probably failed"
            );
        }
        Ok(Self {
            name: input.get_name(),
            robots: Arc::new(match kind {
                FileKind::Source => RobotsTxt::parse_local(body),
                FileKind::Served => RobotsTxt::from_bytes(body),
            }),
            is_truncated,
            ..Self::default()
        })
    }

    /// Sets [`Self::error`], and appends warnings to `diagnostics`. Fails if the file yields no
    /// verdicts at all.
    pub fn validate_content(
        &mut self,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let validation = validate_file(self)?;
        diagnostics.extend(validation.diagnostics);
        self.error = validation.error;
        Ok(())
    }

    /// Like [`Self::validate_content`], but prints the warnings.
    pub fn validate_and_warn(&mut self, terminal: &Terminal) -> Result<(), Diagnostic> {
        let (result, diagnostics) =
            collect_diagnostics(|diagnostics| self.validate_content(diagnostics));
        terminal.print_diagnostics(&diagnostics);
        result
    }

    pub fn build_policy_set(
        &self,
        crawlers: impl IntoIterator<Item = Crawler>,
    ) -> Result<PolicySet, Diagnostic> {
        PolicySet::new(&self.robots, crawlers).map_err(|error| error.with_file_name(&self.name))
    }

    /// Never fails: a fetch error is stored in the response. See [`Self::get_fetch_error`].
    pub fn fetch_url(client: &Client, url: &Url) -> Self {
        let (mut response, stream) = client.open_url(url);
        let mut file = Self {
            name: url.to_string(),
            ..Self::default()
        };
        let mut body = Vec::new();
        match read_bounded_body(stream, &mut body) {
            Ok(is_truncated) => file.is_truncated = is_truncated,
            Err(error) => {
                response.failure = Some(FetchError::Transfer(client.convert_error(error.into())))
            }
        }
        if response.classify_response() == ResponseClass::Found {
            file.robots = Arc::new(RobotsTxt::from_bytes(body));
        } else {
            file.error_page = body;
        }
        Self {
            response: Some(Box::new(response)),
            ..file
        }
    }

    /// Returns an error if the response does not determine the rules.
    pub fn get_fetch_error(&self) -> Option<Diagnostic> {
        let response = self.response.as_ref()?;
        let error = match response.classify_response() {
            ResponseClass::Found | ResponseClass::Missing => return None,
            ResponseClass::Unavailable(error) => Diagnostic::new_error(format!(
                "{error}. Crawlers take that to mean that everything is allowed"
            )),
            ResponseClass::ServerError(error) => Diagnostic::new_error(format!(
                "{error}. After such an answer Google pauses crawling the site, and then goes by its last good copy"
            )),
            ResponseClass::Unknown(error) => error,
        };
        Some(Diagnostic {
            http_status: response.status,
            ..error.with_context(format!("cannot fetch {}", self.name))
        })
    }

    /// Returns the HTTP status if it means that the file does not exist.
    pub fn get_missing_status(&self) -> Option<u16> {
        self.response
            .as_ref()
            .filter(|response| response.classify_response() == ResponseClass::Missing)?
            .status
    }

    pub fn is_missing(&self) -> bool {
        self.get_missing_status().is_some()
    }

    /// Returns the bytes that were read: the robots.txt or the error page.
    pub fn get_body(&self) -> &[u8] {
        if self.error_page.is_empty() {
            &self.robots.body
        } else {
            &self.error_page
        }
    }

    /// Returns the name that identifies the site in the results of a multi-site run.
    pub fn get_site_name(&self) -> Option<&str> {
        self.site.as_ref().map(|site| site.name.as_str())
    }

    /// Returns the origin that the file governs, if it was fetched.
    pub fn get_origin(&self) -> Option<String> {
        self.response
            .as_ref()
            .map(|response| response.url.origin().ascii_serialization())
    }
}

/// Reads at most [`MAX_BODY_BYTES`] into `body`, and returns whether the stream was longer.
fn read_bounded_body(stream: impl Read, body: &mut Vec<u8>) -> io::Result<bool> {
    let is_truncated = stream.take(MAX_BODY_BYTES as u64 + 1).read_to_end(body)? > MAX_BODY_BYTES;
    body.truncate(MAX_BODY_BYTES);
    Ok(is_truncated)
}
