//! Servers on loopback, for testing remote stores. They share no code with the client under test.

mod bucket;
mod message;
mod proxy;
mod server;

pub use bucket::Bucket;
pub use message::Message;
pub use proxy::{Fault, Proxy, send};
pub use server::{Reply, Server};
