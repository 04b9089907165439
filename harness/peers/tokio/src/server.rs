//! A task for each connection, each with its own read buffer, as in Tokio's examples.

use crate::{http::Http, Outcome};
use std::future::Future;
use std::io;
use std::os::unix::io::FromRawFd;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, UdpSocket, UnixListener};

/// The same as every other server's.
pub const BUFFER_BYTES: usize = (64 << 10) + 64;
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);
const SOCKET: i32 = 3;

async fn echo(mut stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
    let mut buffer = Vec::with_capacity(BUFFER_BYTES);
    while stream.read_buf(&mut buffer).await? > 0 {
        stream.write_all(&buffer).await?;
        buffer.clear();
    }
    Ok(())
}

async fn echo_datagrams(socket: UdpSocket) {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        if let Ok((count, sender)) = socket.recv_from(&mut buffer).await {
            let _lost = socket.send_to(&buffer[..count], sender).await;
        }
    }
}

async fn adopt<Stream, Address>(
    accept: impl Future<Output = io::Result<(Stream, Address)>>,
    http: Option<Http>,
) where
    Stream: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let accepted = accept.await.map(|(stream, _)| stream);
    match (accepted, http) {
        (Ok(stream), Some(http)) => drop(tokio::spawn(http.converse(stream))),
        (Ok(stream), None) => drop(tokio::spawn(echo(stream))),
        (Err(error), _) if error.kind() == io::ErrorKind::ConnectionAborted => {}
        (Err(_), _) => tokio::time::sleep(ACCEPT_PAUSE).await,
    }
}

async fn listen(transport: String, threads: usize, http: Option<Http>) -> io::Result<()> {
    // SAFETY: in each arm, the parent left the socket there for this process, and nothing else owns it.
    match transport.as_str() {
        "tcp" => {
            let listener = unsafe { std::net::TcpListener::from_raw_fd(SOCKET) };
            listener.set_nonblocking(true)?;
            let listener = TcpListener::from_std(listener)?;
            loop {
                adopt(listener.accept(), http).await;
            }
        }
        "unix" => {
            let listener = unsafe { std::os::unix::net::UnixListener::from_raw_fd(SOCKET) };
            listener.set_nonblocking(true)?;
            let listener = UnixListener::from_std(listener)?;
            loop {
                adopt(listener.accept(), http).await;
            }
        }
        _ => {
            let socket = unsafe { std::net::UdpSocket::from_raw_fd(SOCKET) };
            socket.set_nonblocking(true)?;
            for _ in 0..threads {
                tokio::spawn(echo_datagrams(UdpSocket::from_std(socket.try_clone()?)?));
            }
            std::future::pending().await
        }
    }
}

pub fn serve(workload: &str, transport: &str, threads: usize, reply_size: usize) -> Outcome {
    let http = (workload == "http").then(|| Http::new(reply_size));
    let runtime = crate::runtime(threads)?;
    // Spawned, so that it runs on a worker and not on one more thread.
    let listening = runtime.spawn(listen(transport.to_owned(), threads, http));
    Ok(runtime.block_on(listening)??)
}
