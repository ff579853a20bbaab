//! LinkForge: a link shortener in one Cloudflare Worker.

// Natively there is no entry point, so only the wasm build can tell what is unused.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]

mod limits;
mod model;
mod ports;
