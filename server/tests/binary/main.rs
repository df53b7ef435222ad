//! The real binary: its server over HTTP, and its commands as processes.

mod api;
mod chef;
mod commands;
mod contracts;
mod copy;
mod env_files;
mod faults;
mod gates;
mod git;
mod harness;
mod kinds;
mod maintenance;
mod operate;
mod remote;
mod sessions;
mod sources;
mod sweeps;
mod sync;
mod tools;
