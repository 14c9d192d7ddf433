//! Compares each library call with itself on a tenth of the rules.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use robotest::{Applicability, EditRequest, ExceptionMode, RobotsTxt, Verdict};

use crate::inputs::{self, RobotsSpec};
use crate::peers::CRAWLER;
use crate::timing::{print_heading, print_row};

const MIN_SECONDS: f64 = 0.3;

struct Case {
    name: &'static str,
    /// Receives a file, and the same file without a tenth of its rules.
    run: fn(&RobotsTxt, &RobotsTxt) -> Result<()>,
}

#[rustfmt::skip]
const CASES: [Case; 6] = [
    Case { name: "check_url", run: |robots, _| consume(robots.build_policy(CRAWLER)?.check_url("/page")?) },
    Case { name: "find_url", run: |robots, _| consume(robots.build_policy(CRAWLER)?.find_url("/*.pdf$", Verdict::Disallowed)?) },
    Case { name: "prove_diff", run: |old, new| consume(old.prove_diff(new, None)?) },
    Case { name: "run_lints", run: |robots, _| consume(robots.run_lints(&[])?) },
    Case { name: "apply_fixes", run: |robots, _| consume(robots.apply_fixes(&[], Applicability::Unsafe)) },
    Case { name: "apply_edit", run: |robots, _| disallow_cart(robots) },
];

pub fn bench_library_growth() -> Result<()> {
    print_heading("The library on 5,000 rules, against 500");
    for case in CASES {
        let seconds = measure_seconds(&case, 5000)?;
        print_row(
            case.name,
            seconds,
            seconds / measure_seconds(&case, 500)?,
            12.0,
        );
    }
    Ok(())
}

fn consume<T>(result: T) -> Result<()> {
    black_box(result);
    Ok(())
}

fn disallow_cart(robots: &RobotsTxt) -> Result<()> {
    let mut request = EditRequest::default();
    request.set_exception_mode(ExceptionMode::Override);
    request.add_rule(None, Verdict::Disallowed, "/cart/")?;
    consume(robots.apply_edit(&request)?)
}

/// Returns the mean time of `case`. It includes parsing both files, which cache their rules.
fn measure_seconds(case: &Case, rule_count: usize) -> Result<f64> {
    let body = inputs::generate_robots_txt(RobotsSpec {
        rule_count,
        ..RobotsSpec::TYPICAL
    });
    let reduced = inputs::remove_every_tenth_line(&body);
    let start = Instant::now();
    let mut run_count = 0;
    while start.elapsed().as_secs_f64() < MIN_SECONDS {
        let [old, new] = [&body, &reduced].map(|body| RobotsTxt::parse_bytes(body.as_bytes()));
        (case.run)(&old, &new)?;
        run_count += 1;
    }
    Ok(start.elapsed().as_secs_f64() / f64::from(run_count))
}
