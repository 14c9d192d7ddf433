//! Turns the planned rule deletions and additions of one step into a patch.

use std::collections::{BTreeMap, BTreeSet};

use super::error::EditError;
use super::groups::{self, GroupLines};
use super::placement::{self, Position, Side};
use super::scope::CrawlerScope;
use super::spelling::respell_lines;
use crate::crawlers::Crawler;
use crate::crawlers::agent_lines::{has_unread_crawler_name, is_nonstandard_agent_line};
use crate::lint::resembles_agent_line;
use crate::patch::{ManagedLines, Patch};
use crate::robots::group::Group;
use crate::robots::parse::{Line, LineKind};
use crate::robots::{GroupSelection, RobotsTxt, Rule};

pub(super) struct RulePatchBuilder<'r> {
    robots: &'r RobotsTxt,
    scope: &'r CrawlerScope,
    managed: ManagedLines,
    /// Keyed by group index.
    changes: BTreeMap<usize, GroupChange>,
    new_groups: Vec<GroupLines>,
}

#[derive(Default)]
struct GroupChange {
    deleted_lines: BTreeSet<usize>,
    /// Keyed by the number of the neighboring line.
    insertions: BTreeMap<(usize, Side), GroupLines>,
}

impl<'r> RulePatchBuilder<'r> {
    pub fn new(robots: &'r RobotsTxt, scope: &'r CrawlerScope) -> Self {
        Self {
            robots,
            scope,
            managed: ManagedLines::from_robots_txt(robots),
            changes: BTreeMap::new(),
            new_groups: Vec::new(),
        }
    }

    /// Whether `rule` is outside managed blocks, and only crawlers in the scope obey it.
    pub fn is_editable(&self, rule: &Rule) -> bool {
        !self.managed.contains_line(rule.line)
            && rule
                .group
                .is_some_and(|group| self.scope.owns_group(&self.robots.groups[group]))
    }

    pub fn delete_rule(&mut self, rule: &Rule) {
        let change = self.changes.entry(rule.group.unwrap_or_default());
        change.or_default().deleted_lines.insert(rule.line);
    }

    /// Records the `deleted` and `added` rules that implement `requested_rule` for `crawlers`, who
    /// obey `selection`.
    pub fn add_change(
        &mut self,
        deleted: &[&'r Rule],
        added: &[Rule],
        requested_rule: &Rule,
        selection: &GroupSelection,
        crawlers: &[Crawler],
    ) {
        deleted.iter().for_each(|rule| self.delete_rule(rule));
        let mut lines: GroupLines = added.iter().map(Rule::to_bytes).collect();
        for change in selection
            .get_groups()
            .iter()
            .filter_map(|group| self.changes.get(group))
        {
            lines.retain(|line| !change.insertions.values().any(|added| added.contains(line)));
        }
        if lines.is_empty() {
            return;
        }
        let mut owned_groups = selection.get_groups().to_vec();
        owned_groups.retain(|&group| self.scope.owns_group(&self.robots.groups[group]));
        if let Some(Position { neighbor, side }) =
            self.find_position(deleted, requested_rule, &owned_groups)
        {
            let group = neighbor.group.unwrap_or_default();
            let change = self.changes.entry(group).or_default();
            change.insert_lines(neighbor.line, side, lines);
            if neighbor.get_value().is_empty() && self.robots.groups[group].rules.len() == 1 {
                change.deleted_lines.insert(neighbor.line);
            }
        } else if let Some(&group) = owned_groups
            .iter()
            .rfind(|&&group| !groups::is_managed(self.robots, group, &self.managed))
        {
            let agent_line = self.robots.groups[group].get_last_agent().line;
            let change = self.changes.entry(group).or_default();
            change.insert_lines(agent_line, Side::After, lines);
        } else {
            self.new_groups
                .push([groups::format_agent_lines(crawlers), lines].concat());
        }
    }

    fn find_position(
        &self,
        deleted: &[&'r Rule],
        requested_rule: &Rule,
        owned_groups: &[usize],
    ) -> Option<Position<'r>> {
        let requested_core = requested_rule.pattern.get_core();
        if let Some(replaced) = deleted
            .iter()
            .find(|rule| rule.pattern.get_core() == requested_core)
        {
            return Some(Position::before_rule(replaced));
        }
        let mut candidates = Vec::new();
        for group in owned_groups.iter().map(|&group| &self.robots.groups[group]) {
            let end_line = find_malformed_agent_line(self.robots, group).unwrap_or(usize::MAX);
            candidates.extend(
                self.robots.rules[group.rules.clone()]
                    .iter()
                    .filter(|rule| rule.line < end_line && !self.managed.contains_line(rule.line)),
            );
        }
        let position = placement::find_position(self.robots, &candidates, requested_rule)?;
        // A line below a deleted, unterminated last line would follow a blank one.
        let is_deleted = position.neighbor.get_value().is_empty()
            || deleted.iter().any(|rule| rule.id == position.neighbor.id);
        Some(if is_deleted {
            Position::before_rule(position.neighbor)
        } else {
            position
        })
    }

    pub fn into_patch(self) -> Result<Patch, EditError> {
        let mut patch = Patch::default();
        for (group, change) in self.changes {
            patch.merge_patch(change.into_patch(self.robots, &self.robots.groups[group])?);
        }
        patch.merge_patch(groups::append_groups(self.robots, &self.new_groups));
        Ok(patch)
    }
}

impl GroupChange {
    fn insert_lines(&mut self, neighbor_line: usize, side: Side, lines: GroupLines) {
        self.insertions
            .entry((neighbor_line, side))
            .or_default()
            .extend(lines);
    }

    fn into_patch(mut self, robots: &RobotsTxt, group: &Group) -> Result<Patch, EditError> {
        if let Some(&last_line) = self.deleted_lines.last() {
            validate_deletion(robots, group, last_line)?;
            // A group without a rule would merge with the next group.
            if self.insertions.is_empty() && self.deleted_lines.len() == group.rules.len() {
                self.insert_lines(last_line, Side::Before, vec![groups::EMPTY_RULE.to_vec()]);
            }
        }
        let mut patch = Patch::default();
        for ((line_number, side), lines) in self.insertions {
            let neighbor = robots.get_line(line_number);
            let lines = respell_lines(robots, Some(neighbor), &lines);
            patch.merge_patch(match side {
                Side::Before => Patch::insert_before(robots, neighbor, &lines),
                Side::After => Patch::insert_after(robots, neighbor, &lines),
            });
        }
        for line in self.deleted_lines {
            patch.merge_patch(Patch::delete_line(robots, robots.get_line(line)));
        }
        Ok(patch)
    }
}

/// Rejects the deletion of `rule_line` below a malformed User-agent line, because such a rule was
/// written for another crawler.
pub(super) fn validate_deletion(
    robots: &RobotsTxt,
    group: &Group,
    rule_line: usize,
) -> Result<(), EditError> {
    // Once repaired, any User-agent line after the previous group's last rule would share the rule.
    let previous_rule = robots.rules[..group.rules.start].last();
    let malformed_line = robots.lines[previous_rule.map_or(0, |rule| rule.line)..rule_line]
        .iter()
        .find(|line| {
            is_malformed_agent_line(robots, line) || has_unread_crawler_name(robots, line)
        });
    match malformed_line {
        Some(line) => Err(EditError::MalformedAgentLine {
            rule_line,
            agent_line: line.number,
        }),
        None => Ok(()),
    }
}

fn is_malformed_agent_line(robots: &RobotsTxt, line: &Line) -> bool {
    matches!(line.kind, LineKind::Malformed | LineKind::Other)
        && (resembles_agent_line(robots, line) || is_nonstandard_agent_line(robots, line))
}

/// Returns the number of the first line above a rule of `group` that was meant to start another
/// group.
fn find_malformed_agent_line(robots: &RobotsTxt, group: &Group) -> Option<usize> {
    let last_rule = robots.rules[group.rules.clone()].last()?;
    robots.lines[group.get_last_agent().line..last_rule.line]
        .iter()
        .find(|line| is_malformed_agent_line(robots, line))
        .map(|line| line.number)
}
