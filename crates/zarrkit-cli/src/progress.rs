//! The progress bar: on standard error if that is a terminal, and otherwise nowhere.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use zarrkit::{Progress, ProgressUnit};

/// A callback for a chore's `on_progress`, which draws a bar labelled `verb`.
///
/// The bar is wiped when the callback is dropped, so drop the chore before printing its result.
pub(crate) fn bar(verb: &'static str) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync {
    let bar = OnceLock::new();
    move |progress| {
        let bar = bar.get_or_init(|| new_bar(verb, progress));
        if bar.length() != Some(progress.total()) {
            bar.set_length(progress.total());
        }
        bar.set_position(progress.done());
        ControlFlow::Continue(())
    }
}

/// A [`bar`] that appears only after a second, for output that may reach the terminal through a pipe.
pub(crate) fn late_bar(verb: &'static str) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync {
    let (start, bar) = (Instant::now(), bar(verb));
    move |progress| match start.elapsed() < Duration::from_secs(1) {
        true => ControlFlow::Continue(()),
        false => bar(progress),
    }
}

fn new_bar(verb: &'static str, first: Progress) -> ProgressBar {
    let amounts = match first.unit() {
        ProgressUnit::Bytes => "{binary_bytes} of {binary_total_bytes}, {binary_bytes_per_sec}",
        _ => "{human_pos} of {human_len} nodes, {per_sec:0}",
    };
    let template = format!("{verb} {{wide_bar}} {amounts}, {{eta}} left");
    let bar = ProgressBar::with_draw_target(Some(first.total()), ProgressDrawTarget::stderr())
        .with_style(ProgressStyle::with_template(&template).expect("the template is well formed"))
        .with_finish(ProgressFinish::AndClear)
        .with_position(first.done());
    // Work that was done before the bar appeared must not count towards the rate.
    bar.reset_eta();
    bar
}
