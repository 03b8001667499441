//! AWS profiles. Every endpoint in them is a server of the test's own.

use std::fs;

use tempfile::TempDir;
use zarr_store::{Address, ErrorKind, RemoteOptions, RemoteStore, Store};
use zarr_testbed::{Message, Server};

use super::{bucket_of, open};
use crate::assert_fails;

const KEYS: &str = "aws_access_key_id = filed\naws_secret_access_key = sesame\n";
const ROLE: &str = "role_arn = arn:aws:iam::123456789012:role/reader\n";

/// A bucket that is also the service that grants roles, and a folder for the files.
struct Setting {
    server: Server,
    folder: TempDir,
}

impl Setting {
    fn new() -> Self {
        let bucket = bucket_of("a", "1");
        let server = Server::start(move |request: Message| {
            let action = match request.method() {
                "POST" if request.text().contains("Token=identity") => "AssumeRoleWithWebIdentity",
                _ if request.parameter("ExternalId").is_some() => {
                    return Message::new(
                        403,
                        format!("<Code>AccessDenied</Code>{request:?} sesame"),
                    );
                }
                _ if request.parameter("Action").is_some() => "AssumeRole",
                _ => return bucket.answer(request),
            };
            let grant = format!(
                "<{action}Response><{action}Result><Credentials>\
                 <AccessKeyId>ASIAGRANTEDGRANTED</AccessKeyId><SecretAccessKey>s</SecretAccessKey>\
                 <SessionToken>granted</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>\
                 </Credentials></{action}Result></{action}Response>"
            );
            Message::new(200, grant)
        });
        Self { server, folder: tempfile::tempdir().unwrap() }
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, contents).unwrap();
        path.to_str().unwrap().into()
    }

    /// Options for the profile `survey` in these files, where `URL` stands for the server's.
    fn options(&self, config: &str, credentials: &str) -> RemoteOptions {
        let config = self.write("config", config.replace("URL", &self.server.url("")));
        RemoteOptions::default()
            .with_environment(false)
            .with_variable("AWS_EC2_METADATA_DISABLED", "true")
            .with_variable("AWS_PROFILE", "survey")
            .with_variable("AWS_CONFIG_FILE", config)
            .with_variable("AWS_SHARED_CREDENTIALS_FILE", self.write("credentials", credentials))
    }

    fn profile(&self, settings: &str) -> RemoteOptions {
        self.options(&format!("[profile survey]\nendpoint_url = URL\n{settings}"), "")
    }

    /// The requests that two reads take.
    fn read(&self, options: &RemoteOptions) -> Vec<Message> {
        let store = open("s3://bucket", options);
        assert_eq!(store.address(), Some(Address::Url(self.server.url("/bucket"))));
        (0..2).for_each(|_| assert_eq!(store.get("a").unwrap().unwrap(), "1"));
        self.server.take_requests()
    }
}

/// The key and the region that a request is signed with, and its session token.
fn signer(request: &Message) -> (&str, &str, Option<&str>) {
    let scope = request.header("authorization").unwrap().split_once("Credential=").unwrap().1;
    let scope: Vec<_> = scope.split('/').collect();
    (scope[0], scope[2], request.header("x-amz-security-token"))
}

#[test]
fn files_are_read_as_people_save_them() {
    let setting = Setting::new();
    let config = "\u{feff}# Ours\n[default]\nregion = wrong\n\n[ profile  \"survey\" ] ; this one\n  \
                  s3 =\n    region = nested\n  Region=eu-north-1 # near\n  endpoint_url = URL\n  \
                  aws_access_key_id = overruled\n";
    let credentials = format!("[survey]\n{KEYS}aws_session_token = a#b==\n");
    let options = setting.options(&config.replace('\n', "\r\n"), "");
    let wide = format!("\u{feff}{credentials}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [credentials.into_bytes(), wide] {
        setting.write("credentials", bytes);
        assert_eq!(signer(&setting.read(&options)[0]), ("filed", "eu-north-1", Some("a#b==")));
    }
}

#[test]
fn the_most_specific_endpoint_wins() {
    let (setting, wrong) = (Setting::new(), Server::start(|_| Message::new(400, "")));
    let wrong = format!("endpoint_url = {}\n", wrong.url(""));
    for settings in [
        format!("{wrong}services = own\n[services own]\nsts =\n {wrong}s3 =\n endpoint_url = URL"),
        format!("endpoint_url = URL\ns3 =\n {wrong} addressing_style = virtual"),
        "s3 =\n\tendpoint_url = URL".into(),
    ] {
        let options = setting.options(&format!("[profile survey]\n{KEYS}{settings}"), "");
        assert_eq!(setting.read(&options).len(), 2);
    }
    let options = setting.options(&format!("[profile survey]\nregion = far\n{KEYS}{wrong}"), "");
    let options = options
        .with_variable("AWS_ENDPOINT_URL", setting.server.url(""))
        .with_variable("AWS_DEFAULT_REGION", "near")
        .with_variable("AWS_ACCESS_KEY_ID", "passed")
        .with_variable("AWS_SECRET_ACCESS_KEY", "sesame");
    assert_eq!(signer(&setting.read(&options)[0]), ("passed", "near", None));
}

#[test]
fn anonymous_mode_takes_only_the_endpoint() {
    let setting = Setting::new();
    let options = setting.profile(&format!("{ROLE}mfa_serial = 1")).with_anonymous(true);
    assert!(setting.read(&options).iter().all(|it| it.header("authorization").is_none()));
}

#[test]
fn a_role_is_assumed_once_with_its_source() {
    let setting = Setting::new();
    let (filed, granted) =
        (("filed", "us-east-1", None), ("ASIAGRANTEDGRANTED", "us-east-1", Some("granted")));
    let middle = format!("[profile middle]\n{ROLE}source_profile = base\n[profile base]\n{KEYS}");
    for (settings, signers) in [
        (format!("source_profile = survey\n{KEYS}"), vec![filed, granted, granted]),
        (format!("source_profile = middle\n{middle}"), vec![filed, granted, granted, granted]),
    ] {
        let requests = setting.read(&setting.profile(&format!("{ROLE}{settings}")));
        assert_eq!(requests.iter().map(signer).collect::<Vec<_>>(), signers);
    }
    let token = setting.write("token", "identity\n");
    let options = setting.profile(&format!("{ROLE}web_identity_token_file = {token}"));
    assert_eq!(setting.read(&options)[1..].iter().map(signer).collect::<Vec<_>>(), [granted; 2]);

    let options =
        setting.profile(&format!("{ROLE}{KEYS}source_profile = survey\nexternal_id = xy"));
    let error = open("s3://bucket", &options).get("a").unwrap_err();
    assert!(!format!("{error:?}").contains("sesame") && !format!("{error:?}").contains("filed"));
    assert_fails(Err::<(), _>(error), ErrorKind::PermissionDenied, "a", "AccessDenied");
}

#[cfg(unix)]
#[test]
fn a_process_is_run_again_when_its_credentials_expire() {
    let setting = Setting::new();
    let answer = |key: &str, year: u32| {
        format!(
            r#"{{"Version": 1, "AccessKeyId": "{key}", "SecretAccessKey": "sesame",
                "Expiration": "{year}-01-01T00:00:00+00:00"}}"#
        )
    };
    let file = setting.write("the answer", "");
    let store =
        open("s3://bucket", &setting.profile(&format!("credential_process = cat '{file}'")));
    for (key, year, used) in [("old", 2001, "old"), ("new", 2999, "new"), ("newer", 2999, "new")] {
        setting.write("the answer", answer(key, year));
        store.get("a").unwrap();
        assert_eq!(signer(&setting.server.take_requests()[0]).0, used);
    }
    for (command, words) in [
        ("sh -c 'echo sesame; echo sesame >&2; exit 3'", "credential_process failed"),
        ("echo '\"sesame\"'", "printed no JSON"),
        ("/no/such/program sesame", "cannot be started"),
    ] {
        let options = setting.profile(&format!("credential_process = {command}"));
        let error = open("s3://bucket", &options).get("a").unwrap_err();
        assert!(!format!("{error:?}").contains("sesame"));
        assert_fails(Err::<(), _>(error), ErrorKind::PermissionDenied, "a", words);
    }
    assert!(setting.server.take_requests().is_empty());
}

#[test]
fn a_profile_that_cannot_be_followed_is_an_error() {
    let setting = Setting::new();
    let refuses = |options: RemoteOptions, words: &str| {
        let error = RemoteStore::new("s3://bucket", &options).unwrap_err();
        assert!(!format!("{error:?}").contains("sesame"), "{error}");
        assert_fails(Err::<(), _>(error), ErrorKind::InvalidSetting, "", words);
    };
    for (settings, words) in [
        ("aws_secret_access_key = sesame", "lacks aws_access_key_id"),
        ("sesame", "line 3 of"),
        ("endpoint_url = https://me:sesame@host", "endpoint_url must be a URL"),
        ("services = other", "\"services other\""),
        ("sso_session = other", "\"sso-session other\""),
        ("login_session = me", "login_session, which is not supported"),
        (ROLE, "either source_profile or credential_source"),
        (&format!("{ROLE}source_profile = other"), "no AWS profile \"other\""),
        (&format!("{ROLE}source_profile = survey"), "back to itself"),
        (&format!("{ROLE}{KEYS}source_profile = survey\nmfa_serial = 1"), "mfa_serial"),
    ] {
        refuses(setting.profile(settings), words);
    }
    refuses(setting.options(&format!("[default]\n{KEYS}"), ""), "no AWS profile \"survey\"");
    let misspelt = setting.options("", "").with_variable("AWS_PROFILE", "");
    refuses(misspelt.with_variable("AWS_CONFIG_FILE", "confg"), "confg");
}

#[test]
fn without_keys_the_machine_or_the_container_is_asked() {
    let keys = r#"{"Code": "Success", "AccessKeyId": "lent", "SecretAccessKey": "s", "Token": "t",
                   "Expiration": "2999-01-01T00:00:00Z"}"#;
    let lender = Server::start(move |request: Message| match request.target() {
        "/latest/api/token" | "/latest/meta-data/iam/security-credentials/" => {
            Message::new(200, "r")
        }
        _ => Message::new(200, keys),
    });
    let setting = Setting::new();
    let options = setting.profile("").with_variable("AWS_METADATA_ENDPOINT", lender.url(""));
    let store = open("s3://bucket", &options.clone().with_retries(0));
    assert_fails(store.get("a"), ErrorKind::PermissionDenied, "a", "no credentials were found");
    assert!(lender.take_requests().is_empty());
    for (name, value) in [
        ("AWS_EC2_METADATA_DISABLED", ""),
        ("AWS_CONTAINER_CREDENTIALS_FULL_URI", &lender.url("/c")),
    ] {
        let requests = setting.read(&options.clone().with_variable(name, value));
        assert_eq!(signer(&requests[0]), ("lent", "us-east-1", Some("t")));
    }
}
