//! The arguments that name a node.

use std::path::PathBuf;

use zarrkit::{Array, Config, Location, Node};

#[derive(Debug, clap::Args)]
pub(crate) struct Source {
    /// A folder or a zip file
    store: PathBuf,

    /// The path of a node in the store [default: the root]
    #[arg(long, value_name = "PATH", default_value = "", hide_default_value = true)]
    node: String,
}

impl Source {
    pub(crate) fn node(&self, config: Config) -> zarrkit::Result<Node> {
        Node::open(Location::from(&self.store).with_config(config).at(&self.node))
    }

    pub(crate) fn array(&self, config: Config) -> zarrkit::Result<Array> {
        self.node(config)?.into_array()
    }
}
