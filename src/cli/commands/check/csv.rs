//! Comma-separated rows with a header.

use super::delimited::DelimitedFormat;
use crate::cli::output::csv;

pub struct Csv;

impl DelimitedFormat for Csv {
    const SEPARATOR: u8 = b',';
    const HEADER: &'static str = "verdict,url,line,rule,crawler,group,path\n";
    const SUMMARY_HEADER: &'static str = "verdict,urls,line,rule,crawler,group\n";

    fn write_cell(text: &[u8], out: &mut Vec<u8>) {
        csv::write_cell(text, out);
    }
}
