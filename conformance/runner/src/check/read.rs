//! `read`: values, selections and refusals.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::Trial;
use crate::case::{Array, Selected};
use crate::elements::{Elements, Expected};
use crate::outcome::{Checked, Failure, Fault};
use crate::protocol::{Rejection, Reply, Selection};

impl Trial<'_, '_> {
    pub(super) fn values(&mut self, store: &Path) -> Checked {
        for (node, array) in &self.case.arrays {
            verify_hash(&array.hex.0, &array.sha256)
                .and_then(|()| self.compare(store, node, None, &array.shape, &array.hex.0))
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
        self.compare(store, node, Some(&selected.selection), &selected.shape, &expected)
    }

    /// Reads an array or part of it, and compares that with the right shape and bytes.
    fn compare(
        &mut self,
        store: &Path,
        node: &str,
        selection: Option<&Selection>,
        shape: &[u64],
        bytes: &[u8],
    ) -> Checked {
        let (case, array) = (self.case, &self.case.arrays[node]);
        let data_type = case.data_type(node, array);
        let expected = Expected {
            node,
            selection,
            data_type: data_type.as_ref(),
            element_size: array.element_size,
            shape,
            bytes,
            // Without a fill value, a missing chunk's contents are undefined. Zeros are our choice.
            any_for_zero: !self.strict && case.has("fill:null") && case.has("chunks:missing"),
            any_nan: case.described || !self.adapter.keeps_bits(data_type.as_ref()),
        };
        let place = self.place(store, node);
        let (detail, mut difference) =
            match self.adapter.read(place, case.hints(node), selection.cloned()) {
                Ok(found) => match expected.difference(&found) {
                    Some(difference) => (difference.to_string(), difference),
                    None => return Ok(()),
                },
                Err(Failure { fault: Fault::WrongValue, detail, .. }) => {
                    (detail, expected.unlocated())
                }
                Err(failure) => return Err(failure),
            };
        difference.rewritten = store != self.store;
        Err(Failure { fault: Fault::WrongValue, detail, difference: Some(difference.into()) })
    }

    pub(crate) fn refusal(&mut self, word: &str) -> Checked {
        let node = &self.case.node;
        match self.adapter.try_reading(self.place(&self.store, node), self.case.hints(node))? {
            Reply::Ok(_) => Err(Fault::Accepted
                .because(format!("/{node} was read, and must be refused: {}", self.case.about))),
            Reply::Unsupported { message } => Err(Fault::Unsupported.because(message)),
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
