//! One edit step: sets the verdict of the URLs of one pattern, for some crawlers.

use std::sync::Arc;

use super::error::EditError;
use super::exceptions::{Exception, KeptRules};
use super::groups;
use super::plan::{Goal, Plan};
use super::rule_patch::RulePatchBuilder;
use super::scope::CrawlerScope;
use crate::crawlers::{Crawler, CrawlerEntry, PolicySet, defaults};
use crate::patch::Patch;
use crate::proof::Prover;
use crate::robots::group::RuleSetKey;
use crate::robots::{GroupSelection, Matcher, RobotsTxt, Rule, Verdict};

pub(super) struct Step {
    /// Index among the steps of the request.
    pub index: usize,
    pub scope: CrawlerScope,
    pub rule: Rule,
    /// The file before the first step, if this step keeps its exceptions.
    pub baseline: Option<Arc<RobotsTxt>>,
}

/// Crawlers with the same rules and the same goal.
struct CrawlerSet<'s> {
    selection: GroupSelection,
    crawlers: Vec<Crawler>,
    goal: Goal<'s>,
    is_satisfied: bool,
}

/// Equal for crawlers that have the same goal in a step.
#[derive(PartialEq, Eq)]
struct GoalKey {
    earlier_steps: Vec<usize>,
    later_steps: Vec<usize>,
    baseline_rules: Option<RuleSetKey>,
}

/// Crawlers of one policy that have the same `key`.
struct GoalMembers<'p> {
    key: GoalKey,
    representative: &'p Crawler,
    crawlers: Vec<Crawler>,
}

impl Step {
    /// Returns the edited file, or `None` if the step is already satisfied. `steps` are all steps of
    /// the request.
    pub fn apply_step(
        &self,
        robots: &Arc<RobotsTxt>,
        steps: &[Self],
    ) -> Result<Option<Arc<RobotsTxt>>, EditError> {
        let (mut blocked, mut isolated) = (Vec::new(), Vec::new());
        for set in self.partition_crawlers(robots, steps)? {
            match set.is_satisfied {
                true => {}
                false if self.is_full_disallow() && set.goal.kept_rules.is_none() => {
                    blocked.extend(set.crawlers);
                }
                false => isolated.extend(set.crawlers),
            }
        }
        if blocked.is_empty() && isolated.is_empty() {
            return Ok(None);
        }
        let patch = groups::isolate_crawlers(robots, &isolated, &self.scope);
        let robots = groups::apply_patch(robots, &patch)?;
        let patch = groups::disallow_crawlers(&robots, &blocked, &self.scope);
        let robots = groups::apply_patch(&robots, &patch)?;
        let patch = self.build_rule_patch(&robots, steps)?;
        Ok(Some(groups::apply_patch(&robots, &patch)?))
    }

    pub fn is_full_disallow(&self) -> bool {
        self.rule.verdict == Verdict::Disallowed && self.rule.pattern.matches_everything()
    }

    /// Returns the exceptions that this step keeps in the edited file `robots`.
    pub fn collect_exceptions(
        &self,
        robots: &Arc<RobotsTxt>,
        steps: &[Self],
    ) -> Result<Vec<Exception>, EditError> {
        let sets = self.partition_crawlers(robots, steps)?;
        let kept_rules = sets.into_iter().filter_map(|set| set.goal.kept_rules);
        Ok(kept_rules.flat_map(|kept| kept.exceptions).collect())
    }

    fn partition_crawlers(
        &self,
        robots: &Arc<RobotsTxt>,
        steps: &[Self],
    ) -> Result<Vec<CrawlerSet<'_>>, EditError> {
        let policy_set = PolicySet::new(robots, self.iter_checked_crawlers(robots))?;
        let mut prover = Prover::default();
        let mut sets = Vec::new();
        for policy in &policy_set.policies {
            let mut goals: Vec<GoalMembers<'_>> = Vec::new();
            for entry in policy_set.iter_entries(policy) {
                let primary_crawler = get_primary_crawler(entry, &self.scope);
                let key = self.build_goal_key(entry, &primary_crawler, steps);
                match goals.iter_mut().find(|members| members.key == key) {
                    Some(members) => members.crawlers.push(primary_crawler),
                    None => goals.push(GoalMembers {
                        key,
                        representative: &entry.crawler,
                        crawlers: vec![primary_crawler],
                    }),
                }
            }
            for members in goals {
                let goal = self.build_goal(&members, steps)?;
                sets.push(CrawlerSet {
                    selection: policy.selection.clone(),
                    crawlers: members.crawlers,
                    is_satisfied: goal.is_satisfied(&mut prover, policy.get_matcher())?,
                    goal,
                });
            }
        }
        Ok(sets)
    }

    fn iter_checked_crawlers(&self, robots: &RobotsTxt) -> impl Iterator<Item = Crawler> {
        let primary_crawlers = self
            .scope
            .crawlers
            .iter()
            .filter(|crawler| !self.scope.covers_by_fallback(crawler, robots));
        // A Google crawler that falls back to a primary crawler may obey a directory rule that the
        // primary crawler does not.
        let fallback_crawlers = defaults::collect_representative_crawlers(&[robots])
            .into_iter()
            .filter(|crawler| {
                let selection = crawler.select_groups(robots);
                selection.has_directory_rules
                    && selection.get_name().is_some_and(|name| {
                        self.scope.contains_name(name) && !name.eq_ignore_ascii_case(&crawler.name)
                    })
            });
        primary_crawlers.cloned().chain(fallback_crawlers)
    }

    fn build_goal_key(
        &self,
        entry: &CrawlerEntry,
        primary_crawler: &Crawler,
        steps: &[Self],
    ) -> GoalKey {
        let earlier_steps = steps[..self.index].iter().filter(|step| {
            (self.baseline.as_ref())
                .is_some_and(|baseline| step.scope.reaches_crawler(&entry.crawler, baseline))
        });
        let later_steps = steps[self.index + 1..].iter().filter(|step| {
            step.scope.contains_name(&primary_crawler.name) || step.scope.affects_entry(entry)
        });
        GoalKey {
            earlier_steps: earlier_steps.map(|step| step.index).collect(),
            later_steps: later_steps.map(|step| step.index).collect(),
            baseline_rules: (self.baseline.as_ref())
                .map(|baseline| entry.crawler.select_groups(baseline).get_rule_set_key()),
        }
    }

    fn build_goal(&self, members: &GoalMembers<'_>, steps: &[Self]) -> Result<Goal<'_>, EditError> {
        let later_patterns =
            (members.key.later_steps.iter()).map(|&index| steps[index].rule.pattern.clone());
        let overridden = Matcher::new(&Rule::from_patterns(later_patterns));
        let earlier_rules: Vec<&Rule> = (members.key.earlier_steps.iter())
            .map(|&index| &steps[index].rule)
            .collect();
        let kept_rules = match &self.baseline {
            Some(baseline) => KeptRules::from_selection(
                baseline,
                &members.representative.select_groups(baseline),
                &self.rule,
                &earlier_rules,
                &overridden,
            )?,
            None => None,
        };
        Ok(Goal {
            verdict: self.rule.verdict,
            pattern: &self.rule.pattern,
            overridden,
            kept_rules,
        })
    }

    /// Each plan changes only URLs of the pattern. If plans that share a group conflict, the next
    /// pass finds the step unsatisfied.
    fn build_rule_patch(
        &self,
        robots: &Arc<RobotsTxt>,
        steps: &[Self],
    ) -> Result<Patch, EditError> {
        let mut builder = RulePatchBuilder::new(robots, &self.scope);
        let mut prover = Prover::default();
        let mut sets = self.partition_crawlers(robots, steps)?;
        // A crawler with more groups may then already have the rule, from a group that it shares.
        sets.sort_by_key(|set| set.selection.get_groups().len());
        for set in sets {
            if !set.is_satisfied {
                let is_deletable = |rule: &Rule| builder.is_editable(rule);
                let plan = Plan::from_goal(
                    &mut prover,
                    &set.goal,
                    robots,
                    &set.selection,
                    &is_deletable,
                )?;
                builder.add_change(
                    &plan.deleted,
                    &plan.added,
                    &self.rule,
                    &set.selection,
                    &set.crawlers,
                );
            }
        }
        builder.into_patch()
    }
}

/// Returns the crawler in `scope` whose name selects the groups of `entry`.
fn get_primary_crawler(entry: &CrawlerEntry, scope: &CrawlerScope) -> Crawler {
    match entry.selection.get_name() {
        Some(name) if scope.contains_name(name) && !entry.has_own_group() => {
            Crawler::from_name(name)
        }
        _ => entry.crawler.clone(),
    }
}
