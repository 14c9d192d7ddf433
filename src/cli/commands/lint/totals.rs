//! Finding counts across all files of a run.

use crate::cli::diagnostic::{Diagnostic, RunStatus};
use crate::cli::linted_file::LintedFile;
use crate::lint::fix::Applicability;
use crate::severity::Severity;

#[derive(Default)]
pub struct LintSummary {
    pub file_count: usize,
    pub errors: Vec<Diagnostic>,
    pub safe_fix_count: usize,
    pub unsafe_fix_count: usize,
    counts_by_severity: [usize; 3],
}

impl LintSummary {
    pub fn add_result(&mut self, result: &LintedFile) {
        self.file_count += 1;
        self.errors.extend(result.error.clone());
        for finding in &result.findings {
            self.counts_by_severity[finding.severity as usize] += 1;
            self.safe_fix_count += usize::from(finding.applicability == Applicability::Safe);
            self.unsafe_fix_count += usize::from(finding.applicability == Applicability::Unsafe);
        }
    }

    pub fn count_findings(&self, severity: Severity) -> usize {
        self.counts_by_severity[severity as usize]
    }

    pub fn has_findings_at_least(&self, min_severity: Severity) -> bool {
        self.counts_by_severity[min_severity as usize..]
            .iter()
            .any(|&count| count > 0)
    }

    pub fn get_run_status(&self, fail_severity: Severity) -> RunStatus {
        RunStatus::new(
            self.has_findings_at_least(fail_severity),
            self.errors.clone(),
        )
    }
}
