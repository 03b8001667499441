//! The endpoint, region and credentials for S3, found as the AWS tools find them.
//!
//! Of each, what the caller passes in comes first, then the environment, then the profile.
//!
//! <https://docs.aws.amazon.com/sdkref/latest/guide/settings-reference.html>

mod context;
mod credentials;
mod files;
mod process;
mod profile;
mod source;

use std::fmt;

use url::{Host, Url};

pub(super) use self::credentials::Credentials;
use self::profile::{Profile, Profiles};
use self::source::{Source, SourceChain};
use super::RemoteOptions;
use super::variables::{Variables, checked};

const PROFILE_VARIABLES: [&str; 2] = ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"];
/// The variables that are read here or by `reqsign`, and that `object_store` does not know.
pub(super) const VARIABLES: [&str; 11] = [
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
    "AWS_ENDPOINT_URL_SSO",
    "AWS_ENDPOINT_URL_SSO_OIDC",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "AWS_EC2_METADATA_DISABLED",
    "AWS_EC2_METADATA_SERVICE_ENDPOINT",
    "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
];

/// What the variables and the profile come to, beyond the settings of `object_store`.
pub(super) struct Settings {
    /// `None` in anonymous mode.
    source: Option<Source>,
    /// The name of the profile, if there is one.
    profile: Option<String>,
    region: String,
    sts_endpoint: Option<String>,
    sso_endpoint: Option<String>,
    oidc_endpoint: Option<String>,
    /// Whether the profile wants the bucket's name in the host's, and not in the path.
    is_virtual_hosted: bool,
}

impl Settings {
    /// Reads the profile, and sets the endpoint and the region in `variables`.
    pub(super) fn find(variables: &mut Variables, options: &RemoteOptions) -> Result<Self, String> {
        let explicit = &options.variables;
        let is_explicit = explicit.first(&PROFILE_VARIABLES).is_some();
        let profiles = Profiles::read(variables, explicit, options.environment || is_explicit)?;
        let name = explicit.first(&PROFILE_VARIABLES).or(variables.first(&PROFILE_VARIABLES));
        // A misspelt file must not lead to the machine's own role.
        let is_needed = name.is_some()
            || (profiles.lacks_explicit_file()
                && !options.anonymous
                && variables.get("AWS_ACCESS_KEY_ID").is_none());
        let profile = match profiles.get(name.unwrap_or("default")) {
            Err(missing) if is_needed => return Err(missing),
            found => found.unwrap_or_default(),
        };

        let chain = SourceChain { profiles: &profiles, variables, explicit };
        let source = (!options.anonymous).then(|| chain.choose(&profile, is_explicit));
        let endpoint = |service| endpoint(service, &chain, &profile);
        let s3_endpoint = endpoint("s3")?;
        if s3_endpoint.is_none() && is_true(profile.settings.get("use_fips_endpoint")) {
            return Err(profile.fault("has use_fips_endpoint; give that endpoint as endpoint_url"));
        }
        let regions = ["AWS_REGION", "AWS_DEFAULT_REGION"];
        let region = explicit.first(&regions).or(variables.first(&regions));
        let region = region.or(profile.settings.get("region")).unwrap_or("us-east-1");
        let settings = Self {
            source: source.transpose()?,
            profile: Some(profile.name.clone()).filter(|name| !name.is_empty()),
            region: checked("region", region).map_err(|fault| profile.unusable(fault))?,
            sts_endpoint: endpoint("sts")?,
            sso_endpoint: endpoint("sso")?,
            oidc_endpoint: endpoint("sso_oidc")?,
            is_virtual_hosted: profile.settings.get("s3.addressing_style") == Some("virtual")
                && variables.get("AWS_VIRTUAL_HOSTED_STYLE_REQUEST").is_none(),
        };

        variables.remove(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"]);
        s3_endpoint.iter().for_each(|endpoint| variables.set("AWS_ENDPOINT_URL_S3", endpoint));
        variables.set("AWS_REGION", &settings.region);
        Ok(settings)
    }

    /// The endpoint with the bucket's name in its host, if the profile asks for that. Amazon's own
    /// service takes either form.
    pub(super) fn virtual_host(&self, variables: &Variables, bucket: &str) -> Option<String> {
        let endpoint = variables.endpoint().filter(|_| self.is_virtual_hosted)?;
        matches!(Url::parse(endpoint).ok()?.host()?, Host::Domain(_))
            .then(|| endpoint.replacen("://", &format!("://{bucket}."), 1))
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").finish_non_exhaustive()
    }
}

/// <https://docs.aws.amazon.com/sdkref/latest/guide/feature-ss-endpoints.html>
fn endpoint(
    service: &str,
    from: &SourceChain,
    profile: &Profile,
) -> Result<Option<String>, String> {
    let own = format!("AWS_ENDPOINT_URL_{}", service.to_uppercase());
    // The last is `object_store`'s name, and so is for S3 alone.
    let names =
        [own.as_str(), "AWS_ENDPOINT_URL", if service == "s3" { "AWS_ENDPOINT" } else { "" }];
    let ignore = from.variables.get("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS");
    let is_ignored = is_true(ignore.or(profile.settings.get("ignore_configured_endpoint_urls")));
    let given =
        from.explicit.first(&names).or(from.variables.first(&names).filter(|_| !is_ignored));
    if given.is_some() || is_ignored {
        return given.map(|url| checked(&own, url)).transpose();
    }
    let nested = format!("{service}.endpoint_url");
    let services = from.profiles.referred_to(profile, "services")?;
    let url = services.and_then(|services| services.get(&nested));
    // The last is how the guides of several compatible services have it.
    let url = url.or(profile.settings.get("endpoint_url")).or(profile.settings.get(&nested));
    let url = url.map(|url| checked("endpoint_url", url)).transpose();
    url.map_err(|fault| profile.unusable(fault))
}

fn is_true(value: Option<&str>) -> bool {
    value.is_some_and(|value| value.eq_ignore_ascii_case("true"))
}
