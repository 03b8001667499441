//! The implementation under test: an adapter's process, or a command that prints an array.

mod command;
mod lines;
mod npy;
mod printed;

use std::ffi::OsString;
use std::io;
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use self::command::Command;
pub use self::command::Printer;
use self::lines::Lines;
pub use self::printed::Form;
use crate::outcome::{Checked, Fault};
use crate::protocol::{Hello, Hints, Message, Place, Reply, Request, Selection, Values};

pub(crate) struct Adapter<'a> {
    channel: Channel<'a>,
    pub hello: Hello,
}

enum Channel<'a> {
    Lines(Lines<'a>),
    Command(Command<'a>),
}

impl<'a> Adapter<'a> {
    pub(crate) fn start(
        words: &'a [OsString],
        printer: Option<&'a Printer>,
        timeout: Duration,
    ) -> io::Result<Self> {
        Ok(match printer {
            Some(printer) => {
                let (command, hello) = Command::new(words, printer, timeout)?;
                Self { channel: Channel::Command(command), hello }
            }
            None => {
                let (lines, hello) = Lines::start(words, timeout)?;
                Self { channel: Channel::Lines(lines), hello }
            }
        })
    }

    pub(crate) fn supports(&self, feature: &str) -> bool {
        self.hello.supports.iter().any(|supported| supported == feature)
    }

    /// Whether its answers can tell one NaN of this type from another.
    pub(crate) fn keeps_bits(&self, data_type: Option<&Value>) -> bool {
        match &self.channel {
            Channel::Lines(_) => true,
            Channel::Command(command) => command.keeps_bits(data_type),
        }
    }

    /// Reads an array that ought to be readable.
    pub(crate) fn read(
        &mut self,
        place: Place,
        hints: Hints,
        selection: Option<Selection>,
    ) -> Checked<Values> {
        match &self.channel {
            Channel::Command(command) if selection.is_none() => command.read(&place, &hints),
            _ => self.require(&Request::Read { place, selection }.with(hints)),
        }
    }

    /// Asks for a node's values, only to see whether that is refused.
    pub(crate) fn try_reading(&mut self, place: Place, hints: Hints) -> Checked<Reply<IgnoredAny>> {
        match &self.channel {
            Channel::Command(command) => Ok(command.run(&place, &hints)?.map(|_| IgnoredAny)),
            Channel::Lines(_) => self.ask(&Request::Read { place, selection: None }.with(hints)),
        }
    }

    pub(crate) fn ask<T: DeserializeOwned>(&mut self, message: &Message) -> Checked<Reply<T>> {
        match &mut self.channel {
            Channel::Lines(lines) => lines.ask(message),
            Channel::Command(_) => {
                Err(Fault::Unsupported.because("a command only reads whole arrays"))
            }
        }
    }

    /// Asks for something that ought to succeed.
    pub(crate) fn require<T: DeserializeOwned>(&mut self, message: &Message) -> Checked<T> {
        self.ask(message)?.granted()
    }
}

impl<T> Reply<T> {
    fn granted(self) -> Checked<T> {
        match self {
            Self::Ok(answer) => Ok(answer),
            Self::Rejected(rejection) => Err(Fault::Rejected.because(rejection.message)),
            Self::Unsupported { message } => Err(Fault::Unsupported.because(message)),
        }
    }

    fn map<U>(self, change: impl FnOnce(T) -> U) -> Reply<U> {
        match self {
            Self::Ok(answer) => Reply::Ok(change(answer)),
            Self::Rejected(rejection) => Reply::Rejected(rejection),
            Self::Unsupported { message } => Reply::Unsupported { message },
        }
    }
}
