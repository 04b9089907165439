//! The workloads that exercise the scheduler alone.

use crate::definition::*;
use crate::Outcome;
use std::future::Future;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use tokio::sync::mpsc;

pub async fn spawn(batches: u64) -> Outcome<u64> {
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

pub async fn take_turns(each: u64, threads: usize) -> Outcome<u64> {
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

pub async fn channel(trips: u64) -> Outcome<u64> {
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

pub async fn fork_join(trees: u64) -> Outcome<u64> {
    for _ in 0..trees {
        check_sum(fork(0, TREE_LEAVES).await?, TREE_LEAVES)?;
    }
    Ok(trees * TREE_TASKS)
}
