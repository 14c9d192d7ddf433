//! The rules of a file. They are built on first use, because a run on many sites checks one URL for
//! each and needs only the few rules that may match it.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use super::parse::Line;
use super::pattern::{has_directory_pattern, may_match_path};
use super::{Rule, Verdict};

/// Dereferences to all rules, indexed by id. Clones share them.
#[derive(Clone, Default)]
pub struct RuleTable(Arc<SharedRules>);

#[derive(Default)]
struct SharedRules {
    body: Arc<[u8]>,
    entries: Vec<RuleEntry>,
    rules: OnceLock<Vec<Rule>>,
}

/// An Allow or Disallow line. 32 bits suffice, because only the first 500 KiB have rules.
pub struct RuleEntry {
    value: Range<u32>,
    line: u32,
    /// Number of groups that start before the line.
    group_count: u32,
    pub verdict: Verdict,
    pub(super) has_directory_rule: bool,
}

impl RuleEntry {
    #[inline]
    pub(super) fn new(line: &Line, value: &[u8], group_count: usize, verdict: Verdict) -> Self {
        Self {
            value: line.value.start as u32..line.value.end as u32,
            line: line.number as u32,
            group_count: group_count as u32,
            verdict,
            has_directory_rule: verdict == Verdict::Allowed && has_directory_pattern(value),
        }
    }

    pub fn get_line_number(&self) -> usize {
        self.line as usize
    }

    /// Returns the index of the enclosing group, or `None` before the first User-agent line.
    pub fn get_group(&self) -> Option<usize> {
        (self.group_count as usize).checked_sub(1)
    }

    #[inline]
    fn get_value<'b>(&self, body: &'b [u8]) -> &'b [u8] {
        &body[self.value.start as usize..self.value.end as usize]
    }

    fn build_rule(&self, id: usize, body: &[u8]) -> Rule {
        Rule::new(
            id,
            self.get_line_number(),
            self.get_group(),
            self.verdict,
            self.get_value(body),
        )
    }
}

impl RuleTable {
    pub(super) fn new(body: Arc<[u8]>, entries: Vec<RuleEntry>) -> Self {
        Self(Arc::new(SharedRules {
            body,
            entries,
            rules: OnceLock::new(),
        }))
    }

    /// Builds no rule.
    pub fn len(&self) -> usize {
        self.0.entries.len()
    }

    pub fn get_entries(&self) -> &[RuleEntry] {
        &self.0.entries
    }

    /// Returns the rule `id` without building the others.
    pub fn get_single_rule(&self, id: usize) -> Rule {
        match self.0.rules.get() {
            Some(rules) => rules[id].clone(),
            None => self.0.entries[id].build_rule(id, &self.0.body),
        }
    }

    /// Iterates over a superset of the rules among `ids` that match `path`, or whose directory rule
    /// does. It builds no other rule.
    pub fn iter_candidates(&self, ids: Range<usize>, path: &[u8]) -> impl Iterator<Item = Rule> {
        let SharedRules { body, entries, .. } = &*self.0;
        ids.filter(move |&id| {
            let entry = &entries[id];
            may_match_path(entry.get_value(body), path) || entry.has_directory_rule
        })
        .map(|id| self.get_single_rule(id))
    }

    /// Drops the built rules, unless a clone shares them.
    pub fn release_memory(&mut self) {
        if let Some(shared) = Arc::get_mut(&mut self.0) {
            shared.rules.take();
        }
    }
}

impl Deref for RuleTable {
    type Target = [Rule];

    #[inline]
    fn deref(&self) -> &[Rule] {
        let SharedRules {
            body,
            entries,
            rules,
        } = &*self.0;
        rules.get_or_init(|| {
            let entries = entries.iter().enumerate();
            entries
                .map(|(id, entry)| entry.build_rule(id, body))
                .collect()
        })
    }
}

impl fmt::Debug for RuleTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
