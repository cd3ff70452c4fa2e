//! What an agent hears and when, from real streams on a simulated clock.
#![allow(clippy::unwrap_used)]

mod agent;
mod parts;
mod pressure;
mod purposes;
mod runs;
mod servers;
mod text;
mod truth;
mod wakes;
