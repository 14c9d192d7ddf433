//! Removes the site-wide Disallow of crawlers, so that they obey the rules that they would obey
//! without it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::error::EditError;
use super::groups;
use super::rule_patch::{RulePatchBuilder, validate_deletion};
use super::scope::CrawlerScope;
use crate::crawlers::Crawler;
use crate::crawlers::agent_lines::has_unread_crawler_name;
use crate::escape::format_excerpt;
use crate::patch::{ManagedLines, Patch};
use crate::robots::group::{Agent, WILDCARD};
use crate::robots::{RobotsTxt, Rule, Verdict};

/// A crawler leaves each group that blocks it. If the group also disallows paths, or the crawler is
/// `*`, it stays and only the site-wide Disallow is deleted.
pub(super) fn unblock_crawlers(
    robots: &Arc<RobotsTxt>,
    crawlers: &[Crawler],
) -> Result<Arc<RobotsTxt>, EditError> {
    let scope = select_blocked_crawlers(robots, crawlers)?;
    if scope.crawlers.is_empty() {
        return Ok(Arc::clone(robots));
    }
    let robots = groups::apply_patch(robots, &leave_blocking_groups(robots, &scope)?)?;
    let mut remaining = scope.crawlers.clone();
    remaining.retain(|crawler| iter_blocking_rules(&robots, crawler).next().is_some());
    let isolation = groups::isolate_crawlers(&robots, &remaining, &scope);
    let robots = groups::apply_patch(&robots, &isolation)?;
    let mut builder = RulePatchBuilder::new(&robots, &scope);
    for crawler in &remaining {
        iter_blocking_rules(&robots, crawler).for_each(|rule| builder.delete_rule(rule));
    }
    groups::apply_patch(&robots, &builder.into_patch()?)
}

/// Returns those of `crawlers` whose own groups disallow every URL that no path rule matches.
fn select_blocked_crawlers(
    robots: &RobotsTxt,
    crawlers: &[Crawler],
) -> Result<CrawlerScope, EditError> {
    let managed = ManagedLines::from_robots_txt(robots);
    let mut blocked = Vec::new();
    for crawler in crawlers {
        let own_groups = collect_own_groups(robots, crawler);
        if groups::get_site_wide_verdict(robots, &own_groups) == Verdict::Allowed {
            continue;
        }
        for rule in iter_blocking_rules(robots, crawler) {
            if managed.contains_line(rule.line)
                || groups::is_managed(robots, rule.group.unwrap_or_default(), &managed)
            {
                return Err(EditError::ManagedBlock {
                    crawler: format_excerpt(&*crawler.name),
                    line: rule.line,
                });
            }
        }
        blocked.push(crawler.clone());
    }
    Ok(CrawlerScope::new(&blocked, &CrawlerScope::default()))
}

/// Returns the groups with exactly the name of `crawler`: `bot` obeys `bot1`, but does not own it.
fn collect_own_groups(robots: &RobotsTxt, crawler: &Crawler) -> Vec<usize> {
    let selection = robots.groups.select_by_name(&crawler.name);
    let mut own_groups = selection.unwrap_or_default().get_groups().to_vec();
    own_groups.retain(|&group| {
        let mut agents = robots.groups[group].agents.iter();
        agents.any(|agent| agent.name.eq_ignore_ascii_case(&crawler.name))
    });
    own_groups
}

fn iter_blocking_rules<'r>(
    robots: &'r RobotsTxt,
    crawler: &Crawler,
) -> impl Iterator<Item = &'r Rule> + use<'r> {
    collect_own_groups(robots, crawler)
        .into_iter()
        .flat_map(|group| &robots.rules[robots.groups[group].rules.clone()])
        .filter(|rule| rule.verdict == Verdict::Disallowed && rule.pattern.matches_everything())
}

fn leave_blocking_groups(robots: &RobotsTxt, scope: &CrawlerScope) -> Result<Patch, EditError> {
    let mut patch = Patch::default();
    for (group_index, group) in robots.groups.iter().enumerate() {
        let disallows: Vec<&Rule> = robots.rules[group.rules.clone()]
            .iter()
            .filter(|rule| rule.verdict == Verdict::Disallowed && !rule.get_value().is_empty())
            .collect();
        let leaving: Vec<&Agent> = (group.agents.iter())
            .filter(|agent| agent.name != WILDCARD && scope.contains_name(&agent.name))
            .collect();
        if leaving.is_empty()
            || disallows.is_empty()
            || !disallows
                .iter()
                .all(|rule| rule.pattern.matches_everything())
        {
            continue;
        }
        let is_emptied = leaving.len() == group.agents.len();
        let removes_other_name = (leaving.iter())
            .any(|agent| has_unread_crawler_name(robots, robots.get_line(agent.line)));
        if is_emptied || removes_other_name {
            validate_deletion(robots, group, robots.rules[group.rules.end - 1].line)?;
        }
        if is_emptied {
            patch.merge_patch(delete_group(robots, group_index));
        } else {
            groups::extract_agent_lines(robots, group, &leaving, &mut patch);
        }
    }
    Ok(patch)
}

/// Deletes the directives of a group and the blank line that separated it. Comments are preserved.
fn delete_group(robots: &RobotsTxt, group_index: usize) -> Patch {
    let group = &robots.groups[group_index];
    let mut lines: BTreeSet<usize> = (group.agents.iter().map(|agent| agent.line))
        .chain(
            robots.rules[group.rules.clone()]
                .iter()
                .map(|rule| rule.line),
        )
        .chain(groups::collect_other_directive_lines(
            robots,
            &[group_index],
        ))
        .collect();
    let is_separator = |number: usize| {
        let line = number
            .checked_sub(1)
            .and_then(|index| robots.lines.get(index));
        line.is_none_or(|line| robots.get_bytes(&line.span).trim_ascii().is_empty())
    };
    let previous = group.agents[0].line - 1;
    let next = lines.last().map_or(0, |last| last + 1);
    if is_separator(previous) && is_separator(next) {
        let mut separators = [previous, next].into_iter();
        lines.extend(separators.find(|number| (1..=robots.lines.len()).contains(number)));
    }
    let mut patch = Patch::default();
    for number in lines {
        patch.merge_patch(Patch::delete_line(robots, robots.get_line(number)));
    }
    patch
}
