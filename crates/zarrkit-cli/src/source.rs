//! The arguments that name a node, and say how its store is reached.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use zarrkit::{Array, Config, ErrorKind, Follow, Location, Node, RemoteOptions};

use crate::failure::{Failure, Outcome};
use crate::revision::RevisionOptions;
use crate::{hints, inside};

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Source {
    /// A folder, a zip file or a URL
    #[arg(value_parser = inside::parser())]
    store: PathBuf,

    /// The path of a node in the store [default: the root]
    #[arg(long, value_name = "PATH", default_value = "", hide_default_value = true)]
    node: String,

    #[command(flatten)]
    revision: RevisionOptions,
}

impl Source {
    /// The same node, or else `node`, in another store.
    pub(crate) fn beside(
        &self,
        store: PathBuf,
        node: Option<String>,
        revision: RevisionOptions,
    ) -> Self {
        Self { store, node: node.unwrap_or_else(|| self.node.clone()), revision }
    }

    /// The path, if this names a NumPy file and no node.
    pub(crate) fn npy_file(&self) -> Option<&std::path::Path> {
        let is_npy = self.store.extension().is_some_and(|it| it.eq_ignore_ascii_case("npy"));
        let text = self.store.to_string_lossy();
        let is_url = text.contains("://") || zarrkit::without_secrets(&text) != text;
        let is_whole = self.node.is_empty() && self.revision.revision().is_none();
        (is_npy && !is_url && !self.store.is_dir() && is_whole).then_some(&self.store)
    }

    /// The root of the store, and the node's path in it.
    fn root_and_path(&self, config: Config) -> (Location, String) {
        let (store, base) = inside::split(&self.store);
        // `digest` and `diff` print the top as ".", and shells complete paths that start with it.
        let names = base.split('/').chain(self.node.split('/'));
        let names: Vec<_> = names.filter(|name| !matches!(*name, "" | ".")).collect();
        let root = Location::from(store).with_config(config);
        (self.revision.revision().into_iter().fold(root, Location::with_revision), names.join("/"))
    }

    /// The node that `--node` starts from.
    fn base(&self) -> String {
        inside::split(&self.store).1
    }

    pub(crate) fn location(&self, config: Config) -> Location {
        let (root, path) = self.root_and_path(config);
        root.at(path)
    }

    pub(crate) fn node(&self, config: Config) -> Outcome<Node> {
        Node::open(self.location(config.clone())).map_err(|error| self.explain(error, config))
    }

    pub(crate) fn array(&self, config: Config) -> Outcome<Array> {
        let node = self.node(config)?;
        node.clone().into_array().map_err(|error| match error.kind() {
            ErrorKind::WrongKind => self.pick_array(&error, &node),
            _ => error.into(),
        })
    }

    /// Adds to the refusal of a `group` the arrays that are in it.
    pub(crate) fn pick_array(&self, error: &zarrkit::Error, group: &Node) -> Failure {
        Failure::Usage(format!("{error}; {}", hints::arrays_in(group.location(), &self.base())))
    }

    /// Adds to a failure to find the node what there is in its place.
    pub(crate) fn explain(&self, error: zarrkit::Error, config: Config) -> Failure {
        if error.kind() != ErrorKind::NotFound || error.store_error().is_some() {
            return error.into();
        }
        let (root, path) = self.root_and_path(config);
        let hint =
            hints::nodes_near(root, &path, &self.base()).or_else(|| hints::stores_in(&self.store));
        match hint {
            Some(hint) => Failure::Hinted(Box::new(error.into()), hint),
            None => error.into(),
        }
    }
}

/// These hold for every store that a command is given.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Stores")]
pub(crate) struct Access {
    /// Follow the references of Icechunk or kerchunk that start with PREFIX; with =PLACE, read them
    /// from there
    #[arg(long, global = true, value_name = "PREFIX[=PLACE]")]
    follow: Vec<String>,

    /// Read public buckets, without credentials
    #[arg(long, global = true)]
    anonymous: bool,

    /// The AWS profile to use for s3:// [default: AWS_PROFILE's, or the default one]
    #[arg(long, global = true, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    profile: Option<String>,

    /// The service to use for s3://, in place of the profile's or Amazon's
    #[arg(long, global = true, value_name = "URL", value_parser = endpoint)]
    endpoint_url: Option<String>,

    /// Take status 403 to mean that a key is absent, for buckets that may not be listed
    #[arg(long, global = true)]
    forbidden_is_missing: bool,

    /// How often to repeat a request that fails [default: 8]
    #[arg(long, global = true, value_name = "N")]
    retries: Option<u32>,

    /// How long a request may go without progress [default: 30]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Access {
    pub(crate) fn apply(&self, config: Config) -> Outcome<Config> {
        let follow = self.follow.iter().try_fold(Follow::default(), |all, rule| all.with(rule));
        let config = config.with_follow(follow.map_err(zarrkit::Error::from)?);
        let remote = RemoteOptions::default()
            .with_anonymous(self.anonymous)
            .with_forbidden_is_missing(self.forbidden_is_missing);
        let remote = self.retries.into_iter().fold(remote, RemoteOptions::with_retries);
        let remote = self.timeout.into_iter().fold(remote, RemoteOptions::with_timeout);
        let variables =
            [("AWS_PROFILE", &self.profile), ("AWS_ENDPOINT_URL_S3", &self.endpoint_url)];
        let given = variables.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        Ok(config.with_remote(
            given.fold(remote, |remote, (name, value)| remote.with_variable(name, value)),
        ))
    }
}

fn endpoint(text: &str) -> Result<String, &'static str> {
    let is_web = |(scheme, host): (&str, &str)| {
        ["http", "https"].iter().any(|it| scheme.eq_ignore_ascii_case(it)) && !host.is_empty()
    };
    let is_url = text.trim().split_once("://").is_some_and(is_web);
    is_url.then(|| text.into()).ok_or("it must start with http:// or https://")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("it must be a number above zero")
}
