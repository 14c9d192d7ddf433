//! A fix: a patch, and the scope of behavior that it may change.

use crate::patch::Patch;
use crate::robots::group::{Agent, Group};
use crate::robots::parse::{Line, LineKind};
use crate::robots::{Pattern, RobotsTxt, Rule, Verdict, VerdictFilter};

/// Whether the fix of a finding can be applied automatically.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applicability {
    /// Proved to change nothing for any crawler.
    Safe,
    /// Implements the author's evident intent, and is proved to change nothing else.
    Unsafe,
    /// Requires a decision by the user, and is never applied automatically.
    DisplayOnly,
}

#[derive(Clone, Debug)]
pub(super) struct Fix {
    pub patch: Patch,
    pub scope: FixScope,
    /// The applicability of the fix if verification succeeds.
    pub max_applicability: Applicability,
    /// The rules in the replacement lines.
    pub intended_rules: Vec<IntendedRule>,
    /// Whether it deletes a rule as having no effect.
    pub is_deletion: bool,
}

#[derive(Clone, Debug)]
pub(super) struct IntendedRule {
    pub verdict: Verdict,
    pub pattern: Pattern,
}

/// The behavior that a fix may change. The default permits no change.
#[derive(Clone, Debug, Default)]
pub(super) struct FixScope {
    /// Covers the URLs for which a rule with one of these patterns wins, before or after the fix.
    pub patterns: Vec<Pattern>,
    /// Covers every change for crawlers that select a group by one of these names, before or after
    /// the fix.
    pub names: Vec<String>,
    /// The new verdicts that covered URLs may get.
    pub verdict: VerdictFilter,
    /// Whether preferences and other directives that do not affect verdicts may change.
    pub other_lines: bool,
    /// Whether preferences may change to `yes`. If set, no other preference may change.
    pub opt_ins: bool,
    pub whole_file: bool,
}

impl FixScope {
    pub fn from_group(group: &Group) -> Self {
        Self {
            names: group
                .agents
                .iter()
                .map(|agent| agent.name.clone())
                .collect(),
            ..Self::default()
        }
    }

    /// Builds the scope of a fix that activates `rules`, including any Crawl-delay or preference
    /// lines among them.
    pub fn from_rules<'r>(rules: impl IntoIterator<Item = &'r Rule>) -> Self {
        Self {
            patterns: rules
                .into_iter()
                .flat_map(|rule| rule.iter_effective_rules(true))
                .map(|rule| rule.pattern.clone())
                .collect(),
            other_lines: true,
            ..Self::default()
        }
    }

    pub fn restrict_to_disallowing(self) -> Self {
        Self {
            verdict: VerdictFilter(Some(Verdict::Disallowed)),
            ..self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
            && self.names.is_empty()
            && !self.other_lines
            && !self.opt_ins
            && !self.whole_file
    }

    fn add_line(&mut self, kind: LineKind, value: &[u8]) {
        match kind {
            LineKind::Rule(verdict) => {
                let rule = Rule::new(0, 0, None, verdict, value);
                self.patterns.extend(
                    rule.iter_effective_rules(true)
                        .map(|effective_rule| effective_rule.pattern.clone()),
                );
            }
            LineKind::UserAgent => self.names.push(Agent::new(0, value).name),
            LineKind::Sitemap | LineKind::Other => self.other_lines = true,
            LineKind::Blank | LineKind::Malformed => {}
        }
    }
}

impl Fix {
    /// Builds a fix that must not change any behavior.
    pub fn new_safe(patch: Patch) -> Self {
        Self {
            patch,
            scope: FixScope::default(),
            max_applicability: Applicability::Safe,
            intended_rules: Vec::new(),
            is_deletion: false,
        }
    }

    pub fn delete_rule(robots: &RobotsTxt, line: &Line) -> Self {
        Self {
            is_deletion: true,
            ..Self::new_safe(Patch::delete_line(robots, line))
        }
    }

    pub fn new_unsafe(patch: Patch, scope: FixScope) -> Self {
        Self {
            scope,
            ..Self::new_safe(patch)
        }
    }

    pub fn new_display_only(patch: Patch, scope: FixScope) -> Self {
        Self {
            max_applicability: Applicability::DisplayOnly,
            ..Self::new_unsafe(patch, scope)
        }
    }

    /// Replaces `line` with `lines`. The scope covers both the old and the new content.
    pub fn from_line_replacement(robots: &RobotsTxt, line: &Line, lines: &[String]) -> Self {
        let mut fix = Self::new_safe(Patch::rewrite_line(robots, line, lines));
        if line.kind.get_directive().is_some() {
            fix.scope.add_line(line.kind, robots.get_bytes(&line.value));
        }
        for text in lines.iter().map(String::as_bytes) {
            let repaired = Line::from_span(text, 0..text.len(), line.number);
            let value = &text[repaired.value];
            fix.scope.add_line(repaired.kind, value);
            if let LineKind::Rule(verdict) = repaired.kind {
                fix.intended_rules.push(IntendedRule {
                    verdict,
                    pattern: Pattern::new(value),
                });
            }
            // A line that crawlers previously skipped may now split its enclosing group.
            if let Some(group) = robots
                .groups
                .find_enclosing_group(line.number)
                .filter(|group| splits_group(robots, group, line, repaired.kind))
            {
                fix.scope.names.extend(FixScope::from_group(group).names);
            }
        }
        fix
    }
}

fn splits_group(robots: &RobotsTxt, group: &Group, line: &Line, new_kind: LineKind) -> bool {
    match new_kind {
        _ if new_kind == line.kind => false,
        LineKind::UserAgent => robots.rules[group.rules.clone()]
            .first()
            .is_some_and(|rule| rule.line < line.number),
        LineKind::Rule(_) => group.agents.iter().any(|agent| agent.line > line.number),
        _ => false,
    }
}
