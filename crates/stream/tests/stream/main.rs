//! The stream's behaviour, on a simulated clock.
#![allow(clippy::unwrap_used)]

mod erasing;
mod filters;
mod floods;
mod lines;
mod masking;
mod properties;
mod reference;
mod rig;
mod throttle;
mod ticking;
