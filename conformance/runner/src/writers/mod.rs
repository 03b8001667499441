//! Scoring a writer: plain descriptions of stores, and the checks of what is written from them.

mod description;
mod settings;
mod validator;

pub(crate) use description::Description;
pub(crate) use settings::check_settings;
pub(crate) use validator::Validator;
