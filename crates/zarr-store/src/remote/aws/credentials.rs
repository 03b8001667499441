//! Getting credentials from their source, and again before they expire.

use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{env, fmt};

use object_store::CredentialProvider;
use object_store::aws::AwsCredential;
use reqsign_aws_v4::{
    AssumeRoleCredentialProvider, AssumeRoleWithWebIdentityCredentialProvider, Credential,
    ECSCredentialProvider, IMDSv2CredentialProvider, RequestSigner, SSOCredentialProvider,
    StaticCredentialProvider,
};
use reqsign_core::{Context, Error, ProvideCredential, Signer, StaticEnv};

use super::context::{CONFIG_FILE, Files, Http, context};
use super::source::{Role, Source, Sso};
use super::{Settings, is_true, process};
use crate::ErrorKind;
use crate::remote::RemoteOptions;
use crate::remote::failure::{Failure, root_cause};
use crate::remote::single_flight::SingleFlight;
use crate::remote::transport::{CREDENTIALS_TIMEOUT, Transport};
use crate::remote::variables::Variables;

/// Credentials are renewed this long before they expire, or halfway there if that is later.
const MARGIN: Duration = Duration::from_secs(300);

type Provided = reqsign_core::Result<Option<Credential>>;

/// One process's credentials for a store.
pub(in crate::remote) struct Credentials {
    settings: Arc<Settings>,
    variables: Variables,
    transport: Transport,
    timeout: Duration,
    /// It keeps the token that it has renewed.
    sso: SSOCredentialProvider,
    current: SingleFlight<CachedKeys>,
}

#[derive(Clone)]
struct CachedKeys {
    keys: Arc<AwsCredential>,
    expiry: Option<SystemTime>,
    renewal: Option<SystemTime>,
}

impl CachedKeys {
    fn new(keys: Arc<AwsCredential>, expiry: Option<SystemTime>) -> Self {
        let renewal = expiry.map(|expiry| {
            expiry - MARGIN.min(expiry.duration_since(SystemTime::now()).unwrap_or_default() / 2)
        });
        Self { keys, expiry, renewal }
    }
}

impl Credentials {
    pub(in crate::remote) fn new(
        settings: Arc<Settings>,
        options: &RemoteOptions,
        transport: Transport,
    ) -> Self {
        let portal =
            settings.sso_endpoint.iter().map(|url| format!("{url}/federation/credentials"));
        let sso = portal.fold(SSOCredentialProvider::new(), SSOCredentialProvider::with_endpoint);
        let (variables, timeout) = (options.variables.clone(), options.timeout);
        Self { settings, variables, transport, timeout, sso, current: SingleFlight::default() }
    }

    pub(in crate::remote) fn settings(&self) -> &Settings {
        &self.settings
    }

    async fn renew(&self, old: Option<CachedKeys>) -> Result<CachedKeys, Failure> {
        let source = self.settings.source.as_ref().expect("anonymous requests are not signed");
        match (self.fetch(source).await, old) {
            (Ok(new), _) => {
                let Credential { access_key_id, secret_access_key, session_token, .. } = new;
                let keys = AwsCredential {
                    key_id: access_key_id,
                    secret_key: secret_access_key,
                    token: session_token,
                };
                Ok(CachedKeys::new(keys.into(), new.expires_in.map(|time| time.as_system_time())))
            }
            (Err(_), Some(old)) if old.expiry > Some(SystemTime::now()) => {
                Ok(CachedKeys::new(old.keys, old.expiry))
            }
            (Err(error), _) => Err(self.failure(source, &error)),
        }
    }

    fn failure(&self, source: &Source, error: &Error) -> Failure {
        let cause = self.variables.conceal(&root_cause(error));
        let whose = match (source, &self.settings.profile) {
            (Source::Instance | Source::Container, _) => return Failure::Credentials(cause),
            (Source::Keys(_) | Source::WebIdentity(..), _) | (_, None) => "for AWS".into(),
            (_, Some(name)) => format!("of the AWS profile {name:?}"),
        };
        let message = format!("cannot get the credentials {whose}: {cause}");
        match error.is_retryable() {
            true => Failure::Unreachable(message),
            false => Failure::Final(ErrorKind::PermissionDenied, message),
        }
    }

    async fn fetch(&self, source: &Source) -> reqsign_core::Result<Credential> {
        let found = match source {
            Source::Keys(keys) => Some(keys.clone()),
            Source::Process(words) => Some(process::run(words).await?),
            Source::Sso(sso) => self.sign_on(sso).await?,
            Source::Role(role, base) => {
                self.assume(role, Box::pin(self.fetch(base)).await?).await?
            }
            Source::WebIdentity(role, file) => self.assume_as_identity(role, file.clone()).await?,
            Source::Container => {
                ECSCredentialProvider::new().provide_credential(&self.local_context()).await?
            }
            Source::Instance => self.ask_machine().await?,
        };
        let found = found.ok_or_else(|| Error::config_invalid("no role is on offer here"))?;
        // `object_store` panics on a value that cannot be part of a request.
        let sent = [found.session_token.as_deref().unwrap_or_default(), &found.access_key_id];
        match sent.iter().any(|text| text.contains(char::is_control)) {
            true => Err(Error::credential_invalid("they have a control character")),
            false => Ok(found),
        }
    }

    async fn assume(&self, role: &Role, base: Credential) -> Provided {
        let (context, region) = (self.context(self.timeout), &self.settings.region);
        let keys = StaticCredentialProvider::new(&base.access_key_id, &base.secret_access_key);
        let keys = base.session_token.iter().fold(keys, |keys, it| keys.with_session_token(it));
        let signer = Signer::new(context.clone(), keys, RequestSigner::new("sts", region));
        let sts = AssumeRoleCredentialProvider::new(role.arn.clone(), signer)
            .with_role_session_name(role.session_name.clone())
            .with_region(region.clone())
            .with_regional_sts_endpoint();
        let sts = role.external_id.iter().fold(sts, |sts, id| sts.with_external_id(id.clone()));
        let sts = role.seconds.iter().fold(sts, |sts, &it| sts.with_duration_seconds(it));
        let sts = self.settings.sts_endpoint.iter().fold(sts, |sts, it| sts.with_sts_endpoint(it));
        sts.provide_credential(&context).await
    }

    async fn assume_as_identity(&self, role: &Role, file: std::path::PathBuf) -> Provided {
        let sts = AssumeRoleWithWebIdentityCredentialProvider::with_config(role.arn.clone(), file)
            .with_role_session_name(role.session_name.clone())
            .with_region(self.settings.region.clone())
            .with_regional_sts_endpoint();
        let sts = role.seconds.iter().fold(sts, |sts, &it| sts.with_duration_seconds(it));
        let sts = self.settings.sts_endpoint.iter().fold(sts, |sts, it| sts.with_sts_endpoint(it));
        sts.provide_credential(&self.context(self.timeout)).await
    }

    /// Uses the token that `aws sso login` has left. `reqsign` takes a session only from a file.
    async fn sign_on(&self, sso: &Sso) -> Provided {
        let Sso { session, start_url, region, account, role } = sso;
        let session = session.iter().map(|it| format!("sso_session={it}\n[sso-session {it}]\n"));
        let config = format!(
            "[default]\nsso_account_id={account}\nsso_role_name={role}\n{}\
             sso_start_url={start_url}\nsso_region={region}\n",
            session.collect::<String>()
        );
        let envs = [("AWS_CONFIG_FILE".into(), CONFIG_FILE.into())].into();
        let context = self.context(self.timeout).with_file_read(Files { config });
        let context = context.with_env(StaticEnv { home_dir: env::home_dir(), envs });
        self.sso.provide_credential(&context).await
    }

    async fn ask_machine(&self) -> Provided {
        let endpoint = self.variables.get("AWS_METADATA_ENDPOINT").into_iter();
        let mut machine =
            endpoint.fold(IMDSv2CredentialProvider::new(), |it, url| it.with_endpoint(url));
        if is_true(self.variables.get("AWS_IMDSV1_FALLBACK")) {
            machine = machine.with_imdsv1_fallback();
        }
        machine.provide_credential(&self.local_context()).await
    }

    fn context(&self, timeout: Duration) -> Context {
        let oidc_endpoint = self.settings.oidc_endpoint.clone();
        context(Http { transport: self.transport.clone(), timeout, oidc_endpoint })
    }

    /// For the container's or the machine's own service, which the variables describe.
    fn local_context(&self) -> Context {
        let envs = self.variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
        let http = Http {
            transport: self.transport.clone(),
            timeout: CREDENTIALS_TIMEOUT,
            oidc_endpoint: None,
        };
        context(http).with_env(StaticEnv { home_dir: None, envs })
    }
}

#[async_trait::async_trait]
impl CredentialProvider for Credentials {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let is_fresh = |it: &CachedKeys| it.renewal.is_none_or(|time| SystemTime::now() < time);
        match self.current.get(is_fresh, |old| self.renew(old)).await {
            Ok(current) => Ok(current.keys),
            Err(failure) => {
                Err(object_store::Error::Generic { store: "S3", source: failure.into() })
            }
        }
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}
