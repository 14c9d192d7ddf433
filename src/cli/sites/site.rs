//! A site: the URLs that one robots.txt governs.

use url::Url;

use super::location::parse_robots_txt_url;
use crate::cli::diagnostic::Diagnostic;
use crate::robots::url::host::{is_loopback, is_loopback_domain};
use crate::robots::url::split::{is_absolute_url, strip_scheme};
use crate::robots::url::{UrlParser, is_canonical_origin};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    /// The host, with its port unless that is the scheme's default.
    pub name: String,
    origin: String,
    /// Whether the site was given without a scheme, and so matches both http and https.
    is_any_scheme: bool,
}

impl Site {
    /// Parses `https://example.com` or its robots.txt URL.
    pub fn from_url(argument: &str) -> Result<Self, Diagnostic> {
        let origin = if is_canonical_origin(argument) {
            argument.to_owned()
        } else {
            parse_robots_txt_url(argument.as_bytes())?[..url::Position::BeforePath].to_owned()
        };
        Ok(Self {
            name: strip_scheme(&origin).to_owned(),
            origin,
            is_any_scheme: false,
        })
    }

    /// Parses `example.com` or `example.com:8443`. The scheme is https, or http for a loopback
    /// host.
    pub fn from_name(name: &str) -> Result<Self, Diagnostic> {
        let https_site = Self::from_url(&["https://", name].concat())?;
        let is_loopback_site = if is_canonical_origin(&https_site.origin) {
            is_loopback_domain(&https_site.name)
        } else {
            is_loopback(&https_site.to_robots_txt_url())
        };
        let site = if is_loopback_site {
            Self::from_url(&format!("http://{name}"))?
        } else {
            https_site
        };
        Ok(Self {
            is_any_scheme: true,
            ..site
        })
    }

    /// Returns the site of any absolute URL.
    pub fn from_page_url(url: &[u8]) -> Option<Self> {
        Self::from_url(UrlParser::default().parse_url(url).ok()?.origin?).ok()
    }

    pub fn from_url_or_name(argument: &str) -> Result<Self, Diagnostic> {
        if is_absolute_url(argument) {
            Self::from_url(argument)
        } else {
            Self::from_name(argument)
        }
    }

    /// Parses `example.com` or `example.com_8443`.
    pub fn from_directory_name(directory_name: &str) -> Result<Self, Diagnostic> {
        match directory_name
            .rsplit_once('_')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
        {
            Some((host, port)) => Self::from_name(&format!("{host}:{port}")),
            None => Self::from_name(directory_name),
        }
    }

    pub fn to_directory_name(&self) -> String {
        let url = self.to_robots_txt_url();
        let host = url.host_str().unwrap_or_default();
        url.port()
            .map_or(host.to_owned(), |port| format!("{host}_{port}"))
    }

    pub fn to_robots_txt_url(&self) -> Url {
        Url::parse(&format!("{}/robots.txt", self.origin)).expect("the origin is canonical")
    }

    pub fn get_origin(&self) -> &str {
        &self.origin
    }

    /// `origin` must be normalized.
    pub fn has_origin(&self, origin: &str) -> bool {
        origin == self.get_origin() || (self.is_any_scheme && strip_scheme(origin) == self.name)
    }
}
