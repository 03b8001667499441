//! Credentials from a profile's `credential_process`. Nothing that it prints is quoted.
//!
//! <https://docs.aws.amazon.com/sdkref/latest/guide/feature-process-credentials.html>

use std::process::{Command, Stdio};

use reqsign_aws_v4::Credential;
use reqsign_core::{Error, Result};
use serde_json::Value;

use super::profile::expand_home;

pub(super) async fn run(words: &[String]) -> Result<Credential> {
    let fault = |fault: String| Error::config_invalid(format!("its credential_process {fault}"));
    let mut command = Command::new(expand_home(&words[0]));
    // It may ask its user for a password.
    command.args(&words[1..]).stdin(Stdio::inherit());
    let output = tokio::task::spawn_blocking(move || command.output()).await;
    let output = output.unwrap_or_else(|stopped| Err(stopped.into()));
    let output = output.map_err(|error| fault(format!("cannot be started: {error}")))?;
    if !output.status.success() {
        return Err(fault(format!("failed ({}); run it by itself to see why", output.status)));
    }
    parse(&output.stdout).map_err(|field| fault(format!("printed no JSON with a valid {field}")))
}

/// The error is the name of the field at fault.
fn parse(output: &[u8]) -> std::result::Result<Credential, &'static str> {
    let json: Value = serde_json::from_slice(output).unwrap_or_default();
    let text = |field: &str| json[field].as_str().filter(|text| !text.is_empty()).map(String::from);
    if json["Version"] != 1 {
        return Err("Version");
    }
    Ok(Credential {
        access_key_id: text("AccessKeyId").ok_or("AccessKeyId")?,
        secret_access_key: text("SecretAccessKey").ok_or("SecretAccessKey")?,
        session_token: text("SessionToken"),
        expires_in: text("Expiration")
            .map(|it| it.parse())
            .transpose()
            .map_err(|_| "Expiration")?,
    })
}
