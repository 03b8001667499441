//! An answer that many requests need, and that one of them gets for all.

use std::time::Instant;

use tokio::sync::Mutex;

use super::failure::Failure;

pub(super) struct SingleFlight<T>(Mutex<State<T>>);

struct State<T> {
    value: Option<T>,
    failure: Option<(Instant, Failure)>,
}

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self(Mutex::new(State { value: None, failure: None }))
    }
}

impl<T: Clone> SingleFlight<T> {
    /// The value, which `make` replaces unless it `is_fresh`. If that fails, those who were waiting
    /// for it fail too, and the next to come tries again.
    pub(super) async fn get<F: Future<Output = Result<T, Failure>>>(
        &self,
        is_fresh: impl FnOnce(&T) -> bool,
        make: impl FnOnce(Option<T>) -> F,
    ) -> Result<T, Failure> {
        let arrival = Instant::now();
        let mut state = self.0.lock().await;
        if let Some(value) = state.value.clone().filter(is_fresh) {
            return Ok(value);
        }
        if let Some((_, failure)) = state.failure.as_ref().filter(|(time, _)| *time > arrival) {
            return Err(failure.clone());
        }
        let outcome = make(state.value.clone()).await;
        match outcome.clone() {
            Ok(value) => state.value = Some(value),
            Err(failure) => state.failure = Some((Instant::now(), failure)),
        }
        outcome
    }
}
