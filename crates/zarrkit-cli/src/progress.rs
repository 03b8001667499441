//! The progress bar: on standard error if that is a terminal, and otherwise nowhere.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use zarrkit::{Progress, ProgressUnit};

/// A callback for a chore's `on_progress`, which draws a bar labelled `verb`.
///
/// The bar is wiped when the callback is dropped, so drop the chore before printing its result.
pub(crate) fn bar(verb: &'static str) -> impl Fn(Progress) -> ControlFlow<()> + Send + Sync {
    let bar = OnceLock::new();
    move |progress| {
        let bar = bar.get_or_init(|| new_bar(verb, progress.unit()));
        if bar.length() != Some(progress.total()) {
            bar.set_length(progress.total());
        }
        bar.set_position(progress.done());
        ControlFlow::Continue(())
    }
}

fn new_bar(verb: &'static str, unit: ProgressUnit) -> ProgressBar {
    let amounts = match unit {
        ProgressUnit::Bytes => "{binary_bytes} of {binary_total_bytes}, {binary_bytes_per_sec}",
        _ => "{human_pos} of {human_len} nodes, {per_sec:0}",
    };
    let template = format!("{verb} {{wide_bar}} {amounts}, {{eta}} left");
    ProgressBar::with_draw_target(None, ProgressDrawTarget::stderr())
        .with_style(ProgressStyle::with_template(&template).expect("the template is well formed"))
        .with_finish(ProgressFinish::AndClear)
}
