//! `read`: values, selections and refusals.

use std::path::Path;

use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};

use super::Trial;
use crate::case::{Array, Selected};
use crate::elements::{Elements, first_difference};
use crate::outcome::{Checked, Fault};
use crate::protocol::{Rejection, Reply, Request, Values};

impl Trial<'_, '_> {
    pub(super) fn values(&mut self, store: &Path) -> Checked {
        for (node, array) in &self.case.arrays {
            let request = Request::Read { place: self.place(store, node), selection: None };
            verify_hash(&array.hex.0, &array.sha256)
                .and_then(|()| self.adapter.require(&request))
                .and_then(|found| self.compare(array, &array.shape, &array.hex.0, &found))
                .map_err(|failure| failure.during(format_args!("reading /{node}")))?;
        }
        Ok(())
    }

    pub(super) fn selections(&mut self, store: &Path) -> Checked {
        if !self.asks_for("selections") {
            return Ok(());
        }
        for (node, array) in &self.case.arrays {
            for selected in &array.selections {
                match self.selection(store, node, array, selected) {
                    // Many implementations have slices, but not lists or points.
                    Err(failure) if failure.fault == Fault::Unsupported && !self.strict => {}
                    result => result.map_err(|failure| {
                        failure.during(format_args!(
                            "reading {} of /{node}",
                            serde_json::json!(selected.selection)
                        ))
                    })?,
                }
            }
        }
        Ok(())
    }

    fn selection(
        &mut self,
        store: &Path,
        node: &str,
        array: &Array,
        selected: &Selected,
    ) -> Checked {
        let expected = elements(array)?.select(&selected.selection);
        let expected = expected
            .ok_or_else(|| Fault::BrokenCase.because("the selection does not fit the array"))?;
        verify_hash(&expected, &selected.sha256)?;
        let request = Request::Read {
            place: self.place(store, node),
            selection: Some(selected.selection.clone()),
        };
        let found = self.adapter.require(&request)?;
        self.compare(array, &selected.shape, &expected, &found)
    }

    fn compare(&self, array: &Array, shape: &[u64], expected: &[u8], found: &Values) -> Checked {
        // Without a fill value, a missing chunk's contents are undefined. Zeros are our choice.
        let is_open = !self.strict && self.case.has("fill:null") && self.case.has("chunks:missing");
        let difference = if found.shape == shape {
            first_difference(shape, array.element_size, expected, &found.bytes, is_open)
        } else {
            Some(format!("the shape is {:?}, expected {shape:?}", found.shape))
        };
        difference.map_or(Ok(()), |detail| Err(Fault::WrongValue.because(detail)))
    }

    pub(crate) fn refusal(&mut self, word: &str) -> Checked {
        let request =
            Request::Read { place: self.place(&self.store, &self.case.node), selection: None };
        match self.adapter.ask::<IgnoredAny>(&request)? {
            Reply::Ok(_) => Err(Fault::Accepted
                .because(format!("/{} was read, and must be refused", self.case.node))),
            Reply::Unsupported { message } => {
                Err(Fault::Unsupported.because(format!("not a refusal: {message}")))
            }
            Reply::Rejected(rejection) if self.strict => self.reason(word, &rejection),
            Reply::Rejected(_) => Ok(()),
        }
    }

    fn reason(&self, word: &str, Rejection { message, rules }: &Rejection) -> Checked {
        // The scratch folder's random name could hold the word by chance.
        let message = self.without_scratch(message);
        if !message.to_lowercase().contains(&word.to_lowercase()) {
            return Err(
                Fault::WrongReason.because(format!("the message lacks {word:?}: {message}"))
            );
        }
        match &self.case.rule {
            Some(rule) if !rules.contains(rule) => Err(Fault::WrongReason
                .because(format!("the rules are {rules:?}, expected {rule:?}: {message}"))),
            _ => Ok(()),
        }
    }
}

pub(super) fn elements(array: &Array) -> Checked<Elements<'_>> {
    Elements::new(&array.shape, array.element_size, &array.hex.0)
        .ok_or_else(|| Fault::BrokenCase.because("the case's `hex` does not fit its `shape`"))
}

fn verify_hash(bytes: &[u8], sha256: &str) -> Checked {
    if hex::encode(Sha256::digest(bytes)) == sha256 {
        Ok(())
    } else {
        Err(Fault::BrokenCase.because("the case's `hex` and `sha256` disagree"))
    }
}
