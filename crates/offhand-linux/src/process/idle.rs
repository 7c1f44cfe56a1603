//! Whether an app has nothing left to do, not even what it puts off until it is idle, which a ping overtakes.

use std::time::Duration;

use procfs::process::Task;

use super::info;

/// The time between the two samples in which no thread may have woken.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(2);
const TWO_FRAMES: Duration = Duration::from_millis(35);

/// The main thread, and those whose names begin with `prefix`.
fn input_threads(pid: u32, prefix: Option<&str>) -> Vec<Task> {
    let Some(process) = info::open(pid) else { return Vec::new() };
    let mut threads = Vec::from_iter(process.task_main_thread());
    if let Some(prefix) = prefix {
        let all = process.tasks().into_iter().flatten().flatten();
        threads.extend(all.filter(|thread| thread.stat().is_ok_and(|stat| stat.comm.starts_with(prefix))));
    }
    threads
}

/// How often a thread has gone to sleep, if it sleeps now. One that has ended sleeps for good.
fn times_slept(thread: &Task) -> Option<u64> {
    if thread.stat().is_ok_and(|stat| matches!(stat.state, 'R' | 'D')) {
        return None;
    }
    Some(thread.status().ok().and_then(|status| status.voluntary_ctxt_switches).unwrap_or(0))
}

/// Whether the threads that handle input sleep through a short while. `thread_prefix` names those besides the main
/// one. `meanwhile` gets whatever they may be waiting for to answer.
pub(crate) fn is_idle(pid: u32, thread_prefix: Option<&str>, meanwhile: impl FnOnce()) -> bool {
    sleep_throughout(&input_threads(pid, thread_prefix), || {
        std::thread::sleep(SAMPLE_INTERVAL);
        meanwhile();
    })
}

/// Whether the main thread sleeps for so long that no animation can be under way.
pub(crate) fn is_still(pid: u32) -> bool {
    let threads = input_threads(pid, None);
    !threads.is_empty() && sleep_throughout(&threads, || std::thread::sleep(TWO_FRAMES))
}

fn sleep_throughout(threads: &[Task], pause: impl FnOnce()) -> bool {
    let sample = || threads.iter().map(times_slept).sum::<Option<u64>>();
    let before = sample();
    pause();
    before.is_some() && before == sample()
}

/// Whether the main thread runs at each of a few samples. One that only draws a frame or answers a call sleeps at some.
pub(crate) fn is_working(pid: u32) -> bool {
    const SAMPLES: usize = 5;
    let threads = input_threads(pid, None);
    let runs_on = |_| {
        let runs = threads.iter().any(|thread| times_slept(thread).is_none());
        if runs {
            std::thread::sleep(SAMPLE_INTERVAL);
        }
        runs
    };
    (0..SAMPLES).all(runs_on)
}
