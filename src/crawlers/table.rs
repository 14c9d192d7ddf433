//! Parses `table.tsv`, the table of known crawlers. It lists a fallback or exception only if the
//! crawler's vendor documents it.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use crate::robots::group::{is_name_byte, parse_product_token};

const TABLE: &str = include_str!("table.tsv");
/// Minimum name length for typo detection. Shorter names are within one edit of too many words.
const MIN_TYPO_NAME_BYTES: usize = 6;
/// The minimum length if the operator has at most two crawlers, whose names are rarely entered.
const MIN_RARE_TYPO_NAME_BYTES: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Search,
    AiTraining,
    AiSearch,
    UserFetch,
    Ads,
    Seo,
    Social,
    Archive,
    /// A program that anyone can run, such as a site copier.
    Tool,
    Other,
}

impl Purpose {
    /// The purposes that can be selected as a set, such as `@search`.
    pub const SETS: [Self; 7] = [
        Self::Search,
        Self::AiTraining,
        Self::AiSearch,
        Self::UserFetch,
        Self::Ads,
        Self::Seo,
        Self::Social,
    ];

    pub fn is_ai(self) -> bool {
        matches!(self, Self::AiTraining | Self::AiSearch | Self::UserFetch)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::AiTraining => "ai-training",
            Self::AiSearch => "ai-search",
            Self::UserFetch => "user-fetch",
            Self::Ads => "ads",
            Self::Seo => "seo",
            Self::Social => "social",
            Self::Archive => "archive",
            Self::Tool => "tool",
            Self::Other => "other",
        }
    }

    fn from_name(name: &str) -> Option<Self> {
        let mut all = Self::SETS
            .into_iter()
            .chain([Self::Archive, Self::Tool, Self::Other]);
        all.find(|purpose| purpose.as_str() == name)
    }

    pub fn from_set_name(name: &str) -> Option<Self> {
        Self::SETS
            .into_iter()
            .find(|set| set.as_str().eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Active,
    /// No longer crawls under this name.
    Retired,
    /// A name that occurs in files, but that no crawler uses.
    Misnomer,
    /// A fallback name shared by several crawlers, and the primary name of none.
    Family,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Retired => "retired",
            Self::Misnomer => "mistaken",
            Self::Family => "family",
        }
    }

    fn from_name(name: &str) -> Option<Self> {
        [Self::Active, Self::Retired, Self::Misnomer, Self::Family]
            .into_iter()
            .find(|status| status.as_str() == name)
    }
}

/// A row of the table.
#[derive(Debug)]
pub struct CrawlerInfo {
    /// The product token of [`Self::spelling`], which is all that crawlers compare.
    pub name: &'static str,
    /// The spelling used in robots.txt files, such as `archive.org_bot`.
    pub spelling: &'static str,
    pub operator: Option<&'static str>,
    pub purpose: Purpose,
    /// What a site also loses by disallowing this crawler, such as `grounding in Gemini`.
    pub second_purpose: Option<&'static str>,
    /// Whether it is among the crawlers that a site owner asks about first.
    pub is_major: bool,
    pub status: Status,
    replacements: Option<&'static str>,
    /// The user-agent name selected if no group matches `name`.
    pub fallback: Option<&'static str>,
    pub obeys_wildcard: bool,
    pub may_ignore_robots_txt: bool,
    header_tokens: Option<&'static str>,
    pub source: Option<&'static str>,
    pub note: Option<&'static str>,
}

impl CrawlerInfo {
    pub fn is_active(&self) -> bool {
        self.status == Status::Active
    }

    pub fn is_set_member(&self) -> bool {
        self.is_active() && Purpose::SETS.contains(&self.purpose)
    }

    /// Returns the successors of a retired name, or the correct names for a misnomer, most likely
    /// first.
    pub fn get_replacements(&self) -> Vec<&'static str> {
        self.replacements
            .into_iter()
            .flat_map(|names| names.split(','))
            .collect()
    }

    /// Iterates over the tokens that identify this crawler in a User-Agent header.
    pub fn iter_header_tokens(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.header_tokens
            .into_iter()
            .flat_map(|tokens| tokens.split(','))
    }

    fn parse_row(row: &'static str) -> Option<Self> {
        let mut start = 0;
        let mut cells = memchr::memchr_iter(b'\t', row.as_bytes())
            .chain([row.len()])
            .map(|end| {
                let cell = &row[start..end];
                start = end + 1;
                cell
            });
        let spelling = cells.next()?;
        Some(Self {
            name: parse_product_token(spelling.as_bytes()),
            spelling,
            operator: parse_optional_cell(cells.next()?),
            purpose: Purpose::from_name(cells.next()?)?,
            second_purpose: parse_optional_cell(cells.next()?),
            is_major: cells.next()? == "yes",
            status: Status::from_name(cells.next()?)?,
            replacements: parse_optional_cell(cells.next()?),
            fallback: parse_optional_cell(cells.next()?),
            obeys_wildcard: cells.next()? == "yes",
            may_ignore_robots_txt: cells.next()? == "yes",
            header_tokens: parse_optional_cell(cells.next()?),
            source: parse_optional_cell(cells.next()?),
            note: parse_optional_cell(cells.next()?),
        })
    }
}

fn parse_optional_cell(cell: &str) -> Option<&str> {
    (cell != "-").then_some(cell)
}

/// Excludes the header.
const ROW_COUNT: usize = count_lines(TABLE.as_bytes()) - 1;

/// Computed at compile time, so that a single `check` reads only the rows that it needs.
static ROW_INDEX: RowIndex = RowIndex::new(TABLE.as_bytes());
static PARSED_ROWS: [OnceLock<Option<Box<CrawlerInfo>>>; ROW_COUNT] =
    [const { OnceLock::new() }; ROW_COUNT];

/// Holds offsets, because the loader would have to relocate each pointer.
struct RowIndex {
    starts: [u32; ROW_COUNT],
    /// The length of each row's [`CrawlerInfo::name`].
    name_lengths: [u8; ROW_COUNT],
}

impl RowIndex {
    const fn new(table: &[u8]) -> Self {
        let mut index = Self {
            starts: [0; ROW_COUNT],
            name_lengths: [0; ROW_COUNT],
        };
        let (mut row, mut offset) = (0, 0);
        while row < ROW_COUNT {
            offset += 1;
            if table[offset - 1] == b'\n' {
                index.starts[row] = offset as u32;
                while is_name_byte(table[offset]) {
                    index.name_lengths[row] += 1;
                    offset += 1;
                }
                row += 1;
            }
        }
        index
    }
}

const fn count_lines(mut text: &[u8]) -> usize {
    let mut count = 0;
    while let [byte, rest @ ..] = text {
        count += (*byte == b'\n') as usize;
        text = rest;
    }
    count
}

fn get_row_name(row: usize) -> &'static str {
    &TABLE[ROW_INDEX.starts[row] as usize..][..usize::from(ROW_INDEX.name_lengths[row])]
}

fn get_row_info(row: usize) -> Option<&'static CrawlerInfo> {
    let info = PARSED_ROWS[row].get_or_init(|| {
        let text = TABLE[ROW_INDEX.starts[row] as usize..].lines().next()?;
        CrawlerInfo::parse_row(text).map(Box::new)
    });
    info.as_deref()
}

/// Iterates over every row, regardless of status.
pub fn iter_all_crawlers() -> impl Iterator<Item = &'static CrawlerInfo> {
    (0..ROW_COUNT).filter_map(get_row_info)
}

pub fn iter_active_crawlers() -> impl Iterator<Item = &'static CrawlerInfo> {
    iter_all_crawlers().filter(|info| info.is_active())
}

/// Iterates over the major crawlers, ordered by purpose and then as in the table.
pub fn iter_major_crawlers() -> impl Iterator<Item = &'static CrawlerInfo> {
    let mut crawlers: Vec<_> = iter_all_crawlers().filter(|info| info.is_major).collect();
    crawlers.sort_by_key(|info| info.purpose);
    crawlers.into_iter()
}

pub fn find_by_name(name: &str) -> Option<&'static CrawlerInfo> {
    let first_byte = name.as_bytes().first()?;
    memchr::memchr_iter(name.len().try_into().ok()?, &ROW_INDEX.name_lengths)
        .filter(|&row| {
            TABLE.as_bytes()[ROW_INDEX.starts[row] as usize].eq_ignore_ascii_case(first_byte)
        })
        .find(|&row| get_row_name(row).eq_ignore_ascii_case(name))
        .and_then(get_row_info)
}

/// Returns the crawler whose User-Agent header contains the token `word`.
pub fn find_by_header_token(word: &str) -> Option<&'static CrawlerInfo> {
    static BY_TOKEN: LazyLock<FxHashMap<String, &'static CrawlerInfo>> = LazyLock::new(|| {
        let mut by_token = FxHashMap::default();
        for info in iter_all_crawlers() {
            by_token.extend(
                info.iter_header_tokens()
                    .map(|token| (token.to_ascii_lowercase(), info)),
            );
        }
        by_token
    });
    BY_TOKEN.get(&word.to_ascii_lowercase()).copied()
}

/// Returns a crawler that belongs to a set and whose name is one edit away from `argument`.
pub fn find_typo_correction(argument: &str) -> Option<&'static CrawlerInfo> {
    // An accented letter has two bytes.
    let lengths = MIN_TYPO_NAME_BYTES.max(argument.len().saturating_sub(2))..=argument.len() + 2;
    (0..ROW_COUNT)
        .filter(|&row| lengths.contains(&usize::from(ROW_INDEX.name_lengths[row])))
        .filter(|&row| {
            let name = get_row_name(row);
            has_same_first_or_last_byte(argument, name) && is_one_edit_apart(argument, name)
        })
        .filter_map(get_row_info)
        .filter(|info| info.is_set_member())
        .find(|info| info.name.len() >= MIN_RARE_TYPO_NAME_BYTES || has_large_operator(info))
}

/// Prefilter that rejects most names: one edit cannot change both the first and the last byte.
fn has_same_first_or_last_byte(argument: &str, name: &str) -> bool {
    let ([first, .., last], [own_first, .., own_last]) = (argument.as_bytes(), name.as_bytes())
    else {
        return false;
    };
    first.eq_ignore_ascii_case(own_first) | last.eq_ignore_ascii_case(own_last)
}

fn has_large_operator(info: &CrawlerInfo) -> bool {
    iter_all_crawlers()
        .filter(|other| other.operator == info.operator)
        .count()
        > 2
}

fn is_one_edit_apart(argument: &str, name: &str) -> bool {
    // One edit changes at most two bytes. Checking that is much faster than computing the edit
    // distance.
    let is_same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let prefix_length = argument
        .bytes()
        .zip(name.bytes())
        .take_while(is_same)
        .count();
    let suffix_length = argument
        .bytes()
        .rev()
        .zip(name.bytes().rev())
        .take_while(is_same)
        .count();
    // `AIBot` is a different name from `AI2Bot`, not a typo.
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    prefix_length + suffix_length + 2 >= name.len()
        && !argument.eq_ignore_ascii_case(name)
        && (has_digit(argument) || !has_digit(name))
        && strsim::osa_distance(&argument.to_ascii_lowercase(), &name.to_ascii_lowercase()) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_parses_and_is_unique() {
        assert_eq!(iter_all_crawlers().count(), TABLE.lines().count() - 1);
        for info in iter_all_crawlers() {
            assert!(
                std::ptr::eq(find_by_name(info.name).unwrap(), info),
                "{} is a duplicate",
                info.name
            );
            for token in info.iter_header_tokens() {
                assert!(
                    std::ptr::eq(find_by_header_token(token).unwrap(), info),
                    "{token} is a duplicate"
                );
            }
        }
    }

    #[test]
    fn every_exception_has_source() {
        for info in iter_all_crawlers() {
            let is_exception =
                info.fallback.is_some() || !info.obeys_wildcard || info.may_ignore_robots_txt;
            assert!(info.source.is_some() || !is_exception, "{}", info.name);
        }
    }

    #[test]
    fn replacements_are_active_crawlers() {
        for info in iter_all_crawlers() {
            assert!(
                info.status != Status::Misnomer || !info.get_replacements().is_empty(),
                "{}",
                info.name
            );
            for name in info.get_replacements() {
                assert!(
                    find_by_name(parse_product_token(name.as_bytes()))
                        .unwrap()
                        .is_active(),
                    "{name}"
                );
            }
        }
    }
}
