//! Copying a hierarchy from one store to another, in the same layout or a new one.
//!
//! A [`job`] is worked out from the source alone, so whatever cannot be done is refused before the
//! [`destination`] is touched. The two together make a [`plan`]. A job may be for a [`subset`] of the
//! source, and an [`append`] or an [`update`] takes it to a store that exists.

mod append;
mod array;
mod compare;
mod costs;
mod destination;
mod encoding;
mod job;
mod layout;
mod like;
mod listing;
mod lossy;
mod mapping;
mod memory;
mod method;
mod names;
mod npy;
mod ozx;
mod packed;
mod pass;
mod plan;
mod rechunk;
mod recode;
mod repack;
mod role;
mod scan;
mod shape;
mod source;
mod stage;
mod stored;
mod subset;
mod transfer;
mod update;
mod verify;
mod work;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use zarr_array::{Compressor, Config, Error, Format, Location, Result, Selection};

use self::destination::Destination;
pub(crate) use self::destination::check_not_torn;
use self::job::Job;
use self::layout::Sharding;
pub(crate) use self::like::encoded_like;
pub use self::plan::CopyPlan;
pub use self::shape::ChunkShape;
pub use self::stage::CopyStage;
use self::subset::Wanted;
use self::work::Work;
use crate::boxes;
use crate::progress::ProgressCallback;
use crate::{NamedSelection, Progress};

/// Copies a node and all below it, changing the chunks, shards, compressor or format on the way.
///
/// What is not set stays as it is, and chunks that need no change are copied as bytes. No value
/// changes, unless the [`compressor`](Self::compressor) is a lossy one. A copy that fails or is
/// killed leaves no array that opens with wrong values, and can be [resumed](Self::resume). Files
/// that are no chunk or document come along, and a source that changes meanwhile is an error.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore};
/// use zarr_tools::{ChunkShape, Copier};
///
/// let (maps, series) = (Location::new(MemoryStore::new()), Location::new(MemoryStore::new()));
/// let builder = Array::builder(&[3, 2], DataType::INT16).dimension_names(["time", "place"]);
/// let source = builder.chunks(&[1, 2]).create(&maps)?;
/// source.write(.., &[1_i16, 2, 3, 4, 5, 6][..])?;
///
/// let chunks = ChunkShape::by_name([("time", ChunkShape::WHOLE), ("place", 1)]);
/// Copier::new(&source).chunks(chunks).copy_to(&series)?;
///
/// let copy = Array::open(&series)?;
/// assert_eq!(copy.chunk_shape(), Some(vec![3, 1]));
/// assert_eq!(copy.read::<Vec<i16>>(..)?, [1, 2, 3, 4, 5, 6]);
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Copier {
    source: Location,
    /// Whether the source's chunks and codecs are only a way to read it, and no model for the copy.
    is_import: bool,
    /// Whether the copy is OME-Zarr in a `.ozx` file.
    is_ozx: bool,
    wanted: Option<Wanted>,
    only: Vec<String>,
    without: Vec<String>,
    chunks: Option<ChunkShape>,
    sharding: Sharding,
    compressor: Option<Compressor>,
    format: Option<Format>,
    reencode: bool,
    max_memory: u64,
    overwrite: bool,
    resume: bool,
    append: Option<String>,
    round: bool,
    update: bool,
    observer: ProgressCallback,
}

impl Copier {
    /// Starts a copy of the node at `source`, whose [`Config`] gives the threads and extensions for
    /// both sides.
    pub fn new(source: impl Into<Location>) -> Self {
        Self {
            source: source.into(),
            is_import: false,
            is_ozx: false,
            wanted: None,
            only: Vec::new(),
            without: Vec::new(),
            chunks: None,
            sharding: Sharding::Keep,
            compressor: None,
            format: None,
            reencode: false,
            max_memory: 1 << 30,
            overwrite: false,
            resume: false,
            append: None,
            round: false,
            update: false,
            observer: ProgressCallback::default(),
        }
    }

    /// Starts a copy of a NumPy `.npy` file. It gets the defaults of a new
    /// [array](zarr_array::ArrayBuilder). A file of pickled objects is refused.
    pub fn from_npy(path: impl AsRef<Path>, config: Config) -> Result<Self> {
        Ok(Self::import(npy::open(path.as_ref(), config)?))
    }

    /// Starts a copy of an array whose chunks and codecs are only a way to read it, as when a store
    /// presents another format as Zarr. It gets the defaults of a new [array](zarr_array::ArrayBuilder).
    pub fn import(source: impl Into<Location>) -> Self {
        Self { is_import: true, ..Self::new(source) }
    }

    /// Takes only these indices, from every array that has one of the dimensions. A single index
    /// keeps its axis.
    ///
    /// An image's levels and labels are cut to the same region, and what places pixels follows them.
    /// If it cannot, the copy is refused.
    pub fn select(self, selection: NamedSelection) -> Self {
        Self { wanted: Some(Wanted::ByName(selection)), ..self }
    }

    /// As [`select`](Self::select), for a source that is one array.
    pub fn select_by_position(self, selection: impl Into<Selection>) -> Self {
        Self { wanted: Some(Wanted::ByPosition(selection.into())), ..self }
    }

    /// Takes only the nodes at these paths from the source, and the coordinates that they need.
    pub fn only<S: Into<String>>(self, paths: impl IntoIterator<Item = S>) -> Self {
        Self { only: paths.into_iter().map(Into::into).collect(), ..self }
    }

    /// Leaves out the nodes or files at these paths from the source.
    pub fn without<S: Into<String>>(self, paths: impl IntoIterator<Item = S>) -> Self {
        Self { without: paths.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the shape of the chunks, in the arrays that it applies to.
    ///
    /// A dimension's name does not split its coordinate, and an image's levels get no chunks larger
    /// than they are.
    pub fn chunks(self, shape: ChunkShape) -> Self {
        Self { chunks: Some(shape), ..self }
    }

    /// Stores chunks in shards of this shape, in the arrays that it applies to. Version 3 only.
    pub fn shards(self, shape: ChunkShape) -> Self {
        Self { sharding: Sharding::Shape(shape), ..self }
    }

    /// Stores chunks in shards of up to 64 MiB, before compression. Version 3 only.
    pub fn auto_shards(self) -> Self {
        Self { sharding: Sharding::Auto, ..self }
    }

    /// Stores each chunk under a key of its own.
    pub fn unshard(self) -> Self {
        Self { sharding: Sharding::None, ..self }
    }

    /// Replaces the compressor. Filters stay, and so does a checksum, in some form, unless the
    /// compressor is [`without_checksum`](Compressor::without_checksum).
    ///
    /// A lossy one spares coordinates, dates, labels, flags, any array whose mask it would change, and
    /// any in a group that holds no floats.
    pub fn compressor(self, compressor: Compressor) -> Self {
        Self { compressor: Some(compressor), ..self }
    }

    /// Sets the version of Zarr, 2 or 3. The default is the source's. For the draft or a `.npy` file
    /// it is 3, or 2 if only that has the data types.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Sets whether each chunk is decoded and encoded again, even if it could be copied as bytes.
    pub fn reencode(self, reencode: bool) -> Self {
        Self { reencode, ..self }
    }

    /// Sets the most memory to use, in bytes, for chunks and metadata. The default is 1 GiB.
    pub fn max_memory(self, bytes: u64) -> Self {
        Self { max_memory: bytes, ..self }
    }

    /// Sets whether a Zarr store or an unfinished copy at the destination is replaced, instead of
    /// being an error. A store is kept until the new one is whole.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Sets whether to finish this same copy, however far it got. A different one is an error, as
    /// is a source that has changed. If its store cannot show that, all is copied again.
    pub fn resume(self, resume: bool) -> Self {
        Self { resume, ..self }
    }

    /// Adds the source to the end of the dataset at the destination, along this dimension. For a
    /// lone array that may be the number of an axis.
    ///
    /// Values take the destination's types, packings and epochs. If that would lose any, or the
    /// arrays without the dimension differ, nothing is appended. Readers see all the arrays grow at
    /// once, and the next append settles one that was interrupted.
    pub fn append(self, dimension: impl Into<String>) -> Self {
        Self { append: Some(dimension.into()), ..self }
    }

    /// Sets whether an [append](Self::append) may round values to the nearest that the destination
    /// can store.
    pub fn round(self, round: bool) -> Self {
        Self { round, ..self }
    }

    /// Sets whether an earlier copy at the destination is made into this one, by writing only the keys
    /// that differ. A node that this one lacks is an error, or is deleted under
    /// [`overwrite`](Self::overwrite).
    pub fn update(self, update: bool) -> Self {
        Self { update, ..self }
    }

    /// Sets a callback that follows the copy, and can cancel it. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Makes the copy at `destination`. A path that ends in `.zip` gets a zip file. If it ends in
    /// `.ozx`, OME-Zarr also goes to format 3 and into shards.
    pub fn copy_to(self, destination: impl Into<Location>) -> Result<()> {
        self.start(destination)?.run()
    }

    /// Checks the copy, claims `destination` for it, and gives the work that is to be done.
    pub fn start(self, destination: impl Into<Location>) -> Result<CopyPlan> {
        self.check_options()?;
        let destination = destination.into();
        CopyPlan::new(self.fitted_to(&destination)?, destination)
    }

    /// Gives the stages of a copy that another process has [started](Self::start) with the same
    /// settings, so that this one can run some of their tasks. It writes nothing itself.
    pub fn join(self, destination: impl Into<Location>) -> Result<Vec<CopyStage>> {
        let destination = destination.into();
        let job = Job::new(&self.fitted_to(&destination)?)?;
        let workspace = Destination::find(destination, &job)?;
        let work = workspace.is_copying().then(|| Arc::new(Work::new(job.into(), &workspace)));
        Ok(work.as_ref().map(CopyStage::all).unwrap_or_default())
    }

    fn uses_names(&self) -> bool {
        self.wanted.is_some()
            || self.append.is_some()
            || self.chunks.iter().chain(self.sharding.shape()).any(ChunkShape::has_names)
    }

    fn changes_layout(&self) -> bool {
        self.chunks.is_some() || self.sharding != Sharding::Keep || self.compressor.is_some()
    }

    fn check_options(&self) -> Result<()> {
        let problem = match self.append {
            None if self.round => "--round is for --append",
            Some(_) if self.update || self.overwrite => {
                "--append cannot go with --update or --overwrite"
            }
            Some(_) if self.changes_layout() || self.format.is_some() || self.reencode => {
                "an append takes the destination's layout, codecs and format, and no option for them"
            }
            _ => return Ok(()),
        };
        Err(Error::usage(problem))
    }
}
