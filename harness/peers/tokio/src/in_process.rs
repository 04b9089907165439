//! Sets up an in-process workload, and runs it as `unpark` asks.

use crate::definition::*;
use crate::offloading::{pool, read_file, Reader};
use crate::scheduling::{channel, fork_join, spawn, take_turns};
use crate::waiting::{sleep, Timers, WakingThread};
use crate::Outcome;
use std::io::{BufRead, BufWriter, Write};
use std::time::Duration;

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
