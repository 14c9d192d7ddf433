//! Sets a site-wide preference in every group that is not fully disallowed, and for `ai-train` in
//! the policy token's group. A path with its own value keeps it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::error::EditError;
use super::groups::GroupLines;
use super::scope::CrawlerScope;
use super::spelling::respell_lines;
use super::{groups, policy_token, verify};
use crate::crawlers::Crawler;
use crate::patch::{ManagedLines, Patch};
use crate::robots::matcher::PreferenceMatcher;
use crate::robots::preference::{Key, Preference, PreferenceLine, Preferences, Syntax, Value};
use crate::robots::{RobotsTxt, Rule, Verdict};

pub(super) fn set_preferences(
    original: &Arc<RobotsTxt>,
    preferences: &[Preference],
) -> Result<Arc<RobotsTxt>, EditError> {
    let mut preferences = preferences.to_vec();
    if !collect_opt_in_rules(original).is_empty() {
        // The lines for opted-in paths repeat the other keys, so those are set first.
        preferences.sort_by_key(|preference| preference.key == Key::AiTrain);
    }
    let mut robots = Arc::clone(original);
    for preference in preferences {
        let mut new = set_preference_lines(&robots, preference)?;
        if preference.key == Key::AiTrain {
            new = policy_token::set_site_wide_value(&new, preference.value)?;
        }
        verify::verify_preference(&robots, &new, preference)?;
        robots = new;
    }
    Ok(robots)
}

fn set_preference_lines(
    robots: &Arc<RobotsTxt>,
    preference: Preference,
) -> Result<Arc<RobotsTxt>, EditError> {
    let scope = CrawlerScope::from_default_crawlers(robots, &CrawlerScope::default())?;
    let managed = ManagedLines::from_robots_txt(robots);
    let new_line = format_preference_line(Syntax::Signal, "", &[preference]);
    let mut patch = Patch::default();
    let mut seen = FxHashSet::default();
    let mut without_own_group: BTreeMap<GroupLines, Vec<Crawler>> = BTreeMap::new();
    for crawler in scope
        .crawlers
        .iter()
        .filter(|crawler| !has_preference(robots, crawler, preference))
    {
        let selection = crawler.select_groups(robots);
        let format_opt_ins =
            |syntax| format_opt_in_lines(robots, selection.get_groups(), syntax, preference);
        let new_lines = [vec![new_line.clone()], format_opt_ins(Syntax::Signal)].concat();
        let mut editable_groups = selection.get_groups().to_vec();
        editable_groups.retain(|&group| !groups::is_managed(robots, group, &managed));
        if editable_groups.is_empty() {
            without_own_group
                .entry(new_lines.clone())
                .or_default()
                .push(crawler.clone());
        }
        for group in editable_groups
            .into_iter()
            .filter(|&group| seen.insert(group))
        {
            let mut lines = collect_site_wide_lines(robots, &[group]);
            lines.retain(|line| {
                !managed.contains_line(line.scope.line)
                    && (line.syntax == Syntax::Signal
                        || line.preferences.get_value(preference.key).is_some())
            });
            if lines.is_empty() {
                patch.merge_patch(groups::insert_below_agents(
                    robots,
                    &robots.groups[group],
                    &new_lines,
                ));
            }
            for line in lines {
                patch.merge_patch(build_preference_patch(robots, line, preference));
                let opt_in_lines = respell_lines(robots, None, &format_opt_ins(line.syntax));
                if !opt_in_lines.is_empty() {
                    patch.merge_patch(Patch::insert_after(
                        robots,
                        robots.get_line(line.scope.line),
                        &opt_in_lines,
                    ));
                }
            }
        }
    }
    let new_groups: Vec<GroupLines> = without_own_group
        .into_iter()
        .map(|(lines, crawlers)| groups::build_allow_all_group(&crawlers, lines))
        .collect();
    patch.merge_patch(groups::append_groups(robots, &new_groups));
    let new = groups::apply_patch(robots, &patch)?;
    if !scope
        .crawlers
        .iter()
        .all(|crawler| has_preference(&new, crawler, preference))
    {
        return Err(EditError::ManagedPreference(preference.key.as_str()));
    }
    Ok(new)
}

/// `path` is empty for a site-wide line.
fn format_preference_line(syntax: Syntax, path: &str, preferences: &[Preference]) -> Vec<u8> {
    let items: Vec<String> = preferences
        .iter()
        .filter_map(|&item| syntax.format_item(item))
        .collect();
    let value = format!("{path} {}", items.join(", "));
    format!("{}: {}", syntax.get_directive(), value.trim_start()).into_bytes()
}

/// Returns the policy token's Allow rules for paths, and its Disallow rules inside those paths.
fn collect_opt_in_rules(robots: &RobotsTxt) -> Vec<&Rule> {
    let mut seen = FxHashSet::default();
    let mut rules: Vec<&Rule> = robots
        .token_matcher
        .iter()
        .flat_map(|matcher| matcher.get_rules())
        .collect();
    rules.retain(|rule| !rule.pattern.matches_everything() && seen.insert(&rule.pattern));
    let mut allows = rules.clone();
    allows.retain(|rule| rule.verdict == Verdict::Allowed);
    rules.retain(|rule| {
        allows
            .iter()
            .any(|allow| allow.pattern.matches_path(rule.pattern.get_core()))
    });
    rules
}

/// Restates the token's opt-ins as lines for `groups`, if `preference` is `ai-train=no` and would
/// override them. A path's line replaces the site-wide line, so it repeats the other keys.
fn format_opt_in_lines(
    robots: &RobotsTxt,
    groups: &[usize],
    syntax: Syntax,
    preference: Preference,
) -> GroupLines {
    if (preference.key, preference.value) != (Key::AiTrain, Value::No) {
        return Vec::new();
    }
    let (site_wide_lines, path_lines): (Vec<_>, Vec<_>) = robots
        .iter_group_preferences(groups)
        .filter(|line| line.syntax == syntax)
        .partition(|line| line.scope.pattern.matches_everything());
    let site_wide = PreferenceMatcher::new(site_wide_lines.into_iter()).find_preferences(b"/");
    let mut lines = Vec::new();
    for rule in collect_opt_in_rules(robots) {
        let pattern = &rule.pattern;
        if path_lines
            .iter()
            .any(|line| line.scope.pattern.matches_path(pattern.get_core()))
        {
            continue;
        }
        let mut items: Vec<Preference> = site_wide
            .iter_preferences()
            .filter(|item| item.key != Key::AiTrain)
            .collect();
        items.extend(Preferences::from_token_rule(rule).iter_preferences());
        let slash = if pattern.as_str().starts_with('/') {
            ""
        } else {
            "/"
        };
        lines.push(format_preference_line(
            syntax,
            &format!("{slash}{}", pattern.as_str()),
            &items,
        ));
    }
    lines
}

fn collect_site_wide_lines<'r>(robots: &'r RobotsTxt, groups: &[usize]) -> Vec<&'r PreferenceLine> {
    robots
        .iter_group_preferences(groups)
        .filter(|line| line.scope.pattern.matches_everything())
        .collect()
}

fn has_preference(robots: &RobotsTxt, crawler: &Crawler, preference: Preference) -> bool {
    let lines = collect_site_wide_lines(robots, crawler.select_groups(robots).get_groups());
    PreferenceMatcher::new(lines.into_iter())
        .find_preferences(b"/")
        .get_value(preference.key)
        == Some(preference.value)
}

/// Replaces the value of the key of `preference` in `line`, or appends the item if the key is
/// absent.
fn build_preference_patch(
    robots: &RobotsTxt,
    line: &PreferenceLine,
    preference: Preference,
) -> Patch {
    let Some(new_item) = line.syntax.format_item(preference) else {
        return Patch::default();
    };
    let source_line = robots.get_line(line.scope.line);
    let items_start = source_line.value.start + line.scope.get_value().len();
    let mut patch = Patch::default();
    let mut start = items_start;
    for item in robots
        .get_bytes(&(items_start..source_line.value.end))
        .split(|&byte| byte == b',')
    {
        let declared = line.syntax.parse_item(&String::from_utf8_lossy(item));
        if declared.is_some_and(|declared| declared.key == preference.key) {
            let indent = item.len() - item.trim_ascii_start().len();
            patch.merge_patch(Patch::replace_span(
                start + indent..start + item.len(),
                new_item.clone(),
            ));
        }
        start += item.len() + 1;
    }
    if patch.is_empty() {
        let separator = if items_start == source_line.value.end {
            " "
        } else {
            ", "
        };
        patch = Patch::replace_span(
            source_line.value.end..source_line.value.end,
            format!("{separator}{new_item}"),
        );
    }
    patch
}
