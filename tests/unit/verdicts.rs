//! Verdict cases, run against the linear-scan and the indexed matcher. A test's prefix names the
//! source of the expected behavior.

use std::sync::Arc;

use crate::crawlers::{Crawler, PolicySet};
use crate::robots::url::UrlParser;
use crate::robots::{RobotsTxt, Rule, Verdict};
use rstest::rstest;

#[derive(Debug, PartialEq, Eq)]
struct WinningRule {
    verdict: Verdict,
    line: usize,
}

#[track_caller]
fn find_winning_rule(body: &[u8], crawler: &str, url: &str) -> Option<WinningRule> {
    let robots = Arc::new(RobotsTxt::from_bytes(body));
    let policy_set = PolicySet::new(&robots, [Crawler::from_name(crawler)]).unwrap();
    let policy = &policy_set.policies[0];
    let mut reader = UrlParser::default();
    let path = reader.parse_url(url.as_bytes()).unwrap().path;
    let linear = policy.get_matcher().scan_matching_rules(path).next();
    let indexed = policy
        .get_matcher()
        .find_winner_excluding(path, None, &mut 0);
    assert_eq!(
        linear.map(Rule::get_precedence),
        indexed.map(Rule::get_precedence),
        "{url}"
    );
    policy.decide_path(path).rule.map(|rule| WinningRule {
        verdict: rule.verdict,
        line: rule.line,
    })
}

/// `line` is the one that disallows `/a` for FooBot, or 0 if none does.
#[track_caller]
fn assert_disallowing_line(body: &[u8], line: usize) {
    let expected = (line > 0).then_some(WinningRule {
        verdict: Verdict::Disallowed,
        line,
    });
    assert_eq!(find_winning_rule(body, "FooBot", "/a"), expected);
}

#[track_caller]
fn assert_matches(pattern: &str, matching: &[&str], non_matching: &[&str]) {
    let body = format!("User-agent: *\nDisallow: {pattern}");
    for url in matching {
        assert!(
            find_winning_rule(body.as_bytes(), "FooBot", url).is_some(),
            "{url}"
        );
    }
    for url in non_matching {
        assert_eq!(
            find_winning_rule(body.as_bytes(), "FooBot", url),
            None,
            "{url}"
        );
    }
}

/// Builds one group for each of the comma-separated `names`, and returns the name of the group that
/// `crawler` selects.
fn find_selected_group<'a>(crawler: &str, names: &'a str) -> Option<&'a str> {
    let body: String = names
        .split(',')
        .map(|name| format!("User-agent: {name}\nDisallow: /\n"))
        .collect();
    names
        .split(',')
        .nth(find_winning_rule(body.as_bytes(), crawler, "/")?.line / 2 - 1)
}

#[rstest]
#[case::line_feeds(b"User-agent: *\nDisallow: /a", 2)]
#[case::crlf(b"User-agent: *\r\n\r\nDisallow: /a\r\n", 3)]
#[case::lone_cr(b"User-agent: *\rDisallow: /a\r", 2)]
#[case::case_space_and_comments(b"uSeR-aGeNt \t: foobot # us\n\tDISALLOW:/a#b", 2)]
#[case::rule_above_any_group(b"Disallow: /a\nUser-agent: *\nDisallow: /b", 0)]
#[case::two_agents(b"User-agent: FooBot\nUser-agent: Bar\nDisallow: /a", 3)]
#[case::empty_rule_ends_the_run(b"User-agent: FooBot\nDisallow:\nUser-agent: Bar\nDisallow: /a", 0)]
#[case::own_group_alone(b"User-agent: FooBot\nDisallow: /b\nUser-agent: *\nDisallow: /a", 0)]
#[case::empty_own_group(b"User-agent: *\nDisallow: /a\nUser-agent: FooBot", 0)]
#[case::merged_groups(
    b"User-agent: FooBot\nAllow: /b\nUser-agent: Bar\nAllow: /a\nUser-agent: FOOBOT\nDisallow: /a",
    6
)]
#[case::other_lines_end_nothing(
    b"User-agent: FooBot\n\n# c\nSitemap: https://a.example/s\nCrawl-delay: 1\nUser-agent: B\nDisallow: /a",
    7
)]
fn rfc_lines_and_groups(#[case] body: &[u8], #[case] line: usize) {
    assert_disallowing_line(body, line);
}

#[rstest]
#[case::byte_order_mark(b"\xEF\xBB\xBFUser-agent: *\nDisallow: /a", 2)]
#[case::cut_byte_order_mark(b"\xEF\xBBUser-agent: *\nDisallow: /a", 2)]
#[case::mark_in_a_later_line(b"User-agent: *\n\xEF\xBB\xBFDisallow: /a", 0)]
#[case::no_break_space(b"User-agent: *\nDisallow:\xC2\xA0/a", 0)]
#[case::misspelt_keys(b"useragent: *\ndissallow: /a", 2)]
#[case::key_with_space(b"user agent: *\ndisalow: /a", 2)]
#[case::longer_keys(b"User-agents: *\nDisallowed: /a", 2)]
#[case::no_colon(b"User-agent *\nDisallow /a", 2)]
#[case::three_words_without_colon(b"User-agent: *\nDisallow /a /b", 0)]
#[case::unknown_misspelling(b"User-agent: *\nDisalllow: /a", 0)]
#[case::words_after_star(b"User-agent: * everyone\nDisallow: /a", 2)]
#[case::star_before_name(b"User-agent: *bot\nDisallow: /a", 0)]
#[case::binary_comment(b"# \xFF\x00\nUser-agent: *\nDisallow: /a", 3)]
fn google_parses_leniently(#[case] body: &[u8], #[case] line: usize) {
    assert_disallowing_line(body, line);
}

#[rstest]
#[case::ends_at_the_limit(512_000, 3)]
#[case::one_byte_over(512_001, 0)]
fn google_reads_500_kib_and_drops_truncated_line(#[case] end: usize, #[case] line: usize) {
    let body = format!("User-agent: *\n#{}\nDisallow: /a\n", "x".repeat(end - 28));
    assert_disallowing_line(body.as_bytes(), line);
}

#[rstest]
#[case::space("/a b", &[], &["/a b", "/a%20b"])]
#[case::escaped_space("/a%20b", &["/a b", "/a%20b"], &["/a+b"])]
#[case::quote("/*\"", &[], &["/\"", "/?\""])]
#[case::raw_pipe("/*|", &["/?a|b"], &["/a|b", "/?a%7Cb"])]
#[case::escaped_pipe("/*%7c", &["/a|b", "/?a%7Cb"], &["/?a|b"])]
fn google_does_not_encode_ascii_in_rules(
    #[case] pattern: &str,
    #[case] matching: &[&str],
    #[case] non_matching: &[&str],
) {
    assert_matches(pattern, matching, non_matching);
}

#[rstest]
#[case::googlebot("Googlebot", "/help/", Verdict::Allowed)]
#[case::image_crawler("Googlebot-Image", "/help/", Verdict::Allowed)]
#[case::applebot("Applebot", "/help/", Verdict::Disallowed)]
#[case::with_a_query("Googlebot", "/help/?a", Verdict::Disallowed)]
fn google_index_page_allow_applies_to_directory(
    #[case] crawler: &str,
    #[case] url: &str,
    #[case] verdict: Verdict,
) {
    let body = b"User-agent: Googlebot\nDisallow: /help/\nAllow: /help/index.html";
    assert_eq!(
        find_winning_rule(body, crawler, url).unwrap().verdict,
        verdict
    );
}

#[rstest]
#[case::letter_case("*,FooBot", "foobot", Some("FooBot"))]
#[case::name_inside_another("*,FooBot", "NotFooBot", Some("*"))]
#[case::longer_name("*,FooBot", "FooBot-News", Some("*"))]
#[case::no_group("FooBot-News,Foo", "FooBot", None)]
#[case::version("*,FooBot/2.1", "FooBot", Some("FooBot/2.1"))]
#[case::star_after_name("*,FooBot*", "FooBot", Some("FooBot*"))]
#[case::wildcard("*,FooBot", "*", Some("*"))]
fn rfc_product_tokens_match_exactly(
    #[case] names: &str,
    #[case] crawler: &str,
    #[case] expected: Option<&str>,
) {
    assert_eq!(find_selected_group(crawler, names), expected);
}

#[rstest]
#[case::digit_inside("*,MJ12bot", "MJ12bot", Some("MJ12bot"))]
#[case::digit_after_name("*,Googlebot2.1", "Googlebot", Some("Googlebot2.1"))]
#[case::longer_number("*,bot10", "bot1", Some("*"))]
fn product_tokens_may_contain_digits(
    #[case] names: &str,
    #[case] crawler: &str,
    #[case] expected: Option<&str>,
) {
    assert_eq!(find_selected_group(crawler, names), expected);
}

#[rstest]
#[case::image_to_googlebot("*,Googlebot", "Googlebot-Image", Some("Googlebot"))]
#[case::own_group_first(
    "*,Googlebot,Googlebot-Image",
    "Googlebot-Image",
    Some("Googlebot-Image")
)]
#[case::applebot("*,Googlebot", "Applebot", Some("Googlebot"))]
#[case::control_has_none("*,Googlebot", "Google-Extended", Some("*"))]
#[case::yandex_family("*,Yandex", "YandexBot", Some("Yandex"))]
#[case::no_msnbot("*,msnbot", "bingbot", Some("*"))]
#[case::ads_ignore_wildcard("*,Googlebot", "AdsBot-Google", None)]
fn vendor_documented_fallbacks_apply(
    #[case] names: &str,
    #[case] crawler: &str,
    #[case] expected: Option<&str>,
) {
    assert_eq!(find_selected_group(crawler, names), expected);
}

#[rstest]
#[case::prefix("/tea", &["/tea", "/teapot", "/tea/green?x"], &["/Tea", "/te", "/a/tea"])]
#[case::anchor("/tea$", &["/tea", "/tea#cup"], &["/tea/", "/tea?"])]
#[case::ending("/*.gif$", &["/a.gif", "/a.gif.gif", "/b?f=.gif"], &["/a.gif?", "/a.gifs"])]
#[case::overlapping_literals("/a*b*a$", &["/aba", "/abbaba"], &["/ab", "/aab", "/abab"])]
#[case::repeated_literal("/a*a$", &["/aa"], &["/a"])]
#[case::leading_star("*?", &["/?", "/a?b", "https://example.com?a"], &["/a"])]
#[case::stars_before_anchor("/**$", &["/", "/a"], &[])]
#[case::home_page("/$", &["/", "https://example.com"], &["/a", "/?"])]
#[case::no_leading_slash("tea", &[], &["/tea"])]
#[case::empty("", &[], &["/"])]
#[case::robots_txt_is_exempt("/", &["/robots.txt?", "/robots.txt/", "/Robots.txt"], &["/robots.txt", "/%72obots.txt#a"])]
fn rfc_patterns(#[case] pattern: &str, #[case] matching: &[&str], #[case] non_matching: &[&str]) {
    assert_matches(pattern, matching, non_matching);
}

#[rstest]
#[case::accent("/café", &["/café", "/caf%C3%A9", "/caf%c3%a9"], &["/cafe"])]
#[case::escaped_accent("/caf%c3%a9", &["/café"], &[])]
#[case::escaped_letter("/%62log", &["/blog", "/b%6Cog"], &["/%2562log"])]
#[case::escaped_slash("/a%2fb", &["/a%2Fb"], &["/a/b"])]
#[case::dot_segments("/a/b", &["/a/./b", "/c/../a/b", "/c/%2e%2E/a/b", "/../a/b"], &["/a%2Fb", "/a//b", "/a/b/.."])]
#[case::dots_in_a_query("/*/../", &["/?a/../"], &["/a/../b"])]
#[case::escaped_star("/a%2Ab", &["/a*b"], &["/axb"])]
#[case::inner_dollar("/a$b", &["/a$b", "/a%24b"], &["/a"])]
#[case::stray_percent("/%", &["/é", "/%"], &["/a"])]
#[case::apostrophe("/?q='", &["https://example.com/?q='"], &["/?q=%27"])]
#[case::backslash("/a%5Cb", &["https://example.com/a\\b"], &["/a/b"])]
#[case::two_slashes("//a", &["HTTP://user@example.com:80//a"], &["/a"])]
fn rfc_normalizes_patterns_and_urls(
    #[case] pattern: &str,
    #[case] matching: &[&str],
    #[case] non_matching: &[&str],
) {
    assert_matches(pattern, matching, non_matching);
}

#[rstest]
#[case::longer_allow("Disallow: /a\nAllow: /a/b", "/a/b", Verdict::Allowed, 3)]
#[case::longer_disallow("Allow: /a\nDisallow: /a/b", "/a/b", Verdict::Disallowed, 3)]
#[case::same_pattern("Disallow: /a\nAllow: /a", "/a", Verdict::Allowed, 3)]
#[case::same_length("Disallow: /*b\nAllow: /ab", "/ab", Verdict::Allowed, 3)]
#[case::star_counts("Allow: /a\nDisallow: /a*", "/a", Verdict::Disallowed, 3)]
#[case::dollar_counts("Allow: /a\nDisallow: /a$", "/a", Verdict::Disallowed, 3)]
#[case::escape_is_one_byte("Disallow: /%61\nAllow: /a", "/a", Verdict::Allowed, 3)]
#[case::accent_is_six_bytes("Disallow: /é\nAllow: /*abcd", "/éabcd", Verdict::Disallowed, 2)]
#[case::first_of_equals("Disallow: /a\nDisallow: /%61", "/a", Verdict::Disallowed, 2)]
#[case::index_page_for_others("Disallow: /d/\nAllow: /d/index.html", "/d/", Verdict::Disallowed, 2)]
fn rfc_longest_match_wins_and_allow_wins_ties(
    #[case] rules: &str,
    #[case] url: &str,
    #[case] verdict: Verdict,
    #[case] line: usize,
) {
    assert_eq!(
        find_winning_rule(format!("User-agent: *\n{rules}").as_bytes(), "FooBot", url),
        Some(WinningRule { verdict, line })
    );
}
