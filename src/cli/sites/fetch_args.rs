//! The options of a fetch, and the HTTP client that they configure.

use std::time::Duration;

use anyhow::Result;

use super::Site;
use super::credentials::{HeaderArgument, HeaderParser, validate_header_scope};
use crate::cli::http::{Client, CustomHeaders};

const USER_AGENT: &str = concat!("robotest/", env!("CARGO_PKG_VERSION"));

#[derive(clap::Args)]
#[command(next_help_heading = "Fetching")]
pub struct FetchArgs {
    /// Timeout of a fetch, redirects and body included
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    timeout: Duration,
    /// The User-Agent header to send
    #[arg(long, value_name = "TEXT", default_value = USER_AGENT, value_parser = parse_header_value)]
    user_agent: String,
    /// Send this header, or each line of @FILE, to the site that you name (repeatable)
    #[arg(long, value_name = "NAME: VALUE", value_parser = HeaderParser)]
    header: Vec<HeaderArgument>,
    /// Send --header only to this host; required with more than one site (repeatable)
    #[arg(long = "header-host", value_name = "HOST[:PORT]", requires = "header", value_parser = Site::from_url_or_name)]
    header_hosts: Vec<Site>,
}

impl FetchArgs {
    /// The user's headers go to each `--header-host`, or else to the one site of `explicit_urls`.
    pub fn build_client(
        &self,
        explicit_urls: impl IntoIterator<Item = url::Url>,
    ) -> Result<Client> {
        let headers = self.header.iter().flat_map(|argument| argument.0.clone());
        let mut custom_headers = CustomHeaders {
            headers: headers.collect(),
            origins: self.header_hosts.iter().flat_map(get_origins).collect(),
        };
        if self.has_unscoped_headers() {
            let explicit_urls = Vec::from_iter(explicit_urls);
            let sites = explicit_urls
                .iter()
                .filter_map(|url| Site::from_page_url(url.as_str().as_bytes()));
            validate_header_scope(sites)?;
            custom_headers
                .origins
                .extend(explicit_urls.iter().map(url::Url::origin));
        }
        Ok(Client::new(self.timeout, &self.user_agent, custom_headers))
    }

    /// Whether there is a `--header` but no `--header-host`.
    pub fn has_unscoped_headers(&self) -> bool {
        !self.header.is_empty() && self.header_hosts.is_empty()
    }
}

/// Returns both schemes' origins if `site` was given without a scheme.
fn get_origins(site: &Site) -> impl Iterator<Item = url::Origin> {
    ["http", "https"]
        .map(|scheme| format!("{scheme}://{}", site.name))
        .into_iter()
        .filter(|origin| site.has_origin(origin))
        .filter_map(|origin| url::Url::parse(&origin).ok())
        .map(|url| url.origin())
}

pub fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse::<f64>()
        .ok()
        .filter(|seconds| (0.0..=86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected a number of seconds from 0 to 86400".to_owned())
}

fn parse_header_value(text: &str) -> Result<String, &'static str> {
    let is_printable_ascii = text.trim().bytes().all(|byte| matches!(byte, b' '..=b'~'));
    is_printable_ascii
        .then(|| text.trim().to_owned())
        .ok_or("a header value must contain only printable ASCII")
}
