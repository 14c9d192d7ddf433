//! A parsed robots.txt: its bytes, lines, rules and groups.

use std::ops::Range;
use std::sync::Arc;

use super::extension::{Extension, ExtensionLine};
use super::group::{Agent, Groups};
use super::line_table::LineTable;
use super::parse::{Line, LineKind, MAX_FILE_BYTES, parse_lines};
use super::preference::{PreferenceLine, Syntax};
use super::rule::RuleData;
use super::rule_table::{RuleEntry, RuleTable};
use super::{GroupSelection, Matcher, Pattern, Rule, Verdict};

#[derive(Debug, Default)]
pub struct RobotsTxt {
    pub body: Arc<[u8]>,
    pub lines: LineTable,
    pub rules: RuleTable,
    pub groups: Groups,
    pub preferences: Vec<PreferenceLine>,
    /// The rules of the policy token's groups, if the file has any such group. Every path has a
    /// winner: the last rule is a synthetic Allow on the token's first User-agent line.
    pub token_matcher: Option<Arc<Matcher>>,
    pub extensions: Vec<ExtensionLine>,
    /// Whether this is an author's file, which may be a template, rather than what a site serves.
    pub is_local: bool,
}

impl RobotsTxt {
    /// Parses `body`. Infallible: a line that crawlers ignore is retained and has no effect.
    pub fn from_bytes(body: impl AsRef<[u8]>) -> Self {
        Self::parse_as(body.as_ref(), false)
    }

    /// Like [`Self::from_bytes`], for an author's file: YAML front matter is skipped, since it is never served.
    pub fn parse_local(body: impl AsRef<[u8]>) -> Self {
        Self::parse_as(body.as_ref(), true)
    }

    /// Parses a modified `body` of this file, which is local if this file is.
    pub fn parse_revision(&self, body: Vec<u8>) -> Arc<Self> {
        Arc::new(Self::parse_as(&body, self.is_local))
    }

    fn parse_as(body: &[u8], is_local: bool) -> Self {
        let body: Arc<[u8]> = body.into();
        let lines = LineTable::new(Arc::clone(&body), is_local);
        let mut entries = Vec::with_capacity(lines.iter().filter(|line| line.is_rule()).count());
        let mut robots = Self {
            body,
            is_local,
            ..Self::default()
        };
        for line in lines.iter() {
            robots.add_line(line, &mut entries);
        }
        robots.lines = lines;
        robots.rules = RuleTable::new(Arc::clone(&robots.body), entries);
        robots.token_matcher = robots.build_token_matcher().map(Arc::new);
        robots
    }

    /// Drops what can be parsed again, for a file that is kept only to check URLs.
    pub fn release_memory(&mut self) {
        self.lines.release_memory();
        self.rules.release_memory();
    }

    fn build_token_matcher(&self) -> Option<Matcher> {
        let selection = self.groups.select_policy_token()?;
        let default_rule = Rule::from(RuleData {
            id: self.rules.len(),
            line: selection.get_agent_lines()[0],
            group: Some(selection.get_groups()[0]),
            verdict: Verdict::Allowed,
            spelling: None,
            pattern: Pattern::new_match_all(),
            directory_rule: None,
        });
        let rules = self.iter_selected_rules(&selection);
        Some(Matcher::new(rules.chain([&default_rule])))
    }

    #[inline(always)]
    fn add_line(&mut self, line: &Line, rule_entries: &mut Vec<RuleEntry>) {
        let key = &self.body[line.key.clone()];
        let value = &self.body[line.value.clone()];
        let group = self.groups.len().checked_sub(1);
        match line.kind {
            LineKind::UserAgent => self
                .groups
                .add_agent(Agent::new(line.number, value), rule_entries.len()),
            LineKind::Rule(verdict) => {
                let entry = RuleEntry::new(line, value, self.groups.len(), verdict);
                self.groups
                    .add_rule(rule_entries.len(), entry.has_directory_rule);
                rule_entries.push(entry);
            }
            LineKind::Other => {
                if let Some(syntax) = Syntax::from_key(key) {
                    self.preferences.push(PreferenceLine::new(
                        self.preferences.len(),
                        line.number,
                        group,
                        syntax,
                        value,
                    ));
                } else if let Some(extension) = Extension::from_key(key) {
                    let group = group.filter(|_| extension.is_group_scoped());
                    self.extensions.push(ExtensionLine {
                        extension,
                        line: line.number,
                        group,
                    });
                }
            }
            LineKind::Blank | LineKind::Sitemap | LineKind::Malformed => {}
        }
    }

    /// Returns the value of the line with the 1-based number `line`.
    pub fn get_value(&self, line: usize) -> &[u8] {
        self.get_bytes(&self.get_line(line).value)
    }

    pub fn iter_group_preferences(
        &self,
        groups: &[usize],
    ) -> impl Iterator<Item = &PreferenceLine> {
        groups.iter().flat_map(|&group| {
            let start = self
                .preferences
                .partition_point(|line| line.scope.group < Some(group));
            self.preferences[start..]
                .iter()
                .take_while(move |line| line.scope.group == Some(group))
        })
    }

    /// Iterates over the group-scoped extension lines in `selection`.
    pub fn iter_selected_extensions<'r>(
        &'r self,
        selection: &GroupSelection,
    ) -> impl Iterator<Item = &'r ExtensionLine> {
        self.extensions
            .iter()
            .filter(move |line| line.group.is_some_and(|group| selection.has_group(group)))
    }

    pub fn get_bytes(&self, span: &Range<usize>) -> &[u8] {
        &self.body[span.clone()]
    }

    /// Returns the line with the 1-based `number`. Panics if it is not in [`Self::lines`].
    pub fn get_line(&self, number: usize) -> &Line {
        &self.lines[number - 1]
    }

    /// Iterates over the lines that end beyond [`MAX_FILE_BYTES`].
    pub fn iter_truncated_lines(&self) -> impl Iterator<Item = Line> {
        let is_truncated = self.body.len() > MAX_FILE_BYTES;
        let lines = is_truncated.then(|| parse_lines(&self.body, self.lines.last()));
        lines.into_iter().flatten()
    }

    /// Returns the first line that is neither blank nor a comment, including truncated lines.
    pub fn find_first_content_line(&self) -> Option<Line> {
        self.lines
            .iter()
            .cloned()
            .chain(self.iter_truncated_lines())
            .find(|line| line.kind != LineKind::Blank)
    }

    pub fn iter_sitemap_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines
            .iter()
            .filter(|line| line.kind == LineKind::Sitemap)
    }

    /// Iterates over the non-empty values of the Sitemap lines.
    pub fn iter_sitemap_values(&self) -> impl Iterator<Item = &[u8]> {
        self.iter_sitemap_lines()
            .map(|line| self.get_bytes(&line.value))
            .filter(|value| !value.is_empty())
    }

    /// Iterates over the rules of `groups`, without implied directory rules.
    pub fn iter_group_rules(&self, groups: &[usize]) -> impl Iterator<Item = &Rule> {
        groups
            .iter()
            .flat_map(|&group| &self.rules[self.groups[group].rules.clone()])
    }

    /// Iterates over the rules of `selection`, including directory rules where they apply.
    pub fn iter_selected_rules<'r>(
        &'r self,
        selection: &GroupSelection,
    ) -> impl Iterator<Item = &'r Rule> {
        self.iter_group_rules(selection.get_groups())
            .flat_map(move |rule| rule.iter_effective_rules(selection.has_directory_rules))
    }

    pub fn is_utf16(&self) -> bool {
        self.body.starts_with(b"\xFF\xFE") || self.body.starts_with(b"\xFE\xFF")
    }

    /// Whether the file has any line other than blank lines, comments and Sitemap lines.
    pub fn has_content(&self) -> bool {
        let mut kinds = self
            .lines
            .iter()
            .map(|line| line.kind)
            .chain(self.iter_truncated_lines().map(|line| line.kind));
        kinds.any(|kind| !matches!(kind, LineKind::Blank | LineKind::Sitemap))
    }
}
