//! Disallowed assets that a search crawler needs to render pages.

use rustc_hash::FxHashSet;

use super::declaration::Lint;
use crate::crawlers::{CrawlerEntry, Policy};
use crate::lint::analysis::Analysis;
use crate::lint::finding::Finding;
use crate::lint::path_classes::{has_asset_extension, is_asset_rule, is_page_rule};
use crate::proof::{Undecided, Witness};
use crate::prose::{format_alternatives, format_list};
use crate::robots::{RobotsTxt, Rule, Verdict};

pub static LINT: Lint = Lint::new(
    "blocks-assets",
    "A search crawler cannot load style sheets, scripts or fonts",
)
.with_rules_check(check_rules);

const RENDERING_CRAWLERS: [&str; 3] = ["Googlebot", "bingbot", "Applebot"];

/// Directories that contain only assets, each with typical files. A directory is tested only if
/// the robots.txt mentions it.
const ASSET_DIRECTORIES: [(&str, &[&str]); 15] = [
    (
        "/_next",
        &[
            "/static/chunks/main.js",
            "/static/css/main.css",
            "/static/media/text.woff2",
        ],
    ),
    ("/_nuxt", &["/entry.js", "/entry.css", "/text.woff2"]),
    ("/_astro", &["/index.css", "/index.js", "/text.woff2"]),
    (
        "/_app/immutable",
        &["/entry/app.js", "/assets/app.css", "/assets/text.woff2"],
    ),
    (
        "/wp-content",
        &[
            "/themes/site/style.css",
            "/themes/site/app.js",
            "/themes/site/text.woff2",
        ],
    ),
    (
        "/wp-includes",
        &[
            "/js/jquery/jquery.min.js",
            "/css/dist/block-library/style.min.css",
        ],
    ),
    (
        "/sites/default/files",
        &["/css/css_main.css", "/js/js_main.js"],
    ),
    ("/css", &["/style.css"]),
    ("/stylesheets", &["/style.css"]),
    ("/js", &["/app.js"]),
    ("/javascript", &["/app.js"]),
    ("/javascripts", &["/app.js"]),
    ("/static/js", &["/app.js"]),
    ("/static/css", &["/style.css"]),
    ("/fonts", &["/text.woff2"]),
];
/// Asset paths outside any well-known directory.
const ASSET_FILES: [&str; 6] = [
    "/theme/style.css",
    "/theme/app.js",
    "/theme/style.css?v=1",
    "/theme/app.js?v=1",
    "/theme/text.woff2",
    "/theme/text.woff",
];

struct AssetSample {
    asset: String,
    /// Differs from `asset` only in the directory name or extension. A rule that also matches it
    /// does not target assets.
    control_path: String,
}

impl AssetSample {
    fn get_extension(&self) -> &str {
        let path = self.asset.trim_end_matches("?v=1");
        // A rule for `.woff` also matches `.woff2`.
        path[path.rfind('.').unwrap_or(0)..].trim_end_matches('2')
    }

    fn is_font(&self) -> bool {
        self.get_extension() == ".woff"
    }
}

fn build_samples(robots: &RobotsTxt) -> Vec<AssetSample> {
    let mut samples = Vec::new();
    for asset in ASSET_FILES {
        let mut sample = AssetSample {
            asset: asset.to_owned(),
            control_path: String::new(),
        };
        sample.control_path = asset.replace(sample.get_extension(), ".html");
        samples.push(sample);
    }
    for (directory, files) in ASSET_DIRECTORIES {
        if memchr::memmem::find(&robots.body, &directory.as_bytes()[1..]).is_some() {
            samples.extend(files.iter().map(|file| AssetSample {
                asset: format!("{directory}{file}"),
                control_path: format!("{}~{file}", &directory[..directory.len() - 1]),
            }));
        }
    }
    samples.sort_by_key(AssetSample::is_font);
    samples
}

fn check_rules(analysis: &mut Analysis<'_>) -> Result<Vec<Finding>, Undecided> {
    let samples = build_samples(analysis.robots);
    let mut findings = Vec::new();
    let mut seen = FxHashSet::default();
    for entry in RENDERING_CRAWLERS.map(|name| analysis.get_entry(name)) {
        if seen.insert(entry.policy_index) {
            let policy = analysis.policy_set.get_policy(entry);
            findings.extend(check_allowlist(analysis, entry, policy));
            for blocked in group_by_rule(policy, &samples) {
                // Fonts affect rendering least, so they are minor if there is another finding.
                let is_minor = blocked.samples[0].is_font() && !findings.is_empty();
                findings.push(build_finding(analysis, entry, &blocked).with_minor_flag(is_minor));
            }
        }
    }
    findings.extend(check_favicon(analysis));
    Ok(findings)
}

/// A rule that targets assets, and the samples that it disallows.
struct BlockedAssets<'a> {
    rule: &'a Rule,
    /// Never empty. Fonts come last.
    samples: Vec<&'a AssetSample>,
}

fn group_by_rule<'a>(policy: &'a Policy, samples: &'a [AssetSample]) -> Vec<BlockedAssets<'a>> {
    let mut groups: Vec<BlockedAssets<'_>> = Vec::new();
    for sample in samples {
        let Some(rule) = find_blocking_rule(policy, sample) else {
            continue;
        };
        match groups.iter_mut().find(|group| group.rule.id == rule.id) {
            Some(group) => group.samples.push(sample),
            None => groups.push(BlockedAssets {
                rule,
                samples: vec![sample],
            }),
        }
    }
    groups
}

fn find_blocking_rule<'a>(policy: &'a Policy, sample: &AssetSample) -> Option<&'a Rule> {
    let rule = policy
        .get_matcher()
        .find_winner(sample.asset.as_bytes())
        .filter(|rule| rule.verdict == Verdict::Disallowed)?;
    // The sample path is synthetic, and the site's real assets may be allowed by a longer path.
    let prefix = rule.pattern.get_prefix();
    let has_exception = prefix.len() > 1
        && iter_allow_rules(policy).any(|allow| {
            let allowed_prefix = allow.pattern.get_prefix();
            allowed_prefix.len() > prefix.len() + 1
                && allowed_prefix.starts_with(prefix)
                && is_asset_rule(allow)
                && may_match_extension(allow, sample.get_extension())
        });
    (!has_exception && !rule.pattern.matches_path(sample.control_path.as_bytes())).then_some(rule)
}

/// Whether `allow` names `extension` or no asset type at all.
fn may_match_extension(allow: &Rule, extension: &str) -> bool {
    let core = String::from_utf8_lossy(allow.pattern.get_core());
    core.contains(extension) || !has_asset_extension(core.trim_end_matches('?'))
}

fn build_finding(
    analysis: &Analysis<'_>,
    entry: &CrawlerEntry,
    blocked: &BlockedAssets<'_>,
) -> Finding {
    let BlockedAssets { rule, samples } = blocked;
    let mut extensions: Vec<&str> = samples
        .iter()
        .map(|sample| sample.get_extension())
        .collect();
    extensions.sort_unstable();
    extensions.dedup();
    let message = format!(
        "{} cannot fetch these {} files, so it renders pages without them",
        entry.crawler.name,
        format_list(&extensions, 4)
    );
    let finding = LINT
        .build_warning(analysis.get_rule_line(rule), message)
        .mark_lost_access()
        .with_advice("delete the rule, or narrow it to files that no page loads")
        .with_evidence(
            Witness::from_path(samples[0].asset.clone().into_bytes()),
            &entry.crawler,
            Verdict::Disallowed,
        );
    let core = String::from_utf8_lossy(rule.pattern.get_core());
    if core.contains('.') || rule.pattern.is_anchored() {
        return finding;
    }
    let patterns: Vec<String> = extensions
        .iter()
        .map(|extension| format!("{core}*{extension}"))
        .collect();
    finding.with_added_rules(analysis.robots, Verdict::Allowed, &patterns)
}

/// Reports a site that is disallowed except for individual pages, with no Allow for their style sheets or scripts.
fn check_allowlist(
    analysis: &Analysis<'_>,
    entry: &CrawlerEntry,
    policy: &Policy,
) -> Option<Finding> {
    let mut blocked = [(ASSET_FILES[1], ".js"), (ASSET_FILES[0], ".css")]
        .into_iter()
        .filter_map(|(asset, extension)| {
            let rule = policy.get_matcher().find_winner(asset.as_bytes())?;
            let is_blocked = rule.verdict == Verdict::Disallowed
                && rule.pattern.matches_everything()
                && !iter_allow_rules(policy).any(|allow| {
                    (is_asset_rule(allow) || allows_directory(allow))
                        && may_match_extension(allow, extension)
                });
            is_blocked.then_some((rule, asset, extension))
        })
        .peekable();
    let &(rule, asset, _) = blocked.peek()?;
    if !iter_allow_rules(policy).any(is_page_rule) {
        return None;
    }
    let extensions: Vec<&str> = blocked.map(|(_, _, extension)| extension).collect();
    let message = format!(
        "{} may fetch the allowed pages but no {} file, so it renders the pages without them",
        entry.crawler.name,
        format_alternatives(&extensions)
    );
    let patterns: Vec<String> = extensions
        .iter()
        .flat_map(|extension| [format!("/*{extension}$"), format!("/*{extension}?")])
        .collect();
    let finding = LINT
        .build_warning(analysis.get_rule_line(rule), message)
        .mark_lost_access()
        .with_advice("allow the scripts and style sheets that those pages load")
        .with_added_rules(analysis.robots, Verdict::Allowed, &patterns);
    Some(finding.with_evidence(
        Witness::from_path(asset.into()),
        &entry.crawler,
        Verdict::Disallowed,
    ))
}

fn check_favicon(analysis: &Analysis<'_>) -> Option<Finding> {
    const FAVICON: &[u8] = b"/favicon.ico";
    let image_crawler = analysis.get_entry("Googlebot-Image");
    let rule = analysis
        .policy_set
        .get_policy(image_crawler)
        .decide_path(FAVICON)
        .rule
        .filter(|rule| rule.verdict == Verdict::Disallowed)?;
    (analysis
        .get_policy("Googlebot")
        .decide_path(b"/")
        .get_verdict()
        == Verdict::Allowed)
        .then(|| {
            let finding = LINT.build_note(
                analysis.get_rule_line(rule),
                "Google fetches a site's favicon as Googlebot-Image, so its results show none",
            );
            finding
                .with_added_rules(analysis.robots, Verdict::Allowed, &["/favicon.ico$"])
                .with_evidence(
                    Witness::from_path(FAVICON.to_vec()),
                    &image_crawler.crawler,
                    Verdict::Disallowed,
                )
        })
}

fn iter_allow_rules(policy: &Policy) -> impl Iterator<Item = &Rule> {
    policy
        .get_matcher()
        .get_rules()
        .iter()
        .filter(|rule| rule.verdict == Verdict::Allowed)
}

fn allows_directory(allow: &Rule) -> bool {
    let last_segment = allow
        .pattern
        .get_core()
        .rsplit(|&byte| byte == b'/')
        .next()
        .unwrap_or_default();
    !allow.pattern.is_anchored() && !last_segment.iter().any(|byte| b".?".contains(byte))
}
