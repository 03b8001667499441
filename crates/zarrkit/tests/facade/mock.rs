//! A remote store in memory, which records its requests and holds them back when told to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use zarrkit::store::{
    AsyncStore, ByteRange, Bytes, Capabilities, Entry, Error, ErrorKind, Fetch, Fetched, Listing,
    Result, StoreFuture, Version,
};
use zarrkit::{Config, Location};

/// Only a test that is failing waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// How the store answers requests for ranges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Server {
    #[default]
    Sound,
    IgnoresConditions,
    IgnoresRanges,
    SendsNoVersion,
    HasNoVersions,
    /// Sound, but as most object stores are, without conditional deletes.
    CannotDeleteSafely,
    /// Can neither list nor write.
    Web,
}

type Hook = Box<dyn FnMut(&str, &mut Values) -> Result<()> + Send>;

#[derive(Default)]
pub(crate) struct Values {
    map: BTreeMap<String, (Bytes, u64, Instant)>,
    writes: u64,
}

impl Values {
    pub(crate) fn get(&self, key: &str) -> Option<Bytes> {
        self.map.get(key).map(|(bytes, ..)| bytes.clone())
    }

    pub(crate) fn set(&mut self, key: &str, value: Option<Bytes>) {
        self.writes += 1;
        match value {
            Some(value) => self.map.insert(key.into(), (value, self.writes, Instant::now())),
            None => self.map.remove(key),
        };
    }

    fn version(&self, key: &str) -> Option<Version> {
        self.map.get(key).map(|(_, version, _)| Version::new(version.to_string()))
    }

    fn check(&self, key: &str, expected: Option<&Version>) -> Result<()> {
        match self.version(key).as_ref() == expected {
            true => Ok(()),
            false => Err(Error::new(ErrorKind::Changed, key, "it has another version")),
        }
    }
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) values: Values,
    pub(crate) in_flight: usize,
    pub(crate) most_in_flight: usize,
    log: Vec<String>,
    /// Requests that contain this text get no answer.
    held: Option<String>,
    wakers: Vec<Waker>,
    hook: Option<Hook>,
}

#[derive(Clone, Default)]
pub(crate) struct Mock {
    server: Server,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl std::fmt::Debug for Mock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.server.fmt(f)
    }
}

struct InFlight<'a>(&'a Mock);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.state().in_flight -= 1;
        self.0.shared.1.notify_all();
    }
}

impl Mock {
    pub(crate) fn new(server: Server) -> Self {
        Self { server, ..Self::default() }
    }

    /// The same values, on a web server.
    pub(crate) fn on_the_web(&self) -> Self {
        Self { server: Server::Web, ..self.clone() }
    }

    /// A new client, which shares no cache or lock with any other, as if in another process.
    pub(crate) fn client(&self) -> Location {
        self.client_with(Config::default())
    }

    /// A client whose reads ask for chunks alone.
    pub(crate) fn reader(&self) -> Location {
        self.reader_with(Config::default())
    }

    pub(crate) fn reader_with(&self, config: Config) -> Location {
        self.client_with(config.with_checked_reads(false))
    }

    pub(crate) fn client_with(&self, config: Config) -> Location {
        Location::from_async(self.clone()).with_config(config.with_threads(2))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }

    /// The requests since the last call, sorted.
    pub(crate) fn requests(&self) -> Vec<String> {
        let mut state = self.state();
        state.most_in_flight = 0;
        let mut log = std::mem::take(&mut state.log);
        log.sort();
        log
    }

    /// Has `hook` see each request just before it is answered, to fail it or to change values.
    pub(crate) fn before_each(
        &self,
        hook: impl FnMut(&str, &mut Values) -> Result<()> + Send + 'static,
    ) {
        self.state().hook = Some(Box::new(hook));
    }

    /// Answers only the requests that do not contain `text`.
    pub(crate) fn hold(&self, text: &str) {
        self.set_held(Some(text.into()));
    }

    pub(crate) fn release(&self) {
        self.set_held(None);
    }

    fn set_held(&self, held: Option<String>) {
        let mut state = self.state();
        state.held = held;
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        wakers.into_iter().for_each(Waker::wake);
    }

    /// Whether `count` requests come to be in flight.
    pub(crate) fn reaches(&self, count: usize) -> bool {
        let is_other = |state: &mut State| state.in_flight != count;
        !self.shared.1.wait_timeout_while(self.state(), PATIENCE, is_other).unwrap().1.timed_out()
    }

    /// Asserts that `work` has just `count` requests with `text` in flight when none is answered.
    pub(crate) fn assert_width<R: Send>(
        &self,
        text: &str,
        count: usize,
        work: impl FnOnce() -> R + Send,
    ) -> R {
        self.requests();
        self.hold(text);
        let (reached, result) = std::thread::scope(|scope| {
            let work = scope.spawn(work);
            let reached = self.reaches(count);
            // Lets a request too many show itself. Sound code passes however long this takes.
            std::thread::sleep(Duration::from_millis(30));
            self.release();
            (reached, work.join().unwrap())
        });
        let most = self.state().most_in_flight;
        assert_eq!((reached, most), (true, count));
        result
    }

    fn request<'a, T>(
        &'a self,
        line: String,
        answer: impl FnOnce(&mut Values) -> Result<T> + Send + 'a,
    ) -> StoreFuture<'a, T> {
        Box::pin(async move {
            {
                let mut state = self.state();
                state.log.push(line.clone());
                state.in_flight += 1;
                state.most_in_flight = state.most_in_flight.max(state.in_flight);
                self.shared.1.notify_all();
            }
            let _in_flight = InFlight(self);
            std::future::poll_fn(|context| {
                let mut state = self.state();
                if !state.held.as_ref().is_some_and(|held| line.contains(held)) {
                    return Poll::Ready(());
                }
                state.wakers.push(context.waker().clone());
                Poll::Pending
            })
            .await;
            let State { hook, values, .. } = &mut *self.state();
            hook.as_mut().map_or(Ok(()), |hook| hook(&line, values))?;
            answer(values)
        })
    }
}

impl AsyncStore for Mock {
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Bytes>> {
        self.request(format!("get {key}"), |values| Ok(values.get(key)))
    }

    fn fetch<'a>(&'a self, key: &'a str, request: Fetch) -> StoreFuture<'a, Option<Fetched>> {
        let verb = match (request.range(), request.version()) {
            (ByteRange::All, _) => "get",
            (_, None) => "index",
            (_, Some(_)) => "range",
        };
        self.request(format!("{verb} {key}"), move |values| {
            let Some(bytes) = values.get(key) else { return Ok(None) };
            if request.version().is_some() && self.server != Server::IgnoresConditions {
                values.check(key, request.version())?;
            }
            let size = bytes.len() as u64;
            let range = match self.server {
                Server::IgnoresRanges => 0..size,
                _ => request.range().within(size),
            };
            let has_version =
                !matches!(self.server, Server::SendsNoVersion | Server::HasNoVersions);
            let bytes = bytes.slice(range.start as usize..range.end as usize);
            let version = values.version(key).filter(|_| has_version);
            let modified = values.version(key);
            let found = Fetched::part(bytes, range.start, size)
                .with_version(version)
                .with_stored_by(Some(values.map[key].2));
            Ok(Some(found.with_modified(modified.as_ref().map(Version::as_str))))
        })
    }

    fn put<'a>(&'a self, key: &'a str, value: Bytes) -> StoreFuture<'a, ()> {
        self.request(format!("put {key}"), |values| {
            values.set(key, Some(value));
            Ok(())
        })
    }

    fn delete<'a>(&'a self, key: &'a str) -> StoreFuture<'a, ()> {
        self.request(format!("delete {key}"), |values| {
            values.set(key, None);
            Ok(())
        })
    }

    fn put_if<'a>(
        &'a self,
        key: &'a str,
        value: Bytes,
        expected: Option<Version>,
    ) -> StoreFuture<'a, ()> {
        self.request(format!("put-if {key}"), move |values| {
            values.check(key, expected.as_ref()).map(|()| values.set(key, Some(value)))
        })
    }

    fn delete_if<'a>(&'a self, key: &'a str, expected: Version) -> StoreFuture<'a, ()> {
        self.request(format!("delete-if {key}"), move |values| {
            values.check(key, Some(&expected)).map(|()| values.set(key, None))
        })
    }

    fn list<'a>(&'a self, prefix: &'a str) -> StoreFuture<'a, Listing> {
        self.request(format!("list /{prefix}"), move |values| {
            let folder = zarrkit::store::key::folder(prefix)?;
            let (mut entries, mut prefixes) = (Vec::new(), BTreeSet::new());
            for rest in values.map.keys().filter_map(|key| key.strip_prefix(&folder)) {
                match rest.split_once('/') {
                    Some((name, _)) => drop(prefixes.insert(format!("{folder}{name}/"))),
                    None => entries.push(Entry::new(format!("{folder}{rest}"), None)),
                }
            }
            Ok(Listing::new(entries, prefixes.into_iter().collect()))
        })
    }

    fn capabilities(&self) -> Capabilities {
        let is_conditional = matches!(self.server, Server::Sound | Server::CannotDeleteSafely);
        Capabilities::default()
            .with_write(self.server != Server::Web)
            .with_list(self.server != Server::Web)
            .with_ranged_reads(true)
            .with_versions(self.server != Server::HasNoVersions)
            .with_conditional_puts(is_conditional)
            .with_conditional_deletes(self.server == Server::Sound)
    }
}
