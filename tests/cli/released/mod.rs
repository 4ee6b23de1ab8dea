//! Snapshots of the released interface: what users type, parse or have stored.
//!
//! A snapshot holds no help text, no timestamp and no value that a model computes, so it is the
//! same on every processor and thread count. `UPDATE_SNAPSHOTS=1` rewrites `snapshots/`.

mod audit;
mod campaign;
mod configuration;
mod data;
mod flags;
mod models;
mod site;
mod snapshot;
