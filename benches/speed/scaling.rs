//! Compares each command and input format with itself on a tenth of the input.

use std::io::{Cursor, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use zip::write::SimpleFileOptions;

use crate::inputs::{self, ORIGIN, RobotsSpec};
use crate::server;
use crate::timing::{Bench, print_heading, print_row};

/// Pairs of a name and a command line, in which SITE and PAGE are placeholders for loopback URLs.
#[rustfmt::skip]
const CASES: [[&str; 2]; 27] = [
    ["check: 1,000,000 URLs", "check usual.txt Googlebot -i list"],
    ["check --explain: 50,000 URLs", "check usual.txt Googlebot -i few --explain"],
    ["check: 5,000 rules", "check robots.txt Googlebot /page"],
    ["check: 1,000 sites", "check sites Googlebot /page"],
    ["check --keep-columns: 500,000 rows", "check usual.txt Googlebot -i export.csv --keep-columns -f csv"],
    ["check --weight: 500,000 rows", "check usual.txt Googlebot -i export.csv --summary --weight Inlinks"],
    ["check: a workbook of 500,000 rows", "check usual.txt Googlebot -i export.xlsx"],
    ["crawlers: 5,000 rules", "crawlers robots.txt"],
    ["crawlers: 1,000 sites", "crawlers sites -f csv"],
    ["diff: 5,000 rules", "diff robots.txt thinned.txt"],
    ["diff: 1,000 sites", "diff sites thinned"],
    ["diff --input: 1,000,000 URLs", "diff usual.txt usual-thinned.txt -i list"],
    ["edit: 5,000 rules", "edit robots.txt --disallow /cart/ --override-exceptions --diff"],
    ["edit --compact: 5,000 rules", "edit robots.txt --compact --diff"],
    ["matrix: 5,000 rules", "matrix robots.txt"],
    ["test: 50,000 rows", "test usual.txt matrix.csv -f json"],
    ["test: 1,000 sites", "test sites paths.csv"],
    ["lint: 5,000 rules", "lint robots.txt"],
    ["lint --diff: 5,000 rules", "lint robots.txt --fix=all --diff"],
    ["lint: 1,000 sites", "lint sites"],
    ["verify: 5,000 rules", "verify robots.txt SITE"],
    ["page: 10,000 links", "page PAGE"],
    ["sitemap: 50,000 URLs", "sitemap usual.txt sitemap.xml --site https://www.example.com"],
    ["logs: 1,000,000 lines", "logs usual.txt log"],
    ["logs --list: 1,000,000 lines", "logs usual.txt log --list"],
    ["report: 5,000 rules", "report robots.txt"],
    ["report: 1,000,000 URLs", "report usual.txt -i list"],
];

pub fn bench_scaling(bench: &Bench) -> Result<()> {
    print_heading("Each input, against a tenth of it");
    let small = time_cases_at_scale(bench, 1)?;
    let large = time_cases_at_scale(bench, 10)?;
    for (index, [name, _]) in CASES.iter().enumerate() {
        print_row(name, large[index], large[index] / small[index], 12.0);
    }
    Ok(())
}

/// Writes the input files of `CASES` at `scale`, and returns the time of each case in seconds.
fn time_cases_at_scale(bench: &Bench, scale: usize) -> Result<Vec<f64>> {
    let typical = inputs::generate_robots_txt(RobotsSpec::TYPICAL);
    let scaled = inputs::generate_robots_txt(RobotsSpec {
        rule_count: 500 * scale,
        ..RobotsSpec::TYPICAL
    });
    let reduced = inputs::remove_every_tenth_line(&scaled);
    let paths = inputs::generate_paths(typical.as_bytes(), 100_000 * scale);
    let path_subset = &paths[..5000 * scale];
    bench.write_file("usual.txt", &typical)?;
    bench.write_file(
        "usual-thinned.txt",
        inputs::remove_every_tenth_line(&typical),
    )?;
    bench.write_file("robots.txt", &scaled)?;
    bench.write_file("thinned.txt", &reduced)?;
    bench.write_file("list", inputs::format_url_list(&paths))?;
    bench.write_file(
        "export.csv",
        inputs::format_csv_export(&paths[..50_000 * scale]),
    )?;
    bench.write_file("export.xlsx", build_workbook(&paths[..50_000 * scale])?)?;
    bench.write_file("log", inputs::format_access_log(&paths))?;
    bench.write_file("few", inputs::format_url_list(path_subset))?;
    bench.write_file("sitemap.xml", inputs::format_sitemap(path_subset))?;
    bench.write_file(
        "matrix.csv",
        bench.capture_stdout("check usual.txt Googlebot -i few -f csv")?,
    )?;
    bench.write_file("paths.csv", "crawler,url,expected\nGooglebot,/,allowed\n")?;
    for index in 0..100 * scale {
        let body = inputs::generate_seeded_robots_txt(RobotsSpec::TYPICAL, index as u64);
        bench.write_file(
            &format!("thinned/{index}.site.test/robots.txt"),
            inputs::remove_every_tenth_line(&body),
        )?;
        bench.write_file(&format!("sites/{index}.site.test/robots.txt"), body)?;
    }
    let site = server::start_serial_server(&reduced, Duration::ZERO)?;
    let page_url = start_page_server(&typical, &paths[..1000 * scale])?;
    let lines = CASES.map(|[_, line]| line.replace("SITE", &site).replace("PAGE", &page_url));
    lines.iter().map(|line| bench.time_robotest(line)).collect()
}

/// Returns the URL of a page with an image at each path.
fn start_page_server(robots: &str, paths: &[String]) -> Result<String> {
    let (listener, origin) = server::bind_listener()?;
    let images: String = paths
        .iter()
        .map(|path| format!("<p><img src=\"{path}\"></p>\n"))
        .collect();
    let html: Arc<str> = format!("<!DOCTYPE html><title>Images</title>{images}").into();
    let robots: Arc<str> = robots.into();
    server::start_concurrent_server(listener, move |path| {
        Arc::clone(if path == "/robots.txt" {
            &robots
        } else {
            &html
        })
    });
    Ok(origin + "/page.html")
}

fn build_workbook(paths: &[String]) -> Result<Vec<u8>> {
    let mut sheet = String::from("<worksheet><sheetData>");
    for path in paths {
        sheet += &format!(r#"<row><c t="inlineStr"><is><t>{ORIGIN}{path}</t></is></c></row>"#);
    }
    sheet += "</sheetData></worksheet>";
    let parts = [
        [
            "xl/workbook.xml",
            r#"<workbook xmlns:r="r"><sheets><sheet name="URLs" r:id="1"/></sheets></workbook>"#,
        ],
        [
            "xl/_rels/workbook.xml.rels",
            r#"<Relationships><Relationship Id="1" Type="/worksheet" Target="worksheets/sheet1.xml"/></Relationships>"#,
        ],
        ["xl/worksheets/sheet1.xml", &sheet],
    ];
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for [name, content] in parts {
        zip.start_file(name, SimpleFileOptions::default())?;
        zip.write_all(content.as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}
