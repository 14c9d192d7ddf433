//! Processes batches on multiple threads and writes their output in input order.
//!
//! The same thread reads, processes and writes a batch, so the data stays in one core's cache.

use std::num::NonZero;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{Scope, ScopedJoinHandle};
use std::time::Duration;
use std::{io, thread};

use crate::cli::diagnostic::Diagnostic;
use crate::cli::parallel::count_cores;

/// Additional threads would only block on the reader, and each holds a batch and its output in
/// memory.
const MAX_THREADS: usize = 8;
/// Number of batches processed before threads are spawned: a short input finishes before they could
/// start.
const SINGLE_THREADED_BATCH_COUNT: usize = 3;
/// A batch's output is flushed when it exceeds this size, which bounds memory regardless of the
/// output per row.
const MAX_BUFFERED_OUTPUT_BYTES: usize = 1 << 20;

/// Time without a completed batch after which more threads are spawned, until there are
/// `MAX_BLOCKING_THREADS`.
const STALL_TIMEOUT: Duration = Duration::from_millis(100);
const MAX_BLOCKING_THREADS: usize = 32;

#[derive(Clone, Copy)]
pub struct ThreadOptions {
    /// The default is the number of cores.
    pub count: Option<NonZero<usize>>,
    /// Whether processing may block on network I/O. If so, extra threads continue with later
    /// batches.
    pub may_block: bool,
}

pub trait BatchSource: Send {
    type Batch: Default;

    /// Returns false at the end of input. Errors are stored in `batch`, so that they are reported
    /// in input order.
    fn fill_batch(&mut self, batch: &mut Self::Batch) -> bool;
}

/// Receives output rows and their diagnostics.
pub type Sink<'a> = &'a mut (dyn FnMut(&[u8], &[Diagnostic]) -> io::Result<()> + Send);

/// Serializes writes to the sink in batch order.
struct OrderedWriter<'s> {
    state: Mutex<WriterState<'s>>,
    batch_index_changed: Condvar,
}

struct WriterState<'s> {
    sink: Sink<'s>,
    /// Index of the only batch that may write.
    next_batch_index: usize,
    write_error: Option<io::Error>,
}

/// The sink failed on this or another thread, so the worker must stop.
pub struct WriteAborted;

/// The buffered output of one batch.
pub struct BatchOutput<'a, 's> {
    pub rows: Vec<u8>,
    pub diagnostics: Vec<Diagnostic>,
    batch_index: usize,
    writer: &'a OrderedWriter<'s>,
}

impl BatchOutput<'_, '_> {
    #[inline]
    pub fn flush_if_full(&mut self) -> Result<(), WriteAborted> {
        let is_full = self.rows.len() > MAX_BUFFERED_OUTPUT_BYTES || self.diagnostics.len() > 1000;
        if is_full {
            self.flush_output(false)
        } else {
            Ok(())
        }
    }

    fn flush_output(&mut self, ends_batch: bool) -> Result<(), WriteAborted> {
        let OrderedWriter {
            state,
            batch_index_changed: turn_changed,
        } = self.writer;
        let wait_result = turn_changed.wait_while(lock_mutex(state), |state| {
            state.next_batch_index != self.batch_index && state.write_error.is_none()
        });
        let mut state = wait_result.unwrap_or_else(PoisonError::into_inner);
        if state.write_error.is_none() {
            state.write_error = (state.sink)(&self.rows, &self.diagnostics).err();
        }
        self.rows.clear();
        self.diagnostics.clear();
        state.next_batch_index += usize::from(ends_batch);
        turn_changed.notify_all();
        if state.write_error.is_some() {
            Err(WriteAborted)
        } else {
            Ok(())
        }
    }
}

struct SharedReader<S> {
    source: S,
    batches_read: usize,
}

/// State shared by all threads.
struct Pipeline<'s, S, N, F> {
    reader: Mutex<SharedReader<S>>,
    writer: OrderedWriter<'s>,
    new_worker: N,
    process_batch: F,
}

impl<S: BatchSource, W: Send, N, F> Pipeline<'_, S, N, F>
where
    N: Fn() -> W + Sync,
    F: Fn(&mut W, &S::Batch, &mut BatchOutput<'_, '_>) -> Result<(), WriteAborted> + Sync,
{
    /// Ignores spawn errors: fewer threads only make the run slower.
    fn spawn_threads<'a>(
        &'a self,
        count: usize,
        scope: &'a Scope<'a, '_>,
    ) -> Vec<ScopedJoinHandle<'a, W>>
    where
        W: 'a,
    {
        let spawn_results = (0..count)
            .map(|_| thread::Builder::new().spawn_scoped(scope, || self.run_worker(|_| {})));
        spawn_results.flatten().collect()
    }

    /// Doubles the number of extra threads whenever no batch completes within `STALL_TIMEOUT`,
    /// until `done_receiver` is disconnected.
    fn add_threads_while_stalled<'a>(
        &'a self,
        scope: &'a Scope<'a, '_>,
        done_receiver: &Receiver<()>,
    ) -> Vec<ScopedJoinHandle<'a, W>>
    where
        W: 'a,
    {
        let mut extra_threads = Vec::new();
        let mut last_batch_index = 0;
        while extra_threads.len() < MAX_BLOCKING_THREADS
            && done_receiver.recv_timeout(STALL_TIMEOUT) == Err(RecvTimeoutError::Timeout)
        {
            let batch_index = lock_mutex(&self.writer.state).next_batch_index;
            if std::mem::replace(&mut last_batch_index, batch_index) == batch_index {
                extra_threads.extend(self.spawn_threads(extra_threads.len().max(2), scope));
            }
        }
        extra_threads
    }
    /// Processes batches until the source is exhausted. `on_batch` receives each batch index.
    fn run_worker(&self, mut on_batch: impl FnMut(usize)) -> W {
        let mut worker = (self.new_worker)();
        let mut batch = S::Batch::default();
        let mut output = BatchOutput {
            rows: Vec::new(),
            diagnostics: Vec::new(),
            batch_index: 0,
            writer: &self.writer,
        };
        while let Some(batch_index) = self.read_batch(&mut batch) {
            output.batch_index = batch_index;
            on_batch(batch_index);
            if (self.process_batch)(&mut worker, &batch, &mut output)
                .and_then(|()| output.flush_output(true))
                .is_err()
            {
                break;
            }
        }
        worker
    }

    fn read_batch(&self, batch: &mut S::Batch) -> Option<usize> {
        let mut reader = lock_mutex(&self.reader);
        if !reader.source.fill_batch(batch) {
            return None;
        }
        reader.batches_read += 1;
        Some(reader.batches_read - 1)
    }
}

/// Returns each thread's worker, so that the caller can merge their results.
pub fn run_pipeline<S: BatchSource, W: Send>(
    source: S,
    threads: ThreadOptions,
    sink: Sink<'_>,
    new_worker: impl Fn() -> W + Sync,
    process_batch: impl Fn(&mut W, &S::Batch, &mut BatchOutput<'_, '_>) -> Result<(), WriteAborted>
    + Sync,
) -> io::Result<Vec<W>> {
    let pipeline = Pipeline {
        reader: Mutex::new(SharedReader {
            source,
            batches_read: 0,
        }),
        writer: OrderedWriter {
            state: Mutex::new(WriterState {
                sink,
                next_batch_index: 0,
                write_error: None,
            }),
            batch_index_changed: Condvar::new(),
        },
        new_worker,
        process_batch,
    };
    let workers = thread::scope(|scope| {
        let (done_sender, done_receiver) = mpsc::channel();
        let pipeline = &pipeline;
        let stall_monitor = threads.may_block.then(|| {
            scope.spawn(move || pipeline.add_threads_while_stalled(scope, &done_receiver))
        });
        let mut handles = Vec::new();
        let mut workers = vec![pipeline.run_worker(|batch_index| {
            if batch_index == SINGLE_THREADED_BATCH_COUNT {
                handles = pipeline.spawn_threads(resolve_thread_count(threads.count) - 1, scope);
            }
        })];
        drop(done_sender);
        handles.extend(stall_monitor.into_iter().flat_map(join_thread));
        workers.extend(handles.into_iter().map(join_thread));
        workers
    });
    let write_error = lock_mutex(&pipeline.writer.state).write_error.take();
    write_error.map_or(Ok(workers), Err)
}

fn join_thread<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn resolve_thread_count(requested: Option<NonZero<usize>>) -> usize {
    requested
        .map_or_else(count_cores, NonZero::get)
        .min(MAX_THREADS)
}

fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
