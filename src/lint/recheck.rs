//! Runs a lint again on the patched file, to verify that each fix removes its finding.

use std::collections::BTreeMap;
use std::ops::Range;

use super::analysis::Analysis;
use super::checks::{self, LINTS, Lint};
use super::finding::Finding;
use super::fix::Fix;
use super::input::LintInput;
use super::severity::assign_severities;
use super::verification::{RejectionReason, apply_fixes};
use crate::crawlers::{PolicySet, defaults};
use crate::patch::Replacement;
use crate::severity::Severity;

/// Applies the fixes of `findings`, which belong to one lint, and returns for each whether the lint still reports its
/// line or a line that the fix wrote. A remaining finding of lower severity reports something else.
pub(super) fn find_unresolved(
    file: &LintInput<'_>,
    findings: &[&Finding],
) -> Result<Vec<bool>, RejectionReason> {
    let fixes: Vec<&Fix> = findings
        .iter()
        .filter_map(|finding| finding.fix.as_ref())
        .collect();
    let Some(lint) = LINTS
        .iter()
        .find(|lint| findings.first().is_some_and(|first| first.id == lint.id))
    else {
        return Ok(Vec::new());
    };
    let robots = file.robots.parse_revision(apply_fixes(file.robots, &fixes));
    let patched = LintInput {
        robots: &robots,
        ..*file
    };
    let mut severities_by_offset: BTreeMap<usize, Severity> = BTreeMap::new();
    for finding in run_lint(lint, &patched).ok_or(RejectionReason::Undecided)? {
        let severity = severities_by_offset
            .entry(finding.line.span.start)
            .or_insert(finding.severity);
        *severity = finding.severity.max(*severity);
    }
    let offsets = OffsetMap::new(&fixes);
    let is_unresolved = |finding: &&Finding| {
        let line_start = offsets.map_offset(finding.line.span.start);
        let replacements = finding.fix.iter().flat_map(|fix| &fix.patch.replacements);
        replacements
            .map(|replacement| offsets.map_replacement(replacement))
            .chain(std::iter::once(line_start..line_start + 1))
            .flat_map(|range| severities_by_offset.range(range))
            .any(|(_, &severity)| severity > Severity::Note || severity == finding.severity)
    };
    Ok(findings.iter().map(is_unresolved).collect())
}

/// Returns `None` if a limit is exceeded.
fn run_lint(lint: &'static Lint, file: &LintInput<'_>) -> Option<Vec<Finding>> {
    let robots = file.robots;
    let mut findings = Vec::new();
    if let Some(check) = lint.line_check {
        findings.extend(checks::apply_line_checks(
            file,
            std::iter::once(check),
            |_| true,
        ));
    }
    if let Some(check) = lint.rules_check {
        let crawlers = defaults::collect_representative_crawlers(&[robots]);
        let policy_set = PolicySet::new(robots, crawlers).ok()?;
        findings.extend(check(&mut Analysis::new(file, &policy_set)).ok()?);
    }
    assign_severities(robots, &mut findings);
    Some(findings)
}

/// Maps byte offsets of the original body to the patched body.
struct OffsetMap {
    /// The end offset of each replacement in the patched body, by its end offset in the original.
    patched_ends: BTreeMap<usize, usize>,
}

impl OffsetMap {
    fn new(fixes: &[&Fix]) -> Self {
        let mut replacements: Vec<&Replacement> = fixes
            .iter()
            .flat_map(|fix| &fix.patch.replacements)
            .collect();
        replacements.sort_by_key(|replacement| (replacement.span.start, replacement.span.end));
        let mut patched_ends = BTreeMap::new();
        let (mut original_end, mut patched_end) = (0, 0);
        for Replacement { span, text } in replacements {
            if span.start >= original_end {
                patched_end += span.start - original_end + text.len();
                original_end = span.end;
                patched_ends.insert(original_end, patched_end);
            }
        }
        Self { patched_ends }
    }

    fn map_offset(&self, offset: usize) -> usize {
        let previous = self.patched_ends.range(..=offset).next_back();
        previous.map_or(offset, |(original_end, patched_end)| {
            patched_end + offset - original_end
        })
    }

    fn map_replacement(&self, replacement: &Replacement) -> Range<usize> {
        let end = self.map_offset(replacement.span.end);
        end.saturating_sub(replacement.text.len())..end
    }
}
