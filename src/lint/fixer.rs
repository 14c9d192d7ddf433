//! Applies verified fixes until none remains, because one repair can expose another
//! finding.

use std::sync::Arc;

use super::finding::Finding;
use super::fix::{Applicability, Fix};
use super::run::{AdviceScope, lint_file_with_advice};
use super::verification::FixVerification;
use super::{checks, verification};
use crate::lint::input::LintInput;
use crate::robots::RobotsTxt;

/// Each iteration repairs or deletes lines, so this limit is reached only if two fixes undo each
/// other.
const MAX_FIX_ITERATIONS: usize = 100;

pub struct FixResult {
    pub robots: Arc<RobotsTxt>,
    pub fix_count: usize,
}

/// Fixes `original`. `required_applicability` is [`Applicability::Safe`], or
/// [`Applicability::Unsafe`] to apply unsafe fixes too.
pub fn fix_file(
    original: &LintInput<'_>,
    ignored: &[String],
    required_applicability: Applicability,
) -> FixResult {
    let mut result = FixResult {
        robots: original
            .robots
            .parse_revision(original.robots.body.to_vec()),
        fix_count: 0,
    };
    for _ in 0..MAX_FIX_ITERATIONS {
        let robots = &result.robots;
        let input = LintInput {
            robots,
            ..*original
        };
        let findings = lint_file_with_advice(&input, ignored, AdviceScope::None).findings;
        let indices = select_next_fixes(&findings, required_applicability);
        let accepted = FixVerification::verify_batch(
            &input,
            &findings,
            &indices,
            required_applicability == Applicability::Unsafe,
        )
        .accepted;
        let fixes: Vec<&Fix> = accepted
            .iter()
            .filter_map(|&index| findings[index].fix.as_ref())
            .collect();
        if fixes.is_empty() {
            break;
        }
        let robots = robots.parse_revision(verification::apply_fixes(robots, &fixes));
        // Decoding UTF-16 can reveal a template, which is never modified.
        if checks::check_local_source(&LintInput {
            robots: &robots,
            ..*original
        })
        .is_some()
        {
            break;
        }
        result = FixResult {
            robots,
            fix_count: result.fix_count + fixes.len(),
        };
    }
    result
}

/// The order in which fixes are applied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FixPhase {
    /// Respells a directive that is already parsed as intended. This can expose a finding for the line's value, on
    /// which the repairs of other lines depend.
    Respelling,
    Repair,
    /// A rule that is redundant now may be needed once the malformed lines are repaired.
    Cleanup,
}

/// Returns the indices of the applicable findings in the earliest phase.
fn select_next_fixes(findings: &[Finding], max_applicability: Applicability) -> Vec<usize> {
    let get_phase = |finding: &Finding| {
        let fix = finding
            .fix
            .as_ref()
            .filter(|_| finding.applicability <= max_applicability)?;
        Some(match finding.applicability {
            Applicability::Safe if fix.scope.is_empty() && !fix.is_deletion => FixPhase::Respelling,
            Applicability::Safe => FixPhase::Cleanup,
            _ => FixPhase::Repair,
        })
    };
    let phase = findings.iter().filter_map(get_phase).min();
    (0..findings.len())
        .filter(|&index| phase.is_some() && get_phase(&findings[index]) == phase)
        .collect()
}
