//! The `http` workload of docs/workloads.md, parsed by httparse, as hyper does.

use crate::server::BUFFER_BYTES;
use std::io::{self, Write};
use std::mem::MaybeUninit;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

const PATTERN_PERIOD: usize = 65521;
const MAX_PAYLOAD_BYTES: usize = 64 << 20;
const MAX_REQUEST_BYTES: usize = 8192;
const MAX_HEAD_BYTES: usize = 128;
const MAX_FIELDS: usize = 100;

const BAD_REQUEST: &str = "400 Bad Request";
const BAD_METHOD: &str = "405 Method Not Allowed\r\nAllow: GET, HEAD";
const TOO_LARGE: &str = "431 Request Header Fields Too Large";

/// One period, and enough of the next that every buffer's worth is contiguous.
fn pattern() -> Vec<u8> {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let numbers = std::iter::successors(Some(48271_u64), |x| Some(x * 48271 % 0x7fff_ffff));
    let period = numbers.take(PATTERN_PERIOD).map(|x| alphabet[x as usize % alphabet.len()]);
    period.cycle().take(PATTERN_PERIOD + BUFFER_BYTES).collect()
}

struct Reply {
    status: &'static str,
    length: usize,
    payload: std::ops::Range<usize>,
    last: bool,
}

impl Reply {
    fn refusal(status: &'static str) -> Self {
        Self { status, length: 0, payload: 0..0, last: true }
    }

    fn write_head(&self, output: &mut Vec<u8>) -> io::Result<()> {
        let close = if self.last { "Connection: close\r\n" } else { "" };
        write!(output, "HTTP/1.1 {}\r\nContent-Length: {}\r\n{close}\r\n", self.status, self.length)
    }
}

fn size_and_tag(path: &str) -> Option<(usize, usize)> {
    let (size, tag) = path.strip_prefix('/')?.split_once('/')?;
    Some((size.parse::<u32>().ok()? as usize, tag.parse::<u32>().ok()? as usize))
}

#[derive(Clone, Copy)]
pub struct Http {
    pattern: &'static [u8],
    default_size: usize,
}

impl Http {
    pub fn new(default_size: usize) -> Self {
        Self { pattern: pattern().leak(), default_size }
    }

    pub async fn converse(self, mut stream: impl AsyncRead + AsyncWrite + Unpin) -> io::Result<()> {
        let mut input = Vec::with_capacity(BUFFER_BYTES);
        let mut output = Vec::new();
        while stream.read_buf(&mut input).await? > 0 {
            let mut rest = &input[..];
            while let Some(mut reply) = self.next(&mut rest) {
                reply.write_head(&mut output)?;
                loop {
                    let count = reply.payload.len().min(BUFFER_BYTES - output.len());
                    let piece = &self.pattern[reply.payload.start % PATTERN_PERIOD..][..count];
                    reply.payload.start += count;
                    if count == BUFFER_BYTES {
                        stream.write_all(piece).await?;
                        continue;
                    }
                    output.extend_from_slice(piece);
                    if output.len() + MAX_HEAD_BYTES <= BUFFER_BYTES {
                        break;
                    }
                    stream.write_all(&output).await?;
                    output.clear();
                }
                if reply.last {
                    return stream.write_all(&output).await;
                }
            }
            stream.write_all(&output).await?;
            output.clear();
            let used = input.len() - rest.len();
            input.drain(..used);
        }
        Ok(())
    }

    /// Takes a whole request from the front of `input`, or nothing.
    fn next(self, input: &mut &[u8]) -> Option<Reply> {
        let text = &input[..input.len().min(MAX_REQUEST_BYTES)];
        let mut fields = [MaybeUninit::uninit(); MAX_FIELDS];
        let mut request = httparse::Request::new(&mut []);
        match request.parse_with_uninit_headers(text, &mut fields) {
            Ok(httparse::Status::Complete(used)) => {
                *input = &input[used..];
                Some(self.answer(&request).unwrap_or_else(Reply::refusal))
            }
            Ok(httparse::Status::Partial) => {
                (text.len() == MAX_REQUEST_BYTES).then(|| Reply::refusal(TOO_LARGE))
            }
            Err(httparse::Error::TooManyHeaders) => Some(Reply::refusal(TOO_LARGE)),
            Err(_) => Some(Reply::refusal(BAD_REQUEST)),
        }
    }

    fn answer(self, request: &httparse::Request) -> Result<Reply, &'static str> {
        let with_payload = match request.method {
            Some("GET") => true,
            Some("HEAD") => false,
            _ => return Err(BAD_METHOD),
        };
        let mut last = request.version != Some(1);
        for field in request.headers.iter() {
            let is = |name| field.name.eq_ignore_ascii_case(name);
            if is("transfer-encoding") || (is("content-length") && field.value != b"0") {
                return Err(BAD_REQUEST);
            }
            last |= is("connection") && field.value.eq_ignore_ascii_case(b"close");
        }
        let (length, tag) = request.path.and_then(size_and_tag).unwrap_or((self.default_size, 0));
        if length > MAX_PAYLOAD_BYTES {
            return Err(BAD_REQUEST);
        }
        let payload = if with_payload { tag..tag + length } else { 0..0 };
        Ok(Reply { status: "200 OK\r\nContent-Type: text/plain", length, payload, last })
    }
}
