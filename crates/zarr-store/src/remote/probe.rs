//! Finding out whether a service heeds the conditions on a write, before relying on them.
//!
//! Some that call themselves compatible take a conditional write for a plain one. Only a write shows
//! that, so a few are made to a new object inside the store, which is then deleted.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};

use object_store::PutMode;
use object_store::path::Path;

use super::client::Client;
use super::failure::Failure;
use super::single_flight::SingleFlight;
use super::store_url::Service;
use super::version::{ObjectVersion, TagForm};
use crate::PerProcess;
use crate::{ByteRange, Bytes, ErrorKind};

/// Past this many stores, those that are written to again are tested again.
const VERDICTS_KEPT: usize = 4096;
const NAME_START: &str = ".zarrkit-probe";
/// What the object holds after each write, so that it tells which of them took effect.
const REPLACED_NOTHING: &[u8] = b"zarrkit tests conditional writes here: If-Match, no object";
const CREATED: &[u8] = b"zarrkit tests conditional writes here: If-None-Match, no object";
const FORBIDDEN: &[u8] = b"zarrkit tests conditional writes here: a false condition";

/// How often a write with a true condition is tried while the object changes under it.
const MATCH_ATTEMPTS: usize = 16;

/// The ways of a service that heeds conditions.
#[derive(Clone, Copy)]
pub(super) struct Conditions {
    pub(super) tag_form: TagForm,
    /// A write that is to replace a version goes through if the key is absent, as in older MinIOs.
    pub(super) replaces_absent: bool,
}

/// What a service makes of conditions.
#[derive(Clone, Copy)]
enum Verdict {
    Heeded(Conditions),
    Ignored(&'static str),
    Refused,
}

/// Whether `key` is the object that some process is testing with.
pub(super) fn is_probe(key: &str) -> bool {
    key.rsplit('/')
        .next()
        .is_some_and(|name| name.starts_with(NAME_START) && name.ends_with(".lock"))
}

impl Client {
    /// Fails unless conditional writes can be relied on.
    pub(super) async fn check_conditions(self: &Arc<Self>) -> Result<Conditions, Failure> {
        // The three clouds' own services document that they heed them.
        if self.options.variables.endpoint().is_none() {
            return Ok(Conditions { tag_form: TagForm::Quoted, replaces_absent: false });
        }
        let fault = match self.verdict().get(|_| true, |_| self.probe_to_the_end()).await? {
            Verdict::Ignored(header) => format!("ignores {header} on writes"),
            Verdict::Refused => "refuses conditional writes".into(),
            Verdict::Heeded(conditions) => return Ok(conditions),
        };
        let mut message = format!("the service {fault}, so writers could undo each other's work");
        if self.url.service == Service::S3 {
            message += "; if only one process writes at a time, set AWS_CONDITIONAL_PUT=disabled";
        }
        Err(Failure::Final(ErrorKind::Unsupported, message))
    }

    /// All who open this store in this process share one answer.
    fn verdict(&self) -> Arc<SingleFlight<Verdict>> {
        type ByAddress = Mutex<HashMap<String, Arc<SingleFlight<Verdict>>>>;
        static VERDICTS: PerProcess<ByAddress> = PerProcess::new();
        let verdicts = VERDICTS.get_or_init(Mutex::default);
        let mut verdicts = verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        let address = self.url.address(self.options.variables.endpoint());
        if verdicts.len() >= VERDICTS_KEPT && !verdicts.contains_key(&address) {
            verdicts.retain(|_, verdict| Arc::strong_count(verdict) > 1);
        }
        verdicts.entry(address).or_default().clone()
    }

    /// In a task of its own, it cleans up even if the write that it is for is cancelled.
    async fn probe_to_the_end(self: &Arc<Self>) -> Result<Verdict, Failure> {
        let client = self.clone();
        let outcome = tokio::spawn(async move { client.probe().await }).await;
        outcome.unwrap_or_else(|_| Err(Failure::Final(ErrorKind::Io, "it was cancelled".into())))
    }

    async fn probe(&self) -> Result<Verdict, Failure> {
        let path = |middle: &str| {
            let path = self.url.path(&format!("{NAME_START}{middle}.lock"));
            path.map_err(|error| Failure::Final(error.kind(), error.message().into()))
        };
        let own = path(&format!("-{:016x}", RandomState::new().hash_one(std::process::id())))?;
        match self.delete(&own).await {
            // Users who may not delete all use one object, so that there is never more than that.
            Err(failure) if matches!(failure.status().0, 403 | 405 | 501) => {
                self.try_conditions(&path("")?).await
            }
            Err(failure) => Err(failure),
            Ok(()) => {
                let verdict = self.try_conditions(&own).await;
                _ = self.delete(&own).await;
                verdict
            }
        }
    }

    async fn try_conditions(&self, path: &Path) -> Result<Verdict, Failure> {
        match self.try_false_conditions(path).await {
            // So Backblaze answers any condition.
            Err(failure) if matches!(failure.status(), (501, _) | (_, "NotImplemented")) => {
                Ok(Verdict::Refused)
            }
            outcome => outcome,
        }
    }

    async fn try_false_conditions(&self, path: &Path) -> Result<Verdict, Failure> {
        let stale = ObjectVersion::imaginary().condition(TagForm::Quoted);
        let writes = [
            (stale.clone(), REPLACED_NOTHING, "If-Match"),
            (PutMode::Create, CREATED, "If-None-Match"),
            (stale, FORBIDDEN, "If-Match"),
            (PutMode::Create, FORBIDDEN, "If-None-Match"),
        ];
        for (mode, text, header) in writes {
            if self.retry(|| self.is_accepted(path, &mode, text)).await? && text == FORBIDDEN {
                return Ok(Verdict::Ignored(header));
            }
        }
        self.try_true_condition(path).await
    }

    /// A service that fails every `If-Match` would make each update look like a lost race.
    async fn try_true_condition(&self, path: &Path) -> Result<Verdict, Failure> {
        let mut refused = None;
        for _ in 0..MATCH_ATTEMPTS {
            // A response may have been lost, so the statuses do not tell all.
            let Some(stored) = self.read(path, &ByteRange::All, u64::MAX).await? else { break };
            let (text, replaces_absent) = match &stored.bytes()[..] {
                CREATED => (CREATED, false),
                REPLACED_NOTHING => (REPLACED_NOTHING, true),
                _ => return Ok(Verdict::Ignored("conditions")),
            };
            // A refusal says nothing of the form if the object has changed since.
            let version = stored.version().cloned();
            let tag_form = match refused.filter(|(earlier, _)| *earlier == version) {
                None => TagForm::Quoted,
                Some((_, TagForm::Quoted)) => TagForm::Bare,
                Some((_, TagForm::Bare)) => break,
            };
            let mode = ObjectVersion::from_version(version.as_ref()).condition(tag_form);
            if !self.retry(|| self.is_accepted(path, &mode, text)).await? {
                refused = Some((version, tag_form));
                continue;
            }
            // It may have taken a bare tag for no condition at all.
            let stale = ObjectVersion::imaginary().condition(tag_form);
            if tag_form == TagForm::Bare
                && self.retry(|| self.is_accepted(path, &stale, FORBIDDEN)).await?
            {
                return Ok(Verdict::Ignored("If-Match"));
            }
            return Ok(Verdict::Heeded(Conditions { tag_form, replaces_absent }));
        }
        Ok(Verdict::Refused)
    }

    /// `false` only if the write is refused for its condition.
    async fn is_accepted(
        &self,
        path: &Path,
        mode: &PutMode,
        text: &'static [u8],
    ) -> Result<bool, Failure> {
        let Err(failure) = self.send(path, &Bytes::from_static(text), mode.clone().into()).await
        else {
            return Ok(true);
        };
        match failure.status() {
            (304 | 412, _) => Ok(false),
            (409, code) if code.ends_with("AlreadyExists") => Ok(false),
            _ if failure.is_absence() && *mode != PutMode::Create => Ok(false),
            _ => Err(failure),
        }
    }
}
