//! Edge cases of `check` and `diff` that could be much slower than typical runs.

use anyhow::Result;
use percent_encoding::{CONTROLS, utf8_percent_encode};

use crate::inputs::{self, RobotsSpec};
use crate::timing::{Bench, print_heading, print_row};

const URL_COUNT: usize = 1_000_000;

pub fn bench_edge_cases(bench: &Bench) -> Result<()> {
    print_heading("One thread, against a plain check of 1,000 rules");
    let large = inputs::generate_robots_txt(RobotsSpec::LARGE);
    let paths = inputs::generate_paths(large.as_bytes(), URL_COUNT);
    let baseline_seconds = time_check(bench, &large, &paths, "")?;
    let print =
        |name, seconds, max_ratio| print_row(name, seconds, seconds / baseline_seconds, max_ratio);

    print("text", time_check(bench, &large, &paths, " -f text")?, 3.0);
    print(
        "--explain",
        time_check(bench, &large, &paths, " --explain")?,
        15.0,
    );
    let huge = inputs::generate_robots_txt(RobotsSpec::HUGE);
    let matching_paths = inputs::generate_paths(huge.as_bytes(), URL_COUNT);
    print(
        "--explain, 12,000 rules",
        time_check(bench, &huge, &matching_paths, " --explain")?,
        15.0,
    );
    let short = generate_short_wildcard_rules();
    let matching_paths = inputs::generate_paths(short.as_bytes(), URL_COUNT);
    print(
        "100 short wildcard rules",
        time_check(bench, &short, &matching_paths, "")?,
        2.0,
    );

    let cyrillic: Vec<String> = paths.iter().map(|path| to_cyrillic(path)).collect();
    print(
        "Cyrillic URLs",
        time_check(bench, &large, &cyrillic, "")?,
        2.0,
    );
    let escaped: Vec<String> = cyrillic
        .iter()
        .map(|path| utf8_percent_encode(path, CONTROLS).to_string())
        .collect();
    print(
        "the same, escaped",
        time_check(bench, &large, &escaped, "")?,
        2.0,
    );

    print_heading("diff without a tenth of the rules, against a tenth of the file");
    let large_diff_seconds = time_diff(bench, 10_000)?;
    print_row(
        "10,000 wildcard rules",
        large_diff_seconds,
        large_diff_seconds / time_diff(bench, 1000)?,
        15.0,
    );
    Ok(())
}

fn time_check(bench: &Bench, body: &str, paths: &[String], options: &str) -> Result<f64> {
    bench.write_file("robots.txt", body)?;
    bench.write_file("list", inputs::format_url_list(paths))?;
    bench.time_robotest(&format!(
        "check robots.txt Googlebot --threads 1{options} < list"
    ))
}

fn generate_short_wildcard_rules() -> String {
    let mut body = String::from("User-agent: *\n");
    for digit in '0'..='9' {
        body.extend(('a'..='j').map(|letter| format!("Disallow: /*/{digit}{letter}\n")));
    }
    body
}

fn to_cyrillic(path: &str) -> String {
    let letters = path.chars().map(|c| match c {
        'a'..='z' => char::from_u32(u32::from(c) - u32::from('a') + u32::from('а')).unwrap_or(c),
        _ => c,
    });
    letters.collect()
}

fn time_diff(bench: &Bench, rule_count: usize) -> Result<f64> {
    let body = inputs::generate_robots_txt(RobotsSpec {
        rule_count,
        wildcard_interval: Some(1),
    });
    bench.write_file("thinned.txt", inputs::remove_every_tenth_line(&body))?;
    bench.write_file("robots.txt", body)?;
    bench.time_robotest("diff robots.txt thinned.txt")
}
