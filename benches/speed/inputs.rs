//! Seeded input generators, built from synthetic words.

use fastrand::Rng;
use robotest::{RobotsTxt, Rule};

pub const ORIGIN: &str = "https://www.example.com";

fn generate_word(rng: &mut Rng) -> String {
    const SYLLABLES: [&str; 16] = [
        "ar", "be", "cot", "di", "el", "fan", "go", "his", "in", "lu", "mer", "no", "pra", "re",
        "st", "ton",
    ];
    (0..rng.usize(2..5))
        .map(|_| SYLLABLES[rng.usize(..SYLLABLES.len())])
        .collect()
}

fn generate_page_path(rng: &mut Rng) -> String {
    let directories: String = (0..rng.usize(..3))
        .map(|_| generate_word(rng) + "/")
        .collect();
    let name = match rng.usize(..40) {
        0 => format!("{}é", generate_word(rng)),
        1 => format!("{}%20{}", generate_word(rng), generate_word(rng)),
        2..10 => rng.u32(..).to_string(),
        10..20 => format!(
            "{}-{}-{}.html",
            generate_word(rng),
            generate_word(rng),
            generate_word(rng)
        ),
        _ => generate_word(rng),
    };
    let query = if rng.usize(..4) == 0 {
        format!("?{}={}", generate_word(rng), rng.u16(..))
    } else {
        String::new()
    };
    format!("{directories}{name}{query}")
}

/// The size and kind of a generated robots.txt.
#[derive(Clone, Copy, PartialEq)]
pub struct RobotsSpec {
    pub rule_count: usize,
    /// Every nth rule has a wildcard.
    pub wildcard_interval: Option<usize>,
}

impl RobotsSpec {
    pub const SMALL: Self = Self {
        rule_count: 15,
        wildcard_interval: Some(2),
    };
    pub const TYPICAL: Self = Self {
        rule_count: 80,
        wildcard_interval: Some(10),
    };
    pub const LITERAL: Self = Self {
        rule_count: 450,
        wildcard_interval: None,
    };
    pub const LARGE: Self = Self {
        rule_count: 1000,
        wildcard_interval: Some(2),
    };
    pub const HUGE: Self = Self {
        rule_count: 12_000,
        wildcard_interval: Some(50),
    };
}

/// Mostly short files and a few long ones, as on the web, sorted by rule count.
pub fn generate_mixed_specs(count: usize) -> Vec<RobotsSpec> {
    (0..count)
        .map(|index| RobotsSpec {
            rule_count: match index * 100 / count {
                0..60 => 5,
                60..90 => 25,
                90..99 => 150,
                _ => 1000,
            },
            wildcard_interval: Some(4),
        })
        .collect()
}

/// A robots.txt with one group, for `*`.
pub fn generate_robots_txt(spec: RobotsSpec) -> String {
    generate_seeded_robots_txt(spec, spec.rule_count as u64)
}

pub fn generate_seeded_robots_txt(spec: RobotsSpec, seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let mut body = String::from("User-agent: *\n");
    for index in 1..=spec.rule_count {
        let has_wildcard = spec
            .wildcard_interval
            .is_some_and(|interval| index.is_multiple_of(interval));
        body += &generate_rule(rng, has_wildcard);
    }
    body
}

fn generate_rule(rng: &mut Rng, has_wildcard: bool) -> String {
    let directive = if rng.usize(..6) == 0 {
        "Allow"
    } else {
        "Disallow"
    };
    let first = generate_word(rng);
    let second = generate_word(rng);
    match rng.usize(..8) {
        0 if has_wildcard => format!("{directive}: /*?{first}=\n"),
        1 if has_wildcard => format!("{directive}: /{first}/*.{second}$\n"),
        _ if has_wildcard => format!("{directive}: /{first}/*/{second}\n"),
        0..3 => format!("{directive}: /{first}/\n"),
        _ => format!("{directive}: /{first}/{second}\n"),
    }
}

/// Generates `count` URL paths, a third of which match a rule in `body`.
pub fn generate_paths(body: &[u8], count: usize) -> Vec<String> {
    generate_seeded_paths(body, count, 1)
}

pub fn generate_seeded_paths(body: &[u8], count: usize, seed: u64) -> Vec<String> {
    let robots = RobotsTxt::parse_bytes(body);
    let patterns: Vec<&str> = robots.iter_rules().filter_map(Rule::get_pattern).collect();
    let rng = &mut Rng::with_seed(seed);
    (0..count).map(|_| generate_path(rng, &patterns)).collect()
}

fn generate_path(rng: &mut Rng, patterns: &[&str]) -> String {
    let path = match rng.choice(patterns) {
        Some(pattern) if rng.usize(..3) == 0 => generate_matching_path(rng, pattern),
        _ => generate_page_path(rng),
    };
    format!("/{}", path.trim_start_matches('/'))
}

fn generate_matching_path(rng: &mut Rng, pattern: &str) -> String {
    let start = pattern.replace('*', &generate_word(rng));
    match start.strip_suffix('$') {
        Some(anchored_path) => anchored_path.to_owned(),
        None => start + &generate_page_path(rng),
    }
}

/// One line per path. `format_line` receives the index and the path.
fn format_lines(paths: &[String], format_line: impl Fn(usize, &str) -> String) -> String {
    paths
        .iter()
        .enumerate()
        .map(|(index, path)| format_line(index, path) + "\n")
        .collect()
}

pub fn format_path_list(paths: &[String]) -> String {
    format_lines(paths, |_, path| path.to_owned())
}

/// URLs on [`ORIGIN`].
pub fn format_url_list(paths: &[String]) -> String {
    format_lines(paths, |_, path| format!("{ORIGIN}{path}"))
}

/// URLs on [`ORIGIN`] that each have a comma in their query.
pub fn format_comma_list(paths: &[String]) -> String {
    format_lines(paths, |_, path| {
        let delimiter = if path.contains('?') { '&' } else { '?' };
        format!("{ORIGIN}{path}{delimiter}ids=12,3")
    })
}

/// URLs assigned to `origins` round-robin.
pub fn format_round_robin_list(origins: &[String], paths: &[String]) -> String {
    format_lines(paths, |index, path| {
        format!("{}{path}", origins[index % origins.len()])
    })
}

/// URLs on 300 hosts. Consecutive lines have different hosts.
pub fn format_mixed_host_list(paths: &[String]) -> String {
    format_lines(paths, |index, path| {
        format!("https://shop{}.example.com{path}", index * 7919 % 300)
    })
}

/// A site crawler's CSV export.
pub fn format_csv_export(paths: &[String]) -> String {
    let row = |index, path: &str| {
        format!(
            r#""{ORIGIN}{path}","text/html; charset=UTF-8","200","Page {index}, a title","{index}""#
        )
    };
    format!(
        "\"Address\",\"Content Type\",\"Status Code\",\"Title\",\"Inlinks\"\n{}",
        format_lines(paths, row)
    )
}

pub fn format_sitemap(paths: &[String]) -> String {
    let entry = |_, path: &str| {
        format!(
            "<url><loc>{ORIGIN}{}</loc><lastmod>2027-01-02</lastmod></url>",
            path.replace('&', "&amp;")
        )
    };
    format!(
        "<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n{}</urlset>\n",
        format_lines(paths, entry)
    )
}

/// An access log with 20 requests a second, half of them by crawlers.
pub fn format_access_log(paths: &[String]) -> String {
    format_lines(paths, |index, path| {
        let agent = match index % 4 {
            0 => "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
                .to_owned(),
            1 => "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)"
                .to_owned(),
            _ => format!(
                "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/140.0.{} Safari/537.36",
                index % 997
            ),
        };
        let time = format!(
            "02/Jan/2027:{:02}:{:02}:{:02} +0000",
            index / 72_000 % 24,
            index / 1200 % 60,
            index / 20 % 60
        );
        format!(
            r#"192.0.2.{} - - [{time}] "GET {path} HTTP/1.1" 200 {index} "-" "{agent}""#,
            index % 250
        )
    })
}

pub fn remove_every_tenth_line(body: &str) -> String {
    body.split_inclusive('\n')
        .enumerate()
        .filter(|(index, _)| index % 10 != 9)
        .map(|(_, line)| line)
        .collect()
}
