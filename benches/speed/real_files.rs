//! `check` against fast-robots, on a directory of `HOST/robots.txt` files.

use std::path::Path;

use anyhow::{Result, ensure};
use robotest::{Reason, RobotsTxt};

use crate::inputs;
use crate::peer_comparison::RobotsFile;
use crate::peers::{CRAWLER, FAST_ROBOTS};
use crate::timing::{Bench, Run, Timing, compute_median};

const SAMPLE_SIZE: usize = 21;
const MIN_RULE_COUNT: usize = 10;
const URL_COUNT: usize = 1_000_000;
const COLUMN_NAMES: [&str; 4] = ["lead, wall", "lead, CPU", "commas", "one URL"];

pub fn bench_directory(bench: &Bench, directory: &Path) -> Result<()> {
    let files = read_sites(directory)?;
    print!("{:<40}{:>8}", "A million URLs, and one", "rules");
    COLUMN_NAMES.iter().for_each(|name| print!("{name:>12}"));
    println!();
    let mut rows = Vec::new();
    for file in select_sample(&files)? {
        let ratios = measure_ratios(bench, file)?;
        print_ratios(
            &format!("{:<40}{:>8}", file.name, count_rules(file)),
            ratios,
        );
        rows.push(ratios);
    }
    let get_column = |index: usize| rows.iter().map(move |ratios| ratios[index]);
    let indices = [0, 1, 2, 3];
    print_ratios(
        "minimum",
        indices.map(|index| get_column(index).fold(f64::MAX, f64::min)),
    );
    print_ratios(
        "median",
        indices.map(|index| compute_median(get_column(index))),
    );
    print_ratios(
        "maximum",
        indices.map(|index| get_column(index).fold(0.0, f64::max)),
    );
    bench_all_sites(bench, &files)
}

/// Skips a file with no group for the crawler. That includes an HTML page, which would be exit 2.
fn read_sites(directory: &Path) -> Result<Vec<RobotsFile>> {
    let mut files = Vec::new();
    for entry in directory.read_dir()? {
        let entry = entry?;
        if let Ok(body) = std::fs::read(entry.path().join("robots.txt")) {
            let name = entry.file_name().to_string_lossy().into_owned();
            files.push(RobotsFile { name, body });
        }
    }
    files.retain(has_applicable_group);
    Ok(files)
}

fn has_applicable_group(file: &RobotsFile) -> bool {
    let policy = RobotsTxt::parse_bytes(&file.body).build_policy(CRAWLER);
    policy.is_ok_and(|policy| {
        let decision = policy.check_url("/");
        decision.is_ok_and(|decision| decision.get_reason() != Reason::NoGroup)
    })
}

fn count_rules(file: &RobotsFile) -> usize {
    RobotsTxt::parse_bytes(&file.body).iter_rules().count()
}

/// Selects files at evenly spaced ranks by rule count, from [`MIN_RULE_COUNT`] to the largest.
fn select_sample(files: &[RobotsFile]) -> Result<Vec<&RobotsFile>> {
    let mut ranked: Vec<_> = files
        .iter()
        .filter(|file| count_rules(file) >= MIN_RULE_COUNT)
        .collect();
    ensure!(
        !ranked.is_empty(),
        "no HOST/robots.txt has {MIN_RULE_COUNT} rules or more"
    );
    ranked.sort_by_cached_key(|file| (count_rules(file), &file.name));
    let mut sample: Vec<_> = (0..SAMPLE_SIZE)
        .map(|index| ranked[index * (ranked.len() - 1) / (SAMPLE_SIZE - 1)])
        .collect();
    sample.dedup_by_key(|file| &file.name);
    Ok(sample)
}

/// Returns the ratios of [`COLUMN_NAMES`].
fn measure_ratios(bench: &Bench, file: &RobotsFile) -> Result<[f64; 4]> {
    let paths = inputs::generate_paths(&file.body, URL_COUNT);
    bench.write_file("robots.txt", &file.body)?;
    bench.write_file("list", inputs::format_url_list(&paths))?;
    bench.write_file("commas", inputs::format_comma_list(&paths))?;
    bench.write_file("one", inputs::format_url_list(&paths[..1]))?;
    bench.ensure_row_count("check robots.txt Googlebot < list", URL_COUNT)?;
    let [peer, list, commas] = bench.measure_medians([
        Run::Peer(&format!("{FAST_ROBOTS} robots.txt < list")),
        Run::Robotest("check robots.txt Googlebot < list"),
        Run::Robotest("check robots.txt Googlebot < commas"),
    ])?;
    let [peer_single, single] = bench.measure_medians([
        Run::Peer(&format!("{FAST_ROBOTS} robots.txt < one")),
        Run::Robotest("check robots.txt Googlebot < one"),
    ])?;
    Ok([
        peer.wall_seconds / list.wall_seconds,
        peer.cpu_seconds / list.cpu_seconds,
        commas.wall_seconds / list.wall_seconds,
        single.wall_seconds / peer_single.wall_seconds,
    ])
}

fn print_ratios(label: &str, ratios: [f64; 4]) {
    print!("{label:<48}");
    ratios.iter().for_each(|ratio| print!("{ratio:>12.2}"));
    println!();
}

/// Checks one URL for each of `files`, whose names are hosts.
pub fn bench_all_sites(bench: &Bench, files: &[RobotsFile]) -> Result<()> {
    let mut list = String::new();
    for (file, seed) in files.iter().zip(0..) {
        let path = &inputs::generate_seeded_paths(&file.body, 1, seed)[0];
        list += &format!("https://{}{path}\n", file.name);
        bench.write_file(&format!("directory/{}/robots.txt", file.name), &file.body)?;
    }
    bench.write_file("list", list)?;
    let command_line = "check directory Googlebot < list";
    bench.ensure_row_count(command_line, files.len())?;
    let [peer, own]: [Timing; 2] = bench.measure_medians([
        Run::Peer(&format!("{FAST_ROBOTS} directory < list")),
        Run::Robotest(command_line),
    ])?;
    println!(
        "{} sites, one URL each: {:.1} ms, {:.2} times the peer's wall time and {:.2} times its CPU time",
        files.len(),
        own.wall_seconds * 1e3,
        own.wall_seconds / peer.wall_seconds,
        own.cpu_seconds / peer.cpu_seconds
    );
    Ok(())
}
