//! Invariants of URL normalization and the matcher.

use crate::padded::PADDING_BYTES;
use crate::robots::matcher::{END_MARKER, SearchBuffers};
use crate::robots::url::normalize::{format_url_argument, normalize_path};
use crate::robots::url::split::split_url;
use crate::robots::url::{UrlParser, parse_single_path};
use crate::robots::{Matcher, RobotsTxt};

/// Asserts that the fast paths agree with `normalize_path`, and that every path round-trips through
/// its URL spelling.
pub fn check_url_invariants(input: &[u8]) {
    let mut primed = UrlParser::default();
    primed.parse_url(b"https://example.com/").unwrap();
    let read = |reader: &mut UrlParser| {
        reader
            .parse_url(input)
            .map(|parsed| (parsed.url.to_vec(), parsed.path.to_vec()))
    };
    let target = read(&mut UrlParser::default());
    assert_eq!(target, read(&mut primed));
    let mut literal_parser = UrlParser::new_literal();
    let literal_path = literal_parser.parse_url(input).map(|parsed| parsed.path);
    assert_eq!(parse_single_path(input).as_deref(), literal_path.as_deref());
    let Ok((url, path)) = target else { return };

    let mut reference_path = Vec::new();
    normalize_path(split_url(&url).unwrap().rest, &mut reference_path);
    assert_eq!(path, reference_path);
    assert!(
        path.starts_with(b"/")
            && path
                .iter()
                .all(|byte| byte.is_ascii_graphic() && !b"*$#".contains(byte))
    );
    assert_eq!(
        primed
            .parse_url(format_url_argument(&path).as_bytes())
            .unwrap()
            .path,
        path
    );
}

/// Asserts that the index finds the same two best rules as a linear scan. In `script`, lines that
/// start with `+` are Allow rules, lines that start with `-` are Disallow rules, and the others are
/// paths.
pub fn check_matcher_invariants(script: &[u8]) {
    let (mut body, mut paths) = (b"User-agent: *\n".to_vec(), Vec::new());
    for line in script.split(|&byte| byte == b'\n') {
        match line {
            [b'+', value @ ..] => body.extend([b"Allow:", value, b"\n"].concat()),
            [b'-', value @ ..] => body.extend([b"Disallow:", value, b"\n"].concat()),
            _ => paths.push(line),
        }
    }
    let robots = RobotsTxt::from_bytes(body);
    let (matcher, mut path) = (Matcher::new(robots.rules.iter()), Vec::new());
    let (mut text, mut spans, mut ranks) = (Vec::new(), Vec::new(), Vec::new());
    for raw_path in paths {
        normalize_path(raw_path, &mut path);
        let all: Vec<usize> = matcher
            .scan_matching_rules(&path)
            .map(|rule| rule.line)
            .collect();
        let by_precedence = matcher.get_rules().iter();
        ranks.push(
            by_precedence
                .take_while(|rule| Some(&rule.line) != all.first())
                .count(),
        );
        spans.push(text.len() as u32..(text.len() + path.len()) as u32);
        text.extend(path.iter().chain([&END_MARKER]));
        let mut reference_lines = matcher.scan_matching_rules(&path).map(|rule| rule.line);
        let best = matcher.find_winner_excluding(&path, None, &mut 0);
        assert_eq!(best.map(|rule| rule.line), reference_lines.next());
        assert_eq!(
            matcher
                .find_winner_excluding(&path, best, &mut 0)
                .map(|rule| rule.line),
            reference_lines.next()
        );
        let by_index = matcher.find_matching_rules(&path);
        assert!(by_index.iter().map(|rule| rule.line).eq(all));
    }
    text.extend([END_MARKER; PADDING_BYTES]);
    assert!(
        matcher
            .find_winner_ranks(&text, &spans, &mut SearchBuffers::default())
            .eq(ranks)
    );
}
