#![doc = include_str!("../README.md")]

pub mod cf;
pub mod gdal;
pub mod geotransform;
pub mod nczarr;
pub mod ome;
pub mod xarray;

pub use {zarr_dtype as dtype, zarr_fill as fill, zarr_json as json, zarr_meta as meta};
