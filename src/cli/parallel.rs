//! Runs slow jobs, such as fetches and proofs, on several threads.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, mpsc};

pub fn count_cores() -> usize {
    // Each query reads cgroup files.
    static CORE_COUNT: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORE_COUNT
}

/// Runs `job` on up to `concurrency` items at a time, and passes each result to `on_result` in item
/// order. An idle thread takes the next item, so a slow item delays only the delivery of later
/// results.
pub fn map_in_parallel<'i, T: Sync, R: Send, E>(
    items: &'i [T],
    concurrency: usize,
    job: impl Fn(&'i T) -> R + Sync,
    mut on_result: impl FnMut(&T, R) -> Result<(), E>,
) -> Result<(), E> {
    if concurrency.min(items.len()) <= 1 {
        return items.iter().try_for_each(|item| on_result(item, job(item)));
    }
    let next_index = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(concurrency);
        for sender in vec![sender; concurrency.min(items.len())] {
            let (next_index, job) = (&next_index, &job);
            scope.spawn(move || {
                loop {
                    let index = next_index.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else {
                        return;
                    };
                    if sender.send((index, job(item))).is_err() {
                        return;
                    }
                }
            });
        }
        let mut pending_results = HashMap::new();
        let mut next_result_index = 0;
        for (index, result) in receiver {
            pending_results.insert(index, result);
            while let Some(result) = pending_results.remove(&next_result_index) {
                on_result(&items[next_result_index], result)?;
                next_result_index += 1;
            }
        }
        Ok(())
    })
}

/// Items that any number of threads take in order, each once.
pub struct WorkQueue<T> {
    items: Vec<T>,
    next_index: AtomicUsize,
}

impl<T: Sync> WorkQueue<T> {
    pub fn new(items: Vec<T>) -> Self {
        Self {
            items,
            next_index: AtomicUsize::new(0),
        }
    }

    /// Includes the items that have been taken.
    pub fn count_items(&self) -> usize {
        self.items.len()
    }

    pub fn take_next(&self) -> Option<&T> {
        self.items
            .get(self.next_index.fetch_add(1, Ordering::Relaxed))
    }

    /// Runs `job` on the remaining items. The calling thread counts toward `concurrency`.
    pub fn run_in_parallel(&self, concurrency: usize, job: impl Fn(&T) -> ControlFlow<()> + Sync) {
        let run_worker = || {
            while let Some(item) = self.take_next()
                && job(item).is_continue()
            {}
        };
        std::thread::scope(|scope| {
            for _ in 1..concurrency.min(self.items.len()) {
                scope.spawn(run_worker);
            }
            run_worker();
        });
    }
}
