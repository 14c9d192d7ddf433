//! `peer LIBRARY ROBOTS < URLS`: the loop that a user would write around a published parser. It is
//! not part of the benchmark's executable, whose size would slow its start.

mod libraries;

use std::fs;
use std::io::{self, BufRead, BufWriter, Write};
use std::path::Path;

use anyhow::{Result, bail};
use fast_robots::RobotsTxt;
use libraries::{
    CRAWLER, FAST_ROBOTS, UrlParts, UrlPredicate, run_with_matcher, truncate_to_500_kib,
};

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [library, robots] = &args[..] else {
        bail!("usage: peer LIBRARY ROBOTS < URLS; for {FAST_ROBOTS}, ROBOTS may be a directory");
    };
    let robots = Path::new(robots);
    if library == FAST_ROBOTS && robots.is_dir() {
        return check_stdin_urls(&|url| is_allowed_in_directory(robots, url));
    }
    run_with_matcher(library, &fs::read(robots)?, check_stdin_urls)
}

/// Parses the host's file for the single `url`. Building a matcher would cost more than it saves.
fn is_allowed_in_directory(directory: &Path, url: &str) -> Result<bool> {
    let UrlParts { host, path } = UrlParts::from_url(url);
    let body = fs::read(directory.join(host).join("robots.txt"))?;
    let text = String::from_utf8_lossy(truncate_to_500_kib(&body));
    Ok(RobotsTxt::parse(&text).is_allowed(CRAWLER, path))
}

fn check_stdin_urls(is_allowed: UrlPredicate<'_>) -> Result<()> {
    let mut urls = io::stdin().lock();
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let mut url = String::new();
    while urls.read_line(&mut url)? != 0 {
        let verdict = if is_allowed(url.trim_end())? {
            "allowed\t"
        } else {
            "disallowed\t"
        };
        out.write_all(verdict.as_bytes())?;
        out.write_all(url.as_bytes())?;
        url.clear();
    }
    Ok(out.flush()?)
}
