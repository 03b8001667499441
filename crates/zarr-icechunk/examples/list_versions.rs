//! Prints each branch and tag of the repository in a folder, with the message of its commit.
//!
//! Usage: `list_versions [FOLDER]`

use zarr_icechunk::Repository;
use zarr_store::{Follow, ReferencedFiles, Result};

fn main() -> Result<()> {
    let folder = std::env::args().nth(1).unwrap_or_else(|| ".".into());
    pollster::block_on(async {
        let files = ReferencedFiles::at_path(&folder, &Follow::default())?;
        let Some(repository) = Repository::open(files).await? else {
            println!("{folder:?} holds no Icechunk repository");
            return Ok(());
        };
        let history = repository.history(None).await?;
        for (name, &id) in history.branches().iter().chain(history.tags()) {
            let commit = history.commits().iter().find(|commit| commit.id() == id);
            println!("{name:?}: {id} {:?}", commit.map(|commit| commit.message()));
        }
        Ok(())
    })
}
