//! Three published parsers behind one interface.

use anyhow::{Result, bail};
use fast_robots::RobotsTxt;

pub const LIBRARIES: [&str; 3] = ["texting_robots", "robotxt", FAST_ROBOTS];
pub const FAST_ROBOTS: &str = "fast-robots";
pub const CRAWLER: &str = "Googlebot";

/// Returns whether [`CRAWLER`] may fetch a URL.
pub type UrlPredicate<'a> = &'a dyn Fn(&str) -> Result<bool>;

/// Parses `body` with `library`, and passes its matcher to `run`.
pub fn run_with_matcher<T>(
    library: &str,
    body: &[u8],
    run: impl FnOnce(UrlPredicate<'_>) -> Result<T>,
) -> Result<T> {
    match library {
        "texting_robots" => {
            let parsed = texting_robots::Robot::new(CRAWLER, body)?;
            run(&|url| Ok(parsed.allowed(url)))
        }
        "robotxt" => {
            let parsed = robotxt::Robots::parse(body, CRAWLER);
            run(&|url| Ok(url.parse().is_ok_and(|url| parsed.is_url_allowed(&url))))
        }
        FAST_ROBOTS => {
            let text = String::from_utf8_lossy(truncate_to_500_kib(body));
            let parsed = RobotsTxt::parse(&text);
            let matcher = parsed.matcher();
            run(&|url| Ok(matcher.is_allowed(CRAWLER, UrlParts::from_url(url).path)))
        }
        _ => bail!("unknown library {library}, expected one of {LIBRARIES:?}"),
    }
}

pub fn truncate_to_500_kib(body: &[u8]) -> &[u8] {
    &body[..body.len().min(500 << 10)]
}

/// An https URL, split without validation, because fast-robots takes only a path.
pub struct UrlParts<'a> {
    #[allow(dead_code, reason = "only the peer program reads it")]
    pub host: &'a str,
    pub path: &'a str,
}

impl<'a> UrlParts<'a> {
    pub fn from_url(url: &'a str) -> Self {
        let rest = url.strip_prefix("https://").unwrap_or(url);
        let (host, path) = rest
            .find('/')
            .map_or((rest, "/"), |index| rest.split_at(index));
        Self { host, path }
    }
}
