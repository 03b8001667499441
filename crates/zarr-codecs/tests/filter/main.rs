//! The filter codecs, against their specifications and numcodecs.

mod extensions;
mod harness;
mod numcodecs;
