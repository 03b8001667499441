//! Choosing where the credentials come from, in the order of the AWS tools.
//!
//! <https://docs.aws.amazon.com/sdkref/latest/guide/standardized-credentials.html>

use std::path::PathBuf;

use reqsign_aws_v4::Credential;

use super::files::Section;
use super::profile::{Profile, Profiles, expand_home};
use crate::remote::variables::{Variables, is_region};

/// Settings that stand for a way to get credentials. Of each way, one is enough.
const CREDENTIAL_SETTINGS: [&str; 9] = [
    "role_arn",
    "web_identity_token_file",
    "sso_session",
    "sso_start_url",
    "sso_role_name",
    "aws_access_key_id",
    "aws_secret_access_key",
    "credential_process",
    "login_session",
];

/// One way to get credentials. If it fails, no other is tried.
pub(super) enum Source {
    Keys(Credential),
    /// A program and its arguments.
    Process(Vec<String>),
    Sso(Sso),
    WebIdentity(Role, PathBuf),
    Role(Role, Box<Source>),
    Container,
    Instance,
}

pub(super) struct Role {
    pub(super) arn: String,
    pub(super) session_name: String,
    pub(super) external_id: Option<String>,
    pub(super) seconds: Option<u32>,
}

pub(super) struct Sso {
    pub(super) session: Option<String>,
    pub(super) start_url: String,
    pub(super) region: String,
    pub(super) account: String,
    pub(super) role: String,
}

pub(super) struct SourceChain<'a> {
    pub(super) profiles: &'a Profiles,
    /// The environment's variables, and the caller's in place of any with the same names.
    pub(super) variables: &'a Variables,
    pub(super) explicit: &'a Variables,
}

impl SourceChain<'_> {
    /// What the caller named comes before what the environment holds.
    pub(super) fn choose(&self, profile: &Profile, is_explicit: bool) -> Result<Source, String> {
        let is_passed = |names: &[&str]| names.iter().any(|it| self.explicit.get(it).is_some());
        let is_first = is_explicit || has_credentials(&profile.explicit);
        if (!is_first || is_passed(&["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]))
            && let Some(keys) = self.keys_in_variables()?
        {
            return Ok(keys);
        }
        let is_first = is_first || profile.settings.get("role_arn").is_some();
        if (!is_first || is_passed(&["AWS_WEB_IDENTITY_TOKEN_FILE"]))
            && let Some(identity) = self.identity_in_variables()?
        {
            return Ok(identity);
        }
        Ok(match has_credentials(&profile.settings) {
            true => self.of_profile(profile, &[])?,
            false if self.is_in_container() => Source::Container,
            false => Source::Instance,
        })
    }

    fn is_in_container(&self) -> bool {
        ["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"]
            .iter()
            .any(|name| self.variables.get(name).is_some())
    }

    fn keys_in_variables(&self) -> Result<Option<Source>, String> {
        // A token belongs to its key, so the environment's is not for a key that was passed in.
        let has_own_key = self.explicit.get("AWS_ACCESS_KEY_ID").is_some();
        let tokens = if has_own_key { self.explicit } else { self.variables };
        let token = tokens.get("AWS_SESSION_TOKEN").or(tokens.get("AWS_TOKEN"));
        let [id, secret] =
            ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(|name| self.variables.get(name));
        keys(id, secret, token).map_err(|name| format!("{} is not set", name.to_uppercase()))
    }

    fn identity_in_variables(&self) -> Result<Option<Source>, String> {
        let get = |name| self.variables.get(name);
        let Some(file) = get("AWS_WEB_IDENTITY_TOKEN_FILE") else { return Ok(None) };
        let arn = get("AWS_ROLE_ARN").ok_or("AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN")?;
        Ok(Some(Source::WebIdentity(Role::new(arn, get("AWS_ROLE_SESSION_NAME")), file.into())))
    }

    /// `users` are the profiles whose roles are assumed with this one's credentials.
    fn of_profile(&self, profile: &Profile, users: &[&str]) -> Result<Source, String> {
        let get = |name| profile.settings.get(name);
        let keys =
            keys(get("aws_access_key_id"), get("aws_secret_access_key"), get("aws_session_token"))
                .map_err(|name| profile.fault(&format!("lacks {name}")));
        // A profile may hold both a role and the keys to assume it with.
        if users.is_empty() || !matches!(keys, Ok(Some(_))) {
            if get("role_arn").or(get("web_identity_token_file")).is_some() {
                return self.role(profile, users);
            }
            if get("sso_session").or(get("sso_start_url")).or(get("sso_role_name")).is_some() {
                return self.sso(profile).map(Source::Sso);
            }
        }
        if let Some(keys) = keys? {
            return Ok(keys);
        }
        match (get("credential_process"), get("login_session")) {
            (Some(command), _) => words(command).map(Source::Process).ok_or_else(|| {
                profile.fault("has a credential_process with an unmatched quote or no program")
            }),
            (None, Some(_)) => Err(unsupported(profile, "login_session")),
            (None, None) => Err(profile.fault("is a source_profile, but has no credentials")),
        }
    }

    fn role(&self, profile: &Profile, users: &[&str]) -> Result<Source, String> {
        let get = |name| profile.settings.get(name);
        if users.contains(&profile.name.as_str()) {
            return Err(profile.fault("leads back to itself by source_profile"));
        }
        if get("mfa_serial").is_some() {
            return Err(unsupported(profile, "mfa_serial"));
        }
        let arn = get("role_arn").ok_or_else(|| profile.fault("lacks role_arn"))?;
        let seconds = get("duration_seconds").map(str::parse).transpose();
        let role = Role {
            external_id: get("external_id").map(String::from),
            seconds: seconds.map_err(|_| profile.fault("has no number for duration_seconds"))?,
            ..Role::new(arn, get("role_session_name"))
        };
        let ways = ["web_identity_token_file", "source_profile", "credential_source"];
        let source = match ways.map(get) {
            [Some(file), ..] => return Ok(Source::WebIdentity(role, expand_home(file))),
            [_, Some(name), None] => {
                self.of_profile(&self.profiles.get(name)?, &[users, &[&profile.name]].concat())?
            }
            [_, None, Some("Environment")] => self.keys_in_variables()?.ok_or_else(|| {
                profile.fault("needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to be set")
            })?,
            [_, None, Some("EcsContainer")] => Source::Container,
            [_, None, Some("Ec2InstanceMetadata")] => Source::Instance,
            [_, None, Some(_)] => return Err(profile.fault("has an unknown credential_source")),
            _ => return Err(profile.fault("needs either source_profile or credential_source")),
        };
        Ok(Source::Role(role, source.into()))
    }

    fn sso(&self, profile: &Profile) -> Result<Sso, String> {
        let session = self.profiles.referred_to(profile, "sso_session")?;
        let get = |name| {
            let value = session.and_then(|it| it.get(name)).or(profile.settings.get(name));
            value.map(String::from).ok_or_else(|| profile.fault(&format!("lacks {name}")))
        };
        let sso = Sso {
            session: get("sso_session").ok(),
            start_url: get("sso_start_url")?,
            region: get("sso_region")?,
            account: get("sso_account_id")?,
            role: get("sso_role_name")?,
        };
        if is_region(&sso.region) { Ok(sso) } else { Err(profile.fault("has a bad sso_region")) }
    }
}

impl Role {
    fn new(arn: &str, session_name: Option<&str>) -> Self {
        let session_name = session_name.unwrap_or("zarrkit").into();
        Self { arn: arn.into(), session_name, external_id: None, seconds: None }
    }
}

fn has_credentials(settings: &Section) -> bool {
    CREDENTIAL_SETTINGS.iter().any(|name| settings.get(name).is_some())
}

/// The error is the name of the half that is missing.
fn keys(
    id: Option<&str>,
    secret: Option<&str>,
    token: Option<&str>,
) -> Result<Option<Source>, &'static str> {
    match (id, secret) {
        (None, None) => Ok(None),
        (None, Some(_)) => Err("aws_access_key_id"),
        (Some(_), None) => Err("aws_secret_access_key"),
        (Some(id), Some(secret)) => Ok(Some(Source::Keys(Credential {
            access_key_id: id.into(),
            secret_access_key: secret.into(),
            session_token: token.map(String::from),
            expires_in: None,
        }))),
    }
}

/// The words of a command. On Windows a backslash is part of a path.
fn words(command: &str) -> Option<Vec<String>> {
    let command = if cfg!(windows) { &command.replace('\\', r"\\") } else { command };
    shlex::split(command).filter(|words| !words.is_empty())
}

fn unsupported(profile: &Profile, setting: &str) -> String {
    profile.fault(&format!(
        "has {setting}, which is not supported; `aws configure export-credentials` gives keys \
         to use in its place"
    ))
}
