//! `matrix`: generates rows that assert a file's current verdicts and preferences.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use super::allowed_regions::compute_allowed_regions;
use super::preference_regions::compute_preference_regions;
use super::region::PatternRegion;
use crate::crawlers::table::Purpose;
use crate::crawlers::{Crawler, CrawlerEntry, Policy, PolicySet, defaults, table};
use crate::proof::{DeletionEffect, Prover, Region, Undecided, Witness};
use crate::robots::url::split::split_url;
use crate::robots::{RobotsTxt, Verdict};

/// The crawler sets whose preferences are pinned, in addition to the names in the file.
const PREFERENCE_SETS: [Purpose; 3] = [Purpose::Search, Purpose::AiTraining, Purpose::AiSearch];

#[derive(Default)]
pub struct GeneratedRow {
    pub crawler: String,
    /// A row has either `url` or `pattern`.
    pub url: String,
    pub pattern: String,
    pub except: String,
    pub expected: Option<Verdict>,
    pub expected_preference: String,
    pub note: String,
}

/// With an `origin`, every row applies to that site alone.
pub fn generate_matrix(robots: &Arc<RobotsTxt>, origin: Option<&str>) -> Result<Vec<GeneratedRow>> {
    let mut policy_set = PolicySet::new(robots, defaults::collect_exhaustive_crawlers(&[robots]))?;
    let names = robots.groups.collect_names();
    let original_name = names
        .iter()
        .copied()
        .find(|name| table::find_by_name(name).is_some())
        .or(names.first().copied());
    let similar_entry_index = policy_set.add_crawler(create_similar_crawler(
        robots,
        original_name.unwrap_or("Googlebot"),
    ))?;
    let mut prover = Prover::default();
    let mut generator = Generator {
        origin,
        policy_set: &policy_set,
        default_policy: policy_set.get_policy(&policy_set.entries[similar_entry_index]),
        deletions: prover.find_deletion_effects(&policy_set)?,
        prover,
        is_rule_covered: vec![false; robots.rules.len()],
        rows: Vec::new(),
        seen: HashSet::new(),
    };
    let mut policy_indices: Vec<usize> = (0..policy_set.policies.len()).collect();
    policy_indices
        .sort_by_key(|&policy_index| policy_set.policies[policy_index].selection.get_groups());
    for policy_index in policy_indices {
        generator.add_rule_rows(policy_index)?;
        generator.add_crawler_rows(&policy_set.policies[policy_index])?;
        generator.add_allowed_region_rows(&policy_set.policies[policy_index])?;
        generator.add_preference_rows(&policy_set.policies[policy_index])?;
    }
    generator.add_similar_name_row(&policy_set.entries[similar_entry_index], original_name)?;
    Ok(generator.rows)
}

struct Generator<'a> {
    origin: Option<&'a str>,
    policy_set: &'a PolicySet,
    /// The policy of a crawler that the file does not name.
    default_policy: &'a Policy,
    prover: Prover,
    deletions: Vec<Option<DeletionEffect>>,
    /// Indexed by rule id.
    is_rule_covered: Vec<bool>,
    rows: Vec<GeneratedRow>,
    /// The crawler and URL of each row.
    seen: HashSet<(String, String)>,
}

impl Generator<'_> {
    /// All `entries` must share one policy.
    fn add_row(&mut self, entries: &[&CrawlerEntry], witness: &Witness, note: String) {
        let crawler = format_crawler_cell(entries);
        if self.seen.insert((crawler.clone(), witness.url.clone())) {
            let expected = self
                .policy_set
                .get_policy(entries[0])
                .decide_path(&witness.path)
                .get_verdict();
            let url = match self.origin.zip(split_url(witness.url.as_bytes())) {
                Some((origin, parts)) => format!("{origin}{}", &witness.url[parts.origin.len()..]),
                None => witness.url.clone(),
            };
            self.rows.push(GeneratedRow {
                crawler,
                url,
                expected: Some(expected),
                note,
                ..GeneratedRow::default()
            });
        }
    }

    /// Returns a row without an expectation.
    fn build_pattern_row(
        &self,
        crawler: &str,
        region: &PatternRegion,
        note: String,
    ) -> GeneratedRow {
        GeneratedRow {
            crawler: crawler.to_owned(),
            pattern: self.origin.unwrap_or_default().to_owned() + &region.format_pattern_cell(),
            except: region.format_except_cell(),
            note,
            ..GeneratedRow::default()
        }
    }

    /// Adds one row per rule: a row that fails if the rule is deleted, or else one that the rule
    /// wins.
    fn add_rule_rows(&mut self, policy_index: usize) -> Result<(), Undecided> {
        let policy_set = self.policy_set;
        let policy = &policy_set.policies[policy_index];
        let named = policy_set
            .iter_entries(policy)
            .filter(|entry| is_named(entry));
        let entry = named
            .min_by_key(|entry| !entry.crawler.is_wildcard())
            .unwrap_or(policy_set.get_first_entry(policy));
        for rule in policy_set
            .robots
            .iter_group_rules(policy.selection.get_groups())
        {
            let witness = match &self.deletions[rule.id] {
                Some(deletion) => {
                    (deletion.policy_index == policy_index).then(|| deletion.witness.clone())
                }
                None if self.is_rule_covered[rule.id] || !rule.pattern.is_matchable() => None,
                None => self.prover.find_url_won_by(policy.get_matcher(), rule)?,
            };
            let Some(witness) = witness else { continue };
            let note = match policy.decide_path(&witness.path).rule {
                Some(winner) if winner.id == rule.id => format!("line {}: {rule}", rule.line),
                _ => format!("line {} separates this group from the next", rule.line),
            };
            self.is_rule_covered[rule.id] = true;
            self.add_row(&[entry], &witness, note);
        }
        Ok(())
    }

    /// Adds rows for each search crawler and each name in the file, which fail if that crawler
    /// loses its group.
    fn add_crawler_rows(&mut self, policy: &Policy) -> Result<(), Undecided> {
        let matcher = policy.get_matcher();
        let samples = [
            (
                "an allowed path",
                self.prover.find_example(matcher, None, Verdict::Allowed)?,
            ),
            (
                "a disallowed path",
                self.prover
                    .find_example(matcher, None, Verdict::Disallowed)?,
            ),
            // The allowed path is usually `/`, which an edit may keep allowed while it disallows
            // everything else.
            (
                "an ordinary page",
                Witness::from_path(b"/any/page".to_vec()),
            ),
            (
                "differs from *",
                self.prover
                    .find_first_difference(self.default_policy.get_matcher(), matcher)?
                    .map(|difference| difference.witness),
            ),
        ];

        let group = policy
            .selection
            .get_name()
            .map_or("has no group".to_owned(), |name| {
                format!("follows the {name} group")
            });
        for (description, witness) in &samples {
            let Some(witness) = witness else { continue };
            // `add_allowed_region_rows` covers the URLs that are allowed for a search crawler.
            let is_disallowed =
                policy.decide_path(&witness.path).get_verdict() == Verdict::Disallowed;
            let mut entries: Vec<&CrawlerEntry> = self.policy_set.iter_entries(policy).collect();
            entries.retain(|entry| {
                if entry.crawler.is_search() {
                    is_disallowed
                } else {
                    is_named(entry)
                }
            });
            if !entries.is_empty() {
                self.add_row(&entries, witness, format!("{description} ({group})"));
            }
        }
        Ok(())
    }

    /// Adds rows of which at least one fails if any allowed URL becomes disallowed for a search
    /// crawler. With an origin they also cover the named crawlers, so that swapping the files of two
    /// sites fails whichever crawler they differ for.
    fn add_allowed_region_rows(&mut self, policy: &Policy) -> Result<(), Undecided> {
        let entries: Vec<&CrawlerEntry> = self
            .policy_set
            .iter_entries(policy)
            .filter(|entry| entry.crawler.is_search() || (self.origin.is_some() && is_named(entry)))
            .collect();
        if entries.is_empty() {
            return Ok(());
        }
        let crawler = format_crawler_cell(&entries);
        if self
            .prover
            .find_example(policy.get_matcher(), None, Verdict::Allowed)?
            .is_none()
        {
            let note = "every URL is disallowed".to_owned();
            self.rows.push(GeneratedRow {
                expected: Some(Verdict::Disallowed),
                ..self.build_pattern_row(
                    &crawler,
                    &PatternRegion::from_exceptions(Vec::new()),
                    note,
                )
            });
            return Ok(());
        }
        for allowed in compute_allowed_regions(&mut self.prover, policy.get_matcher())? {
            let note = match allowed.allow {
                Some(rule) => format!("every URL that line {} allows", rule.line),
                None => "every URL that no Disallow matches".to_owned(),
            };
            self.rows.push(GeneratedRow {
                expected: Some(Verdict::Allowed),
                ..self.build_pattern_row(&crawler, &allowed.region, note)
            });
        }
        Ok(())
    }

    /// Adds rows of which at least one fails if a stated preference of an allowed URL changes.
    fn add_preference_rows(&mut self, policy: &Policy) -> Result<(), Undecided> {
        let entries: Vec<&CrawlerEntry> = self
            .policy_set
            .iter_entries(policy)
            .filter(|entry| {
                is_named(entry) || PREFERENCE_SETS.iter().any(|&set| has_purpose(entry, set))
            })
            .collect();
        if entries.is_empty() {
            return Ok(());
        }
        let crawler = format_crawler_cell(&entries);
        for stated in compute_preference_regions(&mut self.prover, policy)? {
            let note = "the preferences of every allowed URL".to_owned();
            self.rows.push(GeneratedRow {
                expected_preference: stated.expected.to_string(),
                ..self.build_pattern_row(&crawler, &stated.region, note)
            });
        }
        Ok(())
    }

    fn add_similar_name_row(
        &mut self,
        similar_entry: &CrawlerEntry,
        original_name: Option<&str>,
    ) -> Result<(), Undecided> {
        let default_matcher = self.default_policy.get_matcher();
        let named = self.policy_set.entries.iter().find(|entry| {
            original_name.is_some_and(|name| name.eq_ignore_ascii_case(&entry.crawler.name))
        });
        let original_matcher = named.map_or(default_matcher, |entry| {
            self.policy_set.get_policy(entry).get_matcher()
        });
        let witness = match self
            .prover
            .find_first_difference(default_matcher, original_matcher)?
        {
            Some(difference) => Some(difference.witness),
            None => {
                self.prover
                    .find_example_by_winner(default_matcher, Region::default(), |_| true)?
            }
        };
        if let Some(witness) = witness {
            self.add_row(
                &[similar_entry],
                &witness,
                "a similar name matches no named group".to_owned(),
            );
        }
        Ok(())
    }
}

/// Whether `entry` is `*` or has a group under its own name.
fn is_named(entry: &CrawlerEntry) -> bool {
    entry.crawler.is_wildcard() || entry.has_own_group()
}

fn has_purpose(entry: &CrawlerEntry, purpose: Purpose) -> bool {
    entry.crawler.get_purpose() == Some(purpose)
}

/// Joins the crawler names, using a set such as `@search` if `entries` contains all its members.
fn format_crawler_cell(entries: &[&CrawlerEntry]) -> String {
    let mut remaining = entries.to_vec();
    let mut set_names = Vec::new();
    for set in PREFERENCE_SETS {
        let members = table::iter_active_crawlers().filter(|info| info.purpose == set);
        let entry_count = entries
            .iter()
            .filter(|entry| has_purpose(entry, set))
            .count();
        if entry_count > 0 && entry_count == members.count() {
            remaining.retain(|entry| !has_purpose(entry, set));
            set_names.push(format!("@{}", set.as_str()));
        }
    }
    let names = remaining.iter().map(|entry| &*entry.crawler.name);
    Vec::from_iter(names.chain(set_names.iter().map(String::as_str))).join(", ")
}

/// Returns a crawler whose name contains `name` and is in neither the file nor the crawler table.
fn create_similar_crawler(robots: &RobotsTxt, name: &str) -> Crawler {
    let mut name = format!("Not{name}");
    while robots.groups.select_by_name(&name).is_some()
        || table::find_by_name(&name)
            .or(table::find_typo_correction(&name))
            .is_some()
    {
        name.insert_str(0, "Not");
    }
    Crawler::from_name(&name)
}
