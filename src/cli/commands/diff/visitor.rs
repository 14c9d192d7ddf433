//! The per-thread part of `diff --input`: finds and records the rows whose verdict changes.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::listed::{ListedChange, RowTotal, SiteComparison};
use crate::cli::input::list::UrlBatch;
use crate::cli::input::list::visitor::UrlVisitor;
use crate::cli::input::table::weight::Weight;
use crate::crawlers::DecisionKey;
use crate::diff::Comparison;
use crate::diff::preferences::{ListedPreferenceChanges, has_preference_changes};
use crate::proof::OldAndNew;
use crate::robots::Rule;
use crate::robots::matcher::{PathBatch, SearchBuffers};
use crate::robots::url::ParsedUrl;

/// An output format with one record for each change of each row.
pub trait ChangeWriter: Sync {
    /// Renders the fields that all URLs with `change` share. `None` omits their records.
    fn render_change(
        &self,
        comparison: &Comparison,
        change: &ListedChange<'_>,
    ) -> Option<RenderedChange>;

    fn write_record(
        &self,
        target: &ParsedUrl<'_>,
        weight: Weight,
        change: &RenderedChange,
        out: &mut Vec<u8>,
    );

    /// If false, no URL is stored, and the report has no distinct URLs.
    fn needs_distinct_urls(&self) -> bool;
}

#[derive(Default)]
pub struct RenderedChange {
    pub before_url: Vec<u8>,
    pub after_url: Vec<u8>,
}

/// For each class whose verdict changes: the class index, then the old and the new decision index.
pub(super) type OutcomeKey = Vec<[usize; 3]>;

/// The rows that have the same winners for every class whose verdict changes.
pub(super) struct Outcome {
    pub key: OutcomeKey,
    decisions: Vec<OldAndNew<DecisionKey>>,
    rendered_changes: Vec<RenderedChange>,
    pub total: RowTotal,
}

impl Outcome {
    /// Returns one change for each distinct pair of winners.
    pub fn collect_changes<'r>(&self, comparison: &'r Comparison) -> Vec<ListedChange<'r>> {
        let mut changes: Vec<ListedChange<'r>> = Vec::new();
        let mut indices_by_lines = FxHashMap::default();
        for (&[class, ..], decisions) in self.key.iter().zip(&self.decisions) {
            let policies = comparison.get_policies(class);
            let change = ListedChange {
                winners: OldAndNew {
                    old: policies.old.get_decision(decisions.old).rule,
                    new: policies.new.get_decision(decisions.new).rule,
                },
                classes: Vec::new(),
            };
            let index = *indices_by_lines
                .entry(change.get_winner_lines())
                .or_insert(changes.len());
            if index == changes.len() {
                changes.push(change);
            }
            changes[index].classes.push(class);
        }
        changes
    }
}

pub(super) struct ChangedRow<'a> {
    /// The canonical origin and the normalized path, which identify the URL.
    pub canonical_url: &'a [u8],
    /// The URL as spelled in the input.
    pub url: &'a [u8],
    pub weight: Weight,
    pub outcome_index: usize,
}

/// The changed rows of one thread, with all URLs in one buffer.
#[derive(Default)]
pub(super) struct ChangedRows {
    /// For each row: its canonical URL, then its input spelling if that differs.
    text: Vec<u8>,
    entries: Vec<RowEntry>,
}

struct RowEntry {
    weight: Weight,
    outcome_index: usize,
    canonical_length: u32,
    spelling_length: u32,
}

impl ChangedRows {
    fn push_row(
        &mut self,
        origin: &str,
        target: &ParsedUrl<'_>,
        weight: Weight,
        outcome_index: usize,
    ) {
        let start = self.text.len();
        self.text.extend_from_slice(origin.as_bytes());
        self.text.extend_from_slice(target.path);
        let is_canonical = self.text[start..] == *target.url;
        let spelling = if is_canonical { b"" } else { target.url };
        self.text.extend_from_slice(spelling);
        self.entries.push(RowEntry {
            weight,
            outcome_index,
            canonical_length: (origin.len() + target.path.len()) as u32,
            spelling_length: spelling.len() as u32,
        });
    }

    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = ChangedRow<'_>> {
        let mut unread = &self.text[..];
        self.entries.iter().map(move |entry| {
            let (canonical_url, rest) = unread.split_at(entry.canonical_length as usize);
            let (spelling, rest) = rest.split_at(entry.spelling_length as usize);
            unread = rest;
            ChangedRow {
                canonical_url,
                url: if spelling.is_empty() {
                    canonical_url
                } else {
                    spelling
                },
                weight: entry.weight,
                outcome_index: entry.outcome_index,
            }
        })
    }
}

/// The per-thread state of a comparison.
pub struct DiffVisitor<'r> {
    site: Arc<SiteComparison>,
    writer: Option<&'r dyn ChangeWriter>,
    /// The classes whose old and new rules differ.
    edited_classes: Vec<usize>,
    edited_preference_classes: Vec<usize>,
    search_buffers: SearchBuffers,
    /// One element per edited class for each URL of the current batch.
    decisions: Vec<OldAndNew<DecisionKey>>,
    /// Number of `decisions` that have been visited.
    visited_count: usize,
    next_weight: Weight,
    current_key: OutcomeKey,
    outcome_indices: FxHashMap<OutcomeKey, usize>,
    pub(super) outcomes: Vec<Outcome>,
    pub(super) changed_rows: ChangedRows,
    /// Includes the unchanged rows.
    pub(super) total: RowTotal,
    pub(super) preference_changes: ListedPreferenceChanges,
}

impl<'r> DiffVisitor<'r> {
    pub fn new(site: Arc<SiteComparison>, writer: Option<&'r dyn ChangeWriter>) -> Self {
        let comparison = &site.comparison;
        let classes = 0..comparison.classes.len();
        Self {
            writer,
            edited_classes: classes
                .clone()
                .filter(|&class| has_rule_changes(comparison, class))
                .collect(),
            edited_preference_classes: classes
                .filter(|&class| has_preference_changes(comparison.get_policies(class)))
                .collect(),
            search_buffers: SearchBuffers::default(),
            decisions: Vec::new(),
            visited_count: 0,
            next_weight: Weight::default(),
            current_key: Vec::new(),
            outcome_indices: FxHashMap::default(),
            outcomes: Vec::new(),
            changed_rows: ChangedRows::default(),
            total: RowTotal::default(),
            preference_changes: ListedPreferenceChanges::default(),
            site,
        }
    }

    /// `decision_range` selects the elements of `decisions` that belong to `target`.
    #[inline(never)]
    fn record_changed_row(
        &mut self,
        target: &ParsedUrl<'_>,
        decision_range: Range<usize>,
        rows: &mut Vec<u8>,
    ) {
        self.current_key.clear();
        for (&class, pair) in self
            .edited_classes
            .iter()
            .zip(&self.decisions[decision_range.clone()])
        {
            if has_verdict_change(pair) {
                self.current_key
                    .push([class, pair.old.get_index(), pair.new.get_index()]);
            }
        }
        let outcome_index = match self.outcome_indices.get(&self.current_key) {
            Some(&index) => index,
            None => self.insert_outcome(decision_range),
        };
        let outcome = &mut self.outcomes[outcome_index];
        outcome.total += RowTotal::from_weight(self.next_weight);
        if let Some(writer) = self.writer {
            for change in &outcome.rendered_changes {
                writer.write_record(target, self.next_weight, change, rows);
            }
        }
        if self.writer.is_none_or(ChangeWriter::needs_distinct_urls) {
            let origin = match (target.origin, &self.site.new_file.site) {
                (Some(origin), _) => &**origin,
                (None, Some(site)) => site.get_origin(),
                (None, None) => "",
            };
            self.changed_rows
                .push_row(origin, target, self.next_weight, outcome_index);
        }
    }

    /// Adds the outcome for `current_key` and returns its index.
    #[cold]
    fn insert_outcome(&mut self, decision_range: Range<usize>) -> usize {
        let comparison = &self.site.comparison;
        let decisions = self.decisions[decision_range].iter().copied();
        let mut outcome = Outcome {
            key: self.current_key.clone(),
            decisions: decisions.filter(has_verdict_change).collect(),
            rendered_changes: Vec::new(),
            total: RowTotal::default(),
        };
        if let Some(writer) = self.writer {
            outcome.rendered_changes = outcome
                .collect_changes(comparison)
                .iter()
                .filter_map(|change| writer.render_change(comparison, change))
                .collect();
        }
        self.outcome_indices
            .insert(outcome.key.clone(), self.outcomes.len());
        self.outcomes.push(outcome);
        self.outcomes.len() - 1
    }
}

impl UrlVisitor for DiffVisitor<'_> {
    fn set_next_weight(&mut self, weight: Weight) {
        self.next_weight = weight;
    }

    fn prepare_batch(&mut self, batch: &UrlBatch, paths: &[Range<u32>]) {
        let class_count = self.edited_classes.len();
        let placeholder = OldAndNew {
            old: DecisionKey::ROBOTS_TXT,
            new: DecisionKey::ROBOTS_TXT,
        };
        self.visited_count = 0;
        self.decisions
            .resize(paths.len() * class_count, placeholder);
        let (decisions, buffers) = (&mut self.decisions[..], &mut self.search_buffers);
        for (offset, &class) in self.edited_classes.iter().enumerate() {
            let OldAndNew { old, new } = self.site.comparison.get_policies(class);
            for (policy, is_new) in [(old, false), (new, true)] {
                let text = batch.get_text();
                policy.check_batch(
                    PathBatch {
                        text,
                        paths,
                        buffers,
                    },
                    |url_index, decision| {
                        let keys = &mut decisions[url_index * class_count + offset];
                        *(if is_new { &mut keys.new } else { &mut keys.old }) = decision.to_key();
                    },
                );
            }
        }
    }

    #[inline]
    fn visit_url(&mut self, target: &ParsedUrl<'_>, rows: &mut Vec<u8>) {
        let decision_range = self.visited_count..self.visited_count + self.edited_classes.len();
        self.visited_count = decision_range.end;
        self.total += RowTotal::from_weight(self.next_weight);
        if self.decisions[decision_range.clone()]
            .iter()
            .any(has_verdict_change)
        {
            self.record_changed_row(target, decision_range, rows);
        }
        if !self.edited_preference_classes.is_empty() {
            self.preference_changes.compare_url(
                &self.site.comparison,
                &self.edited_preference_classes,
                target,
            );
        }
    }

    fn find_conflicting_end_anchor(&self, prefix: &[u8], path: &[u8]) -> Option<&Rule> {
        let Comparison { old, new, .. } = &self.site.comparison;
        new.find_conflicting_end_anchor(prefix, path)
            .or_else(|| old.find_conflicting_end_anchor(prefix, path))
    }
}

fn has_verdict_change(decisions: &OldAndNew<DecisionKey>) -> bool {
    decisions.old.get_verdict() != decisions.new.get_verdict()
}

fn has_rule_changes(comparison: &Comparison, class: usize) -> bool {
    let rule_keys = comparison
        .get_matchers(class)
        .map_both(|matcher| matcher.get_rules().iter().map(|rule| rule.get_key()));
    !rule_keys.old.eq(rule_keys.new)
}
