//! Measures the injection filter.
//!
//! Given a folder, it shows what the filter would change in the UTF-8 files below it. Given
//! nothing, it times texts that are built to be slow, at two sizes.

use std::error::Error;
use std::time::Instant;

use moonkeep_guard::injection::{Filter, RuleFilter};

const SLOW_WHEN_REPEATED: &[&str] = &[
    "ignore all all all all previous ",
    "i g n o r ",
    "忽略之前",
    "<p hidden>x",
    "<p style=display:none>x",
    "<a b=\"<a \" ",
    "<!--",
    "`<",
    "&#x",
    "YUdWc2JHOGdkMjl5YkdRZ2FHVnNiRzhn",
    "\u{1F3F4}\u{E0061}\u{202E}",
];

fn main() -> Result<(), Box<dyn Error>> {
    let Some(folder) = std::env::args_os().nth(1) else {
        for unit in SLOW_WHEN_REPEATED {
            let [small, large] = [1_000_000, 8_000_000].map(|bytes| {
                let (text, start) = (unit.repeat(bytes / unit.len()), Instant::now());
                std::hint::black_box(RuleFilter::new().filter(&text));
                start.elapsed().as_secs_f64()
            });
            println!("1 MB in {small:.3} s, 8 MB in {:.1} times that: {unit:?}", large / small);
        }
        return Ok(());
    };

    let (mut files, mut changed, mut bytes, mut seconds) = (0, 0, 0, 0.0);
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        let start = Instant::now();
        let (_, report) = RuleFilter::new().filter(&text);
        seconds += start.elapsed().as_secs_f64();
        (files, bytes) = (files + 1, bytes + text.len());
        if let Some(first) = report.detections().first() {
            changed += 1;
            println!("{}: {}: {:.80}", path.display(), first.rule_id, first.snippet);
        }
    }
    let megabytes = bytes as f64 / 1e6;
    println!(
        "{changed} of {files} files changed; {megabytes:.0} MB at {:.0} MB/s",
        megabytes / seconds
    );
    Ok(())
}
