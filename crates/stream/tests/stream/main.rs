//! The stream's behaviour, on a simulated clock.
#![allow(clippy::unwrap_used)]

mod filters;
mod floods;
mod lines;
mod masking;
mod polls;
mod properties;
mod reference;
mod rig;
mod screen;
mod throttle;
