//! tailcue
fn main() {}
