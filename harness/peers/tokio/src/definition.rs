//! The sizes, inputs and checks of harness/workloads/in_process/definition.hpp, which explains them.

use crate::Outcome;
use std::time::Duration;
use tokio::time::Instant;

pub const INPUT_SEED: u64 = 1;
pub const SPAWN_BATCH: u64 = 1000;
pub const YIELD_TASKS: u64 = 200;
pub const CHANNEL_CAPACITY: usize = 1;
pub const TREE_WIDTH: u64 = 10;
pub const TREE_LEAVES: u64 = 1_000_000;
pub const TREE_TASKS: u64 = (TREE_LEAVES * TREE_WIDTH - 1) / (TREE_WIDTH - 1);
pub const TIMER_COUNT: u64 = 100_000;
pub const SLEEP_TIME: Duration = Duration::from_micros(250);
pub const IDLE_TIME: Duration = Duration::from_millis(1);
pub const FILE_READERS: u64 = 32;
pub const FILE_BLOCK_BYTES: usize = 4096;
pub const FILE_BLOCKS: u64 = 16_384;

pub fn groups(operations: u64, size: u64) -> u64 {
    operations.saturating_sub(1) / size + 1
}

pub fn check_equal(what: &str, actual: u64, expected: u64) -> Outcome {
    if actual == expected {
        return Ok(());
    }
    Err(format!("wrong result: {what} is {actual}, not {expected}").into())
}

pub fn check_sum(sum: u64, count: u64) -> Outcome {
    check_equal("the sum", sum, count * (count - 1) / 2)
}

pub fn check_block(block: &[u8], offset: u64) -> Outcome {
    check_equal("the length of a read", block.len() as u64, FILE_BLOCK_BYTES as u64)?;
    for stamp in [&block[..8], &block[FILE_BLOCK_BYTES - 8..]] {
        check_equal("a block's stamp", u64::from_ne_bytes(stamp.try_into()?), offset + 1)?;
    }
    Ok(())
}

pub fn lateness(deadline: Instant) -> Outcome<Duration> {
    Ok(Instant::now().checked_duration_since(deadline).ok_or("wrong result: a sleep ended early")?)
}

/// SplitMix64, drawing the same numbers as harness/measure/random.hpp.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut value = self.0;
        value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((value ^ (value >> 31)) >> 32) * bound) >> 32
    }

    pub fn timer_delay(&mut self) -> Duration {
        Duration::from_millis(10_000 + self.below(50_000))
    }
}
