//! LinkForge: a link shortener in one Cloudflare Worker. A module imports only those below it.
//!
//! - `cloudflare`: events and adapters; the only code that names the runtime
//! - `simulation`, `fuzzing`: for tests, a model of production with its faults, and damaged input
//! - `front`: what a request sets off
//! - `api`: the routes under `/v1` and their OpenAPI document
//! - `cron`: what a scheduled run sets off
//! - `transfer`: import and export
//! - `redirect`: the hot path
//! - `links`, `domains`, `accounts`: the product's nouns, their actions and their SQL
//! - `routing`: who holds a slug, and where a URL would lead
//! - `projection`: D1's `records`, kept in step with KV and read through
//! - `isolate`: settings, and what lives between requests
//! - `clicks`: the buffer, each tenant's store, and questions about clicks
//! - `http`, `problem`, `cold`, `ports`, `model`, `limits`: plain values, and the platform as traits

// Natively there is no entry point, so only the wasm build can tell what is unused.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]

mod accounts;
mod api;
mod clicks;
#[cfg(target_arch = "wasm32")]
mod cloudflare;
mod cold;
mod cron;
mod domains;
mod front;
#[cfg(test)]
mod fuzzing;
mod http;
mod isolate;
mod limits;
mod links;
mod model;
mod ports;
mod problem;
mod projection;
mod redirect;
mod routing;
#[cfg(test)]
mod simulation;
mod transfer;
