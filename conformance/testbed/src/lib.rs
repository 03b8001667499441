//! Servers on loopback, for testing remote stores. They share no code with the client under test.

mod bucket;
mod message;
mod proxy;
mod server;
mod services;
mod uploads;

pub use bucket::Bucket;
pub use message::Message;
pub use proxy::{Fault, Proxy, forward, send};
pub use server::{Reply, Server};
