//! Lint fixes on files with broken lines: no intended rule is lost.

use super::properties::create_seeded_config;
use crate::crawlers::{Crawler, Policy};
use crate::lint::{Applicability, LintInput, find_deletion_blockers, fix_file, lint_file};
use crate::robots::{RobotsTxt, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use rstest::rstest;
use std::sync::Arc;

const REDUNDANT_GROUP: &str = "User-agent: *\nDisallow: /a\nDisallow: /a/b\n";

fn apply_fixes(body: &str, ignored: &[String], fixability: Applicability) -> String {
    let fixed = fix_file(
        &LintInput::from(&Arc::new(RobotsTxt::parse_local(body))),
        ignored,
        fixability,
    );
    String::from_utf8(fixed.robots.body.to_vec()).unwrap()
}

#[rstest]
#[case("invalid-line", "", "some prose here\n")]
#[case("invisible-character", "", "Disallow:\u{A0}/c\n")]
#[case("agent-name", "", "User-agent: *bot\nDisallow: /\n")]
#[case("joined-groups", "User-agent: FooBot\nCrawl-delay: 5\n", "")]
#[case(
    "stranded-lines",
    "",
    "User-agent: CCBot\nDisallow: /\n\nDisallow: /c\n"
)]
#[case("rule-outside-group", "Disallow: /c\n", "")]
#[case("group-drops-rules", "", "User-agent: Googlebot\nDisallow: /c\n")]
#[case("unrendered", "", "User-agnet: {{ name }}\n")]
fn finding_blocks_deletions_unless_ignored(
    #[case] id: &str,
    #[case] prefix: &str,
    #[case] suffix: &str,
) {
    let body = format!("{prefix}{REDUNDANT_GROUP}{suffix}");
    let robots = Arc::new(RobotsTxt::parse_local(body.as_str()));
    let linted = lint_file(&LintInput::from(&robots), &[]);
    let blocker_ids: Vec<&str> = find_deletion_blockers(&linted)
        .iter()
        .map(|finding| finding.id)
        .collect();
    assert_eq!(blocker_ids, [id]);
    assert_eq!(apply_fixes(&body, &[], Applicability::Safe), body);
    assert!(!apply_fixes(&body, &[id.to_owned()], Applicability::Safe).contains("/a/b"));
}

#[rstest]
#[case::exception_to_broken_allow("Disallow: /a\nAllow: a/b\nDisallow: /a/b/c\n")]
#[case::exception_to_regular_expression("Disallow: /a/[0-9]+\nAllow: /a/1\n")]
#[case::agent_list_beside_broken_rule("Disallow: a/b\nUser-agent: GPTBot, CCBot\n")]
#[case::path_that_differs_in_case("Disallow: /admin/\nDisallow: Admin/\n")]
fn rule_that_a_repair_needs_is_kept(#[case] rules: &str) {
    let body = format!("User-agent: *\n{rules}");
    assert_eq!(apply_fixes(&body, &[], Applicability::Safe), body);
}

#[rstest]
#[case::escaped_line_breaks(
    r"User-agent: *\nDisallow: /cart/\n",
    "User-agent: *\nDisallow: /cart/"
)]
#[case::escaped_crlf_with_comment(
    r"User-agent: *\r\nDisallow: /a # b\r\nDisallow: /c",
    "User-agent: *\nDisallow: /a # b\nDisallow: /c"
)]
#[case::two_errors(
    "User-agent: *\nDisalow: a/ # b\n",
    "User-agent: *\nDisallow: /a/ # b\n"
)]
#[case::three_errors(
    "User-agent: *\nDisalow:\u{A0}\"/a/\"\n",
    "User-agent: *\nDisallow: /a/\n"
)]
#[case::third_error_without_repair(
    "User-agent: *\nDisalow: \"/a b\"\n",
    "User-agent: *\nDisalow: \"/a b\"\n"
)]
#[case::error_without_repair(
    "User-agent: *\nDisallow: a/[0-9]\n",
    "User-agent: *\nDisallow: a/[0-9]\n"
)]
fn line_is_repaired_completely_or_not_at_all(#[case] body: &str, #[case] expected: &str) {
    assert_eq!(apply_fixes(body, &[], Applicability::Safe), body);
    assert_eq!(apply_fixes(body, &[], Applicability::Unsafe), expected);
}

const CRAWLERS: [&str; 5] = ["*", "Googlebot", "GPTBot", "ClaudeBot", "CCBot"];
const PATHS: [&str; 9] = [
    "/", "/aaa", "/aaa/", "/aaa/b", "/aaa/b/c", "/Aaa/", "/ddd/", "/ddd/e", "/x",
];

fn generate_file() -> impl Strategy<Value = String> {
    let agent_line = (
        select(
            &[
                "User-agent: ",
                "User-agent: ",
                "User-agent: ",
                "User-agnet: ",
                "User agent: ",
                "User-agent:\u{A0}",
            ][..],
        ),
        select(
            &[
                "*",
                "*",
                "Googlebot",
                "GPTBot",
                "ClaudeBot",
                "anthropic-ai",
                "GPTBot, CCBot",
                "\"CCBot\"",
                "GTPBot",
            ][..],
        ),
    );
    let rule_line = (
        select(
            &[
                "Disallow: ",
                "Disallow: ",
                "Disallow: ",
                "Disallow: ",
                "Allow: ",
                "Allow: ",
                "Allow: ",
                "Disalllow: ",
                "Disalow: ",
                "Alow: ",
                "Allow:\u{A0}",
            ][..],
        ),
        select(
            &[
                "/",
                "",
                "/aaa",
                "/aaa/",
                "/aaa/b",
                "/aaa/b/c",
                "/ddd/",
                "/ddd/e",
                "aaa/b",
                "Aaa/",
                "\"/ddd/\"",
                "/aaa/b /ddd/",
                "/aaa/ b",
            ][..],
        ),
    );
    let other_line = (select(&["", "Crawl-delay: 5"][..]), Just(""));
    let line = prop_oneof![2 => agent_line.clone(), 8 => rule_line, 1 => other_line];
    (agent_line, vec(line, 1..9)).prop_map(|(first, rest)| {
        std::iter::once(first)
            .chain(rest)
            .map(|(key, value)| format!("{key}{value}\n"))
            .collect()
    })
}

fn collect_verdicts(body: &str) -> Vec<Verdict> {
    let robots = RobotsTxt::parse_local(body);
    let mut verdicts = Vec::new();
    for name in CRAWLERS {
        let policy = Policy::new(&robots, Crawler::from_name(name).select_groups(&robots));
        verdicts.extend(PATHS.map(|path| policy.decide_path(path.as_bytes()).get_verdict()));
    }
    verdicts
}

#[rstest]
#[case(
    "User agent: GTPBot\nDisalow: /aaa/b/c\nUser-agnet: Googlebot\nUser-agent: GTPBot\nDisalow: /\nUser-agent: *\nDisallow: \n"
)]
#[case("User-agent: GTPBot\nDisallow: /aaa\nUser agent: GTPBot\nDisallow: /ddd/\n")]
fn respelling_does_not_change_the_result_of_fix_all(#[case] body: &str) {
    let after_safe = apply_fixes(body, &[], Applicability::Safe);
    let after_all = apply_fixes(body, &[], Applicability::Unsafe);
    assert_eq!(
        apply_fixes(&after_safe, &[], Applicability::Unsafe),
        after_all
    );
    assert!(!after_all.contains("GTPBot"), "{after_all}");
}

proptest! {
    #![proptest_config(create_seeded_config(300))]

    #[test]
    fn safe_fixes_do_not_change_the_verdicts_of_fix_all(body in generate_file()) {
        let after_safe = apply_fixes(&body, &[], Applicability::Safe);
        let after_both = apply_fixes(&after_safe, &[], Applicability::Unsafe);
        let after_all = apply_fixes(&body, &[], Applicability::Unsafe);
        prop_assert_eq!(collect_verdicts(&after_safe), collect_verdicts(&body));
        prop_assert!(
            collect_verdicts(&after_both) == collect_verdicts(&after_all),
            "--fix, then --fix=all:\n{after_both}\n--fix=all:\n{after_all}"
        );
    }
}
