//! The results of `check --summary`: the disallowed URLs by rule, and the rules that match no URL.

use std::cmp::Reverse;

use super::figures::{CrawlerTotal, ListFigures};
use super::{SectionKind, describe_rule};
use crate::cli::commands::check::checker::merge_rule_counts;
use crate::cli::commands::check::evaluation::{Check, RuleCount};
use crate::cli::commands::report::document::{BarChart, Block, Table, Text};
use crate::cli::commands::report::follow_up::FollowUpCommands;
use crate::cli::commands::report::list_scan::{ExampleUrls, SiteScan};
use crate::cli::commands::report::site::SiteResults;
use crate::cli::output::messages::{format_crawler_name, format_crawler_names, format_weight};
use crate::crawlers::Policy;
use crate::prose::{format_count, format_thousands};
use crate::robots::Verdict;

const MAX_CHART_BARS: usize = 8;
/// The number of policies that get a chart and tables. The others get only their totals.
const MAX_DETAILED_POLICIES: usize = 4;

/// The disallowed URLs of the crawlers that share one policy.
struct PolicyResult<'a> {
    policy: &'a Policy,
    /// The highest weight first.
    rule_counts: Vec<&'a RuleCount<'a>>,
    total: CrawlerTotal,
    examples: &'a ExampleUrls,
}

pub fn add_disallowed_urls(
    check: &Check,
    scan: &SiteScan,
    weight_column: Option<&str>,
    commands: &FollowUpCommands,
    site: &mut SiteResults,
) {
    let policy_set = &check.policy_set;
    let url_count: usize = scan.checkers.iter().map(|checker| checker.url_count).sum();
    let rule_counts = merge_rule_counts(check, &scan.checkers);
    let policies = policy_set.policies.iter().zip(&scan.examples);
    let mut results: Vec<PolicyResult<'_>> = policies
        .map(|(policy, examples)| PolicyResult::new(check, policy, &rule_counts, examples))
        .collect();
    let crawler_totals = policy_set.entries.iter().map(|entry| CrawlerTotal {
        crawler: format_crawler_name(entry),
        ..results[entry.policy_index].total.clone()
    });
    site.figures.list = Some(ListFigures {
        url_count,
        crawler_totals: crawler_totals.collect(),
    });

    results.sort_by_key(|result| Reverse(result.total.get_cost()));
    let (detailed, others) = results.split_at(results.len().min(MAX_DETAILED_POLICIES));
    let mut blocks = Vec::new();
    for result in detailed {
        let sentence = result.total.format_sentence(url_count, weight_column);
        blocks.push(Block::Paragraph(sentence.into()));
        if !result.rule_counts.is_empty() {
            blocks.push(Block::BarChart(result.build_chart(weight_column)));
            blocks.extend(
                result
                    .build_rule_table(weight_column, commands)
                    .into_block(),
            );
            blocks.extend(result.build_url_table(weight_column, commands).into_block());
        }
    }
    let mut table = create_count_table("Other crawlers", &["Crawlers"], weight_column, commands);
    for PolicyResult { total, .. } in others {
        table.add_row([
            total.crawler.as_str().into(),
            total.disallowed_count.into(),
            total.disallowed_weight.format_with_separators().into(),
        ]);
    }
    blocks.extend(table.into_block());
    site.add_blocks(SectionKind::DisallowedUrls, blocks);
}

fn create_count_table(
    caption: &str,
    labels: &[&str],
    weight_column: Option<&str>,
    commands: &FollowUpCommands,
) -> Table {
    Table::new(caption, &commands.rule_counts)
        .with_text_columns(labels)
        .with_numeric_columns(["Disallowed URLs"])
        .with_numeric_columns(weight_column)
}

impl CrawlerTotal {
    pub(super) fn get_cost(&self) -> impl Ord + use<> {
        (self.disallowed_weight, self.disallowed_count)
    }

    /// `Googlebot may not fetch 1 of 2 listed URLs, with 4,321 Clicks.`
    pub(super) fn format_sentence(&self, url_count: usize, weight_column: Option<&str>) -> String {
        let urls = format_count(url_count, "listed URL");
        if self.disallowed_count == 0 {
            return format!("None of {urls} is disallowed for {}.", self.crawler);
        }
        let weight = weight_column.map_or_default(|column| {
            format!(", with {}", format_weight(self.disallowed_weight, column))
        });
        let count = format_thousands(self.disallowed_count);
        format!("{} may not fetch {count} of {urls}{weight}.", self.crawler)
    }
}

impl<'a> PolicyResult<'a> {
    fn new(
        check: &'a Check,
        policy: &'a Policy,
        all_counts: &'a [RuleCount<'a>],
        examples: &'a ExampleUrls,
    ) -> Self {
        let first_entry = check.policy_set.get_first_entry(policy);
        let mut rule_counts: Vec<&RuleCount<'_>> = all_counts
            .iter()
            .filter(|count| std::ptr::eq(count.entry, first_entry))
            .filter(|count| count.decision.get_verdict() == Verdict::Disallowed)
            .collect();
        rule_counts.sort_by_key(|count| Reverse(count.weight));
        let entries = policy.entry_indices.iter();
        let mut total = CrawlerTotal {
            crawler: format_crawler_names(
                entries.map(|&index| &check.policy_set.entries[index]),
                4,
            ),
            ..CrawlerTotal::default()
        };
        for count in &rule_counts {
            total.disallowed_count += count.url_count;
            total.disallowed_weight += count.weight;
        }
        Self {
            policy,
            rule_counts,
            total,
            examples,
        }
    }

    fn build_chart(&self, weight_column: Option<&str>) -> BarChart {
        let scope = match self.rule_counts.len() {
            ..=MAX_CHART_BARS => String::new(),
            rule_count => format!(
                ": the first {MAX_CHART_BARS} of {}",
                format_thousands(rule_count)
            ),
        };
        let unit = weight_column.unwrap_or("URLs");
        let mut chart = BarChart::new(format!("Disallowed {unit} by rule{scope}"));
        for count in self.rule_counts.iter().take(MAX_CHART_BARS) {
            let label = Text::from_code(count.decision.rule.map_or_default(|rule| rule.to_bytes()));
            if weight_column.is_some() {
                chart.add_bar(
                    label,
                    count.weight.format_with_separators(),
                    count.weight.get_millionths() as f64,
                );
            } else {
                chart.add_bar(
                    label,
                    format_thousands(count.url_count),
                    count.url_count as f64,
                );
            }
        }
        chart
    }

    fn build_rule_table(&self, weight_column: Option<&str>, commands: &FollowUpCommands) -> Table {
        let caption = format!("Rules that disallow URLs for {}", self.total.crawler);
        let mut table = create_count_table(&caption, &["Rule"], weight_column, commands);
        for count in &self.rule_counts {
            table.add_row([
                describe_rule(count.decision.rule),
                count.url_count.into(),
                count.weight.format_with_separators().into(),
            ]);
        }
        table
    }

    fn build_url_table(&self, weight_column: Option<&str>, commands: &FollowUpCommands) -> Table {
        let order = weight_column.map_or_default(|column| format!(", by {column}"));
        let caption = format!("URLs disallowed for {}{order}", self.total.crawler);
        let mut table = Table::new(caption, &commands.disallowed_urls)
            .with_text_columns(["URL", "Rule"])
            .with_numeric_columns(weight_column);
        for example in &self.examples.0 {
            table.add_row([
                Text::from_url(&example.url),
                describe_rule(self.policy.get_decision(example.decision).rule),
                example.weight.format_with_separators().into(),
            ]);
        }
        table.add_omitted_rows(self.total.disallowed_count - self.examples.0.len());
        table
    }
}

pub(super) fn add_unmatched_rules(commands: &FollowUpCommands, site: &mut SiteResults) {
    let (Some(file), Some(matched_lines)) = (&site.file, &site.matched_rule_lines) else {
        return;
    };
    let rules = Vec::from_iter(
        file.robots
            .rules
            .iter()
            .filter(|rule| !rule.get_value().is_empty()),
    );
    if rules.is_empty() {
        return;
    }
    let has_requests = site.sections.contains_key(&SectionKind::Requests);
    let source = match (site.figures.list.is_some(), has_requests) {
        (true, true) => "listed or logged",
        (true, false) => "listed",
        (false, _) => "logged",
    };
    let caption = format!("Rules that matched no {source} URL");
    let mut table = Table::new(caption, &commands.full_report).with_text_columns(["Line", "Rule"]);
    let unmatched = Vec::from_iter(
        rules
            .iter()
            .filter(|rule| !matched_lines.contains(&rule.line)),
    );
    for rule in &unmatched {
        table.add_row([
            rule.line.to_string().into(),
            Text::from_code(rule.to_bytes()),
        ]);
    }
    let sentence = match unmatched.len() {
        0 => format!("Every rule matched a {source} URL."),
        unmatched_count => format!(
            "{} of {} matched no {source} URL. Such a rule may be obsolete, or may cover URLs that the inputs do not contain.",
            format_thousands(unmatched_count),
            format_count(rules.len(), "rule")
        ),
    };
    let mut blocks = vec![Block::Paragraph(sentence.into())];
    blocks.extend(table.into_block());
    site.add_blocks(SectionKind::UnmatchedRules, blocks);
}
