//! The cells that the TSV and CSV formats of `check` share.

use super::evaluation::RuleCount;
use super::rows::RowFormat;
use crate::cli::input::list::visitor::BadRow;
use crate::cli::input::table::Row;
use crate::cli::output::lines::insert_before_line_ends;
use crate::crawlers::{CrawlerEntry, Decision};
use crate::robots::url::Escaping;

/// A format whose cells are delimited by a separator byte.
pub trait DelimitedFormat {
    const SEPARATOR: u8;
    const HEADER: &'static str;
    const SUMMARY_HEADER: &'static str;

    fn write_cell(text: &[u8], out: &mut Vec<u8>);

    fn join_cells(cells: &[&str]) -> Vec<u8> {
        let mut out = Vec::with_capacity(64);
        for (index, cell) in cells.iter().enumerate() {
            out.extend((index > 0).then_some(Self::SEPARATOR));
            Self::write_cell(cell.as_bytes(), &mut out);
        }
        out
    }
}

impl<C: DelimitedFormat> RowFormat for C {
    const HEADER: &'static str = C::HEADER;
    const SUMMARY_HEADER: &'static str = C::SUMMARY_HEADER;
    const HAS_HEADER: bool = !C::HEADER.is_empty();
    const HAS_KEYED_CELLS: bool = false;
    const LINE_END: &'static [u8] = b"\n";
    const ROW_SUFFIX: &'static [u8] = b"\n";
    const MAX_VERBATIM_ESCAPING: Escaping = match C::SEPARATOR {
        b',' => Escaping::None,
        _ => Escaping::CsvQuotes,
    };

    fn render_prefix(verdict: &str) -> Vec<u8> {
        C::join_cells(&[verdict, ""])
    }

    fn write_escaped(text: &[u8], out: &mut Vec<u8>) {
        C::write_cell(text, out);
    }

    fn render_decision(decision: Decision<'_>) -> Vec<u8> {
        let Some(rule) = decision.rule else {
            return C::join_cells(&["", "", ""]);
        };
        let mut cells = C::join_cells(&["", &rule.line.to_string(), ""]);
        C::write_cell(&rule.to_bytes(), &mut cells);
        cells
    }

    fn render_crawler(entry: &CrawlerEntry) -> Vec<u8> {
        C::join_cells(&[
            "",
            &entry.crawler.name,
            entry.selection.get_name().unwrap_or_default(),
            "",
        ])
    }

    fn write_invalid_row(row: &BadRow<'_>, entry: &CrawlerEntry, out: &mut Vec<u8>) {
        out.extend(Self::render_prefix("error"));
        C::write_cell(row.text, out);
        out.extend(C::join_cells(&["", "", "", &entry.crawler.name, "", ""]));
        out.push(b'\n');
    }

    fn render_header(header: &str, names: &[String]) -> Vec<u8> {
        let mut header = header.as_bytes().to_vec();
        let cells: Vec<&str> = [""]
            .into_iter()
            .chain(names.iter().map(String::as_str))
            .collect();
        insert_before_line_ends(&mut header, 0, b"\n", &C::join_cells(&cells));
        header
    }

    fn render_passthrough_cells(header: &[String], row: &Row<'_>) -> Vec<u8> {
        let mut cells = Vec::new();
        for column in 0..header.len() {
            cells.push(C::SEPARATOR);
            C::write_cell(row.get_cell(column), &mut cells);
        }
        cells
    }

    fn write_count_row(count: &RuleCount<'_>, has_weight: bool, out: &mut Vec<u8>) {
        out.extend(C::join_cells(&[
            count.decision.get_verdict().as_str(),
            &count.url_count.to_string(),
        ]));
        out.extend(Self::render_decision(count.decision));
        out.extend(C::join_cells(&[
            "",
            &count.entry.crawler.name,
            count.entry.selection.get_name().unwrap_or_default(),
        ]));
        if let Some(site) = count.site {
            out.extend(C::join_cells(&["", &site.name]));
        }
        if has_weight {
            out.push(C::SEPARATOR);
            out.extend(count.weight.to_string().bytes());
        }
        out.push(b'\n');
    }
}
