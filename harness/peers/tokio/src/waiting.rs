//! The workloads that wait for another thread or for a timer.

use crate::definition::*;
use crate::Outcome;
use std::future::Future;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::{sleep_until, Instant, Sleep};

#[derive(Default)]
struct Wakeup {
    requested: AtomicBool,
    at: Mutex<Option<Instant>>,
    notify: Notify,
}

pub struct WakingThread {
    wakeup: Arc<Wakeup>,
    thread: std::thread::JoinHandle<()>,
}

impl WakingThread {
    pub fn new() -> Self {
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

    pub async fn run(&self, wakes: u64, latency: &mut Vec<Duration>) -> Outcome<u64> {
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

pub struct Timers {
    timers: Vec<Pin<Box<Sleep>>>,
    random: Random,
    /// The waker of every timer but the first, which a run awaits.
    stray: Arc<Firings>,
}

impl Timers {
    pub fn new() -> Self {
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

    pub async fn run(&mut self, moves: u64) -> Outcome<u64> {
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

pub async fn sleep(count: u64, time: Duration, mut record: impl FnMut(Duration)) -> Outcome<u64> {
    for _ in 0..count {
        let deadline = Instant::now() + time;
        sleep_until(deadline).await;
        record(lateness(deadline)?);
    }
    Ok(count)
}
