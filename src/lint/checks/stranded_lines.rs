//! Lines appended to the file for all crawlers, which apply only to the last named group.

use super::declaration::Lint;
use crate::escape::format_excerpt;
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::fix::{Fix, FixScope};
use crate::patch::Patch;
use crate::proof::{Undecided, Witness};
use crate::robots::group::WILDCARD;
use crate::robots::parse::LineKind;
use crate::robots::{RobotsTxt, Rule, Verdict};

pub static LINT: Lint = Lint::new(
    "stranded-lines",
    "Lines for all crawlers are in the last named group",
)
.with_rules_check(check_rules);

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let robots = analysis.robots;
    let Some(group) = robots
        .groups
        .last()
        .filter(|group| group.agents.iter().all(|agent| agent.name != WILDCARD))
    else {
        return Ok(Vec::new());
    };
    let rules = &robots.rules[group.rules.clone()];
    let Some(first_rule) = rules.first() else {
        return Ok(Vec::new());
    };
    // The group's own paragraph ends at the first empty line or Sitemap line after its first rule.
    let mut rest = robots.lines[first_rule.line..].iter();
    let Some(separator_line) = rest.find(|line| {
        line.kind == LineKind::Sitemap || robots.get_bytes(&line.span).trim_ascii().is_empty()
    }) else {
        return Ok(Vec::new());
    };
    let (own_rules, trailing_rules) =
        rules.split_at(rules.partition_point(|rule| rule.line < separator_line.number));
    let is_fully_disallowed = own_rules
        .iter()
        .all(|rule| rule.verdict == Verdict::Disallowed && rule.pattern.matches_everything());

    let misplaced = match find_misplaced_rule(analysis, own_rules, trailing_rules)? {
        Some(misplaced) => Some(misplaced),
        None => find_misplaced_directive(analysis, separator_line.number, is_fully_disallowed)
            .filter(|misplaced| {
                trailing_rules.is_empty()
                    && follows_empty_line(robots, separator_line.number, misplaced.line)
            }),
    };
    let Some(MisplacedLine { line, witness }) = misplaced else {
        return Ok(Vec::new());
    };
    let name = format_excerpt(robots.get_value(group.agents[0].line));
    let message = format!(
        "only a User-agent line ends a group, so the remaining lines apply only to {name} (line {})",
        group.agents[0].line
    );
    // Preserve the current verdicts of the named crawlers.
    let mut agents = vec![b"User-agent: *".to_vec()];
    agents.extend(
        group
            .agents
            .iter()
            .filter(|_| !is_fully_disallowed)
            .map(|agent| {
                robots
                    .get_bytes(&robots.get_line(agent.line).get_content_span())
                    .to_vec()
            }),
    );
    let first_trailing_line = trailing_rules.first().map_or(line, |rule| rule.line);
    let fix = Fix::new_display_only(
        Patch::insert_before(robots, robots.get_line(first_trailing_line), &agents),
        FixScope::from_rules(trailing_rules),
    );
    let finding = LINT
        .build_warning(robots.get_line(first_trailing_line), message)
        .with_fix(
            "if these lines are for every crawler, repeat them in the `*` group",
            fix,
        );
    let has_preference = robots
        .preferences
        .last()
        .is_some_and(|preference| preference.scope.line >= line);
    let finding = if witness.is_some() || has_preference {
        finding
    } else {
        finding.mark_harmless("no rule or preference is affected")
    };
    analysis
        .reported_lines
        .extend(trailing_rules.iter().map(|rule| rule.line));
    Ok(vec![finding.with_evidence(
        witness,
        &analysis.get_entry(WILDCARD).crawler,
        Verdict::Allowed,
    )])
}

fn follows_empty_line(robots: &RobotsTxt, separator_line: usize, line: usize) -> bool {
    (separator_line..line).any(|number| {
        robots
            .get_bytes(&robots.get_line(number).span)
            .trim_ascii()
            .is_empty()
    })
}

struct MisplacedLine {
    line: usize,
    witness: Option<Witness>,
}

/// If `own_rules` allow or disallow the whole site, the group is complete and `trailing_rules` were
/// intended for all crawlers.
fn find_misplaced_rule(
    analysis: &mut Analysis<'_>,
    own_rules: &[Rule],
    trailing_rules: &[Rule],
) -> Result<Option<MisplacedLine>, Undecided> {
    let is_site_wide = own_rules
        .iter()
        .all(|rule| rule.get_value().is_empty() || rule.pattern.matches_everything());
    let wildcard_policy = analysis.get_policy(WILDCARD);
    for rule in trailing_rules.iter().filter(|rule| {
        is_site_wide && rule.verdict == Verdict::Disallowed && !rule.pattern.matches_everything()
    }) {
        if let Some(witness) = analysis.prover.find_example(
            wildcard_policy.get_matcher(),
            Some(&rule.pattern),
            Verdict::Allowed,
        )? {
            return Ok(Some(MisplacedLine {
                line: rule.line,
                witness: Some(witness),
            }));
        }
    }
    Ok(None)
}

/// Finds a trailing preference or delay line that is meaningless for this group, or that `*` lacks.
fn find_misplaced_directive(
    analysis: &Analysis<'_>,
    separator_line: usize,
    is_fully_disallowed: bool,
) -> Option<MisplacedLine> {
    let robots = analysis.robots;
    let wildcard_policy = analysis.get_policy(WILDCARD);
    let preference = robots
        .preferences
        .iter()
        .find(|line| line.scope.line > separator_line)
        .filter(|_| is_fully_disallowed || wildcard_policy.preferences.count_line_scopes() == 0);
    let has_wildcard_delay = robots
        .iter_selected_extensions(&wildcard_policy.selection)
        .next()
        .is_some();
    let delay = robots
        .extensions
        .iter()
        .find(|line| line.line > separator_line && line.group.is_some())
        .filter(|_| !has_wildcard_delay);
    let line = preference
        .map(|line| line.scope.line)
        .into_iter()
        .chain(delay.map(|line| line.line))
        .min()?;
    Some(MisplacedLine {
        line,
        witness: None,
    })
}
