//! A TCP proxy on loopback that plays a slow, cut or hung network.

use crate::process::free_port;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// Forwards connections until it is dropped.
pub struct Proxy {
    port: u16,
    network: Arc<Network>,
    acceptor: Option<JoinHandle<()>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Open,
    Hung,
    Cut,
    Dropped,
}

#[derive(Default)]
struct State {
    mode: Mode,
    one_way_delay: Duration,
    accepted: u64,
    target_port: u16,
    /// Both sockets of each live connection, by its number.
    sockets: HashMap<u64, [Arc<TcpStream>; 2]>,
}

#[derive(Default)]
struct Network {
    state: Mutex<State>,
    mode_changed: Condvar,
}

impl Proxy {
    /// Starts forwarding to a port of 127.0.0.1.
    pub fn to(target_port: u16) -> Self {
        let port = free_port();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).unwrap();
        let network = Arc::new(Network::default());
        network.state().target_port = target_port;
        let shared = network.clone();
        let acceptor = thread::spawn(move || {
            for client in listener.incoming().take_while(|_| shared.state().mode != Mode::Dropped).flatten() {
                let target_port = shared.state().target_port;
                shared.connect(client, target_port);
            }
        });
        Self { port, network, acceptor: Some(acceptor) }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Sends new connections elsewhere, and keeps the old ones.
    pub fn move_to(&self, target_port: u16) {
        self.network.state().target_port = target_port;
    }

    /// How many connections have come in.
    pub fn accepted(&self) -> u64 {
        self.network.state().accepted
    }

    /// Delays the data of each direction by half of this.
    pub fn set_round_trip(&self, round_trip: Duration) {
        self.network.state().one_way_delay = round_trip / 2;
    }

    /// Closes every connection, and each new one, until `resume`.
    pub fn cut(&self) {
        self.network.set_mode(Mode::Cut);
    }

    /// Keeps and accepts connections, but holds their data back until `resume`.
    pub fn hang(&self) {
        self.network.set_mode(Mode::Hung);
    }

    pub fn resume(&self) {
        self.network.set_mode(Mode::Open);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.network.set_mode(Mode::Dropped);
        // A connection wakes the acceptor, which then sees the mode.
        if let (Ok(_), Some(acceptor)) = (TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)), self.acceptor.take()) {
            acceptor.join().ok();
        }
    }
}

impl Network {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn set_mode(&self, mode: Mode) {
        let mut state = self.state();
        state.mode = mode;
        if matches!(mode, Mode::Cut | Mode::Dropped) {
            for socket in state.sockets.drain().flat_map(|(_, pair)| pair) {
                socket.shutdown(Shutdown::Both).ok();
            }
        }
        self.mode_changed.notify_all();
    }

    fn connect(self: &Arc<Self>, client: TcpStream, target_port: u16) {
        let mut state = self.state();
        state.accepted += 1;
        if matches!(state.mode, Mode::Cut | Mode::Dropped) {
            return;
        }
        let Ok(server) = TcpStream::connect((Ipv4Addr::LOCALHOST, target_port)) else { return };
        let (number, client, server) = (state.accepted, Arc::new(client), Arc::new(server));
        state.sockets.insert(number, [client.clone(), server.clone()]);
        self.clone().forward(number, client.clone(), server.clone());
        self.clone().forward(number, server, client);
    }

    /// Reading and writing have a thread each, so that the delays of successive packets overlap.
    fn forward(self: Arc<Self>, number: u64, source: Arc<TcpStream>, sink: Arc<TcpStream>) {
        sink.set_nodelay(true).ok();
        let (sender, packets) = mpsc::sync_channel::<(Instant, Vec<u8>)>(1024);
        thread::spawn(move || {
            let mut buffer = [0; 16 * 1024];
            while let Ok(length @ 1..) = (&*source).read(&mut buffer) {
                if sender.send((Instant::now(), buffer[..length].to_vec())).is_err() {
                    break;
                }
            }
        });
        thread::spawn(move || {
            for (read_at, bytes) in packets {
                let due_at = read_at + self.wait_while_hung().one_way_delay;
                thread::sleep(due_at.saturating_duration_since(Instant::now()));
                if (&*sink).write_all(&bytes).is_err() {
                    break;
                }
            }
            self.wait_while_hung().sockets.remove(&number);
            sink.shutdown(Shutdown::Both).ok();
        });
    }

    fn wait_while_hung(&self) -> MutexGuard<'_, State> {
        self.mode_changed.wait_while(self.state(), |state| state.mode == Mode::Hung).unwrap()
    }
}
