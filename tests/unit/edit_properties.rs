//! Property tests of `edit` and of generated matrices, against brute force over all short URLs.

use std::sync::Arc;

#[cfg(feature = "cli")]
use super::invariants::run_generated_matrix;
use super::proofs::{PATHS, generate_line, generate_pattern};
use super::properties::create_seeded_config;
#[cfg(feature = "cli")]
use crate::cli::diagnostic::RunStatus;
use crate::crawlers::{Crawler, Policy};
use crate::edit::{EditError, EditRequest, ExceptionMode, apply_request, create_file};
use crate::proof::Prover;
use crate::robots::group::POLICY_TOKEN;
use crate::robots::preference::{Key, Value};
use crate::robots::{Pattern, RobotsTxt, Rule, Verdict};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

/// The policy token is evaluated like a crawler, to show that its group is unchanged.
const CRAWLERS: [&str; 7] = [
    POLICY_TOKEN,
    "*",
    "Googlebot",
    "Googlebot-Image",
    "FooBot",
    "BarBot",
    "AdsBot-Google",
];

#[derive(Clone, Debug)]
struct RequestedRule {
    verdict: Verdict,
    pattern: String,
}

fn generate_robots_txt() -> impl Strategy<Value = String> {
    let line = prop_oneof![12 => generate_line(), 1 => Just(format!("User-agent: {POLICY_TOKEN}"))];
    vec(line, 0..10).prop_map(|lines| lines.join("\n"))
}

fn generate_requested_rule() -> impl Strategy<Value = RequestedRule> {
    let verdict = select(vec![Verdict::Allowed, Verdict::Disallowed]);
    (verdict, generate_pattern()).prop_map(|(verdict, pattern)| RequestedRule { verdict, pattern })
}

fn compute_verdicts(robots: &RobotsTxt, name: &str) -> Vec<Verdict> {
    let policy = Policy::new(robots, Crawler::from_name(name).select_groups(robots));
    PATHS
        .iter()
        .map(|path| policy.decide_path(path).get_verdict())
        .collect()
}

/// Overwrites `verdicts` with the verdict of each of `requested_rules`, in order, for the paths it
/// matches.
fn apply_requested_rules(
    mut verdicts: Vec<Verdict>,
    requested_rules: &[RequestedRule],
) -> Vec<Verdict> {
    for requested_rule in requested_rules {
        let spellings = Pattern::expand_encodings(requested_rule.pattern.trim().as_bytes());
        for (verdict, path) in verdicts.iter_mut().zip(PATHS.iter()) {
            if spellings.iter().any(|pattern| pattern.matches_path(path)) {
                *verdict = requested_rule.verdict;
            }
        }
    }
    verdicts
}

/// Uses the prover, because short URLs alone cannot show that a crawler is fully disallowed.
fn has_allowed_url(robots: &RobotsTxt, name: &str) -> bool {
    let policy = Policy::new(robots, Crawler::from_name(name).select_groups(robots));
    !Prover::default()
        .is_fully_disallowed(policy.get_matcher())
        .unwrap()
}

fn has_group(robots: &RobotsTxt, name: &str) -> bool {
    robots.groups.select_by_name(name).is_some()
}

fn build_request(selected: Option<&str>, requested_rules: &[RequestedRule]) -> Option<EditRequest> {
    let crawlers = selected.map(|name| vec![Crawler::from_name(name)]);
    let mut request = EditRequest::default();
    for RequestedRule { verdict, pattern } in requested_rules {
        request
            .add_rule(crawlers.as_deref(), *verdict, pattern)
            .ok()?;
    }
    Some(request)
}

/// Whether the rules for `selected` apply to the crawler `name`.
fn is_affected(robots: &RobotsTxt, selected: Option<&str>, name: &str) -> bool {
    let group = if name == "Googlebot-Image" && !has_group(robots, name) {
        "Googlebot"
    } else {
        name
    };
    match selected {
        Some(selected) => selected == group,
        None if name == POLICY_TOKEN => false,
        None if has_group(robots, group) && group != "*" => has_allowed_url(robots, group),
        None => name != "AdsBot-Google",
    }
}

/// Whether `error` is a documented case in which no exact edit exists.
fn is_documented_rejection(error: &EditError, requested_rules: &[RequestedRule]) -> bool {
    match error {
        EditError::ConflictingRule { .. } => true,
        // For Google, an Allow of `index.htm` also allows its directory.
        EditError::SideEffect(_) => {
            (requested_rules.iter()).any(|rule| rule.pattern.contains("index.htm"))
        }
        _ => false,
    }
}

proptest! {
    #![proptest_config(create_seeded_config(400))]

    #[test]
    fn overriding_edit_changes_exactly_requested_verdicts(
        body in generate_robots_txt(),
        requested_rules in vec(generate_requested_rule(), 1..4),
        selected in proptest::option::of(select(vec!["Googlebot", "FooBot", "BarBot"])),
    ) {
        let old = Arc::new(RobotsTxt::from_bytes(body));
        let Some(mut request) = build_request(selected, &requested_rules) else { return Ok(()) };
        request.exception_mode = ExceptionMode::Override;
        let new = match apply_request(&old, &request) {
            Err(error) if is_documented_rejection(&error, &requested_rules) => return Ok(()),
            result => result?.robots,
        };
        for name in CRAWLERS {
            let before = compute_verdicts(&old, name);
            let expected = if is_affected(&old, selected, name) { apply_requested_rules(before, &requested_rules) } else { before };
            prop_assert!(compute_verdicts(&new, name) == expected, "{name} under\n{}", String::from_utf8_lossy(&new.body));
        }
        for mode in [ExceptionMode::Override, ExceptionMode::Keep, ExceptionMode::Reject] {
            request.exception_mode = mode;
            prop_assert_eq!(&apply_request(&new, &request)?.robots.body, &new.body);
        }
    }

}

proptest! {
    #![proptest_config(create_seeded_config(150))]

    #[test]
    fn unblock_lifts_only_requested_block(body in generate_robots_txt(), name in select(vec!["FooBot", "BarBot"])) {
        let old = Arc::new(RobotsTxt::from_bytes(body));
        let [block, unblock] = [Verdict::Disallowed, Verdict::Allowed].map(|verdict| {
            let mut request = EditRequest::default();
            request.set_blocking(&[Crawler::from_name(name)], verdict).unwrap();
            request
        });
        let blocked = apply_request(&old, &block)?.robots;
        prop_assert!(!compute_verdicts(&blocked, name).contains(&Verdict::Allowed));
        let new = apply_request(&blocked, &unblock)?.robots;
        for other in CRAWLERS.into_iter().filter(|&other| other != name) {
            prop_assert!(compute_verdicts(&new, other) == compute_verdicts(&old, other), "{other}");
        }
        if has_group(&old, name) {
            let selection = new.groups.select_by_name(name).unwrap_or_default();
            let site_wide_rules = new.iter_selected_rules(&selection).filter(|rule| rule.pattern.matches_everything());
            prop_assert_eq!(Verdict::from_winner(site_wide_rules.min_by_key(|rule| rule.get_precedence())), Verdict::Allowed);
        } else {
            prop_assert!(compute_verdicts(&new, name) == compute_verdicts(&old, name));
        }
        prop_assert_eq!(&apply_request(&new, &unblock)?.robots.body, &new.body);
    }

    #[test]
    fn opt_out_changes_no_verdict_and_keeps_token_opt_ins(body in generate_robots_txt()) {
        let old = Arc::new(RobotsTxt::from_bytes(body));
        let mut request = EditRequest::default();
        request.add_preferences("ai-train=no")?;
        let new = apply_request(&old, &request)?.robots;
        for name in CRAWLERS.into_iter().filter(|&name| name != POLICY_TOKEN) {
            prop_assert!(compute_verdicts(&new, name) == compute_verdicts(&old, name), "{name}");
        }
        let policy = Policy::new(&new, Crawler::from_name("*").select_groups(&new));
        for path in PATHS.iter() {
            let mut old_rules = old.token_matcher.iter().flat_map(|matcher| matcher.get_rules());
            let may_opt_in = old_rules.any(|rule| {
                rule.verdict == Verdict::Allowed && !rule.pattern.matches_everything() && rule.pattern.matches_path(path)
            });
            let preferences = policy.preferences.find_preferences(path);
            prop_assert!(may_opt_in || preferences.has_token_opt_out());
            let expected = if preferences.has_token_opt_out() { Value::No } else { Value::Yes };
            prop_assert_eq!(preferences.get_value(Key::AiTrain), Some(expected), "{}", String::from_utf8_lossy(&new.body));
        }
        prop_assert_eq!(&apply_request(&new, &request)?.robots.body, &new.body);
    }

    #[test]
    fn verdict_is_kept_only_where_reported_exception_matches(
        rules in vec(generate_requested_rule(), 1..6),
        rest in generate_robots_txt(),
        requested_rules in vec(generate_requested_rule(), 1..3),
        selected in proptest::option::of(select(vec!["Googlebot", "FooBot"])),
    ) {
        let lines = rules.iter().map(|rule| format!("{}: {}\n", rule.verdict.get_directive(), rule.pattern));
        let old = Arc::new(RobotsTxt::from_bytes(format!("User-agent: *\n{}{rest}", lines.collect::<String>())));
        let Some(mut request) = build_request(selected, &requested_rules) else { return Ok(()) };
        let default_result = apply_request(&old, &request);
        request.exception_mode = ExceptionMode::Keep;
        let kept = match apply_request(&old, &request) {
            Err(error) if is_documented_rejection(&error, &requested_rules) => return Ok(()),
            result => result?,
        };
        match default_result {
            Err(EditError::Exceptions(exceptions)) => prop_assert_eq!(exceptions.len(), kept.exceptions.len()),
            result => prop_assert!(kept.exceptions.is_empty() && result?.robots.body == kept.robots.body),
        }
        let text = String::from_utf8_lossy(&kept.robots.body);
        for name in CRAWLERS {
            let before = compute_verdicts(&old, name);
            let after = compute_verdicts(&kept.robots, name);
            if !is_affected(&old, selected, name) {
                prop_assert!(after == before, "{name} under\n{text}");
                continue;
            }
            let policy = Policy::new(&old, Crawler::from_name(name).select_groups(&old));
            let requested = apply_requested_rules(before.clone(), &requested_rules);
            for (index, path) in PATHS.iter().enumerate().filter(|&(index, _)| requested[index] != before[index] || after[index] != before[index]) {
                let is_exception = |rule: &Rule| kept.exceptions.iter().any(|exception| {
                    exception.rule.id == rule.id && rule.pattern.matches_path(path)
                        && exception.requested_pattern.matches_path(path)
                });
                let url = String::from_utf8_lossy(path);
                if after[index] != requested[index] {
                    prop_assert!(after[index] == before[index] && policy.get_matcher().get_rules().iter().any(is_exception), "{name} {url} under\n{text}");
                } else if request.rules.len() == 1 {
                    prop_assert!(!policy.get_matcher().find_winner(path).is_some_and(is_exception), "{name} {url} under\n{text}");
                }
            }
        }
        prop_assert_eq!(&apply_request(&kept.robots, &request)?.robots.body, &kept.robots.body);
    }

    #[test]
    fn first_matching_rule_of_new_file_has_requested_verdict(requested_rules in vec(generate_requested_rule(), 1..5)) {
        let Some(request) = build_request(None, &requested_rules) else { return Ok(()) };
        let new = match create_file(&request) {
            Err(error) if is_documented_rejection(&error, &requested_rules) => return Ok(()),
            result => result?.robots,
        };
        let first_match_verdicts: Vec<Verdict> = PATHS.iter()
            .map(|path| Verdict::from_winner(new.rules.iter().find(|rule| rule.pattern.matches_path(path))))
            .collect();
        prop_assert!(first_match_verdicts == apply_requested_rules(vec![Verdict::Allowed; PATHS.len()], &requested_rules));
    }
}

#[cfg(feature = "cli")]
proptest! {
    #![proptest_config(create_seeded_config(60))]

    #[test]
    fn generated_matrix_fails_when_edit_disallows_url(body in generate_robots_txt(), added in generate_pattern()) {
        let body = format!("User-agent: *\n{body}");
        let edited = format!("{body}\nUser-agent: *\nUser-agent: Googlebot\nDisallow: {added}\n");
        let [before, after] = [&body, &edited].map(|body| compute_verdicts(&RobotsTxt::from_bytes(body.as_str()), "Googlebot"));
        let disallows_url = before.iter().zip(after).any(|(&before, after)| before == Verdict::Allowed && after == Verdict::Disallowed);

        let [before, after] = [&body, &edited].map(|tested| run_generated_matrix(body.as_bytes(), tested.as_bytes()));
        prop_assert_eq!(before, Some(RunStatus::Pass));
        prop_assert!(!disallows_url || after == Some(RunStatus::Fail), "{after:?}");
    }
}
