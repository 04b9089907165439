//! The workloads that use the blocking pool.

use crate::definition::*;
use crate::Outcome;
use std::os::unix::fs::FileExt;

pub async fn pool(jobs: u64) -> Outcome<u64> {
    let mut sum = 0;
    for number in 0..jobs {
        let submitter = std::thread::current().id();
        sum +=
            tokio::task::spawn_blocking(move || number + u64::from(std::thread::current().id() == submitter))
                .await?;
    }
    check_sum(sum, jobs).map(|()| jobs)
}

pub struct Reader {
    file: &'static std::fs::File,
    random: Random,
    block: Vec<u8>,
}

impl Reader {
    pub fn all(path: &str) -> Outcome<Vec<Self>> {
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

pub async fn read_file(readers: &mut Vec<Reader>, each: u64) -> Outcome<u64> {
    let tasks: Vec<_> = readers.drain(..).map(|reader| tokio::spawn(reader.read(each))).collect();
    for task in tasks {
        readers.push(task.await??);
    }
    Ok(each * FILE_READERS)
}
