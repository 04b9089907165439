//! The Tokio peer. `unpark` starts it in one of two ways:
//!
//!     serve WORKLOAD tcp|unix|udp THREADS REPLY_SIZE     with the socket at descriptor 3
//!     run WORKLOAD THREADS FILE                          steered over standard input and output

mod definition;
mod http;
mod in_process;
mod offloading;
mod scheduling;
mod server;
mod waiting;

use std::error::Error;
use std::process::ExitCode;
use tokio::runtime::{Builder, Runtime};

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

fn runtime(threads: usize) -> std::io::Result<Runtime> {
    if threads == 1 {
        Builder::new_current_thread().enable_all().build()
    } else {
        Builder::new_multi_thread().worker_threads(threads).enable_all().build()
    }
}

fn dispatch(arguments: &[&str]) -> Outcome {
    match *arguments {
        ["serve", workload, transport, threads, reply_size] => {
            server::serve(workload, transport, threads.parse()?, reply_size.parse()?)
        }
        ["run", workload, threads, file] => in_process::obey(workload, threads.parse()?, file),
        _ => Err("only `unpark` starts this program".into()),
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
