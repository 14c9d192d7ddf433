//! Adds and splits groups, so that an edit affects only its own crawlers.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::error::EditError;
use super::scope::CrawlerScope;
use super::spelling::respell_lines;
use crate::crawlers::Crawler;
use crate::patch::{ManagedLines, Patch};
use crate::robots::group::{Agent, Group};
use crate::robots::parse::{Line, LineKind, MAX_FILE_BYTES};
use crate::robots::{RobotsTxt, Rule, Verdict};

pub(super) const EMPTY_RULE: &[u8] = b"Disallow:";
const DISALLOW_ALL_RULE: &[u8] = b"Disallow: /";

/// The lines of a new group.
pub(super) type GroupLines = Vec<Vec<u8>>;

pub(super) fn apply_patch(robots: &RobotsTxt, patch: &Patch) -> Result<Arc<RobotsTxt>, EditError> {
    let body = patch.apply_to_content(&robots.body);
    if body.len() > MAX_FILE_BYTES {
        return Err(EditError::TooLarge);
    }
    Ok(robots.parse_revision(body))
}

/// Gives each of `crawlers` groups that only `scope` obeys, preserving its current rules.
pub(super) fn isolate_crawlers(
    robots: &RobotsTxt,
    crawlers: &[Crawler],
    scope: &CrawlerScope,
) -> Patch {
    let mut patch = Patch::default();
    let mut new_groups = Vec::new();
    for (group, agents) in find_shared_groups(robots, crawlers, scope) {
        let mut lines = extract_agent_lines(robots, &robots.groups[group], &agents, &mut patch);
        lines.extend(copy_group_directives(robots, &[group]));
        new_groups.push(lines);
    }
    let mut by_obeyed_groups: BTreeMap<Vec<usize>, Vec<Crawler>> = BTreeMap::new();
    for crawler in filter_ungrouped_crawlers(robots, crawlers) {
        by_obeyed_groups
            .entry(crawler.select_groups(robots).get_groups().to_vec())
            .or_default()
            .push(crawler);
    }
    for (groups, crawlers) in by_obeyed_groups {
        new_groups.push(
            [
                format_agent_lines(&crawlers),
                copy_group_directives(robots, &groups),
            ]
            .concat(),
        );
    }
    patch.merge_patch(append_groups(robots, &new_groups));
    patch
}

/// Like [`isolate_crawlers`], but the crawlers that need a new group share one with `Disallow: /`.
pub(super) fn disallow_crawlers(
    robots: &RobotsTxt,
    crawlers: &[Crawler],
    scope: &CrawlerScope,
) -> Patch {
    let mut patch = Patch::default();
    let mut lines = format_agent_lines(&filter_ungrouped_crawlers(robots, crawlers));
    for (group, agents) in find_shared_groups(robots, crawlers, scope) {
        lines.extend(extract_agent_lines(
            robots,
            &robots.groups[group],
            &agents,
            &mut patch,
        ));
    }
    if lines.is_empty() {
        return patch;
    }
    patch.merge_patch(match find_blocklist_group(robots, scope) {
        Some(group) => insert_below_agents(robots, group, &lines),
        None => append_groups(
            robots,
            &[[lines, vec![DISALLOW_ALL_RULE.to_vec()]].concat()],
        ),
    });
    patch
}

/// Finds a group whose only directive is `Disallow: /`, and most of whose crawlers are in `scope`.
fn find_blocklist_group<'r>(robots: &'r RobotsTxt, scope: &CrawlerScope) -> Option<&'r Group> {
    let managed = ManagedLines::from_robots_txt(robots);
    let group_index = (0..robots.groups.len()).rfind(|&group_index| {
        let agents = &robots.groups[group_index].agents;
        agents
            .iter()
            .filter(|agent| scope.contains_name(&agent.name))
            .count()
            * 2
            > agents.len().max(2)
            && copy_group_directives(robots, &[group_index]) == [DISALLOW_ALL_RULE]
            && !robots.groups[group_index].has_policy_token()
            && !is_managed(robots, group_index, &managed)
    })?;
    Some(&robots.groups[group_index])
}

/// Returns the User-agent lines of `crawlers` in groups shared with crawlers outside `scope`, keyed
/// by group index.
fn find_shared_groups<'r>(
    robots: &'r RobotsTxt,
    crawlers: &[Crawler],
    scope: &CrawlerScope,
) -> BTreeMap<usize, Vec<&'r Agent>> {
    let managed = ManagedLines::from_robots_txt(robots);
    let extracted = CrawlerScope::new(crawlers, &CrawlerScope::default());
    let mut shared = BTreeMap::new();
    for (group_index, group) in robots.groups.iter().enumerate() {
        let agents: Vec<&Agent> = group
            .agents
            .iter()
            .filter(|agent| extracted.contains_name(&agent.name))
            .collect();
        if !agents.is_empty()
            && !scope.owns_group(group)
            && !is_managed(robots, group_index, &managed)
        {
            shared.insert(group_index, agents);
        }
    }
    shared
}

/// Adds the deletion of the `agents` lines to `patch`, and returns their text.
pub(super) fn extract_agent_lines(
    robots: &RobotsTxt,
    group: &Group,
    agents: &[&Agent],
    patch: &mut Patch,
) -> GroupLines {
    let extracted: Vec<&Line> = agents
        .iter()
        .map(|agent| robots.get_line(agent.line))
        .collect();
    let mut deleted = extracted.clone();
    let first = robots.get_line(group.agents[0].line);
    let remaining = group
        .agents
        .iter()
        .map(|agent| robots.get_line(agent.line))
        .find(|line| extracted.iter().all(|other| other.number != line.number));
    // A Crawl-delay or preference line between User-agent lines would attach to the previous group,
    // so move a remaining User-agent line up.
    if let Some(remaining) = remaining.filter(|line| {
        (first.number..line.number).any(|number| robots.get_line(number).kind == LineKind::Other)
    }) {
        patch.merge_patch(Patch::rewrite_line(
            robots,
            first,
            &[robots.get_bytes(&remaining.get_content_span())],
        ));
        deleted[0] = remaining;
    }
    for line in deleted {
        patch.merge_patch(Patch::delete_line(robots, line));
    }
    extracted
        .iter()
        .map(|line| robots.get_bytes(&line.get_content_span()).to_vec())
        .collect()
}

fn filter_ungrouped_crawlers(robots: &RobotsTxt, crawlers: &[Crawler]) -> Vec<Crawler> {
    crawlers
        .iter()
        .filter(|crawler| robots.groups.select_by_name(&crawler.name).is_none())
        .cloned()
        .collect()
}

/// Returns the directives of `groups`, without comments and empty rules. A rule that matches no URL
/// is copied too, since it applies once it is repaired or its value tag is rendered.
fn copy_group_directives(robots: &RobotsTxt, groups: &[usize]) -> GroupLines {
    let mut lines: GroupLines = collect_other_directive_lines(robots, groups)
        .into_iter()
        .map(|line| {
            robots
                .get_bytes(&robots.get_line(line).get_content_span())
                .to_vec()
        })
        .collect();
    let mut seen = FxHashSet::default();
    lines.extend(
        robots
            .iter_group_rules(groups)
            .filter(|rule| !rule.get_value().is_empty() && seen.insert(rule.get_key()))
            .map(Rule::to_bytes),
    );
    if seen.is_empty() {
        lines.push(EMPTY_RULE.to_vec());
    }
    lines
}

/// Returns the numbers of the preference lines and the group-scoped extension lines of `groups`.
pub(super) fn collect_other_directive_lines(robots: &RobotsTxt, groups: &[usize]) -> Vec<usize> {
    let preferences = robots
        .iter_group_preferences(groups)
        .map(|line| line.scope.line);
    let extensions = robots
        .extensions
        .iter()
        .filter(|line| line.group.is_some_and(|group| groups.contains(&group)));
    preferences
        .chain(extensions.map(|line| line.line))
        .collect()
}

/// Returns the verdict of `groups` for a URL that none of their path rules matches.
pub(super) fn get_site_wide_verdict(robots: &RobotsTxt, groups: &[usize]) -> Verdict {
    let site_wide_rules = robots
        .iter_group_rules(groups)
        .filter(|rule| rule.pattern.matches_everything());
    Verdict::from_winner(site_wide_rules.min_by_key(|rule| rule.get_precedence()))
}

/// Formats one User-agent line per name, in the operator's spelling if that parses to the same
/// name.
pub(super) fn format_agent_lines(crawlers: &[Crawler]) -> GroupLines {
    let distinct = CrawlerScope::new(crawlers, &CrawlerScope::default()).crawlers;
    let names = distinct
        .iter()
        .map(|crawler| crawler.info.map_or(&*crawler.name, |info| info.spelling));
    names
        .map(|name| format!("User-agent: {name}").into_bytes())
        .collect()
}

/// Builds a group that allows every URL.
pub(super) fn build_allow_all_group(crawlers: &[Crawler], directives: GroupLines) -> GroupLines {
    [
        format_agent_lines(crawlers),
        directives,
        vec![EMPTY_RULE.to_vec()],
    ]
    .concat()
}

/// Inserts `lines` below the last User-agent line of `group`.
pub(super) fn insert_below_agents(robots: &RobotsTxt, group: &Group, lines: &[Vec<u8>]) -> Patch {
    let agent_line = robots.get_line(group.get_last_agent().line);
    Patch::insert_after(
        robots,
        agent_line,
        &respell_lines(robots, Some(agent_line), lines),
    )
}

pub(super) fn is_managed(robots: &RobotsTxt, group: usize, managed: &ManagedLines) -> bool {
    let group = &robots.groups[group];
    let rule_lines = robots.rules[group.rules.clone()]
        .first()
        .map(|rule| rule.line);
    group
        .agents
        .iter()
        .map(|agent| agent.line)
        .chain(rule_lines)
        .any(|line| managed.contains_line(line))
}

/// Appends `groups` after the last group, but before any trailing Sitemap lines.
pub(super) fn append_groups(robots: &RobotsTxt, groups: &[GroupLines]) -> Patch {
    if groups.is_empty() {
        return Patch::default();
    }
    let mut lines = respell_lines(robots, None, &groups.join(&Vec::new()));
    let last_directive = robots
        .lines
        .iter()
        .rfind(|line| !matches!(line.kind, LineKind::Blank | LineKind::Sitemap));
    let Some(last) = last_directive else {
        return Patch::append_paragraph(robots, &lines);
    };
    // A group without a rule would merge with the new group.
    let ends_without_rule = robots
        .groups
        .last()
        .is_some_and(|group| group.rules.is_empty());
    let ends_with_sitemaps = robots
        .iter_sitemap_lines()
        .any(|line| line.number > last.number);
    let managed = ManagedLines::from_robots_txt(robots);
    let managed_block = managed.find_block(last.number);
    if !ends_without_rule && (!ends_with_sitemaps || managed_block.is_some()) {
        return Patch::append_paragraph(robots, &lines);
    }
    let last = managed_block.map_or(last, |block| robots.get_line(*block.end()));
    lines.insert(0, Vec::new());
    if ends_without_rule {
        lines.splice(..0, respell_lines(robots, None, &[EMPTY_RULE.to_vec()]));
    }
    if robots
        .lines
        .get(last.number)
        .is_some_and(|next| !next.span.is_empty())
    {
        lines.push(Vec::new());
    }
    Patch::insert_after(robots, last, &lines)
}
