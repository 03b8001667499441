//! The environment variables that hold credentials and endpoints.

use std::collections::BTreeMap;
use std::{env, fmt};

use url::Url;

use super::RemoteOptions;
use super::store_url::{Service, StoreUrl};

/// Names that the clouds' own tools use, and what `object_store` calls them.
const ALIASES: [(&str, &str); 4] = [
    ("IDENTITY_ENDPOINT", "AZURE_IDENTITY_ENDPOINT"),
    ("AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"),
    ("AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"),
    ("STORAGE_EMULATOR_HOST", "GOOGLE_BASE_URL"),
];
/// The fields of an Azure connection string, and the variables that they stand for.
const CONNECTION_FIELDS: [(&str, &str); 5] = [
    ("AccountName", "AZURE_STORAGE_ACCOUNT_NAME"),
    ("AccountKey", "AZURE_STORAGE_ACCOUNT_KEY"),
    ("BlobEndpoint", "AZURE_STORAGE_ENDPOINT"),
    ("SharedAccessSignature", "AZURE_STORAGE_SAS_TOKEN"),
    ("UseDevelopmentStorage", "AZURE_STORAGE_USE_EMULATOR"),
];
const ENDPOINTS: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "GOOGLE_BASE_URL", "AZURE_STORAGE_ENDPOINT"];
/// The one variable that is a document, and so may have several lines.
const KEY_DOCUMENT: &str = "GOOGLE_SERVICE_ACCOUNT_KEY";

/// Variables by name. Any value may be a secret.
#[derive(Clone, Default)]
pub(super) struct Variables(BTreeMap<String, String>);

impl Variables {
    /// Those that concern `url`: from the environment, then the options, then the URL.
    pub(super) fn gather(url: &StoreUrl, options: &RemoteOptions) -> Result<Self, String> {
        let mut all = Self::default();
        let environment = env::vars_os().filter(|_| options.environment);
        all.extend(environment.filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        }));
        // A misspelt endpoint would send the requests somewhere else.
        for name in options.variables.0.keys() {
            if service_of(name).is_none_or(|service| !super::backend::knows(service, name)) {
                return Err(invalid(name, "is not a variable that a remote store reads"));
            }
        }
        all.extend(options.variables.0.clone());
        if let Some(signature) = &url.query {
            // Any other credential would be preferred to the signature.
            let places = ["ENDPOINT", "ACCOUNT_NAME", "EMULATOR"];
            all.0.retain(|name, _| places.iter().any(|url| name.ends_with(url)));
            all.set("AZURE_STORAGE_SAS_TOKEN", signature);
        }
        all.0.retain(|name, value| {
            service_of(name) == Some(url.service)
                && super::backend::knows(url.service, name)
                && !value.is_empty()
        });
        for (name, value) in &mut all.0 {
            *value = checked(name, value)?;
        }
        Ok(all)
    }

    /// Sets a variable, under the name that `object_store` has for it.
    pub(super) fn set(&mut self, name: &str, value: &str) {
        match (name, value.trim()) {
            ("AZURE_STORAGE_CONNECTION_STRING", text) => self.set_connection(text),
            ("STORAGE_EMULATOR_HOST", host) if !host.is_empty() && !host.contains("://") => {
                self.set(name, &format!("http://{host}"));
            }
            (_, value) => {
                let alias = ALIASES.iter().find(|(alias, _)| *alias == name);
                self.0.insert(alias.map_or(name, |(_, name)| name).into(), value.into());
            }
        }
    }

    fn set_connection(&mut self, text: &str) {
        let field = |wanted: &str| {
            let mut fields = text.split(';').filter_map(|pair| pair.trim().split_once('='));
            fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
        };
        if let (Some(account), Some(suffix)) = (field("AccountName"), field("EndpointSuffix")) {
            self.set("AZURE_STORAGE_ENDPOINT", &format!("https://{account}.blob.{suffix}"));
        }
        for (wanted, name) in CONNECTION_FIELDS {
            field(wanted).into_iter().for_each(|value| self.set(name, value));
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The value of the first of `names` that has one.
    pub(super) fn first(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.get(name))
    }

    #[cfg(feature = "s3")]
    pub(super) fn remove(&mut self, names: &[&str]) {
        self.0.retain(|name, _| !names.contains(&name.as_str()));
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Whether Azure is reached with a shared access signature, which holds for any method.
    pub(super) fn has_signature_only(&self) -> bool {
        self.get("AZURE_STORAGE_SAS_TOKEN").is_some()
            && !self.0.keys().any(|name| name.ends_with("_KEY"))
    }

    /// The service's URL, if it is not the usual one.
    pub(super) fn endpoint(&self) -> Option<&str> {
        self.first(&ENDPOINTS)
    }

    /// Those that parse as one of `object_store`'s settings.
    #[cfg(any(feature = "s3", feature = "gcs", feature = "azure"))]
    pub(super) fn settings<K: std::str::FromStr>(&self) -> impl Iterator<Item = (K, &String)> {
        self.0.iter().filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)))
    }

    /// `text` with the name of each variable in place of its value.
    pub(super) fn conceal(&self, text: &str) -> String {
        // Shorter values are switches, and would match by chance.
        let values = self.iter().filter(|(_, value)| value.len() > "false".len());
        values.fold(text.into(), |text, (name, value)| text.replace(value, &format!("${name}")))
    }

    fn extend(&mut self, variables: impl IntoIterator<Item = (String, String)>) {
        variables.into_iter().for_each(|(name, value)| self.set(&name, &value));
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

fn service_of(name: &str) -> Option<Service> {
    match name.split_once('_')?.0 {
        "AWS" => Some(Service::S3),
        "GOOGLE" => Some(Service::Google),
        "AZURE" => Some(Service::Azure),
        _ => None,
    }
}

/// The value of a variable or of a profile's setting, in its usual form. `object_store` panics on
/// one that cannot be part of a request.
pub(super) fn checked(name: &str, value: &str) -> Result<String, String> {
    let kind = name.to_ascii_uppercase();
    if name != KEY_DOCUMENT && value.contains(char::is_control) {
        return Err(invalid(name, "has a control character"));
    }
    if kind.ends_with("REGION") && !is_region(value) {
        return Err(invalid(name, "is not the name of a region"));
    }
    let is_switch = ["_USE_", "_IGNORE_", "_MODE"].iter().any(|word| kind.contains(word));
    if (kind.contains("ENDPOINT") && !is_switch) || kind.ends_with("BASE_URL") {
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && !url.authority().contains('@')
                && url.query().or(url.fragment()).is_none()
        };
        let fault = "must be a URL that starts with http:// or https://, with no login or query";
        let url = Url::parse(value).ok().filter(is_plain).ok_or_else(|| invalid(name, fault))?;
        return Ok(url.as_str().trim_end_matches('/').into());
    }
    Ok(value.into())
}

pub(super) fn is_region(text: &str) -> bool {
    text.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c))
}

fn invalid(name: &str, fault: &str) -> String {
    format!("{} {fault}", name.escape_debug())
}
