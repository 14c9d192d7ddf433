//! Seeded property tests of URL normalization and the matcher.

use super::invariants;
use crate::robots::Pattern;
use crate::robots::url::classify::UrlClass;
use crate::robots::url::normalize::normalize_path;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

pub fn create_seeded_config(case_count: u32) -> Config {
    Config {
        cases: case_count,
        rng_seed: RngSeed::Fixed(9309),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Generates a concatenation of up to `max_count` of `fragments`.
pub fn generate_text(
    fragments: &'static [&'static str],
    max_count: usize,
) -> impl Strategy<Value = String> {
    vec(select(fragments), 0..=max_count).prop_map(|fragments| fragments.concat())
}

/// Long enough to fill the index's words and keys, and few enough that paths and patterns overlap.
const PATH_FRAGMENTS: &[&str] = &[
    "a",
    "b",
    "/",
    "?",
    "abab",
    "/shop",
    "/shopping/",
    ".php",
    "%2A",
    "é",
];
const PATTERN_FRAGMENTS: &[&str] = &[
    "a",
    "b",
    "/",
    "?",
    "abab",
    "/shop",
    "/shopping/",
    ".php",
    "%2A",
    "é",
    "*",
    "*",
    "*",
    "$",
];
const URL_FRAGMENTS: &[&str] = &[
    "/",
    "/",
    "a",
    ".",
    "..",
    "?",
    "#",
    "%",
    "%2e",
    "%2F",
    "4",
    "1",
    "é",
    " ",
    "\t",
    "*",
    "$",
    "\\",
    ":",
    "@",
    ",",
    ";",
    "\u{FEFF}",
    "https://example.com",
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
];
/// Reference implementation of pattern matching: a `*` tries every length.
fn matches_reference(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skip| matches_reference(rest, &path[skip..])),
        [first, rest @ ..] => path.first() == Some(first) && matches_reference(rest, &path[1..]),
    }
}

proptest! {
    #![proptest_config(create_seeded_config(600))]

    #[test]
    fn pattern_matching_agrees_with_reference(pattern in generate_text(&["a", "b", "*", "$"], 6), paths in vec(generate_text(&["a", "b"], 7), 20)) {
        let pattern = Pattern::new(format!("/{pattern}").as_bytes());
        for path in paths.iter().map(|path| format!("/{path}").into_bytes()) {
            prop_assert_eq!(pattern.matches_path(&path), matches_reference(pattern.as_str().as_bytes(), &path));
        }
    }

    #[test]
    fn indexed_matcher_agrees_with_linear_scan(
        rules in vec((select(&["+/", "-/", "+", "-"][..]), generate_text(PATTERN_FRAGMENTS, 5)), 0..40),
        paths in vec(generate_text(PATH_FRAGMENTS, 8), 30),
    ) {
        let rules = rules.into_iter().map(|(start, pattern)| format!("{start}{pattern}"));
        invariants::check_matcher_invariants(rules.chain(paths).collect::<Vec<_>>().join("\n").as_bytes());
    }

    #[test]
    fn url_invariants_hold(start in select(&["/", "https://example.com", "https://example.com/", "http://", ""][..]), rest in generate_text(URL_FRAGMENTS, 8)) {
        invariants::check_url_invariants(format!("{start}{rest}").as_bytes());
    }

    #[test]
    fn plain_path_is_already_normalized(rest in generate_text(URL_FRAGMENTS, 6)) {
        let (path, mut normalized) = (format!("/{rest}").into_bytes(), Vec::new());
        normalize_path(&path, &mut normalized);
        let is_normalized = matches!(UrlClass::from_bytes(&path), UrlClass::Normalized | UrlClass::HasSeparator);
        prop_assert!(!is_normalized || normalized == path);
    }

    #[test]
    fn line_with_second_url_is_not_classified_plain(start in generate_text(&["a", "/", "bcdefghijk"], 12)) {
        let line = format!("https://a.test/{start}xhttp://a.test/");
        prop_assert_eq!(UrlClass::from_bytes(line.as_bytes()), UrlClass::NeedsParsing);
    }
}
