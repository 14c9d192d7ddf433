//! Benchmarks each input format, output format and command against a simpler baseline run.

use anyhow::Result;

use crate::inputs;
use crate::inputs::RobotsSpec;
use crate::timing::{Bench, print_heading, print_row};

const CHECK: &str = "check robots.txt Googlebot";

/// A named robotest command line.
struct Case {
    name: &'static str,
    command_line: String,
}

impl Case {
    fn new(name: &'static str, command_line: impl Into<String>) -> Self {
        Self {
            name,
            command_line: command_line.into(),
        }
    }
}

struct Throughput {
    seconds: f64,
    /// Bytes read plus bytes written.
    bytes: usize,
}

impl Throughput {
    fn measure_command(bench: &Bench, command_line: &str, list: &str) -> Result<Self> {
        bench.write_file("list", list)?;
        let command_line = format!("{command_line} -i list");
        Ok(Self {
            seconds: bench.time_robotest(&command_line)?,
            bytes: list.len() + bench.capture_stdout(&command_line)?.len(),
        })
    }

    fn get_seconds_per_byte(&self) -> f64 {
        self.seconds / self.bytes as f64
    }

    fn print_comparison(&self, name: &str, baseline: &Self) {
        let ratio = self.get_seconds_per_byte() / baseline.get_seconds_per_byte();
        print_row(name, self.seconds, ratio, 3.0);
    }
}

pub fn bench_formats(bench: &Bench) -> Result<()> {
    print_heading("Time per byte read and written, against TSV");
    let body = inputs::generate_robots_txt(RobotsSpec::TYPICAL);
    let paths = inputs::generate_paths(body.as_bytes(), 1_000_000);
    let urls = inputs::format_url_list(&paths);
    bench.write_file("robots.txt", body)?;
    let tsv = Throughput::measure_command(bench, CHECK, &urls)?;

    for case in [
        Case::new("JSON output", format!("{CHECK} -f json")),
        Case::new("CSV output", format!("{CHECK} -f csv")),
        Case::new("@search", "check robots.txt @search"),
    ] {
        Throughput::measure_command(bench, &case.command_line, &urls)?
            .print_comparison(case.name, &tsv);
    }
    Throughput::measure_command(bench, CHECK, &inputs::format_path_list(&paths))?
        .print_comparison("bare paths", &tsv);
    Throughput::measure_command(bench, CHECK, &inputs::format_mixed_host_list(&paths))?
        .print_comparison("300 mixed hosts", &tsv);
    Throughput::measure_command(bench, CHECK, &inputs::format_csv_export(&paths))?
        .print_comparison("CSV export", &tsv);
    Throughput::measure_command(bench, CHECK, &inputs::format_sitemap(&paths))?
        .print_comparison("sitemap", &tsv);
    Ok(())
}

pub fn bench_other_commands(bench: &Bench) -> Result<()> {
    print_heading("Other commands; what each is compared with");
    let body = inputs::generate_robots_txt(RobotsSpec::LARGE);
    let paths = inputs::generate_paths(body.as_bytes(), 1_000_000);
    bench.write_file("robots.txt", &body)?;
    bench_diff(bench, &body)?;
    bench_test(bench, &paths[..100_000])?;
    bench_logs(bench, &paths)?;
    bench_lint(bench)?;
    bench_edit(bench)?;
    bench_listed_diff(bench, &body, &paths)
}

fn bench_diff(bench: &Bench, body: &str) -> Result<()> {
    bench.write_file("thinned.txt", inputs::remove_every_tenth_line(body))?;
    let check_seconds = bench.time_robotest(&format!("{CHECK} /page"))?;
    let diff_seconds = bench.time_robotest("diff robots.txt thinned.txt")?;
    print_row(
        "diff of a tenth of 1,000 rules; one URL",
        diff_seconds,
        diff_seconds / check_seconds,
        50.0,
    );
    Ok(())
}

/// Runs on an export of `paths`, and on one with ten times as many rows.
fn bench_listed_diff(bench: &Bench, body: &str, paths: &[String]) -> Result<()> {
    const DIFF: &str = "diff robots.txt thinned.txt --crawler Googlebot -i export.csv";
    bench.write_file("robots.txt", body)?;
    bench.write_file("thinned.txt", inputs::remove_every_tenth_line(body))?;
    let tenfold_paths = inputs::generate_paths(body.as_bytes(), 10 * paths.len());
    for paths in [paths, &tenfold_paths] {
        bench.write_file("export.csv", inputs::format_csv_export(paths))?;
        for (name, diff_options, check_options) in [
            ("diff -i", "", ""),
            (
                "diff --weight",
                " --weight Inlinks",
                " --weight Inlinks --summary",
            ),
            (
                "diff as CSV",
                " --weight Inlinks --keep-columns -f csv",
                " --keep-columns -f csv",
            ),
        ] {
            let check_seconds =
                bench.time_robotest(&format!("{CHECK} -i export.csv{check_options}"))?;
            let diff_seconds = bench.time_robotest(&format!("{DIFF}{diff_options}"))?;
            let label = format!("{name} of {} rows; check", paths.len());
            print_row(&label, diff_seconds, diff_seconds / check_seconds, 3.0);
        }
    }
    Ok(())
}

fn bench_test(bench: &Bench, paths: &[String]) -> Result<()> {
    bench.write_file("list", inputs::format_url_list(paths))?;
    let matrix = bench.capture_stdout(&format!("{CHECK} -i list -f csv"))?;
    bench.write_file("matrix.csv", matrix)?;
    let check_seconds = bench.time_robotest(&format!("{CHECK} -i list"))?;
    let test_seconds = bench.time_robotest("test robots.txt matrix.csv")?;
    print_row(
        "test of 100,000 rows; the same URLs",
        test_seconds,
        test_seconds / check_seconds,
        10.0,
    );
    Ok(())
}

fn bench_logs(bench: &Bench, paths: &[String]) -> Result<()> {
    let list = inputs::format_url_list(paths);
    let log = inputs::format_access_log(paths);
    bench.write_file("list", &list)?;
    bench.write_file("log", &log)?;
    let check_per_byte = bench.time_robotest(&format!("{CHECK} -i list"))? / list.len() as f64;
    let logs_seconds = bench.time_robotest("logs robots.txt log")?;
    let ratio = logs_seconds / log.len() as f64 / check_per_byte;
    print_row(
        "logs of a million lines; as many bytes",
        logs_seconds,
        ratio,
        3.0,
    );
    Ok(())
}

fn bench_lint(bench: &Bench) -> Result<()> {
    let mut command_line = String::from("lint");
    let mut total_check_seconds = 0.0;
    for equal_shapes in inputs::generate_mixed_specs(200).chunk_by(PartialEq::eq) {
        let name = format!("{}.txt", equal_shapes[0].rule_count);
        bench.write_file(&name, inputs::generate_robots_txt(equal_shapes[0]))?;
        total_check_seconds += equal_shapes.len() as f64
            * bench.time_robotest(&format!("check {name} Googlebot /page"))?;
        command_line += &format!(" {name}").repeat(equal_shapes.len());
    }
    let lint_seconds = bench.time_robotest(&command_line)?;
    print_row(
        "lint of 200 files; one check of each",
        lint_seconds,
        lint_seconds / total_check_seconds,
        1.0,
    );
    Ok(())
}

fn bench_edit(bench: &Bench) -> Result<()> {
    const CHANGE: &str = "--disallow /cart/ --override-exceptions";
    let body = inputs::generate_robots_txt(RobotsSpec::HUGE);
    bench.write_file("before.txt", &body)?;
    bench.write_file("after.txt", &body)?;
    bench.capture_stdout(&format!("edit after.txt {CHANGE}"))?;
    let diff_seconds = bench.time_robotest("diff before.txt after.txt")?;
    // `--diff` does not modify the file, so every run does the same work.
    let edit_seconds = bench.time_robotest(&format!("edit before.txt {CHANGE} --diff"))?;
    print_row(
        "edit of 12,000 rules; diff of that edit",
        edit_seconds,
        edit_seconds / diff_seconds,
        10.0,
    );
    Ok(())
}
