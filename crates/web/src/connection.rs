//! The accept loop of both servers. It closes connections that wait too long for their client, and
//! keeps their number under the limit of file descriptors, so that idle clients cannot block others.
//! No limit is by address, because a class shares one.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::Request;
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::io::InspectWriter;

const CLIENT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_CONNECTION_COUNT: u64 = 4_096;
/// For the database, its log, exports and the runtime.
const RESERVED_DESCRIPTOR_COUNT: u64 = 64;
/// The buffer of a connection, which bounds the size of a request's head.
const MAX_BUFFER_SIZE: usize = 64 << 10;
const RETRY_DELAY: Duration = Duration::from_millis(10);
const SWEEPS_PER_TIMEOUT: u32 = 20;

pub struct ConnectionLimits {
    max_connection_count: usize,
    /// The longest wait for a whole request head, for a whole body, or for any write to progress.
    client_timeout: Duration,
}

impl ConnectionLimits {
    /// Raises the soft limit of file descriptors as far as is needed and allowed.
    pub fn from_descriptor_limit() -> std::io::Result<Self> {
        let descriptor_limit =
            rlimit::increase_nofile_limit(MAX_CONNECTION_COUNT + RESERVED_DESCRIPTOR_COUNT)?;
        let available_count =
            descriptor_limit - RESERVED_DESCRIPTOR_COUNT.min(descriptor_limit / 2);
        Ok(Self {
            max_connection_count: available_count.min(MAX_CONNECTION_COUNT) as usize,
            client_timeout: CLIENT_TIMEOUT,
        })
    }
}

/// When a connection began to wait for its client; `None` while a handler has a whole request.
#[derive(Clone)]
struct WaitTimer(Arc<Mutex<Option<Instant>>>);

impl WaitTimer {
    fn new() -> Self {
        Self(Arc::new(Mutex::new(Some(Instant::now()))))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get_start_time(&self) -> Option<Instant> {
        *self.lock()
    }

    fn restart(&self) {
        *self.lock() = Some(Instant::now());
    }

    fn restart_if_running(&self) {
        if let Some(start_time) = self.lock().as_mut() {
            *start_time = Instant::now();
        }
    }

    fn stop(&self) {
        *self.lock() = None;
    }
}

/// A request body that stops `timer` at its end.
struct TimedBody {
    body: Incoming,
    timer: WaitTimer,
}

impl Body for TimedBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if frame.is_none() {
            self.timer.stop();
        }
        Poll::Ready(frame)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

struct Connection {
    task: JoinHandle<()>,
    timer: WaitTimer,
}

impl Connection {
    fn spawn(stream: TcpStream, router: Router) -> Self {
        let timer = WaitTimer::new();
        let task = tokio::spawn(serve_connection(stream, router, timer.clone()));
        Self { task, timer }
    }
}

async fn serve_connection(stream: TcpStream, router: Router, timer: WaitTimer) {
    // This fails only on a connection that is already closed.
    let _ = stream.set_nodelay(true);
    let stream = InspectWriter::new(stream, |_| timer.restart_if_running());
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request: Request<Incoming>| {
        if request.body().is_end_stream() {
            timer.stop();
        } else {
            timer.restart();
        }
        let response = router.call(request.map(|body| TimedBody { body, timer: timer.clone() }));
        async {
            let response = response.await;
            timer.restart();
            response
        }
    });
    let mut builder = http1::Builder::new();
    builder.max_buf_size(MAX_BUFFER_SIZE);
    // An error is the client's: a reset, or a request that is not HTTP.
    let _ = builder.serve_connection(TokioIo::new(stream), service).await;
}

/// Closes the connection that has waited longest for its client, but never the newest, whose request
/// may not have been read yet. If no other waits, it sleeps.
async fn evict_connection(connections: &mut Vec<Connection>) {
    let start_times = connections
        .iter()
        .enumerate()
        .rev()
        .skip(1)
        .filter_map(|(index, connection)| Some((connection.timer.get_start_time()?, index)));
    let Some((_, index)) = start_times.min() else { return sleep(RETRY_DELAY).await };
    let task = connections.remove(index).task;
    task.abort();
    // The descriptor is closed when the task has ended.
    let _ = task.await;
}

pub async fn serve_connections(
    listener: TcpListener,
    router: Router,
    limits: ConnectionLimits,
) -> ! {
    // This builds each route once, and not for every request.
    let router = router.with_state(());
    let sweep_interval = limits.client_timeout / SWEEPS_PER_TIMEOUT;
    let mut last_sweep_time = Instant::now();
    let mut connections: Vec<Connection> = Vec::new();
    loop {
        if connections.len() > limits.max_connection_count {
            connections.retain(|connection| !connection.task.is_finished());
        }
        if connections.len() > limits.max_connection_count {
            evict_connection(&mut connections).await;
            continue;
        }
        match timeout(sweep_interval, listener.accept()).await {
            Ok(Ok((stream, _))) => connections.push(Connection::spawn(stream, router.clone())),
            Ok(Err(_)) => {
                // Other files may hold more descriptors than are reserved for them.
                evict_connection(&mut connections).await;
            }
            Err(_) => {}
        }
        if last_sweep_time.elapsed() >= sweep_interval {
            last_sweep_time = Instant::now();
            connections.retain(|connection| !connection.task.is_finished());
            for connection in &connections {
                let start_time = connection.timer.get_start_time();
                if start_time.is_some_and(|time| time.elapsed() >= limits.client_timeout) {
                    connection.task.abort();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{SocketAddr, TcpStream};
    use std::thread;

    use axum::routing::{get, post};

    use super::*;

    const SHORT_TIMEOUT: Duration = Duration::from_millis(300);
    const LARGE_RESPONSE_SIZE: usize = 64 << 20;

    fn start_server() -> SocketAddr {
        let echo_slowly = async |body: Bytes| {
            sleep(3 * SHORT_TIMEOUT).await;
            body
        };
        let router = Router::new()
            .route("/", post(echo_slowly))
            .route("/large", get(async || vec![0_u8; LARGE_RESPONSE_SIZE]));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        let limits = ConnectionLimits { max_connection_count: 16, client_timeout: SHORT_TIMEOUT };
        thread::spawn(move || runtime.block_on(serve_connections(listener, router, limits)));
        address
    }

    fn send_request(address: SocketAddr, request: &str) -> TcpStream {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    fn read_until_closed(mut stream: TcpStream) -> String {
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    #[test]
    fn closes_connections_that_wait_for_the_client_but_not_for_the_handler() {
        let address = start_server();
        let head = "POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\n";
        let unread_response = send_request(address, "GET /large HTTP/1.1\r\n\r\n");
        let complete_request = send_request(address, &format!("{head}body"));
        for partial_request in ["", "POST / HTT", &format!("{head}bo")] {
            assert_eq!(read_until_closed(send_request(address, partial_request)), "");
        }
        assert!(read_until_closed(complete_request).ends_with("body"));
        assert!(read_until_closed(unread_response).len() < LARGE_RESPONSE_SIZE);
    }

    #[test]
    fn closes_a_connection_that_sends_its_request_byte_by_byte() {
        let address = start_server();
        for prefix in ["POST / HTTP/1.1\r\nX: ", "POST / HTTP/1.1\r\nContent-Length: 9999\r\n\r\n"]
        {
            let mut stream = send_request(address, prefix);
            let is_closed = (0..1_000).any(|_| {
                thread::sleep(SHORT_TIMEOUT / 10);
                stream.write_all(b"x").is_err()
            });
            assert!(is_closed, "{prefix}");
        }
    }
}
