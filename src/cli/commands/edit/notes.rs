//! The notes and warnings about the consequences of an edit.

use std::collections::BTreeMap;

use crate::cli::diagnostic::Diagnostic;
use crate::crawlers::table::Purpose;
use crate::crawlers::token_support::TOKEN_SUPPORT;
use crate::crawlers::{Crawler, PolicySet, TooManyRules};
use crate::edit::{EditRequest, EditResult, FallbackCrawler};
use crate::escape::format_excerpt;
use crate::prose::format_list;
use crate::robots::Verdict;
use crate::robots::group::POLICY_TOKEN;
use crate::robots::preference::{Key, Preference, Value};

const MAX_LISTED_NAMES: usize = 12;

const TRAINING_OPT_OUT: Preference = Preference {
    key: Key::AiTrain,
    value: Value::No,
};

pub fn build_notes(
    request: &EditRequest,
    result: &EditResult,
) -> Result<Vec<Diagnostic>, TooManyRules> {
    let mut notes = build_fallback_notes(&result.fallback_crawlers);
    notes.extend(build_block_notes(&request.blocked, result));
    notes.extend(build_unblock_notes(&request.unblocked, result)?);
    let is_opt_out = request.preferences.contains(&TRAINING_OPT_OUT);
    if is_opt_out {
        notes.extend(build_vendor_notes());
    }
    for found in &result.token_overrides {
        let rule_crawlers = request
            .rules
            .iter()
            .flat_map(|rule| rule.crawlers.iter().flatten());
        let mut named_crawlers = rule_crawlers.chain(&request.unblocked);
        if is_opt_out
            || named_crawlers.any(|crawler| crawler.name.eq_ignore_ascii_case(found.crawler))
        {
            notes.push(Diagnostic::new_warning(format!(
                "{found}; --block {} disallows it",
                found.crawler
            )));
        }
    }
    Ok(notes)
}

/// Returns one note per group that other crawlers fall back to.
fn build_fallback_notes(crawlers: &[FallbackCrawler]) -> Vec<Diagnostic> {
    let mut names_by_group: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for crawler in crawlers {
        names_by_group
            .entry(&crawler.fallback_name)
            .or_default()
            .push(format_excerpt(&crawler.name));
    }
    let notes = names_by_group.into_iter().map(|(fallback_name, names)| {
        Diagnostic::new_note(format!(
            "the edit also applies to the crawlers that fall back to the {} group: {}",
            format_excerpt(fallback_name),
            format_list(&names, MAX_LISTED_NAMES)
        ))
    });
    notes.collect()
}

/// Names the second purposes that are lost, and the alternative to blocking a training crawler.
fn build_block_notes(blocked: &[Crawler], result: &EditResult) -> Vec<Diagnostic> {
    // Blocking `*` is meant to end every use.
    if blocked.iter().any(Crawler::is_wildcard) {
        return Vec::new();
    }
    let second_purposes: BTreeMap<&str, &str> = (blocked.iter().filter_map(|crawler| crawler.info))
        .filter_map(|info| Some((info.name, info.second_purpose?)))
        .collect();
    let mut notes: Vec<Diagnostic> = (second_purposes.iter())
        .map(|(name, purpose)| Diagnostic::new_note(format!("blocking {name} also ends {purpose}")))
        .collect();
    let blocks_training = blocked
        .iter()
        .any(|crawler| crawler.get_purpose() == Some(Purpose::AiTraining));
    let has_opt_out = (result.robots.token_matcher.as_ref()).is_some_and(|matcher| {
        Verdict::from_winner(matcher.find_winner(b"/")) == Verdict::Disallowed
    });
    if (blocks_training || !notes.is_empty()) && !has_opt_out {
        notes.push(Diagnostic::new_note(
            "--prefer ai-train=no opts out of AI training without disallowing any crawler",
        ));
    }
    notes
}

/// Names the unblocked crawlers that are still disallowed at `/`, or still have their own group.
fn build_unblock_notes(
    unblocked: &[Crawler],
    result: &EditResult,
) -> Result<Vec<Diagnostic>, TooManyRules> {
    let policy_set = PolicySet::new(&result.robots, unblocked.iter().cloned())?;
    let mut disallowed_by_line: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    let mut with_own_group = Vec::new();
    for entry in &policy_set.entries {
        let name = format_excerpt(&*entry.crawler.name);
        match policy_set.get_policy(entry).get_matcher().find_winner(b"/") {
            Some(rule) if rule.verdict == Verdict::Disallowed => {
                disallowed_by_line.entry(rule.line).or_default().push(name)
            }
            _ if entry.has_own_group() && !entry.crawler.is_wildcard() => with_own_group.push(name),
            _ => {}
        }
    }
    let warnings = disallowed_by_line.into_iter().map(|(line, names)| {
        Diagnostic::new_warning(format!(
            "line {line} still disallows / for {}; use --for CRAWLER --allow / to allow it",
            format_list(&names, MAX_LISTED_NAMES)
        ))
    });
    let note = (!with_own_group.is_empty()).then(|| {
        Diagnostic::new_note(format!(
            "--unblock keeps the other rules for {}, which apply instead of the * group",
            format_list(&with_own_group, MAX_LISTED_NAMES)
        ))
    });
    Ok(warnings.chain(note).collect())
}

fn build_vendor_notes() -> Vec<Diagnostic> {
    let schedules: Vec<String> = (TOKEN_SUPPORT.iter())
        .map(|support| format!("{} ({})", support.vendor, support.schedule))
        .collect();
    let vendors = format!(
        "vendors that honor the {POLICY_TOKEN} group: {}",
        format_list(&schedules, schedules.len())
    );
    let side_effects = TOKEN_SUPPORT.iter().filter_map(|support| {
        Some(format!(
            "at {}, the opt-out also ends {}",
            support.vendor, support.side_effect?
        ))
    });
    [vendors]
        .into_iter()
        .chain(side_effects)
        .map(Diagnostic::new_note)
        .collect()
}
