//! Tokio's counterparts of the in-process workloads.

use crate::definition::*;
use crate::Outcome;
use std::future::Future;
use std::io::{BufRead, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};
use std::time::Duration;
use tokio::sync::{mpsc, Notify};
use tokio::time::{sleep_until, Instant, Sleep};

/// What is set up before the first run, and lasts between runs.
enum Workload {
    Spawn,
    Yield { threads: usize },
    Channel,
    ForkJoin,
    Wake(WakingThread),
    TimerReset(Timers),
    Sleep,
    Pool,
    File(Vec<Reader>),
    Idle,
}

impl Workload {
    fn new(name: &str, threads: usize, path: &str) -> Outcome<Self> {
        Ok(match name {
            "spawn" => Self::Spawn,
            "yield" => Self::Yield { threads },
            "channel" => Self::Channel,
            "fork-join" => Self::ForkJoin,
            "wake" => Self::Wake(WakingThread::new()),
            "timer-reset" => Self::TimerReset(Timers::new()),
            "sleep" => Self::Sleep,
            "pool" => Self::Pool,
            "file" => Self::File(Reader::all(path)?),
            "idle" => {
                let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
                listener.set_nonblocking(true)?;
                let listener = tokio::net::TcpListener::from_std(listener)?;
                tokio::spawn(async move { listener.accept().await });
                Self::Idle
            }
            _ => return Err(format!("no counterpart of {name}").into()),
        })
    }

    async fn run(&mut self, operations: u64, latency: &mut Vec<Duration>) -> Outcome<u64> {
        match self {
            Self::Spawn => spawn(groups(operations, SPAWN_BATCH)).await,
            Self::Yield { threads } => take_turns(groups(operations, YIELD_TASKS), *threads).await,
            Self::Channel => channel(operations).await,
            Self::ForkJoin => fork_join(groups(operations, TREE_TASKS)).await,
            Self::Wake(thread) => thread.run(operations, latency).await,
            Self::TimerReset(timers) => timers.run(operations).await,
            Self::Sleep => sleep(operations, SLEEP_TIME, |late| latency.push(late)).await,
            Self::Pool => pool(groups(operations, 1)).await,
            Self::File(readers) => read_file(readers, groups(operations, FILE_READERS)).await,
            Self::Idle => sleep(1, IDLE_TIME.mul_f64(operations as f64), drop).await.map(|_| operations),
        }
    }
}

/// Says `ok` when set up, then answers each `OPERATIONS` with `ok DONE LATENCY_NS...`.
pub fn obey(name: &str, threads: usize, path: &str) -> Outcome {
    let runtime = crate::runtime(threads)?;
    let _context = runtime.enter();
    let mut workload = Workload::new(name, threads, path)?;
    println!("ok");
    for line in std::io::stdin().lock().lines() {
        let operations = line?.parse()?;
        // Spawned: a block_on future is not on a worker, and would pay for a remote queue.
        let run = runtime.spawn(async move {
            let mut latency = Vec::new();
            (workload.run(operations, &mut latency).await, latency, workload)
        });
        let (done, latency, kept) = runtime.block_on(run)?;
        workload = kept;
        let mut answer = BufWriter::new(std::io::stdout().lock());
        write!(answer, "ok {}", done?)?;
        for sample in latency {
            write!(answer, " {}", sample.as_nanos())?;
        }
        writeln!(answer)?;
    }
    Ok(())
}

async fn spawn(batches: u64) -> Outcome<u64> {
    let mut tasks = Vec::new();
    for _ in 0..batches {
        tasks.extend((0..SPAWN_BATCH).map(|number| tokio::spawn(async move { number })));
        let mut sum = 0;
        for task in tasks.drain(..) {
            sum += task.await?;
        }
        check_sum(sum, SPAWN_BATCH)?;
    }
    Ok(batches * SPAWN_BATCH)
}

async fn take_turns(each: u64, threads: usize) -> Outcome<u64> {
    static RUNNING: AtomicU64 = AtomicU64::new(0);
    static OVERLAPPED: AtomicBool = AtomicBool::new(false);
    OVERLAPPED.store(false, SeqCst);
    let yielder = || async move {
        OVERLAPPED.fetch_or(RUNNING.fetch_add(1, SeqCst) > 0, SeqCst);
        let mut yields = 0;
        while yields < each {
            tokio::task::yield_now().await;
            yields += 1;
        }
        RUNNING.fetch_sub(1, SeqCst);
        yields
    };
    let tasks: Vec<_> = (0..YIELD_TASKS).map(|_| tokio::spawn(yielder())).collect();
    let mut yields = 0;
    for task in tasks {
        yields += task.await?;
    }
    if threads == 1 && !OVERLAPPED.load(SeqCst) {
        return Err("wrong result: no yield let another task run".into());
    }
    check_equal("the number of yields", yields, each * YIELD_TASKS).map(|()| yields)
}

async fn channel(trips: u64) -> Outcome<u64> {
    let (ask, mut asked) = mpsc::channel::<u64>(CHANNEL_CAPACITY);
    let (answer, mut answered) = mpsc::channel(CHANNEL_CAPACITY);
    tokio::spawn(async move {
        while let Some(number) = asked.recv().await {
            answer.send(number + 1).await?;
        }
        Outcome::Ok(())
    });
    let mut number = 0;
    for _ in 0..trips {
        ask.send(number).await?;
        number = answered.recv().await.ok_or("the channel closed")?;
    }
    check_equal("the last number", number, trips).map(|()| trips)
}

// Not an `async fn`: the compiler cannot infer that a recursive one is Send.
#[allow(clippy::manual_async_fn)]
fn subtree(first: u64, leaves: u64) -> impl Future<Output = u64> + Send {
    async move {
        if leaves == 1 {
            return first;
        }
        let part = leaves / TREE_WIDTH;
        let children: [_; TREE_WIDTH as usize] =
            std::array::from_fn(|index| fork(first + index as u64 * part, part));
        let mut sum = 0;
        for child in children {
            sum += child.await.expect("no child is aborted");
        }
        sum
    }
}

fn fork(first: u64, leaves: u64) -> tokio::task::JoinHandle<u64> {
    tokio::spawn(subtree(first, leaves))
}

async fn fork_join(trees: u64) -> Outcome<u64> {
    for _ in 0..trees {
        check_sum(fork(0, TREE_LEAVES).await?, TREE_LEAVES)?;
    }
    Ok(trees * TREE_TASKS)
}

#[derive(Default)]
struct Wakeup {
    requested: AtomicBool,
    at: Mutex<Option<Instant>>,
    notify: Notify,
}

struct WakingThread {
    wakeup: Arc<Wakeup>,
    thread: std::thread::JoinHandle<()>,
}

impl WakingThread {
    fn new() -> Self {
        let wakeup = Arc::new(Wakeup::default());
        let shared = wakeup.clone();
        let thread = std::thread::spawn(move || loop {
            std::thread::park();
            if shared.requested.swap(false, SeqCst) {
                *shared.at.lock().expect("a panic aborts") = Some(Instant::now());
                shared.notify.notify_one();
            }
        });
        Self { wakeup, thread }
    }

    async fn run(&self, wakes: u64, latency: &mut Vec<Duration>) -> Outcome<u64> {
        for _ in 0..wakes {
            self.wakeup.requested.store(true, SeqCst);
            self.thread.thread().unpark();
            self.wakeup.notify.notified().await;
            let at = self.wakeup.at.lock().expect("a panic aborts").take();
            latency.push(at.ok_or("wrong result: a task ran before its wake")?.elapsed());
        }
        Ok(wakes)
    }
}

#[derive(Default)]
struct Firings(AtomicU64);

impl Wake for Firings {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

struct Timers {
    timers: Vec<Pin<Box<Sleep>>>,
    random: Random,
    /// The waker of every timer but the first, which a run awaits.
    stray: Arc<Firings>,
}

impl Timers {
    fn new() -> Self {
        let mut random = Random(INPUT_SEED);
        let stray = Arc::new(Firings::default());
        let waker = Waker::from(stray.clone());
        let arm = |index| {
            let mut timer = Box::pin(tokio::time::sleep(random.timer_delay()));
            if index > 0 {
                let _pending = timer.as_mut().poll(&mut Context::from_waker(&waker));
            }
            timer
        };
        let timers = (0..TIMER_COUNT).map(arm).collect();
        Self { timers, random, stray }
    }

    async fn run(&mut self, moves: u64) -> Outcome<u64> {
        let now = Instant::now();
        for _ in 0..moves {
            let index = self.random.below(TIMER_COUNT) as usize;
            self.timers[index].as_mut().reset(now + self.random.timer_delay());
        }
        let first = &mut self.timers[0];
        first.as_mut().reset(now);
        first.as_mut().await;
        first.as_mut().reset(now + self.random.timer_delay());
        check_equal("timers fired", 1 + self.stray.0.load(SeqCst), 1).map(|()| moves)
    }
}

async fn sleep(count: u64, time: Duration, mut record: impl FnMut(Duration)) -> Outcome<u64> {
    for _ in 0..count {
        let deadline = Instant::now() + time;
        sleep_until(deadline).await;
        record(lateness(deadline)?);
    }
    Ok(count)
}

async fn pool(jobs: u64) -> Outcome<u64> {
    let mut sum = 0;
    for number in 0..jobs {
        let submitter = std::thread::current().id();
        sum +=
            tokio::task::spawn_blocking(move || number + u64::from(std::thread::current().id() == submitter))
                .await?;
    }
    check_sum(sum, jobs).map(|()| jobs)
}

struct Reader {
    file: &'static std::fs::File,
    random: Random,
    block: Vec<u8>,
}

impl Reader {
    fn all(path: &str) -> Outcome<Vec<Self>> {
        let file = &*Box::leak(Box::new(std::fs::File::open(path)?));
        let reader =
            |index| Self { file, random: Random(INPUT_SEED + index), block: vec![0; FILE_BLOCK_BYTES] };
        Ok((0..FILE_READERS).map(reader).collect())
    }

    /// tokio::fs has no read at an offset. This is what it does inside, less a seek and a copy.
    async fn read(mut self, blocks: u64) -> Outcome<Self> {
        for _ in 0..blocks {
            let offset = self.random.below(FILE_BLOCKS) * FILE_BLOCK_BYTES as u64;
            let job = move || (self.file.read_at(&mut self.block, offset), self);
            let (count, kept) = tokio::task::spawn_blocking(job).await?;
            self = kept;
            check_block(&self.block[..count?], offset)?;
        }
        Ok(self)
    }
}

async fn read_file(readers: &mut Vec<Reader>, each: u64) -> Outcome<u64> {
    let tasks: Vec<_> = readers.drain(..).map(|reader| tokio::spawn(reader.read(each))).collect();
    for task in tasks {
        readers.push(task.await??);
    }
    Ok(each * FILE_READERS)
}
