//! One HTTP/1.1 exchange on a connection of its own. Client libraries will not do: they refuse
//! malformed requests, and lose an answer that comes before the whole body has been sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Reply {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Reply {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found == name).map(|(_, value)| &**value)
    }
}

pub fn exchange<'a>(
    origin: &str,
    method: &str,
    path: &str,
    headers: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    body: &[u8],
) -> io::Result<Reply> {
    let mut message = format!("{method} {path} HTTP/1.1\r\n").into_bytes();
    for (name, value) in headers {
        message.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
    }
    message.extend([b"\r\n", body].concat());

    let stream = TcpStream::connect(origin.trim_start_matches("http://"))?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    std::thread::scope(|scope| {
        // A server that has answered may stop reading, so a failed write is no failure.
        scope.spawn(|| (&stream).write_all(&message));
        let reply = read_reply(&mut BufReader::new(&stream), method);
        let _ = stream.shutdown(Shutdown::Both);
        reply
    })
}

fn read_reply(input: &mut impl BufRead, method: &str) -> io::Result<Reply> {
    let status = read_line(input)?.split(' ').nth(1).unwrap().parse().unwrap();
    let mut reply = Reply { status, headers: Vec::new(), body: Vec::new() };
    while let Some((name, value)) = read_line(input)?.split_once(':') {
        reply.headers.push((name.to_lowercase(), value.trim().to_owned()));
    }
    if method == "HEAD" || status == 204 || status == 304 {
        return Ok(reply);
    }
    if let Some(length) = reply.header("content-length") {
        reply.body = read_bytes(input, length.parse().unwrap())?;
    } else if reply.header("transfer-encoding") == Some("chunked") {
        while let length @ 1.. = usize::from_str_radix(&read_line(input)?, 16).unwrap() {
            reply.body.extend(read_bytes(input, length)?);
            read_line(input)?;
        }
    } else {
        input.read_to_end(&mut reply.body)?;
    }
    Ok(reply)
}

fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    input.lines().next().ok_or(io::ErrorKind::UnexpectedEof)?
}

fn read_bytes(input: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
