//! Seeded properties that compare each shortcut with the general code that it bypasses.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::properties::{create_seeded_config, generate_text};
use crate::crawlers::{Crawler, Policy, Reason};
use crate::lint::{LintInput, find_content_problem};
use crate::robots::url::UrlParser;
use crate::robots::url::batch::UrlBatch;
use crate::robots::url::normalize::normalize_path;
use crate::robots::{Matcher, RobotsTxt};

/// Has several spellings of the same characters, which the prefilters see unnormalized.
#[rustfmt::skip]
const PATH_FRAGMENTS: &[&str] = &["a", "a", "A", "%41", "%61", "/", "?", "é", "%c3%a9", "%", "|", "%7C", "index.html", "%69ndex.htm", "*", "$"];
#[rustfmt::skip]
const LINE_FRAGMENTS: &[&str] = &["a", "b", "/", ".", ",", ";", "%41", "é", " ", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ01234567"];
#[rustfmt::skip]
const VALUE_FRAGMENTS: &[&str] = &[
    "/", "a", " ", ".", ":", ",", "*", "$", "%", "%41", "%20", "%7e", "1", "https://a.test", "Disallow:", "Allow", "Googlebot", "Google", "Bot", "Mozilla",
];
const KEYS: &[&str] = &[
    "Disallow",
    "allow",
    "User-agent",
    "Sitemap",
    "Noindex",
    "Host",
    "Crawl-delay",
];

fn generate_file() -> impl Strategy<Value = String> {
    let keys = select(
        &[
            "Allow: /",
            "Disallow: /",
            "Allow: ",
            "User-agent: *\nDisallow: /",
        ][..],
    );
    vec((keys, generate_text(PATH_FRAGMENTS, 4)), 0..12).prop_map(|rules| {
        let lines = rules.iter().map(|(key, value)| format!("{key}{value}\n"));
        format!("User-agent: *\n{}", String::from_iter(lines))
    })
}

fn generate_paths() -> impl Strategy<Value = Vec<Vec<u8>>> {
    let path = generate_text(PATH_FRAGMENTS, 4).prop_map(|text| {
        let mut path = Vec::new();
        normalize_path(format!("/{text}").as_bytes(), &mut path);
        path
    });
    vec(path, 20)
}

proptest! {
    #![proptest_config(create_seeded_config(600))]

    #[test]
    fn candidate_scan_agrees_with_linear_scan(body in generate_file(), paths in generate_paths()) {
        let robots = RobotsTxt::from_bytes(body);
        let selection = Crawler::from_name("Googlebot").select_groups(&robots);
        let rules = robots.rules.iter().flat_map(|rule| rule.iter_effective_rules(true));
        let reference = Matcher::new(rules);
        // The shared policy switches to its index after the first paths.
        let shared = Policy::new(&robots, selection.clone());
        let keys = Vec::from_iter(paths.iter().map(|path| shared.decide_path(path).to_key()));
        for (path, key) in paths.iter().zip(keys) {
            let expected = reference.scan_matching_rules(path).next();
            let unused = Policy::new(&robots, selection.clone());
            for decision in [unused.decide_path(path), shared.get_decision(key)] {
                prop_assert_eq!(decision.rule.map(|rule| (rule.line, &rule.pattern)), expected.map(|rule| (rule.line, &rule.pattern)));
                prop_assert_eq!(decision.reason, expected.map_or(Reason::NoRule, |_| Reason::Rule));
                prop_assert_eq!(decision.get_verdict(), crate::Verdict::from_winner(expected));
            }
        }
    }

    #[test]
    fn anchor_filter_accepts_every_match(body in generate_file(), paths in generate_paths()) {
        let matcher = Matcher::new(RobotsTxt::from_bytes(body).rules.iter());
        for path in paths {
            let has_anchored_match = matcher.scan_matching_rules(&path).any(|rule| rule.pattern.is_anchored());
            prop_assert!(matcher.may_match_anchored_rule(&path) || !has_anchored_match);
        }
    }

    #[test]
    fn plain_lines_agree_with_url_parser(
        origin in select(&["", "https://example.com", "http://a,b@a.test"][..]),
        lines in vec((generate_text(LINE_FRAGMENTS, 3), select(&["\n", "\r\n", "\r", "\n\n"][..])), 1..6),
    ) {
        let mut parser = UrlParser::default();
        let mut batch = UrlBatch::default();
        for _ in 0..2 {
            batch.push_url(&parser.parse_url(format!("{origin}/").as_bytes()).unwrap(), 0);
        }
        batch.clear_urls();
        let urls = Vec::from_iter(lines.iter().map(|(path, _)| format!("{origin}/{path}")));
        let text = String::from_iter(urls.iter().zip(&lines).map(|(url, (_, end))| format!("{url}{end}")));
        let consumed_count = batch.push_plain_lines(format!("{text}{:128}", "").as_bytes(), |_| true);

        prop_assert_eq!(batch.len(), text[..consumed_count].split_whitespace().count());
        let is_first_plain = !origin.contains(',') && lines[0].0.bytes().all(|byte| byte.is_ascii_alphanumeric());
        prop_assert!(!is_first_plain || !batch.is_empty());
        for (index, url) in urls.iter().enumerate().take(batch.len()) {
            let (actual, expected) = (batch.get_parsed_url(index), parser.parse_url(url.as_bytes()).unwrap());
            prop_assert_eq!((actual.url, actual.origin, actual.path), (expected.url, expected.origin, expected.path));
            prop_assert!(actual.escaping >= expected.escaping);
        }
        for url in [&urls[0], &text] {
            batch.clear_urls();
            if batch.try_push_plain_url(url.as_bytes()) {
                prop_assert_eq!(batch.get_parsed_url(0).url, url.trim_end().as_bytes());
                prop_assert_eq!(batch.get_parsed_url(0).path, parser.parse_url(url.as_bytes()).unwrap().path);
            } else {
                prop_assert!(!is_first_plain || *url == text);
            }
        }
    }
}

proptest! {
    #![proptest_config(create_seeded_config(5000))]

    /// A debug assertion compares the result with that of all line checks.
    #[test]
    #[cfg(debug_assertions)]
    fn skipped_line_has_no_parse_warning(key in select(KEYS), value in generate_text(VALUE_FRAGMENTS, 4)) {
        let robots = Arc::new(RobotsTxt::from_bytes(format!("User-agent: *\nDisallow: /x\n{key}: {value}\nDisallow: /y\n")));
        let problem = find_content_problem(&LintInput::from(&robots));
        prop_assert!(problem.is_some() || key != "Disallow" || !value.starts_with("Disallow:"));
    }
}

#[test]
fn released_lines_and_rules_are_restored() {
    let mut robots =
        RobotsTxt::parse_local("---\nallow: x\n---\nUser-agent: *\nAllow: /é/index.html\n");
    let expected = format!("{:?} {:?}", &robots.lines[..], &robots.rules[..]);
    robots.release_memory();
    assert_eq!(
        format!("{:?} {:?}", &robots.lines[..], &robots.rules[..]),
        expected
    );
    assert_eq!(robots.rules.len(), 1);
}
