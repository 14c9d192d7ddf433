//! The lints, one module each. To add a lint, create its module and list it in [`LINTS`].

mod agent_name;
mod allow_loses;
mod allow_too_wide;
mod blocks_assets;
mod blocks_everything;
mod blocks_home_page;
mod blocks_nobody;
pub(super) mod conflict;
mod declaration;
mod encoding;
mod group_drops_preferences;
mod group_drops_rules;
mod index_allow;
mod invalid_line;
mod invisible_character;
mod joined_groups;
mod license_url;
mod no_effect;
mod not_robots_txt;
mod opt_in_overridden;
mod parameter_rule;
mod path_start;
mod path_syntax;
mod preference;
mod rule_outside_group;
mod sitemap_blocked;
mod sitemap_url;
mod stranded_lines;
mod token_name;
mod token_overridden;
pub mod too_large;
mod unrendered;
mod unsupported;
pub mod wrong_status;

use super::finding::Finding;
use crate::lint::input::LintInput;
use crate::robots::parse::{Line, LineKind};
pub use agent_name::is_plain_agent_value;
pub use declaration::Lint;
use declaration::{FileContext, LineCheck, LineView};
pub use invalid_line::find_embedded_directive;
pub use joined_groups::is_commented_rule;
pub use not_robots_txt::{check_content, check_local_source};
pub use rule_outside_group::resembles_agent_line;
pub use sitemap_url::find_sitemap_error;

/// Ordered by priority: each line gets only the finding of the first matching lint, as the most
/// likely cause.
pub static LINTS: &[&Lint] = &[
    &wrong_status::LINT,
    &invisible_character::LINT,
    &encoding::LINT,
    &not_robots_txt::LINT,
    &sitemap_url::LINT,
    &unrendered::LINT,
    &preference::LINT,
    &license_url::LINT,
    &invalid_line::LINT,
    &agent_name::LINT,
    &path_start::LINT,
    &path_syntax::LINT,
    &unsupported::LINT,
    &too_large::LINT,
    &rule_outside_group::LINT,
    &blocks_everything::LINT,
    &joined_groups::LINT,
    &blocks_nobody::LINT,
    &stranded_lines::LINT,
    &conflict::LINT,
    &token_name::LINT,
    &token_overridden::LINT,
    &opt_in_overridden::LINT,
    &group_drops_rules::LINT,
    &group_drops_preferences::LINT,
    &blocks_assets::LINT,
    &sitemap_blocked::LINT,
    &allow_loses::LINT,
    &allow_too_wide::LINT,
    &index_allow::LINT,
    &no_effect::LINT,
    &parameter_rule::LINT,
    &blocks_home_page::LINT,
];

/// Returns the prefix of [`LINTS`] after which no rules check reports an error.
pub(super) fn get_error_lints() -> &'static [&'static Lint] {
    let later_lints = LINTS.iter().rev();
    let later_count = later_lints
        .take_while(|lint| lint.id != conflict::LINT.id)
        .count();
    &LINTS[..LINTS.len() - later_count]
}

/// Returns the first file-level finding. A file with one gets no other findings.
pub fn run_file_checks(file: &LintInput<'_>) -> Option<Finding> {
    LINTS
        .iter()
        .filter_map(|lint| lint.file_check)
        .find_map(|check| check(file))
}

pub fn run_line_checks(file: &LintInput<'_>) -> impl Iterator<Item = Finding> {
    run_line_checks_where(file, |_| true)
}

/// Like [`run_line_checks`], for the lines that satisfy `is_selected`.
pub fn run_line_checks_where(
    file: &LintInput<'_>,
    is_selected: impl Fn(&Line) -> bool,
) -> impl Iterator<Item = Finding> {
    let checks = LINTS.iter().filter_map(|lint| lint.line_check);
    apply_line_checks(file, checks, is_selected)
}

/// Returns the finding of the first matching element of `checks` for each line that satisfies
/// `is_selected`.
pub(super) fn apply_line_checks(
    file: &LintInput<'_>,
    checks: impl Iterator<Item = LineCheck> + Clone,
    is_selected: impl Fn(&Line) -> bool,
) -> impl Iterator<Item = Finding> {
    let context = FileContext::new(file);
    let mut rule_count = 0;
    file.robots
        .lines
        .iter()
        .filter(|line| line.kind != LineKind::Blank)
        .filter_map(move |line| {
            rule_count += usize::from(line.is_rule());
            if !is_selected(line) {
                return None;
            }
            let rule = line
                .is_rule()
                .then(|| file.robots.rules.get_single_rule(rule_count - 1));
            let view = LineView::new(&context, line, rule.as_ref());
            let mut finding = checks.clone().find_map(|check| check(&view))?;
            finding.blocks_deletions = finding.blocks_deletions || is_misread(&view);
            Some(unrendered::preserve_value_tags(&view, finding))
        })
}

/// Whether a lint that blocks deletions has a finding for the line, even if an earlier lint's finding replaces it.
fn is_misread(view: &LineView<'_>) -> bool {
    LINTS
        .iter()
        .filter(|lint| lint.blocks_deletions())
        .filter_map(|lint| lint.line_check)
        .any(|check| check(view).is_some())
}
