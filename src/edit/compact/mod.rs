//! `edit --compact`: merges groups with equal rules, and deletes rules without effect.
//!
//! Each pass does one or the other, until a pass changes nothing, which makes the command
//! idempotent. The result is then compared with the original, independently of the passes.

mod equal_groups;
mod lines;
mod merge;

use std::ops::ControlFlow;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use thiserror::Error;

use crate::crawlers::{PolicySet, TooManyRules, defaults};
use crate::diff::{Comparison, Diff};
use crate::lint::{Finding, review_deletions};
use crate::patch::Patch;
use crate::proof::{OldAndNew, Prover, SearchDepth, Undecided};
use crate::robots::parse::MAX_FILE_BYTES;
use crate::robots::source::find_tag;
use crate::robots::{Matcher, RobotsTxt, Rule};

#[derive(Debug, Error)]
pub enum CompactError {
    #[error(
        "the file exceeds 500 KiB, so deleting lines would make crawlers read line {0} and later lines, which they ignore today"
    )]
    TooLarge(usize),
    #[error("the compacted file is not equivalent to the original")]
    NotEquivalent,
    #[error(transparent)]
    Undecided(#[from] Undecided),
    #[error(transparent)]
    TooManyRules(#[from] TooManyRules),
}

pub struct CompactResult {
    pub robots: Arc<RobotsTxt>,
    /// The number of groups that were merged into an earlier group.
    pub merged_group_count: usize,
    pub deleted_rule_count: usize,
    pub withheld: WithheldChanges,
}

/// The changes that lint findings prevented.
#[derive(Default)]
pub struct WithheldChanges {
    pub group_count: usize,
    pub rule_count: usize,
    /// Findings in the compacted file, sorted by line. Empty if both counts are zero.
    pub blockers: Vec<Finding>,
}

/// Returns a shorter file that is proved to have the verdicts, preferences and other directives of
/// `original` for every crawler.
pub fn compact_file(original: &Arc<RobotsTxt>) -> Result<CompactResult, CompactError> {
    if original.body.len() > MAX_FILE_BYTES {
        return Err(CompactError::TooLarge(original.lines.len() + 1));
    }
    let mut result = CompactResult {
        robots: Arc::clone(original),
        merged_group_count: 0,
        deleted_rule_count: 0,
        withheld: WithheldChanges::default(),
    };
    let mut prover = Prover::default();
    // Every patch removes a rule, so the loop terminates.
    while let Some(patch) = result.plan_pass(&mut prover)? {
        result.robots = original.parse_revision(patch.apply_to_content(&result.robots.body));
    }
    if !Arc::ptr_eq(original, &result.robots) {
        verify_equivalence(original, &result.robots)?;
    }
    Ok(result)
}

impl CompactResult {
    fn plan_pass(&mut self, prover: &mut Prover) -> Result<Option<Patch>, CompactError> {
        self.withheld = WithheldChanges::default();
        let crawlers = defaults::collect_representative_crawlers(&[&self.robots]);
        let policy_set = PolicySet::new(&self.robots, crawlers)?;
        // Merge first, so that the rules of equal groups are proved only once.
        match self.plan_merges(&policy_set)? {
            Some(patch) => Ok(Some(patch)),
            None => self.plan_deletions(&policy_set, prover),
        }
    }

    fn plan_merges(&mut self, policy_set: &PolicySet) -> Result<Option<Patch>, CompactError> {
        let robots = &policy_set.robots;
        let mut classes = equal_groups::find_equal_groups(robots);
        if classes.is_empty() {
            return Ok(None);
        }
        let mut blockers = review_deletions(policy_set, vec![false; robots.rules.len()])?.blockers;
        // A merge keeps every rule of every crawler, so only a group whose own lines are misread
        // must stay separate.
        blockers.retain(|finding| finding.id != "group-drops-rules");
        let get_group_line = |finding: &Finding| {
            let group = robots.groups.find_enclosing_group(finding.line.number)?;
            Some(group.agents[0].line)
        };
        let blocked_lines: FxHashSet<usize> = blockers.iter().filter_map(get_group_line).collect();
        let mut withheld_lines = FxHashSet::default();
        for class in &mut classes {
            let blocked = class.extract_if(.., |group| blocked_lines.contains(&group.agent_line));
            withheld_lines.extend(blocked.map(|group| group.agent_line));
        }
        classes.retain(|class| class.len() > 1);
        if classes.is_empty() {
            blockers.retain(|finding| {
                get_group_line(finding).is_some_and(|line| withheld_lines.contains(&line))
            });
            self.withheld.group_count = withheld_lines.len();
            self.withheld.blockers = blockers;
            return Ok(None);
        }
        self.merged_group_count += classes.iter().map(|class| class.len() - 1).sum::<usize>();
        Ok(Some(merge::merge_groups(robots, &classes)))
    }

    fn plan_deletions(
        &mut self,
        policy_set: &PolicySet,
        prover: &mut Prover,
    ) -> Result<Option<Patch>, CompactError> {
        let robots = &policy_set.robots;
        let mut is_redundant = prover.find_redundant_rules(policy_set)?;
        for rule in robots.rules.iter() {
            let text = robots.get_bytes(&robots.get_line(rule.line).span);
            is_redundant[rule.id] = is_redundant[rule.id] && find_tag(text).is_none();
        }
        if !is_redundant.contains(&true) {
            return Ok(None);
        }
        let review = review_deletions(policy_set, is_redundant)?;
        let mut deleted_lines = review.deletable_lines;
        restore_required_rules(policy_set, &mut deleted_lines, prover)?;
        if deleted_lines.is_empty() {
            return Ok(None);
        }
        if !review.blockers.is_empty() {
            self.withheld.rule_count = deleted_lines.len();
            self.withheld.blockers = review.blockers;
            return Ok(None);
        }
        self.deleted_rule_count += deleted_lines.len();
        Ok(Some(lines::delete_rules(robots, &deleted_lines)))
    }
}

/// Rules that are each redundant may cover one another. Removes lines from `deleted_lines` until
/// deleting all of them changes no verdict. The rule with the lowest precedence is never restored.
fn restore_required_rules(
    policy_set: &PolicySet,
    deleted_lines: &mut FxHashSet<usize>,
    prover: &mut Prover,
) -> Result<(), Undecided> {
    loop {
        let previous_count = deleted_lines.len();
        for policy in &policy_set.policies {
            let rules = policy.get_matcher().get_rules();
            let is_retained = |rule: &&Rule| !deleted_lines.contains(&rule.line);
            if rules.iter().all(|rule| is_retained(&rule)) {
                continue;
            }
            let matchers = OldAndNew {
                old: policy.get_matcher(),
                new: &Matcher::new(rules.iter().filter(is_retained)),
            };
            prover.visit_differences_to_depth(SearchDepth::Sampled, matchers, |difference| {
                if let Some(winner) = difference.get_winners().old {
                    deleted_lines.remove(&winner.line);
                }
                ControlFlow::Continue(())
            })?;
        }
        if deleted_lines.len() == previous_count {
            return Ok(());
        }
    }
}

fn verify_equivalence(old: &Arc<RobotsTxt>, new: &Arc<RobotsTxt>) -> Result<(), CompactError> {
    let mut diff = Diff::with_depth(SearchDepth::Sampled, Comparison::new(old, new, None)?);
    if let Some(undecided) = diff.undecided.take() {
        return Err(undecided.into());
    }
    (diff.is_equivalent() && diff.line_changes.is_empty())
        .then_some(())
        .ok_or(CompactError::NotEquivalent)
}
